"""pprof's profile.proto, from Go, gperftools, pprof-rs, JAX's memory profiler and many more."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flames.builder import Builder
from flames.model import FrameKind, Indexes, Profile
from flames.readers.pprof_schema import SCHEMA
from flames.readers.stack_tables import lost_frame, rows_of
from flames.scanning.location_stacks import rows_of_stacks
from hearth import protos
from hearth.errors import UnreadableInput
from hearth.inputs import Source

THREAD_NAME_LABELS = ("thread", "thread name", "thread_name", "thread.name")
THREAD_ID_LABELS = ("thread id", "thread_id", "thread.id", "tid")
THREAD_LABELS = frozenset(THREAD_NAME_LABELS + THREAD_ID_LABELS)
FEW_GROUPS, MOST_GROUPS, MOST_GROUPING_KEYS = 20, 200, 8
SAMPLES_PER_GROUP = 4
MISSING = "The file is cut off or damaged: some of its frames or names are missing."
NO_SYMBOLS = "Some frames have no names. `go tool pprof -proto BINARY PROFILE` adds them."
NO_MAPPING = ("", FrameKind.NORMAL, 0)
MESSAGES = protos.message_classes(
    {
        **SCHEMA,
        "Profile": SCHEMA["Profile"].replace("Sample sample", "bytes sample"),
        # Few labels are distinct, so they are left as bytes and each is parsed once.
        "Sample": SCHEMA["Sample"].replace("Label label", "bytes label"),
    }
)
# Messages in a row parse as one, with their repeated fields end to end. These mark where each sample's fields end.
END_ID, END_LABEL = 2**64 - 1, b"\0"
SAMPLE_END = MESSAGES["Sample"](location_id=[END_ID], label=[END_LABEL]).SerializeToString()
DAMAGED = "The pprof profile is damaged: its samples do not each have a stack and one value per sample type."


def read(source: Source) -> Profile:
    builder = Builder("pprof")
    message = protos.parse(MESSAGES["Profile"], source.read_bytes(), "pprof profile", builder.warnings)
    samples = protos.parse(MESSAGES["Sample"], SAMPLE_END.join([*message.sample, b""]), "pprof profile")
    location_ids, values = np.array(samples.location_id, np.uint64), np.asarray(samples.value, np.float64)
    ends, labels = np.flatnonzero(location_ids == END_ID), samples.label[:]
    count, metric_count = len(message.sample), len(message.sample_type)
    if not metric_count or len(values) != count * metric_count or not len(ends) == labels.count(END_LABEL) == count:
        raise UnreadableInput(DAMAGED)
    reader = _Reader(builder, message)
    leaves = reader.stacks(location_ids, ends, reader.threads(labels))
    return builder.finish(reader.metrics(leaves, values.reshape(count, metric_count)))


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

    def threads(self, packed_labels: list[bytes]) -> Indexes:
        """Each sample's root. Labels name its thread, and those of few values part a thread into groups."""
        sets: dict[tuple[bytes, ...], int] = {}
        each_label = iter(packed_labels).__next__
        set_of = [
            sets.setdefault(tuple(iter(each_label, END_LABEL)), len(sets)) for _ in range(len(self.message.sample))
        ]
        label_of = cache(self._label)
        labels = [dict(filter(None, map(label_of, packed))) for packed in sets]
        keys = _grouping_keys(labels, len(set_of))
        return np.array([self._thread(each, keys) for each in labels], np.int32)[set_of]

    def _label(self, packed: bytes) -> tuple[str, str] | None:
        """A number, such as the size of a heap profile's objects, is of use only as a thread's id."""
        label = protos.parse(MESSAGES["Label"], packed, "pprof profile")
        key = self.text(label.key)
        return (key, self.text(label.str) or str(label.num)) if label.str or key in THREAD_LABELS else None

    def _thread(self, labels: dict[str, str], keys: list[str]) -> int:
        name = next((labels[key] for key in THREAD_NAME_LABELS if key in labels), "")
        ids = [labels[key] for key in THREAD_ID_LABELS if key in labels][:1]
        return self.builder.thread(name, ", ".join(ids + [f"{key}={labels[key]}" for key in keys if key in labels]))

    def stacks(self, location_ids: NDArray[np.uint64], ends: NDArray[np.int64], roots: Indexes) -> Indexes:
        """Each sample's leaf node."""
        frames, sizes = self._locations()
        known = np.array([location.id for location in self.message.location], np.uint64)
        location_ids[ends] = 1
        is_numbered = np.array_equal(known, np.arange(len(known)) + 1)
        if is_numbered and 0 < location_ids.min(initial=1) <= location_ids.max(initial=1) <= len(known):
            # Most writers number their locations in order, which saves several copies of the largest array.
            locations = np.subtract(location_ids, 1, location_ids).view(np.int64)
        else:
            locations = rows_of(known, location_ids).astype(np.int64, copy=False)
        locations[ends] = len(sizes)
        sizes.append(0)
        if locations.min(initial=0) < 0:
            self.builder.warn(MISSING)
            locations[locations < 0] = len(sizes)
            frames.append(lost_frame(self.builder))
            sizes.append(1)
        columns = np.array(frames, np.int32), np.array(sizes, np.int64)
        parent, label, leaves = rows_of_stacks(locations, ends, roots, *columns)
        return self.builder.add_nodes(parent, np.maximum(label, -1), np.maximum(-1 - label, 0))[leaves]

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

    def metrics(self, leaves: Indexes, values: NDArray[np.float64]) -> int:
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


def _grouping_keys(labels: list[dict[str, str]], sample_count: int) -> list[str]:
    """As many keys as give few enough groups, those of fewest values first. A request's id would give one a sample."""
    values: dict[str, set[str]] = {}
    for each in labels:
        for key in each.keys() - THREAD_LABELS:
            values.setdefault(key, set()).add(each[key])
    keys: list[str] = []
    most_values = max(FEW_GROUPS, sample_count // SAMPLES_PER_GROUP)
    for key in sorted(values, key=lambda key: (len(values[key]), key))[:MOST_GROUPING_KEYS]:
        groups = {tuple(map(each.get, [*keys, key])) for each in labels}
        if len(values[key]) <= most_values and len(groups) <= MOST_GROUPS:
            keys.append(key)
    return sorted(keys)


def warm_up() -> None:
    read(Source.from_bytes(MESSAGES["Profile"](sample_type=[{}]).SerializeToString()))
