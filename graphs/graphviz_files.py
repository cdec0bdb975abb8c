"""Drawings that Graphviz made or could make, such as XLA's and Doxygen's, as plain nodes and edges."""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any
from xml.etree.ElementTree import Element

from graphs import engine
from graphs.drawing import Stroke
from hearth.errors import UnreadableInput
from hearth.markup import read_markup, text_of

GRAPH = r'(?:strict\s+)?(?:di)?graph\s*(?:"(?:[^"\\\n]|\\.)*"|[\w.]+)?\s*\{'
# The second is for a graph that follows a logger's prefix.
DOT_STARTS = (rf"(?im)^[ \t]*{GRAPH}", rf"(?<= ){GRAPH}")
HTML_TAG = re.compile(r"</?(?:b|i|u|br|font|table|tr|td)\b[^<>]*>", re.I)
HTML_BREAK = re.compile(r"<br\b[^<>]*>|</tr>", re.I)
ESCAPE = re.compile(r"\\(.)")
NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
OUTLINES = ("polygon", "ellipse", "path")
Bounds = tuple[float, float, float, float]


@dataclass
class SketchNode:
    id: str
    lines: list[str]
    tooltip: str = ""
    url: str = ""
    fill: str = ""
    border: str = ""
    dashed: bool = False
    cluster: str = ""


@dataclass
class SketchEdge:
    source: str
    target: str
    labels: list[str] = field(default_factory=list)
    tooltip: str = ""
    stroke: Stroke = "solid"
    back: bool = False  # the arrow is drawn at the source


@dataclass
class SketchCluster:
    id: str
    lines: list[str]
    tooltip: str = ""
    parent: str = ""


@dataclass
class Sketch:
    label: str  # its lines are joined by line feeds
    nodes: list[SketchNode] = field(default_factory=list)
    edges: list[SketchEdge] = field(default_factory=list)
    clusters: list[SketchCluster] = field(default_factory=list)  # a parent comes before its children
    warnings: list[str] = field(default_factory=list)


def read_dot(text: str) -> Sketch:
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    start = next((found.start() for pattern in DOT_STARTS if (found := re.search(pattern, text))), 0)
    graph = engine.parse("\n" * text.count("\n", 0, start) + text[start:].replace("\0", ""))
    sketch = Sketch("\n".join(_label_lines(_attributes(graph.handle)("label"))))
    homes = _read_dot_clusters(graph, sketch)
    for node in graph.nodes_iter():
        get, name = _attributes(node.handle), str(node)
        sketch.nodes.append(
            SketchNode(
                name,
                _label_lines(get("label") or "\\N", name),
                tooltip="\n".join(_plain_lines(get("tooltip"))),
                url=get("URL") or get("href"),
                fill=get("fillcolor"),
                border=get("color"),
                dashed="dashed" in get("style"),
                cluster=homes.get(name, ""),
            )
        )
    for edge in graph.edges_iter():
        get = _attributes(edge.handle)
        sketch.edges.append(
            SketchEdge(
                str(edge[0]),
                str(edge[1]),
                [line for name in ("label", "headlabel", "taillabel") for line in _label_lines(get(name))],
                tooltip="\n".join(_plain_lines(get("tooltip"))),
                stroke="dotted" if "dotted" in get("style") else "dashed" if "dashed" in get("style") else "solid",
                back=get("dir") == "back",
            )
        )
    return sketch


def _attributes(handle: Any) -> Callable[[str], str]:
    from pygraphviz import graphviz

    return lambda name: (graphviz.agget(handle, name.encode()) or b"").decode(errors="replace")


def _read_dot_clusters(graph: Any, sketch: Sketch) -> dict[str, str]:
    """Returns the innermost cluster of each node."""
    homes: dict[str, str] = {}
    pending = [(subgraph, "") for subgraph in graph.subgraphs()]
    for subgraph, cluster in pending:
        if (subgraph.name or "").startswith("cluster"):
            get = _attributes(subgraph.handle)
            sketch.clusters.append(
                SketchCluster(subgraph.name, _label_lines(get("label")), get("tooltip").strip(), cluster)
            )
            cluster = subgraph.name
            homes.update((str(node), cluster) for node in subgraph.nodes_iter())
        pending += [(child, cluster) for child in subgraph.subgraphs()]
    return homes


