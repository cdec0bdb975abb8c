"""pprof's profile.proto, from Go, gperftools, pprof-rs, JAX's memory profiler and many more."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flames.builder import Builder
from flames.model import FrameKind, Profile
from flames.readers.pprof_schema import SCHEMA
from flames.readers.stack_tables import lost_frame, rows_of, runs
from hearth import protos
from hearth.errors import UnreadableInput
from hearth.inputs import Source

THREAD_NAME_LABELS = ("thread", "thread name", "thread_name", "thread.name")
THREAD_ID_LABELS = ("thread id", "thread_id", "thread.id", "tid")
THREAD_LABELS = frozenset(THREAD_NAME_LABELS + THREAD_ID_LABELS)
MISSING = "The file is cut off or damaged: some of its frames or names are missing."
NO_SYMBOLS = "Some frames have no names. `go tool pprof -proto BINARY PROFILE` adds them."
NO_MAPPING = ("", FrameKind.NORMAL, 0)
MESSAGES = protos.message_classes(
    {
        **SCHEMA,
        # Few labels are distinct, so they are left as bytes and each is parsed once.
        "Sample": "1 repeated uint64 location_id; 2 repeated int64 value; 3 repeated bytes label",
        # A field that is not declared repeated is merged, so the library lays every sample's numbers end to end.
        "Columns": "2 Samples samples",
        "Samples": "1 repeated uint64 location_id; 2 repeated int64 value; 3 optional bytes label",
    }
)


def read(source: Source) -> Profile:
    builder = Builder("pprof")
    content = source.read_bytes()
    message = protos.parse(MESSAGES["Profile"], content, "pprof profile", builder.warnings)
    if builder.warnings:
        content = message.SerializeToString()
    columns = protos.parse(MESSAGES["Columns"], content, "pprof profile").samples
    reader = _Reader(builder, message)
    depths = np.array([len(sample.location_id) for sample in message.sample], np.intp)
    if not message.sample_type or len(columns.value) != len(depths) * len(message.sample_type):
        raise UnreadableInput("The pprof profile is damaged: its samples do not have one value per sample type.")
    roots = reader.threads() if columns.HasField("label") else None
    leaves = reader.stacks(np.array(columns.location_id, np.uint64), depths, roots)
    values = np.array(columns.value, np.float64).reshape(len(depths), len(message.sample_type))
    return builder.finish(reader.metrics(leaves, values))


class _Reader:
    def __init__(self, builder: Builder, message: Any) -> None:
        self.builder = builder
        self.message = message
        self.strings: list[str] = [text.decode(errors="replace") for text in message.string_table] or [""]

    def text(self, index: int) -> str:
        if 0 <= index < len(self.strings):
            return self.strings[index]
        self.builder.warn(MISSING)
        return ""

    def threads(self) -> list[int] | None:
        """Each sample's root, if labels name threads."""
        if THREAD_LABELS.isdisjoint(self.strings):
            return None
        root_of = cache(self._thread)
        return [root_of(*sample.label[:]) for sample in self.message.sample]

    def _thread(self, *packed_labels: bytes) -> int:
        labels = (protos.parse(MESSAGES["Label"], packed, "pprof profile") for packed in packed_labels)
        texts = {self.text(label.key): self.text(label.str) or str(label.num) for label in labels}
        name = next((texts[key] for key in THREAD_NAME_LABELS if key in texts), "")
        return self.builder.thread(name, next((texts[key] for key in THREAD_ID_LABELS if key in texts), ""))

    def stacks(self, location_ids: NDArray[np.uint64], depths: NDArray[np.intp], roots: list[int] | None) -> Any:
        """Each sample's leaf node. Reversing everything at once puts every stack's outermost frame first."""
        frames, sizes = self._locations()
        known = np.array([location.id for location in self.message.location], np.uint64)
        rows = rows_of(known, location_ids)
        if (rows < 0).any():
            self.builder.warn(MISSING)
            frames.append(lost_frame(self.builder))
            sizes.append(1)
        counts = np.array(sizes, np.intp)
        spans = counts[rows]
        stacked = np.array(frames, np.int32)[runs((np.cumsum(counts) - counts)[rows], spans)]
        lengths = np.diff(np.append(0, np.cumsum(spans))[np.append(0, np.cumsum(depths))])
        return self.builder.add_stacks(stacked[::-1], lengths[::-1], roots[::-1] if roots else None)[::-1]

    def _locations(self) -> tuple[list[int], list[int]]:
        """The frames of all locations, innermost first, and how many each has."""
        mappings = {mapping.id: self._mapping(mapping) for mapping in self.message.mapping}
        functions = {
            function.id: (self.text(function.name) or self.text(function.system_name), self.text(function.filename))
            for function in self.message.function
        }
        frames: list[int] = []
        sizes = []
        for location in self.message.location:
            module, own_kind, shift = mappings.get(location.mapping_id, NO_MAPPING)
            lines = location.line
            sizes.append(len(lines) or 1)
            for place, line in enumerate(lines, 1):
                name, file = functions.get(line.function_id, ("", ""))
                kind = own_kind if place == len(lines) else FrameKind.INLINED
                frames.append(
                    self.builder.frame(name or f"(function {line.function_id})", file, line.line, module, kind)
                )
            if not lines:
                # An offset into the binary is the same in every run, unlike the address.
                address = location.address - shift if location.address >= shift else location.address
                frames.append(self.builder.frame(hex(address), module=module, kind=own_kind))
        if frames and not functions:
            self.builder.warn(NO_SYMBOLS)
        return frames, sizes

    def _mapping(self, mapping: Any) -> tuple[str, FrameKind, int]:
        """The binary, the kind of its frames, and how far its addresses lie from its offsets."""
        module = self.text(mapping.filename)
        kind = FrameKind.KERNEL if module.startswith("[kernel") else FrameKind.NORMAL
        return module, kind, mapping.memory_start - mapping.file_offset

    def metrics(self, leaves: Any, values: NDArray[np.float64]) -> int:
        """Returns the default metric."""
        message = self.message
        names = [self.text(kind.type) for kind in message.sample_type]
        period_unit = self.text(message.period_type.unit)
        for column, (name, kind) in enumerate(zip(names, message.sample_type, strict=True)):
            unit = self.text(kind.unit) or "count"
            is_distinct = name and name not in names[:column]
            metric = self.builder.metric(name if is_distinct else f"{name or 'value'} {column + 1}", unit)
            self.builder.add_many(leaves, values[:, column], metric)
            if "samples" in names:
                self.builder.count_samples(np.abs(values[:, names.index("samples")]).sum(), metric)
            elif message.period > 1:
                periods = np.abs(values[:, column]).sum() / message.period if unit == period_unit else 0
                self.builder.count_samples(max(round(periods), int(np.count_nonzero(values[:, column]))), metric)
        default = self.text(message.default_sample_type)
        return metric if not default or default not in names else min(names.index(default), metric)
