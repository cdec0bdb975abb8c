"""The difference of two header sets in words and JSON. It leads with the line that caused it."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from graphs.includes.change_tables import change_tables
from graphs.includes.changes import Cause, Changes, Side
from graphs.includes.graph import Origin
from graphs.includes.model import HeaderSet
from graphs.includes.wording import in_units, listed
from hearth.kinds import Culprit
from hearth.options import Options
from hearth.reports import Report, quoted
from hearth.units import format_change, format_value, plural

REPORT_ROWS = 15
MOST_CULPRITS = 50
NEGLIGIBLE_SHARE = 0.001  # of the worst culprit's weight
# A new cycle outranks any change that adds less than this share of the bytes included.
WEIGHT_OF_A_CYCLE = 0.05


class HeaderSetDifference:
    def __init__(self, base: HeaderSet, head: HeaderSet) -> None:
        self.base, self.head = base, head
        self.changes = Changes(base.analysis, head.analysis, base.read_text, head.read_text)

    def data(self, options: Options) -> dict[str, Any]:
        changes = self.changes
        old_paths = {new: old for old, new in changes.moved.items()}
        rewired = {includer for includer, _ in (*changes.added_edges, *changes.removed_edges)}
        rewired -= {*changes.added, *changes.removed}
        fields = {"path": old_paths.keys(), "bytes": changes.resized.keys(), "includes": rewired}
        return {
            "kind": "includes",
            "headline": self.headline(),
            "causes": [_cause_data(changes.head, cause) for cause in changes.gains],
            "savings": [_cause_data(changes.base, cause) for cause in changes.losses],
            "added": changes.added,
            "removed": changes.removed,
            "changed": [
                {
                    "base": old_paths.get(name, name),
                    "head": name,
                    "fields": [key for key in fields if name in fields[key]],
                }
                for name in sorted(set[str]().union(*fields.values()))
            ],
            "added_edges": changes.added_edges if changes.has_edges else None,
            "removed_edges": [[old_paths.get(name, name) for name in edge] for edge in changes.removed_edges]
            if changes.has_edges
            else None,
            "new_cycles": [[changes.head.names[file] for file in group] for group, _ in changes.new_cycles],
            "warnings": self.warnings(),
        }

    def culprits(self) -> list[Culprit]:
        weighed = self._weighed_culprits
        return [culprit for weight, culprit in weighed if weight >= NEGLIGIBLE_SHARE * weighed[0][0]]

    def report(self, options: Options) -> Report:
        return Report(self.headline(), self.notes(), self.warnings(), change_tables(self.changes, REPORT_ROWS))

    def view(self, name: str, options: Options) -> bytes:
        from graphs.includes.views.diff_explorer import DiffExplorer
        from graphs.views import view

        return view(DiffExplorer(self), name, options)

    def export(self, extension: str, options: Options) -> bytes:
        from graphs.exports import export
        from graphs.includes.views.diff_explorer import DiffExplorer

        return export(DiffExplorer(self), extension, options)

    def headline(self) -> str:
        changes = self.changes
        weight, worst = next(iter(self._weighed_culprits), (0.0, None))
        if changes.losses and changes.losses[0].estimated_bytes > weight and not changes.new_cycles:
            return sentence(changes.base, changes.losses[0], is_gain=False)
        is_structural = changes.gains or changes.new_cycles
        if changes.new_units and not is_structural:
            return max(self._new_units(), key=lambda pair: pair[0])[1].detail
        counted = (
            (changes.added, f"{listed(changes.added)} added"),
            (changes.removed, f"{listed(changes.removed)} removed"),
            (changes.moved, self._moves_text()),
        )
        parts = [text for names, text in counted if names]
        if worst and ((is_structural and changes.has_edges) or not (parts or changes.added_edges)):
            return worst.detail
        for side, edges, verb, rest in (
            (changes.head, changes.added_edges, "now", "already"),
            (changes.base, changes.removed_edges, "no longer", "still"),
        ):
            if edges and not parts:
                return f"{_line_does(side, side.edges[edges[0]], verb)}, which its units {rest} read."
        return "; ".join(parts) + "." if parts else "No file or include was added or removed."

    def notes(self) -> list[str]:
        before, after = (
            {total.name: total for total in side.summarise(Options()).totals} for side in (self.base, self.head)
        )
        changed = [
            f"{new.label}: {format_value(old.value, new.unit)} to {format_value(new.value, new.unit)}"
            + (f" ({format_change(new.value / old.value - 1, 'share')})." if old.value else ".")
            for name in ("bytes_included", "files_included", "cycles")
            if (old := before.get(name)) and (new := after.get(name)) and old.value != new.value
        ]
        return changed + (
            [] if self.changes.has_edges else ["The input holds no edges, so changes to them are unknown."]
        )

    def warnings(self) -> list[str]:
        base, head = self.base.graph, self.head.graph
        unlike = (
            f"The two sides were read in different ways ({base.format} and {head.format}), so not every change is real."
        )
        return list(dict.fromkeys([*([unlike] if base.format != head.format else []), *base.warnings, *head.warnings]))

    @cached_property
    def _weighed_culprits(self) -> list[tuple[float, Culprit]]:
        changes, head = self.changes, self.changes.head
        graph, analysis, units = head.graph, head.analysis, len(head.graph.roots)

        def at_site(site: int, detail: str) -> Culprit:
            path, line = graph.paths[graph.includer[site]], int(graph.line[site]) or None
            return Culprit(graph.place(site), path, line, detail, graph.place(site))

        weighed = [
            (cause.estimated_bytes, at_site(cause.site, sentence(head, cause, is_gain=True)))
            for cause in changes.gains[:MOST_CULPRITS]
        ]
        for group, site in changes.new_cycles[:MOST_CULPRITS]:
            detail = f"{_line_does(head, site, 'now')}, which closes a cycle of {plural(len(group), 'file')}."
            weighed.append((WEIGHT_OF_A_CYCLE * analysis.estimated_bytes, at_site(site, detail)))
        for name, growth in [item for item in changes.resized.items() if item[1] > 0][:MOST_CULPRITS]:
            reading = changes.units_reading(name)
            weighed.append(
                (growth * reading, _at_file(name, f"grew by {format_value(growth, 'bytes')}{in_units(reading, units)}"))
            )
        # The check counts a new unit only where the two sides share none.
        if not changes.unit_pairs:
            weighed += self._new_units()
        for name in () if changes.has_edges else changes.added[:MOST_CULPRITS]:
            weighed.append((changes.units_reading(name), _at_file(name, "added")))
        worst_first: dict[str, tuple[float, Culprit]] = {}
        for weight, culprit in sorted(weighed, key=lambda pair: -pair[0]):
            worst_first.setdefault(culprit.name, (weight, culprit))
        return list(worst_first.values())[:MOST_CULPRITS]

    def _new_units(self) -> Iterator[tuple[float, Culprit]]:
        head = self.changes.head
        for reach in map(head.analysis.costs.reach, self.changes.new_units):
            detail = f"is a new unit, with {plural(len(reach) - 1, 'header')}"
            yield head.analysis.estimate(reach), _at_file(head.names[reach[0]], detail)

    def _moves_text(self) -> str:
        moved = self.changes.moved
        if len(moved) != 1:
            return f"{len(moved):,} files moved"
        return " moved to ".join(map(quoted, next(iter(moved.items()))))


def sentence(side: Side, cause: Cause, *, is_gain: bool) -> str:
    graph = side.graph
    start = _line_does(side, cause.site, "now" if is_gain else "no longer")
    units = in_units(len(cause.units), len(graph.roots))
    unknown = sorted(graph.paths[file] for file in cause.files if graph.origins[file] >= Origin.SYSTEM)
    if graph.origins[graph.included[cause.site]] >= Origin.SYSTEM:
        usual = f"; g++'s own would come to about {format_value(cause.estimated_bytes, 'bytes')} in all"
        usual = usual if side.analysis.is_standard(int(graph.included[cause.site])) else ""
        return f"{start}{',' if units else ''}{units}. Its cost is unknown, as the input does not hold it{usual}."
    most, direction = max(cause.counts), "more" if is_gain else "fewer"
    headers = ("up to " if min(cause.counts) < most else "") + plural(most, f"{direction} header")
    is_sized = all(graph.sizes[file] >= 0 or graph.origins[file] >= Origin.SYSTEM for file in cause.files)
    size = f", {format_value(cause.known_bytes, 'bytes')} in all" if is_sized and cause.known_bytes else ""
    return f"{start}: {headers}{units}{size}." + (f" The cost of {listed(unknown)} is unknown." if unknown else "")


def _at_file(path: str, detail: str) -> Culprit:
    return Culprit(path, path, None, f"{quoted(path)} {detail}.", path)


def _line_does(side: Side, site: int, adverb: str) -> str:
    return f"{quoted(side.graph.place(site))} {adverb} includes {quoted(side.graph.target(site))}"


def _cause_data(side: Side, cause: Cause) -> dict[str, Any]:
    graph = side.graph
    chain = side.analysis.chain(cause.units[0], int(graph.includer[cause.site]))
    return {
        "file": graph.paths[graph.includer[cause.site]],
        "line": int(graph.line[cause.site]) or None,
        "includes": graph.paths[graph.included[cause.site]],
        "headers": {
            graph.paths[graph.roots[unit]]: count for unit, count in zip(cause.units, cause.counts, strict=True)
        },
        "bytes": int(cause.known_bytes) if all(graph.sizes[file] >= 0 for file in cause.files) else None,
        "chain": [graph.paths[file] for file in (*chain, graph.included[cause.site])],
    }
