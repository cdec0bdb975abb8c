"""A drawing that stands alone, under its title, notes and legend: as SVG, as PNG, and as the image map of either."""

import textwrap
from pathlib import Path

from graphs import lettering, palette, svg
from graphs.drawing import Drawing
from graphs.layout import lay_out
from hearth.errors import BadRequest

STYLES = Path(__file__).parent / "static/graphs/drawing.css"
MARGIN = 20
NARROWEST = 720
KEY_HEIGHT = 20
MOST_PIXELS = 100_000_000


class Poster:
    def __init__(self, drawing: Drawing) -> None:
        self.drawing = drawing
        self.layout = lay_out(drawing)
        self.width = round(max(self.layout.width, NARROWEST) + 2 * MARGIN)
        self.left = (self.width - self.layout.width) / 2
        self.top = float(MARGIN)
        self._heading: list[str] = []
        self._write(drawing.title, 15, palette.INK, "heading")
        for note in drawing.notes:
            self._write(note, 12, palette.MUTED, "caption")
        self._write_legend()
        self.top += MARGIN
        self.height = round(self.top + self.layout.height + MARGIN)

    def svg(self, *, themed: bool = True) -> str:
        styles = STYLES.read_text("utf-8") if themed else ""
        parts = [
            f"<title>{svg.quote(self.drawing.title.replace('`', ''))}</title><style>{styles}</style>",
            f'<rect class="paper" width="100%" height="100%" fill="{palette.PAPER}"/>',
            *self._heading,
            f'<g transform="translate({self.left:.1f} {self.top:.1f})">',
            svg.picture(self.drawing, self.layout, interactive=False),
            "</g>",
        ]
        return svg.document(self.width, self.height, "\n".join(parts)) + "\n"

    def png(self) -> bytes:
        import resvg_py

        if self.width * self.height > MOST_PIXELS:
            raise BadRequest(f"At {self.width:,} by {self.height:,} pixels this is too large for PNG. Use .svg.")
        return bytes(resvg_py.svg_to_bytes(svg_string=self.svg(themed=False)))

    def image_map(self) -> str:
        name = svg.quote(self.drawing.name or "graph")
        areas = []
        for number, (box, at) in enumerate(zip(self.drawing.boxes, self.layout.boxes, strict=True), 1):
            left, top = self.left + at.x, self.top + at.y
            corners = ",".join(f"{side:.0f}" for side in (left, top, left + at.width, top + at.height))
            link = f' href="{svg.quote(url)}"' if (url := svg.link_of(box)) else ""
            words = f'title="{svg.quote(" ".join((box.tooltip or box.title).split()))}" alt="{svg.quote(box.title)}"'
            areas.append(f'<area shape="rect" id="node{number}"{link} {words} coords="{corners}"/>')
        return "\n".join([f'<map id="{name}" name="{name}">', *areas, "</map>\n"])

    def _write(self, sentence: str, size: int, colour: str, role: str) -> None:
        room = min(self.width - 2 * MARGIN, 1400)
        for row in textwrap.wrap(sentence.replace("`", ""), int(room / size / 0.54), max_lines=6):
            line = lettering.line(row, size, bold=role == "heading", longest=len(row))
            self.top += size + 5
            self._heading.append(
                svg.text(line._replace(width=min(line.width, room)), MARGIN, self.top - 5, colour, role)
            )

    def _write_legend(self) -> None:
        left = self.width
        for key in self.drawing.legend:
            line = lettering.line(key.label)
            width = svg.SAMPLE_WIDTH + (round(line.width) + 18 if key.label else 0)
            if left + width > self.width - MARGIN:
                left, self.top = MARGIN, self.top + KEY_HEIGHT
            label = svg.text(line, svg.SAMPLE_WIDTH + 3, 12, palette.MUTED, "caption")
            shift = f"translate({left} {self.top - svg.SAMPLE_HEIGHT:.0f})"
            self._heading.append(f'<g class="key" transform="{shift}">{svg.sample(key)}{label}</g>')
            left += width
