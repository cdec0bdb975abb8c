"""Shapes are kept as XLA prints them. This takes one apart when its size or dimensions are needed."""

import re
from functools import lru_cache
from math import prod
from typing import NamedTuple

from hearth import limits
from hearth.errors import UnreadableInput

PART = re.compile(r"[()]|\b([a-z]\w*+)\[([^\[\]]*+)\](\{[^{}]*+(?:\{[^{}]*+\}[^{}]*+|(?!))*+\})?")
LAYOUT = re.compile(r"(?<=\])\{[^{}]*+\}")
DIMENSION = re.compile(r"\s*(?:<=)?(\d{1,19}|\?)\s*")
ELEMENT_BITS = re.compile(r"E\((\d{1,3})\)")
TYPE_BITS = re.compile(r"(?:[sufc]|bf)(\d{1,3})")
MOST_ELEMENTS = 2**64


class Shape(NamedTuple):
    element_type: str  # "f32", "pred", "token", or "tuple"
    dimensions: tuple[int, ...]  # a bounded dimension counts as its bound, an unbounded one as 1
    layout: str  # "{1,0:T(8,128)}", or "" where none is given
    children: tuple["Shape", ...]  # a tuple's elements
    elements: int  # a tuple's are summed
    bytes: int  # without padding for tiles


UNKNOWN = Shape("", (), "", (), 0, 0)


@lru_cache(maxsize=1 << 16)
def parse_shape(text: str) -> Shape:
    """Text with no shape in it, as a drawing may have, has no size; a tuple that is cut short has what is left."""
    open_tuples: list[list[Shape]] = [[]]
    for part in PART.finditer(text + ")" * text.count("(")):
        if part[1]:
            open_tuples[-1].append(_array(part[1], part[2], part[3] or ""))
        elif part[0] == "(":
            open_tuples.append([])
            limits.HLO_NESTING.check(len(open_tuples) - 1)
        elif len(open_tuples) > 1:
            children = tuple(open_tuples.pop())
            elements, size = sum(child.elements for child in children), sum(child.bytes for child in children)
            open_tuples[-1].append(Shape("tuple", (), "", children, elements, size))
    return open_tuples[0][0] if open_tuples[0] else UNKNOWN


def without_layout(text: str) -> str:
    return LAYOUT.sub("", text)


@lru_cache(maxsize=1 << 12)
def _array(element_type: str, sizes: str, layout: str) -> Shape:
    found = [DIMENSION.fullmatch(size) for size in sizes.split(",")] if sizes.strip() else []
    dimensions = tuple(1 if size[1] == "?" else int(size[1]) for size in found if size)
    limits.SHAPE_RANK.check(len(found))
    elements = prod(dimensions)
    if len(dimensions) < len(found) or elements > MOST_ELEMENTS:
        raise UnreadableInput(f"{element_type}[{sizes[:60]}] is not a valid shape.")
    if packed := ELEMENT_BITS.search(layout):
        bits = int(packed[1])
    elif named := TYPE_BITS.match(element_type):
        bits = max(int(named[1]), 8)  # narrow types take a byte each unless the layout packs them
    else:
        bits = 8 if element_type == "pred" else 0
    return Shape(element_type, dimensions, layout, (), elements, (elements * bits + 7) // 8)
