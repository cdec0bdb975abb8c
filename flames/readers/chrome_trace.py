"""Chrome's trace events, from Chrome, PyTorch, JAX, viztracer, py-spy, Hermes and `clang -ftime-trace`."""

from collections import defaultdict

import msgspec
import numpy as np

from flames.builder import Builder
from flames.model import Profile
from flames.readers import v8_cpu
from flames.readers.span_profiles import add_tracks, thread_of
from flames.readers.stack_tables import add_table, place_in
from flames.readers.trace_events import Event, Id, Trace, read_trace
from hearth.errors import UnreadableInput
from hearth.inputs import Source
from hearth.jsons import Number, read_json


class Chunk(msgspec.Struct, rename="camel"):
    start_time: Number = 0
    cpu_profile: v8_cpu.Recording = msgspec.field(default_factory=v8_cpu.Recording)
    time_deltas: list[Number] = []


def read(source: Source) -> Profile:
    trace = read_trace(source)
    builder = Builder("chrome-trace")
    builder.warnings += trace.warnings
    if trace.tracks:
        add_tracks(builder, trace.tracks, "microseconds")
    # Samples and slices cover the same time, so they never share a metric.
    time_metric = "sampled duration" if trace.tracks else "duration"
    recordings = _v8_recordings(trace, builder.warnings)
    for first, recording in recordings:
        recording.start_time -= trace.origin
        v8_cpu.add_recording(builder, recording, thread_of(builder, trace.track(first.pid, first.tid, [])), time_metric)
    _add_samples(builder, trace, time_metric)
    if not (trace.tracks or recordings or trace.document.samples):
        problem = "The trace holds no slices (events of phase X, B and E) and no samples."
        raise UnreadableInput(" ".join([problem, *trace.warnings]))
    return builder.finish()


def _v8_recordings(trace: Trace, warnings: list[str]) -> list[tuple[Event, v8_cpu.Recording]]:
    """Each with its first event, which is on the sampled thread. Later chunks are on the profiler's."""
    recordings: dict[tuple[Id, Id], tuple[Event, v8_cpu.Recording]] = {}
    events = [event for event in trace.document.trace_events if event.name in ("Profile", "ProfileChunk", "CpuProfile")]
    for event in sorted(events, key=lambda event: (event.name != "Profile", event.ts or 0)):
        if event.ph in ("P", "I", "i"):
            chunk = read_json(bytes(event.arguments.data), Chunk, "V8 profile in a trace", warnings)
            part = chunk.cpu_profile
            _, whole = recordings.setdefault((event.pid, event.id), (event, v8_cpu.Recording()))
            whole.start_time = whole.start_time or chunk.start_time or part.start_time
            whole.nodes += part.nodes
            whole.samples += part.samples
            whole.time_deltas += chunk.time_deltas or part.time_deltas
    return [(first, recording) for first, recording in recordings.values() if recording.samples]


def _add_samples(builder: Builder, trace: Trace, time_metric: str) -> None:
    table = trace.document.stack_frames
    rows = {key: row for row, key in enumerate(table)}
    parent = np.array([rows.get(str(entry.parent), -1) for entry in table.values()], np.int32)
    frames = np.array([builder.frame(entry.name, *place_in(entry.name)) for entry in table.values()], np.int32)
    threads: dict[tuple[Id, Id], list[Event]] = defaultdict(list)
    for sample in trace.document.samples:
        threads[sample.pid, sample.tid].append(sample)
    for (pid, tid), samples in threads.items():
        stacks = np.array([rows.get(str(sample.sf), -1) for sample in samples])
        leaves = add_table(builder, parent, frames, stacks, thread_of(builder, trace.track(pid, tid, [])))
        v8_cpu.add_samples(
            builder, leaves, np.array([sample.ts or 0 for sample in samples]) - trace.origin, time_metric
        )