def _label_lines(label: str, name: str = "") -> list[str]:
    if not HTML_TAG.search(label):
        return _plain_lines(label, name)
    return [text for line in HTML_BREAK.split(label) if (text := html.unescape(HTML_TAG.sub("", line)).strip())]


def _plain_lines(label: str, name: str = "") -> list[str]:
    escapes = {"n": "\n", "l": "\n", "r": "\n", "N": name}
    text = html.unescape(ESCAPE.sub(lambda found: escapes.get(found[1], found[1]), label))
    return [line.strip() for line in text.splitlines() if line.strip()]


def read_svg(text: str) -> Sketch:
    warnings: list[str] = []
    root = read_markup(text, "svg", warnings, holding="""class=["']node""")
    graph = next(_groups(root, "graph"), root)
    label = "\n".join(_svg_lines(graph.findall("text") + graph.findall("g[@id='a_graph0']/a/text")))
    sketch = Sketch(label, warnings=warnings)
    frames: dict[str, Bounds] = {}
    for group in _groups(root, "cluster"):
        bounds = _bounds(group)
        lines = _svg_lines(group.iter("text"))
        sketch.clusters.append(SketchCluster(_title(group), lines, _link(group, "title"), _around(bounds, frames)))
        frames[_title(group)] = bounds
    sketch.nodes = [_svg_node(group, frames) for group in _groups(root, "node")]
    if not sketch.nodes:
        raise UnreadableInput("This SVG holds no Graphviz nodes.")
    names = {node.id for node in sketch.nodes}
    sketch.edges = [_svg_edge(group, *ends) for group in _groups(root, "edge") if (ends := _ends(_title(group), names))]
    return sketch


def _svg_node(group: Element, frames: dict[str, Bounds]) -> SketchNode:
    outline = _outline(group)
    return SketchNode(
        _title(group),
        _svg_lines(group.iter("text")),
        tooltip=_link(group, "title"),
        url=_link(group, "href"),
        fill=outline.get("fill", ""),
        border=next((part.get("stroke", "") for part in group.iter() if part.get("stroke", "none") != "none"), ""),
        dashed="stroke-dasharray" in outline.attrib,
        cluster=_around(_bounds(group), frames) if frames else "",
    )


def _svg_edge(group: Element, source: str, target: str) -> SketchEdge:
    dashes = _outline(group).get("stroke-dasharray", "")
    return SketchEdge(
        source,
        target,
        [text_of(text).strip() for text in group.iter("text")],
        tooltip=_link(group, "title"),
        stroke="solid" if not dashes else "dotted" if dashes.startswith("1,") else "dashed",
    )


def _ends(title: str, names: set[str]) -> tuple[str, str] | None:
    """A name may itself hold an arrow, and an end may have a port after a colon."""
    for arrow in re.finditer("->|--", title):
        halves = title[: arrow.start()], title[arrow.end() :]
        source, target = (half if half in names else half.partition(":")[0] for half in halves)
        if source in names and target in names:
            return source, target
    return None


def _groups(root: Element, role: str) -> Iterator[Element]:
    return (group for group in root.iter("g") if role in group.get("class", "").split())


def _title(group: Element) -> str:
    return text_of(group.find("title")).strip()


def _link(group: Element, part: str) -> str:
    return next((link.get(f"xlink:{part}") or link.get(part, "") for link in group.iter("a")), "").strip()


def _outline(group: Element) -> Element:
    return next((part for part in group.iter() if part.tag in OUTLINES), group)


def _svg_lines(texts: Iterable[Element]) -> list[str]:
    """A line whose font changes is several elements at one height."""
    lines = ("".join(map(text_of, runs)) for _, runs in groupby(texts, lambda text: text.get("y")))
    return [line.replace("\xa0", " ").strip() for line in lines if line.strip()]


def _bounds(group: Element) -> Bounds:
    outline = _outline(group)
    points = outline.get("points") or outline.get("d") or f"{outline.get('cx')},{outline.get('cy')}"
    numbers = [float(number) for number in NUMBER.findall(points)]
    xs, ys = numbers[::2] or [0.0], numbers[1::2] or [0.0]
    return min(xs), min(ys), max(xs), max(ys)


def _around(inner: Bounds, frames: dict[str, Bounds]) -> str:
    """Only geometry tells what a cluster holds. Graphviz draws a frame before those inside it."""
    for name, (left, top, right, bottom) in reversed(frames.items()):
        if left <= inner[0] and top <= inner[1] and inner[2] <= right and inner[3] <= bottom:
            return name
    return ""
