"""Two caches of fixed size for kernels that read stacks. What either forgets is only worked out again.

Real perf text has about one distinct line in forty, and most of a stack's callers were seen shortly before.
"""

import numpy as np

from flames.jit import helper
from flames.model import Indexes
from flames.scanning.byte_runs import copy, digest, same

# Larger ones are slower: these stay in the processor's cache.
LINE_SLOTS = 1 << 13
LINE_BYTES = 1 << 19
ROW_SLOTS = 1 << 13
# A line's fields. The last number of the table is how much of the text is in use.
START, LENGTH, SYMBOL = range(3)
FIELDS = 4
ADDRESS_DIGITS = 16  # perf pads an address to this, after the tab


def empty_caches() -> tuple[Indexes, bytearray, Indexes]:
    """The lines, their text, and the rows."""
    return np.zeros(LINE_SLOTS * FIELDS + 1, np.int32), bytearray(LINE_BYTES), np.zeros(ROW_SLOTS, np.int32)


@helper
def line_slot(text: bytearray, start: int, end: int, lines: Indexes) -> int:
    """The address alone picks the slot, so that a known line is never searched for its end."""
    if end - start <= ADDRESS_DIGITS:
        return 0
    return (digest(text, start + 1, start + 1 + ADDRESS_DIGITS) & (len(lines) // FIELDS - 1)) * FIELDS


@helper
def known_length(text: bytearray, start: int, end: int, slot: int, lines: Indexes, line_text: bytearray) -> int:
    """The length of the slot's line, with its line end, if the text starts with it; else 0."""
    length: int = lines[slot + LENGTH]
    return length if length <= end - start and same(text, start, line_text, lines[slot + START], length) else 0


@helper
def remember_line(
    text: bytearray, start: int, end: int, symbol: int, slot: int, lines: Indexes, line_text: bytearray
) -> None:
    length, used = end - start, lines[len(lines) - 1]
    if length > len(line_text) // 2:
        return
    if used + length > len(line_text):
        for field in range(len(lines)):
            lines[field] = 0
        used = 0
    copy(line_text, used, text, start, length)
    lines[slot + START], lines[slot + LENGTH], lines[slot + SYMBOL] = used, length, symbol
    lines[len(lines) - 1] = used + length


@helper
def row_of(above: int, symbol: int, parent: Indexes, label: Indexes, count: int, rows: Indexes) -> int:
    """A row with this parent and label. If none is remembered, it is written as row `count`."""
    slot = ((above * 0x3779B97F + symbol * 0x2545F491) >> 7) & (len(rows) - 1)
    row: int = rows[slot]
    if row < count and parent[row] == above and label[row] == symbol:
        return row
    parent[count], label[count], rows[slot] = above, symbol, count
    return count
