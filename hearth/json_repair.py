"""Makes strict JSON of a document that is cut off, is followed by other text, or has JavaScript's liberties."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from hearth import limits

SCAN_BYTES = 4 * limits.MIB
# Python writes NaN, JavaScript half a surrogate pair, and PyTorch bare tabs and backslashes. JSON allows none.
STRING = rb'"(?:[^"\\]++|\\.|(?!))*+"?'
PLAIN_STRING = rb'"(?:[^"\\\0-\x1f]++|\\["\\/bfnrt]|(?!))*+"'
DOUBTFUL = re.compile(rb'((?:[^"NI-]++|%b|-(?!I)|(?!))*+)(%b|-?Infinity|NaN|.|$)' % (PLAIN_STRING, STRING), re.DOTALL)
BACKSLASH = re.compile(r'(\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})|\\')


def standardised(document: bytes) -> bytes:
    return DOUBTFUL.sub(lambda found: found[1] + _standard(found[2]), document.decode(errors="replace").encode())


def _standard(token: bytes) -> bytes:
    if token.startswith(b'"'):
        with suppress(ValueError):
            text = json.loads(BACKSLASH.sub(lambda found: found[1] or "\\\\", token.decode()), strict=False)
            return json.dumps(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")).encode()
    return b"null" if token.endswith((b"NaN", b"Infinity")) else token


def closed(document: bytes) -> tuple[bytes, bytes | None]:
    """The first value, and what follows it.

    If the value has no end, it is closed after the last whole item of its innermost list, and None follows.
    """
    deepest = limits.NESTING.value
    opened_at = np.zeros(deepest + 2, np.int64)  # by depth, the latest opening bracket
    item_end = np.zeros(deepest + 2, np.int64)  # by depth, the end of the latest whole item
    depth = 0
    for places, signs in _punctuation(document):
        steps = np.isin(signs, list(b"[{")).astype(np.int64) - np.isin(signs, list(b"]}"))
        depths = depth + np.cumsum(steps)
        ends = np.flatnonzero(depths <= 0)
        limits.NESTING.check(depths[: ends[0] + 1 if len(ends) else None].max())
        if len(ends):
            end = int(places[ends[0]])
            return document[:end].rstrip().removesuffix(b",") + document[end : end + 1], document[end + 1 :]
        np.maximum.at(opened_at, depths[steps > 0], places[steps > 0])
        np.maximum.at(item_end, depths, places + (steps != 0))
        depth = int(depths[-1])
    if not depth:
        return document, b""
    brackets = bytes(document[place] for place in opened_at[1 : depth + 1])
    depth = brackets.rfind(b"[") + 1 or depth
    return document[: item_end[depth]] + brackets[:depth][::-1].translate(bytes.maketrans(b"[{", b"]}")), None


def _punctuation(document: bytes) -> Iterator[tuple[NDArray[np.int64], NDArray[np.uint8]]]:
    """The places and values of the brackets and commas outside strings, a block at a time."""
    unescaped = document.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    is_sign = bytes(byte in b'"[]{},' for byte in range(256))
    in_string = False
    for start in range(0, len(unescaped), SCAN_BYTES):
        block = unescaped[start : start + SCAN_BYTES]
        places = np.flatnonzero(np.frombuffer(block.translate(is_sign), np.bool_))
        signs = np.frombuffer(block, np.uint8)[places]
        is_quote = signs == ord('"')
        outside = ~is_quote & (np.logical_xor.accumulate(is_quote) == in_string)
        in_string ^= bool(np.count_nonzero(is_quote) % 2)
        if outside.any():
            yield places[outside] + start, signs[outside]
