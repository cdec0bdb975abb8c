"""A header set, as the commands, the workers and the history know it."""

from typing import Any

import msgspec
import numpy as np

from graphs.includes import tables
from graphs.includes.analysis import Analysis
from graphs.includes.costs import Costs
from graphs.includes.graph import IncludeGraph, Origin
from graphs.includes.texts import TextReader, Texts
from hearth import packing
from hearth.options import Options
from hearth.reports import Report
from hearth.summary import Parts, Summary, Total

VERSION = 1
MOST_SAVINGS = 100
# A comment or a declaration can be a large share of a tiny project, and costs it nothing.
LEEWAY_BYTES_PER_UNIT = 1024


class Stored(msgspec.Struct):
    graph: IncludeGraph
    costs: Costs
    texts: Texts


class HeaderSet:
    def __init__(self, graph: IncludeGraph, read_text: TextReader, costs: Costs | None = None) -> None:
        self.graph = graph
        self.read_text = read_text
        self.analysis = Analysis(graph, costs)

    @classmethod
    def unpack(cls, packed: bytes) -> "HeaderSet":
        stored = packing.unpack(packed, Stored, VERSION)
        return cls(stored.graph, stored.texts.reader(), stored.costs)

    @property
    def format(self) -> str:
        return self.graph.format

    @property
    def warnings(self) -> list[str]:
        return self.graph.warnings

    def pack(self) -> bytes:
        texts = Texts.collect(self.graph.paths, self.read_text)
        return packing.pack(Stored(self.graph, self.analysis.costs, texts), VERSION)

    def data(self, options: Options) -> dict[str, Any]:
        graph, analysis = self.graph, self.analysis
        costs, paths = analysis.costs, graph.paths
        units = zip(graph.roots, np.diff(costs.reach_starts).tolist(), strict=True)
        cycles = [[paths[file] for file in group] for group in analysis.cycles]
        savings = [self._saving(site) for site in tables.costly_sites(analysis, MOST_SAVINGS)]
        return {
            "kind": "includes",
            "format": graph.format,
            "files": len(paths),
            "edges": analysis.edge_count,
            "external": int(graph.external.sum()),
            "unresolved": graph.paths_of(Origin.UNRESOLVED),
            "bytes_included": int(analysis.bytes_included.sum()) if graph.has_sizes else None,
            "units": [{"path": paths[root], "headers": files - 1} for root, files in units],
            "cycles": None if graph.coverage == "none" else cycles,
            "savings": savings if graph.has_savings else None,
            "notes": graph.notes,
            "warnings": graph.warnings,
        }

    def _saving(self, site: int) -> dict[str, Any]:
        graph, costs = self.graph, self.analysis.costs
        return {
            "file": graph.paths[graph.includer[site]],
            "line": int(graph.line[site]) or None,
            "includes": graph.paths[graph.included[site]],
            "files": int(costs.saved_files[site]),
            "bytes": int(costs.saved_bytes[site]) if graph.has_sizes else None,
            "units": int(costs.saved_units[site]),
        }

    def report(self, options: Options) -> Report:
        return tables.report(self.analysis)

    def summarise(self, options: Options) -> Summary:
        graph, analysis = self.graph, self.analysis
        costs = analysis.costs
        leeway = LEEWAY_BYTES_PER_UNIT * len(graph.roots)
        totals = []
        if graph.has_sizes:
            totals.append(Total("bytes_included", "Bytes included", float(analysis.unit_bytes.sum()), "bytes", leeway))
        totals.append(Total("files_included", "Files included, over all units", len(costs.reach_file), "count"))
        # Which headers a time trace lists depends on the clock, so it gets none of the totals that budgets gate on.
        if graph.format != "time-trace":
            totals.append(
                Total("bytes_estimated", "Estimated bytes included", analysis.estimated_bytes, "bytes", leeway)
            )
        totals.append(Total("files", "Files", len(graph.paths), "count"))
        if analysis.edge_count is not None:
            totals.append(Total("edges", "Includes", analysis.edge_count, "count"))
        if graph.has_savings:
            totals.append(Total("cycles", "Cycles", len(analysis.cycles), "count"))
            totals.append(Total("files_in_cycles", "Files in cycles", sum(map(len, analysis.cycles)), "count"))
        own, held = (analysis.bytes_included, costs.held_bytes) if graph.has_sizes else (costs.units, costs.held_files)
        by_unit = {
            "bytes_included": analysis.unit_bytes,
            "files_included": np.diff(costs.reach_starts).astype(np.float64),
            "bytes_estimated": analysis.unit_estimates,
        }
        units = Parts("unit", [graph.paths[root] for root in graph.roots], by_unit)
        return Summary(totals, graph.paths, [""] * len(graph.paths), own.astype(np.float64), held, parts=units)

    def view(self, name: str, options: Options) -> bytes:
        from graphs.includes.views.explorer import SetExplorer
        from graphs.views import view

        return view(SetExplorer(self.analysis, self.read_text), name, options)

    def export(self, extension: str, options: Options) -> bytes:
        from graphs.exports import export
        from graphs.includes.views.explorer import SetExplorer

        if extension == "map" and not options.text("link"):
            options = options.with_values(link="{doxygen}")
        return export(SetExplorer(self.analysis, self.read_text), extension, options)
