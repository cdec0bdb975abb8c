"""A graph with the answers that reports, drawings and diffs ask of it, each worked out when first needed."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from graphs.includes.costs import Costs, compute_costs
from graphs.includes.graph import SOMEHOW, Amounts, IncludeGraph, Indexes, Origin
from graphs.includes.paths import joined, suffixes
from graphs.includes.scan.toolchain import toolchain
from graphs.includes.wording import amount, in_units
from graphs.queries import Digraph, Pair
from hearth.errors import BadRequest
from hearth.reports import quoted

# Used only to rank and to gate, where the input gives no size: one file, and a library with all that it includes.
ASSUMED_FILE_BYTES = 12 * 1024
ASSUMED_LIBRARY_BYTES = 256 * 1024
UNIT_GRAPHS_KEPT = 64


class Analysis:
    def __init__(self, graph: IncludeGraph, costs: Costs | None = None) -> None:
        self.graph = graph
        self._costs = costs
        self._library_bytes: dict[int, float] = {}
        self._unit_digraphs: dict[int, Digraph] = {}
        self._reach_counts: dict[int, int] = {}

    @property
    def costs(self) -> Costs:
        self._costs = self._costs or compute_costs(self.graph)
        return self._costs

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {path: file for file, path in enumerate(self.graph.paths)}

    @cached_property
    def edges(self) -> dict[Pair, int]:
        """Each includer and included, with the first site that joins them."""
        sites = np.flatnonzero(self.graph.line != SOMEHOW)[::-1]
        pairs = zip(self.graph.includer[sites].tolist(), self.graph.included[sites].tolist(), strict=True)
        return dict(zip(pairs, sites.tolist(), strict=True))

    @property
    def edge_count(self) -> int | None:
        return None if self.graph.coverage == "none" else len(self.edges)

    @cached_property
    def digraph(self) -> Digraph:
        """All units' sites together. A file that a unit reads in an unknown way hangs from its root."""
        pairs = zip(self.graph.includer.tolist(), self.graph.included.tolist(), strict=True)
        return Digraph(len(self.graph.paths), pairs)

    @cached_property
    def is_own(self) -> NDArray[np.bool_]:
        own: NDArray[np.bool_] = self.graph.origins == Origin.PROJECT
        own[self.graph.roots] = True
        return own

    @cached_property
    def cycles(self) -> list[list[int]]:
        """Those among the project's own files: a library's are not the project's to mend."""
        return [group for group in self.digraph.cycles() if self.is_own[group].any()]

    @cached_property
    def bytes_included(self) -> Amounts:
        """Per file, its size times the units that read it."""
        return np.maximum(self.graph.sizes, 0) * self.costs.units.astype(np.float64)

    @cached_property
    def weights(self) -> Amounts:
        """`bytes_included`, with a file of unknown size counted as an average one."""
        sizes = self.graph.sizes
        average = max(1.0, sizes[sizes >= 0].mean()) if self.graph.has_sizes else 1.0
        return np.where(sizes < 0, average, sizes) * self.costs.units

    @cached_property
    def unit_bytes(self) -> Amounts:
        """Per unit, the known sizes of all that it reads."""
        sizes = np.maximum(self.graph.sizes, 0)[self.costs.reach_file]
        return np.add.reduceat(sizes, self.costs.reach_starts[:-1], dtype=np.float64)

    @cached_property
    def unit_estimates(self) -> Amounts:
        return np.array([self.estimate(self.costs.reach(unit)) for unit in range(len(self.graph.roots))])

    @property
    def estimated_bytes(self) -> float:
        return float(self.unit_estimates.sum())

    def estimate(self, files: Indexes) -> float:
        """The bytes of these files in one unit. Standard headers that are only named weigh what g++'s own do."""
        mask = 0
        for file in files[self.graph.origins[files] == Origin.SYSTEM].tolist():
            mask |= self._library_masks[file]
        if mask not in self._library_bytes:
            bits = np.unpackbits(
                np.frombuffer(mask.to_bytes(len(self._library_sizes), "little"), np.uint8), bitorder="little"
            )
            self._library_bytes[mask] = float(self._library_sizes[np.flatnonzero(bits)].sum())
        return float(self._assumed_sizes[files].sum()) + self._library_bytes[mask]

    def is_standard(self, file: int) -> bool:
        """It is only named, and its estimate comes from g++'s header of that name."""
        return bool(self._library_masks.get(file))

    def saving(self, site: int) -> str:
        """What removing the line saves, in words."""
        costs, units = self.costs, self.costs.saved_units[site]
        return amount(costs.saved_files[site], costs.saved_bytes[site], units) + in_units(units, len(self.graph.roots))

    def unit_digraph(self, unit: int) -> Digraph:
        if (sites := self.graph.sites_in(unit)) is None:
            return self.digraph
        if unit not in self._unit_digraphs:
            if len(self._unit_digraphs) == UNIT_GRAPHS_KEPT:
                self._unit_digraphs.clear()
            pairs = zip(self.graph.includer[sites].tolist(), self.graph.included[sites].tolist(), strict=True)
            self._unit_digraphs[unit] = Digraph(len(self.graph.paths), pairs)
        return self._unit_digraphs[unit]

    def reach_count(self, file: int) -> int:
        """The files that it leads to in any unit, itself included."""
        if file not in self._reach_counts:
            self._reach_counts[file] = len(self.digraph.descendants(file))
        return self._reach_counts[file]

    def chain(self, unit: int, file: int) -> list[int]:
        """The fewest includes from the unit's root to the file."""
        return self.unit_digraph(unit).shortest_path(int(self.graph.roots[unit]), file)

    def below(self, file: int) -> "Analysis":
        """The part that one file leads to. A unit keeps its own sites, and a header gets those of all units."""
        units = np.flatnonzero(self.graph.roots == file).tolist()
        digraph = self.unit_digraph(units[0]) if units else self.digraph
        sites = self.graph.sites_in(units[0]) if units else None
        return Analysis(self.graph.part(file, sorted(digraph.descendants(file)), sites))

    def find(self, select: str) -> tuple[int, int]:
        """The file and line, from a path, a path:line, or another machine's path that ends the same way."""
        path, _, line = select.rpartition(":")
        if select in self.numbers or not (line.isdecimal() and len(line) < 10):
            path, line = select, "0"
        for name in (path, *suffixes(joined("", path.strip("<>")))):
            if name in self.numbers:
                return self.numbers[name], int(line)
        ending = "/" + joined("", path.strip("<>")).lstrip("./")
        if longer := [name for name in self.graph.paths if name.endswith(ending)]:
            return self.numbers[min(longer, key=len)], int(line)
        raise BadRequest(f"This header set has no file {quoted(path)}.")

    @cached_property
    def _library_masks(self) -> dict[int, int]:
        named = np.flatnonzero(self.graph.origins == Origin.SYSTEM).tolist()
        return {file: int(toolchain().files_read.get(self.graph.paths[file].strip("<>"), "0"), 16) for file in named}

    @cached_property
    def _library_sizes(self) -> NDArray[np.int64]:
        return np.array(toolchain().file_sizes, np.int64)

    @cached_property
    def _assumed_sizes(self) -> NDArray[np.int64]:
        sizes = np.where(self.graph.sizes < 0, ASSUMED_FILE_BYTES, self.graph.sizes)
        sizes[self.graph.origins == Origin.UNRESOLVED] = ASSUMED_LIBRARY_BYTES
        sizes[[file for file, mask in self._library_masks.items() if mask]] = 0
        return sizes
