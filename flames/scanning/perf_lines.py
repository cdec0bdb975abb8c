"""The kernel for `perf script` text. It finds the fields; the reader makes sense of each distinct one.

comm pid/tid [cpu] 12.345678:     250000 event: [frame, when no call chain was recorded]
        address symbol+0x1f (module)
  file.c:12
"""

from flames.jit import Kernel, helper
from flames.model import Indexes, Values
from flames.scanning.byte_runs import find, same
from flames.scanning.characters import (
    CLOSE,
    COLON,
    DOT,
    HASH,
    LOWER_F,
    LOWER_X,
    NEWLINE,
    NO_NUMBER,
    OPEN,
    PLUS,
    SPACE,
    TAB,
    UPPER_P,
    ZERO,
    is_digit,
    is_hex,
    number_in,
    skip_spaces,
    trim_spaces,
    word_end,
    word_start,
)
from flames.scanning.recent import ADDRESS_DIGITS, SYMBOL, known_length, line_slot, remember_line, row_of
from flames.scanning.stacks import LINES, RECORDS, ROWS
from flames.scanning.strings import END, FIELDS, FULL, LENGTH, Entries, intern

# A record is a sample's leaf row, the number of its first line, the strings of its task and event, its time and period.
RECORD_FIELDS = 6
# Tags of strings. A symbol's tag is not below 0: twice its module's string, plus 1 at an address of the kernel.
MODULE, TASK, EVENT, REMARK = range(-4, 0)
WIDEST_PERIOD = 13  # perf pads a period to 10 columns, and an address to 16


@helper
def _time_end(text: bytearray, start: int, end: int) -> int:
    """The colon of the first word like "12.345:", or `end`."""
    colon = find(text, COLON, start, end)
    while colon < end:
        if colon + 1 == end or text[colon + 1] <= SPACE:
            word = word_start(text, start, colon)
            if find(text, DOT, word, colon) < colon and number_in(text, word, colon) != NO_NUMBER:
                break
        colon = find(text, COLON, colon + 1, end)
    return colon


@helper
def _event_start(text: bytearray, start: int, end: int) -> int:
    """The first word but one that ends in a colon, or `end`."""
    word = skip_spaces(text, word_end(text, start, end), end)
    while word < end and text[word_end(text, word, end) - 1] != COLON:
        word = skip_spaces(text, word_end(text, word, end), end)
    return word


@helper
def _address_end(text: bytearray, start: int, end: int) -> int:
    """The end of a first word that is hexadecimal, or `start`."""
    place = start
    while place < end and is_hex(text[place]):
        place += 1
    return place if place == end or text[place] <= SPACE else start


@helper
def _is_frame(text: bytearray, line_start: int, start: int, end: int) -> bool:
    address_end = _address_end(text, start, end)
    if address_end == start or text[line_start] == TAB:
        return address_end > start
    if address_end == end and end - line_start < ADDRESS_DIGITS:
        return False  # a header of one number: a thread's id or a period
    # A command's name can be hexadecimal too, as "dd" is.
    following = skip_spaces(text, address_end, end)
    is_task = following < end and is_digit(text[following]) and address_end - start < ADDRESS_DIGITS
    is_placed = start > line_start or address_end - start > 3
    return is_placed and not is_task and text[end - 1] != COLON and _time_end(text, start, end) == end


@helper
def _frame_address_end(text: bytearray, start: int, end: int) -> int:
    """Where the address of a frame's line ends; 0 for any other line."""
    usual = start + 1 + ADDRESS_DIGITS
    if usual < end and text[start] == TAB and text[usual] == SPACE and is_hex(text[usual - 1]):
        return usual
    first = skip_spaces(text, start, end)
    return _address_end(text, first, end) if first < end and _is_frame(text, start, first, end) else 0


@helper
def _module_start(text: bytearray, start: int, end: int) -> int:
    """The bracket that opens a final " (module)", or `end`."""
    place, depth = end - 1, 1
    while depth and place > start + 1:
        place -= 1
        if text[place] <= CLOSE:
            depth += int(text[place] == CLOSE) - int(text[place] == OPEN)
    return place if not depth and text[place - 1] <= SPACE else end


@helper
def _symbol(
    text: bytearray, first: int, start: int, end: int, module: int, slots: Indexes, entries: Entries, arena: bytearray
) -> tuple[int, int]:
    """The string, or FULL, for the " symbol+0x1f (module)" after an address; and the module to expect next.

    The address ends at `start`, and begins no earlier than `first`.
    """
    address = start - ADDRESS_DIGITS
    tag = int(address >= first and text[address] == LOWER_F and text[address + 1] == LOWER_F)
    if start < end and text[end - 1] == CLOSE:
        length = entries[module * FIELDS + LENGTH]
        bracket = end - length - 2
        is_placed = module > 0 and bracket > start and text[bracket] == OPEN and text[bracket - 1] == SPACE
        if not (is_placed and same(text, bracket + 1, arena, entries[module * FIELDS + END] - length, length)):
            bracket = _module_start(text, start, end)
            module = intern(text, bracket + 1, end - 1, MODULE, slots, entries, arena) if bracket < end else 0
            if module == FULL:
                return FULL, 0
        tag, end = tag + 2 * module, trim_spaces(text, start, bracket)
    start, offset = skip_spaces(text, start, end), end
    while offset > start and is_hex(text[offset - 1]):
        offset -= 1
    if offset - 3 > start and text[offset - 3] == PLUS and text[offset - 2] == ZERO and text[offset - 1] == LOWER_X:
        end = offset - 3
    return intern(text, start, end, tag, slots, entries, arena), module


