"""The bytes that one run of an instruction reads and writes."""

from functools import cache

from graphs.hlo.model import Module
from graphs.hlo.opcodes import BOOKKEEPING, CONTROL_FLOW
from graphs.hlo.shapes import Shape

READS_A_PART = frozenset({"slice", "dynamic-slice", "gather"})


def traffic(module: Module, shapes: list[Shape]) -> list[float]:
    sizes = [shape.bytes for shape in shapes]
    moved = [0.0] * len(sizes)
    fused = cache(lambda place: _fusion_traffic(module, place, sizes))
    for index, (instruction, opcode) in enumerate(zip(module.instructions, module.plain_opcodes, strict=True)):
        if opcode in BOOKKEEPING or opcode in CONTROL_FLOW:
            continue
        read = [sizes[operand] for operand in instruction.operands]
        written = result_bytes(instruction.opcode, shapes[index])
        if opcode == "fusion" and instruction.callees:
            moved[index] = fused(instruction.callees[0])
        elif opcode in READS_A_PART:
            moved[index] = 2 * written + sum(read[1:])
        elif opcode == "dynamic-update-slice":
            moved[index] = sum(read[1:2]) + sum(read[1:])
        elif opcode == "scatter":
            moved[index] = 2 * sum(read[len(read) // 2 + 1 :]) + sum(read[len(read) // 2 :])
        else:
            moved[index] = written + sum(read)
    return list(map(float, moved))


def result_bytes(opcode: str, shape: Shape) -> int:
    """The tuple that starts an asynchronous operation also holds its operands, which are not its result."""
    if opcode.endswith("-start") and opcode != "all-reduce-start" and len(shape.children) > 1:
        return shape.children[1].bytes
    return shape.bytes


def _fusion_traffic(module: Module, place: int, sizes: list[int]) -> int:
    """Its parameters, or the slices that it takes of them, and its results, or the slices that it updates in place."""
    instructions, computation = module.instructions, module.computations[place]
    # Per value, how much of it is read. Going backwards, its users come first.
    needed = dict.fromkeys(computation.members, 0)
    root = instructions[computation.root]
    moved = 0
    for result in root.operands if root.opcode == "tuple" else (computation.root,):
        made = instructions[result]
        made = instructions[made.operands[0]] if made.opcode == "bitcast" and made.operands else made
        in_place = made.opcode == "dynamic-update-slice" and len(made.operands) > 1
        moved += sizes[made.operands[1] if in_place else result]
    for index in reversed(computation.members):
        instruction = instructions[index]
        if instruction.opcode == "parameter":
            moved += min(needed[index], sizes[index])
        for slot, operand in enumerate(instruction.operands):
            if slot == 0 and instruction.opcode in READS_A_PART:
                needed[operand] += sizes[index]
            elif instruction.opcode == "bitcast" and index != computation.root:
                needed[operand] += needed[index]
            elif slot > 0 or instruction.opcode != "dynamic-update-slice":
                needed[operand] += sizes[operand]
    return moved
