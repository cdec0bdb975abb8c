"""One dimension that changed, such as the batch, changes thousands of shapes. Those are one finding."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache

from graphs.hlo.diff.changes import Change, Changes, Finding
from graphs.hlo.shapes import Shape, parse_shape
from hearth.units import plural

FEWEST_RESIZED = 3
# What else a compiler sets from sizes.
FOLLOWS_SIZES = frozenset(
    {"shape", "layout", "literal", "slice", "slice_sizes", "dynamic_slice_sizes", "sizes", "window", "padding"}
    | {"backend_config", "operand_layout_constraints", "form"}
)
Resize = tuple[int, int, int]  # the axis, and its size before and after


def resize_findings(changes: Changes) -> list[Finding]:
    by_ratio: dict[Fraction, list[Change]] = defaultdict(list)
    followers = []
    for change in changes.changed:
        if FOLLOWS_SIZES.issuperset(change.fields):
            resizes = _resizes(changes, change)
            if resizes:
                by_ratio[Fraction(resizes[0][2], resizes[0][1])].append(change)
            elif resizes is not None:
                followers.append(change)
    # Sizes that derive from an input's (its square, its sum with a padding) have other ratios, and the same cause.
    of_inputs = [ratio for ratio, group in by_ratio.items() if any(_is_input(changes, change) for change in group)]
    if len(of_inputs) == 1:
        by_ratio = {of_inputs[0]: [change for group in by_ratio.values() for change in group]}
    groups = {ratio: group for ratio, group in by_ratio.items() if len(group) >= FEWEST_RESIZED}
    largest = sorted(groups, key=lambda ratio: -len(groups[ratio]))[:FEWEST_RESIZED]
    for change in followers:
        if ratio := next((ratio for ratio in largest if _follows(changes, change, ratio)), None):
            groups[ratio].append(change)
    return [_finding(changes, group) for group in groups.values()]


def _is_input(changes: Changes, change: Change) -> bool:
    instruction = changes.head.instructions[change.head]
    return instruction.opcode == "parameter" and instruction.computation == changes.head.entry


def _follows(changes: Changes, change: Change, ratio: Fraction) -> bool:
    """A mean's divisor scales with the batch. A learning rate that changed too is a finding of its own."""
    if "literal" not in change.fields:
        return True
    try:
        before = float(changes.base.instructions[change.base].literal)
        after = float(changes.head.instructions[change.head].literal)
    except ValueError:
        return False
    # The last index of an axis is one less than its size.
    pairs = ((before * ratio, after), (before / ratio, after), ((before + 1) * ratio, after + 1))
    return any(math.isclose(expected, found, rel_tol=0.01) for expected, found in pairs)


def _finding(changes: Changes, group: list[Change]) -> Finding:
    inputs = [change for change in group if _is_input(changes, change)]
    resizes = [resize for change in inputs or group for resize in _resizes(changes, change) or ()]
    (before, after), _ = Counter(resize[1:] for resize in resizes).most_common(1)[0]
    what = "The batch size" if inputs and {*resizes} == {(0, before, after)} else "A dimension"
    sentence = f"{what} went from {before:,} to {after:,}, which changes {plural(len(group), 'instruction')}"
    return Finding(sentence, changed=group, resized=True, select=changes.head.ids[(inputs or group)[0].head])


def _resizes(changes: Changes, change: Change) -> tuple[Resize, ...] | None:
    return _between(changes.base.instructions[change.base].shape, changes.head.instructions[change.head].shape)


@lru_cache(maxsize=1 << 14)
def _between(before: str, after: str) -> tuple[Resize, ...] | None:
    """None if the shapes differ in more than their sizes."""
    old, new = list(_arrays(parse_shape(before))), list(_arrays(parse_shape(after)))
    kinds = ([(array.element_type, len(array.dimensions)) for array in arrays] for arrays in (old, new))
    if next(kinds) != next(kinds):
        return None
    return tuple(
        (axis, first, second)
        for one, other in zip(old, new, strict=True)
        for axis, (first, second) in enumerate(zip(one.dimensions, other.dimensions, strict=True))
        if first != second and first and second
    )


def _arrays(shape: Shape) -> Iterator[Shape]:
    if shape.element_type != "tuple":
        yield shape
    for child in shape.children:
        yield from _arrays(child)
