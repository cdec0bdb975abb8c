"""The ranked tables of a header set, and the sentence that leads them."""

import posixpath
from collections import Counter

import numpy as np

from graphs.includes.analysis import Analysis
from graphs.includes.graph import Amounts
from graphs.includes.wording import amount
from hearth.reports import Cell, Column, Report, Table, quoted
from hearth.units import format_value, plural

REPORT_ROWS = 10
FILES_NAMED_PER_CYCLE = 6


def report(analysis: Analysis) -> Report:
    graph = analysis.graph
    return Report(headline(analysis), graph.notes, graph.warnings, tables(analysis, REPORT_ROWS))


def headline(analysis: Analysis) -> str:
    graph, costs = analysis.graph, analysis.costs
    size = analysis.unit_bytes.sum() if graph.has_all_sizes else 0
    if len(graph.roots) == 1:
        whole = f"{quoted(graph.paths[graph.roots[0]])} includes {amount(len(graph.paths) - 1, size)}"
    else:
        read = format_value(size, "bytes") if size else plural(len(graph.paths), "file")
        whole = f"{len(graph.roots):,} units read {read}"
    lines = telling_sites(analysis, 1)
    if len(graph.parse_seconds) and (not lines or graph.coverage == "project"):
        file = int(graph.parse_seconds.argmax())
        seconds = format_value(graph.parse_seconds[file], "seconds")
        return f"{whole}; {quoted(graph.paths[file])} takes {seconds} to parse."
    if not lines:
        return f"{whole}."
    site = lines[0]
    share = (
        costs.saved_bytes[site] / size if size else costs.saved_files[site] / np.sum(np.diff(costs.reach_starts) - 1)
    )
    cause = graph.place(site) if graph.line[site] > 0 else graph.target(site)
    return f"{whole}; {quoted(cause)} brings in {format_value(share, 'share')}."


def tables(analysis: Analysis, most: int) -> list[Table]:
    makers = (_savings, _headers, _parse_times, _rebuilds, _cycles, _folders, _units)
    return [table for make in makers if (table := make(analysis, most)).rows]


def costly_sites(analysis: Analysis, most: int) -> list[int]:
    graph, costs = analysis.graph, analysis.costs
    saved = costs.saved_bytes if graph.has_all_sizes else costs.saved_files
    return ranked(np.where(analysis.is_own[graph.includer], saved + costs.saved_bytes * 1e-15, 0), most)


def telling_sites(analysis: Analysis, most: int) -> list[int]:
    """The costliest lines that several units pay for: that a unit includes its own header is no news."""
    is_lone, units = len(analysis.graph.roots) == 1, analysis.costs.saved_units
    return [site for site in costly_sites(analysis, 100 * most) if is_lone or units[site] > 1][:most]


def ranked(values: Amounts, most: int) -> list[int]:
    """The places of the largest values above 0."""
    return [place for place in np.argsort(-values, kind="stable")[:most].tolist() if values[place] > 0]


def table(title: str, columns: list[Column], rows: list[list[Cell]], selects: list[str], note: str = "") -> Table:
    """A column that is unknown in every row is left out."""
    kept = [place for place in range(len(columns)) if any(row[place] is not None for row in rows)]
    return Table(
        title, [columns[place] for place in kept], [[row[place] for place in kept] for row in rows], note, selects
    )


def _known(value: float) -> float | None:
    return float(value) if value > 0 else None


def _is_header(analysis: Analysis) -> Amounts:
    return (np.bincount(analysis.graph.included, minlength=len(analysis.graph.paths)) > 0).astype(np.float64)


def _savings(analysis: Analysis, most: int) -> Table:
    graph, costs = analysis.graph, analysis.costs
    sites = costly_sites(analysis, most)
    columns = [Column("Line", code=True), Column("Includes", code=True), Column("Bytes saved", "bytes")]
    columns += [Column("Files saved", "count"), Column("In units", "count")]
    rows: list[list[Cell]] = [
        [
            graph.place(site),
            graph.target(site),
            _known(costs.saved_bytes[site]),
            int(costs.saved_files[site]),
            int(costs.saved_units[site]) if len(graph.roots) > 1 else None,
        ]
        for site in sites
    ]
    note = "Summed over units, for that line alone: a file that another path reaches is not saved."
    return table("Include lines, by what removing one saves", columns, rows, list(map(graph.place, sites)), note)


