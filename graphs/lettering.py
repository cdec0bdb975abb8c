"""The room that text takes, with no look at installed fonts. The SVG holds each line to the width found here."""

import unicodedata
from typing import NamedTuple

from graphs.drawing import Box
from hearth.reports import printable

# Helvetica's advances in ems, which Arial and Liberation Sans share.
REGULAR = {
    0.22: "'ijl|", 0.28: " !,./:;I[\\]ft", 0.33: '"()-`r{}·', 0.39: "*", 0.5: "^Jcksvxyz", 0.58: "+<=>~×−",
    0.56: "#$0123456789?L_abdeghnopquµ", 0.61: "FTZ", 0.67: "&ABEKPSVXY", 0.72: "CDHNRUw", 0.78: "GOQ",
    0.83: "Mm", 0.89: "%", 1.0: "W@…→",
}  # fmt: skip
BOLD = {
    0.28: " ',./I\\ijl|", 0.33: "!()-:;[]`ft·", 0.39: "*r{}", 0.5: '"z', 0.56: "#$0123456789J_aceksvxy",
    0.58: "+<=>^~×−", 0.61: "?FLTZbdghnopquµ", 0.67: "EPSVXY", 0.72: "&ABCDHKNRU", 0.78: "GOQw", 0.83: "M",
    0.89: "%m", 1.0: "W@…→",
}  # fmt: skip
ADVANCES = [{letter: ems for ems, letters in table.items() for letter in letters} for table in (REGULAR, BOLD)]
TITLE_SIZE, SMALL_SIZE, LINE_HEIGHT = 12, 11, 14
PADDING_X, PADDING_Y = 9, 5
LONGEST_LINE, MOST_LINES = 64, 12


class Line(NamedTuple):
    text: str
    size: int
    bold: bool
    width: float


def line(text: str, size: int = SMALL_SIZE, *, bold: bool = False, longest: int = LONGEST_LINE) -> Line:
    text = shortened(" ".join(as_text(text).split()), longest)
    advances = ADVANCES[bold]
    return Line(text, size, bold, round(size * sum(advances.get(letter) or _advance(letter) for letter in text), 1))


def as_text(text: str) -> str:
    """Without the characters that XML forbids, or that would reorder what stands beside them."""
    return printable(text).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")


def clipped(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


def shortened(text: str, longest: int) -> str:
    """Names differ most at their ends, so the middle goes."""
    tail = longest // 3
    return text if len(text) <= longest else text[: longest - tail - 1] + "…" + text[-tail:]


def box_lines(box: Box) -> list[Line]:
    rest = box.lines if len(box.lines) <= MOST_LINES else [*box.lines[: MOST_LINES - 1], "…"]
    return [line(box.title, TITLE_SIZE, bold=bool(rest) or box.focus), *map(line, rest)]


def box_size(box: Box) -> tuple[float, float]:
    lines = box_lines(box)
    height = LINE_HEIGHT * len(lines) + 2 * PADDING_Y
    padding = PADDING_X + (6 if box.shape == "pill" else 0)
    return max(text.width for text in lines) + 2 * padding, height


def _advance(letter: str) -> float:
    if unicodedata.combining(letter):
        return 0
    return 1.0 if unicodedata.east_asian_width(letter) in "WF" else 0.62
