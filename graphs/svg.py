"""A placed drawing as SVG. Colours are attributes, so that any program shows them; classes serve the dark theme."""

import re
from html import escape
from math import hypot

from graphs import lettering, palette
from graphs.drawing import Box, Cluster, Drawing, Edge, Key
from graphs.geometry import ARROW_LENGTH, OVERHANG, Layout, Point, Rectangle, Route
from graphs.lettering import LINE_HEIGHT, PADDING_Y, Line

FONT = "Helvetica, Arial, 'Liberation Sans', 'DejaVu Sans', sans-serif"
DASHES = {"solid": "", "dashed": ' stroke-dasharray="5 3"', "dotted": ' stroke-dasharray="1.5 3"'}
SAFE_URL = re.compile(r"https?://|[^:]*$|[^:]*[/?#]", re.IGNORECASE)
SAMPLE_WIDTH, SAMPLE_HEIGHT = 26, 18
LONGEST_TOOLTIP = 600


def document(width: float, height: float, content: str) -> str:
    size = f'width="{width:.0f}" height="{height:.0f}" viewBox="0 0 {width:.0f} {height:.0f}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" class="drawing" {size} font-family="{FONT}">{content}</svg>'


def picture(drawing: Drawing, layout: Layout, *, interactive: bool) -> str:
    """The viewer's picture has buttons where an export has links. It finds each part by its place in the drawing."""
    frames = [(place, at) for place, at in enumerate(layout.clusters) if at]
    parts = [_frame(place, at) for place, at in frames]
    parts += map(_edge, drawing.edges, layout.routes)
    parts += [_caption(place, drawing.clusters[place], at, interactive) for place, at in frames]
    for box, at in zip(drawing.boxes, layout.boxes, strict=True):
        markup, url = _box(box, at, interactive), "" if interactive else link_of(box)
        parts.append(f'<a href="{quote(url)}" target="_top">{markup}</a>' if url else markup)
    return "\n".join(parts)


def sample(key: Key) -> str:
    """A legend's small picture, SAMPLE_WIDTH by SAMPLE_HEIGHT."""
    if key.sample:
        return _box(key.sample, Rectangle(4, 4, SAMPLE_WIDTH - 8, SAMPLE_HEIGHT - 8), False)
    middle = SAMPLE_HEIGHT / 2
    base = (SAMPLE_WIDTH - ARROW_LENGTH - 1, middle)
    return _edge(key.edge or Edge("", ""), Route([(0, middle), (0, middle), base, base], (SAMPLE_WIDTH - 1, middle)))


def link_of(box: Box) -> str:
    """Links come from uploads, so one with a scheme such as javascript: is dropped."""
    return box.url if SAFE_URL.match(box.url) else ""


def quote(text: str) -> str:
    return escape(lettering.as_text(text))


def text(line: Line, x: float, baseline: float, fill: str, role: str = "") -> str:
    if not line.text:
        return ""
    weight = ' font-weight="bold"' if line.bold else ""
    role = f' class="{role}"' if role else ""
    fit = f'textLength="{line.width}" lengthAdjust="spacingAndGlyphs"'
    font = f'font-size="{line.size}"{weight} fill="{fill}"'
    return f'<text x="{x:.1f}" y="{baseline:.1f}" {font} {fit}{role}>{escape(line.text)}</text>'


def _box(box: Box, at: Rectangle, interactive: bool) -> str:
    colours = palette.BOX_COLOURS[box.tone]
    radius = min(at.height / 2, 18) if box.shape == "pill" else min(at.height / 4, 5)
    paint = f'class="shape" fill="{colours.fill}" stroke="{colours.border}"'
    parts = [_tooltip(box.tooltip)]
    if box.focus:
        ring = Rectangle(at.x - OVERHANG, at.y - OVERHANG, at.width + 2 * OVERHANG, at.height + 2 * OVERHANG)
        parts.append(
            _rect(ring, radius + 3, f'class="ring" fill="none" stroke="{palette.FOCUS_RING}" stroke-width="2"')
        )
    if box.shape == "stack":
        parts.append(_rect(at._replace(x=at.x + OVERHANG, y=at.y - OVERHANG), radius, paint))
    parts.append(_rect(at, radius, paint + (DASHES["dashed"] + ' stroke-width="1.5"' if box.dashed else "")))
    for place, line in enumerate(lettering.box_lines(box)):
        baseline = at.y + PADDING_Y + LINE_HEIGHT * place + 11
        parts.append(text(line, at.centre[0] - line.width / 2, baseline, colours.text))
    if interactive and box.opens:
        parts.append(_button((at.x + at.width, at.y), "M-3.5 0h7M0 -3.5v7"))
    return f'<g class="box {box.tone}-tone">{"".join(parts)}</g>'