def _headers(analysis: Analysis, most: int) -> Table:
    graph, costs = analysis.graph, analysis.costs
    includers = np.bincount([included for _, included in analysis.edges], minlength=len(graph.paths))
    by_count = costs.units + includers / (includers.max() + 1)
    files = ranked((analysis.bytes_included if graph.has_sizes else by_count) * _is_header(analysis), most)
    columns = [Column("Header", code=True), Column("Size", "bytes"), Column("Units", "count")]
    columns += [Column("Size × units", "bytes"), Column("Includers", "count")]
    rows: list[list[Cell]] = [
        [
            graph.paths[file],
            _known(graph.sizes[file]),
            int(costs.units[file]),
            _known(analysis.bytes_included[file]) if len(graph.roots) > 1 else None,
            _known(includers[file]),
        ]
        for file in files
    ]
    title = "Headers, by bytes times the units that read them" if graph.has_sizes else "Headers, most included first"
    return table(title, columns, rows, [graph.paths[file] for file in files])


def _parse_times(analysis: Analysis, most: int) -> Table:
    graph = analysis.graph
    files = ranked(graph.parse_seconds, most)
    rows: list[list[Cell]] = [
        [graph.paths[file], float(graph.parse_seconds[file]), int(analysis.costs.units[file])] for file in files
    ]
    columns = [Column("Header", code=True), Column("Parse time", "seconds"), Column("Units", "count")]
    note = "Wall-clock time, with all that the header was first to include. It varies between builds."
    return table("Headers, by parse time", columns, rows, [graph.paths[file] for file in files], note)


def _rebuilds(analysis: Analysis, most: int) -> Table:
    graph, costs = analysis.graph, analysis.costs
    files = ranked(costs.units * _is_header(analysis) * analysis.is_own * (len(graph.roots) > 1), most)
    rows: list[list[Cell]] = [
        [graph.paths[file], int(costs.units[file]), float(costs.units[file] / len(graph.roots))] for file in files
    ]
    columns = [Column("Header", code=True), Column("Units", "count"), Column("Of all", "share")]
    return table("Units that rebuild when a header changes", columns, rows, [graph.paths[file] for file in files])


def _cycles(analysis: Analysis, most: int) -> Table:
    paths, cycles = analysis.graph.paths, analysis.cycles
    rows: list[list[Cell]] = [[len(group), cycle_text(analysis, group)] for group in cycles[:most]]
    note = f"The largest {most} of {len(cycles):,}." if len(cycles) > most else ""
    columns = [Column("Files", "count"), Column("A way round", code=True)]
    return table("Cycles", columns, rows, [paths[group[0]] for group in cycles[:most]], note)


def cycle_text(analysis: Analysis, group: list[int]) -> str:
    start, digraph = group[0], analysis.digraph
    inside = [file for file in digraph.successors(start) if file in group]
    way = [start, *digraph.shortest_path(next((file for file in inside if file != start), start), start)]
    names = [analysis.graph.paths[start], *(posixpath.basename(analysis.graph.paths[file]) for file in way[1:])]
    if len(names) > FILES_NAMED_PER_CYCLE:
        names[FILES_NAMED_PER_CYCLE - 2 : -1] = ["…"]
    return " → ".join(names)


def _folders(analysis: Analysis, most: int) -> Table:
    own = analysis.is_own.tolist()
    folders = [
        (path.rpartition("/")[0] or ".") + "/" if is_own else "(libraries)"
        for path, is_own in zip(analysis.graph.paths, own, strict=True)
    ]
    counts = Counter((folders[a], folders[b]) for a, b in analysis.edges if own[a] and folders[a] != folders[b])
    pairs = sorted(counts, key=lambda pair: (-counts[pair], pair))[:most]
    rows: list[list[Cell]] = [[a, b, counts[a, b], counts[b, a]] for a, b in pairs]
    columns = [Column("Folder", code=True), Column("Includes from", code=True)]
    return table("Folders against folders", [*columns, Column("Includes", "count"), Column("Back", "count")], rows, [])


def _units(analysis: Analysis, most: int) -> Table:
    graph, costs = analysis.graph, analysis.costs
    counts = np.diff(costs.reach_starts).astype(np.float64)
    sizes, by_size = analysis.unit_bytes, graph.has_all_sizes
    units = ranked(sizes if by_size else counts, most) if len(graph.roots) > 1 else []
    paths = [graph.paths[graph.roots[unit]] for unit in units]
    rows: list[list[Cell]] = [
        [path, int(counts[unit]) - 1, _known(sizes[unit])] for path, unit in zip(paths, units, strict=True)
    ]
    columns = [Column("Unit", code=True), Column("Headers", "count"), Column("Bytes", "bytes")]
    return table("Units, heaviest first", columns, rows, paths)
