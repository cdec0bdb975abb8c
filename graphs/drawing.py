"""What to draw, for any kind of graph. Every string is plain text; nothing here knows about geometry."""

from typing import Literal

import msgspec

# Changes to the viewer's state, which is also the `Options` of the next page. An empty value removes its name.
State = dict[str, str | list[str]]

Tone = Literal[
    "plain", "grey", "slate", "brown", "yellow", "peach", "orange", "green", "purple",
    "deep-blue", "deep-green",
    "heat-1", "heat-2", "heat-3", "heat-4",
    "added", "removed", "changed",
]  # fmt: skip
Shape = Literal["box", "stack", "pill"]  # a stack stands for many things
Stroke = Literal["solid", "dashed", "dotted"]
EdgeTone = Literal["plain", "faint", "strong", "added", "removed"]
Data = dict[str, str | int | float | bool | None]


class Box(msgspec.Struct):
    id: str
    title: str
    lines: list[str] = []  # smaller, under the title; long ones are cut
    tone: Tone = "plain"
    shape: Shape = "box"
    dashed: bool = False
    focus: bool = False  # what the view is about: it gets a ring, and the viewer starts there
    cluster: str = ""
    tooltip: str = ""
    url: str = ""  # the link in an exported SVG or map: relative, http or https
    select: str = ""  # a click shows this one's panel
    opens: State = {}  # the box gets a "+" that makes these changes, as does a double click
    click_opens: bool = False  # a single click makes them too
    data: Data = {}  # more fields of the node in the .json export


class Edge(msgspec.Struct):
    source: str
    target: str
    label: str = ""  # beside the middle
    head_label: str = ""  # a few characters at the arrow, such as an operand's number
    tone: EdgeTone = "plain"
    stroke: Stroke = "solid"
    hollow: bool = False
    tooltip: str = ""
    data: Data = {}  # more fields of the edge in the .json export


class Cluster(msgspec.Struct):
    """A frame around the boxes and clusters that name it. List a parent before its children."""

    id: str
    title: str
    parent: str = ""
    select: str = ""
    closes: State = {}  # the frame gets a "−" that makes these changes


class Key(msgspec.Struct):
    """An entry of the legend. Its sample is a box or an edge whose ids and text are ignored."""

    label: str
    sample: Box | None = None
    edge: Edge | None = None


class Drawing(msgspec.Struct):
    """Edges run downwards. Titles and notes put names between backticks, by way of `hearth.reports.quoted`."""

    title: str
    boxes: list[Box] = []
    edges: list[Edge] = []
    clusters: list[Cluster] = []
    legend: list[Key] = []
    notes: list[str] = []  # what is hidden, folded or estimated
    name: str = ""  # of the image map, for `usemap`; "graph" when empty


def box_key(label: str, tone: Tone = "plain", *, shape: Shape = "box", dashed: bool = False) -> Key:
    return Key(label, sample=Box("", "", tone=tone, shape=shape, dashed=dashed))


def edge_key(label: str, tone: EdgeTone = "plain", *, stroke: Stroke = "solid", hollow: bool = False) -> Key:
    return Key(label, edge=Edge("", "", tone=tone, stroke=stroke, hollow=hollow))


def heat(value: float, hottest: float) -> Tone:
    """The tone of a cost, beside the largest one in view."""
    steps: tuple[tuple[float, Tone], ...] = ((0.6, "heat-4"), (0.3, "heat-3"), (0.1, "heat-2"), (0.02, "heat-1"))
    return next((tone for least, tone in steps if value > 0 and value >= least * hottest), "plain")


def heat_keys(cost: str) -> list[Key]:
    """The legend of `heat`."""
    return [box_key("", "heat-1"), box_key("", "heat-2"), box_key("", "heat-3"), box_key(f"more {cost}", "heat-4")]
