"""The container of a Java Flight Recorder file: a run of chunks, each with its own types, constants and events."""

import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flames.jit import Kernel, helper
from hearth.errors import UnreadableInput

Bytes, Numbers = NDArray[np.uint8], NDArray[np.int64]
MAGIC = b"FLR\0"
HEADER = struct.Struct(">4sHHqqqqqqqI")
METADATA, CONSTANTS = 0, 1
VARINT_TYPES = frozenset({"long", "int", "short", "char", "boolean"})
FIXED_BYTES = {"byte": 1, "float": 4, "double": 8}
STRING, STACK_TRACE, STACK_FRAME = "java.lang.String", "jdk.types.StackTrace", "jdk.types.StackFrame"
NULL_STRING, EMPTY_STRING, POOLED_STRING, UTF8_STRING, CHAR_STRING, LATIN1_STRING = range(6)
DEEPEST = 32
CUT_OFF = "The recording is cut off: only the events before the cut were read."


class Field(NamedTuple):
    name: str
    type: str
    is_pooled: bool
    is_array: bool

    @property
    def is_number(self) -> bool:
        return not self.is_array and (self.is_pooled or self.type in VARINT_TYPES)


class PooledString(NamedTuple):
    key: int


@dataclass
class Stacks:
    keys: Numbers
    is_truncated: Numbers
    depths: Numbers
    frames: dict[str, Numbers]  # by field, all stacks end to end, each innermost first


def chunks(content: bytes, warnings: list[str]) -> Iterator["Chunk"]:
    start = 0
    while start < len(content):
        if len(content) - start < HEADER.size or not content.startswith(MAGIC, start):
            warnings.append(CUT_OFF)
            return
        _, major, minor, size, _, _, nanoseconds, _, ticks, ticks_per_second, _ = HEADER.unpack_from(content, start)
        if major != 2 or ticks_per_second <= 0:
            raise UnreadableInput(f"This is JFR format {major}.{minor}. Hearth reads format 2, of JDK 8u262 and later.")
        # A JVM that was killed has not written its last chunk's size.
        end = start + size if size > HEADER.size else len(content)
        chunk = Chunk(content[start + HEADER.size : end], len(content), nanoseconds / 1e9, ticks, ticks_per_second)
        if end > len(content) or not chunk.is_whole:
            warnings.append(CUT_OFF)
        if chunk.fields:
            yield chunk
        start = end


