"""The most memory that is live at once, if instructions run in the order listed and nothing is reused in place."""

from itertools import accumulate

from graphs.hlo.costs.traffic import result_bytes
from graphs.hlo.model import Module
from graphs.hlo.opcodes import BOOKKEEPING
from graphs.hlo.shapes import Shape

# A loop works in its operand's buffers.
ALIASES = (BOOKKEEPING | {"while"}) - {"constant"}


def peak_bytes(module: Module, shapes: list[Shape]) -> int:
    peaks = [0] * len(module.computations)
    for place, inlined in enumerate(module.inlined):
        if not inlined:
            peaks[place] = _peak(module, place, shapes, peaks)
    members = module.computations[module.entry].members
    arguments = sum(shapes[index].bytes for index in members if module.plain_opcodes[index] == "parameter")
    return min(arguments + peaks[module.entry], 2**63 - 1)


def _peak(module: Module, place: int, shapes: list[Shape], peaks: list[int]) -> int:
    computation = module.computations[place]
    start, count = computation.start, len(computation.members)
    last_use = [0] * count
    last_use[computation.root - start] = count - 1
    growth = [0] * (count + 1)
    for step in reversed(range(count)):
        instruction = module.instructions[start + step]
        until = last_use[step] or step
        if module.plain_opcodes[start + step] in ALIASES:
            operands_until = until
        else:
            operands_until = step
            size = result_bytes(instruction.opcode, shapes[start + step])
            growth[step] += size
            growth[until + 1] -= size
        if instruction.callees:
            inside = max(peaks[callee] for callee in instruction.callees)
            growth[step] += inside
            growth[step + 1] -= inside
        for operand in instruction.operands:
            if last_use[operand - start] < operands_until:
                last_use[operand - start] = operands_until
    return max(accumulate(growth))
