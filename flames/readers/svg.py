"""Flame graphs drawn by flamegraph.pl, inferno, py-spy and Hearth. Labels give the values, and geometry the tree."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from xml.etree.ElementTree import Element

import numpy as np

from flames.builder import Builder
from flames.model import HEADER_FRAME, FrameKind, Profile
from flames.readers.signatures import FLAME_LABEL
from flames.readers.stack_tables import LOST, lost_frame, place_in
from hearth.errors import UnreadableInput
from hearth.inputs import Source
from hearth.markup import read_markup, text_of
from hearth.units import plural

LABEL_END = re.compile(FLAME_LABEL + r"\s*$")
MOUSEOVER = re.compile(r"s\('(.*)'\)", re.DOTALL)
ROOT_NAMES = ("all", "all samples", "")
UNITS = {
    **dict.fromkeys(("samples", "sample", ""), "count"),
    **dict.fromkeys(("ns", "nanoseconds"), "nanoseconds"),
    **dict.fromkeys(("us", "µs", "μs", "microseconds"), "microseconds"),
    **dict.fromkeys(("ms", "milliseconds"), "milliseconds"),
    **dict.fromkeys(("s", "seconds"), "seconds"),
}
KINDS = {str(kind.value): kind for kind in FrameKind}
STATED_TOTAL = ".//*[@total_samples]"
EDGE_TOLERANCE = 1e-4
# Boxes with no width can share a place. This many are tried as a frame's parent.
MOST_NEIGHBOURS = 64


@dataclass(slots=True)
class Box:
    name: str
    value: float
    unit: str
    percent: float
    is_diff: bool
    left: float
    right: float
    y: float
    marks: dict[str, str]  # Hearth's own drawings say what a box stands for
    node: int = 0
    unclaimed: float = 0  # the value that no child has taken
    parent: "Box | None" = None

    def __post_init__(self) -> None:
        self.unclaimed = self.value

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    def has_room_for(self, child: "Box") -> bool:
        return child.value <= self.unclaimed + self.value * 1e-9


def read(source: Source) -> Profile:
    builder = Builder("svg")
    drawing = read_markup(source.read_text(), "svg", builder.warnings, holding=FLAME_LABEL)
    is_cut_off = bool(builder.warnings)
    boxes = list(_boxes(drawing))
    if not boxes:
        raise UnreadableInput("The flame graph holds no frames with a label such as 'main (12 samples, 3.4%)'.")
    root, rows = _rows(boxes, drawing)
    stated = next((group.attrib for group in drawing.iter("g") if "data-metric" in group.attrib), {})
    unit = stated.get("data-unit") or UNITS.get(root.unit, root.unit)
    builder.metric(stated.get("data-metric") or root.unit or "samples", unit, sampled=root.unit == "samples")
    # A drawing of threads has nothing outside them, and must not gain a nameless one.
    first = rows[0][1][0] if rows else root
    root.node = builder.thread(first.name if "data-thread" in first.marks and not is_cut_off else "")
    orphans = _link(builder, root, rows)
    if is_cut_off and root.unclaimed > 0:
        root.node = builder.child(root.node, lost_frame(builder))
    placed = [root, *(box for _, row in rows for box in row)]
    builder.add_many([box.node for box in placed], [max(box.unclaimed, 0) for box in placed])
    if root.left == -np.inf and drawing.find(STATED_TOTAL) is None:
        builder.warn("The root frame is missing, so the total is an estimate from a rounded percentage.")
    if orphans:
        builder.warn(f"{plural(orphans, 'frame')} of {len(boxes):,} lost their parent, and stand under {LOST}.")
    if is_cut_off:
        builder.warn("Each frame keeps its total, but its self value includes that of any callees that were lost.")
    if any(box.is_diff for box in boxes):
        builder.warn(
            "This is a differential flame graph: the values in its labels were read, which are the later run's."
        )
    return builder.finish()


def _boxes(drawing: Element) -> Iterator[Box]:
    for label, shape, marks in _labelled_shapes(drawing):
        if ending := LABEL_END.search(label):
            x, width = _place_attributes(shape)
            left = _length(shape, x)
            place = left, left + _length(shape, width), _length(shape, "y")
            value, unit, percent, change = ending.groups()
            name = label[: ending.start()].strip()
            yield Box(name, float(value.replace(",", "")), unit, float(percent), bool(change), *place, marks.attrib)


def _place_attributes(shape: Element) -> list[str]:
    """inferno gives exact places too. A drawing that a browser saved after a zoom has its first ones aside."""
    if shape.get("fg:w"):
        return ["fg:x", "fg:w"]
    prefix = "_orig_" if shape.get("_orig_x") else "fg:orig_" if shape.get("fg:orig_x") else ""
    return [prefix + "x", prefix + "width"]


def _labelled_shapes(drawing: Element) -> Iterator[tuple[str, Element, Element]]:
    """Each label with its rectangle and the element that has the label. The oldest drawings have no titles."""
    for element in drawing.iter():
        is_rectangle = element.tag == "rect"
        if is_rectangle and (mouseover := MOUSEOVER.fullmatch(element.get("onmouseover", ""))):
            yield mouseover[1], element, element
        elif (title := element.find("title")) is not None:
            shape = element if is_rectangle else element.find("rect")
            if shape is not None:
                yield text_of(title), shape, element


def _length(shape: Element, attribute: str) -> float:
    text = shape.get(attribute, "0")
    try:
        if abs(length := float(text.rstrip("%px"))) < 1e30:
            return length
    except ValueError:
        pass
    raise UnreadableInput(f"The flame graph is damaged: a frame's {attribute} is {text[:20]!r}.")


def _rows(boxes: list[Box], drawing: Element) -> tuple[Box, list[tuple[int, list[Box]]]]:
    """The root, and the other boxes by depth. A cut-off drawing may have lost its root, or whole rows."""
    by_y: dict[float, list[Box]] = defaultdict(list)
    for box in boxes:
        by_y[box.y].append(box)
    ys = sorted(by_y)
    step = max(min((lower - upper for upper, lower in pairwise(ys)), default=1), EDGE_TOLERANCE)

    def rootedness(y: float) -> tuple[bool, float, float]:
        row = by_y[y]
        return row[0].name in ROOT_NAMES and row[0].percent >= 100, sum(box.value for box in row), y

    ys.sort(reverse=rootedness(ys[-1]) > rootedness(ys[0]))
    if rootedness(ys[0])[0] and len(by_y[ys[0]]) == 1:
        root, root_y = by_y[ys[0]][0], ys.pop(0)
        first_depth = 0
    else:
        root, root_y, first_depth = _lost_root(boxes, drawing), ys[0], 2
    depths = [(round(abs(y - root_y) / step) + first_depth, by_y[y]) for y in ys]
    return root, [(depth, sorted(row, key=lambda box: (box.left, box.right))) for depth, row in depths]


def _lost_root(boxes: list[Box], drawing: Element) -> Box:
    """inferno states the total. Otherwise the widest frame's percentage gives it, nearly."""
    widest = max(boxes, key=lambda box: box.value)
    stated = drawing.find(STATED_TOTAL)
    total: float = round(widest.value * 100 / widest.percent) if widest.percent else 0
    total = total if stated is None else _length(stated, "total_samples")
    return Box("", total, widest.unit, 100, False, -np.inf, np.inf, 0, {})


