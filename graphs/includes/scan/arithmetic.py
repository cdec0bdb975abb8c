"""The value of an `#if` whose macros are expanded: C's operators on 64-bit integers, signed or not."""

import operator
import re
from collections.abc import Callable
from functools import lru_cache

from graphs.includes.scan.macros import SPACE, MalformedDirective

Number = tuple[int, bool]  # the value, and whether it is unsigned
WORDS = {"and": "&&", "or": "||", "not": "!", "bitand": "&", "bitor": "|", "xor": "^", "compl": "~", "not_eq": "!="}
LEVELS = (",", "?", "||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
PRECEDENCE = {sign: level for level, signs in enumerate(LEVELS) for sign in signs.split()}
COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}
WRAPPING: dict[str, Callable[[int, int], int]] = {
    "|": operator.or_,
    "^": operator.xor,
    "&": operator.and_,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
}
INTEGER = re.compile(r"(0x[0-9a-f]{1,99}|0b[01]{1,99}|0[0-7]{0,99}|[1-9][0-9]{0,99})([ulz]*)")
CHARACTER = re.compile(r"(u8|[uUL])?'(?:\\x([0-9a-fA-F]+)|\\([0-7]{1,3})|\\(.)|(.)).*'")
ESCAPES = dict(zip("abefnrtv", "\a\b\x1b\f\n\r\t\v", strict=True))
BITS = 64


@lru_cache(maxsize=16384)
def is_true(tokens: tuple[str, ...], is_cpp: bool) -> bool:
    words = {**WORDS, "true": "1"} if is_cpp else {}
    pending = [words.get(token, token) for token in reversed(tokens) if token != SPACE]
    value, _ = _expression(pending, 0)
    if pending:
        raise MalformedDirective("an operator is missing")
    return bool(value)


def _expression(pending: list[str], lowest: int) -> Number:
    left = _operand(pending)
    while pending and (level := PRECEDENCE.get(pending[-1], -1)) >= lowest:
        sign = pending.pop()
        if sign == "?":
            chosen = _expression(pending, 0)
            _expect(pending, ":")
            other = _expression(pending, level)
            left = _wrapped((chosen if left[0] else other)[0], chosen[1] or other[1])
        else:
            left = _apply(sign, left, _expression(pending, level + 1))
    return left


def _operand(pending: list[str]) -> Number:
    token = pending.pop() if pending else ""
    if token == "(":
        inner = _expression(pending, 0)
        _expect(pending, ")")
        return inner
    if token in ("!", "-", "+", "~"):
        value, unsigned = _operand(pending)
        return (
            (int(not value), False)
            if token == "!"
            else _wrapped({"-": -value, "~": ~value}.get(token, value), unsigned)
        )
    if token.isidentifier():
        _drop_arguments(pending)
        return 0, False
    if number := INTEGER.fullmatch(token.lower().replace("'", "") if token[:1].isdigit() else ""):
        digits = number[1]
        value = int(digits, 8 if digits.isdigit() and digits[0] == "0" else 0)
        return _wrapped(value, "u" in number[2] or value >= 2 ** (BITS - 1))
    if character := CHARACTER.fullmatch(token):
        prefix, hexadecimal, octal, escaped, plain = character.groups()
        code = (
            int(hexadecimal, 16)
            if hexadecimal
            else int(octal, 8)
            if octal
            else ord(plain or ESCAPES.get(escaped, escaped))
        )
        return _wrapped(code - 256 if not prefix and 128 <= code < 256 else code, prefix in ("u", "U"))
    raise MalformedDirective("a value is missing")


def _drop_arguments(pending: list[str]) -> None:
    """A call to an unknown macro counts as 0, because the header that defines it may not be in the upload."""
    depth = 0
    while pending and (depth or pending[-1] == "("):
        token = pending.pop()
        depth += (token == "(") - (token == ")")


def _apply(sign: str, left: Number, right: Number) -> Number:
    if sign == ",":
        return right
    if sign in ("&&", "||"):
        return int(bool(left[0] and right[0] if sign == "&&" else left[0] or right[0])), False
    if sign in ("<<", ">>"):
        places = right[0] if sign == "<<" else -right[0]
        return _wrapped(left[0] << min(places, BITS) if places >= 0 else left[0] >> min(-places, BITS), left[1])
    unsigned = left[1] or right[1]
    first, second = _wrapped(left[0], unsigned)[0], _wrapped(right[0], unsigned)[0]
    if sign in COMPARISONS:
        return int(COMPARISONS[sign](first, second)), False
    if sign in WRAPPING:
        return _wrapped(WRAPPING[sign](first, second), unsigned)
    # Code that compiles divides by zero only in an operand whose value is not used.
    quotient = abs(first) // abs(second or 1) * (-1 if (first < 0) != (second < 0) else 1)
    return _wrapped(quotient if sign == "/" else first - quotient * second, unsigned)


def _wrapped(value: int, unsigned: bool) -> Number:
    value &= (1 << BITS) - 1
    return (value if unsigned or value >> (BITS - 1) == 0 else value - (1 << BITS)), unsigned


def _expect(pending: list[str], token: str) -> None:
    if not pending or pending.pop() != token:
        raise MalformedDirective(f"a {token!r} is missing")
