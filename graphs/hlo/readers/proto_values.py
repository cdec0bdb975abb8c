"""Shapes, literals and shardings from a proto, printed as HLO text has them, so that the two forms compare equal."""

from collections.abc import Iterable
from math import prod
from typing import Any

import numpy as np

from graphs.hlo.model import ELIDED, LONGEST_LITERAL
from graphs.hlo.readers.proto_schema import ELEMENT_TYPES

UNBOUNDED = -(2**63)
PACKED_TYPES = {"u8": "u1", "s8": "i1", "u16": "<u2", "s16": "<i2", "f16": "<f2", "bf16": "<u2"}
# XLA prints the fewer digits if they give the value back, and else the more.
DIGITS = {"bf16": (4, 4), "f16": (5, 5), "f32": (6, 9), "c64": (6, 9), "f64": (15, 17), "c128": (15, 17)}
SHARDING_TYPES = {0: "replicated", 1: "maximal", 4: "manual", 5: "unknown", 6: "unreduced"}
MAXIMAL, TUPLE, TILED = 1, 2, 3


def joined(values: Iterable[object], separator: str = ",") -> str:
    return separator.join(map(str, values))


def braced(values: Iterable[object], separator: str = ",") -> str:
    return "{" + joined(values, separator) + "}"


def iota_text(message: Any) -> str:
    order = list(message.transpose)
    return f"[{joined(message.reshape)}]" + ("" if order == sorted(order) else f"T({joined(order)})")


def shape_text(shape: Any) -> str:
    element_type = ELEMENT_TYPES.get(shape.type, f"type{abs(shape.type)}")
    if element_type in ("tuple", "buffer"):
        return ("(" if element_type == "tuple" else "b(") + joined(map(shape_text, shape.children), ", ") + ")"
    dynamic = dict(enumerate(shape.dynamic))
    sizes = (
        "?" if size == UNBOUNDED else f"<={size}" if dynamic.get(axis) else size
        for axis, size in enumerate(shape.dimensions)
    )
    layout = shape.layout
    tiles = "".join(f"({joined('*' if size < 0 else size for size in tile.dimensions)})" for tile in layout.tiles)
    settings = {"L": layout.alignment * (layout.alignment > 1), "E": layout.bits, "S": layout.space}
    extras = (tiles and "T" + tiles) + "".join(f"{key}({value})" for key, value in settings.items() if value)
    inside = joined(layout.order) + (extras and ":" + extras)
    return f"{element_type}[{joined(sizes)}]" + (inside and "{" + inside + "}")


def literal_text(literal: Any) -> str:
    element_type, dimensions = ELEMENT_TYPES.get(literal.shape.type, ""), list(literal.shape.dimensions)
    if not hasattr(literal, element_type) or len(dimensions) > 32 or min(dimensions, default=1) < 1:
        return ELIDED
    stored = getattr(literal, element_type)
    if prod(dimensions) > LONGEST_LITERAL or len(stored) > 2 * LONGEST_LITERAL:
        return ELIDED
    if element_type in PACKED_TYPES:
        packed = np.dtype(PACKED_TYPES[element_type])
        values = np.frombuffer(stored, packed, len(stored) // packed.itemsize)
        stored = ((values.astype("<u4") << 16).view("<f4") if element_type == "bf16" else values).tolist()
    as_digits = element_type == "pred" and dimensions  # only a scalar is printed as true or false
    words = [_number_text(int(value) if as_digits else value, element_type) for value in stored]
    if element_type.startswith("c"):
        words = [f"({real}, {imaginary})" for real, imaginary in zip(words[::2], words[1::2], strict=False)]
    if len(words) != prod(dimensions):
        return ELIDED
    major_first = list(reversed(literal.shape.layout.order))
    if sorted(major_first) != list(range(len(dimensions))):
        major_first = list(range(len(dimensions)))
    array = np.array(words).reshape([dimensions[axis] for axis in major_first])
    return _nested(array.transpose(np.argsort(major_first)).tolist())


def sharding_text(sharding: Any) -> str:
    if sharding.type == TUPLE:
        return braced(map(sharding_text, sharding.children), ", ")
    if sharding.type == MAXIMAL:
        return f"{{maximal device={joined(sharding.devices)}}}"
    if sharding.type != TILED:
        return braced([SHARDING_TYPES.get(sharding.type, sharding.type)])
    text = f"devices=[{joined(sharding.tiles)}]"
    text += "<=" + iota_text(sharding) if sharding.reshape else joined(sharding.devices)
    if sharding.replicates_last:
        text += " last_tile_dim_replicate"
    if sharding.last_types:
        text += " last_tile_dims=" + braced((SHARDING_TYPES.get(kind, kind) for kind in sharding.last_types), ", ")
    return braced([text])


def _nested(values: Any) -> str:
    return values if isinstance(values, str) else braced(map(_nested, values), ", ")


def _number_text(value: float, element_type: str) -> str:
    if element_type not in DIGITS:
        return str(value).lower()
    fewer, more = DIGITS[element_type]
    short = f"{value:.{fewer}g}"
    with np.errstate(over="ignore"):
        back = float(short) if more > 9 else float(np.float32(short))
    return short if back == value else f"{value:.{more}g}"
