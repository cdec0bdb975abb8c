"""What tracers record: named stretches of time on a thread, and how they nest."""

import heapq
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from hearth.errors import UnreadableInput

Numbers = NDArray[np.int64]
# Splitting spans that all overlap each other is quadratic, so past this many splits per span they are clipped.
SPLITS_PER_SPAN = 8
LATEST_NANOSECOND = 2**62


class Arguments(msgspec.Struct, frozen=True, gc=False):
    """The arguments or stats of an event that Hearth has a use for. Tracers put anything in them."""

    name: Any = None
    detail: Any = None  # clang: the header, class or function
    hlo_module: Any = None
    hlo_op: Any = None
    program_id: Any = None
    filename: Any = None  # py-spy
    line: Any = None
    data: msgspec.Raw = msgspec.Raw(b"{}")  # V8's samples


NO_ARGUMENTS = Arguments()


class Span(msgspec.Struct, gc=False):
    name: str
    start: int  # nanoseconds
    end: int
    args: Arguments = NO_ARGUMENTS


@dataclass
class Track:
    """One thread or device stream. Of two spans with the same extent, the earlier in the list is the parent."""

    process: str
    thread: str
    spans: list[Span]
    id: str = ""  # tells apart threads of one name


@dataclass
class Nesting:
    """A span is one piece, or several if it outlasts its parent. A stretch is time with one piece innermost."""

    pieces: list[Span]
    parents: Numbers  # by piece; always an earlier piece, or -1
    stretch_pieces: Numbers
    stretch_starts: Numbers
    stretch_lengths: Numbers
    overlaps: int

    def self_times(self) -> list[int]:
        times = np.bincount(self.stretch_pieces, self.stretch_lengths, len(self.pieces))
        return list(map(int, times.tolist()))


def nest(spans: list[Span]) -> Nesting:
    """Each instant counts once, for the span that started last. Rounding by a nanosecond is no overlap."""
    starts, ends = _extents(spans)
    order = np.lexsort((-ends, starts))
    pieces, starts, ends, overlaps = [spans[row] for row in order.tolist()], starts[order], ends[order], 0
    depths, parents = _ancestry(starts, ends)
    if ((parents >= 0) & (ends > ends[parents])).any():
        pieces, overlaps = _split(pieces)
        starts, ends = _extents(pieces)
        depths, parents = _ancestry(starts, ends)
    # A walk of the tree meets each piece twice. After its start it is innermost, and after its end its parent is.
    rows = np.arange(len(pieces))
    entering = 2 * rows - depths
    leaving = entering + 2 * np.maximum(np.searchsorted(starts, ends) - rows, 1) - 1
    times, innermost = np.empty((2, 2 * len(pieces)), np.int64)
    times[entering], innermost[entering] = starts, rows
    times[leaving], innermost[leaving] = ends, parents
    lengths = np.diff(times)
    kept = np.flatnonzero((lengths > 0) & (innermost[:-1] >= 0))
    return Nesting(pieces, parents, innermost[kept], times[kept], lengths[kept], overlaps)


def _extents(spans: list[Span]) -> tuple[Numbers, Numbers]:
    starts, ends = (list(map(attrgetter(name), spans)) for name in ("start", "end"))
    if spans and not -LATEST_NANOSECOND < min(starts) <= max(ends) < LATEST_NANOSECOND:
        raise UnreadableInput("The trace is damaged: its times lie centuries apart.")
    return np.array(starts, np.int64), np.array(ends, np.int64)


def _ancestry(starts: Numbers, ends: Numbers) -> tuple[Numbers, Numbers]:
    """Each span's depth and parent. They come by start, the longest first; all holds up to the first overlap."""
    rows, is_instant = np.arange(len(starts)), starts == ends
    ended = np.searchsorted(np.sort(ends[~is_instant]), starts, "right") + np.cumsum(is_instant) - is_instant
    depths = rows - ended
    # The parent is the latest span that is one level up.
    keys = depths * len(rows) + rows
    by_depth = np.argsort(keys)
    return depths, np.where(depths > 0, by_depth[np.searchsorted(keys[by_depth], keys - len(rows)) - 1], -1)


def _split(spans: list[Span]) -> tuple[list[Span], int]:
    """Cuts each span at its parent's end, and puts the rest in its place in the order. Counts the cuts."""
    waiting = spans[::-1]
    remainders: list[tuple[int, int, int, Span]] = []
    pieces: list[Span] = []
    open_ends: list[int] = []
    overlaps = 0
    while waiting or remainders:
        if remainders and (not waiting or remainders[0][:2] <= (waiting[-1].start, -waiting[-1].end)):
            span = heapq.heappop(remainders)[-1]
        else:
            span = waiting.pop()
        while open_ends and open_ends[-1] <= span.start:
            open_ends.pop()
        if open_ends and span.end > (limit := open_ends[-1]):
            if span.end > limit + 1 and overlaps < SPLITS_PER_SPAN * len(spans):
                overlaps += 1
                heapq.heappush(remainders, (limit, -span.end, len(pieces), Span(span.name, limit, span.end, span.args)))
            span = Span(span.name, span.start, limit, span.args)
        open_ends.append(span.end)
        pieces.append(span)
    return pieces, overlaps
