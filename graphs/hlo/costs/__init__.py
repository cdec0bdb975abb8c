"""Estimates of work and memory, from shapes alone, by the rules of XLA's own cost analysis."""

import numpy as np

from graphs.hlo.costs.arithmetic import arithmetic, library_flops, repeats
from graphs.hlo.costs.loops import trip_count
from graphs.hlo.costs.memory import peak_bytes
from graphs.hlo.costs.traffic import traffic
from graphs.hlo.model import Metric, Module
from graphs.hlo.opcodes import CONTROL_FLOW
from graphs.hlo.shapes import Shape, parse_shape

# Nested loops multiply, and past this a figure would stop being finite.
MOST = 1e60
Weights = dict[int, list[float]]  # per instruction that calls, how often it runs each of its callees


def add_costs(module: Module) -> None:
    instructions, opcodes = module.instructions, module.plain_opcodes
    shapes = [parse_shape(instruction.shape) for instruction in instructions]
    flops, transcendentals = arithmetic(module, shapes)
    moved = traffic(module, shapes)
    module.trips = {index: trip_count(module, index) for index, opcode in enumerate(opcodes) if opcode == "while"}
    module.peak_bytes = peak_bytes(module, shapes)

    once, looped = _weights(module, shapes)
    # What a fusion or a reducer does inside stays in registers.
    steps = {index: weights for index, weights in once.items() if opcodes[index] in CONTROL_FLOW}
    looped_steps = {index: looped[index] for index in steps}
    module.once = {
        "flops": _Sums(module, flops, once).whole,
        "transcendentals": _Sums(module, transcendentals, once).whole,
        "bytes": _Sums(module, moved, steps).whole,
    }
    for index, opcode in enumerate(opcodes):
        if opcode == "custom-call":
            flops[index] = library_flops(instructions[index], shapes[index], shapes)
    module.metrics = {
        "flops": _Sums(module, flops, looped).metric("FLOPs", "flops"),
        "bytes": _Sums(module, moved, looped_steps).metric("Bytes accessed", "bytes"),
    }
    module.runs = _runs(module, looped)


def _weights(module: Module, shapes: list[Shape]) -> tuple[Weights, Weights]:
    """With each loop run once, and with its known trips."""
    once = {
        index: repeats(instruction, shapes[index], shapes)
        for index, instruction in enumerate(module.instructions)
        if instruction.callees
    }
    looped = dict(once)
    for index, trips in module.trips.items():
        if trips is not None and index in once:
            looped[index] = [float(trips)] * len(once[index])
    return once, looped


def _runs(module: Module, weights: Weights) -> list[float]:
    runs = [0.0] * len(module.computations)
    runs[module.entry] = 1.0
    for index in reversed(weights):
        caller = module.instructions[index]
        for callee, weight in zip(caller.callees, weights[index], strict=True):
            runs[callee] = min(runs[callee] + runs[caller.computation] * weight, MOST)
    return runs


class _Sums:
    """One figure, added up the call graph. A conditional counts its heaviest branch."""

    def __init__(self, module: Module, own: list[float], weights: Weights) -> None:
        self.module, self.own, self.weights = module, own, dict(weights)
        self.with_callees = list(own)
        self.sums: dict[int, float] = {}
        for index, shares in weights.items():
            parts = [self._sum(callee) for callee in module.instructions[index].callees]
            if module.plain_opcodes[index] == "conditional":
                heaviest = parts.index(max(parts))
                shares = self.weights[index] = [float(branch == heaviest) for branch in range(len(parts))]
            self.with_callees[index] += min(sum(part * share for part, share in zip(parts, shares, strict=True)), MOST)
        self.whole = self._sum(module.entry)

    def _sum(self, place: int) -> float:
        if place not in self.sums:
            computation = self.module.computations[place]
            self.sums[place] = sum(self.with_callees[computation.start : computation.stop])
        return self.sums[place]

    def metric(self, label: str, unit: str) -> Metric:
        """A reducer's work counts as its caller's own. So does a shared function's, which has no one scope."""
        module, own = self.module, np.array(self.own)
        open_weights = {}
        for index, shares in self.weights.items():
            is_open = module.plain_opcodes[index] in CONTROL_FLOW or module.plain_opcodes[index] == "fusion"
            if is_open and all(len(module.callers[callee]) == 1 for callee in module.instructions[index].callees):
                open_weights[index] = shares
            else:
                own[index] = self.with_callees[index]
        sizes = [len(computation.members) for computation in module.computations]
        self_values = own * np.repeat(_runs(module, open_weights), sizes)
        total_values = np.array(self.with_callees) * np.repeat(_runs(module, self.weights), sizes)
        return Metric(label, unit, True, self_values, total_values)
