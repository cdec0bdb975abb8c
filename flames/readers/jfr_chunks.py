"""The container of a Java Flight Recorder file: a run of chunks, each with its own types, constants and events."""

import struct
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from flames.readers.jfr_bytes import Cursor, Numbers, PooledString, index_events, read_pool, read_rows, read_stack_pool
from flames.readers.jfr_types import STRING, Types, read_types
from flames.readers.stack_tables import rows_of
from hearth.errors import UnreadableInput

MAGIC = b"FLR\0"
HEADER = struct.Struct(">4sHHqqqqqqqI")
METADATA, CONSTANTS = 0, 1
STACK_TRACE, STACK_FRAME = "jdk.types.StackTrace", "jdk.types.StackFrame"
BYTES_PER_STEP = 8
MOST_STEPS_PER_BYTE = 4  # an empty array is one byte, and several steps of a layout
CUT_OFF = "The recording is cut off: only the events before the cut were read."


@dataclass
class Stacks:
    keys: Numbers
    is_truncated: Numbers
    depths: Numbers
    frames: dict[str, Numbers]  # by field, all stacks end to end, each innermost first


class Clock(NamedTuple):
    start_seconds: float
    start_ticks: int
    ticks_per_second: int


def chunks(content: bytes, warn: Callable[[str], None]) -> Iterator["Chunk"]:
    start = 0
    types = Types()
    while start < len(content):
        if len(content) - start < HEADER.size or not content.startswith(MAGIC, start):
            warn(CUT_OFF)
            return
        _, major, minor, size, _, _, nanoseconds, _, ticks, ticks_per_second, _ = HEADER.unpack_from(content, start)
        if major != 2:
            raise UnreadableInput(f"This is JFR format {major}.{minor}. Hearth reads format 2, of JDK 8u262 and later.")
        if ticks_per_second <= 0:
            raise UnreadableInput("The recording is damaged: its clock has no rate.")
        # A JVM that was killed has not written its last chunk's size.
        end = start + size if size > HEADER.size else len(content)
        clock = Clock(nanoseconds / 1e9, ticks, ticks_per_second)
        chunk = Chunk(content[start + HEADER.size : end], clock, types, len(content) // BYTES_PER_STEP)
        if end > len(content) or not chunk.is_whole:
            warn(CUT_OFF)
        if chunk.types.fields:
            yield chunk
        start, types = end, chunk.types


class Chunk:
    """One that was cut off before its types has those of the chunk before."""

    def __init__(self, content: bytes, clock: Clock, types: Types, steps: int) -> None:
        self.clock = clock
        self.types = types
        self._content = content
        self._pools: dict[str, list[Numbers]] = defaultdict(list)
        self._bytes = np.frombuffer(bytearray(content), np.uint8)
        self._steps = steps
        self._stack_heads: list[Numbers] = [np.empty(0, np.int64)]
        self._stack_frames: list[Numbers] = [np.empty(0, np.int64)]
        starts, type_ids = np.empty((2, len(content) // 2 + 1), np.int64)
        count, end = index_events(steps, self._bytes, starts, type_ids)
        self._starts, self._type_ids = starts[:count].copy(), type_ids[:count].copy()
        self.is_whole = end == len(content)
        try:
            for start in self._starts[self._type_ids == METADATA][-1:].tolist():
                self.types = read_types(Cursor(content, start), types)
            for start in self._starts[self._type_ids == CONSTANTS].tolist() if self.types.fields else []:
                self._read_constants(Cursor(content, start))
        except (IndexError, KeyError, ValueError) as error:
            raise UnreadableInput("The recording is damaged: its types or constants cannot be read.") from error

    def events(self) -> Iterator[tuple[str, dict[str, Numbers]]]:
        """Each type of event that has a stack, with a column for each number ahead of its first other field."""
        for type_id in np.unique(self._type_ids).tolist():
            name = self.types.names.get(type_id, "") if type_id > CONSTANTS else ""
            names = [field.name for field in takewhile(lambda field: field.is_number, self.types.fields.get(name, []))]
            if "stackTrace" in names:
                starts = self._starts[self._type_ids == type_id]
                numbers = np.empty(len(starts) * len(names), np.int64)
                read_rows(self._steps, self._bytes, starts, len(names), numbers)
                yield name, dict(zip(names, numbers.reshape(-1, len(names)).T, strict=True))

    def stacks(self) -> Stacks:
        names = [field.name for field in self.types.fields.get(STACK_FRAME, [])] or ["method"]
        keys, is_truncated, depths = np.concatenate(self._stack_heads).reshape(-1, 3).T
        frames = np.concatenate(self._stack_frames).reshape(-1, len(names)).T
        return Stacks(keys, is_truncated, depths, dict(zip(names, frames, strict=True)))

    def keys(self, type_name: str) -> Numbers:
        return self._pool(type_name)[:, 0] if type_name in self._pools else np.empty(0, np.int64)

    def texts(self, type_name: str, keys: Numbers, *path: str) -> list[str]:
        """A field of a field… of the constant with each key, or "" where a link is missing.

        A pool holds only where its strings are, as most are never asked for.
        """
        values, is_found, is_pooled = keys, np.ones(len(keys), np.bool_), True
        for name in path:
            placed = self.types.column(type_name, name) if is_pooled and type_name in self._pools else None
            if placed is None:
                return [""] * len(keys)
            column, field = placed
            rows = rows_of(self.keys(type_name), values)
            values, is_found = self._pool(type_name)[rows, column], is_found & (rows >= 0)
            type_name, is_pooled = field.type, field.is_pooled
        spell = (self._pooled_string if is_pooled else self._string) if type_name == STRING else _digits
        texts = {value: spell(value) for value in set(values[is_found].tolist())}
        return [texts.get(value, "") for value in np.where(is_found, values, -1).tolist()]

    def _string(self, place: int) -> str:
        text = Cursor(self._content, place).string()
        return self._pooled_string(text.key) if isinstance(text, PooledString) else text

    def _pooled_string(self, key: int) -> str:
        text = Cursor(self._content, self._string_places[key]).string() if key in self._string_places else ""
        return text if isinstance(text, str) else ""

    @cached_property
    def _string_places(self) -> dict[int, int]:
        return dict(self._pool(STRING).tolist()) if STRING in self._pools else {}

    def _pool(self, type_name: str) -> Numbers:
        parts = self._pools[type_name]
        parts[:] = [np.concatenate(parts)] if len(parts) > 1 else parts
        return parts[0]

    def _read_constants(self, cursor: Cursor) -> None:
        for _ in ("start", "duration", "distance to the previous constants"):
            cursor.number()
        cursor.take(1)
        for _ in range(cursor.number()):
            type_name = self.types.names[cursor.number()]
            count = cursor.number()
            if type_name == STACK_TRACE:
                self._read_stacks(cursor, count)
            elif count:
                self._read_pool(cursor, type_name, count)

    def _read_pool(self, cursor: Cursor, type_name: str, count: int) -> None:
        layout = self.types.layout(type_name)
        if count * len(layout) > MOST_STEPS_PER_BYTE * (len(cursor.content) - cursor.place):
            raise ValueError("more constants than bytes")
        numbers = np.zeros(count * len(layout), np.int64)
        cursor.place = read_pool(self._steps, self._bytes, cursor.place, count, layout, numbers)
        if cursor.place > len(cursor.content):
            raise ValueError("constants past the end")
        self._pools[type_name].append(numbers.reshape(count, -1))

    def _read_stacks(self, cursor: Cursor, count: int) -> None:
        """Stacks are most of a recording, so a kernel reads them: once to measure, and once to fill."""
        fields = self.types.fields[STACK_FRAME]
        if not fields or not all(field.is_number for field in fields) or count > len(cursor.content) - cursor.place:
            raise ValueError("unknown layout of stacks")
        heads = np.empty(3 * count, np.int64)
        arguments = self._steps, self._bytes, cursor.place, len(fields), heads
        cursor.place, size = read_stack_pool(*arguments, np.empty(0, np.int64))
        if cursor.place > len(cursor.content):
            raise ValueError("stacks past the end")
        self._stack_heads.append(heads)
        self._stack_frames.append(np.empty(size, np.int64))
        read_stack_pool(*arguments, self._stack_frames[-1])


def _digits(number: int) -> str:
    return str(number or "")
