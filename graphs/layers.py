"""A layered layout in linear time, for graphs on which dot would take minutes."""

from itertools import groupby
from math import sqrt

from graphs.geometry import ARROW_LENGTH, Layout, Point, Rectangle, Route
from graphs.queries import Digraph

GAP_X, GAP_Y = 16, 44
NARROWEST_ROW = 1400


def find_layers(graph: Digraph) -> list[int]:
    """Per node, a layer below all its predecessors, cycles aside. A source sits just above its first user."""
    order = [node for group in reversed(graph.components) for node in group]
    layers = [0] * graph.size
    done = [False] * graph.size
    for node in order:
        layers[node] = max((layers[above] + 1 for above in graph.predecessors(node) if done[above]), default=0)
        done[node] = True
    for node in order:
        if not graph.predecessors(node):
            layers[node] = min((layers[below] - 1 for below in graph.successors(node)), default=0)
    return layers


def lay_out_in_rows(graph: Digraph, layers: list[int], sizes: list[Point], ends: list[tuple[int, int]]) -> Layout:
    """Each box goes near the middle of those above it. A layer that is too wide wraps."""
    area = sum((width + GAP_X) * (height + GAP_Y) for width, height in sizes)
    widest = max(NARROWEST_ROW, 2 * sqrt(area))
    placed: dict[int, Rectangle] = {}

    def pull(node: int) -> float:
        above = [placed[other].centre[0] for other in graph.predecessors(node) if other in placed]
        return sum(above) / len(above) if above else 0

    top = 0.0
    for _, layer in groupby(sorted(range(graph.size), key=layers.__getitem__), layers.__getitem__):
        for row in _rows(sorted(layer, key=pull), sizes, widest):
            left = -sum(sizes[node][0] + GAP_X for node in row) / 2
            for node in row:
                placed[node] = Rectangle(left, top, *sizes[node])
                left += sizes[node][0] + GAP_X
            top += max(sizes[node][1] for node in row) + GAP_Y
    shift = -min(box.x for box in placed.values())
    boxes = [placed[node]._replace(x=placed[node].x + shift) for node in range(graph.size)]
    return Layout(2 * shift, top - GAP_Y, boxes, [_route(boxes[source], boxes[target]) for source, target in ends])


def _rows(layer: list[int], sizes: list[Point], widest: float) -> list[list[int]]:
    rows: list[list[int]] = [[]]
    width = 0.0
    for node in layer:
        if rows[-1] and width + sizes[node][0] > widest:
            rows.append([])
            width = 0
        rows[-1].append(node)
        width += sizes[node][0] + GAP_X
    return rows


def _route(source: Rectangle, target: Rectangle) -> Route:
    start_x, start_y = source.centre[0], source.y + source.height
    end_x, end_y = target.centre[0], target.y - ARROW_LENGTH
    curve = [(start_x, start_y), (start_x, start_y + GAP_Y / 2), (end_x, end_y - GAP_Y / 2), (end_x, end_y)]
    return Route(curve, (end_x, target.y), ((start_x + end_x) / 2, (start_y + end_y) / 2))
