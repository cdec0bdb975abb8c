"""Estimates of work and memory, from shapes alone, by the rules of XLA's own cost analysis."""

import numpy as np

from graphs.hlo.columns import Floats, chosen, sums_at
from graphs.hlo.costs.arithmetic import arithmetic, library_flops, repeats
from graphs.hlo.costs.loops import trip_count
from graphs.hlo.costs.memory import peak_bytes
from graphs.hlo.costs.traffic import traffic
from graphs.hlo.model import Metric, Module
from graphs.hlo.opcodes import CONTROL_FLOW

# Nested loops multiply, and past this a figure would stop being finite.
MOST = 1e60
OPEN = CONTROL_FLOW | {"fusion"}  # what these call has costs of its own


def add_costs(module: Module) -> None:
    flops, transcendentals = arithmetic(module)
    moved = traffic(module)
    module.trips = {index: trip_count(module, index) for index in chosen(module.having({"while"}))}
    module.peak_bytes = peak_bytes(module)

    once, looped = _weights(module)
    # What a fusion or a reducer does inside stays in registers.
    is_step = module.having(CONTROL_FLOW)[module.calls.users]
    module.once = {
        "flops": _Sums(module, flops, once).whole,
        "transcendentals": _Sums(module, transcendentals, once).whole,
        "bytes": _Sums(module, moved, once * is_step).whole,
    }
    for index in chosen(module.having({"custom-call"})):
        flops[index] = library_flops(module.instructions[index], module.shapes[index], module.shapes)
    module.metrics = {
        "flops": _Sums(module, flops, looped).metric("FLOPs", "flops"),
        "bytes": _Sums(module, moved, looped * is_step).metric("Bytes accessed", "bytes"),
    }
    module.runs = _runs(module, looped).tolist()


def _weights(module: Module) -> tuple[Floats, Floats]:
    """Per call, how often one run of its caller makes it: with each loop run once, and with its known trips."""
    calls, shapes = module.calls, module.shapes
    once = np.ones(len(calls.used))
    repeating = (calls.counts > 0) & ~module.having(OPEN)
    once[repeating[calls.users]] = [
        times for index in chosen(repeating) for times in repeats(module.instructions[index], shapes[index], shapes)
    ]
    trips = np.ones(len(shapes))
    trips[list(module.trips)] = [1 if count is None else count for count in module.trips.values()]
    return once, once * trips[calls.users]


def _calls(module: Module, weights: Floats) -> list[tuple[int, int, int, float]]:
    """Each call that is made: its row, its computation, its callee and its weight. A callee's own come first."""
    calls, rows = module.calls, np.flatnonzero(weights)
    columns = rows, module.homes[calls.users[rows]], calls.used[rows], weights[rows]
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _runs(module: Module, weights: Floats) -> Floats:
    runs = [0.0] * len(module.computations)
    runs[module.entry] = 1.0
    for _, home, callee, weight in reversed(_calls(module, weights)):
        runs[callee] = min(runs[callee] + runs[home] * weight, MOST)
    return np.array(runs)


class _Sums:
    """One figure, added up the call graph. A conditional counts its heaviest branch."""

    def __init__(self, module: Module, own: Floats, weights: Floats) -> None:
        self.module, self.own, self.weights = module, own, weights.copy()
        calls = module.calls
        sums = np.add.reduceat(own, module.starts).tolist()
        is_branch = module.having({"conditional"})[calls.users]
        self.weights[is_branch] = 0
        is_choice = is_branch & (calls.slots == 0)
        for row, home, callee, weight in _calls(module, self.weights + is_choice):
            if is_choice[row]:
                branches = module.instructions[calls.users[row]].callees
                callee = max(branches, key=sums.__getitem__)
                self.weights[row + branches.index(callee)] = 1
            sums[home] += min(sums[callee] * weight, MOST)
        self.sums = np.array(sums)
        self.whole: float = sums[module.entry]

    def metric(self, label: str, unit: str) -> Metric:
        """A reducer's work counts as its caller's own. So does a shared function's, which has no one scope."""
        module, calls, count = self.module, self.module.calls, len(self.own)
        with_callees = self.own + sums_at(calls.users, np.minimum(self.sums[calls.used] * self.weights, MOST), count)
        is_open = module.having(OPEN)
        is_open[calls.users[np.bincount(calls.used)[calls.used] > 1]] = False
        open_runs, runs = (_runs(module, self.weights * kept)[module.homes] for kept in (is_open[calls.users], True))
        return Metric(label, unit, True, np.where(is_open, self.own, with_callees) * open_runs, with_callees * runs)
