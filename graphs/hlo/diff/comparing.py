"""From a matching to what was added, removed and changed."""

from bisect import bisect_left
from collections import Counter, defaultdict

from graphs.hlo.attributes import number
from graphs.hlo.diff.changes import UNMATCHED, Change, Changes
from graphs.hlo.diff.labels import Side, callees_in_order, plain_attributes, plain_literal, plain_shape
from graphs.hlo.diff.matching import Matching
from graphs.hlo.model import ELIDED, Instruction, Module
from graphs.hlo.shapes import without_layout


def compare(base: Module, head: Module) -> Changes:
    matching = Matching(Side(base), Side(head))
    head_of, base_of = matching.head_of, matching.base_of
    added = [index for index, partner in enumerate(base_of) if partner == UNMATCHED]
    removed = [index for index, partner in enumerate(head_of) if partner == UNMATCHED]
    positional = _moved_roots(matching) | _moved_parameters(matching)
    changed = []
    for new, old in enumerate(base_of):
        if old != UNMATCHED and (fields := _fields(matching, old, new) + positional.get(old, ())):
            changed.append(Change(old, new, fields))
    rewired = [change for change in changed if "operands" in change.fields]
    added_edges = _edges_only_in(head, base, base_of, added + [change.head for change in rewired])
    removed_edges = _edges_only_in(base, head, head_of, removed + [change.base for change in rewired])
    return Changes(base, head, head_of, base_of, added, removed, changed, added_edges, removed_edges)


def _fields(matching: Matching, old: int, new: int) -> tuple[str, ...]:
    before, after, head_of = matching.base.instructions[old], matching.head.instructions[new], matching.head_of
    fields = () if matching.base.own[old] == matching.head.own[new] else _own_fields(before, after)
    if before.literal != after.literal and before.opcode == after.opcode != "parameter":
        is_known = ELIDED not in (before.literal, after.literal)
        fields += ("literal",) * (is_known and plain_literal(before.literal) != plain_literal(after.literal))
    if tuple([head_of[operand] for operand in before.operands]) != after.operands:
        fields += ("operands",)
    if (before.control or after.control) and {head_of[other] for other in before.control} != {*after.control}:
        fields += ("control",)
    if (before.callees or after.callees) and not _calls_the_same(matching, before, after):
        fields += ("calls",)
    return fields


def _own_fields(before: Instruction, after: Instruction) -> tuple[str, ...]:
    fields = ["opcode"] if before.opcode != after.opcode else []
    shapes = plain_shape(before.shape), plain_shape(after.shape)
    if shapes[0] != shapes[1]:
        fields.append("layout" if without_layout(shapes[0]) == without_layout(shapes[1]) else "shape")
    old, new = (dict(plain_attributes(tuple(each.attributes.items()))) for each in (before, after))
    return (*fields, *(key for key in old | new if old.get(key) != new.get(key)))


def _calls_the_same(matching: Matching, before: Instruction, after: Instruction) -> bool:
    """A change inside a callee is reported there, and not again at its caller."""
    return len(before.callees) == len(after.callees) and all(
        matching.computations.get(old) == new or matching.base.computations[old] == matching.head.computations[new]
        for old, new in zip(callees_in_order(before), callees_in_order(after), strict=True)
    )


def _moved_roots(matching: Matching) -> dict[int, tuple[str, ...]]:
    """A root that was added or removed is reported already."""
    moved: dict[int, tuple[str, ...]] = {}
    for old, new in matching.computations.items():
        before, after = matching.base.module.computations[old].root, matching.head.module.computations[new].root
        if matching.head_of[before] not in (after, UNMATCHED) and matching.base_of[after] != UNMATCHED:
            moved[matching.base_of[after]] = ("root",)
    return moved


def _moved_parameters(matching: Matching) -> dict[int, tuple[str, ...]]:
    """Those that changed places. Numbers that only shift, to make room for a new parameter, are no change."""
    numbers = defaultdict(list)
    for old, (before, new) in enumerate(zip(matching.base.instructions, matching.head_of, strict=True)):
        if before.opcode == "parameter" and new != UNMATCHED:
            after = matching.head.instructions[new]
            numbers[before.computation].append((number(before.literal, 0), number(after.literal, 0), old))
    moved: dict[int, tuple[str, ...]] = {}
    for parameters in numbers.values():
        parameters.sort()
        kept = _longest_rising([after for _, after, _ in parameters])
        moved |= {old: ("parameter",) for place, (_, _, old) in enumerate(parameters) if place not in kept}
    return moved


def _longest_rising(values: list[int]) -> set[int]:
    ends: list[int] = []
    previous = []
    for place, value in enumerate(values):
        length = bisect_left(ends, value + 1, key=values.__getitem__)
        previous.append(ends[length - 1] if length else UNMATCHED)
        ends[length : length + 1] = [place]
    kept, place = set(), ends[-1]
    while place != UNMATCHED:
        kept.add(place)
        place = previous[place]
    return kept


def _edges_only_in(module: Module, other: Module, partners: list[int], users: list[int]) -> list[tuple[int, int]]:
    edges = []
    for user in sorted(users):
        kept = Counter(() if partners[user] == UNMATCHED else other.instructions[partners[user]].operands)
        for operand in module.instructions[user].operands:
            kept[partners[operand]] -= 1
            if kept[partners[operand]] < 0:
                edges.append((operand, user))
    return edges
