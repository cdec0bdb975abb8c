"""Where the parts of a drawing are, in pixels from its top left corner."""

from dataclasses import dataclass, field
from typing import NamedTuple

Point = tuple[float, float]
ARROW_LENGTH = 7
OVERHANG = 3  # of a stack's second sheet, and of the ring around a box in focus


class Rectangle(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def centre(self) -> Point:
        return self.x + self.width / 2, self.y + self.height / 2


class Route(NamedTuple):
    curve: list[Point]  # a start, then three points per cubic Bézier segment
    tip: Point  # of the arrow, whose base is the curve's end
    label: Point | None = None


@dataclass
class Layout:
    """Each list is in the order of the drawing's own. `clusters` is empty where the graph is too large for frames."""

    width: float
    height: float
    boxes: list[Rectangle]
    routes: list[Route]
    clusters: list[Rectangle | None] = field(default_factory=list)
