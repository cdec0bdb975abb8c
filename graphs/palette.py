"""The colours of drawings on a light ground. `static/graphs/drawing.css` has those for a dark one."""

from typing import NamedTuple

from graphs.drawing import EdgeTone, Tone

PAPER, INK, MUTED = "#ffffff", "#1f1d1a", "#645f57"
FRAME_FILL, FRAME_BORDER = "#f5f5f5", "#c2c2c2"
FOCUS_RING = "#b71c1c"


class Colours(NamedTuple):
    fill: str
    border: str
    text: str = INK


# Down to deep-green these are XLA's own, which its users already read.
BOX_COLOURS: dict[Tone, Colours] = {
    "plain": Colours("#ffffff", "#9e9e9e"),
    "grey": Colours("#f1f0ee", "#b9b4ac", "#55514a"),
    "slate": Colours("#cfd8dc", "#8b969a"),
    "brown": Colours("#bcaaa4", "#8c7b75"),
    "yellow": Colours("#fff9c4", "#bdb77d"),
    "peach": Colours("#ffe0b2", "#cbae82"),
    "orange": Colours("#ffb74d", "#c88719"),
    "green": Colours("#c8e6c9", "#86a687"),
    "purple": Colours("#e1bee7", "#af8eb5"),
    "deep-blue": Colours("#1565c0", "#003c8f", PAPER),
    "deep-green": Colours("#2e7d32", "#005005", PAPER),
    "heat-1": Colours("#fef1de", "#cdb695"),
    "heat-2": Colours("#fdd7a8", "#cf9f62"),
    "heat-3": Colours("#f9a869", "#c2712f"),
    "heat-4": Colours("#c2410c", "#8a2c05", PAPER),
    "added": Colours("#fde7e2", "#b82d14"),
    "removed": Colours("#e1eefb", "#0b62b0"),
    "changed": Colours("#fcf3d6", "#a07800"),
}
EDGE_COLOURS: dict[EdgeTone, str] = {
    "plain": "#7d8590",
    "faint": "#b4b8be",
    "strong": "#b82d14",
    "added": "#b82d14",
    "removed": "#0b62b0",
}
