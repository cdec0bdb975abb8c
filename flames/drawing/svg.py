"""A flame graph as one interactive SVG, root at the top. Its titles follow flamegraph.pl, so it reads back."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from flames import tree
from flames.drawing import outline
from flames.drawing.colours import PALETTE, shade_of
from flames.drawing.labels import shorten, shown_name, telling_part
from flames.drawing.subject import Subject
from flames.model import HEADER_FRAME, FrameKind, Profile, Values
from hearth.units import format_change

STATIC = Path(__file__).parents[1] / "static" / "flames"
WIDTH, MARGIN, TOP, ROW = 1200, 10, 72, 17
CHARACTER_WIDTH, PADDING = 6.4, 3
LEAST_SHARE, MOST_BOXES = 1e-4, 60_000
ALWAYS_DRAWN = 2000  # a tree of this many nodes is drawn whole
NOT_PLAIN = re.compile('[&<>"\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]')
ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\t": "&#9;"}
PLAIN, WORSE, BETTER = "#e6e3de", ("#f9ddd4", "#f58f73"), ("#d8e8f8", "#7db7ef")
KIND_NAMES = {FrameKind.KERNEL: "kernel", FrameKind.JIT: "JIT", FrameKind.INLINED: "inlined"}
PAGE = """<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"
 font-family="system-ui, 'Liberation Sans', Arial, sans-serif" font-size="11" fill="#1f1d1a">
