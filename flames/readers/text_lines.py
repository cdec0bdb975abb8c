"""What the line-based formats share."""

import re

from hearth.inputs import HEAD_BYTES, Source
from hearth.units import plural

NUMBER = re.compile(r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
LINES_LOOKED_AT = 300
MOST_COMMENT_LINES = 3000


def first_lines(source: Source) -> list[str]:
    """The first whole lines that are not blank or comments."""
    *lines, rest = source.head_text.split("\n", MOST_COMMENT_LINES)
    lines += [rest] if len(source.head) < HEAD_BYTES and "\n" not in rest else []
    return [line for line in lines if line.strip() and not line.startswith(("#", "//"))][:LINES_LOOKED_AT]


def skipped_lines(count: int, first: int, expected: str) -> str:
    place = f"line {first:,}" if count == 1 else f"the first is line {first:,}"
    return f"Left out {plural(count, 'line')} without {expected} ({place})."