@helper
def _header(text: bytearray, start: int, end: int) -> tuple[int, float, float, int, int]:
    """The end of the task, the time, the period, and the start and end of the event with its colon."""
    colon = _time_end(text, start, end)
    if colon == end:
        event = _event_start(text, start, end)
        return event, NO_NUMBER, NO_NUMBER, event, word_end(text, event, end)
    task_end = word_start(text, start, colon)
    word = skip_spaces(text, colon + 1, end)
    period_end = word_end(text, word, end)
    period = number_in(text, word, period_end)
    event = word if period == NO_NUMBER else skip_spaces(text, period_end, end)
    event_end = word_end(text, event, end)
    if event == end or (text[event_end - 1] != COLON and text[event] != UPPER_P):  # P as in PERF_RECORD_MMAP
        if period_end - colon > WIDEST_PERIOD and event < end:
            period, event = NO_NUMBER, word
        event_end = event
    return task_end, number_in(text, task_end, colon), period, event, event_end


@Kernel
def scan_perf(
    text: bytearray,
    start: int,
    end: int,
    is_last: bool,
    slots: Indexes,
    entries: Entries,
    arena: bytearray,
    parent: Indexes,
    label: Indexes,
    stack: Indexes,
    records: Values,
    counts: Entries,
    lines: Indexes,
    line_text: bytearray,
    recent_rows: Indexes,
) -> int:
    """`stack` has the open sample's strings, leaf first. A row at the top is a task.

    The last sample of a block may go on in the next, so it is left unread.
    """
    reached, rows, written, line = start, counts[ROWS], counts[RECORDS], counts[LINES]
    is_open, after_blank, depth, task, module, tail, tail_end = False, True, 0, 0, 0, 0, 0
    is_dense = may_be_title = False  # a dense sample has frames with no blank line between them
    while start < end or (is_last and is_open):
        slot = line_slot(text, start, end, lines)
        length = known_length(text, start, end, slot, lines, line_text)
        if length and is_open and not after_blank:
            stack[depth] = lines[slot + SYMBOL]
            start, line, depth, is_dense = start + length, line + 1, depth + 1, depth > 0
            continue
        line_start, line_end = start, find(text, NEWLINE, start, end)
        if line_end == end and not is_last:
            break
        start, line = min(line_end + 1, end), line + 1
        line_end = trim_spaces(text, line_start, line_end)
        if line_end == line_start < end:
            after_blank = True
            continue
        first, task_end, time, period, event, event_end = line_start, line_start, NO_NUMBER, NO_NUMBER, 0, 0
        symbol, address_end = 0, _frame_address_end(text, line_start, line_end)
        if address_end:
            symbol, module = _symbol(text, line_start, address_end, line_end, module, slots, entries, arena)
            if symbol != FULL and text[start - 1] == NEWLINE:
                remember_line(text, line_start, start, symbol, slot, lines, line_text)
        elif line_start < end:
            first = skip_spaces(text, line_start, line_end)
            task_end, time, period, event, event_end = _header(text, first, line_end)
            if time == NO_NUMBER and text[first] == HASH:
                continue
            if time == NO_NUMBER and event == event_end and depth and not after_blank:
                symbol = intern(text, first, line_end, REMARK, slots, entries, arena)
        if symbol == FULL:
            return FULL
        # Where samples have no header, only blank lines part them. What seemed the first one's header is a title.
        if not symbol or not is_open or (after_blank and (not task or (is_dense and may_be_title))):
            if is_open:
                if not depth and _address_end(text, tail, tail_end) > tail:
                    address_end, depth = _address_end(text, tail, tail_end), 1
                    stack[0], module = _symbol(text, tail, address_end, tail_end, module, slots, entries, arena)
                    if stack[0] == FULL:
                        return FULL
                stack[depth], row = task, -1
                for level in range(depth, -1, -1):
                    row = row_of(row, stack[level], parent, label, rows, recent_rows)
                    rows += int(row == rows)
                records[written * RECORD_FIELDS] = row
                written += 1
            reached, counts[LINES] = line_start, line - 1
            is_open, depth, is_dense = line_start < end, 0, False
            task = intern(text, line_start, task_end, TASK, slots, entries, arena) if not symbol else 0
            name = intern(text, event, event_end, EVENT, slots, entries, arena) if event < event_end else 0
            if task == FULL or name == FULL:
                return FULL
            may_be_title = time == NO_NUMBER and not name
            tail_end = line_start if symbol else line_end
            tail = skip_spaces(text, max(event_end, line_start), tail_end)
            record = written * RECORD_FIELDS
            records[record + 1], records[record + 2], records[record + 3] = line, task, name
            records[record + 4], records[record + 5] = time, period
        if symbol:
            stack[depth] = symbol
            depth, is_dense = depth + 1, depth > 0 and not after_blank
        after_blank = False
    if not is_open:
        reached, counts[LINES] = start, line
    counts[ROWS], counts[RECORDS] = rows, written
    return reached
