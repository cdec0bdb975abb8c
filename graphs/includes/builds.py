"""Build output as a graph: on its own, or to supply the libraries that a scan of the sources could not see."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from graphs.includes.graph import SOMEHOW, UNKNOWN_LINE, GraphBuilder, Origin
from graphs.includes.logs import TOP, Tool, UnitLog
from graphs.includes.paths import is_absolute, suffixes
from graphs.includes.scan.build_paths import BuildPaths
from graphs.includes.scan.upload import Upload
from graphs.includes.wording import listed
from hearth.errors import UnreadableInput
from hearth.units import plural

LIBRARY_PATH = re.compile(
    r"^/(usr/(local/)?(include|lib)|opt/(homebrew|rh)|nix/store|Library|Applications)|/include/c\+\+/|/lib(64)?/(gcc|clang)/"
    r"|/Program Files|/sysroot/|/\.conan2?/|/vcpkg_installed/"
)
UNNAMED_UNIT = "(source file)"
NO_SIZES = "File sizes and line numbers are unknown."
BETTER = "For these, upload the sources with it, or use `hearth includes capture`."
CANNOT_TELL = {
    "log": "A -H log leaves out each include that a guard skipped, so a file shows only its first includer and no "
    "saving is computed.",
    "depfile": "A depfile lists the files that a unit reads, and not what includes what, so edges are unknown and no "
    "saving is computed.",
    "time-trace": "A time trace leaves out quick headers and skipped includes, so no saving is computed. A shared "
    "header's time goes to its first includer.",
}
FORMATS = {Tool.GCC: "log", Tool.CLANG: "log", Tool.DEPFILE: "depfile", Tool.TRACE: "time-trace"}


def graph_of_logs(logs: list[UnitLog]) -> GraphBuilder:
    if not logs:
        raise UnreadableInput("The build output lists no included file.")
    short = _shortener(logs)
    finder = _UnitFinder(dict.fromkeys(short(log.source) for log in logs if log.source))
    best: dict[str, UnitLog] = {}
    for place, log in enumerate(sorted(logs, key=lambda log: log.tool)):
        unnamed = UNNAMED_UNIT if len(logs) == 1 else f"({_stem(log.name)})"
        name = short(log.source) or finder.by_name(log) or unnamed
        is_another = name in best and name == unnamed and best[name].tool == log.tool
        best.setdefault(f"{name} {place + 1}" if is_another else name, log)
    format = FORMATS[max(log.tool for log in best.values())]
    builder = GraphBuilder(format, "none" if format == "depfile" else "first")
    if all(log.shows_skipped for log in best.values()):
        builder.coverage = "all"
        builder.notes.append(f"The log shows skipped includes too, so the graph is whole. {NO_SIZES}")
    else:
        builder.warnings.append(f"{CANNOT_TELL[format]} {NO_SIZES} {BETTER}")

    def file(path: str) -> int:
        return builder.file(short(path), Origin.LIBRARY if LIBRARY_PATH.search(path) else Origin.PROJECT)

    for name, log in best.items():
        root, line = builder.file(name), SOMEHOW if log.tool == Tool.DEPFILE else UNKNOWN_LINE
        builder.unit(root, [builder.site(file(a) if a else root, file(b), line) for a, b in log.includes])
    _add_times(builder, logs, lambda path, _: builder.files.get(short(path)))
    return builder


class LogJoiner:
    """The project's own edges stay those of the scan. A name that it could not resolve becomes the logged file."""

    def __init__(self, builder: GraphBuilder, upload: Upload, logs: list[UnitLog]) -> None:
        self.builder = builder
        self.logs = sorted(logs, key=lambda log: log.tool)
        logged = {path for log in logs for path in (log.source, *(path for _, path in log.includes)) if path}
        paths = BuildPaths(upload, sorted(path for path in logged if not LIBRARY_PATH.search(path)))
        self.inside = {path: inner for path in logged if (inner := paths.file(path))}
        self.unreached: dict[str, None] = {}

    def join(self) -> None:
        builder = self.builder
        chosen = self._log_per_unit()
        outermost = {
            path for log in chosen.values() for above, path in log.includes if not above or above in self.inside
        }
        anywhere = _by_suffix(outermost)
        for root in builder.units if chosen else ():
            self._join_unit(root, chosen.get(root), anywhere)
        if chosen:
            builder.format = "sources+build"
            builder.coverage = "all" if all(log.shows_skipped for log in chosen.values()) else "project"
            units = f"{len(chosen):,} of {plural(len(builder.units), 'unit')}"
            partial = ", nor all their includes, so savings count the project's files alone"
            builder.notes.append(
                f"Libraries' headers are from the build output of {units}. "
                f"It gives no sizes for them{partial if builder.coverage == 'project' else ''}."
            )
        if self.unreached:
            builder.warnings.append(
                f"The build read {listed(list(self.unreached))}, which the scan did not reach. Give its flags with "
                "compile_commands.json, -I or -D."
            )
        _add_times(builder, self.logs, self._timed_file)

    def _log_per_unit(self) -> dict[int, UnitLog]:
        builder = self.builder
        finder = _UnitFinder(builder.paths[root] for root in builder.units)
        by_includes: dict[frozenset[str], list[int]] = defaultdict(list)
        direct: dict[int, set[str]] = defaultdict(set)
        for includer, _, included in builder.sites:
            if includer in builder.units and builder.origins[included] == Origin.PROJECT:
                direct[includer].add(builder.paths[included])
        for root in builder.units:
            by_includes[frozenset(direct[root])].append(root)
        chosen: dict[int, UnitLog] = {}
        # Which headers a trace lists depends on the clock, so it gives only times.
        for log in (log for log in self.logs if log.tool != Tool.TRACE):
            name = self.inside.get(log.source) or finder.by_name(log)
            tops = frozenset(self.inside[path] for above, path in log.includes if not above and path in self.inside)
            alike = [] if log.source else [root for root in by_includes[tops] if root not in chosen]
            found = builder.files.get(name) if name else next(iter(alike), None)
            if found is not None and found in builder.units:
                chosen.setdefault(found, log)
        return chosen

    def _join_unit(self, root: int, log: UnitLog | None, anywhere: dict[str, str]) -> None:
        builder, inside = self.builder, self.inside
        includes = [(above, path) for above, path in log.includes if path not in inside] if log else []
        is_flat = bool(log and log.tool == Tool.DEPFILE)
        outermost = _by_suffix(path for above, path in includes if not above or above in inside)
        in_unit = _by_suffix(path for _, path in includes)
        sites, pairs, reached = [], set(), {root}
        scanned = builder.units[root]
        for site in () if scanned is None else scanned.tolist():
            includer, line, included = builder.sites[site]
            name = builder.paths[included].strip("<>")
            is_missing = builder.origins[included] in (Origin.SYSTEM, Origin.UNRESOLVED)
            if is_missing and (path := outermost.get(name) or anywhere.get(name) or in_unit.get(name)):
                included = builder.file(path, Origin.LIBRARY)
                builder.origins[included] = Origin.LIBRARY
                site = builder.site(includer, included, line, builder.spellings[site])
            sites.append(site)
            pairs.add((includer, included))
            reached.add(included)
        for above, path in includes:
            parent = root if above == TOP else builder.files.get(inside.get(above, above), -1)
            included = builder.file(path, Origin.LIBRARY)
            if parent in reached and (parent, included) not in pairs and not (is_flat and included in reached):
                sites.append(builder.site(parent, included, SOMEHOW if is_flat else UNKNOWN_LINE))
                reached.add(included)
        read = (inside[path] for _, path in (log.includes if log else ()) if path in inside)
        self.unreached.update((path, None) for path in read if builder.files.get(path) not in reached)
        builder.unit(root, sites)

    def _timed_file(self, path: str, includer: str) -> int | None:
        files = self.builder.files
        if (name := self.inside.get(path, path)) in files or (includer and includer not in self.inside):
            return files.get(name)
        named = (files[suffix] for suffix in suffixes(path) if suffix in files)
        return next((file for file in named if self.builder.origins[file] >= Origin.SYSTEM), None)


