"""A module's figures for history and budgets."""

from collections import Counter, defaultdict

import numpy as np

from graphs.hlo.columns import Floats, Mask, chosen, sums_at
from graphs.hlo.costs.traffic import result_sizes
from graphs.hlo.model import Module
from graphs.hlo.opcodes import BOOKKEEPING, COLLECTIVES, CONTROL_FLOW, ELEMENTWISE
from graphs.hlo.scopes import Scope, scope_name
from graphs.hlo.shapes import parse_shape
from hearth.summary import Summary, Total

FUSIBLE = ELEMENTWISE | {"broadcast"}


def is_kernel(module: Module) -> Mask:
    """Per instruction, whether it runs as a step of its own, and does work."""
    return np.where(np.array(module.inlined)[module.homes], False, ~module.having(BOOKKEEPING | CONTROL_FLOW))


def is_unfused(module: Module, index: int) -> bool:
    """In an optimised module, work on an array that XLA could have fused and has not."""
    instruction = module.instructions[index]
    is_step = not module.inlined[instruction.computation]
    return is_step and module.plain_opcodes[index] in FUSIBLE and parse_shape(instruction.shape).elements > 1


def collective_bytes(module: Module) -> dict[int, float]:
    """Per collective, the larger of what one device gives and gets, each time that it runs."""
    if not (collectives := chosen(is_kernel(module) & module.having(COLLECTIVES))):
        return {}
    given = sums_at(module.edges.users, module.sizes[module.edges.used], len(module.instructions))
    return dict(zip(collectives, np.maximum(given, result_sizes(module))[collectives].tolist(), strict=True))


def opcode_counts(module: Module) -> Counter[str]:
    opcodes, places = module.opcodes
    return Counter(dict(zip(opcodes, np.bincount(places).tolist(), strict=True)))


def runs_of(module: Module, index: int) -> float:
    return module.runs[module.instructions[index].computation] if module.runs else 1.0


def totals(module: Module) -> dict[str, Total]:
    kernels, collectives = is_kernel(module), collective_bytes(module)
    fusions, copies = (int(module.having({opcode}).sum()) for opcode in ("fusion", "copy"))
    exchanged = sum(size * runs_of(module, index) for index, size in collectives.items())
    count = module.file_counts.get("instructions", len(module.instructions))
    found = [Total("instructions", "Instructions", count, "count")]
    if "flops" in module.metrics:
        unfused = sum(is_unfused(module, index) for index in chosen(kernels & module.having(FUSIBLE))) if fusions else 0
        found = [
            Total("flops_executed", "FLOPs", module.wholes["flops"], "flops"),
            Total("bytes_executed", "Bytes accessed", module.wholes["bytes"], "bytes"),
            *found,
            Total("kernels", "Kernels", int(kernels.sum()), "count"),
            Total("fusions", "Fusions", fusions, "count"),
            Total("unfused", "Unfused operations", unfused, "count"),
            Total("copies", "Copies", copies, "count"),
            Total("collectives", "Collectives", len(collectives), "count"),
            Total("collective_bytes", "Bytes in collectives", exchanged, "bytes"),
            Total("peak_bytes", "Peak memory", module.peak_bytes, "bytes"),
        ]
    if module.allocated_bytes is not None:
        found.append(Total("allocated_bytes", "Memory that XLA allocates", module.allocated_bytes, "bytes"))
    if "time" in module.metrics:
        found.append(Total("time", "Measured time per run", time_per_run(module), "nanoseconds"))
    return {total.name: total for total in found}


def profiled_runs(module: Module) -> int:
    """Each instruction of the entry has one event per run and device. A profile may cut off the first or last."""
    entry = module.computations[module.entry]
    counts = np.zeros(0) if module.executions is None else module.executions[entry.start : entry.stop]
    return int(np.median(counts[counts > 0])) if counts.any() else 1


def time_per_run(module: Module) -> float:
    return module.wholes["time"] / profiled_runs(module)


def by_scope(module: Module, metric: str) -> dict[Scope, tuple[float, float]]:
    """Each scope's own value, and that with the scopes inside it. An unknown metric counts instructions."""
    weights = module.metrics[metric].self_values if metric in module.metrics else None
    sums = np.bincount(module.scope_places, weights, len(module.scope_table)).tolist()
    own = dict(zip(module.scope_table, sums, strict=True))
    within: dict[Scope, float] = defaultdict(float)
    for scope, value in own.items():
        for depth in range(1 if scope else 0, len(scope) + 1):
            within[scope[:depth]] += value
    return {scope: (own.get(scope, 0.0), total) for scope, total in within.items()}


def summarise(module: Module) -> Summary:
    """A part of a module has no totals that compare with a whole one's, so it gives only its instructions."""
    figures = [total for name, total in totals(module).items() if name == "instructions" or not module.partial]

    def columns(rows: dict[Scope, tuple[float, float]], runs: int = 1) -> tuple[Floats, Floats]:
        own, within = np.array(list(rows.values()), np.float64).T / runs
        return own, within

    rows = by_scope(module, "" if module.partial else "flops")
    summary = Summary(figures, list(map(scope_name, rows)), [""] * len(rows), *columns(rows))
    for total, metric, runs in (("bytes_executed", "bytes", 1), ("time", "time", profiled_runs(module))):
        if metric in module.metrics and not module.partial:
            summary.other_values[total] = columns(by_scope(module, metric), runs)
    return summary
