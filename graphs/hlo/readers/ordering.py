"""For formats that refer by key and in any order: puts operands before users, and callees before callers."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from graphs.hlo.model import Computation, Instruction, Module
from hearth.errors import UnreadableInput
from hearth.reports import quoted


class Draft(NamedTuple):
    """Its instructions' operands, control predecessors and callees are keys, until `assemble` makes them places."""

    name: str
    instructions: dict[int, Instruction]
    root: int


def assemble(name: str, format_name: str, drafts: Mapping[int, Draft], entry: int) -> Module:
    """What is already in order keeps its order, since that may be a schedule."""
    if entry not in drafts:
        raise UnreadableInput("The module has no entry computation. Is the file cut off?")

    def callees(key: int) -> Iterable[int]:
        return [callee for instruction in drafts[key].instructions.values() for callee in instruction.callees]

    order = _in_order(drafts, callees, "computation")
    module = Module(name, format_name, [], [], order[entry])
    for key in order:
        _append(module, drafts[key], order)
    return module


def _append(module: Module, draft: Draft, computations: dict[int, int]) -> None:
    members, start = draft.instructions, len(module.instructions)
    if draft.root not in members:
        raise UnreadableInput(f"The computation {quoted(draft.name)} has no root instruction.")
    if len({instruction.name for instruction in members.values()}) < len(members):
        raise UnreadableInput(f"Two instructions of {quoted(draft.name)} have the same name.")
    places = _in_order(members, lambda key: members[key].operands + members[key].control, "instruction", start)
    for key in places:
        instruction = members[key]
        instruction.computation = len(module.computations)
        instruction.operands = tuple([places[operand] for operand in instruction.operands])
        if instruction.control or instruction.callees:
            instruction.control = tuple([places[other] for other in instruction.control])
            instruction.callees = tuple([computations[callee] for callee in instruction.callees])
        module.instructions.append(instruction)
    module.computations.append(Computation(draft.name, start, len(module.instructions), places[draft.root]))


def _in_order(
    items: Mapping[int, Draft | Instruction], needs: Callable[[int], Iterable[int]], noun: str, start: int = 0
) -> dict[int, int]:
    """Each key's place. Depth first with no recursion, since chains are thousands deep."""
    places: dict[int, int] = {}
    begun: set[int] = set()
    for first in items:
        path = [] if first in places else [(first, iter(needs(first)))]
        while path:
            key, remaining = path[-1]
            begun.add(key)
            for needed in remaining:
                if needed in places:
                    continue
                if needed in begun or needed not in items:
                    fault = "depends on itself" if needed in begun else f"refers to a missing {noun}"
                    raise UnreadableInput(f"The {noun} {quoted(items[key].name)} {fault}.")
                path.append((needed, iter(needs(needed))))
                break
            else:
                places[key] = start + len(places)
                path.pop()
    return places
