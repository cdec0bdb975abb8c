"""The difference of two header sets in the graph viewer: the changed part alone, and how the units reach it."""

import itertools
from collections.abc import Iterator, Sized

import msgspec

from graphs.drawing import Box, Drawing, Edge, EdgeTone, Key, Tone, box_key, edge_key
from graphs.includes.change_tables import change_tables
from graphs.includes.changes import Cause, Side
from graphs.includes.difference import HeaderSetDifference, sentence
from graphs.includes.graph import Origin
from graphs.includes.views.boxes import file_box, keys_in_use, origin_keys, short_names
from graphs.includes.views.drawings import MOST_BOXES
from graphs.includes.views.explorer import TABLE_ROWS, SetExplorer
from graphs.pages import Entry, Link, Listing, Page, Panel, Section
from hearth.errors import BadRequest
from hearth.options import Options
from hearth.reports import Table
from hearth.units import format_change, plural

CAUSES_DRAWN = 6
CHAINS_PER_CAUSE = 3
TRIFLING_SHARE = 0.02  # of the costliest cause
FOLDED_BOXES = MOST_BOXES * 3 // 4
# Files and the edges between them, by their shared names, that are drawn together or not at all.
Piece = tuple[list[str], list[tuple[str, str]]]


class DiffExplorer:
    def __init__(self, difference: HeaderSetDifference) -> None:
        self.difference = difference
        self.changes = difference.changes
        self.head = SetExplorer(difference.head.analysis, difference.head.read_text)
        self.base = SetExplorer(difference.base.analysis, difference.base.read_text)
        self.old_paths = {new: old for old, new in self.changes.moved.items()}

    def page(self, options: Options) -> Page:
        is_full = options.switch("full")
        drawing, hides_some = self._drawing(is_full, options.text("around"))
        actions = [Link("Show all changes", {"full": "1"})] if hides_some else []
        if is_full:
            actions = [Link("Fold again", {"full": ""})]
        start, hint = self._start_panel(), "Find a changed file"
        return Page(drawing, ["full", "around"], actions=actions, start=start, is_diff=True, search_hint=hint)

    def _start_panel(self) -> Panel:
        culprits = [
            Link(
                culprit.name,
                {"select": culprit.select},
                culprit.detail.replace("`", "").removeprefix(culprit.name).strip(),
            )
            for culprit in self.difference.culprits()[:10]
        ]
        counts: dict[str, Sized] = {
            "Files added": self.changes.added,
            "Files removed": self.changes.removed,
            "Files moved": self.changes.moved,
        }
        if self.changes.has_edges:
            counts |= {"Includes added": self.changes.added_edges, "Includes removed": self.changes.removed_edges}
        sections = [Section("What made it heavier", culprits)] if culprits else []
        sections += [Section("Totals", note=" ".join(notes))] if (notes := self.difference.notes()) else []
        return Panel("Changes", facts=[(name, f"{len(items):,}") for name, items in counts.items()], sections=sections)

    def panel(self, select: str, options: Options) -> Panel:
        explorer, select = self._side_of(select)
        panel, changes = explorer.panel(select, options), self.changes
        name = changes.moved.get(panel.box, panel.box) if explorer is self.base else panel.box
        facts = [
            ("Change", word)
            for word, names in (("added", changes.added), ("removed", changes.removed))
            if name in names
        ]
        facts += [("Moved from", self.old_paths[name])] if name in self.old_paths else []
        facts += [("Change of size", format_change(changes.resized[name], "bytes"))] if name in changes.resized else []
        causes = [
            Link(sentence(side, cause, is_gain=side is changes.head).replace("`", ""))
            for side, found in ((changes.head, changes.gains), (changes.base, changes.losses))
            for cause in found
            if name in _ends(side, cause.site)
        ]
        sections = [Section("What changed", causes[:CAUSES_DRAWN]), *panel.sections] if causes else panel.sections
        return msgspec.structs.replace(
            panel, facts=facts + panel.facts, sections=sections, actions=[], box=name, reveal={"around": name}
        )

    def index(self, options: Options) -> list[Entry]:
        changes = self.changes
        details = {name: "includes changed" for name, _ in (*changes.added_edges, *changes.removed_edges)}
        for names, detail in (
            (changes.resized, "changed"),
            (self.old_paths, "moved"),
            (changes.added, "added"),
            (changes.removed, "removed"),
        ):
            details |= dict.fromkeys(names, detail)
        return [Entry(name, detail) for name, detail in details.items()]

    def tables(self, options: Options) -> list[Table]:
        return change_tables(self.changes, TABLE_ROWS)

    def flame(self, options: Options) -> None:
        return None

    def source(self, select: str, options: Options) -> Listing | None:
        explorer, select = self._side_of(select)
        return explorer.source(select, options)

    def _side_of(self, select: str) -> tuple[SetExplorer, str]:
        if select in self.changes.removed or select.rpartition(":")[0] in self.changes.removed:
            return self.base, select
        try:
            self.head.analysis.find(select)
        except BadRequest:
            return self.base, select
        return self.head, select

    def _drawing(self, is_full: bool, wanted: str) -> tuple[Drawing, bool]:
        changes = self.changes
        names: dict[str, None] = {}
        pairs: dict[tuple[str, str], None] = {}
        for files, edges in self._pieces(is_full, wanted):
            if is_full or len(names) + len(set(files) - names.keys()) <= FOLDED_BOXES:
                names |= dict.fromkeys(files)
                pairs |= dict.fromkeys(edges)
        changed_edges: dict[tuple[str, str], EdgeTone] = dict.fromkeys(changes.added_edges, "added")
        changed_edges |= dict.fromkeys(changes.removed_edges, "removed")
        pairs |= {pair: None for pair in changed_edges if pair[0] in names and pair[1] in names}
        labels = {
            _ends(changes.base, cause.site): _label(changes.base, cause, -1) for cause in changes.losses[:CAUSES_DRAWN]
        }
        labels |= {
            _ends(changes.head, cause.site): _label(changes.head, cause, 1) for cause in changes.gains[:CAUSES_DRAWN]
        }
        drawn = [_edge(pair, labels.get(pair, ""), changed_edges.get(pair, "plain")) for pair in pairs]
        boxes = self._boxes(list(names))
        hidden_files = len({*changes.added, *changes.removed, *self.old_paths} - names.keys())
        hidden_edges = len(changed_edges.keys() - pairs.keys())
        notes = ["Only what changed is drawn, with the way to it from a unit."]
        if hidden_files or hidden_edges:
            notes.append(
                f"Not drawn: {plural(hidden_files, 'changed file')} and {plural(hidden_edges, 'changed include')}."
            )
        legend = _legend(boxes, drawn)
        return Drawing(self.difference.headline(), boxes, drawn, [], legend, notes), bool(hidden_files or hidden_edges)

    def _pieces(self, is_full: bool, wanted: str) -> Iterator[Piece]:
        """The most telling first."""
        changes = self.changes
        side = changes.head if wanted in changes.head.numbers else changes.base
        if wanted in side.numbers:
            file = side.numbers[wanted]
            yield _way(side, side.analysis.chain(side.analysis.costs.units_reading(file)[0], file)[-FOLDED_BOXES:])
        causes = [(changes.head, cause) for cause in changes.gains] + [
            (changes.base, cause) for cause in changes.losses
        ]
        causes = sorted(causes, key=lambda pair: -pair[1].estimated_bytes)[:CAUSES_DRAWN]
        # One new include often turns on a few trifles deep in the libraries.
        causes = [
            (side, cause)
            for side, cause in causes
            if side.analysis.is_own[side.graph.includer[cause.site]]
            or cause.estimated_bytes >= TRIFLING_SHARE * causes[0][1].estimated_bytes
        ]
        for side, cause in causes:
            yield list(_ends(side, cause.site)), [_ends(side, cause.site)]
        for _, site in changes.new_cycles[:CAUSES_DRAWN]:
            includer, included = int(changes.head.graph.includer[site]), int(changes.head.graph.included[site])
            yield _way(changes.head, [includer, *changes.head.analysis.digraph.shortest_path(included, includer)])
        for turn in range(CHAINS_PER_CAUSE):
            for side, cause in causes:
                for unit in cause.units[turn : turn + 1]:
                    yield _way(side, side.analysis.chain(unit, int(side.graph.includer[cause.site])))
        # What a drawn cause brought with it is summed up in its label.
        brought = (
            set()
            if is_full
            else {side.names[file] for side, cause in causes if len(cause.files) > CAUSES_DRAWN for file in cause.files}
        )
        for edge in (*changes.added_edges, *changes.removed_edges):
            if edge[0] not in brought:
                yield list(edge), [edge]
        for name in (*changes.added, *changes.removed, *self.old_paths, *changes.resized):
            if name not in brought:
                yield [name], []

    def _boxes(self, names: list[str]) -> list[Box]:
        changes, short = self.changes, short_names(names)
        added, removed = set(changes.added), set(changes.removed)
        rewired = {includer for includer, _ in (*changes.added_edges, *changes.removed_edges)}
        boxes = []
        for name in names:
            side = changes.head if name in changes.head.numbers else changes.base
            box = file_box(side.graph, side.numbers[name], short[name])
            box.id = box.select = name
            if name in added or name in removed:
                box.tone, box.title = ("added", f"+ {box.title}") if name in added else ("removed", f"− {box.title}")
            elif name in rewired or name in changes.resized or name in self.old_paths:
                box.tone = "changed"
                box.lines = [f"was {self.old_paths[name]}"] if name in self.old_paths else []
                box.lines += [format_change(changes.resized[name], "bytes")] if name in changes.resized else []
            elif name in side.units:
                box.tone = "slate"
            box.data["change"] = box.tone if box.tone in ("added", "removed", "changed") else None
            boxes.append(box)
        return boxes


