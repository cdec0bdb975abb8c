"""Pairs the instructions of two computations: first those that only one partner fits, then outwards from those."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import filterfalse, repeat
from typing import NamedTuple

from graphs.hlo.diff.labels import Body
from graphs.hlo.shapes import parse_shape

WIDEST_COMPARED = 32  # a user with more operands is told by its label alone, or wide tuples would be quadratic
OPERAND, USER = 0, 1
# These differ from all else in kind, so one never counts as another opcode's new form.
OWN_KIND = frozenset({"parameter", "constant", "tuple", "get-tuple-element"})
Groups = dict[tuple[Hashable, int, int], list[int]]  # by key, side and slot


class Half:
    """One computation within one attempt at pairing."""

    def __init__(self, body: Body, inputs: Sequence[int] | Mapping[int, int]) -> None:
        self.body, self.inputs = body, inputs
        self.instructions, self.labels, self.edges = body.instructions, body.side.labels, body.side.module.edges
        self.pairs: dict[int, int] = {}  # per paired instruction, the base's of the pair
        self._free: Sequence[int] = body.members

    def free(self) -> Sequence[int]:
        self._free = list(filterfalse(self.pairs.__contains__, self._free))
        return self._free

    def unique(self, key: "Key") -> dict[Hashable, int]:
        """The free instructions that share their key with no other."""
        free = self.free()
        keys = list(map(key, repeat(self), free))
        found = zip(dict(zip(keys, free, strict=True)).items(), Counter(keys).values(), strict=True)
        return {each: index for (each, index), count in found if count == 1 and each is not None}

    def free_neighbours(self, index: int, step: "Step") -> Groups:
        groups: Groups = {}
        pairs = self.pairs
        for slot, operand in enumerate(self.instructions[index].operands):
            if operand not in pairs:
                groups.setdefault((step.operand(self, operand), OPERAND, slot * step.by_slot), []).append(operand)
        for user, slot in self.edges.uses_of(index):
            if user not in pairs:
                groups.setdefault((step.user(self, user), USER, slot * step.by_slot), []).append(user)
        return groups

    def made_from(self, index: int) -> Hashable:
        operands = self.instructions[index].operands[:WIDEST_COMPARED]
        return (self.labels[index], *[self.pairs.get(operand, self.inputs[operand]) for operand in operands])

    def context(self, index: int) -> Hashable:
        return self.inputs[index], self.body.outputs[index]

    def opcode(self, index: int) -> str:
        return self.instructions[index].opcode

    def named(self, index: int, key: Hashable) -> Hashable:
        return (op_name, key) if (op_name := self.instructions[index].op_name) else None

    def role(self, index: int) -> Hashable:
        instruction = self.instructions[index]
        if instruction.callees or instruction.opcode in OWN_KIND:
            return None
        return parse_shape(instruction.shape).dimensions, len(instruction.operands)


Key = Callable[[Half, int], Hashable]  # None never pairs


class Step(NamedTuple):
    """How the free neighbours of a pair are told apart."""

    operand: Key
    user: Key
    by_slot: bool = True
    takes_ties: bool = False


def _both(key: Key, *, by_slot: bool = True, takes_ties: bool = False) -> Step:
    return Step(key, key, by_slot, takes_ties)


def by_label(half: Half, index: int) -> Hashable:
    return half.labels[index]


def by_inputs(half: Half, index: int) -> Hashable:
    return half.inputs[index]


def by_outputs(half: Half, index: int) -> Hashable:
    return half.body.outputs[index]


def by_own_label(half: Half, index: int) -> Hashable:
    return half.body.side.own[index]


def by_name_and_label(half: Half, index: int) -> Hashable:
    return half.named(index, half.labels[index])


def by_name_and_opcode(half: Half, index: int) -> Hashable:
    return half.named(index, half.opcode(index))


# The surest first. A later step runs only when no earlier one has anything left to do.
STEPS = (
    Step(by_inputs, Half.made_from),
    _both(by_outputs),
    _both(by_label),
    _both(by_label, by_slot=False),
    _both(Half.context, takes_ties=True),
    _both(by_own_label),
    _both(by_name_and_opcode, by_slot=False),
    _both(Half.opcode),
    _both(by_label, takes_ties=True),
    _both(Half.role),
)
SURE, SAME_LABEL, SAME_OPCODE, ANY = 1, 5, 9, len(STEPS)


class Pairing:
    def __init__(self, base: Body, head: Body, *, numbered: bool) -> None:
        self.base, self.head = (
            Half(body, body.side.inputs if numbered else body.unnumbered_inputs) for body in (base, head)
        )
        self.partners: dict[int, int] = {}  # from base to head
        self.most = min(len(base.members), len(head.members))
        self.queues: list[deque[int]] = [deque() for _ in STEPS]

    @property
    def is_done(self) -> bool:
        return len(self.partners) == self.most

    def pair(self, old: int, new: int) -> bool:
        if old in self.partners or new in self.head.pairs:
            return False
        self.partners[old] = new
        self.base.pairs[old] = self.head.pairs[new] = old
        self.queues[0].append(old)
        return True

    def anchor(self, key: Key, steps: int) -> None:
        """Pairs the free instructions whose key is unique on each side, then spreads by the first `steps` steps."""
        if not self.is_done:
            waiting = self.head.unique(key)
            for each, old in self.base.unique(key).items():
                if each in waiting:
                    self.pair(old, waiting[each])
            self.spread(steps)

    def break_ties(self, key: Key, steps: int) -> None:
        """One at a time, users first, since each choice settles others."""
        if not self.is_done:
            waiting = defaultdict(list)
            for new in self.head.free():
                waiting[key(self.head, new)].append(new)
            waiting.pop(None, None)
            for old in reversed(self.base.free()):
                candidates = waiting.get(key(self.base, old), [])
                while candidates and old not in self.partners:
                    if self.pair(old, candidates.pop()):
                        self.spread(steps)

    def spread(self, steps: int) -> None:
        level = 0
        while level < steps and not self.is_done:
            if not self.queues[level]:
                level += 1
            elif self._step(self.queues[level].popleft(), level):
                level = 0

    def _step(self, old: int, level: int) -> bool:
        step = STEPS[level]
        before = self.base.free_neighbours(old, step)
        after = before and self.head.free_neighbours(self.partners[old], step)
        if not after:
            return False
        paired = 0
        for group, first in before.items():
            second = after.get(group, ())
            if group[0] is not None and (step.takes_ties or len(first) == len(second) == 1):
                paired += sum(map(self.pair, first, second))
        if level + 1 < len(STEPS) and paired < sum(map(len, before.values())):
            self.queues[level + 1].append(old)
        return paired > 0

    def cost(self) -> int:
        """How many instructions would be reported."""
        base, head, partners = self.base, self.head, self.partners
        changed = sum(
            base.labels[old] != head.labels[new]
            or tuple(map(partners.get, base.instructions[old].operands)) != head.instructions[new].operands
            for old, new in partners.items()
        )
        return changed + len(base.body.members) + len(head.body.members) - 2 * len(partners)


def least_cost(base: Body, head: Body) -> int:
    """No pairing reports fewer: the labels that one side has and the other lacks."""
    old, new = (Counter(body.side.labels[body.members.start : body.members.stop]) for body in (base, head))
    return max((old - new).total(), (new - old).total())
