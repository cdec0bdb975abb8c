"""A convolution's multiply-adds, less those that fall on padding or on the holes of a dilated input."""

import re
from functools import lru_cache

import numpy as np

from graphs.hlo.attributes import number, numbers
from graphs.hlo.shapes import Shape

WINDOW_FIELD = re.compile(r"\b(\w++)=([\d_x\-]++)")
LABELS = re.compile(r"([\w?]+)_([\w?]+)->([\w?]+)")
LONGEST_COUNTED = 1 << 16  # along an axis where both the window and the result are longer, every position counts


@lru_cache(maxsize=1024)
def parse_window(text: str) -> dict[str, list[list[int]]]:
    """{size=3x3 pad=0_1x0_1} gives, per field, each axis's numbers."""
    fields = WINDOW_FIELD.findall(text)
    return {key: [numbers(axis) or [0] for axis in value.split("x")[:10]] for key, value in fields}


def convolution_flops(attributes: dict[str, str], result: Shape, operands: list[Shape]) -> float:
    labels = LABELS.fullmatch(attributes.get("dim_labels", "")[:100])
    if not labels:
        return 0.0
    source = dict(zip(labels[1], operands[0].dimensions, strict=False))
    kernel = dict(zip(labels[2], operands[1].dimensions, strict=False))
    output = dict(zip(labels[3], result.dimensions, strict=False))
    window = parse_window(attributes.get("window", ""))

    def setting(key: str, axis: str, default: int) -> int:
        values = window.get(key, [])
        return values[int(axis)][0] if int(axis) < len(values) else default

    flops = 2.0 * output.get("f", 1)
    flops *= source.get("f", 1) // max(number(attributes.get("feature_group_count"), 1), 1)
    flops *= source.get("b", 1) // max(number(attributes.get("batch_group_count"), 1), 1)
    for axis in filter(str.isdecimal, source):
        steps = (max(setting(key, axis, 1), 1) for key in ("stride", "rhs_dilate", "lhs_dilate"))
        flops *= _positions(source[axis], kernel.get(axis, 1), output.get(axis, 1), setting("pad", axis, 0), *steps)
    return flops


@lru_cache(maxsize=1024)
def _positions(inputs: int, taps: int, outputs: int, padding: int, stride: int, dilation: int, spacing: int) -> float:
    """Pairs of an output and a tap for which output * stride + tap * dilation - padding lands on an input."""
    (few, few_step), (many, many_step) = sorted([(taps, dilation), (outputs, stride)])
    if few > LONGEST_COUNTED or max(inputs, many, abs(padding), stride, dilation, spacing) >= 1 << 30:
        return float(taps * outputs)
    starts = np.arange(few) * few_step - padding
    first = np.maximum(-(starts // many_step), 0)
    last = np.minimum(((inputs - 1) * spacing - starts) // many_step, many - 1)
    # Of the steps from first to last, those that miss the holes form one residue class.
    common = int(np.gcd(many_step, spacing))
    period = spacing // common
    residue = (-starts // common) % period * pow(many_step // common, -1, period) % period
    counts = (last - residue) // period - (first - 1 - residue) // period
    return float(counts[(starts % common == 0) & (first <= last)].sum())
