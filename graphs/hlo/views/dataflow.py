"""Which instructions a view holds. As in XLA's drawings, constants and tuple elements fold into their users."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from graphs.hlo.model import Module
from graphs.queries import Digraph, neighbourhood

MOST_NEIGHBOURS = 16


class Use(NamedTuple):
    number: int | None  # of the operand; None where a drawing does not say
    operand: int
    source: int | None  # the box that the value comes from; None for a constant


class Dataflow:
    """One computation. Those in `kept` are boxes whatever they are."""

    def __init__(self, module: Module, computation: int, *, full: bool = False, kept: tuple[int, ...] = ()) -> None:
        self.module, self.full, self.kept = module, full, kept
        self.computation = module.computations[computation]
        self.folds = not full and not module.operand_numbers  # XLA's drawing is folded already

    def boxes(self) -> list[int]:
        return [index for index in self.computation.members if not self.is_folded(index)]

    def is_folded(self, index: int) -> bool:
        if not self.folds or index == self.computation.root or index in self.kept:
            return False
        instruction = self.module.instructions[index]
        if self.module.plain_opcodes[index] == "get-tuple-element":
            foldable = len(instruction.operands) == 1 and self.module.plain_opcodes[instruction.operands[0]] not in (
                "get-tuple-element",
                "constant",
            )
        else:
            foldable = self._is_constant(index)
        return foldable and not instruction.control and index not in self._control_successors and self._is_used(index)

    def uses(self, index: int) -> Iterator[Use]:
        instructions = self.module.instructions
        operands = instructions[index].operands
        numbers = self.module.operand_numbers.get(index) or range(len(operands))
        for number, operand in zip(numbers, operands, strict=True):
            if not self.is_folded(operand):
                yield Use(number, operand, operand)
            else:
                yield Use(number, operand, None if self._is_constant(operand) else instructions[operand].operands[0])

    def sources(self, index: int) -> list[int]:
        sources = (use.source for use in self.uses(index) if use.source is not None)
        return list(dict.fromkeys([*sources, *self.module.instructions[index].control]))

    def targets(self, index: int) -> list[int]:
        users = self.module.users
        through = (target for user in users[index] for target in (users[user] if self.is_folded(user) else [user]))
        return list(dict.fromkeys([*through, *self._control_successors.get(index, ())]))

    def around(self, centre: int, radius: int, limit: int | None) -> list[int]:
        """With a limit, the walk does not go on through a value that very many use, such as a loop's state."""

        def neighbours(index: int) -> list[int]:
            sides = self.sources(index), self.targets(index)
            if limit is None:
                return [*sides[0], *sides[1]]
            few = (side for side in sides if index == centre or len(side) <= MOST_NEIGHBOURS)
            return [other for side in few for other in side[:MOST_NEIGHBOURS]]

        return sorted(neighbourhood([centre], radius, neighbours, limit))

    def between(self, first: int, last: int, limit: int | None) -> tuple[list[int], int]:
        """The boxes on the paths, and how many there are before the limit, which keeps those near a shortest one."""
        instructions, start = self.module.instructions, min(first, last)
        span = range(start, max(first, last) + 1)
        edges = (
            (before - start, index - start)
            for index in span
            for before in (*instructions[index].operands, *instructions[index].control)
            if before >= start
        )
        graph = Digraph(len(span), edges)
        found = {span[node] for node in graph.between(0, len(span) - 1) if not self.is_folded(span[node])}
        if limit is None or len(found) <= limit:
            return sorted(found), len(found)
        path = [span[node] for node in graph.shortest_path(0, len(span) - 1) if span[node] in found]
        if len(path) > limit:
            return path[: limit // 2] + path[-limit // 2 :], len(found)
        near = neighbourhood(
            path,
            limit,
            lambda index: filter(found.__contains__, self.sources(index) + self.targets(index)),
            limit - len(path),
        )
        return sorted(near), len(found)

    def _is_constant(self, index: int) -> bool:
        instructions, opcodes = self.module.instructions, self.module.plain_opcodes
        operands = instructions[index].operands
        if (
            opcodes[index] == "broadcast"
            and len(operands) == 1
            and self.module.inlined[instructions[index].computation]
        ):
            is_scalar = "[]" in instructions[operands[0]].shape
            return opcodes[operands[0]] == "constant" and is_scalar and operands[0] not in self.kept
        return opcodes[index] == "constant" and not operands

    def _is_used(self, index: int) -> bool:
        return bool(self.module.users[index])

    @cached_property
    def _control_successors(self) -> dict[int, list[int]]:
        successors = defaultdict(list)
        for index in self.computation.members:
            for before in self.module.instructions[index].control:
                successors[before].append(index)
        return successors
