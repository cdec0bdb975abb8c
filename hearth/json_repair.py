"""Makes strict JSON of a document that is cut off, is followed by other text, or has JavaScript's liberties."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from hearth import limits

SCAN_BYTES = 4 * limits.MIB
# JavaScript and Python write these, though JSON has no place for them.
LONE_SURROGATE = re.compile(rb"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)
NOT_A_NUMBER = re.compile(rb'("(?:[^"\\]|\\.)*+"?)|-?Infinity|NaN', re.DOTALL)


def standardised(document: bytes) -> bytes:
    document = document.decode(errors="replace").encode()
    if b"\\ud" in document or b"\\uD" in document:
        document = LONE_SURROGATE.sub(lambda found: found[1] or rb"\ufffd", document)
    if b"NaN" in document or b"Infinity" in document:
        document = NOT_A_NUMBER.sub(lambda found: found[1] or b"null", document)
    return document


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
