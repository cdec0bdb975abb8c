"""speedscope's own JSON, which py-spy, pyinstrument, rbspy, dotnet-trace and others write."""

from collections import Counter
from itertools import chain
from typing import Annotated

import msgspec
import numpy as np

from flames.builder import Builder
from flames.model import Indexes, Profile, Values
from flames.readers.stack_tables import lost_frame
from hearth.errors import UnreadableInput
from hearth.inputs import Source
from hearth.jsons import CUT_OFF, Number, read_json
from hearth.units import SECONDS_PER, plural

Index = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]


class SharedFrame(msgspec.Struct, gc=False):
    name: str | None = None
    file: str | None = None
    line: int | None = None


class Shared(msgspec.Struct):
    frames: list[SharedFrame] = []


class Event(msgspec.Struct, gc=False):
    type: str
    frame: Index
    at: Number


class Recording(msgspec.Struct, rename="camel"):
    name: str | None = None
    unit: str = "none"
    start_value: Number = 0
    end_value: Number = 0
    events: list[Event] = []
    samples: list[msgspec.Raw] = []  # most stacks recur, and each is decoded once
    weights: list[Number] = []


class Document(msgspec.Struct):
    shared: Shared = msgspec.field(default_factory=Shared)
    profiles: list[Recording] = []


def read(source: Source) -> Profile:
    builder = Builder("speedscope")
    document = read_json(source.read_utf8(), Document, "speedscope file", builder.warnings)
    if not document.profiles:
        raise UnreadableInput("The speedscope file holds no profiles. It may be cut off.")
    reader = _Reader(builder, document.shared.frames)
    names = Counter(recording.name for recording in document.profiles)
    for number, recording in enumerate(document.profiles, 1):
        root = builder.thread(recording.name or "", number if names[recording.name] > 1 else "")
        if recording.events:
            reader.add_events(recording, root)
        else:
            reader.add_samples(recording, root)
    return builder.finish()


class _Reader:
    def __init__(self, builder: Builder, frames: list[SharedFrame]) -> None:
        self.builder = builder
        self.frames = [builder.frame(frame.name or "(unnamed)", frame.file or "", frame.line or 0) for frame in frames]
        self.units: list[str] = []

    def add_samples(self, recording: Recording, root: int) -> None:
        samples, weights, unit = recording.samples, np.array(recording.weights), recording.unit
        if samples and not len(weights):
            self.builder.warn("A profile in the file has no weights, so its samples are counted.")
            weights, unit = np.ones(len(samples)), "none"
        elif len(samples) != len(weights):
            self.builder.warn("Left out: samples that have no weight, or weights that have no sample.")
            samples, weights = samples[: len(weights)], weights[: len(samples)]
        distinct: dict[bytes, int] = {}
        rows = [distinct.setdefault(stack, len(distinct)) for stack in map(bytes, samples)]
        stacks = read_json(b"[%b]" % b",".join(distinct), list[list[Index]], "list of speedscope samples", [])
        lengths = np.fromiter(map(len, stacks), np.int64, len(stacks))
        indexes = np.fromiter(chain.from_iterable(stacks), np.int32, lengths.sum())
        lost = [self._lost()] if (indexes >= len(self.frames)).any() else []
        frames = np.array(self.frames + lost, np.int32).take(indexes, mode="clip")
        leaves = self.builder.add_stacks(frames, lengths, root)[rows]
        self._add(leaves, weights, recording.start_value + np.cumsum(weights) - weights, unit, sampled=unit != "bytes")

    def add_events(self, recording: Recording, root: int) -> None:
        open_frames: list[int] = []
        path, nodes = [root], []
        for event in recording.events:
            if event.type == "O":
                frame = self.frames[event.frame] if event.frame < len(self.frames) else self._lost()
                open_frames.append(event.frame)
                path.append(self.builder.child(path[-1], frame))
            elif open_frames:
                path.pop()
                if open_frames.pop() != event.frame:
                    self.builder.warn("Some frames close out of order: each close was taken to end the innermost one.")
            else:
                self.builder.warn("Left out: events that close a frame which is not open.")
            nodes.append(path[-1])
        if open_frames:
            self.builder.warn(f"{plural(len(open_frames), 'frame')} never closed: counted up to the profile's end.")
        times = np.array([event.at for event in recording.events])
        if (np.diff(times) < 0).any():
            self.builder.warn("Some events are earlier than the one before them, and were given its time.")
        # In a cut-off file the last stack did not last until the stated end.
        times = np.maximum.accumulate(np.append(times, times[-1] if self.is_cut_off else recording.end_value))
        lengths = np.diff(times)
        busy = (np.array(nodes) != root) & (lengths > 0)
        self._add(np.array(nodes)[busy], lengths[busy], times[:-1][busy], recording.unit, sampled=False)

    @property
    def is_cut_off(self) -> bool:
        return CUT_OFF in self.builder.warnings

    def _add(self, nodes: Indexes, weights: Values, starts: Values, unit: str, *, sampled: bool) -> None:
        """Profiles in units of time share a metric, and any other unit has its own."""
        unit = "count" if unit == "none" else unit
        shared = next((known for known in self.units if known in SECONDS_PER and unit in SECONDS_PER), unit)
        if shared not in self.units:
            self.units.append(shared)
        metric = self.builder.metric(
            "weight" if shared == self.units[0] else f"weight ({shared})", shared, sampled=sampled
        )
        if seconds := SECONDS_PER.get(unit):
            scale = 1 if unit == shared else seconds / SECONDS_PER[shared]
            self.builder.add_many(nodes, weights * scale, metric, starts * seconds, weights * seconds)
        else:
            self.builder.add_many(nodes, weights, metric)

    def _lost(self) -> int:
        self.builder.warn("The file is cut off or damaged: it lacks the names of some frames.")
        return lost_frame(self.builder)
