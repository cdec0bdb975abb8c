"""The tables of one module."""

from collections import Counter, defaultdict
from collections.abc import Callable
from heapq import nlargest

import numpy as np

from graphs.hlo.columns import Mask, Places
from graphs.hlo.model import Module
from graphs.hlo.opcodes import BOOKKEEPING
from graphs.hlo.scopes import scope_name
from graphs.hlo.shapes import without_layout
from graphs.hlo.totals import by_scope, collective_bytes, is_kernel, opcode_counts, runs_of
from graphs.lettering import clipped
from hearth.reports import Cell, Column, Table

ESTIMATES = "FLOPs and bytes are estimates from shapes, for one run with loops' known trip counts."
WIDEST_CELL = 60


def tables(module: Module, rows: int) -> list[Table]:
    """At most `rows` in each. Those with nothing to show are left out."""
    kernels = is_kernel(module)
    found = [
        _instructions(module, kernels, rows) if module.metrics else None,
        _scopes(module, rows),
        _opcodes(module, rows),
        _fusions(module, kernels & module.having({"fusion"}), rows),
        _collectives(module, rows),
        _buffers(module, kernels, rows),
        _stages(module),
    ]
    return [table for table in found if table and table.rows]


def _metric_columns(module: Module) -> list[Column]:
    return [Column(metric.label, metric.unit) for metric in module.metrics.values()]


def _place(module: Module, index: int) -> list[Cell]:
    source = module.source(index)
    return ["/".join(module.scopes[index]), str(source).rpartition("/")[2] if source else ""]


def top_note(shown: int, count: int, remark: str = "") -> str:
    return " ".join(filter(None, [f"The top {shown:,} of {count:,}." if shown < count else "", remark]))


def heaviest_first(module: Module, among: Places) -> list[int]:
    costs = [-metric.total_values[among] for metric in reversed(module.metrics.values())]
    ranked: list[int] = among[np.lexsort([among, *costs])].tolist()
    return ranked


def _table(
    module: Module, title: str, indices: list[int], columns: list[Column], cells: Callable[[int], list[Cell]], note: str
) -> Table:
    """A row per instruction: its name, the given cells, and where it comes from."""
    columns = [Column("Instruction", code=True), *columns, Column("Scope", code=True), Column("Source", code=True)]
    rows = [[module.ids[index], *cells(index), *_place(module, index)] for index in indices]
    return Table(title, columns, rows, note, [module.ids[index] for index in indices])


def _costs(module: Module, index: int) -> list[Cell]:
    return [float(metric.total_values[index]) for metric in module.metrics.values()]


def _instructions(module: Module, kernels: Mask, rows: int) -> Table:
    def cells(index: int) -> list[Cell]:
        return [module.instructions[index].opcode, *_costs(module, index)]

    shown = heaviest_first(module, np.flatnonzero(kernels))[:rows]
    columns = [Column("Opcode", code=True), *_metric_columns(module)]
    note = top_note(len(shown), int(kernels.sum()), ESTIMATES)
    return _table(module, "Heaviest instructions", shown, columns, cells, note)


def _fusions(module: Module, fusions: Mask, rows: int) -> Table:
    def cells(index: int) -> list[Cell]:
        fusion = module.instructions[index]
        inside = [
            module.plain_opcodes[each] for callee in fusion.callees for each in module.computations[callee].members
        ]
        work = [opcode for opcode in inside if opcode not in BOOKKEEPING]
        return [
            fusion.attributes.get("kind", ""),
            clipped(", ".join(dict.fromkeys(work)), WIDEST_CELL),
            *_costs(module, index),
        ]

    shown = heaviest_first(module, np.flatnonzero(fusions))[:rows]
    columns = [Column("Kind", code=True), Column("Holds", code=True), *_metric_columns(module)]
    return _table(module, "Fusions", shown, columns, cells, top_note(len(shown), int(fusions.sum())))


def _collectives(module: Module, rows: int) -> Table:
    collectives = collective_bytes(module)

    def cells(index: int) -> list[Cell]:
        instruction = module.instructions[index]
        groups = instruction.attributes.get("replica_groups", instruction.attributes.get("source_target_pairs", ""))
        return [instruction.opcode, collectives[index], runs_of(module, index), clipped(groups, WIDEST_CELL)]

    shown = nlargest(rows, collectives, key=lambda index: collectives[index] * runs_of(module, index))
    columns = [
        Column("Opcode", code=True),
        Column("Bytes", "bytes"),
        Column("Runs", "count"),
        Column("Groups", code=True),
    ]
    note = top_note(len(shown), len(collectives), "Bytes are the larger of what one device gives and gets, each time.")
    return _table(module, "Collectives", shown, columns, cells, note)


def _buffers(module: Module, kernels: Mask, rows: int) -> Table:
    def cells(index: int) -> list[Cell]:
        return [clipped(without_layout(module.instructions[index].shape), WIDEST_CELL), float(module.sizes[index])]

    inputs = module.having({"parameter", "constant"}) & (module.homes == module.entry)
    values = np.concatenate([np.flatnonzero(inputs), np.flatnonzero(kernels)])
    shown = values[np.argsort(-module.sizes[values], kind="stable")[:rows]].tolist()
    columns = [Column("Shape", code=True), Column("Size", "bytes")]
    note = "Sizes are from shapes, without padding. XLA may give one buffer to several values in turn."
    return _table(module, "Largest buffers", shown, columns, cells, note)


def _opcodes(module: Module, rows: int) -> Table:
    counts, (opcodes, places) = Counter(module.file_counts.get("opcodes") or opcode_counts(module)), module.opcodes
    sums = [
        defaultdict(float, zip(opcodes, np.bincount(places, metric.self_values).tolist(), strict=True))
        for metric in module.metrics.values()
    ]
    shown = nlargest(rows, counts, key=lambda opcode: [*(each[opcode] for each in sums), counts[opcode]])
    cells: list[list[Cell]] = [[opcode, counts[opcode], *(each[opcode] for each in sums)] for opcode in shown]
    columns = [Column("Opcode", code=True), Column("Count", "count"), *_metric_columns(module)]
    remark = "A fusion has the bytes and the time; its FLOPs go to the opcodes inside." if counts["fusion"] else ""
    return Table("Opcodes", columns, cells, top_note(len(shown), len(counts), remark if sums else ""))


def _scopes(module: Module, rows: int) -> Table | None:
    sums = [by_scope(module, name) for name in module.metrics]
    if not sums or len(sums[0]) < 2:
        return None
    shown = nlargest(rows, sums[0], key=lambda scope: [each[scope][0] for each in sums])
    cells: list[list[Cell]] = [[scope_name(scope), *(each[scope][0] for each in sums)] for scope in shown]
    note = top_note(len(shown), len(sums[0]), "Each without the scopes inside it.")
    selects = ["scope:" + "/".join(scope) for scope in shown]
    return Table("Heaviest scopes", [Column("Scope", code=True), *_metric_columns(module)], cells, note, selects)


def _stages(module: Module) -> Table:
    """Every pass of the module shown, and the last of each other one."""
    shown = module.stage.module if module.stage else ""
    last = {stage.module: stage for stage in module.stages}
    stages = [stage for stage in module.stages if stage.module == shown]
    stages += [stage for name, stage in last.items() if name != shown]
    cells: list[list[Cell]] = [[each.module, each.name, "shown" if each == module.stage else ""] for each in stages]
    note = "Choose with --module and --pass; compare two passes with --against."
    return Table(
        "Modules and passes", [Column("Module", code=True), Column("Pass", code=True), Column("")], cells, note
    )
