"""JSON as tools and people leave it: under a title, cut off, never closed, or with Python's NaN in it."""

import re
import sys
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from hearth import limits
from hearth.errors import UnreadableInput

CUT_OFF = "The JSON is cut off or was never closed: only the records before its end were read."
SECOND_DOCUMENT = "The file holds more than one JSON document: only the first was read."
START = r"""(?m)^[ \t]*(?=\{\s*["}]|\[\s*[\[{"\]])"""
MAX_TITLE_CHARACTERS = 16 * 1024
SCAN_BYTES = 4 * limits.MIB
# JavaScript and Python write these, though JSON has no place for them.
LONE_SURROGATE = re.compile(rb"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)
NOT_A_NUMBER = re.compile(rb'("(?:[^"\\]|\\.)*+"?)|-?Infinity|NaN', re.DOTALL)


def json_start(text: str) -> str:
    """The text from where its JSON object or array begins, or "" if none does. For recognising a format."""
    found = re.search(START, text[:MAX_TITLE_CHARACTERS])
    return text[found.end() :] if found else ""


def read_json(content: bytes, shape: Any, what: str, warnings: list[str]) -> Any:
    """Decodes UTF-8 into `shape`, a msgspec type. `what` names the format in errors.

    Give each field a default, as a cut-off document lacks its last ones.
    """
    decoder = msgspec.json.Decoder(shape, strict=False)
    found = re.search(START.encode(), content[:MAX_TITLE_CHARACTERS])
    start = found.end() if found else 0
    document = content[start:]
    try:
        try:
            return decoder.decode(document)
        except msgspec.ValidationError:
            raise
        except (msgspec.DecodeError, RecursionError, UnicodeDecodeError):
            document = _standardised(_closed(document, warnings))
            return _decode_deep(decoder, document)
    except msgspec.ValidationError as error:
        raise UnreadableInput(f"This is not a valid {what}: {str(error)[:300]}.") from error
    except msgspec.DecodeError as error:
        cause, _, offset = str(error).removesuffix(")").partition(" (byte ")
        line = content.count(b"\n", 0, start) + document.count(b"\n", 0, int(offset)) + 1 if offset else None
        raise UnreadableInput(f"The {what} is damaged. {cause}.", line=line) from error


def _decode_deep(decoder: msgspec.json.Decoder[Any], document: bytes) -> Any:
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(usual + limits.NESTING.value)
    try:
        return decoder.decode(document)
    except RecursionError as error:  # from 3.12, Python has a bound of its own
        raise UnreadableInput("The JSON is nested more deeply than this Python can read.") from error
    finally:
        sys.setrecursionlimit(usual)


def _standardised(document: bytes) -> bytes:
    document = document.decode(errors="replace").encode()
    if b"\\ud" in document or b"\\uD" in document:
        document = LONE_SURROGATE.sub(lambda found: found[1] or rb"\ufffd", document)
    if b"NaN" in document or b"Infinity" in document:
        document = NOT_A_NUMBER.sub(lambda found: found[1] or b"null", document)
    return document


def _closed(document: bytes, warnings: list[str]) -> bytes:
    """The first value alone. If it has no end, it is closed after the last whole item of its innermost list."""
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
            if re.match(rb"\s*[\[{]", document[end + 1 : end + MAX_TITLE_CHARACTERS]):
                warnings.append(SECOND_DOCUMENT)
            return document[:end].rstrip().removesuffix(b",") + document[end : end + 1]
        np.maximum.at(opened_at, depths[steps > 0], places[steps > 0])
        np.maximum.at(item_end, depths, places + (steps != 0))
        depth = int(depths[-1])
    if not depth:
        return document
    brackets = bytes(document[place] for place in opened_at[1 : depth + 1])
    depth = brackets.rfind(b"[") + 1 or depth
    warnings.append(CUT_OFF)
    return document[: item_end[depth]] + brackets[:depth][::-1].translate(bytes.maketrans(b"[{", b"]}"))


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
