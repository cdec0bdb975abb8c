"""Turns a tracer's spans into a call tree with a timeline."""

import posixpath
import re
from functools import cache

from flames.builder import Builder
from flames.model import HEADER_FRAME
from flames.readers.spans import Span, Track, nest
from flames.readers.stack_tables import place_in
from hearth.units import plural

NANOSECONDS_PER = {"nanoseconds": 1, "microseconds": 1000}
# XLA's Python tracer writes "$file.py:12 function".
XLA_PYTHON = re.compile(r"\$(\S+):(\d{1,9}) ")


def add_tracks(builder: Builder, tracks: list[Track], unit: str) -> None:
    """Adds the metric "duration"."""
    metric = builder.metric("duration", unit)
    frames = _Frames(builder)
    overlaps = 0
    for track in tracks:
        nesting = nest([span for span in track.spans if span.end > span.start])
        # In clang it is normal for a declaration to run on past the end of a header.
        if nesting.overlaps and not any(span.name == HEADER_FRAME for span in track.spans):
            overlaps += nesting.overlaps
        nodes = builder.add_nodes(nesting.parents, list(map(frames.of, nesting.pieces)), thread_of(builder, track))
        leaves, starts, lengths = nodes[nesting.stretch_pieces], nesting.stretch_starts, nesting.stretch_lengths
        builder.add_many(leaves, lengths / NANOSECONDS_PER[unit], metric, starts / 1e9, lengths / 1e9)
    if overlaps:
        builder.warn(f"{plural(overlaps, 'overlap')} between events that do not nest: the later event has the time.")


def thread_of(builder: Builder, track: Track) -> int:
    return builder.thread(track.thread, track.id)


class _Frames:
    def __init__(self, builder: Builder) -> None:
        self.frame = cache(builder.frame)
        self.named = cache(lambda name: builder.frame(name, *_place_in_name(name)))

    def of(self, span: Span) -> int:
        args = span.args
        if args.hlo_op:
            return self.frame(str(args.hlo_op), "", 0, str(args.hlo_module or ""))
        if isinstance(args.detail, str) and span.name == HEADER_FRAME:
            return self.frame(span.name, posixpath.normpath(args.detail))
        if isinstance(args.filename, str):
            return self.frame(span.name, args.filename, args.line if isinstance(args.line, int) else 0)
        return self.named(span.name)


def _place_in_name(name: str) -> tuple[str, int]:
    python = XLA_PYTHON.match(name)
    return (python[1], int(python[2])) if python else place_in(name)
