"""Which instructions a view holds. As in XLA's drawings, constants and tuple elements fold into their users."""

from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

from graphs.hlo.model import Module
from graphs.queries import Digraph, neighbourhood

MOST_NEIGHBOURS = 16


class Use(NamedTuple):
    number: int | None  # of the operand; None where a drawing does not say
    operand: int
    source: int | None  # the box that the value comes from; None for a constant


class Dataflow:
    """One computation."""

    def __init__(self, module: Module, computation: int) -> None:
        self.module, self.computation = module, module.computations[computation]
        self.full = False
        self.kept: tuple[int, ...] = ()
        self._control_successors: dict[int, list[int]] = defaultdict(list)
        for index in self.computation.members:
            for before in module.instructions[index].control:
                self._control_successors[before].append(index)

    def showing(self, *kept: int, full: bool) -> "Dataflow":
        """A copy in which those kept, or with `full` all, are boxes whatever they are."""
        flow = copy(self)
        flow.kept, flow.full = kept, full
        return flow

    def boxes(self) -> list[int]:
        return [index for index in self.computation.members if not self.is_folded(index)]

    def is_folded(self, index: int) -> bool:
        module, instruction = self.module, self.module.instructions[index]
        is_xlas_drawing = bool(module.operand_numbers)  # which is folded already
        if self.full or is_xlas_drawing or index == self.computation.root or index in self.kept:
            return False
        if instruction.control or index in self._control_successors or not module.edges.users_of(index):
            return False
        if module.plain_opcodes[index] == "get-tuple-element" and len(instruction.operands) == 1:
            return module.plain_opcodes[instruction.operands[0]] not in ("get-tuple-element", "constant")
        return self._is_constant(index)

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
        users = self.module.edges.users_of
        through = (target for user in users(index) for target in (users(user) if self.is_folded(user) else [user]))
        return list(dict.fromkeys([*through, *self._control_successors.get(index, ())]))

    def around(self, centre: int, radius: int, limit: int | None) -> list[int]:
        """With a limit, the walk does not go on through a value that very many use, such as a loop's state."""

        def neighbours(index: int) -> list[int]:
            sides = self.sources(index), self.targets(index)
            if limit is None:
                return [*sides[0], *sides[1]]
            few = (side for side in sides if index == centre or len(side) <= MOST_NEIGHBOURS)
            return [other for side in few for other in side[:MOST_NEIGHBOURS]]

        most = None if limit is None else max(limit, len(neighbours(centre)))
        return sorted(neighbourhood([centre], radius, neighbours, most))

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
