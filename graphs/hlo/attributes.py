"""The values of attributes, which are kept as XLA prints them."""

import re
from functools import lru_cache
from typing import Any

import msgspec

# Each possessive group in this package ends in the choice (?!), which never matches. Without it, Python before 3.11.5
# keeps the position where a repeat failed part-way (https://github.com/python/cpython/issues/106052).
STRING = r'"[^"\\]*+(?:\\[\s\S][^"\\]*+|(?!))*+"'
# A search for strings that must close would scan to the end again from every quote.
ANY_STRING = STRING + "?"
ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|x[0-9a-fA-F]{2}|.)", re.S)
CONTROL_ESCAPES = {b"n": b"\n", b"r": b"\r", b"t": b"\t"}
NEEDS_ESCAPE = re.compile(rb"""[^ -~]|["'\\]""")
WHOLE_NUMBER = re.compile(r"(?<![a-z\d])-?\d{1,18}")  # and not the 64 of i64
STRING_OR_BARE_KEY = re.compile(rf"({ANY_STRING})|\b(\w++)(?=\s*+:)")


def unquote(text: str) -> str:
    """A string with C's escapes. Anything that is not quoted comes back as it is."""
    if not text.startswith('"'):
        return text
    if "\\" not in text:
        return text[1:-1]
    return ESCAPE.sub(_unescaped, text[1:-1].encode()).decode(errors="replace")


def quote(content: bytes) -> str:
    return '"' + NEEDS_ESCAPE.sub(_escaped, content).decode() + '"'


def numbers(text: str) -> list[int]:
    return [int(number) for number in WHOLE_NUMBER.findall(text)]


def number(text: object, default: int) -> int:
    """Also for JSON values, where XLA writes a 64-bit number as a string."""
    return int(str(text)) if WHOLE_NUMBER.fullmatch(str(text)) else default


@lru_cache(maxsize=4096)
def parse_config(text: str) -> Any:
    """A backend_config is a quoted string, bare JSON, or JSON with unquoted keys. What is not JSON stays text."""
    content = unquote(text)
    try:
        return msgspec.json.decode(STRING_OR_BARE_KEY.sub(lambda found: found[1] or f'"{found[2]}"', content))
    except (msgspec.DecodeError, RecursionError):
        return content


def config_value(attributes: dict[str, str], *keys: str) -> Any:
    """The value at a path in the backend_config, or None."""
    text = attributes.get("backend_config", "")
    value = parse_config(text) if keys[-1] in text else None
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _unescaped(found: re.Match[bytes]) -> bytes:
    code = found[1]
    if len(code) == 1:
        return CONTROL_ESCAPES.get(code, code)
    return bytes([int(code[1:], 16) if code.startswith(b"x") else int(code, 8)])


def _escaped(found: re.Match[bytes]) -> bytes:
    letters = {sign: letter for letter, sign in CONTROL_ESCAPES.items()}
    return b"\\" + (found[0] if found[0] in b"\"'\\" else letters.get(found[0], b"%03o" % found[0][0]))
