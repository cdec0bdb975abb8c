"""Changes, in words."""

from collections import Counter
from collections.abc import Iterable, Iterator

from graphs.hlo.attributes import parse_config
from graphs.hlo.diff.changes import Change, Changes, Finding
from graphs.hlo.model import Module
from graphs.hlo.opcodes import BOOKKEEPING, COLLECTIVES, PRODUCTS
from graphs.hlo.shapes import without_layout
from graphs.hlo.tables import WIDEST_CELL
from graphs.hlo.totals import is_unfused
from graphs.lettering import clipped
from hearth.reports import quoted
from hearth.units import plural

NAMED_OPCODES = 3
NAMED_CHANGES = 2
TELLING = {"conditional", "while", "copy", "sort", *PRODUCTS, *COLLECTIVES}
DULL = {"broadcast", "reshape"}


def field_values(changes: Changes, change: Change, field: str) -> tuple[str, str]:
    """Before and after. Of lists, only what differs, unless that is nothing but the order."""
    before, after = _value(changes.base, change.base, field), _value(changes.head, change.head, field)
    if field == "operands":
        old, new = changes.base.instructions[change.base].operands, changes.head.instructions[change.head].operands
        kept = {changes.head_of[operand] for operand in old} & {*new}
        gone = [changes.base.ids[operand] for operand in old if changes.head_of[operand] not in kept]
        come = [changes.head.ids[operand] for operand in new if operand not in kept]
        before, after = (", ".join(gone), ", ".join(come)) if gone or come else (before, after)
    elif field == "backend_config":
        settings = [dict(_settings(parse_config(text))) for text in (before, after)]
        differing = [key for key in settings[0] | settings[1] if settings[0].get(key) != settings[1].get(key)]
        before, after = (", ".join(f"{key[-1]}={each[key]}" for key in differing if key in each) for each in settings)
    return clipped(before or "none", WIDEST_CELL), clipped(after or "none", WIDEST_CELL)


def _settings(config: object) -> Iterator[tuple[tuple[str, ...], object]]:
    """Each value with the keys that lead to it."""
    pending: list[tuple[tuple[str, ...], object]] = [(("value",), config)]
    while pending:
        path, value = pending.pop()
        if isinstance(value, dict):
            pending += [((*path, key), inner) for key, inner in reversed(value.items())]
        elif value != "":
            yield path, value


def _value(module: Module, index: int, field: str) -> str:
    instruction = module.instructions[index]
    if field in ("operands", "control"):
        return ", ".join(module.ids[other] for other in getattr(instruction, field))
    if field == "calls":
        return ", ".join(module.computations[callee].name for callee in instruction.callees)
    if field == "root":
        return module.ids[module.computations[instruction.computation].root]
    own = {"opcode": instruction.opcode, "shape": without_layout(instruction.shape), "layout": instruction.shape}
    own |= dict.fromkeys(("literal", "parameter"), instruction.literal)
    return own.get(field, instruction.attributes.get(field, ""))


def describe(changes: Changes, finding: Finding) -> str:
    """What happened, less where. Rewiring and plumbing are told only when they are all that there is."""
    base, head = changes.base, changes.head
    added, removed = _work(head, finding.added), _work(base, finding.removed)
    edits = [change for change in finding.changed if change.fields != ("operands",)]
    clauses = []
    were_fused = [index for index in removed if base.inlined[base.instructions[index].computation]]
    freed = _opcodes(head, (index for index in added if is_unfused(head, index))) & _opcodes(base, were_fused)
    new, gone = _opcodes(head, added), _opcodes(base, removed)
    moved = (new & gone) - freed
    if freed:
        clauses.append(f"{_listed(freed)} no longer fused")
    if extra := new - gone:
        clauses.append(f"{_listed(extra)} added")
    if missing := gone - new:
        clauses.append(f"{_listed(missing)} removed")
    edits = [change for change in edits if head.plain_opcodes[change.head] not in BOOKKEEPING] or (
        [] if clauses else edits or finding.changed * (not moved)
    )
    told = list(dict.fromkeys(_edit(changes, change) for change in edits[: 10 * NAMED_CHANGES]))
    clauses += told[:NAMED_CHANGES]
    if len(told) > NAMED_CHANGES:
        clauses.append(f"{plural(len(edits), 'instruction')} changed in all")
    if moved and not clauses:
        clauses.append(f"{_listed(moved)} rearranged")
    return "; ".join(clauses)


def _work(module: Module, indices: list[int]) -> list[int]:
    return [index for index in indices if module.plain_opcodes[index] not in BOOKKEEPING] or indices


def _opcodes(module: Module, indices: Iterable[int]) -> Counter[str]:
    return Counter(module.instructions[index].opcode for index in indices)


def _listed(opcodes: Counter[str]) -> str:
    ranked = sorted(opcodes.items(), key=lambda item: (item[0] not in TELLING, item[0] in DULL, -item[1], item[0]))
    words = [quoted(opcode) if count == 1 else f"{count:,} × {quoted(opcode)}" for opcode, count in ranked]
    if len(words) > NAMED_OPCODES + 1:
        words[NAMED_OPCODES:] = [f"{sum(count for _, count in ranked[NAMED_OPCODES:]):,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _edit(changes: Changes, change: Change) -> str:
    field, opcode = change.fields[0], quoted(changes.head.instructions[change.head].opcode)
    before, after = field_values(changes, change, field)
    if field == "opcode":
        return f"{quoted(before)} became {quoted(after)}"
    old_trips, new_trips = changes.base.trips.get(change.base), changes.head.trips.get(change.head)
    if old_trips and new_trips and old_trips != new_trips:
        return f"a loop's trip count went from {old_trips:,} to {new_trips:,}"
    subject = "a constant" if field == "literal" else f"the {field} of {opcode}"
    if before == after:  # they differ past where they were shortened
        return f"{subject} changed"
    return f"{subject} went from {quoted(before)} to {quoted(after)}"
