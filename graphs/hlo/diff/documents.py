"""The difference between two modules, as the rest of Hearth sees it."""

from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from graphs.hlo.diff.changes import Changes, Finding
from graphs.hlo.diff.comparing import compare
from graphs.hlo.diff.findings import find_causes, weight
from graphs.hlo.diff.tables import compared_totals, counts, diff_tables, headline
from graphs.hlo.model import Module
from graphs.hlo.opcodes import COLLECTIVES
from graphs.hlo.totals import is_unfused
from hearth.errors import BadRequest
from hearth.kinds import Culprit
from hearth.options import Options
from hearth.reports import Report
from hearth.units import format_change, plural

if TYPE_CHECKING:
    from graphs.hlo.documents import HloDocument

TABLE_ROWS = 15


def compare_documents(base: "HloDocument", head: "HloDocument", options: Options, kept: bytes = b"") -> "HloDifference":
    """`against` is the base's pass. Of two dumps, the module that is the head's main one is compared.

    `kept` is an earlier difference of these documents, packed. It serves if it is of the same two modules.
    """
    if options.text("against") and not base.collection:
        raise BadRequest("Only a dump folder has passes to compare, and this is one module.")
    new = head.chosen(options)
    names = [options.text("module"), new.stage.module if new.stage else new.name]
    module = next((name for name in names if any(name == stage.module for stage in base.module.stages)), names[0])
    old = base.select(module, options.text("against") or options.text("pass"))
    return HloDifference((kept and Changes.unpack(kept, old, new)) or _compare_modules(old, new))


def _compare_modules(base: Module, head: Module) -> Changes:
    changes = compare(base, head)
    changes.findings = find_causes(changes)
    changes.totals = compared_totals(changes)
    changes.headline = headline(changes)
    changes.warnings = _warnings(base, head)
    return changes


def _warnings(base: Module, head: Module) -> list[str]:
    warnings = [
        f"{side}: {warning}" for side, module in (("Base", base), ("Head", head)) for warning in module.warnings
    ]
    if (base.format == "stablehlo-text") != (head.format == "stablehlo-text"):
        warnings.append("One side is StableHLO and the other HLO, which name the same operations differently.")
    elif base.format != head.format and any("async" in module.plain_opcodes for module in (base, head)):
        warnings.append("Text and protos hold asynchronous operations differently. Compare two files of one format.")
    return warnings


@dataclass
class HloDifference:
    changes: Changes

    def data(self, options: Options) -> dict[str, Any]:
        changes = self.changes
        old, new = changes.base.ids, changes.head.ids
        return {
            "kind": "hlo",
            "summary": changes.headline,
            "added": [new[index] for index in changes.added],
            "removed": [old[index] for index in changes.removed],
            "changed": [
                {"base": old[each.base], "head": new[each.head], "fields": list(each.fields)}
                for each in changes.changed
            ],
            "added_edges": [[new[operand], new[user]] for operand, user in changes.added_edges],
            "removed_edges": [[old[operand], old[user]] for operand, user in changes.removed_edges],
            "totals": {name: {"base": total.base, "head": total.head} for name, total in changes.totals.items()},
            "findings": [
                {"summary": each.sentence, "scope": each.scope, "file": each.file, "line": each.line}
                | {"instructions": each.size, "flops": each.flops, "bytes": each.bytes}
                for each in changes.findings
            ],
            "warnings": changes.warnings,
        }

    def report(self, options: Options) -> Report:
        changes = self.changes
        notes = [f"{counts(changes)}."] if changes.findings and counts(changes) not in changes.headline else []
        return Report(changes.headline, notes, changes.warnings, diff_tables(changes, TABLE_ROWS))

    def view(self, name: str, options: Options) -> bytes:
        from graphs import views
        from graphs.hlo.views.changes import ChangesExplorer

        return views.view(ChangesExplorer(self.changes), name, options)

    def export(self, extension: str, options: Options) -> bytes:
        from graphs import exports
        from graphs.hlo.views.changes import ChangesExplorer

        return exports.export(ChangesExplorer(self.changes), extension, options)

    def pack(self) -> bytes:
        return self.changes.pack()

    def culprits(self) -> list[Culprit]:
        """Findings that cost more, then those that only bring what a budget counts: copies, collectives, kernels."""
        by_line: dict[object, list[Finding]] = defaultdict(list)
        for each in sorted(self.changes.findings, key=lambda finding: -weight(self.changes, finding)):
            if max(each.flops, each.bytes) > 0 or self._counts(each):
                # One line of a layer is one culprit, however many layers there are.
                by_line[(each.file, each.line) if each.line else id(each)].append(each)
        ranked = sorted(by_line.values(), key=lambda alike: -sum(weight(self.changes, each) for each in alike))
        return [
            Culprit(first.scope or first.select, first.file, first.line, _detail(first, others), first.select)
            for first, *others in ranked
        ]

    def _counts(self, finding: Finding) -> bool:
        head = self.changes.head
        new = [*finding.added, *(change.head for change in finding.changed if "opcode" in change.fields)]
        counted = {"copy", "fusion", *COLLECTIVES}
        return any(head.plain_opcodes[index] in counted for index in new) or (
            "fusion" in head.opcodes[0] and any(is_unfused(head, index) for index in finding.added)
        )


def _detail(first: Finding, others: list[Finding]) -> str:
    sums = {unit: sum(getattr(each, unit) for each in (first, *others)) for unit in ("flops", "bytes")}
    costs = ", ".join(format_change(value, unit) for unit, value in sums.items() if value)
    elsewhere = f", with changes in {plural(len(others), 'more scope')}" if others else ""
    accessed = " accessed" if sums["bytes"] else ""
    return first.sentence.replace("`", "") + elsewhere + (f": {costs}{accessed}." if costs else ".")
