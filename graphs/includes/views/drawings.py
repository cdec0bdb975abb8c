"""A header set's three drawings: the folded overview, one file with its neighbours, and everything."""

import itertools
from collections import Counter
from collections.abc import Iterable

from graphs.drawing import Box, Drawing, Edge, Key, box_key, edge_key, heat, heat_keys
from graphs.includes.analysis import Analysis
from graphs.includes.graph import Origin
from graphs.includes.tables import headline, telling_sites
from graphs.includes.views.boxes import file_box, keys_in_use, origin_keys, short_names
from graphs.includes.views.folding import Fold, Folder, Part, essential, uncluttered
from graphs.includes.wording import in_units
from graphs.layout import lay_out
from graphs.queries import Pair
from hearth.reports import quoted
from hearth.units import format_value, plural

MOST_BOXES = 40
FEWEST_BOXES = 14
# The largest drawing whose text is still readable when a 1440x900 window shows it whole.
READABLE_WIDTH, READABLE_HEIGHT = 1400, 860
MOST_MARKED_EDGES = 6
LINES_ALWAYS_DRAWN = 3
LEAST_MARKED_SHARE = 0.04
NEIGHBOURS_SHOWN = {"includers": 8, "includes": 12}
REST = "(other files)"
SAVING_KEY = edge_key("what removing it saves", "strong")


