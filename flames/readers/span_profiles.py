"""Turns a tracer's spans into a call tree with a timeline."""

import posixpath
import re

import numpy as np

from flames.builder import Builder
from flames.readers.spans import NO_ARGUMENTS, Span, Track, nest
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
        if nesting.overlaps and not any(span.name == "Source" for span in track.spans):
            overlaps += nesting.overlaps
        nodes = builder.add_nodes(nesting.parents, list(map(frames.of, nesting.pieces)), thread_of(builder, track))
        starts, lengths = np.array(nesting.stretch_starts, np.float64), np.array(nesting.stretch_lengths, np.float64)
        leaves = nodes[np.array(nesting.stretch_pieces, np.intp)]
        builder.add_many(leaves, lengths / NANOSECONDS_PER[unit], metric, starts / 1e9, lengths / 1e9)
    if overlaps:
        builder.warn(f"{plural(overlaps, 'overlap')} between events that do not nest: the later event has the time.")


def thread_of(builder: Builder, track: Track) -> int:
    return builder.thread(track.thread, track.id)


class _Frames:
    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.by_name: dict[str, int] = {}

    def of(self, span: Span) -> int:
        args = span.args
        if args is not NO_ARGUMENTS:
            if args.hlo_op:
                return self.builder.frame(str(args.hlo_op), module=str(args.hlo_module or ""))
            if span.name == "Source" and isinstance(args.detail, str):
                return self.builder.frame(span.name, posixpath.normpath(args.detail))
            if isinstance(args.filename, str):
                return self.builder.frame(span.name, args.filename, args.line if isinstance(args.line, int) else 0)
        frame = self.by_name.get(span.name)
        if frame is None:
            python = XLA_PYTHON.match(span.name)
            file, line = (python[1], int(python[2])) if python else place_in(span.name)
            frame = self.by_name[span.name] = self.builder.frame(span.name, file, line)
        return frame
