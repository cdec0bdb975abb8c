"""XLA's profiler shows a device's time several times over. Its xplane and its trace JSON both need this undone."""

from bisect import bisect_right
from operator import attrgetter

import msgspec

from flames.readers.spans import Track

OPERATIONS, MODULES = "XLA Ops", "XLA Modules"
SUMMARIES = frozenset(
    {"Steps", "Source code", "XLA TraceMe", "Launch Stats", MODULES}
    | {f"{framework} {line}" for framework in ("Framework", "TensorFlow") for line in ("Ops", "Name Scope")}
)


def without_xla_summaries(tracks: list[Track]) -> list[Track]:
    """A GPU's streams hold its kernels, and a TPU's "XLA Ops" line its instructions. The rest derives from those."""
    with_streams = {track.process for track in tracks if track.thread.startswith("Stream #")}
    devices = with_streams | {track.process for track in tracks if track.thread == OPERATIONS}
    modules = {track.process: track for track in tracks if track.thread == MODULES}
    kept = []
    for track in tracks:
        if track.thread == OPERATIONS and track.process not in with_streams:
            _name_instructions(track, modules.get(track.process))
        elif track.process in devices and track.thread in (*SUMMARIES, OPERATIONS):
            continue
        # The CPU runtime marks the completion of an instruction with an event of its own.
        if any(span.args.hlo_op for span in track.spans):
            track.spans = [span for span in track.spans if not span.name.startswith("end: ")]
        kept.append(track)
    return kept


def _name_instructions(operations: Track, modules: Track | None) -> None:
    runs = sorted(modules.spans if modules else [], key=attrgetter("start"))
    for span in operations.spans:
        place = bisect_right(runs, span.start, key=attrgetter("start"))
        module = span.args.hlo_module or (runs[place - 1].name.partition("(")[0] if place else None)
        instruction = span.args.hlo_op or span.name.partition(" = ")[0].lstrip("%")
        span.args = msgspec.structs.replace(span.args, hlo_op=instruction, hlo_module=module)
