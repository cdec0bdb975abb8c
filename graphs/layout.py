"""Places a drawing. Graphviz gets only numbers and sizes, so no name can upset it and no font can move a box."""

from collections import Counter, defaultdict
from math import ceil, sqrt

import msgspec

from graphs import engine, lettering
from graphs.drawing import Drawing
from graphs.geometry import ARROW_LENGTH, OVERHANG, Layout, Point, Rectangle, Route
from graphs.layers import find_layers, lay_out_in_rows
from graphs.queries import Digraph, Pair

# dot's time follows the boxes plus the layers that edges cross. Up to each such size, these settings keep it short.
EFFORTS = (
    (600, ""),
    (2000, "nslimit=2 nslimit1=2 mclimit=0.3 searchsize=10"),
    (5000, "nslimit=0.5 nslimit1=1 mclimit=0.1 searchsize=5 splines=line"),
)
POINTS_PER_INCH = 72
CLUSTER_BUTTON_WIDTH = 26
MOST_LEAVES_IN_A_ROW = 6


class _Placed(msgspec.Struct):
    """A cluster, node or edge in Graphviz's JSON."""

    name: str = ""
    id: str = ""
    bb: str = ""
    pos: str = ""
    lp: str = ""


class _PlacedGraph(msgspec.Struct):
    bb: str
    objects: list[_Placed]
    edges: list[_Placed] = []


def lay_out(drawing: Drawing) -> Layout:
    if not drawing.boxes:
        return Layout(0, 0, [], [])
    places = {box.id: place for place, box in enumerate(drawing.boxes)}
    ends = [(places[edge.source], places[edge.target]) for edge in drawing.edges]
    sizes = [lettering.box_size(box) for box in drawing.boxes]
    graph = Digraph(len(sizes), ends)
    layers = find_layers(graph)
    work = len(sizes) + sum(max(abs(layers[target] - layers[source]), 1) for source, target in ends)
    if any(edge.label for edge in drawing.edges):
        work *= 2  # dot puts a layer for labels between any two
    effort = next((settings for most, settings in EFFORTS if work <= most), None)
    placed = None if effort is None else engine.lay_out(_skeleton(drawing, sizes, ends, effort))
    layout = _read(msgspec.json.decode(placed, type=_PlacedGraph), drawing, sizes) if placed else None
    return layout or lay_out_in_rows(graph, layers, sizes, ends)


def _skeleton(drawing: Drawing, sizes: list[Point], ends: list[Pair], effort: str) -> str:
    lines = [
        f"digraph {{ graph [nodesep=0.22 ranksep=0.33 labeljust=l {effort}]",
        f'node [shape=box fixedsize=true label=""] edge [arrowsize={ARROW_LENGTH / 10}]',
    ]
    members: dict[str, list[str]] = defaultdict(list)
    for place, (box, size) in enumerate(zip(drawing.boxes, sizes, strict=True)):
        overhang = OVERHANG if box.focus or box.shape == "stack" else 0
        width, height = (side + 2 * overhang for side in size)
        members[box.cluster].append(f"n{place} [width={width / POINTS_PER_INCH} height={height / POINTS_PER_INCH}]")
    for place, cluster in reversed(list(enumerate(drawing.clusters))):
        label = _blank(lettering.line(cluster.title, bold=True).width + CLUSTER_BUTTON_WIDTH)
        members[cluster.parent] += [f"subgraph cluster{place} {{ margin=9 label={label}", *members[cluster.id], "}"]
    lines += members[""]
    for place, (edge, (source, target), length) in enumerate(zip(drawing.edges, ends, _lengths(ends), strict=True)):
        label = f"label={_blank(lettering.line(edge.label).width + 8)}" if edge.label else ""
        weight = 4 if edge.tone == "strong" else 1
        lines.append(f"n{source} -> n{target} [id={place} minlen={length} weight={weight} {label}]")
    return "\n".join([*lines, "}"])


def _blank(width: float) -> str:
    size = f'width="{ceil(width)}" height="{lettering.LINE_HEIGHT}"'
    return f'<<table fixedsize="true" border="0" {size}><tr><td></td></tr></table>>'


def _lengths(ends: list[Pair]) -> list[int]:
    """Staggers the leaves of a box that has many, which would otherwise make one very wide row."""
    degrees = Counter(node for pair in ends for node in pair)
    fans: dict[tuple[int, bool], list[int]] = defaultdict(list)
    for place, (source, target) in enumerate(ends):
        if 1 in (degrees[source], degrees[target]):
            fans[(source, True) if degrees[target] == 1 else (target, False)].append(place)
    lengths = [1] * len(ends)
    for fan in fans.values():
        if len(fan) > MOST_LEAVES_IN_A_ROW:
            for turn, place in enumerate(fan):
                lengths[place] = 1 + turn % ceil(sqrt(len(fan) / 2))
    return lengths


def _read(graph: _PlacedGraph, drawing: Drawing, sizes: list[Point]) -> Layout | None:
    """None if dot could not route every edge."""
    if not all(edge.pos.startswith("e,") for edge in graph.edges):
        return None
    _, _, width, height = map(float, graph.bb.split(","))

    def point(text: str) -> Point:
        x, y = text.split(",")[-2:]
        return float(x), height - float(y)

    def frame(bounds: str) -> Rectangle:
        left, bottom, right, top = map(float, bounds.split(","))
        return Rectangle(left, height - top, right - left, top - bottom)

    objects = {placed.name: placed for placed in graph.objects}
    layout = Layout(width, height, [], [])
    for place, (box_width, box_height) in enumerate(sizes):
        x, y = point(objects[f"n{place}"].pos)
        layout.boxes.append(Rectangle(x - box_width / 2, y - box_height / 2, box_width, box_height))
    for edge in sorted(graph.edges, key=lambda edge: int(edge.id)):
        tip, *curve = map(point, edge.pos.split())
        layout.routes.append(Route(curve, tip, point(edge.lp) if edge.lp else None))
    frames = (objects[f"cluster{place}"].bb for place in range(len(drawing.clusters)))
    layout.clusters = [frame(bounds) if bounds else None for bounds in frames]
    return layout