class Chunk:
    def __init__(self, content: bytes, file_size: int, start_seconds: float, start_ticks: int, rate: int) -> None:
        self.start_seconds, self.start_ticks, self.ticks_per_second = start_seconds, start_ticks, rate
        self.type_names: dict[int, str] = {}
        self.fields: dict[str, list[Field]] = {}
        self.pools: dict[str, dict[int, Any]] = defaultdict(dict)
        self._content = content
        self._bytes = np.frombuffer(bytearray(content), np.uint8)
        self._steps = file_size // 8
        self._place = 0
        self._stack_heads: list[Numbers] = [np.empty(0, np.int64)]
        self._stack_frames: list[Numbers] = [np.empty(0, np.int64)]
        starts, types = np.empty((2, len(content) // 2 + 1), np.int64)
        count, end = _index_events(self._steps, self._bytes, starts, types)
        self._starts, self._types = starts[:count].copy(), types[:count].copy()
        self.is_whole = end == len(content)
        try:
            for self._place in self._starts[self._types == METADATA][-1:].tolist():
                self._read_metadata()
            for self._place in self._starts[self._types == CONSTANTS].tolist() if self.fields else []:
                self._read_constants()
        except (IndexError, KeyError, ValueError) as error:
            raise UnreadableInput("The recording is damaged: its types or constants cannot be read.") from error

    def events(self) -> Iterator[tuple[str, dict[str, Numbers]]]:
        """Each type of event that has a stack, with a column for each number ahead of its first other field."""
        for type_id in np.unique(self._types).tolist():
            name = self.type_names.get(type_id, "") if type_id > CONSTANTS else ""
            names = [field.name for field in takewhile(lambda field: field.is_number, self.fields.get(name, []))]
            if "stackTrace" in names:
                starts = self._starts[self._types == type_id]
                numbers = np.empty(len(starts) * len(names), np.int64)
                _read_rows(self._steps, self._bytes, starts, len(names), numbers)
                yield name, dict(zip(names, numbers.reshape(-1, len(names)).T, strict=True))

    def stacks(self) -> Stacks:
        names = [field.name for field in self.fields.get(STACK_FRAME, [])] or ["method"]
        keys, is_truncated, depths = np.concatenate(self._stack_heads).reshape(-1, 3).T
        frames = np.concatenate(self._stack_frames).reshape(-1, len(names)).T
        return Stacks(keys, is_truncated, depths, dict(zip(names, frames, strict=True)))

    def follow(self, type_name: str, value: Any, *path: str) -> Any:
        """A field of a field… of the constant with the key `value`, or None where a link is missing."""
        value = self.pools[type_name].get(value)
        for name in path:
            field = next((field for field in self.fields.get(type_name, []) if field.name == name), None)
            if field is None or field.is_array or not isinstance(value, dict):
                return None
            type_name, value = field.type, value[name]
            value = self.pools[type_name].get(value) if field.is_pooled else value
        return self.pools[STRING].get(value.key) if isinstance(value, PooledString) else value

    def _read_metadata(self) -> None:
        for _ in ("start", "duration", "id"):
            self._number()
        strings = [str(self._string()) for _ in range(self._number())]
        _, _, sections = self._element(strings, DEEPEST)
        classes = [entry for _, _, entries in sections for entry in entries if entry[0] == "class"]
        self.type_names = {int(attributes["id"]): attributes["name"] for _, attributes, _ in classes}
        for _, attributes, members in classes:
            self.fields[attributes["name"]] = [
                Field(
                    given["name"], self.type_names[int(given["class"])], "constantPool" in given, "dimension" in given
                )
                for tag, given, _ in members
                if tag == "field"
            ]

    def _element(self, strings: list[str], depth: int) -> tuple[str, dict[str, str], list[Any]]:
        if not depth:
            raise ValueError("nested too deeply")
        tag = strings[self._number()]
        attributes = {strings[self._number()]: strings[self._number()] for _ in range(self._number())}
        return tag, attributes, [self._element(strings, depth - 1) for _ in range(self._number())]

    def _read_constants(self) -> None:
        for _ in ("start", "duration", "distance to the previous constants"):
            self._number()
        self._take(1)
        for _ in range(self._number()):
            type_name = self.type_names[self._number()]
            count = self._number()
            if type_name == STACK_TRACE:
                self._read_stacks(count)
                continue
            pool = self.pools[type_name]
            for _ in range(count):
                key = self._number()
                pool[key] = self._value(type_name, DEEPEST)

    def _read_stacks(self, count: int) -> None:
        """Stacks are most of a recording, so a kernel reads them: once to measure, and once to fill."""
        fields = self.fields[STACK_FRAME]
        if not fields or not all(field.is_number for field in fields) or count > len(self._content) - self._place:
            raise ValueError("unknown layout of stacks")
        heads = np.empty(3 * count, np.int64)
        arguments = self._steps, self._bytes, self._place, len(fields), heads
        self._place, size = _read_stack_pool(*arguments, np.empty(0, np.int64))
        if self._place > len(self._content):
            raise ValueError("stacks past the end")
        self._stack_heads.append(heads)
        self._stack_frames.append(np.empty(size, np.int64))
        _read_stack_pool(*arguments, self._stack_frames[-1])

    def _value(self, type_name: str, depth: int) -> Any:
        if type_name == STRING:
            return self._string()
        if type_name in VARINT_TYPES:
            return self._number()
        if type_name in FIXED_BYTES:
            return self._take(FIXED_BYTES[type_name])
        if not depth or not self.fields[type_name]:
            raise ValueError("a value without an end or without a size")
        value: dict[str, Any] = {}
        for name, inner, is_pooled, is_array in self.fields[type_name]:
            if is_array:
                value[name] = [self._value("long" if is_pooled else inner, depth - 1) for _ in range(self._number())]
            else:
                value[name] = self._number() if is_pooled else self._value(inner, depth - 1)
        return value

    def _string(self) -> str | PooledString:
        encoding = self._take(1)[0]
        if encoding in (NULL_STRING, EMPTY_STRING):
            return ""
        if encoding == POOLED_STRING:
            return PooledString(self._number())
        if encoding == CHAR_STRING:
            units = b"".join((self._number() & 0xFFFF).to_bytes(2) for _ in range(self._number()))
            return units.decode("utf-16-be", "replace")
        return self._take(self._number()).decode({UTF8_STRING: "utf-8", LATIN1_STRING: "latin-1"}[encoding], "replace")

    def _number(self) -> int:
        number = self._content[self._place]
        if number < 0x80:
            self._place += 1
        else:
            number, self._place = _varint(self._content, self._place)
        return number

    def _take(self, count: int) -> bytes:
        self._place += count
        if self._place > len(self._content):
            raise IndexError(self._place)
        return self._content[self._place - count : self._place]


def warm_up() -> None:
    content, numbers = np.zeros(1, np.uint8), np.zeros(0, np.int64)
    _index_events(0, content, numbers, numbers)
    _read_rows(0, content, numbers, 1, numbers)
    _read_stack_pool(0, content, 0, 1, numbers, numbers)


@helper
def _varint(content: Any, place: int) -> tuple[int, int]:
    """The number, less its sign bit, and the place after it, which is past the end if the content runs out."""
    number = 0
    for shift in range(0, 63, 7):
        if place >= len(content):
            return 0, len(content) + 1
        byte = content[place] + 0  # widens the byte in compiled code
        place += 1
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return number, place


@Kernel
def _index_events(content: Bytes, starts: Numbers, types: Numbers) -> tuple[int, int]:
    count = place = 0
    while place < len(content):
        size, after = _varint(content, place)
        kind, after = _varint(content, after)
        if size > len(content) - place or after > place + size:
            break
        starts[count], types[count] = after, kind
        count += 1
        place += size
    return count, place


@Kernel
def _read_rows(content: Bytes, starts: Numbers, width: int, numbers: Numbers) -> None:
    for row in range(len(starts)):
        place = starts[row]
        for column in range(width):
            numbers[row * width + column], place = _varint(content, place)


@Kernel
def _read_stack_pool(content: Bytes, place: int, width: int, heads: Numbers, frames: Numbers) -> tuple[int, int]:
    """A stack's head is its key, whether it is truncated, and its depth. Gives the end and the count of numbers."""
    size = 0
    for head in range(len(heads)):
        heads[head], place = _varint(content, place)
        if head % 3 == 2:
            if heads[head] > (len(content) - place) // width:
                return len(content) + 1, 0
            for _ in range(heads[head] * width):
                number, place = _varint(content, place)
                if size < len(frames):
                    frames[size] = number
                size += 1
    return place, size
