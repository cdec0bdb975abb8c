"""The container of a Java Flight Recorder file: a run of chunks, each with its own types, constants and events."""

import struct
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from flames.readers.jfr_bytes import Cursor, Numbers, PooledString, index_events, read_rows, read_stack_pool
from hearth.errors import UnreadableInput

MAGIC = b"FLR\0"
HEADER = struct.Struct(">4sHHqqqqqqqI")
METADATA, CONSTANTS = 0, 1
VARINT_TYPES = frozenset({"long", "int", "short", "char", "boolean"})
FIXED_BYTES = {"byte": 1, "float": 4, "double": 8}
STRING, STACK_TRACE, STACK_FRAME = "java.lang.String", "jdk.types.StackTrace", "jdk.types.StackFrame"
DEEPEST = 32
BYTES_PER_STEP = 8
CUT_OFF = "The recording is cut off: only the events before the cut were read."


class Field(NamedTuple):
    name: str
    type: str
    is_pooled: bool
    is_array: bool

    @property
    def is_number(self) -> bool:
        return not self.is_array and (self.is_pooled or self.type in VARINT_TYPES)


@dataclass
class Stacks:
    keys: Numbers
    is_truncated: Numbers
    depths: Numbers
    frames: dict[str, Numbers]  # by field, all stacks end to end, each innermost first


class Types(NamedTuple):
    names: dict[int, str]
    fields: dict[str, list[Field]]
    encoded: bytes  # most chunks repeat the one before


class Clock(NamedTuple):
    start_seconds: float
    start_ticks: int
    ticks_per_second: int


def chunks(content: bytes, warn: Callable[[str], None]) -> Iterator["Chunk"]:
    start = 0
    types = Types({}, {}, b"")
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
        self.pools: dict[str, dict[int, Any]] = defaultdict(dict)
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
                self.types = _read_types(Cursor(content, start), types)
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

    def follow(self, type_name: str, value: Any, *path: str) -> Any:
        """A field of a field… of the constant with the key `value`, or None where a link is missing."""
        value = self.pools[type_name].get(value)
        for name in path:
            field = next((field for field in self.types.fields.get(type_name, []) if field.name == name), None)
            if field is None or field.is_array or not isinstance(value, dict):
                return None
            type_name, value = field.type, value[name]
            value = self.pools[type_name].get(value) if field.is_pooled else value
        return self.pools[STRING].get(value.key) if isinstance(value, PooledString) else value

    def _read_constants(self, cursor: Cursor) -> None:
        for _ in ("start", "duration", "distance to the previous constants"):
            cursor.number()
        cursor.take(1)
        for _ in range(cursor.number()):
            type_name = self.types.names[cursor.number()]
            count = cursor.number()
            if type_name == STACK_TRACE:
                self._read_stacks(cursor, count)
                continue
            pool = self.pools[type_name]
            for _ in range(count):
                key = cursor.number()
                pool[key] = self._value(cursor, type_name, DEEPEST)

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

    def _value(self, cursor: Cursor, type_name: str, depth: int) -> Any:
        if type_name == STRING:
            return cursor.string()
        if type_name in VARINT_TYPES:
            return cursor.number()
        if type_name in FIXED_BYTES:
            return cursor.take(FIXED_BYTES[type_name])
        if not depth or not self.types.fields[type_name]:
            raise ValueError("a value without an end or without a size")
        value: dict[str, Any] = {}
        for name, inner, is_pooled, is_array in self.types.fields[type_name]:
            if is_array:
                item_type = "long" if is_pooled else inner
                value[name] = [self._value(cursor, item_type, depth - 1) for _ in range(cursor.number())]
            else:
                value[name] = cursor.number() if is_pooled else self._value(cursor, inner, depth - 1)
        return value


def _read_types(cursor: Cursor, previous: Types) -> Types:
    for _ in ("start", "duration", "id"):
        cursor.number()
    start = cursor.place
    if previous.encoded and cursor.content.startswith(previous.encoded, start):
        return previous
    strings = [str(cursor.string()) for _ in range(cursor.number())]
    _, _, sections = _element(cursor, strings, DEEPEST)
    classes = [entry for _, _, entries in sections for entry in entries if entry[0] == "class"]
    names = {int(attributes["id"]): attributes["name"] for _, attributes, _ in classes}
    fields = {
        attributes["name"]: [
            Field(given["name"], names[int(given["class"])], "constantPool" in given, "dimension" in given)
            for tag, given, _ in members
            if tag == "field"
        ]
        for _, attributes, members in classes
    }
    return Types(names, fields, cursor.content[start : cursor.place])


def _element(cursor: Cursor, strings: list[str], depth: int) -> tuple[str, dict[str, str], list[Any]]:
    if not depth:
        raise ValueError("nested too deeply")
    tag = strings[cursor.number()]
    attributes = {strings[cursor.number()]: strings[cursor.number()] for _ in range(cursor.number())}
    return tag, attributes, [_element(cursor, strings, depth - 1) for _ in range(cursor.number())]