class Overview:
    def __init__(self, analysis: Analysis, link: str) -> None:
        self.analysis = analysis
        self.link = link
        graph, costs = analysis.graph, analysis.costs
        lines = telling_sites(analysis, LINES_ALWAYS_DRAWN)
        self.costliest = [site for site in lines if costs.saved_files[site] > 2 * costs.saved_units[site]]
        ends = {*graph.includer[self.costliest].tolist(), *graph.included[self.costliest].tolist()}
        self.folder = Folder(analysis, MOST_BOXES, ends)
        self.title = headline(analysis)
        own = (path for path, is_own in zip(analysis.graph.paths, analysis.is_own, strict=True) if is_own)
        self.common = {name for name, count in Counter(path.rpartition("/")[2] for path in own).items() if count > 1}
        self.boxes = self._boxes_that_fit()

    def drawing(self, opened: list[str]) -> Drawing:
        return self._drawn(self.folder.fold(self.boxes, opened), opened)

    def _boxes_that_fit(self) -> int:
        boxes = min(MOST_BOXES, len(self.folder.candidates))
        while boxes > FEWEST_BOXES:
            drawing = self._drawn(self.folder.fold(boxes, []), [])
            if len(drawing.boxes) > MOST_BOXES:
                boxes -= 1
                continue
            layout = lay_out(drawing)
            excess = max(layout.width / READABLE_WIDTH, layout.height / READABLE_HEIGHT)
            # A set that needs no folding keeps every file, even at a smaller scale.
            if excess <= (1.5 if boxes == len(self.folder.above) else 1):
                break
            boxes = max(FEWEST_BOXES, min(boxes - 3, round(boxes / excess**0.7)))
        return boxes

    def _drawn(self, fold: Fold, opened: list[str]) -> Drawing:
        folder, boxes = self.folder, self._boxes(fold, opened)
        connections = folder.connections(fold)
        marked = self._marked(fold, connections)
        direct = {pair for pair, is_direct in connections.items() if is_direct}
        needed = essential(len(fold.parts), connections)
        shown = uncluttered(needed, connections) | marked.keys()
        shown |= direct if len(direct) <= 1.5 * len(fold.parts) and len(fold.parts) <= MOST_BOXES // 2 else set()
        edges = [self._edge(fold, pair, connections[pair], marked.get(pair)) for pair in sorted(shown)]
        notes = self._notes(fold, len(connections.keys() - needed - shown), len(needed - shown))
        return Drawing(self.title, boxes, edges, [], self._legend(boxes, edges), notes)

    def _boxes(self, fold: Fold, opened: list[str]) -> list[Box]:
        graph, folder, roots = self.analysis.graph, self.folder, set(self.folder.roots)
        names = short_names((graph.paths[part.members[0]] for part in fold.parts if not part.is_stack), self.common)
        weighed = [(part, sum(folder.held[file] for file in part.members)) for part in fold.parts]
        hottest = max((weight for part, weight in weighed if part.members[0] not in roots), default=0)
        boxes = []
        for part, weight in weighed:
            boxes.append(box := self._box(part, names, opened))
            has_cost = graph.coverage != "none" and graph.origins[part.members[0]] < Origin.SYSTEM
            is_heavy = weight > folder.total / 50 and (box.shape != "pill" or weight >= hottest / 10)
            if part.members[0] in roots:
                box.tone = "slate"
            elif has_cost and is_heavy:
                box.tone = heat(weight, hottest)
        if fold.loose:
            boxes.append(rest := _stack(REST, plural(len(fold.loose), "more file"), opened))
            rest.tooltip, rest.data = "Files that several boxes share", {"external": False, "members": len(fold.loose)}
        return boxes

    def _box(self, part: Part, names: dict[str, str], opened: list[str]) -> Box:
        graph, first = self.analysis.graph, part.members[0]
        if part.is_stack:
            count = plural(len(part.members), "file" if part.score else "unit" if part.folder else "other unit")
            label = f"{part.folder.rpartition('/')[2]}/* ({count})" if part.folder else count
            box = Box(part.id, label, shape="stack", tooltip=f"{count} in {part.folder or '.'}/", click_opens=True)
            box.data = {"external": False, "members": len(part.members)}
        else:
            box = file_box(graph, first, names[graph.paths[first]], self.link)
        if part.folded:
            box.title += f"  +{len(part.folded):,}"
            box.tooltip += f"\n{plural(len(part.folded), 'file')} folded into it"
            box.data["folded"] = len(part.folded)
        if part.is_stack or any(graph.origins[file] != Origin.NAMELESS for file in part.folded):
            box.opens = {"open": [*opened, part.id]}
        return box

    def _site(self, fold: Fold, pair: Pair) -> int | None:
        source, target = fold.parts[pair[0]], fold.parts[pair[1]]
        is_plain = not (source.is_stack or target.is_stack)
        return self.analysis.edges.get((source.members[0], target.members[0])) if is_plain else None

    def _marked(self, fold: Fold, connections: Iterable[Pair]) -> dict[Pair, int]:
        """The edges whose removal saves the most, with their sites."""
        costs = self.analysis.costs
        saved, total = costs.saved_files, float(len(costs.reach_file))
        if self.analysis.graph.has_all_sizes:
            saved, total = costs.saved_bytes, self.analysis.bytes_included.sum()
        sites = {pair: site for pair in connections if (site := self._site(fold, pair)) is not None}
        costly = [
            pair
            for pair, site in sites.items()
            if site in self.costliest or (saved[site] >= LEAST_MARKED_SHARE * total and costs.saved_files[site] > 2)
        ]
        costly.sort(key=lambda pair: (sites[pair] not in self.costliest, -saved[sites[pair]], pair))
        return {pair: sites[pair] for pair in costly[:MOST_MARKED_EDGES]}

    def _edge(self, fold: Fold, pair: Pair, is_direct: bool, marked: int | None) -> Edge:
        source, target = fold.parts[pair[0]].id, fold.parts[pair[1]].id
        site = self._site(fold, pair)
        edge = Edge(source, target) if site is None else site_edge(self.analysis, site)
        if not is_direct:
            edge.stroke, edge.tooltip, edge.data = "dashed", "Through folded files", {"indirect": True}
        elif site is None and not (fold.parts[pair[0]].is_stack or fold.parts[pair[1]].is_stack):
            edge.stroke, edge.tone, edge.data = "dotted", "faint", {"indirect": True}
        if marked is not None:
            edge.tone, edge.label = "strong", _saving_label(self.analysis, marked)
        return edge

    def _legend(self, boxes: list[Box], edges: list[Edge]) -> list[Key]:
        keys = [box_key("unit" if len(self.folder.roots) > 1 else "root", "slate"), *origin_keys(boxes)]
        keys += heat_keys("read only through it") if any(box.tone.startswith("heat") for box in boxes) else []
        tones, strokes = {edge.tone for edge in edges}, {edge.stroke for edge in edges}
        return keys + keys_in_use(
            (SAVING_KEY, "strong" in tones),
            (edge_key("read, by an unknown way", "faint", stroke="dotted"), "dotted" in strokes),
            (edge_key("through folded files", stroke="dashed"), "dashed" in strokes),
        )

    def _notes(self, fold: Fold, implied: int, indirect: int) -> list[str]:
        files = len(self.folder.above)
        hidden = [
            file for file in self.folder.above if file not in fold.part_of or fold.parts[fold.part_of[file]].is_stack
        ]
        external = sum(not self.analysis.is_own[file] for file in hidden)
        sentences = []
        if hidden:
            among = (
                f", {'all' if external == len(hidden) else f'{external:,}'} of them in libraries" if external else ""
            )
            sentences.append(f"{len(hidden):,} of {files:,} files are folded into stacks and +N{among}.")
        counts = {"that other paths imply": implied, "through folded files": indirect}
        if unshown := [f"{plural(count, 'edge')} {which}" for which, count in counts.items() if count]:
            sentences.append(f"Hidden: {', and '.join(unshown)}.")
        return ([" ".join(sentences)] if sentences else []) + coverage_notes(self.analysis)


