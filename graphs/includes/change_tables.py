"""The tables of what differs between two header sets."""

from typing import Any

from graphs.includes.changes import Cause, Changes, Edge, Side
from graphs.includes.tables import cycle_text, table
from graphs.includes.wording import first_of
from hearth.reports import Cell, Column, Table


def change_tables(changes: Changes, most: int) -> list[Table]:
    head = changes.head
    cycles = [(head.graph.place(site), cycle_text(head.analysis, group)) for group, site in changes.new_cycles]
    resized = [[name, change, change * changes.units_reading(name)] for name, change in changes.resized.items()]
    path, line = Column("File", code=True), Column("Line", code=True)
    sizes = [Column("Size", "bytes", change=True), Column("Over all units", "bytes", change=True)]
    listings: list[tuple[str, list[Column], list[Any]]] = [
        ("Includes that made units heavier", *_cause_rows(head, changes.gains, 1)),
        ("Includes whose removal made units lighter", *_cause_rows(changes.base, changes.losses, -1)),
        ("New cycles", [line, Column("A way round", code=True)], cycles),
        ("Files added", *_file_rows(head, changes.added)),
        ("Files removed", *_file_rows(changes.base, changes.removed)),
        ("Files moved", [path, Column("Was", code=True)], [(new, old) for old, new in changes.moved.items()]),
        ("Includes added", *_edge_rows(head, changes.added_edges)),
        ("Includes removed", *_edge_rows(changes.base, changes.removed_edges)),
        ("Files that changed size", [path, *sizes], resized),
    ]
    return [
        table(title, columns, rows[:most], [row[0] for row in rows[:most]], first_of(most, len(rows)))
        for title, columns, rows in listings
        if rows
    ]


def _cause_rows(side: Side, causes: list[Cause], sign: int) -> tuple[list[Column], list[list[Cell]]]:
    graph = side.graph
    columns = [Column("Line", code=True), Column("Includes", code=True), Column("Units", "count")]
    columns += [Column("Headers, over all units", "count", change=True), Column("Known bytes", "bytes", change=True)]
    return columns, [
        [
            graph.place(cause.site),
            graph.target(cause.site),
            len(cause.units),
            sign * sum(cause.counts),
            sign * cause.known_bytes or None,
        ]
        for cause in causes
    ]


def _file_rows(side: Side, names: list[str]) -> tuple[list[Column], list[list[Cell]]]:
    analysis, sizes = side.analysis, side.graph.sizes
    files = sorted(
        (side.numbers[name] for name in names), key=lambda file: (not analysis.is_own[file], -analysis.weights[file])
    )
    columns = [Column("File", code=True), Column("Size", "bytes"), Column("Units", "count")]
    return columns, [
        [side.names[file], int(sizes[file]) if sizes[file] >= 0 else None, int(analysis.costs.units[file])]
        for file in files
    ]


def _edge_rows(side: Side, edges: list[Edge]) -> tuple[list[Column], list[list[Cell]]]:
    graph = side.graph
    sites = sorted(
        (side.edges[edge] for edge in edges), key=lambda site: not side.analysis.is_own[graph.includer[site]]
    )
    return [Column("Line", code=True), Column("Includes", code=True)], [
        [graph.place(site), graph.target(site)] for site in sites
    ]
