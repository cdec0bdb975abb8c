"""A computation as a tree in which no group has many parts: scopes, families of like scopes, and runs of steps."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil

import numpy as np
from numpy.typing import NDArray

from graphs.hlo.model import Module
from graphs.hlo.opcodes import BOOKKEEPING, CONTROL_FLOW
from graphs.hlo.scopes import Scope, scope_name
from hearth.units import plural

MOST_PARTS = 20
RUNS = 10
LARGEST_VALUE = 2**62
MANY_SCOPES = 8
GROUP_ID = re.compile(r"(?:in:(.+?):)?scope:")
DIGITS = re.compile(r"\d{1,18}")
# JAX puts these around every loop's body, and they say nothing that "while" has not.
PLUMBING = frozenset({"body", "cond", "closed_call"})


@dataclass(eq=False)
class Group:
    id: str
    title: str
    parts: list["Part"]
    scope: Scope | None = None  # where it is exactly one scope
    count: str = ""  # of what it stands for, where that is not just steps
    parent: "Group | None" = field(default=None, repr=False)

    @cached_property
    def steps(self) -> list[int]:
        return [step for part in self.parts for step in steps_of(part)]

    def lineage(self) -> list["Group"]:
        """From the top down to itself."""
        return [*(self.parent.lineage() if self.parent else []), self]


Part = Group | int


def steps_of(part: Part) -> list[int]:
    return part.steps if isinstance(part, Group) else [part]


def scope_select(scope: Scope) -> str:
    return "scope:" + "/".join(scope)


def is_group(select: str) -> bool:
    return GROUP_ID.match(select) is not None


def owner_of(group_id: str) -> str:
    """The name of the computation whose outline holds the group; empty for the entry."""
    found = GROUP_ID.match(group_id)
    return (found[1] or "") if found else ""


class Outline:
    """A step is an instruction that does work. Loops, branches and calls are entered where scopes tell them apart."""

    def __init__(self, module: Module, computation: int) -> None:
        self.module = module
        self.name = "" if computation == module.entry else module.computations[computation].name
        self.roots = [computation]
        if module.partial and computation == module.entry:  # what called the others may be cut off
            self.roots = [place for place, callers in enumerate(module.callers) if not callers or place == computation]
        self.computations = list(self.roots)
        self.entered: set[int] = set()
        self.steps = list(self._find_steps()) or [module.computations[computation].root]
        self.groups: dict[str, Group] = {}
        self._sums: dict[tuple[str, str], float] = {}

    @cached_property
    def top(self) -> Group:
        by_scope: dict[Scope, list[int]] = defaultdict(list)
        for step in self.steps:
            by_scope[self.module.scopes[step]].append(step)
        return self._scope_group((), "", by_scope)

    def find(self, group_id: str) -> Group | None:
        return self.groups.get(group_id) if self.top else None

    def cost(self, part: Part, metric: str) -> float:
        """With no metric, each step costs one."""
        if not metric:
            return len(steps_of(part))
        if not isinstance(part, Group):
            return float(self.step_costs[metric][part])
        if (part.id, metric) not in self._sums:
            self._sums[part.id, metric] = float(self.step_costs[metric][part.steps].sum())
        return self._sums[part.id, metric]

    @cached_property
    def links(self) -> NDArray[np.int64]:
        """A row of maker, user and bytes per value that passes between steps, through any tuples and parameters."""
        module, is_step = self.module, set(self.steps)
        makers: dict[int, Sequence[int]] = {}
        elements: dict[int, dict[str, int]] = {}  # of a tuple, and of what only passes one on
        links: list[int] = []
        for place in self.computations:
            callers = [caller for caller in module.callers[place] if caller in self.entered]
            for index in module.computations[place].members:
                instruction, opcode = module.instructions[index], module.plain_opcodes[index]
                operands = instruction.operands
                if index in is_step:
                    for operand in operands:
                        for maker in makers[operand]:
                            links += maker, index
                    makers[index] = (index,)
                elif opcode == "parameter":
                    makers[index] = callers[:1]
                elif len(operands) == 1 and opcode != "tuple":
                    source = elements.get(operands[0], {}).get(instruction.attributes.get("index", ""), operands[0])
                    makers[index] = makers[source]
                    if source in elements:
                        elements[index] = elements[source]
                else:
                    makers[index] = list(dict.fromkeys(each for one in operands for each in makers[one][:MOST_PARTS]))
                    elements[index] = {str(slot): operand for slot, operand in enumerate(operands)}
        pairs = np.array(links, np.int64).reshape(-1, 2)
        return np.column_stack([pairs, np.minimum(module.sizes[pairs[:, 0]], LARGEST_VALUE).astype(np.int64)])

    @cached_property
    def step_costs(self) -> dict[str, NDArray[np.float64]]:
        entered = np.zeros(len(self.module.instructions), bool)
        entered[list(self.entered)] = True
        return {
            name: np.where(entered, each.self_values, each.total_values) for name, each in self.module.metrics.items()
        }

    def _find_steps(self) -> Iterator[int]:
        module, has_scopes = self.module, len(self.module.scope_table) > 1
        for place in self.computations:
            for index in module.computations[place].members:
                opcode = module.plain_opcodes[index]
                if opcode not in BOOKKEEPING:
                    yield index
                if opcode in CONTROL_FLOW and has_scopes:
                    callees = module.instructions[index].callees
                    if all(len(module.callers[callee]) == 1 and callee != module.entry for callee in callees):
                        self.entered.add(index)
                        self.computations += callees

    def _scope_group(self, scope: Scope, title: str, by_scope: dict[Scope, list[int]]) -> Group:
        name = (f"in:{self.name}:" if self.name else "") + scope_select(scope)
        own: list[int] = []
        children: dict[Scope, dict[Scope, list[int]]] = defaultdict(dict)
        for inner, steps in by_scope.items():
            depth = next((at for at in range(len(scope), len(inner)) if inner[at] not in PLUMBING), None)
            if depth is None:
                own += steps
            else:
                children[inner[: depth + 1]][inner] = steps
        if len(children) == 1 and not own:
            [(child, inside)] = children.items()
            group = self._scope_group(child, f"{title}/{child[-1]}".lstrip("/"), inside)
            self.groups[name] = group
            return group
        parts = self._families(
            name, [self._scope_group(child, child[-1], inside) for child, inside in children.items()]
        )
        own.sort()
        if parts and len(own) > 1:
            rest = f"rest of {scope[-1]}" if scope else scope_name(scope)
            parts.append(self._group(f"{name}#rest", rest, self._runs(f"{name}#rest", list(own))))
        else:
            parts += own
        group = self._group(name, title, self._runs(name, parts))
        group.scope = scope
        return group

    def _families(self, name: str, scopes: list[Group]) -> list[Part]:
        """Repeated layers differ only in their numbers."""
        if len(scopes) <= MANY_SCOPES:
            return list(scopes)
        families: dict[str, list[Group]] = defaultdict(list)
        for group in scopes:
            families[DIGITS.sub("*", group.title)].append(group)
        parts: list[Part] = []
        for pattern, members in families.items():
            members.sort(key=lambda group: list(map(int, DIGITS.findall(group.title))))
            if len(members) > 2:
                family = f"{name}#like:{pattern}"
                parts.append(
                    self._group(family, pattern, self._runs(family, list(members)), plural(len(members), "scope"))
                )
            else:
                parts += members
        return parts

    def _runs(self, name: str, parts: list[Part]) -> list[Part]:
        if len(parts) <= MOST_PARTS:
            return parts
        size = ceil(len(parts) / min(RUNS, ceil(2 * len(parts) / MOST_PARTS)))
        runs: list[Part] = []
        for start in range(0, len(parts), size):
            run, run_id = parts[start : start + size], f"{name}#{start}"
            ends = (
                part.title if isinstance(part, Group) else self.module.instructions[part].name
                for part in (run[0], run[-1])
            )
            count = plural(len(run), "scope") if isinstance(run[0], Group) else ""
            runs.append(
                self._group(run_id, " … ".join(ends), self._runs(run_id, run), count) if len(run) > 1 else run[0]
            )
        return runs

    def _group(self, group_id: str, title: str, parts: list[Part], count: str = "") -> Group:
        while group_id in self.groups:  # a scope's own name may hold a "#"
            group_id += "#"
        group = self.groups[group_id] = Group(group_id, title, parts, count=count)
        for part in parts:
            if isinstance(part, Group):
                part.parent = group
        return group
