"""Spaces and numbers, for kernels. Each function reads only from `start` up to `end`."""

from flames.jit import helper

TAB, NEWLINE, SPACE, HASH, OPEN, CLOSE, PLUS, MINUS, DOT, SLASH, ZERO, NINE, COLON, SEMICOLON = b"\t\n #()+-./09:;"
LOWER_A, LOWER_E, LOWER_F, LOWER_X, UPPER_E, UPPER_P = b"aefxEP"
OPEN_SQUARE, CLOSE_SQUARE, OPEN_CURLY, CLOSE_CURLY = b"[]{}"
NO_NUMBER = -1.0
LARGEST_EXPONENT = 99
LONGEST_NUMBER = 100


@helper
def skip_spaces(text: bytearray, start: int, end: int) -> int:
    while start < end and text[start] <= SPACE:
        start += 1
    return start


@helper
def trim_spaces(text: bytearray, start: int, end: int) -> int:
    while end > start and text[end - 1] <= SPACE:
        end -= 1
    return end


@helper
def word_end(text: bytearray, start: int, end: int) -> int:
    while start < end and text[start] > SPACE:
        start += 1
    return start


@helper
def word_start(text: bytearray, start: int, end: int) -> int:
    while end > start and text[end - 1] > SPACE:
        end -= 1
    return end


@helper
def is_digit(byte: int) -> bool:
    return ZERO <= byte <= NINE


@helper
def is_hex(byte: int) -> bool:
    return ZERO <= byte <= NINE or LOWER_A <= byte <= LOWER_F


@helper
def number_in(text: bytearray, start: int, end: int) -> float:
    """The value of "12", "0.5" or "1e+06", or else NO_NUMBER."""
    if end - start > LONGEST_NUMBER:
        return NO_NUMBER
    value, divisor, digits, has_dot = 0.0, 1.0, 0, False
    while start < end and (is_digit(text[start]) or (text[start] == DOT and not has_dot)):
        if text[start] == DOT:
            has_dot = True
        else:
            value = value * 10 + (text[start] - ZERO)
            divisor *= 10 if has_dot else 1
            digits += 1
        start += 1
    if not digits or start == end:
        return value / divisor if digits else NO_NUMBER
    if (text[start] != LOWER_E and text[start] != UPPER_E) or start + 1 == end:
        return NO_NUMBER
    sign, exponent = text[start + 1], 0
    start += 2 if sign == PLUS or sign == MINUS else 1  # noqa: SIM109
    for place in range(start, end):
        exponent = exponent * 10 + text[place] - ZERO
        if not is_digit(text[place]) or exponent > LARGEST_EXPONENT:
            return NO_NUMBER
    if start == end:
        return NO_NUMBER
    return value / (divisor * 10.0**exponent) if sign == MINUS else value * 10.0**exponent / divisor