def _frame(place: int, at: Rectangle) -> str:
    paint = f'class="shape" fill="{palette.FRAME_FILL}" fill-opacity="0.7" stroke="{palette.FRAME_BORDER}"'
    return f'<g class="cluster" data-place="{place}">{_rect(at, 8, paint)}</g>'


def _caption(place: int, cluster: Cluster, at: Rectangle, interactive: bool) -> str:
    """It lies over the edges, and its outline keeps them from striking it through."""
    outline = f'stroke="{palette.FRAME_FILL}" stroke-width="4" stroke-linejoin="round" paint-order="stroke"'
    title = text(lettering.line(cluster.title, bold=True), at.x + 9, at.y + 15, palette.MUTED, "caption")
    button = _button((at.x + at.width - 12, at.y + 11), "M-3.5 0h7") if interactive and cluster.closes else ""
    return f'<g class="cluster" data-place="{place}"><g class="outlined" {outline}>{title}</g>{button}</g>'


def _edge(edge: Edge, route: Route) -> str:
    colour = palette.EDGE_COLOURS[edge.tone]
    width = 1.1 if edge.tone in ("plain", "faint") else 1.9
    stroke = f'stroke="{colour}" stroke-width="{width}"{DASHES[edge.stroke]}'
    start, *rest = (f"{x:.1f} {y:.1f}" for x, y in route.curve)
    (base_x, base_y), (tip_x, tip_y) = route.curve[-1], route.tip
    length = hypot(tip_x - base_x, tip_y - base_y) or 1
    across_x, across_y = (tip_y - base_y) / length, (base_x - tip_x) / length
    corners = [route.tip, *((base_x + side * across_x, base_y + side * across_y) for side in (3, -3))]
    head = f'class="hollow" fill="{palette.PAPER}"' if edge.hollow else f'class="solid" fill="{colour}"'
    parts = [
        _tooltip(edge.tooltip),
        f'<path d="M{start}C{" ".join(rest)}" fill="none" {stroke}/>',
        f'<polygon points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in corners)}" {head} stroke="{colour}"/>',
    ]
    ink = palette.MUTED if edge.tone in ("plain", "faint") else colour
    if edge.label and route.label:
        line = lettering.line(edge.label)
        parts.append(text(line, route.label[0] - line.width / 2, route.label[1] + 4, ink))
    if edge.head_label:
        line = lettering.line(edge.head_label, 10)
        side = (6 + line.width / 2) * (-1 if across_y > 0.05 else 1)  # above a slanting edge, clear of the box
        parts.append(text(line, base_x + side * across_x - line.width / 2, base_y + side * across_y + 2, ink))
    return f'<g class="edge {edge.tone}-edge">{"".join(parts)}</g>'


def _rect(at: Rectangle, radius: float, paint: str) -> str:
    return (
        f'<rect x="{at.x:.1f}" y="{at.y:.1f}" width="{at.width:.1f}" height="{at.height:.1f}" rx="{radius:g}" {paint}/>'
    )


def _button(centre: Point, sign: str) -> str:
    shift = f"translate({centre[0]:.1f} {centre[1]:.1f})"
    return f'<g class="toggle" transform="{shift}"><circle r="7"/><path d="{sign}"/></g>'


def _tooltip(tooltip: str) -> str:
    lines = lettering.shortened(tooltip, LONGEST_TOOLTIP).splitlines()
    return "<title>" + "\n".join(map(quote, lines)) + "</title>" if lines else ""
