"""The viewer's data: four bytes that give a JSON header's length, the header, then columns for typed arrays.

`static/flames/payload.js` reads it, and describes each field.
"""

from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from flames.drawing import outline
from flames.drawing.colours import DARK_PALETTE, PALETTE, shade_of
from flames.drawing.labels import package_of, shown_name, telling_part
from flames.drawing.subject import Subject
from flames.model import Frame, FrameKind, Indexes, Profile, Values
from flames.names import function_of

MOST_FIRST_NODES = 4000
FIRST_LEAST_SHARE = 1 / 2000
ALIGNMENT = 8
LARGEST_EXACT = 2**53
TRACE_FORMATS = ("xplane", "chrome-trace")  # in these, only an HLO instruction has a module


def first_picture(subject: Subject) -> bytes:
    """A small profile comes whole, and the viewer asks for nothing more."""
    profile = subject.profile
    if is_small(profile):
        return whole_tree(subject)
    same_frame = outline.first_of_each(map(function_of, profile.frames))
    drawn = subject.pruned(same_frame, FIRST_LEAST_SHARE, MOST_FIRST_NODES)
    selves = [
        values if name == subject.metric_name else np.zeros(0) for name in subject.choices for values in drawn.selves
    ]
    return _tree(subject, drawn, selves, complete=False)


def is_small(profile: Profile) -> bool:
    return len(profile.parent) <= MOST_FIRST_NODES


def whole_tree(subject: Subject) -> bytes:
    drawn, _ = outline.whole(subject.profile, [metric for sides in subject.choices.values() for metric in sides])
    return _tree(subject, drawn, drawn.selves, complete=True)


def times(profile: Profile) -> bytes:
    _, place = outline.whole(profile, [])
    timelines = {metric.name: metric.timeline for metric in profile.metrics if metric.timeline}
    columns: dict[str, ArrayLike] = {}
    for index, timeline in enumerate(timelines.values()):
        columns[f"thread{index}"], columns[f"node{index}"] = timeline.thread, place[timeline.node]
        columns[f"start{index}"], columns[f"duration{index}"] = timeline.start, timeline.duration
        columns[f"value{index}"] = np.maximum(timeline.value, 0)
    return _encode({"metrics": list(timelines)}, columns)


def _tree(subject: Subject, drawn: outline.Outline, selves: list[Values], *, complete: bool) -> bytes:
    profile, difference = subject.profile, subject.difference
    is_used = np.zeros(drawn.label[0] + 1, bool)  # the root has the last label
    is_used[drawn.label] = True
    functions, columns = _functions(profile, np.flatnonzero(is_used).astype(np.int32))
    columns |= {"depth": drawn.depth, "frame": (np.cumsum(is_used, dtype=np.int32) - 1).take(drawn.label)}
    sides = ("base", "self") if difference else ("self",)
    columns |= zip((f"{side}{index}" for index in range(len(subject.choices)) for side in sides), selves, strict=True)
    threads = zip(outline.thread_names(profile), profile.threads, strict=True) if complete else ()
    header = {
        "complete": complete,
        "estimated": profile.estimated,
        "warnings": profile.warnings,
        "diff": difference and {"byShare": difference.by_share},
        "metric": subject.metric_name,
        "metrics": [
            {
                "name": name,
                "unit": metrics[-1].unit,
                "sampled": metrics[-1].samples is not None,
                "timed": metrics[-1].timeline is not None,
                "clipped": any(metric.values.min() < 0 for metric in metrics),
            }
            for name, metrics in subject.choices.items()
        ],
        "splitsThreads": outline.splits_threads(profile),
        "threadCount": len(profile.threads),
        "threads": [{"name": name, "label": thread.label} for name, thread in threads],
        "palettes": {"light": PALETTE, "dark": DARK_PALETTE},
        "functions": functions,
    }
    return _encode(header, columns)


def _functions(profile: Profile, labels: Indexes) -> tuple[dict[str, Any], dict[str, ArrayLike]]:
    """The table of functions, sorted by name, and each label's row in it. Threads and the root get rows too."""
    others = [*outline.thread_names(profile), "all"]
    every_frame = profile.frames + [Frame(name) for name in others]
    other_kinds = [outline.THREAD] * len(profile.threads) + [outline.ROOT]
    frames = [every_frame[label] for label in labels.tolist()]
    kinds = np.array([frame.kind for frame in profile.frames] + other_kinds)[labels]
    roles = np.where(kinds < FrameKind.PLACEHOLDER, 0, kinds).tolist()
    keys = [
        (*(function_of(frame) if role < outline.THREAD else (frame.name, "")), role)
        for frame, role in zip(frames, roles, strict=True)
    ]
    example = dict(zip(reversed(keys), reversed(frames), strict=True))
    shown = {key: shown_name(key[0], key[1]) for key in example}
    rows = sorted(example, key=shown.__getitem__)
    row_of = {key: row for row, key in enumerate(rows)}
    names, wholes = [key[0] for key in rows], [shown[key] for key in rows]
    short = list(map(telling_part, wholes))
    functions = {
        "names": names,
        "files": [key[1] for key in rows],
        "shown": _unless_same(wholes, names),
        "labels": _unless_same(short, wholes),
        "symbols": _unless_same([example[key].name for key in rows], names),
        "packages": [package_of(example[key], label) for key, label in zip(rows, short, strict=True)],
    }
    is_trace = profile.format in TRACE_FORMATS
    columns: dict[str, ArrayLike] = {
        "functionKind": [key[2] for key in rows],
        "isInstruction": [int(is_trace and bool(example[key].module)) for key in rows],
        "shade": list(map(shade_of, wholes)),
        "function": [row_of[key] for key in keys],
        "line": [frame.line for frame in frames],
        "kind": kinds,
    }
    return functions, columns


def _unless_same(texts: list[str], usual: list[str]) -> list[str | int]:
    return [0 if text == other else text for text, other in zip(texts, usual, strict=True)]


def _encode(header: dict[str, Any], columns: dict[str, ArrayLike]) -> bytes:
    places, steps, parts, offset = {}, {}, [], 0
    for name, given in columns.items():
        column, steps[name] = _narrowest(np.asarray(given))
        places[name] = (column.dtype.name, offset, len(column))
        padding = bytes(-column.nbytes % ALIGNMENT)
        parts += [column.data, memoryview(padding)]
        offset += column.nbytes + len(padding)
    text = msgspec.json.encode({**header, "columns": places, "steps": steps})
    text += b" " * (-(4 + len(text)) % ALIGNMENT)
    return b"".join([len(text).to_bytes(4, "little"), text, *parts])


def _narrowest(column: NDArray[Any]) -> tuple[NDArray[Any], int]:
    """The column in the smallest type that holds it, and what to multiply it by, such as a sampling period."""
    largest, step = column.max(initial=0), 1
    if column.min(initial=0) < 0 or largest >= LARGEST_EXACT:
        return column.astype(np.float64), 1
    if column.dtype.kind == "f":
        values = column[column > 0]
        if (np.floor(values) != values).any():
            return column.astype(np.float64), 1
        step = int(np.gcd.reduce(values.astype(np.int64))) or 1
    if largest // step >= 2**32:
        return column.astype(np.float64), 1
    return (column / step if step > 1 else column).astype(np.min_scalar_type(int(largest // step))), step
