"""Gives each distinct run of bytes a number, so that Python parses it once however often it occurs."""

import numpy as np
from numpy.typing import NDArray

from flames.jit import helper
from flames.model import Indexes
from flames.scanning.byte_runs import copy, digest, same

Entries = NDArray[np.int64]
# An entry's fields. The same bytes under another tag are another entry.
END, LENGTH, TAG = range(3)
FIELDS = 3
FULL = -1
FIRST_SLOTS = 1 << 12
FIRST_BYTES = 1 << 18


class Strings:
    """Entry 0 is no string: its END is the number of strings, so an empty slot can be 0."""

    def __init__(self, scale: int) -> None:
        self.slots = np.zeros(FIRST_SLOTS * scale, np.int32)
        self.entries: Entries = np.zeros(FIRST_SLOTS * scale // 2 * FIELDS, np.int64)
        self.arena = bytearray(FIRST_BYTES)

    def __len__(self) -> int:
        return int(self.entries[END]) + 1

    def grow(self) -> None:
        """Makes room after a kernel found the table full."""
        if len(self) * FIELDS < len(self.entries):
            self.arena += bytes(len(self.arena))
            return
        # The old strings are not hashed again. One that recurs gets a second number, and the builder joins the two.
        self.slots = np.zeros(len(self.slots) * 4, np.int32)
        self.entries = np.concatenate([self.entries, np.zeros(len(self.entries) * 3, np.int64)])

    def texts(self) -> list[str]:
        """By number."""
        ends, lengths = (self.entries[field : len(self) * FIELDS : FIELDS].tolist() for field in (END, LENGTH))
        runs = zip(ends, lengths, strict=True)
        return [self.arena[end - length : end].decode("utf-8", "replace") for end, length in runs]

    def tags(self) -> list[int]:
        tags: list[int] = self.entries[TAG : len(self) * FIELDS : FIELDS].tolist()
        return tags


@helper
def _slot_of(
    text: bytearray, start: int, end: int, tag: int, slots: Indexes, entries: Entries, arena: bytearray
) -> int:
    """The slot that holds the string's number, or the empty one where it belongs."""
    mask, length = len(slots) - 1, end - start
    slot = (digest(text, start, end) + tag * 0x9E3779B1) & mask
    while slots[slot]:
        entry = slots[slot] * FIELDS
        is_alike = entries[entry + LENGTH] == length and entries[entry + TAG] == tag
        if is_alike and same(text, start, arena, entries[entry + END] - length, length):
            break
        slot = (slot + 1) & mask
    return slot


@helper
def intern(text: bytearray, start: int, end: int, tag: int, slots: Indexes, entries: Entries, arena: bytearray) -> int:
    """The string's number, or FULL."""
    slot = _slot_of(text, start, end, tag, slots, entries, arena)
    if not slots[slot]:
        count = entries[END]
        used = entries[count * FIELDS + END] if count else 0
        entry = (count + 1) * FIELDS
        if entry >= len(entries) or used + end - start > len(arena):
            return FULL
        copy(arena, used, text, start, end - start)
        entries[entry + END] = used + end - start
        entries[entry + LENGTH] = end - start
        entries[entry + TAG] = tag
        slots[slot] = entries[END] = count + 1
    number: int = slots[slot]
    return number