class _UnitFinder:
    """Finds the unit of a log that does not name it exactly: build/src/cart.cpp.json is that of src/cart.cpp."""

    def __init__(self, units: Iterable[str]) -> None:
        self.by_stem: dict[str, list[str]] = defaultdict(list)
        for unit in units:
            self.by_stem[_stem(unit)].append(unit)

    def by_name(self, log: UnitLog) -> str:
        name = log.source or log.name
        folders = set(name.split("/"))
        alike = self.by_stem.get(_stem(name), [])
        return max(alike, key=lambda unit: len(folders.intersection(unit.split("/"))), default="")


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def _by_suffix(paths: Iterable[str]) -> dict[str, str]:
    """<time.h> is /usr/include/time.h before it is /usr/include/sys/time.h: the shortest path wins."""
    longest_first = sorted(set(paths), key=lambda path: (path.count("/"), path), reverse=True)
    return {suffix: path for path in longest_first for suffix in suffixes(path)}


def _shortener(logs: list[UnitLog]) -> Callable[[str], str]:
    """Takes the checkout's own place off the project's paths, so that two checkouts compare."""
    paths = {path for log in logs for path in (log.source, *(path for _, path in log.includes))}
    folders = [path.split("/")[:-1] for path in paths if is_absolute(path) and not LIBRARY_PATH.search(path)]
    top = "/".join(posixpath.commonprefix(folders)) + "/" if folders else "/"

    def short(path: str) -> str:
        return path if LIBRARY_PATH.search(path) else re.sub(r"^(\.\./)+", "", path.removeprefix(top))

    return short


def _add_times(builder: GraphBuilder, logs: list[UnitLog], find: Callable[[str, str], int | None]) -> None:
    for log in logs:
        for path, includer in {path: includer for includer, path in log.includes if path in log.seconds}.items():
            if (file := find(path, includer)) is not None:
                builder.parse_seconds[file] = builder.parse_seconds.get(file, 0) + log.seconds[path]
