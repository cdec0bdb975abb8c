"""From a matching to what was added, removed and changed."""

from bisect import bisect_left
from collections import Counter

import numpy as np

from graphs.hlo.attributes import number
from graphs.hlo.columns import Places, chosen
from graphs.hlo.diff.changes import UNMATCHED, Change, Changes
from graphs.hlo.diff.labels import Body, Side, callees_in_order, hash_rows, plain_attributes, plain_literal, plain_shape
from graphs.hlo.diff.matching import Matching
from graphs.hlo.model import ELIDED, Instruction, Module
from graphs.hlo.shapes import without_layout


def compare(base: Module, head: Module) -> Changes:
    matching = Matching(Side(base), Side(head))
    head_of, base_of = matching.head_of, matching.base_of
    added, removed = (chosen(np.array(partners) == UNMATCHED) for partners in (base_of, head_of))
    suspects = _suspects(matching)
    positional = _moved_roots(matching) | _moved_parameters(matching, suspects)
    changed = []
    for new in sorted({*suspects, *(head_of[old] for old in positional)}):
        if fields := _fields(matching, base_of[new], new) + positional.get(base_of[new], ()):
            changed.append(Change(base_of[new], new, fields))
    rewired = [change for change in changed if "operands" in change.fields]
    added_edges = _edges_only_in(head, base, base_of, added + [change.head for change in rewired])
    removed_edges = _edges_only_in(base, head, head_of, removed + [change.base for change in rewired])
    return Changes(base, head, head_of, base_of, added, removed, changed, added_edges, removed_edges)


def _suspects(matching: Matching) -> list[int]:
    """The head's instructions that may differ from their partners. Nearly all others cannot, and hashes show it."""
    base, head, base_of = matching.base, matching.head, np.array(matching.base_of)

    def wiring(side: Side, names: Places) -> Places:
        edges = side.module.edges
        return hash_rows(edges.users, names[edges.used], edges.slots, len(side.instructions))

    differs = np.array(base.labels)[base_of] != np.array(head.labels)
    differs |= wiring(base, np.array(matching.head_of))[base_of] != wiring(head, np.arange(len(base_of)))
    # A label leaves out control edges, a parameter's number and a long literal.
    differs |= [
        before.literal != after.literal or bool(before.control or after.control)
        for before, after in zip(map(base.instructions.__getitem__, matching.base_of), head.instructions, strict=True)
    ]
    return chosen(differs & (base_of != UNMATCHED))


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


def _moved_parameters(matching: Matching, suspects: list[int]) -> dict[int, tuple[str, ...]]:
    """Those that changed places. Numbers that only shift, to make room for a new parameter, are no change."""
    base, head, head_of = matching.base.instructions, matching.head.instructions, matching.head_of
    pairs = ((base[matching.base_of[new]], head[new]) for new in suspects)
    renumbered = {old.computation for old, new in pairs if old.opcode == "parameter" and old.literal != new.literal}
    moved: dict[int, tuple[str, ...]] = {}
    for place in renumbered:
        parameters = sorted(
            (number(base[old].literal, 0), number(head[head_of[old]].literal, 0), old)
            for old in Body(matching.base, place).parameters
            if head_of[old] != UNMATCHED
        )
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
