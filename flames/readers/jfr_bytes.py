"""The numbers and strings that a Java Flight Recorder file is made of, read one at a time or by kernels."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flames.jit import Kernel, helper

Bytes = NDArray[np.uint8]
Numbers = NDArray[np.int64]
NULL_STRING, EMPTY_STRING, POOLED_STRING, UTF8_STRING, CHAR_STRING, LATIN1_STRING = range(6)
# The steps of a layout. One above 0 is that many plain bytes. ARRAY is followed by how many steps an item has.
NUMBER, TEXT, ARRAY = 0, -1, -2


class PooledString(NamedTuple):
    key: int


class Cursor:
    """Reading past the end is an IndexError."""

    def __init__(self, content: bytes, place: int) -> None:
        self.content = content
        self.place = place

    def string(self) -> str | PooledString:
        encoding = self.take(1)[0]
        if encoding in (NULL_STRING, EMPTY_STRING):
            return ""
        if encoding == POOLED_STRING:
            return PooledString(self.number())
        if encoding == CHAR_STRING:
            units = b"".join((self.number() & 0xFFFF).to_bytes(2) for _ in range(self.number()))
            return units.decode("utf-16-be", "replace")
        # The JVM's UTF-8 spells each half of a surrogate pair on its own.
        codec = "latin-1" if encoding == LATIN1_STRING else "utf-8"
        encoded = self.take(self.number())
        if encoded.isascii():
            return encoded.decode()
        with suppress(UnicodeDecodeError):
            return encoded.decode(codec, "surrogatepass").encode("utf-16", "surrogatepass").decode("utf-16")
        return encoded.decode(codec, "replace")

    def number(self) -> int:
        number = self.content[self.place]
        if number < 0x80:
            self.place += 1
        else:
            number, self.place = varint(self.content, self.place)
        return number

    def take(self, count: int) -> bytes:
        self.place += count
        if self.place > len(self.content):
            raise IndexError(self.place)
        return self.content[self.place - count : self.place]


def warm_up() -> None:
    content, numbers = np.zeros(1, np.uint8), np.zeros(0, np.int64)
    index_events(0, content, numbers, numbers)
    read_rows(0, content, numbers, 1, numbers)
    read_pool(0, content, 0, 0, numbers, numbers)
    read_stack_pool(0, content, 0, 1, numbers, numbers)


@helper
def varint(content: Any, place: int) -> tuple[int, int]:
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


@helper
def _after(content: Bytes, place: int, step: int) -> int:
    if step > 0:
        return place + step
    if step == NUMBER or place >= len(content):
        return varint(content, place)[1]
    encoding = content[place]
    if encoding <= EMPTY_STRING:
        return place + 1
    length, place = varint(content, place + 1)
    if encoding == POOLED_STRING:
        return place
    if encoding > LATIN1_STRING or length > len(content) - place:
        return len(content) + 1
    if encoding != CHAR_STRING:
        return place + length
    for _ in range(length):
        place = varint(content, place)[1]
    return place


@Kernel
def read_pool(content: Bytes, place: int, count: int, layout: Numbers, numbers: Numbers) -> int:
    """A row per constant and a column per step: a number's value, or else the place. Gives the end."""
    for row in range(count):
        step = 0
        while step < len(layout) and place <= len(content):
            number, after = varint(content, place)
            numbers[row * len(layout) + step] = number if layout[step] == NUMBER else place
            if layout[step] != ARRAY:
                place = _after(content, place, layout[step])
                step += 1
                continue
            place, first, step = after, step + 2, step + 2 + layout[step + 1]
            while number and place <= len(content):
                number -= 1
                for inner in range(first, step):
                    place = _after(content, place, layout[inner])
    return place


@Kernel
def index_events(content: Bytes, starts: Numbers, types: Numbers) -> tuple[int, int]:
    count = place = 0
    while place < len(content):
        size, after = varint(content, place)
        kind, after = varint(content, after)
        if size > len(content) - place or after > place + size:
            break
        starts[count], types[count] = after, kind
        count += 1
        place += size
    return count, place


@Kernel
def read_rows(content: Bytes, starts: Numbers, width: int, numbers: Numbers) -> None:
    for row in range(len(starts)):
        place = starts[row]
        for column in range(width):
            numbers[row * width + column], place = varint(content, place)


@Kernel
def read_stack_pool(content: Bytes, place: int, width: int, heads: Numbers, frames: Numbers) -> tuple[int, int]:
    """A stack's head is its key, whether it is truncated, and its depth. Gives the end and the count of numbers."""
    size = 0
    for head in range(len(heads)):
        heads[head], place = varint(content, place)
        if head % 3 == 2:
            if heads[head] > (len(content) - place) // width:
                return len(content) + 1, 0
            for _ in range(heads[head] * width):
                number, place = varint(content, place)
                if size < len(frames):
                    frames[size] = number
                size += 1
    return place, size
