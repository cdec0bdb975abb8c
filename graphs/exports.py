"""A graph's view as a file."""

from collections import defaultdict

import msgspec

from graphs import lettering, palette
from graphs.drawing import Box, Drawing, Edge
from graphs.pages import Explorer
from graphs.poster import Poster
from graphs.svg import link_of
from hearth.errors import BadRequest
from hearth.options import Options
from hearth.reports import quoted


def export(explorer: Explorer, extension: str, options: Options, headline: str = "") -> bytes:
    """`headline` stands above the viewer in HTML, in place of the drawing's title."""
    if extension == "html":
        from graphs.offline import offline_page

        return offline_page(explorer, options, headline)
    drawing = explorer.page(options).drawing
    match extension:
        case "json":
            return to_json(drawing)
        case "dot":
            return to_dot(drawing).encode()
        case "svg":
            return Poster(drawing).svg().encode()
        case "png":
            return Poster(drawing).png()
        case "map":
            return Poster(drawing).image_map().encode()
    raise BadRequest(f"A graph has no export {quoted(extension)}.")


def to_json(drawing: Drawing) -> bytes:
    nodes = [{"id": box.id, "label": box.title, **box.data} for box in drawing.boxes]
    edges = [{"from": edge.source, "to": edge.target, **edge.data} for edge in drawing.edges]
    return msgspec.json.encode({"title": drawing.title, "notes": drawing.notes, "nodes": nodes, "edges": edges}) + b"\n"


def to_dot(drawing: Drawing) -> str:
    members: dict[str, list[str]] = defaultdict(list)
    for box in drawing.boxes:
        members[box.cluster].append(_dot_node(box))
    for place, cluster in reversed(list(enumerate(drawing.clusters))):
        frame = _attributes(label=cluster.title, style="rounded", color=palette.FRAME_BORDER)
        inside = (f"  {line}" for line in [f"graph {frame}", *members[cluster.id]])
        members[cluster.parent] += [f"subgraph cluster_{place} {{", *inside, "}"]
    heading = "\n".join([drawing.title, *drawing.notes]).replace("`", "")
    lines = [
        f"graph {_attributes(label=heading, labelloc='t', fontname='Helvetica')}",
        'node [shape="box" fontname="Helvetica" fontsize="11"]',
        'edge [fontname="Helvetica" fontsize="10"]',
        *members[""],
        *map(_dot_edge, drawing.edges),
    ]
    return "digraph {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def _dot_node(box: Box) -> str:
    colours = palette.BOX_COLOURS[box.tone]
    attributes = _attributes(
        label="\n".join(line.text for line in lettering.box_lines(box)),
        shape={"box": "", "stack": "box3d", "pill": "ellipse"}[box.shape],
        style="filled,rounded,dashed" if box.dashed else "filled,rounded",
        fillcolor=colours.fill,
        color=palette.FOCUS_RING if box.focus else colours.border,
        penwidth="3" if box.focus else "",
        fontcolor=colours.text,
        tooltip=box.tooltip,
        URL=link_of(box),
    )
    return f"{_string(box.id)} {attributes}"


def _dot_edge(edge: Edge) -> str:
    attributes = _attributes(
        color=palette.EDGE_COLOURS[edge.tone],
        label=edge.label,
        headlabel=edge.head_label,
        style="" if edge.stroke == "solid" else edge.stroke,
        arrowhead="empty" if edge.hollow else "",
        tooltip=edge.tooltip,
    )
    return f"{_string(edge.source)} -> {_string(edge.target)} {attributes}"


def _attributes(**values: str) -> str:
    """Graphviz reads entities in attributes, though not in names."""
    pairs = (f"{name}={_string(value.replace('&', '&amp;'))}" for name, value in values.items() if value)
    return f"[{' '.join(pairs)}]"


def _string(text: str) -> str:
    lines = (lettering.as_text(line).replace("\\", "\\\\").replace('"', '\\"') for line in text.split("\n"))
    return '"' + "\\n".join(lines) + '"'
