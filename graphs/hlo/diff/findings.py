"""Groups changes by cause, and gives each group the change in cost that it brought."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from graphs.hlo.diff.changes import UNMATCHED, Changes, Finding
from graphs.hlo.diff.resizing import resize_findings
from graphs.hlo.diff.wording import describe
from graphs.hlo.model import Module
from graphs.hlo.opcodes import BOOKKEEPING, PRODUCTS

Place = tuple[str, str, int | None]


def find_causes(changes: Changes) -> list[Finding]:
    findings = resize_findings(changes)
    resized = {change.head for finding in findings for change in finding.changed}
    by_place: dict[Place, Finding] = {}
    base, head = changes.base, changes.head

    def finding_at(place: Place) -> Finding:
        return by_place.get(place) or by_place.setdefault(place, Finding("", *place))

    of_added, of_removed = {}, {}
    for index in changes.added:
        of_added[index] = finding_at(_place(head, index))
        of_added[index].added.append(index)
    # A line that only moved within its file is still the same line.
    lines = {_place(base, old): new for old, new in _near_removals(changes)} if by_place else {}
    for index in changes.removed:
        place = _place(base, index)
        of_removed[index] = finding_at(
            _place(head, lines[place]) if place in lines and place not in by_place else place
        )
        of_removed[index].removed.append(index)
    for change in changes.changed:
        if change.head in resized:
            continue
        causes: list[Finding | None] = []
        if change.fields == ("operands",) or head.plain_opcodes[change.head] == "tuple":
            causes += map(of_added.get, head.instructions[change.head].operands)
            causes += map(of_removed.get, base.instructions[change.base].operands)
        place = _place(head, change.head)
        place = place if place[0] or place[1] else _place(base, change.base)
        (next(filter(None, causes), None) or finding_at(place)).changed.append(change)
    for finding in by_place.values():
        finding.select = _most_telling(changes, finding)
    for finding in _with_their_effects(changes, list(by_place.values())):
        finding.sentence = describe(changes, finding)
        findings.append(finding)
    _add_costs(changes, findings)
    return sorted(findings, key=lambda finding: (-abs(weight(changes, finding)), -finding.size))


def weight(changes: Changes, finding: Finding) -> float:
    """Its FLOPs and bytes, each as a share of the module's."""
    wholes = [max(changes.base.wholes.get(name, 0), changes.head.wholes.get(name, 0), 1) for name in ("flops", "bytes")]
    return finding.flops / wholes[0] + finding.bytes / wholes[1]


def _place(module: Module, index: int) -> Place:
    source = module.source(index)
    return ("/".join(module.scopes[index]), *((source.file, source.line or None) if source else ("", None)))


def _with_their_effects(changes: Changes, findings: list[Finding]) -> list[Finding]:
    """XLA fuses the lines around a new line anew. What that adds at old lines is the new line's doing."""
    if len(findings) < 2:
        return findings
    head = changes.head.instructions
    operations = {head[index].op_name for index in changes.added}
    before, after = (_lines_by_operation(module, operations) for module in (changes.base, changes.head))
    new_operations = {name for name, lines in after.items() if len(lines) > len(before.get(name, ()))}
    new_lines: dict[str, list[Finding]] = defaultdict(list)
    others: list[Finding] = []
    for finding in findings:
        is_new = finding.line and any(head[index].op_name in new_operations for index in finding.added)
        (new_lines[finding.scope] if is_new else others).append(finding)
    kept = [finding for in_scope in new_lines.values() for finding in in_scope]
    for finding in others:
        causes = new_lines.get(finding.scope, [])
        if len(causes) == 1 and _only_regroups(changes.head, finding):
            causes[0].added += finding.added
            causes[0].removed += finding.removed
            causes[0].changed += finding.changed
        else:
            kept.append(finding)
    return kept


def _only_regroups(head: Module, finding: Finding) -> bool:
    opcodes = {head.plain_opcodes[index] for index in finding.added}
    is_edited = any(change.fields != ("operands",) for change in finding.changed)
    return bool(opcodes) and opcodes.isdisjoint(PRODUCTS) and not is_edited


def _lines_by_operation(module: Module, op_names: set[str]) -> dict[str, set[tuple[str, int]]]:
    """The source lines that ask for each op_name. Their number stays the same when lines move."""
    lines = defaultdict(set)
    for index, instruction in enumerate(module.instructions):
        if instruction.op_name in op_names and module.origins[index] == index and (source := module.source(index)):
            lines[instruction.op_name].add((source.file, source.line))
    return lines


def _near_removals(changes: Changes) -> Iterator[tuple[int, int]]:
    """Pairs of a removed instruction and an added one with its op_name and opcode."""
    base, head = changes.base.instructions, changes.head.instructions
    added = {(head[index].op_name, head[index].opcode): index for index in changes.added if head[index].op_name}
    for index in changes.removed:
        if (key := (base[index].op_name, base[index].opcode)) in added:
            yield index, added[key]


def _most_telling(changes: Changes, finding: Finding) -> str:
    edited = [change.head for change in finding.changed if change.fields != ("operands",)]
    rewired = [change.head for change in finding.changed]
    module, indices = changes.head, finding.added + edited or rewired
    if not indices:
        module, indices = changes.base, finding.removed
    costs = [module.metrics[name].total_values for name in ("flops", "bytes") if name in module.metrics]
    return module.ids[
        max(
            indices,
            key=lambda index: [module.plain_opcodes[index] not in BOOKKEEPING, *(each[index] for each in costs)],
        )
    ]


def _add_costs(changes: Changes, findings: list[Finding]) -> None:
    base, head = changes.base, changes.head
    if not findings or "flops" not in base.metrics or "flops" not in head.metrics:
        return
    owners = _Owners(changes, findings)
    partners = np.array(changes.base_of)
    for name in ("flops", "bytes"):
        before, after = base.metrics[name].self_values, head.metrics[name].self_values
        growth = after - np.where(partners == UNMATCHED, 0, before[partners])
        sums: dict[int, float] = defaultdict(float)
        for index in np.flatnonzero(growth).tolist():
            sums[owners.of(index)] += growth[index]
        for place, finding in enumerate(findings):
            setattr(finding, name, float(sums[place] - before[finding.removed].sum()))


class _Owners:
    """An unchanged instruction can cost more too: its operand grew, its inside changed, or its loop runs longer."""

    def __init__(self, changes: Changes, findings: list[Finding]) -> None:
        self.head = head = changes.head
        self.direct: dict[int, int] = {}
        self.inside: dict[int, int] = {}  # per computation, a finding within it
        for place, finding in enumerate(findings):
            for index in (*finding.added, *(change.head for change in finding.changed)):
                self.direct[index] = place
                self.inside.setdefault(head.instructions[index].computation, place)
        self.around: dict[int, int] = {}  # per computation, a finding at its caller
        for place in reversed(range(len(head.computations))):
            for caller in head.callers[place][:1]:
                self.around[place] = self.of(caller)

    def of(self, index: int) -> int:
        """A place in the findings, or UNMATCHED."""
        return next((place for place in self._candidates(index) if place is not None), UNMATCHED)

    def _candidates(self, index: int) -> Iterator[int | None]:
        instruction = self.head.instructions[index]
        yield self.direct.get(index)
        yield from map(self.inside.get, instruction.callees)
        yield from map(self.direct.get, instruction.operands)
        if self.head.plain_opcodes[index] == "while":
            for state in instruction.operands:
                yield from map(self.direct.get, self.head.instructions[state].operands)
        yield self.around.get(instruction.computation)