def _edge(pair: tuple[str, str], label: str, tone: EdgeTone) -> Edge:
    change = None if tone == "plain" else tone
    return Edge(*pair, label, tone=tone, stroke="dashed" if tone == "removed" else "solid", data={"change": change})


def _legend(boxes: list[Box], edges: list[Edge]) -> list[Key]:
    words: dict[Tone, str] = {"slate": "unit", "added": "added", "removed": "removed", "changed": "changed"}
    keys = [box_key(word, tone) for tone, word in words.items() if any(box.tone == tone for box in boxes)]
    edge_keys = keys_in_use(
        (edge_key("new include", "added"), any(edge.tone == "added" for edge in edges)),
        (edge_key("removed include", "removed", stroke="dashed"), any(edge.tone == "removed" for edge in edges)),
    )
    return keys + origin_keys(boxes) + edge_keys


def _ends(side: Side, site: int) -> tuple[str, str]:
    return side.names[side.graph.includer[site]], side.names[side.graph.included[site]]


def _way(side: Side, files: list[int]) -> Piece:
    names = [side.names[file] for file in files]
    return names, [pair for pair in itertools.pairwise(names) if pair in side.edges]


def _label(side: Side, cause: Cause, sign: int) -> str:
    graph, most = side.graph, max(cause.counts)
    line = f"line {graph.line[cause.site]}: " if graph.line[cause.site] > 0 else ""
    if graph.origins[graph.included[cause.site]] >= Origin.SYSTEM:
        return f"{line}cost unknown"
    units = f" in {plural(len(cause.units), 'unit')}" if len(graph.roots) > 1 else ""
    return f"{line}{format_change(sign * most, 'count')} header{'s' * (most > 1)}{units}"
