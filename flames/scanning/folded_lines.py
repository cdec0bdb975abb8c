"""The kernel for folded stacks."""

from flames.jit import Kernel, helper
from flames.model import Indexes, Values
from flames.scanning.byte_runs import find, same
from flames.scanning.characters import (
    CLOSE_CURLY,
    CLOSE_SQUARE,
    HASH,
    NEWLINE,
    NO_NUMBER,
    OPEN_CURLY,
    OPEN_SQUARE,
    SEMICOLON,
    SLASH,
    SPACE,
    number_in,
    skip_spaces,
    trim_spaces,
    word_start,
)
from flames.scanning.stacks import LINES, RECORDS, ROWS
from flames.scanning.strings import FULL, Entries, intern

# A record is a line's leaf row (-1 for an empty stack), its number, its last count and the count before that.
RECORD_FIELDS = 4


@helper
def _is_comment(text: bytearray, start: int, end: int) -> bool:
    """Ruby's "#<Class:Foo>" is a frame."""
    if text[start] == HASH:
        return end == start + 1 or text[start + 1] <= SPACE or text[start + 1] == HASH
    return end > start + 2 and text[start] == SLASH and text[start + 1] == SLASH and text[start + 2] <= SPACE


@helper
def _frame_end(text: bytearray, start: int, end: int) -> int:
    """A semicolon and a space inside brackets are part of a name: Rust's "[T; N]" and Go's "struct { a; b }"."""
    place, counted, depth = find(text, SEMICOLON, start, end), start, 0
    while place + 1 < end and text[place + 1] == SPACE:
        for inner in range(counted, place):
            depth += int(text[inner] == OPEN_SQUARE) + int(text[inner] == OPEN_CURLY)
            depth -= int(text[inner] == CLOSE_SQUARE) + int(text[inner] == CLOSE_CURLY)
        if depth <= 0:
            break
        counted, place = place, find(text, SEMICOLON, place + 1, end)
    return place


@helper
def _shared_frames(text: bytearray, start: int, end: int, previous: int, path: Indexes, depth: int) -> int:
    """How many frames the stack shares with the previous one, by bisection. The previous leaf never counts."""
    shared, most, checked = 0, depth - 1, 0
    while shared < most:
        middle = (shared + most + 1) // 2
        # The byte after a semicolon decides whether it ends a frame, so it must match too.
        length = path[2 * middle - 1] + 2
        if start + length <= end and same(text, start + checked, text, previous + checked, length - checked):
            shared, checked = middle, length
        else:
            most = middle - 1
    return shared


@Kernel
def scan_folded(
    text: bytearray,
    start: int,
    end: int,
    is_last: bool,
    slots: Indexes,
    entries: Entries,
    arena: bytearray,
    parent: Indexes,
    label: Indexes,
    path: Indexes,
    records: Values,
    counts: Entries,
    columns: int,
) -> int:
    """`path` has a pair for each frame of the previous stack: its row, and how far into the stack it ends."""
    rows, written, depth, previous = counts[ROWS], counts[RECORDS], 0, 0
    while start < end:
        line_start, line_end = start, find(text, NEWLINE, start, end)
        if line_end == end and not is_last:
            break
        start = min(line_end + 1, end)
        counts[LINES] += 1
        line_end = trim_spaces(text, line_start, line_end)
        stack = skip_spaces(text, line_start, line_end)
        if stack == line_end or _is_comment(text, stack, line_end):
            continue
        number = word_start(text, line_start, line_end)
        last = number_in(text, number, line_end) if number > line_start else NO_NUMBER
        stack_end, before = trim_spaces(text, line_start, number), NO_NUMBER
        if columns == 2:
            number = word_start(text, line_start, stack_end)
            before = number_in(text, number, stack_end) if number > line_start else NO_NUMBER
            stack_end = trim_spaces(text, line_start, number)
        if last != NO_NUMBER:
            depth = _shared_frames(text, stack, stack_end, previous, path, depth)
            place, previous = stack + path[2 * depth - 1] + 1 if depth else stack, stack
            while place < stack_end:
                frame_end = _frame_end(text, place, stack_end)
                if frame_end > place:
                    label[rows] = intern(text, place, frame_end, 0, slots, entries, arena)
                    if label[rows] == FULL:
                        return FULL
                    parent[rows] = path[2 * depth - 2] if depth else -1
                    path[2 * depth], path[2 * depth + 1] = rows, frame_end - stack
                    depth, rows = depth + 1, rows + 1
                place = frame_end + 1
        record = written * RECORD_FIELDS
        records[record] = path[2 * depth - 2] if depth else -1
        records[record + 1], records[record + 2], records[record + 3] = counts[LINES], last, before
        written += 1
    counts[ROWS], counts[RECORDS] = rows, written
    return start
