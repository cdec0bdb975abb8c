"""Pairs the instructions of two computations: first those that only one partner fits, then outwards from those."""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from graphs.hlo.diff.labels import Body
from graphs.hlo.shapes import parse_shape

WIDEST_COMPARED = 32  # a user with more operands is told by its label alone, or wide tuples would be quadratic
OPERAND, USER = 0, 1
# These differ from all else in kind, so one never counts as another opcode's new form.
OWN_KIND = frozenset({"parameter", "constant", "tuple", "get-tuple-element"})


class Half:
    """One computation within one attempt at pairing."""

    def __init__(self, body: Body, inputs: Sequence[int] | Mapping[int, int]) -> None:
        self.body, self.inputs = body, inputs
        self.instructions, self.labels = body.instructions, body.side.labels
        self.pairs: dict[int, int] = {}  # per paired instruction, the base's of the pair

    def free(self) -> list[int]:
        return [index for index in self.body.members if index not in self.pairs]

    def free_neighbours(self, index: int) -> list[tuple[int, int, int]]:
        """Each with its side and slot."""
        pairs, operands = self.pairs, self.instructions[index].operands
        found = [(operand, OPERAND, slot) for slot, operand in enumerate(operands) if operand not in pairs]
        return found + [(user, USER, slot) for user, slot in self.body.uses[index] if user not in pairs]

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
        self.queues: list[deque[int]] = [deque() for _ in STEPS]

    @property
    def is_done(self) -> bool:
        return len(self.partners) == min(len(self.base.body.members), len(self.head.body.members))

    def pair(self, old: int, new: int) -> bool:
        if old in self.partners or new in self.head.pairs:
            return False
        self.partners[old] = new
        self.base.pairs[old] = self.head.pairs[new] = old
        self.queues[0].append(old)
        return True

    def follow_roots(self) -> None:
        """For computations with one skeleton, where each slot holds the same thing."""
        pending = [(self.base.body.root, self.head.body.root)]
        while pending:
            old, new = pending.pop()
            if self.pair(old, new):
                pending += zip(self.base.instructions[old].operands, self.head.instructions[new].operands, strict=False)

    def anchor(self, key: Key, steps: int) -> None:
        """Pairs the free instructions whose key is unique on each side, then spreads by the first `steps` steps."""
        if not self.is_done:
            old, new = (_grouped((key(half, index), index) for index in half.free()) for half in (self.base, self.head))
            for first, second in _agreeing(old, new, takes_ties=False):
                self.pair(first, second)
            self.spread(steps)

    def break_ties(self, key: Key, steps: int) -> None:
        """One at a time, users first, since each choice settles others."""
        if not self.is_done:
            waiting = _grouped((key(self.head, index), index) for index in self.head.free())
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
        first = self.base.free_neighbours(old)
        second = first and self.head.free_neighbours(self.partners[old])
        if not second:
            return False
        step = STEPS[level]
        groups = []
        for half, neighbours in ((self.base, first), (self.head, second)):
            keyed = []
            for index, side, slot in neighbours:
                key = (step.user if side == USER else step.operand)(half, index)
                keyed.append((key if key is None else (side, slot * step.by_slot, key), index))
            groups.append(_grouped(keyed))
        paired = [self.pair(*pair) for pair in _agreeing(groups[0], groups[1], takes_ties=step.takes_ties)]
        if level + 1 < len(STEPS):
            self.queues[level + 1].append(old)
        return any(paired)

    def cost(self) -> int:
        """How many instructions would be reported."""
        base, head, partners = self.base, self.head, self.partners
        changed = sum(
            base.labels[old] != head.labels[new]
            or tuple(map(partners.get, base.instructions[old].operands)) != head.instructions[new].operands
            for old, new in partners.items()
        )
        return changed + len(base.body.members) + len(head.body.members) - 2 * len(partners)


def _grouped(keyed: Iterable[tuple[Hashable, int]]) -> dict[Hashable, list[int]]:
    groups: dict[Hashable, list[int]] = {}
    for key, index in keyed:
        groups.setdefault(key, []).append(index)
    groups.pop(None, None)
    return groups


def _agreeing(
    old: dict[Hashable, list[int]], new: dict[Hashable, list[int]], *, takes_ties: bool
) -> Iterator[tuple[int, int]]:
    for key, first in old.items():
        second = new.get(key, ())
        if takes_ties or len(first) == len(second) == 1:
            yield from zip(first, second, strict=False)


def least_cost(base: Body, head: Body) -> int:
    """No pairing reports fewer: the labels that one side has and the other lacks."""
    old, new = (Counter(body.side.labels[body.members.start : body.members.stop]) for body in (base, head))
    return max((old - new).total(), (new - old).total())
