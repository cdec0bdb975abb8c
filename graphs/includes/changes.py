"""What differs between two header sets, and which include lines made it so."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from graphs.includes.analysis import Analysis
from graphs.includes.graph import SOMEHOW, Indexes, Origin
from graphs.includes.moves import find_moves
from graphs.includes.texts import TextReader

Edge = tuple[str, str]


@dataclass
class Cause:
    """An include line that only one side has, and what the units of that side read because of it."""

    site: int
    units: list[int] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)  # files, per unit
    files: set[int] = field(default_factory=set)
    known_bytes: float = 0
    estimated_bytes: float = 0


class Side:
    """One set, with its files under the names that both sides share: a moved file has its new path."""

    def __init__(self, analysis: Analysis, renamed: dict[str, str], shared_numbers: dict[str, int]) -> None:
        self.analysis = analysis
        self.graph = graph = analysis.graph
        self.names = [renamed.get(path, path) for path in graph.paths]
        self.numbers = {name: file for file, name in enumerate(self.names) if graph.origins[file] != Origin.NAMELESS}
        self.shared = np.array([shared_numbers.setdefault(name, len(shared_numbers)) for name in self.names], np.int64)
        self.site_keys = self.shared[graph.includer] << 32 | self.shared[graph.included]
        self.units = {self.names[root]: unit for unit, root in enumerate(graph.roots.tolist())}

    @cached_property
    def edges(self) -> dict[Edge, int]:
        """Those that compare: where a log shows only a library's first includer, that changes by chance."""
        origins, is_partial = self.graph.origins.tolist(), self.graph.coverage != "all"
        return {
            (self.names[a], self.names[b]): site
            for (a, b), site in self.analysis.edges.items()
            if origins[b] != Origin.NAMELESS and not (is_partial and origins[a] == Origin.LIBRARY)
        }


class Changes:
    def __init__(self, base: Analysis, head: Analysis, base_text: TextReader, head_text: TextReader) -> None:
        self.moved = find_moves(base, head, base_text, head_text)
        shared_numbers: dict[str, int] = {}
        self.base, self.head = Side(base, self.moved, shared_numbers), Side(head, {}, shared_numbers)
        self.added = sorted(self.head.numbers.keys() - self.base.numbers.keys())
        self.removed = sorted(self.base.numbers.keys() - self.head.numbers.keys())
        self.has_edges = "none" not in (base.graph.coverage, head.graph.coverage)
        self.added_edges = sorted(self.head.edges.keys() - self.base.edges.keys()) if self.has_edges else []
        self.removed_edges = sorted(self.base.edges.keys() - self.head.edges.keys()) if self.has_edges else []
        self.unit_pairs = [
            (self.base.units[name], unit) for name, unit in self.head.units.items() if name in self.base.units
        ]
        if len(self.base.units) == len(self.head.units) == 1:
            self.unit_pairs = [(0, 0)]

    @cached_property
    def gains(self) -> list[Cause]:
        """Sites of the head, the costliest first."""
        return _causes(self.base, self.head, self.unit_pairs) if self.has_edges else []

    @cached_property
    def losses(self) -> list[Cause]:
        """Sites of the base."""
        return _causes(self.head, self.base, [(b, a) for a, b in self.unit_pairs]) if self.has_edges else []

    @cached_property
    def new_units(self) -> list[int]:
        return sorted(set(self.head.units.values()) - {unit for _, unit in self.unit_pairs})

    @cached_property
    def resized(self) -> dict[str, int]:
        """The change of size of each file that has one, the largest over all units first."""
        before, after = self.base.graph.sizes.tolist(), self.head.graph.sizes.tolist()
        both = [
            (name, before[self.base.numbers[name]], after[file])
            for name, file in self.head.numbers.items()
            if name in self.base.numbers
        ]
        changes = {name: new - old for name, old, new in both if old != new and min(old, new) >= 0}
        return dict(sorted(changes.items(), key=lambda item: -abs(item[1]) * self.units_reading(item[0])))

    @cached_property
    def new_cycles(self) -> list[tuple[list[int], int]]:
        """Each cycle of the head that the base has not whole, with a site that closes it."""
        if not (self.base.graph.has_savings and self.head.graph.has_savings):
            return []
        old = {self.base.names[file]: place for place, group in enumerate(self.base.analysis.cycles) for file in group}
        found = []
        for group in self.head.analysis.cycles:
            names = {self.head.names[file] for file in group}
            if len({old.get(name) for name in names}) > 1 or min(names) not in old:
                inside = [
                    (a, self.head.names[b])
                    for a in sorted(names)
                    for b in self.head.analysis.digraph.successors(self.head.numbers[a])
                ]
                edges = [edge for edge in inside if edge[1] in names and edge in self.head.edges]
                closing = min(edges, key=lambda edge: (edge in self.base.edges, edge[1] not in self.base.numbers))
                found.append((group, self.head.edges[closing]))
        return found

    def units_reading(self, name: str) -> int:
        return int(self.head.analysis.costs.units[self.head.numbers[name]])


