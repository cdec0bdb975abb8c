"""Doxygen's include graphs: SVG, DOT and image maps, old and new, one or a whole folder of them."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from graphs.includes.graph import SOMEHOW, GraphBuilder, Origin
from graphs.includes.scan.toolchain import toolchain
from hearth.errors import UnreadableInput
from hearth.inputs import Source
from hearth.markup import read_markup
from hearth.units import plural

SIGNS = dict(
    zip(
        ["_", *"123456789", *(f"0{digit}" for digit in "0123456789abcdefg")],
        "_:/<>*&|.!, {}?^%()+=$\\@][#",
        strict=True,
    )
)
CODES = {sign: code for code, sign in SIGNS.items()}
ESCAPE = re.compile(r"_(0[0-9a-g]|[1-9a-z_])")
MAP_EDGE = re.compile(r"edge\d+_(Node\d+)_(Node\d+)")
GREYS = frozenset({"grey75", "#bfbfbf", "grey60", "#999999"})
REDS = frozenset({"red", "#ff0000"})


@dataclass
class Picture:
    """Its first box is the file that it is about."""

    labels: dict[str, str] = field(default_factory=dict)  # by id; empty for a nameless box
    links: dict[str, str] = field(default_factory=dict)
    edges: list[tuple[str, str]] | None = None
    is_truncated: bool = False


def page_name(path: str) -> str:
    """The page that Doxygen writes for a file, under its defaults on Linux."""
    return "".join(f"_{CODES[sign]}" if sign in CODES else sign for sign in posixpath.basename(path)) + ".html"


def name_in(link: str) -> str:
    page = re.sub(r"(_source)?\.x?html.*", "", posixpath.basename(link.lstrip("$")))
    return ESCAPE.sub(lambda found: SIGNS.get(found[1], found[1].upper()), page)


def read_doxygen(drawings: Sequence[tuple[str, Source]]) -> GraphBuilder:
    """A folder may hold a graph in several forms: the one that tells most is read."""
    format = min((name for name, _ in drawings), key=["doxygen-dot", "doxygen-svg", "doxygen-map"].index)
    sources = [source for name, source in drawings if name == format]
    sources = [source for source in sources if re.search(r"(?<!_dep)__incl", source.name)] or sources
    builder = GraphBuilder(format)
    pictures = [
        (_read_map if format == "doxygen-map" else _read_sketch)(source, builder.warnings) for source in sources
    ]
    if any(picture.edges is None for picture in pictures):
        builder.coverage = "none"
        builder.warnings.append("This image map holds no edges, no folders and no names of external headers.")
    elif any(picture.is_truncated for picture in pictures) and len(pictures) == 1:
        builder.coverage = "first"
        builder.warnings.append("Doxygen cut this graph short (DOT_GRAPH_MAX_NODES), so no saving is computed.")
    builder.notes.append("Read from Doxygen, which gives no sizes or line numbers and may differ from the compiler.")
    _merge(pictures, builder)
    return builder


def _merge(pictures: list[Picture], builder: GraphBuilder) -> None:
    """A box is known by its link. Its label is only how some file spelled it, and two files can share one."""
    by_link: dict[str, int] = {}
    by_name: dict[str, list[int]] = {}
    for picture in pictures:
        for box, link in picture.links.items():
            if link not in by_link:
                label = picture.labels[box] or name_in(link)
                by_link[link] = builder.file(f"{label} ({link})" if label in builder.files else label)
                builder.links[by_link[link]] = link
                by_name.setdefault(posixpath.basename(name_in(link)), []).append(by_link[link])
    tops, nameless = [], 0
    for picture in pictures:
        files = {box: by_link[link] for box, link in picture.links.items()}
        subject, title = next(iter(picture.labels.items()))
        if subject not in files:
            linked = set(files.values())
            alike = [file for file in by_name.get(posixpath.basename(title), ()) if file not in linked]
            same = [file for file in alike if f"/{title}".endswith("/" + name_in(builder.links[file]))]
            files[subject] = same[0] if same else builder.file(title or "(source file)")
        for box, label in picture.labels.items():
            if box not in files and label:
                taken = label in builder.files and builder.origins[builder.files[label]] == Origin.PROJECT
                origin = Origin.SYSTEM if toolchain().is_system(label) else Origin.UNRESOLVED
                files[box] = builder.file(f"<{label}>" if taken else label, origin)
            elif box not in files:
                nameless += 1
                files[box] = builder.file(f"(external {nameless})", Origin.NAMELESS)
        pairs = [(files[a], files[b]) for a, b in picture.edges or () if a in files and b in files]
        for includer, included in pairs:
            builder.site(includer, included)
        # A box with no edge to it is still in the picture. In an "included by" graph, those with edges are roots.
        loose = set(files.values()) - {files[subject], *(included for _, included in pairs)}
        includers = {includer for includer, _ in pairs}
        for file in sorted(loose - includers):
            builder.site(files[subject], file, SOMEHOW)
        tops += sorted(loose & includers) or [files[subject]]
    _choose_roots(tops, builder)
    if nameless:
        builder.notes.append(f"{plural(nameless, 'box', 'boxes')} with no link count as external headers.")


def _choose_roots(tops: list[int], builder: GraphBuilder) -> None:
    from graphs.queries import Digraph

    digraph = Digraph(len(builder.paths), ((includer, included) for includer, _, included in builder.sites))
    reached: set[int] = set()
    for file in (*sorted(tops, key=lambda file: bool(digraph.predecessors(file))), *range(len(builder.paths))):
        if file not in reached:
            builder.unit(file)
            reached |= digraph.descendants(file)


def _read_sketch(source: Source, warnings: list[str]) -> Picture:
    from graphs.graphviz_files import read_dot, read_svg

    text = source.read_text()
    sketch = read_svg(text) if re.search(r"<svg\b", text) else read_dot(text)
    warnings += sketch.warnings
    nodes = sorted(sketch.nodes, key=lambda node: (len(node.id), node.id))
    if not nodes:
        raise UnreadableInput("The graph has no boxes.")
    # Doxygen writes an include as Node1 -> Node2, and adds dir="back" in a graph of what includes a file.
    is_reversed = any(edge.back for edge in sketch.edges) or "__dep__incl" in source.name
    return Picture(
        {node.id: "".join(node.lines) or node.id for node in nodes},
        {node.id: _link(node.url) for node in nodes if node.url and node.border not in GREYS},
        [(edge.target, edge.source) if is_reversed else (edge.source, edge.target) for edge in sketch.edges],
        any(node.border in REDS for node in nodes),
    )


def _read_map(source: Source, warnings: list[str]) -> Picture:
    text = source.read_text()
    # The .map file beside a picture may hold only the areas.
    text = text if re.search(r"(?i)<map\b", text) else f'<map name="">{text}</map>'
    element = read_markup(text, "map", warnings, holding="<area")
    picture, edges = Picture(), []
    for place, area in enumerate(element.iter("area")):
        box = area.get("id", f"area {place}")
        if edge := MAP_EDGE.fullmatch(box):
            edges.append((edge[2], edge[1]) if "__dep__incl" in source.name else (edge[1], edge[2]))
        elif area.get("shape", "rect") == "rect":
            picture.labels[box] = ""
            if link := area.get("href"):
                picture.links[box] = _link(link)
    if not picture.labels:
        raise UnreadableInput("The image map has no boxes.")
    first = next(iter(picture.labels))
    subject = first if first not in picture.links else "subject"
    picture.labels.pop(subject, None)
    picture.labels = {subject: element.get("name") or element.get("id", ""), **picture.labels}
    picture.edges = edges or None
    return picture


def _link(url: str) -> str:
    """In DOT and .map files, a link is a tag file's name, a dollar sign and the page."""
    return url.rpartition("$")[2].removeprefix("../../")
