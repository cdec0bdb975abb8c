"""The headline and the tables of a difference."""

import re
from collections import Counter
from collections.abc import Iterator
from heapq import nlargest
from itertools import islice

from graphs.hlo.diff.changes import UNMATCHED, Changes, Finding, TotalChange
from graphs.hlo.diff.wording import field_values
from graphs.hlo.opcodes import BOOKKEEPING
from graphs.hlo.scopes import Scope, scope_of
from graphs.hlo.shapes import without_layout
from graphs.hlo.tables import ESTIMATES, WIDEST_CELL, top_note
from graphs.hlo.totals import opcode_counts, profiled_runs, totals
from graphs.lettering import clipped
from hearth.reports import WIDEST_TEXT_CELL, Cell, Column, Table, quoted
from hearth.units import format_change, format_value, plural

HEADLINE_TOTALS = {
    "time": "measured time",
    "flops_executed": "FLOPs",
    "bytes_executed": "bytes accessed",
    "fusions": "fusions",
    "copies": "copies",
    "collectives": "collectives",
}
SMALLEST_SHARE = 0.001  # a change below it is told as an amount
RESIZED_ROWS = 3
MANY_FINDINGS = 3
MOST = 0.7
TRANSFORMS = re.compile(r"^(?:\w++\(|(?!))++|\)")  # transpose(jvp(layer)) is layer


def compared_totals(changes: Changes) -> dict[str, TotalChange]:
    before, after = totals(changes.base), totals(changes.head)
    return {
        name: TotalChange(new.label, new.unit, before[name].value, new.value)
        for name, new in after.items()
        if name in before
    }


def located(finding: Finding) -> str:
    source = f" ({finding.source})" if finding.file else ""
    return finding.sentence + (f" in {quoted(finding.scope)}" if finding.scope else "") + source


def headline(changes: Changes) -> str:
    figures = changes.totals
    moves = [_move(label, *figures[name][1:]) for name, label in HEADLINE_TOTALS.items() if name in figures]
    moved = ", ".join(filter(None, moves))
    if not changes.findings:
        return "No change: the modules differ at most in names, order and metadata" + (f"; {moved}." if moved else ".")
    first, *others = changes.findings
    lead = located(first) + (f", with {plural(len(others), 'smaller finding')}" if others else "")
    lead += _main_part(changes) if len(others) >= MANY_FINDINGS and not first.resized else ""
    cost = moved or ("FLOPs and bytes are unchanged" if "flops_executed" in figures else "")
    return " ".join(f"{sentence[0].upper()}{sentence[1:]}." for sentence in (lead, cost) if sentence)


def counts(changes: Changes) -> str:
    groups = {"added": len(changes.added), "removed": len(changes.removed), "changed": len(changes.changed)}
    (word, count), *others = ((word, count) for word, count in groups.items() if count)
    return ", ".join([f"{plural(count, 'instruction')} {word}", *(f"{count:,} {word}" for word, count in others)])


def _main_part(changes: Changes) -> str:
    """The innermost part of the model that holds most changes, unless the first finding's scope names it already."""
    sizes: Counter[Scope] = Counter()
    for finding in changes.findings:
        parts = _model_parts(finding)
        for depth in range(1, len(parts) + 1):
            sizes[parts[:depth]] += finding.size
    whole = sum(finding.size for finding in changes.findings)
    main = max((parts for parts, size in sizes.items() if size >= MOST * whole), key=len, default=())
    return "" if _model_parts(changes.findings[0])[: len(main)] == main else f", mostly in {quoted('/'.join(main))}"


def _model_parts(finding: Finding) -> Scope:
    """It takes the forward and backward passes as one."""
    return tuple(filter(None, (TRANSFORMS.sub("", part) for part in scope_of(finding.scope + "/")[1:])))


def _move(label: str, unit: str, before: float, after: float) -> str:
    change = after - before
    if not change:
        return ""
    as_share = unit != "count" and before and abs(change) >= SMALLEST_SHARE * before
    return f"{label} {format_change(change / before, 'share') if as_share else format_change(change, unit)}"


def diff_tables(changes: Changes, rows: int) -> list[Table]:
    found = [_findings(changes, rows), _totals(changes), _times(changes, rows), _instructions(changes, 2 * rows)]
    return [table for table in (*found, _opcodes(changes, rows)) if table.rows]