def _causes(old: Side, new: Side, unit_pairs: list[tuple[int, int]]) -> list[Cause]:
    graph, analysis = new.graph, new.analysis
    causes: dict[int, Cause] = {}
    sites_new_to_all = np.flatnonzero(~np.isin(new.site_keys, old.site_keys))
    first_site = np.searchsorted(graph.includer, np.arange(len(graph.paths) + 1)).tolist()
    was_read = np.zeros(max(old.shared.max(), new.shared.max()) + 1, np.bool_)
    for old_unit, unit in unit_pairs:
        was_read[:] = False
        was_read[old.shared[old.analysis.costs.reach(old_unit)]] = True
        reach = analysis.costs.reach(unit)
        was_read[new.shared[reach[0]]] = True
        fresh = reach[~was_read[new.shared[reach]] & (graph.origins[reach] != Origin.NAMELESS)]
        if not len(fresh):
            continue
        sites, old_sites = graph.sites_in(unit), old.graph.sites_in(old_unit)
        starts = sites_new_to_all
        if sites is not None or old_sites is not None:
            starts = np.arange(len(graph.included)) if sites is None else sites.astype(np.intp)
            old_keys = old.site_keys if old_sites is None else old.site_keys[old_sites]
            starts = starts[~np.isin(new.site_keys[starts], old_keys)]
        starts = starts[np.isin(graph.includer[starts], reach)]
        starts = starts[was_read[new.shared[graph.includer[starts]]] & (graph.line[starts] != SOMEHOW)]
        own_first = sorted(starts.tolist(), key=lambda site: not analysis.is_own[graph.includer[site]])
        # Standard headers that are only named share much, so a new one costs what it adds to the old ones.
        named = reach[was_read[new.shared[reach]] & (graph.origins[reach] == Origin.SYSTEM)]
        for site, files in _share_out(new, first_site, sites, own_first, set(fresh.tolist())).items():
            cause = causes.setdefault(site, Cause(site))
            cause.units.append(unit)
            cause.counts.append(len(files))
            cause.files.update(files)
            cause.known_bytes += float(np.maximum(graph.sizes[files], 0).sum())
            cause.estimated_bytes += analysis.estimate(np.append(named, files)) - analysis.estimate(named)
    return sorted(causes.values(), key=lambda cause: (-cause.estimated_bytes, cause.site))


def _share_out(
    side: Side, first_site: list[int], sites: Indexes | None, starts: list[int], fresh: set[int]
) -> dict[int, list[int]]:
    """Gives each of a unit's fresh files to the first of `starts` that leads to it."""
    graph = side.graph
    included, origins = graph.included.data, graph.origins.data
    holding = None if sites is None else set(sites.tolist())
    # In a log, a new file may stand under an old one that was first read in a new place.
    passable = Origin.LIBRARY if graph.coverage != "all" else None
    shares: dict[int, list[int]] = defaultdict(list)
    seen: set[int] = set()
    for start in starts:
        pending = [included[start]]
        for file in pending:
            if file in fresh:
                fresh.remove(file)
                shares[start].append(file)
            elif origins[file] != passable or file in seen:
                continue
            seen.add(file)
            pending += [
                included[site]
                for site in range(first_site[file], first_site[file + 1])
                if holding is None or site in holding
            ]
    # A depfile says only that the rest are new. They came with a library's header.
    if fresh and (start := next((start for start in shares if origins[included[start]] == Origin.LIBRARY), -1)) >= 0:
        shares[start] += sorted(fresh)
    return shares
