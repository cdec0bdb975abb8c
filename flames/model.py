"""What every profile format is read into. `flames.builder` fills it, and `flames.tree` computes on it."""

from enum import IntEnum

import msgspec
import numpy as np
from numpy.typing import NDArray

from hearth.errors import BadRequest

Indexes = NDArray[np.int32]
Values = NDArray[np.float64]
HEADER_FRAME = "Source"  # clang's name for the time spent in one header, which is the frame's file


class FrameKind(IntEnum):
    NORMAL = 0
    KERNEL = 1
    JIT = 2
    INLINED = 3
    PLACEHOLDER = 4  # stands for frames that the file lost; it is not a function


class Frame(msgspec.Struct, frozen=True, array_like=True, gc=False):
    name: str  # as the file has it, less any offset; `flames.names` demangles it for display
    file: str = ""
    line: int = 0  # 0 where unknown
    module: str = ""  # the binary, library or package
    kind: FrameKind = FrameKind.NORMAL


class Thread(msgspec.Struct, frozen=True, array_like=True):
    name: str = ""  # "" where the format has no threads; several threads may share a name
    id: str = ""

    @property
    def label(self) -> str:
        return f"{self.name} ({self.id})" if self.name and self.id else self.name or self.id


class Timeline(msgspec.Struct):
    """When each stack was on top: a row per sample, or per stretch of a slice's self time.

    Rows are sorted by thread, then start. A thread's rows do not overlap, so a caller's slice is a run of rows.
    """

    thread: Indexes
    node: Indexes
    start: Values  # seconds since the profile's first row
    duration: Values  # seconds
    value: Values  # this row's part of the node's self value


class Metric(msgspec.Struct):
    name: str  # as the file names it
    unit: str  # "count", "period", "bytes", "nanoseconds" … "seconds", or the file's own word
    values: Values  # the self value of each node; finite
    samples: float | None = None  # how many samples were taken; None where the values are exact
    timeline: Timeline | None = None

    @property
    def total(self) -> float:
        return float(self.values.sum())


class Profile(msgspec.Struct):
    """A call tree per thread, as columns with a row per node.

    Node i < len(threads) is the root of thread i: its parent and frame are -1, and its self value is that of
    empty stacks. Every other node comes after its parent, and no two siblings have the same frame.
    """

    format: str
    frames: list[Frame]  # distinct
    threads: list[Thread]  # at least one
    parent: Indexes
    frame: Indexes
    metrics: list[Metric]  # at least one, in the file's order, with distinct names
    default_metric: int = 0
    estimated: bool = False  # the file holds a call graph: self values are exact, and the stacks an estimate
    warnings: list[str] = []

    def metric(self, name: str = "") -> Metric:
        """With no name, the one that the format's own tools show."""
        if not name:
            return self.metrics[self.default_metric]
        for metric in self.metrics:
            if metric.name == name:
                return metric
        known = ", ".join(metric.name for metric in self.metrics)
        raise BadRequest(f"This profile has no metric {name!r}. It has: {known}.")


class ProfileDiff(msgspec.Struct):
    """Two profiles in one tree, for one metric. A node that only one side has is 0 on the other."""

    # One thread, and the metrics "base" and "head": raw values in one unit, with no timeline.
    # A frame is a function, matched across the runs: its name has no line number, address or generated suffix.
    merged: Profile
    metric: str  # the name that both sides give it
    by_share: bool  # compare shares of each side's total; otherwise absolute values
    # For the viewer's menu: the base and head of every metric that compares, this one too, by name.
    choices: dict[str, list[Metric]] = {}

    @property
    def base(self) -> Metric:
        return self.merged.metrics[0]

    @property
    def head(self) -> Metric:
        return self.merged.metrics[1]
