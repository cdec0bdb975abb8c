"""Fills a Profile, a node at a time or from arrays. The two ways mix freely.

    builder = Builder("my-format")
    builder.metric("samples", "count", sampled=True)
    node = builder.stack([builder.frame("main"), builder.frame("work", "work.py", 12)], builder.thread("worker", 7))
    builder.add(node, 3)
    profile = builder.finish()

Node numbers hold only within the builder. The bulk methods check their indexes, so those may come from an upload.
"""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from flames import tree
from flames.model import Frame, FrameKind, Indexes, Metric, Profile, Thread, Timeline, Values
from hearth.errors import UnreadableInput

LONE_SAMPLE_SECONDS = 0.001
MOST_STEPS_COMPARED = 10_000  # to find the usual interval between samples
LARGEST_TOTAL = 1e200  # leaves room to square and scale it


@dataclass
class _Rows:
    name: str
    unit: str
    sampled: bool
    samples: float | None = None
    node: "array[int]" = field(default_factory=lambda: array("i"))
    value: "array[float]" = field(default_factory=lambda: array("d"))
    start: "array[float]" = field(default_factory=lambda: array("d"))
    duration: "array[float]" = field(default_factory=lambda: array("d"))


class Builder:
    def __init__(self, format: str, *, estimated: bool = False) -> None:
        self.format = format
        self.estimated = estimated
        self.warnings: list[str] = []
        self._frames: dict[Frame, int] = {}
        self._roots: dict[Thread, int] = {}
        self._children: dict[int, int] = {}
        self._parent = array("i")
        self._label = array("i")  # a frame, or at a root the thread
        self._metrics: list[_Rows] = []

    def metric(self, name: str, unit: str, *, sampled: bool = False) -> int:
        """The metric's index; a name that was seen keeps its own.

        For a `sampled` metric the number of samples is the total if the unit is "count", else the number of values
        added. `count_samples` overrides both.
        """
        for index, rows in enumerate(self._metrics):
            if rows.name == name:
                return index
        self._metrics.append(_Rows(name, unit, sampled))
        return len(self._metrics) - 1

    def count_samples(self, samples: float, metric: int = 0) -> None:
        self._metrics[metric].samples = float(samples)

    def frame(
        self, name: str, file: str = "", line: int = 0, module: str = "", kind: FrameKind = FrameKind.NORMAL
    ) -> int:
        line = line if 0 < line < 2**31 else 0
        return self._frames.setdefault(Frame(name, file, line, module, kind), len(self._frames))

    def thread(self, name: str = "", id: str | int = "") -> int:
        """The thread's root node."""
        thread = Thread(name, str(id))
        if thread not in self._roots:
            self._parent.append(-1)
            self._label.append(len(self._roots))
            self._roots[thread] = len(self._parent) - 1
        return self._roots[thread]

    def child(self, parent: int, frame: int) -> int:
        node = self._children.setdefault(parent << 32 | frame, len(self._parent))
        if node == len(self._parent):
            self._parent.append(parent)
            self._label.append(frame)
        return node

    def stack(self, frames: Iterable[int], under: int | None = None) -> int:
        """The leaf node of `frames`, outermost first. `under` is a node; by default, the nameless thread's root."""
        node = self.thread() if under is None else under
        for frame in frames:
            node = self.child(node, frame)
        return node

    def add(self, node: int, value: float, metric: int = 0, start: float = np.nan, duration: float = np.nan) -> None:
        """Adds self value. `start` (seconds, from any origin) puts it on the timeline as well.

        Give `duration` (seconds) for a stretch of self time. A sample needs none: it lasts one sampling interval.
        """
        rows = self._metrics[metric]
        rows.node.append(node)
        rows.value.append(value)
        rows.start.append(start)
        rows.duration.append(duration)

    def add_nodes(self, parent: ArrayLike, frame: ArrayLike, under: ArrayLike | None = None) -> Indexes:
        """The node for each row of a tree. `parent` is an earlier row, or -1 for a child of `under`.

        `under` is one node or a node per row. Equal siblings are joined, and a row whose frame is -1 is dissolved
        into its parent.
        """
        above = self.thread() if under is None else _checked(under, 0, len(self._parent), "caller")
        frames = _checked(frame, -1, len(self._frames), "frame")
        rows = np.arange(len(frames), dtype=np.int32)
        parents = _checked(parent, -1, rows, "caller")
        first = len(self._parent)
        moved = parents + first
        np.copyto(moved, above, where=parents < 0)
        _extend(self._parent, moved, len(rows))
        _extend(self._label, frames, len(rows))
        rows += first
        return rows

    def add_stacks(self, frames: ArrayLike, lengths: ArrayLike, under: ArrayLike | None = None) -> Indexes:
        """The leaf node of each stack. `frames` holds the stacks end to end, each outermost first.

        `under` is one node or a node per stack.
        """
        sizes = _checked(lengths, 0, 2**31, "stack")
        leaves = np.broadcast_to(self.thread() if under is None else under, sizes.shape).astype(np.int32)
        ends, filled = np.cumsum(sizes), sizes > 0
        parent = np.arange(-1, sizes.sum() - 1, dtype=np.int32)
        parent[(ends - sizes)[filled]] = -1
        leaves[filled] = self.add_nodes(parent, frames, np.repeat(leaves, sizes))[ends[filled] - 1]
        return leaves

    def add_many(
        self,
        nodes: ArrayLike,
        values: ArrayLike,
        metric: int = 0,
        start: ArrayLike = np.nan,
        duration: ArrayLike = np.nan,
    ) -> None:
        """`add` for arrays. A single number stands for every row."""
        rows = self._metrics[metric]
        checked = _checked(nodes, 0, len(self._parent), "stack")
        _extend(rows.node, checked, len(checked))
        for column, given in ((rows.value, values), (rows.start, start), (rows.duration, duration)):
            _extend(column, given, len(checked))

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def finish(self, default_metric: int = 0) -> Profile:
        if not self._roots:
            self.thread()
        if not self._metrics:
            self.metric("samples", "count")
        parent, frame, place = tree.merge(np.asarray(self._parent), np.asarray(self._label), len(self._roots))
        metrics = [_metric(rows, parent, place) for rows in self._metrics]
        timelines = [metric.timeline for metric in metrics if metric.timeline]
        origin = min((timeline.start.min() for timeline in timelines), default=0.0)
        for timeline in timelines:
            timeline.start -= origin
        frames, threads = list(self._frames), list(self._roots)
        return Profile(
            self.format, frames, threads, parent, frame, metrics, default_metric, self.estimated, self.warnings
        )