def _link(builder: Builder, root: Box, rows: list[tuple[int, list[Box]]]) -> int:
    """Gives each box its node, and counts those whose parent is lost."""
    middles = sorted(box.middle for _, row in rows for box in row)
    placed = [root]
    skyline = np.zeros(len(middles), np.int32)  # at each middle, the deepest box so far that covers it
    above, above_depth = [root], 0
    orphans = 0
    frame_of = cache(partial(_frame, builder))
    for depth, row in rows:
        lefts = [box.left for box in above]
        for box in sorted(row, key=lambda box: box.left - box.right):
            parent = _parent_among(above, lefts, box) if depth == above_depth + 1 else None
            if parent:
                under = parent.node
            else:
                orphans += 1
                parent = placed[skyline[bisect_left(middles, box.middle)]]
                while parent.parent and not parent.has_room_for(box):
                    parent = parent.parent
                under = builder.child(parent.node, lost_frame(builder))
            box.parent, box.node = parent, _node(builder, box, under, frame_of)
            parent.unclaimed -= box.value
        for box in row:
            skyline[bisect_left(middles, box.left) : bisect_right(middles, box.right)] = len(placed)
            placed.append(box)
        above, above_depth = row, depth
    return orphans


def _node(builder: Builder, box: Box, under: int, frame_of: Callable[[str, str], int]) -> int:
    if "data-thread" in box.marks:
        return builder.thread(box.name)
    if "data-file" in box.marks:
        return builder.child(under, builder.frame(HEADER_FRAME, box.marks["data-file"]))
    return builder.child(under, frame_of(box.name, box.marks.get("data-kind", "")))


def _frame(builder: Builder, name: str, stated_kind: str) -> int:
    kind = FrameKind.PLACEHOLDER if name == LOST else KINDS.get(stated_kind, FrameKind.NORMAL)
    return builder.frame(name, *place_in(name), kind=kind)


def _parent_among(above: list[Box], lefts: list[float], box: Box) -> Box | None:
    middle = box.middle
    last = bisect_right(lefts, middle + EDGE_TOLERANCE)
    covering = None
    for candidate in reversed(above[max(last - MOST_NEIGHBOURS, 0) : last]):
        if candidate.right < middle - EDGE_TOLERANCE:
            break
        if candidate.has_room_for(box):
            return candidate
        # Labels round fractional values, so children may add up to a little more than their parent.
        if candidate.left < middle < candidate.right and box.value <= candidate.value:
            covering = candidate
    return covering
