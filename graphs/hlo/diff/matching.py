"""Matches two modules, from their entries down through the computations that matched instructions call."""

from collections import defaultdict, deque
from collections.abc import Iterator

from graphs.hlo.diff import pairing as keys
from graphs.hlo.diff.changes import UNMATCHED
from graphs.hlo.diff.labels import Body, Side, callees_in_order
from graphs.hlo.diff.pairing import ANY, SAME_LABEL, SAME_OPCODE, SURE, Half, Pairing, least_cost
from graphs.hlo.shapes import parse_shape


class Matching:
    def __init__(self, base: Side, head: Side) -> None:
        self.base, self.head = base, head
        self.head_of = [UNMATCHED] * len(base.instructions)
        self.base_of = [UNMATCHED] * len(head.instructions)
        self.computations: dict[int, int] = {}
        self._taken: set[int] = set()
        self._descend(base.module.entry, head.module.entry)
        self._match_leftovers()

    def _descend(self, first: int, second: int) -> None:
        pending = deque([(first, second)])
        while pending:
            old, new = pending.popleft()
            if old in self.computations or new in self._taken:
                continue
            self.computations[old] = new
            self._taken.add(new)
            for before, after in self._partners(old, new).items():
                self.head_of[before], self.base_of[after] = after, before
                if self.base.instructions[before].callees:
                    called = map(callees_in_order, (self.base.instructions[before], self.head.instructions[after]))
                    for pair in zip(*called, strict=False):
                        # Where callers disagree on a shared computation's partner, an identical one wins.
                        is_same = self.base.computations[pair[0]] == self.head.computations[pair[1]]
                        (pending.appendleft if is_same else pending.append)((pair[0], pair[1]))

    def _partners(self, old: int, new: int) -> dict[int, int]:
        alike = self._alike(old, new) if self.base.makeups[old] == self.head.makeups[new] else {}
        if len(alike) == len(self.base.module.computations[old].members):
            return alike
        base, head = Body(self.base, old), Body(self.head, new)
        if not alike:
            return _best_pairing(base, head).partners
        pairing = Pairing(base, head, numbered=True)
        for pair in alike.items():
            pairing.pair(*pair)
        return _completed(pairing).partners

    def _alike(self, first: int, second: int) -> dict[int, int]:
        """All that two computations' roots use, if that is wired alike and differs at most in shapes and attributes."""
        base, head = self.base, self.head
        partners: dict[int, int] = {}
        pending = [(base.module.computations[first].root, head.module.computations[second].root)]
        for old, new in pending:
            if old in partners:
                if partners[old] != new:
                    return {}
                continue
            before, after = base.instructions[old], head.instructions[new]
            if base.inputs[old] != head.inputs[new] and base.outline(before) != head.outline(after):
                return {}
            partners[old] = new
            pending += zip(before.operands, after.operands, strict=False)
        return partners if len({*partners.values()}) == len(partners) else {}

    def _match_leftovers(self) -> None:
        """Computations that nothing calls: by content, then by name."""
        for by_name in (False, True):
            waiting: dict[object, list[int]] = defaultdict(list)
            for key, new in _uncalled(self.head, by_name=by_name):
                if new not in self._taken:
                    waiting[key].append(new)
            for key, old in _uncalled(self.base, by_name=by_name):
                if waiting[key] and old not in self.computations:
                    self._descend(old, waiting[key].pop())


def _uncalled(side: Side, *, by_name: bool) -> Iterator[tuple[object, int]]:
    for place, computation in enumerate(side.module.computations):
        if not side.module.callers[place]:
            yield computation.name if by_name else side.computations[place], place


def _best_pairing(base: Body, head: Body) -> Pairing:
    """Metadata gives the pairing that people expect among identical layers, unless structure finds a smaller one."""
    is_named = all(any(body.instructions[index].op_name for index in body.members) for body in (base, head))
    numbered = len(base.parameters) == len(head.parameters)
    attempts = [(True, numbered)] * is_named + [(False, True)] * numbered + [(False, False)]
    # In a large computation, another attempt is not worth a change or two.
    enough = least_cost(base, head) + min(len(base.members) // 1000, 2)
    tried: list[tuple[int, Pairing]] = []
    for uses_names, uses_numbers in attempts:
        pairing = Pairing(base, head, numbered=uses_numbers)
        if uses_names:
            pairing.anchor(keys.by_name_and_label, SURE)
        tried.append((_completed(pairing).cost(), pairing))
        if tried[-1][0] <= enough:
            break
    return min(tried, key=lambda attempt: attempt[0])[1]


def _completed(pairing: Pairing) -> Pairing:
    if pairing.is_done:
        return pairing
    pairing.anchor(keys.by_inputs, SURE)
    pairing.anchor(keys.by_outputs, SAME_LABEL)
    pairing.anchor(lambda half, index: half.body.side.surroundings[index], SAME_LABEL)
    pairing.break_ties(Half.context, SAME_LABEL)
    pairing.anchor(lambda half, index: half.opcode(index) if index == half.body.root else None, SAME_OPCODE)
    pairing.anchor(keys.by_name_and_opcode, SAME_OPCODE)
    pairing.anchor(keys.by_label, SAME_OPCODE)
    pairing.anchor(
        lambda half, index: (half.opcode(index), parse_shape(half.instructions[index].shape).dimensions), ANY
    )
    pairing.break_ties(_as_parameter, ANY)
    return pairing


def _as_parameter(half: Half, index: int) -> tuple[str] | None:
    return (half.instructions[index].literal,) if half.opcode(index) == "parameter" else None
