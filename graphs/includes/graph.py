"""What every kind of include input is read into, and the builder that fills it."""

from collections.abc import Iterable
from enum import IntEnum
from typing import Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

Indexes = NDArray[np.int32]
Amounts = NDArray[np.float64]
# Which includes are known: all; all of the project's, but of libraries only the first; each file's first; or none.
Coverage = Literal["all", "project", "first", "none"]
UNKNOWN_SIZE = -1
UNKNOWN_LINE = 0
SOMEHOW = -1  # in place of a line: the unit reads the file, and the input does not say through what


class Origin(IntEnum):
    PROJECT = 0
    BUNDLED = 1  # a system header that is in the upload
    LIBRARY = 2  # outside the project, and the build's own compiler found it
    SYSTEM = 3  # a standard or system header that is not in the upload, so only its name is known
    UNRESOLVED = 4
    NAMELESS = 5  # a box in an image map that has no link


class IncludeGraph(msgspec.Struct):
    """Columns with a row per file, per site and per unit. A site is one include line and the file that it reached."""

    format: str
    coverage: Coverage
    paths: list[str]
    sizes: NDArray[np.int64]
    origins: NDArray[np.int8]
    includer: Indexes  # sites are sorted by this, then by line
    included: Indexes
    line: Indexes
    spelling: list[str]  # "<regex>"; empty where unknown
    roots: Indexes
    unit_starts: NDArray[np.int64]  # empty if every site holds in every unit
    unit_sites: Indexes
    parse_seconds: Amounts  # per file, over all units, with what it includes; empty if unknown
    links: dict[int, str]  # Doxygen's page for a file
    notes: list[str]  # how it was read, and what it cannot tell
    warnings: list[str]

    @property
    def has_savings(self) -> bool:
        return self.coverage in ("all", "project")

    @property
    def has_sizes(self) -> bool:
        return bool((self.sizes >= 0).any())

    @property
    def has_all_sizes(self) -> bool:
        """Whether each file that was read has one, so that bytes rank better than counts of files."""
        return self.has_sizes and not (self.sizes[self.origins == Origin.LIBRARY] < 0).any()

    @property
    def external(self) -> NDArray[np.bool_]:
        return self.origins >= Origin.LIBRARY

    def paths_of(self, origin: Origin) -> list[str]:
        return [self.paths[file] for file in np.flatnonzero(self.origins == origin).tolist()]

    def sites_in(self, unit: int) -> Indexes | None:
        """None stands for all of them."""
        return self.unit_sites[self.unit_starts[unit] : self.unit_starts[unit + 1]] if len(self.unit_starts) else None

    def sites_of(self, file: int) -> list[int]:
        """The file's own include lines."""
        start, end = np.searchsorted(self.includer, np.array([file, file + 1], np.int32)).tolist()
        return [site for site in range(start, end) if self.line[site] != SOMEHOW]

    def part(self, root: int, files: list[int], sites: Indexes | None) -> "IncludeGraph":
        """The graph of one root. `files` are all that it reaches through `sites`, in order."""
        number = np.full(len(self.paths), -1, np.int32)
        number[files] = np.arange(len(files))
        kept = np.arange(len(self.included)) if sites is None else sites
        kept = kept[number[self.includer[kept]] >= 0]
        return msgspec.structs.replace(
            self,
            paths=[self.paths[file] for file in files],
            sizes=self.sizes[files],
            origins=self.origins[files],
            includer=number[self.includer[kept]],
            included=number[self.included[kept]],
            line=self.line[kept],
            spelling=[self.spelling[site] for site in kept.tolist()],
            roots=number[[root]],
            unit_starts=self.unit_starts[:0],
            unit_sites=self.unit_sites[:0],
            parse_seconds=self.parse_seconds[files if len(self.parse_seconds) else slice(0)],
            links={int(number[file]): link for file, link in self.links.items() if number[file] >= 0},
        )

    def place(self, site: int) -> str:
        path, line = self.paths[self.includer[site]], self.line[site]
        return f"{path}:{line}" if line > 0 else path

    def target(self, site: int) -> str:
        spelling = self.spelling[site]
        return spelling if spelling.startswith("<") else self.paths[self.included[site]]


class GraphBuilder:
    def __init__(self, format: str, coverage: Coverage = "all") -> None:
        self.format = format
        self.coverage = coverage
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.files: dict[str, int] = {}
        self.paths: list[str] = []
        self.sizes: list[int] = []
        self.origins: list[Origin] = []
        self.sites: list[tuple[int, int, int]] = []  # includer, line, included
        self.spellings: list[str] = []
        self.units: dict[int, Indexes | None] = {}  # by root; None where every site holds
        self.parse_seconds: dict[int, float] = {}
        self.links: dict[int, str] = {}
        self._site_numbers: dict[tuple[int, int, int], int] = {}

    def file(self, path: str, origin: Origin = Origin.PROJECT, size: int = UNKNOWN_SIZE) -> int:
        number = self.files.setdefault(path, len(self.paths))
        if number == len(self.paths):
            self.paths.append(path)
            self.origins.append(origin)
            self.sizes.append(size)
        return number

    def site(self, includer: int, included: int, line: int = UNKNOWN_LINE, spelling: str = "") -> int:
        key = includer, line, included
        number = self._site_numbers.setdefault(key, len(self.sites))
        if number == len(self.sites):
            self.sites.append(key)
            self.spellings.append(spelling)
        return number

    def unit(self, root: int, sites: Iterable[int] | None = None) -> None:
        self.units[root] = None if sites is None else np.fromiter(set(sites), np.int32)

    def finish(self) -> IncludeGraph:
        """Sorts files by path, so that equal inputs give equal graphs, and drops what no unit uses."""
        columns = np.array(self.sites, np.int32).reshape(-1, 3)
        is_shared = any(sites is None for sites in self.units.values())
        used_sites = np.full(len(columns), is_shared)
        for sites in () if is_shared else self.units.values():
            used_sites[sites] = True
        used_files = {*self.units, *columns[used_sites, 0].tolist(), *columns[used_sites, 2].tolist()}
        files = sorted(used_files, key=self.paths.__getitem__)
        new_file = np.full(len(self.paths), -1, np.int32)
        new_file[files] = np.arange(len(files))
        includer, line, included = new_file[columns[:, 0]], columns[:, 1], new_file[columns[:, 2]]
        order = np.lexsort((included, line, includer))
        order = order[used_sites[order]]
        new_site = np.zeros(len(columns), np.int32)
        new_site[order] = np.arange(len(order))
        roots = sorted(self.units, key=self.paths.__getitem__)
        per_unit = [] if is_shared else [np.sort(new_site[self.units[root]]) for root in roots]
        seconds = [self.parse_seconds.get(file, 0.0) for file in files] if self.parse_seconds else []
        return IncludeGraph(
            self.format,
            self.coverage,
            [self.paths[file] for file in files],
            np.array(self.sizes, np.int64)[files],
            np.array(self.origins, np.int8)[files],
            includer[order],
            included[order],
            line[order],
            [self.spellings[site] for site in order.tolist()],
            new_file[roots],
            np.cumsum([0, *map(len, per_unit)] if per_unit else [], dtype=np.int64),
            np.concatenate([np.empty(0, np.int32), *per_unit]),
            np.array(seconds, np.float64),
            {int(new_file[file]): link for file, link in self.links.items() if file in used_files},
            self.notes,
            list(dict.fromkeys(self.warnings)),
        )