def _totals(changes: Changes) -> Table:
    rows: list[list[Cell]] = [
        [
            label,
            format_value(old, unit),
            format_value(new, unit),
            format_change(new - old, unit),
            new / old - 1 if old else None,
        ]
        for label, unit, old, new in changes.totals.values()
    ]
    columns = [Column("Total"), Column("Base", "count"), Column("Head", "count"), Column("Change", "count")]
    note = ESTIMATES + " So is peak memory." if "flops" in changes.head.metrics else ""
    return Table("Totals", [*columns, Column("Relative", "share", change=True)], rows, note)


def _findings(changes: Changes, rows: int) -> Table:
    shown = changes.findings[:rows]
    columns = [Column("What changed"), Column("Scope", code=True), Column("Source", code=True)]
    columns += [
        Column("Instructions", "count"),
        Column("FLOPs", "flops", True),
        Column("Bytes accessed", "bytes", True),
    ]
    cells: list[list[Cell]] = [
        [
            clipped(each.sentence.replace("`", ""), WIDEST_TEXT_CELL),
            each.scope,
            each.source,
            each.size,
            each.flops,
            each.bytes,
        ]
        for each in shown
    ]
    note = top_note(len(shown), len(changes.findings))
    return Table("By scope and source line", columns, cells, note, [finding.select for finding in shown])


def _instructions(changes: Changes, rows: int) -> Table:
    shown = list(islice(_instruction_rows(changes), rows))
    columns = [Column("Change"), *(Column(title, code=True) for title in ("Instruction", "Detail", "Scope", "Source"))]
    note = top_note(len(shown), sum(finding.size for finding in changes.findings))
    return Table("Instructions", columns, shown, note and note + " The JSON has all.", [str(row[1]) for row in shown])


def _instruction_rows(changes: Changes) -> Iterator[list[Cell]]:
    for finding in changes.findings:
        place = [finding.scope, finding.source]
        for word, module, indices in (
            ("added", changes.head, finding.added),
            ("removed", changes.base, finding.removed),
        ):
            for index in sorted(indices, key=lambda index: module.plain_opcodes[index] in BOOKKEEPING):
                instruction = module.instructions[index]
                detail = f"{clipped(without_layout(instruction.shape), WIDEST_CELL)} {instruction.opcode}"
                yield [word, module.ids[index], detail, *place]
        for change in finding.changed[: RESIZED_ROWS if finding.resized else None]:
            details = ("{}: {} → {}".format(field, *field_values(changes, change, field)) for field in change.fields)
            yield ["changed", changes.head.ids[change.head], "; ".join(details), *place]


def _opcodes(changes: Changes, rows: int) -> Table:
    before, after = opcode_counts(changes.base), opcode_counts(changes.head)
    moved = [opcode for opcode in before | after if before[opcode] != after[opcode]]
    shown = nlargest(rows, moved, key=lambda opcode: abs(after[opcode] - before[opcode]))
    columns = [
        Column("Opcode", code=True),
        Column("Base", "count"),
        Column("Head", "count"),
        Column("Change", "count", True),
    ]
    cells: list[list[Cell]] = [[name, before[name], after[name], after[name] - before[name]] for name in shown]
    return Table("Opcodes", columns, cells, top_note(len(shown), len(moved)))


def _times(changes: Changes, rows: int) -> Table:
    columns = [Column("Instruction", code=True), Column("Base", "nanoseconds"), Column("Head", "nanoseconds")]
    table = Table("Measured time per run", [*columns, Column("Change", "nanoseconds", True)], [], selects=[])
    base, head = changes.base, changes.head
    if "time" in base.metrics and "time" in head.metrics:
        before, after = ((side.metrics["time"].self_values / profiled_runs(side)).tolist() for side in (base, head))
        times = [
            (head.ids[new], 0 if old == UNMATCHED else before[old], after[new])
            for new, old in enumerate(changes.base_of)
        ]
        times += [(base.ids[old], before[old], 0) for old in changes.removed]
        for name, old, new in nlargest(rows, times, key=lambda time: abs(time[2] - time[1])):
            if old != new:
                table.rows.append([name, old, new, new - old])
                table.selects.append(name)
    return table
