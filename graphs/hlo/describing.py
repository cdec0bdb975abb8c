"""What `hearth info` says of one module, as JSON and for people."""

from typing import Any

import msgspec
import numpy as np

from graphs.hlo.dumps import LOOSE_FILE, PROFILED
from graphs.hlo.model import UNTITLED, Module
from graphs.hlo.scopes import scope_name
from graphs.hlo.tables import tables
from graphs.hlo.totals import by_scope, opcode_counts, profiled_runs, totals
from hearth.reports import Report, quoted
from hearth.units import format_value, plural

TABLE_ROWS = 15


def module_data(module: Module) -> dict[str, Any]:
    instructions, entry = module.instructions, module.computations[module.entry]
    data: dict[str, Any] = {
        "kind": "hlo",
        "module": module.name,
        "entry": entry.name,
        "root": instructions[entry.root].name,
        "computations": len(module.computations),
        "edges": len(module.edges.used),
        "control_edges": sum(len(instruction.control) for instruction in instructions),
        "call_edges": len(module.calls.used),
        "opcodes": dict(opcode_counts(module).most_common()),
        "flops": _whole(module.once.get("flops", 0)),
        "transcendentals": _whole(module.once.get("transcendentals", 0)),
        "bytes_accessed": _whole(module.once.get("bytes", 0)),
        "flops_executed": 0,
        **{name: _whole(total.value) for name, total in totals(module).items()},
        "loops": {module.ids[index]: trips for index, trips in module.trips.items()},
        **module.file_counts,
        "partial": module.partial,
        "warnings": module.warnings,
    }
    if module.stage:
        passes: dict[str, list[str]] = {}
        for stage in module.stages:
            passes.setdefault(stage.module, []).append(stage.name)
        data |= {"pass": module.stage.name, "modules": [{"name": name, "passes": passes[name]} for name in passes]}
    if module.executions is not None:
        time = module.metrics["time"]
        data["measured"] = {
            module.ids[index]: {
                "count": int(module.executions[index]),
                "total_ns": _whole(time.total_values[index]),
                "self_ns": _whole(time.self_values[index]),
            }
            for index in np.flatnonzero(module.executions)
        }
    return data


def module_report(module: Module) -> Report:
    figures = {name: total.value for name, total in totals(module).items()}
    size = plural(int(figures["instructions"]), "instruction")
    name = "a module" if module.partial and module.name == UNTITLED else quoted(module.name)
    name += (
        f" at {quoted(module.stage.name)}" if module.stage and module.stage.name not in (PROFILED, LOOSE_FILE) else ""
    )
    report = Report(f"{name}: {size}.", [], module.warnings, tables(module, TABLE_ROWS))
    # What a run of a part costs says nothing, as its entry may be any small computation.
    if "flops" in module.metrics and not module.partial:
        work = (
            f"{format_value(figures['flops_executed'], 'flops')} and {format_value(figures['bytes_executed'], 'bytes')}"
        )
        time = f", measured at {format_value(figures['time'], 'nanoseconds')}" if "time" in figures else ""
        report.headline = f"{name}: {size}, an estimated {work} accessed per run{time}{_heaviest(module)}."
        report.notes = _notes(module, figures)
    return msgspec.structs.replace(report, headline="Part of " + report.headline) if module.partial else report


def _heaviest(module: Module) -> str:
    name, whole = next(iter(module.wholes.items()))
    scopes = by_scope(module, name)
    scope = max(scopes, key=lambda scope: scopes[scope][0])
    if not whole or not scope or len(module.scope_table) < 2:
        return ""
    share = format_value(scopes[scope][0] / whole, "share")
    return f"; {quoted(scope_name(scope))} has {share} of the {'time' if name == 'time' else 'FLOPs'}"


def _notes(module: Module, figures: dict[str, float]) -> list[str]:
    counts = [plural(int(figures[name]), one, name) for name, one in (("fusions", "fusion"), ("copies", "copy"))]
    collectives = plural(int(figures["collectives"]), "collective")
    if figures["collectives"]:
        collectives += f" of {format_value(figures['collective_bytes'], 'bytes')}"
    memory = f"Peak memory is an estimated {format_value(figures['peak_bytes'], 'bytes')}"
    if "allocated_bytes" in figures:
        memory = f"XLA allocates {format_value(figures['allocated_bytes'], 'bytes')}"
    notes = [f"{', '.join(counts)}, {collectives}. {memory}."]
    if unknown := list(module.trips.values()).count(None):
        notes.append(f"Counted once, for want of a trip count: {plural(unknown, 'loop')}.")
    if uncounted := int((module.having({"custom-call"}) & (module.metrics["flops"].total_values == 0)).sum()):
        notes.append(f"FLOPs leave out {plural(uncounted, 'custom call')} whose work is unknown.")
    if "time" in figures:
        notes.append(f"Times in the tables add up all threads over {plural(profiled_runs(module), 'profiled run')}.")
    return notes


def _whole(value: float) -> float:
    return round(value) if abs(value) < 2**63 else float(value)
