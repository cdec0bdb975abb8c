"""XLA gives no metadata to much that it makes itself, such as copies. Each borrows that of a neighbour."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from graphs.hlo.model import Module

UNKNOWN = -1


def find_origins(module: "Module") -> list[int]:
    """In order of trust: its own, its fused root's, its first user's, its operand's, then its caller's."""
    instructions = module.instructions
    # A parameter's op_name is an argument's name, and a reducer's is a bare primitive: neither is a place.
    origins = [
        index
        if instruction.frame >= 0 or ("/" in instruction.op_name and instruction.opcode != "parameter")
        else UNKNOWN
        for index, instruction in enumerate(instructions)
    ]
    if max(origins) == UNKNOWN:
        return list(range(len(instructions)))
    for computation in module.computations:
        unknown = [index for index in computation.members if origins[index] == UNKNOWN]
        for index in unknown:
            if instructions[index].opcode == "fusion" and instructions[index].callees:
                origins[index] = origins[module.computations[instructions[index].callees[0]].root]
        for index in reversed(computation.members) if unknown else ():
            if origins[index] != UNKNOWN:
                for operand in instructions[index].operands:
                    if origins[operand] == UNKNOWN:
                        origins[operand] = origins[index]
        for index in unknown:
            if origins[index] == UNKNOWN and instructions[index].opcode != "tuple":
                known = (origins[operand] for operand in instructions[index].operands if origins[operand] != UNKNOWN)
                origins[index] = next(known, UNKNOWN)
    for computation, callers in zip(reversed(module.computations), reversed(module.callers), strict=True):
        for index in computation.members:
            if origins[index] == UNKNOWN:
                origins[index] = origins[callers[0]] if callers else index
    return origins