def everything(analysis: Analysis, link: str) -> Drawing:
    graph = analysis.graph
    names = short_names(graph.paths)
    boxes = [file_box(graph, file, names[path], link) for file, path in enumerate(graph.paths)]
    for root in graph.roots.tolist():
        boxes[root].tone = "slate"
    edges = [site_edge(analysis, site) for site in sorted(analysis.edges.values())]
    return Drawing(headline(analysis), boxes, edges, [], origin_keys(boxes), coverage_notes(analysis))


def around(analysis: Analysis, file: int, opened: list[str], link: str) -> Drawing:
    """The file, what includes it, what it includes, and a chain that leads to it from a unit."""
    graph, costs = analysis.graph, analysis.costs
    path = graph.paths[file]
    chain = analysis.chain(costs.units_reading(file)[0], file) if costs.units[file] else [file]
    pairs = list(itertools.pairwise(chain))
    stacks, stack_edges = [], []
    sides = {
        "includers": [(other, file) for other in analysis.digraph.predecessors(file)],
        "includes": [(file, other) for other in analysis.digraph.successors(file)],
    }
    for side, found in sides.items():
        found = [pair for pair in found if pair in analysis.edges and pair not in pairs]
        found.sort(key=lambda pair: (-costs.saved_files[analysis.edges[pair]], -costs.held_files[sum(pair) - file]))
        name = f"(more {side})"
        room = NEIGHBOURS_SHOWN[side] * (1 + 2 * opened.count(name))
        pairs += found[:room]
        if found[room:]:
            stacks.append(_stack(name, f"{len(found) - room:,} more {side}", opened))
            stack_edges.append(Edge(name, path) if side == "includers" else Edge(path, name))
    files = list(dict.fromkeys([file, *(end for pair in pairs for end in pair)]))
    names = short_names(graph.paths[other] for other in files)
    boxes = [file_box(graph, other, names[graph.paths[other]], link) for other in files]
    roots = set(graph.roots.tolist())
    for box, other in zip(boxes, files, strict=True):
        box.tone, box.focus = "slate" if other in roots else box.tone, other == file
        box.opens = {} if other == file else {"around": box.id, "open": ""}
    edges = []
    for site in (analysis.edges[pair] for pair in dict.fromkeys(pairs) if pair in analysis.edges):
        edges.append(site_edge(analysis, site))
        if (
            file in (graph.includer[site], graph.included[site])
            and costs.saved_files[site] > 2 * costs.saved_units[site]
        ):
            edges[-1].tone, edges[-1].label = "strong", _saving_label(analysis, site)
    counts = [sum(pair in analysis.edges for pair in found) for found in sides.values()]
    title = f"{quoted(path)} has {plural(counts[0], 'includer')} and {plural(counts[1], 'include')}"
    title += f"; it is read{in_units(costs.units[file], len(roots))}." if len(roots) > 1 else "."
    legend = [box_key("unit", "slate"), *origin_keys(boxes)]
    legend += keys_in_use((SAVING_KEY, any(edge.label for edge in edges)))
    return Drawing(title, boxes + stacks, edges + stack_edges, [], legend, coverage_notes(analysis))


def site_edge(analysis: Analysis, site: int) -> Edge:
    graph = analysis.graph
    source, target = graph.paths[graph.includer[site]], graph.paths[graph.included[site]]
    tooltip = f"{graph.place(site)} includes {graph.target(site)}\n{saving_text(analysis, site)}"
    return Edge(source, target, tooltip=tooltip.strip(), data={"line": int(graph.line[site]) or None})


def saving_text(analysis: Analysis, site: int) -> str:
    graph, costs = analysis.graph, analysis.costs
    origin = graph.origins[graph.included[site]]
    if not graph.has_savings or (graph.coverage == "project" and origin == Origin.LIBRARY):
        return ""
    if not costs.saved_files[site]:
        return "removing it saves nothing"
    units = in_units(costs.saved_units[site], len(graph.roots))
    if origin >= Origin.SYSTEM:
        return f"cost unknown; the only way to it{units}"
    return f"removing it saves {analysis.saving(site)}"


def coverage_notes(analysis: Analysis) -> list[str]:
    graph = analysis.graph
    if graph.coverage in ("first", "none"):
        return [
            "Only each file's first includer is known." if graph.coverage == "first" else "The input holds no edges."
        ]
    return graph.notes[:1]


def _stack(name: str, title: str, opened: list[str]) -> Box:
    return Box(name, title, shape="stack", opens={"open": [*opened, name]}, click_opens=True)


def _saving_label(analysis: Analysis, site: int) -> str:
    costs = analysis.costs
    if analysis.graph.has_all_sizes:
        return format_value(costs.saved_bytes[site], "bytes")
    return plural(int(costs.saved_files[site]), "file")
