"""Java Flight Recorder files, from the JDK and async-profiler. Every type of event that has a stack is a metric."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from flames.builder import Builder
from flames.model import FrameKind, Indexes, Profile
from flames.readers.jfr_bytes import Numbers
from flames.readers.jfr_bytes import warm_up as warm_up
from flames.readers.jfr_chunks import Chunk, chunks
from flames.readers.stack_tables import LOST, lost_frame, rows_of, runs
from hearth.errors import UnreadableInput
from hearth.inputs import Source
from hearth.units import plural

METHOD, THREAD, FRAME_TYPE = "jdk.types.Method", "java.lang.Thread", "jdk.types.FrameType"
KINDS = {
    "JIT compiled": FrameKind.JIT,
    "C1 compiled": FrameKind.JIT,
    "Inlined": FrameKind.INLINED,
    "Kernel": FrameKind.KERNEL,
}
BYTE_FIELDS = ("weight", "allocationSize", "tlabSize", "size")
DEFAULT_METRICS = (
    "jdk.ExecutionSample",
    "jdk.CPUTimeSample",
    "profiler.WallClockSample",
    "jdk.ObjectAllocationSample.weight",
    "jdk.ObjectAllocationInNewTLAB.tlabSize",
    "jdk.JavaMonitorEnter.duration",
)


def read(source: Source) -> Profile:
    builder = Builder("jfr")
    truncated = sum(_ChunkReader(builder, chunk).add_events() for chunk in chunks(source.read_bytes(), builder.warn))
    if truncated:
        advice = "Record with -XX:FlightRecorderOptions:stackdepth=2048 to keep them."
        builder.warn(f"The JVM dropped the outermost frames of {plural(truncated, 'event')}. {advice}")
    profile = builder.finish()
    if not profile.frames:
        raise UnreadableInput(" ".join(["The recording holds no events with a stack.", *builder.warnings]))
    names = [metric.name for metric in profile.metrics]
    profile.default_metric = next((names.index(name) for name in DEFAULT_METRICS if name in names), 0)
    return profile


class _ChunkReader:
    def __init__(self, builder: Builder, chunk: Chunk) -> None:
        self.builder = builder
        self.chunk = chunk
        self.stacks = chunk.stacks()
        self.starts = np.cumsum(self.stacks.depths) - self.stacks.depths
        self.frames = self._frames()

    def add_events(self) -> int:
        """Returns how many of them have a truncated stack."""
        builder, clock = self.builder, self.chunk.clock
        truncated = 0
        for event, columns in self.chunk.events():
            if not columns["stackTrace"].any():
                continue
            rows = rows_of(self.stacks.keys, columns["stackTrace"])
            truncated += int(np.count_nonzero(self.stacks.is_truncated[rows[rows >= 0]]))
            threads = columns.get("sampledThread", columns.get("eventThread", np.zeros_like(rows)))
            leaves = self._leaves(rows, threads, columns["stackTrace"] != 0)
            ticks = columns.get("startTime", np.nan) - float(clock.start_ticks)
            seconds = clock.start_seconds + ticks / clock.ticks_per_second
            # async-profiler folds the samples of an idle thread into one event.
            builder.add_many(leaves, columns.get("samples", 1), builder.metric(event, "count", sampled=True), seconds)
            for field in BYTE_FIELDS:
                if field in columns:
                    metric = builder.metric(f"{event}.{field}", "bytes", sampled=True)
                    builder.add_many(leaves, columns[field], metric, seconds)
            if "duration" in columns and columns["duration"].any():
                lasted = columns["duration"] / clock.ticks_per_second
                metric = builder.metric(f"{event}.duration", "nanoseconds", sampled=True)
                builder.add_many(leaves, np.round(lasted * 1e9), metric, seconds, lasted)
        return truncated

    def _leaves(self, rows: Any, threads: Numbers, has_stack: Any) -> Indexes:
        """Each event's node. A stack is added once for each thread that has it."""
        builder = self.builder
        keys, thread_rows = np.unique(threads, return_inverse=True)
        roots = np.array(self._threads(keys), np.int32)
        leaves: Indexes = roots[thread_rows]
        known = rows >= 0
        pairs, pair_rows = np.unique(rows[known] * len(roots) + thread_rows[known], return_inverse=True)
        stacks, owners = np.divmod(pairs[::-1], len(roots))
        depths = self.stacks.depths[stacks]
        # Reversing everything at once puts every stack's outermost frame first.
        frames = self.frames[runs(self.starts[stacks], depths)][::-1]
        leaves[known] = builder.add_stacks(frames, depths[::-1], roots[owners][::-1])[pair_rows]
        if (lost := has_stack & ~known).any():
            builder.warn(f"The recording lacks the stacks of some events. They stand under {LOST}.")
            leaves[lost] = builder.add_nodes([-1] * lost.sum(), [lost_frame(builder)] * lost.sum(), leaves[lost])
        return leaves

    def _threads(self, keys: Numbers) -> list[int]:
        fields = ("javaName", "osName", "javaThreadId", "osThreadId")
        columns = zip(*(self.chunk.texts(THREAD, keys, field) for field in fields), strict=True)
        return [self.builder.thread(name or os_name, id or os_id) for name, os_name, id, os_id in columns]

    def _frames(self) -> Indexes:
        """The builder's frame for each of the chunk's, of which few are distinct."""
        columns = self.stacks.frames
        zeros = np.zeros(int(self.stacks.depths.sum()), np.int64)
        methods, lines, types = (columns.get(name, zeros) for name in ("method", "lineNumber", "type"))
        method_keys = self.chunk.keys(METHOD)
        # One number per frame sorts far faster than three: 32 bits of method, 24 of line and 8 of type.
        combined = rows_of(method_keys, methods) << 32 | np.where(lines < 2**24, lines, 0) << 8 | types & 0xFF
        distinct, rows = np.unique(combined, return_inverse=True)
        known = distinct[distinct >= 0]
        frames = [lost_frame(self.builder) for _ in range(len(distinct) - len(known))]
        for (name, package), line, kind in zip(
            self._methods(method_keys[known >> 32]),
            (known >> 8 & 0xFFFFFF).tolist(),
            self.chunk.texts(FRAME_TYPE, known & 0xFF, "description"),
            strict=True,
        ):
            frames.append(self.builder.frame(name, "", line, package, KINDS.get(kind, FrameKind.NORMAL)))
        return np.array(frames, np.int32)[rows]

    def _methods(self, keys: Numbers) -> Iterator[tuple[str, str]]:
        """Each one's full name and its package."""
        paths = (("type", "name"), ("name",), ("type", "package", "name"))
        columns = (self.chunk.texts(METHOD, keys, *path, "string") for path in paths)
        for owner, name, package in zip(*columns, strict=True):
            prefix = f"{owner.replace('/', '.')}." if owner else ""
            yield prefix + (name or "(unnamed)"), package.replace("/", ".")
