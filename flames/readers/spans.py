"""What tracers record: named stretches of time on a thread, and how they nest."""

import heapq
from dataclasses import dataclass, field
from typing import Any

import msgspec

# Splitting spans that all overlap each other is quadratic, so past this many splits per span they are clipped.
SPLITS_PER_SPAN = 8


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

    pieces: list[Span] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)  # by piece; always an earlier piece, or -1
    stretch_pieces: list[int] = field(default_factory=list)
    stretch_starts: list[int] = field(default_factory=list)
    stretch_lengths: list[int] = field(default_factory=list)
    overlaps: int = 0

    def self_times(self) -> list[int]:
        times = [0] * len(self.pieces)
        for piece, length in zip(self.stretch_pieces, self.stretch_lengths, strict=True):
            times[piece] += length
        return times


def nest(spans: list[Span]) -> Nesting:
    """Each instant counts once, for the span that started last. Rounding by a nanosecond is no overlap."""
    nesting = Nesting()
    pieces, parents = nesting.pieces, nesting.parents
    add_piece, add_start = nesting.stretch_pieces.append, nesting.stretch_starts.append
    add_length = nesting.stretch_lengths.append
    waiting = sorted(spans, key=lambda span: (span.start, -span.end))[::-1]
    remainders: list[tuple[int, int, int, Span]] = []
    open_pieces: list[tuple[int, int]] = []  # the piece and its end
    now = 0
    while True:
        if remainders and (not waiting or remainders[0][:2] <= (waiting[-1].start, -waiting[-1].end)):
            span: Span | None = heapq.heappop(remainders)[-1]
        else:
            span = waiting.pop() if waiting else None
        while open_pieces:
            piece, end = open_pieces[-1]
            stays_open = span is not None and span.start < end
            until = span.start if span is not None and stays_open else end
            if until > now:
                add_piece(piece)
                add_start(now)
                add_length(until - now)
                now = until
            if stays_open:
                break
            open_pieces.pop()
        if span is None:
            return nesting
        now = span.start
        parent, limit = open_pieces[-1] if open_pieces else (-1, span.end)
        if span.end > limit:
            if span.end > limit + 1 and nesting.overlaps < SPLITS_PER_SPAN * len(spans):
                nesting.overlaps += 1
                heapq.heappush(remainders, (limit, -span.end, len(pieces), Span(span.name, limit, span.end, span.args)))
            span = Span(span.name, span.start, limit, span.args)
        open_pieces.append((len(pieces), span.end))
        pieces.append(span)
        parents.append(parent)