<style>#frames g, .control {{ cursor: pointer }} #frames text {{ pointer-events: none }} .context {{ opacity: .45 }}
#frames g:hover rect:first-of-type {{ stroke: #1f1d1a }}
.found rect {{ fill: #e9a0f5 }} .control {{ fill: #0b5cad }}</style>
<pattern id="vanished" width="4" height="4" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
<path d="M0 0h4v4H0z" fill="#7db7ef"/><path d="M0 0h1v4H0z" fill="#d8e8f8"/></pattern>
<rect width="100%" height="100%" fill="#fff"/>
<text x="{margin}" y="22" font-size="15" font-weight="600">{title}</text>
<text x="{margin}" y="41" font-size="12" fill="#645f57">{notes}</text>
<text id="details" x="{margin}" y="62" font-size="12">{warning}</text>
<g id="frames" data-metric="{metric}" data-unit="{unit}" data-character="{character}" data-partial="{partial}">
{boxes}</g>
<script><![CDATA[
{script}]]></script>
</svg>
"""


class Look(NamedTuple):
    """What all boxes of one frame share."""

    opening: str  # the markup up to the title's numbers
    label: str
    colour: str


def draw(subject: Subject) -> bytes:
    profile = subject.profile
    keys = ((frame.name, frame.name == HEADER_FRAME and frame.file, frame.kind) for frame in profile.frames)
    least_share = LEAST_SHARE if len(profile.parent) > ALWAYS_DRAWN else 0
    drawn = subject.pruned(outline.first_of_each(keys), least_share, MOST_BOXES)
    totals = [tree.totals(drawn.parent, values) for values in drawn.selves]
    return PAGE.format(
        width=WIDTH,
        height=TOP + ROW * (int(drawn.depth.max()) + 1) + MARGIN,
        margin=MARGIN,
        character=CHARACTER_WIDTH,
        metric=_escape(subject.metric_name),
        unit=_escape(subject.metrics[0].unit),
        partial="yes" if least_share else "",
        title=_escape(subject.title),
        notes="".join(_notes(subject, is_pruned=bool(least_share))),
        warning=_escape(next(iter(profile.warnings), "")),
        boxes="".join(_boxes(subject, drawn, totals)),
        script=_script(),
    ).encode(errors="replace")


def _boxes(subject: Subject, drawn: outline.Outline, totals: list[Values]) -> Iterator[str]:
    scaled = [total * scale for total, scale in zip(totals, subject.scales, strict=True)]
    weight = np.sum(scaled, axis=0)
    starts = tree.path_sums(drawn.parent, _after_siblings(drawn, weight))
    # Edges are rounded, not widths, so that a box never sticks out of its parent.
    lefts, rights = (MARGIN + np.array([starts, starts + weight]) * ((WIDTH - 2 * MARGIN) / (weight[0] or 1))).round(3)
    widths = rights - lefts
    head, unit = totals[-1], _escape(_unit_word(subject))
    # Many boxes have the same value, so each value is formatted once.
    amounts = {value: f"{_exact(value)} {unit}, {value / (head[0] or 1):.2%}" for value in set(head.tolist())}
    threads = outline.thread_names(subject.profile)
    looks = {label: _look(subject.profile, threads, label) for label in set(drawn.label.tolist())}
    changes = _changes(subject, scaled, widths) if subject.difference else [None] * len(head)
    columns = (drawn.label, lefts, TOP + ROW * drawn.depth, widths, head)
    for label, x, y, width, value, change in zip(*(column.tolist() for column in columns), changes, strict=True):
        opening, name, colour = looks[label]
        remark = bar = text = ""
        if change:
            remark, colour, bar_width, bar_colour = change
            if bar_width:
                bar = f'<path d="M{x:.3f} {y}h{bar_width:.3f}v{ROW - 1}H{x:.3f}z" fill="{bar_colour}"/>'
        if width > 3 * CHARACTER_WIDTH + 2 * PADDING:
            fitting = shorten(name, int((width - 2 * PADDING) / CHARACTER_WIDTH))
            text = f'<text x="{x + PADDING:.1f}" y="{y + 12}">{_escape(fitting)}</text>'
        yield (
            f'{opening}{amounts[value]}{remark})</title><rect x="{x:.3f}" y="{y}" width="{width:.3f}" '
            f'height="{ROW - 1}" fill="{colour}"/>{bar}{text}</g>\n'
        )


def _after_siblings(drawn: outline.Outline, widths: Values) -> Values:
    """How far each box starts from its parent's left edge."""
    order = np.argsort(drawn.parent, kind="stable")
    before = np.cumsum(widths[order]) - widths[order]
    offsets = np.empty(len(order))
    offsets[order] = before - before[np.searchsorted(drawn.parent[order], drawn.parent[order])]
    return offsets


def _look(profile: Profile, threads: list[str], label: int) -> Look:
    """The script uses the attributes name and label. The others let `flames.readers.svg` restore the frame."""
    thread = label - len(profile.frames)
    if thread >= 0:
        name, mark = (threads[thread], ' data-thread=""') if thread < len(threads) else ("all", "")
        return Look(f"<g{mark}><title>{_escape(name)} (", name, PALETTE[outline.THREAD][0])
    frame = profile.frames[label]
    shown = shown_name(frame.name, frame.file)
    header = frame.file if frame.name == HEADER_FRAME else ""
    name = shown if header else frame.name
    short = telling_part(shown)
    data = {"name": shown != name and shown, "label": short != shown and short, "kind": frame.kind, "file": header}
    attributes = "".join([f' data-{key}="{_escape(str(value))}"' for key, value in data.items() if value])
    return Look(f"<g{attributes}><title>{_escape(name)} (", short, PALETTE[frame.kind][shade_of(shown)])


def _changes(subject: Subject, scaled: list[Values], widths: Values) -> Iterator[tuple[str, str, float, str]]:
    """Each box's remark and tint, and the width and colour of its strong part, which is the change."""
    by_share = subject.difference and subject.difference.by_share
    per_unit, unit = (
        (1 / (max(scaled[0][0], scaled[1][0]) or 1), "points") if by_share else (1, subject.metrics[0].unit)
    )

    # Few changes are distinct, and a chain of calls has the same figures all the way down.
    worded = cache(lambda change: format_change(change * per_unit, unit))

    @cache
    def describe(base: float, head: float, width: float) -> tuple[str, str, float, str]:
        part = abs(head - base) / (head + base or 1)
        tint, strong = WORSE if head > base else BETTER
        fate = "" if base and head else ", new" if head else ", removed"
        remark = f"; {worded(head - base if part > 1e-9 else 0)}{fate}"
        return remark, PLAIN if part < 0.02 else tint, round(part * width, 3), strong if head else "url(#vanished)"

    return map(describe, *(column.tolist() for column in (*scaled, widths)))


def _notes(subject: Subject, *, is_pruned: bool) -> Iterator[str]:
    kinds = {frame.kind for frame in subject.profile.frames}
    key = {name: PALETTE[kind][4] for kind, name in KIND_NAMES.items() if kind in kinds}
    if subject.difference:
        key = {"+ grew": WORSE[1], "− shrank, or vanished if hatched": BETTER[1]}
    for name, colour in key.items():
        yield f'<tspan fill="{colour}">■</tspan> {name}\u2003'
    if subject.difference:
        yield "A frame is as wide as base and head together. Its strong part is the change. "
    if subject.profile.estimated:
        yield "The stacks are estimated from a call graph. "
    if any(metric.values.min() < 0 for metric in subject.metrics):
        yield "Stacks with a negative value are left out. "
    if is_pruned:
        yield "The narrowest frames are left out; the HTML export has them all."


def _unit_word(subject: Subject) -> str:
    unit = subject.metrics[0].unit
    return re.sub("[(),;]", " ", subject.metric_name if unit in ("count", "period", "") else unit)


def _exact(value: float) -> str:
    return f"{value:,.0f}" if value.is_integer() else f"{value:,.12f}".rstrip("0").rstrip(".")


def _escape(text: str) -> str:
    return NOT_PLAIN.sub(_entity, text)


def _entity(found: re.Match[str]) -> str:
    return ENTITIES.get(found[0], "\ufffd")


def _script() -> str:
    """An SVG cannot load modules, so the two are joined as one plain script."""
    code = "".join((STATIC / name).read_text("utf-8") for name in ("labels.js", "svg-script.js"))
    return re.sub(r"(?m)^(export |import .*\n)", "", code)