def _checked(given: ArrayLike, lowest: int, end: Any, noun: str) -> Indexes:
    indexes = np.asarray(given)
    if not (indexes.min(initial=0) >= lowest and (indexes < end).all()):
        raise UnreadableInput(f"The profile refers to a {noun} that it does not define.")
    return indexes.astype(np.int32, copy=False)


def _extend(column: "array[Any]", given: ArrayLike, count: int) -> None:
    numbers = np.asarray(given, column.typecode)
    if numbers.ndim and numbers.shape != (count,):
        raise UnreadableInput(f"The profile has columns of unequal length: {count:,} and {numbers.size:,} rows.")
    column.frombytes(np.ascontiguousarray(np.broadcast_to(numbers, count)).view(np.uint8).data)


def _metric(rows: _Rows, parent: Indexes, place: Indexes) -> Metric:
    node, value, start = place[np.asarray(rows.node)], np.asarray(rows.value), np.asarray(rows.start)
    if not np.abs(value).max(initial=0) * len(value) < LARGEST_TOTAL:
        raise UnreadableInput(f"The metric {rows.name} has a value that is too large, or is not a number.")
    metric = Metric(rows.name, rows.unit, tree.sum_by(node, value, len(parent)), rows.samples)
    if rows.sampled and rows.samples is None:
        metric.samples = metric.total if rows.unit == "count" else float(len(value))
    if (timed := np.abs(start) < LARGEST_TOTAL).any():
        node = node[timed]
        duration = np.asarray(rows.duration)[timed]
        metric.timeline = _timeline(tree.roots(parent)[node], node, start[timed], duration, value[timed])
    return metric


def _timeline(thread: Indexes, node: Indexes, start: Values, duration: Values, value: Values) -> Timeline:
    order = np.lexsort((start, thread))
    thread, start, duration = thread[order], start[order], duration[order]
    gap = np.append(np.where(thread[1:] == thread[:-1], np.diff(start), np.inf), np.inf)
    steps = gap[(gap > 0) & (gap < np.inf)]
    steps = np.sort(steps[:: len(steps) // MOST_STEPS_COMPARED + 1])
    interval = steps[len(steps) // 2] if len(steps) else LONE_SAMPLE_SECONDS
    # A sample lasts until the next one, unless the thread was idle in between.
    duration = np.where(np.isfinite(duration), duration, np.where(gap < 2 * interval, gap, interval))
    return Timeline(thread, node[order], start, np.clip(duration, 0, gap), value[order])
