"""JSON as tools and people leave it: under a title, cut off, never closed, or with Python's NaN in it."""

import re
import sys
from contextlib import suppress
from typing import Annotated, Any

import msgspec

from hearth import limits
from hearth.errors import UnreadableInput

CUT_OFF = "The JSON is cut off or was never closed: only the records before its end were read."
SECOND_DOCUMENT = "The file holds more than one JSON document: only the first was read."
START = r"""(?m)^[ \t]*(?=\{\s*["}]|\[\s*[\[{"\]])"""
Number = Annotated[float, msgspec.Meta(ge=-1e30, le=1e30)]  # sums of these cannot overflow
MAX_TITLE_CHARACTERS = 16 * 1024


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
            from hearth import json_repair  # it needs numpy, and recognising a format must not

        document, rest = json_repair.closed(document)
        if rest is None or rest.lstrip().startswith((b"{", b"[")):
            warnings.append(CUT_OFF if rest is None else SECOND_DOCUMENT)
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            return _decode_deep(decoder, document)
        document = json_repair.standardised(document)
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
