"""Chooses the few boxes that stand for a whole header set, and the edges between them."""

from collections import Counter, defaultdict
from collections.abc import Container
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_

import numpy as np

from graphs.includes.analysis import Analysis
from graphs.includes.graph import Origin
from graphs.queries import Digraph, Pair, neighbourhood

LEAST_IN_A_STACK = 8
MOST_ROOT_BOXES = 6
OPENED_AT_ONCE = 12
HEAVY_SHARE = 0.08  # a file that holds this much of the whole is never put in a stack
WELL_JOINED = 5  # edges that leave one box and arrive at the other
NOWHERE = -1


@dataclass
class Part:
    """A box: one file, or a stack of them, and the files that are read only through it."""

    id: str
    members: list[int]
    score: float = 0
    is_stack: bool = False
    folder: str = ""
    folded: list[int] = field(default_factory=list)


@dataclass
class Fold:
    parts: list[Part]
    part_of: dict[int, int]  # for members alone
    owner: dict[int, int]  # for each file that is reached: the part that stands for it, or NOWHERE
    loose: list[int]  # hidden files that several boxes share


class Folder:
    def __init__(self, analysis: Analysis, most_boxes: int, pinned: set[int]) -> None:
        """The `pinned` files get a box before any other."""
        self.pinned = pinned
        self.analysis = analysis
        self.paths = analysis.graph.paths
        self.roots: list[int] = analysis.graph.roots.tolist()
        self.digraph = analysis.digraph
        self.above = self.digraph.dominators(*self.roots)
        self.edges = self.digraph.edges()
        self.onward: list[list[int]] = [[] for _ in self.paths]
        for includer, included in self.edges:
            self.onward[includer].append(included)
        self.held: list[float] = analysis.weights.tolist()
        self.total = sum(self.held) or 1.0
        self.held_count = [1] * len(self.paths)
        for file, parent in reversed(self.above.items()):
            if parent is not None:
                self.held[parent] += self.held[file]
                self.held_count[parent] += self.held_count[file]
        if analysis.graph.has_all_sizes:
            # Unit by unit, a file holds more than it does in all units' graphs laid together.
            self.held = np.maximum(self.held, analysis.costs.held_bytes).tolist()
        self.includers = Counter(included for _, included in self.edges)
        self.scores = self._scores()
        self.candidates = self._candidates(most_boxes)

    def fold(self, boxes: int, opened: list[str]) -> Fold:
        fold = self._assign(self.candidates[:boxes])
        for name in opened:
            part = next((part for part in (*fold.parts, *self.candidates) if part.id == name), None)
            if part is None and self.analysis.numbers.get(name) in self.above:
                part = self._single(self.analysis.numbers[name])
            if part is not None and all(shown.id != name for shown in fold.parts):
                fold = self._with(fold, [part])
            part = next((part for part in fold.parts if part.id == name), None)
            hidden = fold.loose if part is None else part.members if part.is_stack else part.folded
            fold = self._with(fold, [self._single(file) for file in self._next_to_show(hidden)])
        return fold

    def connections(self, fold: Fold) -> dict[Pair, bool]:
        """The parts that reach one another with no box in between, and whether by a direct include."""
        part_of = fold.part_of
        # Per file, a bit for each part that is first met on a way down from it.
        met = [1 << part_of[file] if file in part_of else 0 for file in range(len(self.paths))]
        for group in self.digraph.components:
            for file in group:
                met[file] = met[file] or reduce(or_, map(met.__getitem__, self.onward[file]), 0)
            if len(group) > 1:
                self._spread_round(group, met, part_of)
        through = [0] * len(fold.parts)
        found: dict[Pair, bool] = {}
        for file, place in part_of.items():
            for other in self.onward[file]:
                through[place] |= met[other]
                if other in part_of and (other == file or part_of[other] != place):
                    found[place, part_of[other]] = True
        for source, mask in enumerate(through):
            for target in range(mask.bit_length()):
                if mask >> target & 1 and target != source:
                    found.setdefault((source, target), False)
        return found

    def _spread_round(self, cycle: list[int], met: list[int], shown: Container[int]) -> None:
        """Hands each file's bits on to its hidden includers in the cycle, until none gains any."""
        hidden, pending = {file for file in cycle if file not in shown}, list(cycle)
        while pending:
            file = pending.pop()
            for includer in self.digraph.predecessors(file):
                if includer in hidden and met[file] & ~met[includer]:
                    met[includer] |= met[file]
                    pending.append(includer)

    def _scores(self) -> list[float]:
        """A file earns its box by what it holds and by how many include it."""
        scale = len(self.above) / self.total
        return [
            (held * scale + count) / 2 + self.includers[file]
            for file, (held, count) in enumerate(zip(self.held, self.held_count, strict=True))
        ]

    def _candidates(self, most_boxes: int) -> list[Part]:
        """Every box that could be drawn, the most telling first."""
        is_own, origins = self.analysis.is_own.tolist(), self.analysis.graph.origins
        is_small = len(self.above) <= most_boxes
        roots = set(self.roots)
        placed = roots | self.pinned
        own = [file for file in self.above if is_own[file] and file not in placed]
        outermost = {b for a, b in self.edges if is_own[a] and not is_own[b] and origins[b] != Origin.NAMELESS} - placed
        heavy = {file for file in outermost if self.held_count[file] >= LEAST_IN_A_STACK}
        inner = [file for file in self.above if not (is_own[file] or file in outermost or file in placed)]
        fits = len(own) + len(roots) <= most_boxes * 3 // 4
        main = ([self._single(file) for file in own] if fits else self._stacked(own)) + list(map(self._single, heavy))
        # A lone file that only includes libraries is there to show them.
        shows_insides = is_small or sum(is_own) == 1
        rest = [file for file in inner if shows_insides and origins[file] != Origin.NAMELESS]
        pinned, light, inside = (
            list(map(self._single, files)) for files in (self.pinned - roots, outermost - heavy, rest)
        )
        tiers = [pinned, main, light, inside]
        ranked = [part for tier in tiers for part in sorted(tier, key=lambda part: (-part.score, part.id))]
        return self._root_parts(MOST_ROOT_BOXES * (2 if fits else 1)) + ranked

    def _single(self, file: int) -> Part:
        return Part(self.paths[file], [file], self.scores[file])

    def _stacked(self, files: list[int]) -> list[Part]:
        """Many files of one folder that a single file includes make one box."""
        alike: dict[tuple[int | None, str], list[int]] = defaultdict(list)
        for file in files:
            is_plain = self.includers[file] <= 2 and self.held[file] < HEAVY_SHARE * self.total
            alike[self.above[file] if is_plain else None, self.paths[file].rpartition("/")[0]].append(file)
        parts: list[Part] = []
        is_flat = self.analysis.graph.coverage == "none"
        for (parent, folder), members in alike.items():
            if parent is None or len(members) < LEAST_IN_A_STACK or (is_flat and len(alike) == 1):
                parts += map(self._single, members)
            else:
                score = sum(self.scores[file] for file in members) / 2
                parts.append(Part(f"{folder}/* under {self.paths[parent]}", members, score, True, folder))
        return parts

    def _root_parts(self, most: int) -> list[Part]:
        """The units by folder: the heaviest group is split for as long as there is room."""
        if len(self.roots) <= most:
            return list(map(self._single, self.roots))
        costs = self.analysis.costs
        sizes = np.diff(costs.reach_starts).tolist()
        weight = dict(zip(self.roots, sizes, strict=True))
        groups = {"": list(self.roots)}
        pending = [""]
        while pending and len(groups) < most:
            folder = max(pending, key=lambda name: sum(map(weight.__getitem__, groups[name])))
            inside: dict[str, list[int]] = defaultdict(list)
            for root in groups[folder]:
                name, slash, _ = self.paths[root][len(folder) :].partition("/")
                inside[folder + name + slash].append(root)
            heaviest = max(inside, key=lambda name: sum(map(weight.__getitem__, inside[name])))
            groups[heaviest] = inside.pop(heaviest)
            pending += [heaviest] if heaviest.endswith("/") else []
            groups[folder] = [root for roots in inside.values() for root in roots]
            if not inside:
                del groups[folder]
                pending.remove(folder)
        return [
            self._single(members[0])
            if len(members) == 1
            else Part(f"{folder}* (units)", members, 0, True, folder.rstrip("/"))
            for folder, members in sorted(groups.items())
        ]

    def _next_to_show(self, hidden: list[int]) -> list[int]:
        is_own, origins = self.analysis.is_own, self.analysis.graph.origins
        named = (file for file in hidden if origins[file] != Origin.NAMELESS)
        return sorted(named, key=lambda file: (not is_own[file], -self.scores[file], file))[:OPENED_AT_ONCE]

    def _with(self, fold: Fold, more: list[Part]) -> Fold:
        taken = {file for part in more for file in part.members}
        kept = [
            replace(part, members=members)
            for part in fold.parts
            if (members := [file for file in part.members if file not in taken])
        ]
        return self._assign(kept + more)

    def _assign(self, given: list[Part]) -> Fold:
        parts = [replace(part, folded=[]) for part in given]
        part_of = {file: place for place, part in enumerate(parts) for file in part.members}
        fold = Fold(parts, part_of, {}, [])
        for file, parent in self.above.items():
            place = fold.owner[file] = part_of.get(file, NOWHERE if parent is None else fold.owner[parent])
            if file not in part_of:
                (fold.loose if place == NOWHERE else parts[place].folded).append(file)
        return fold


def essential(size: int, edges: dict[Pair, bool]) -> set[Pair]:
    """The edges less those that other paths imply, within cycles too. Direct includes are the last to go."""
    digraph = Digraph(size, edges)
    kept = set(digraph.reduced_edges())
    component = digraph.component_of
    onward: dict[int, set[int]] = defaultdict(set)
    for a, b in kept:
        onward[a].add(b)
    sizes = Counter(component)
    for a, b in sorted(kept, key=lambda edge: (edges[edge], -abs(edge[0] - edge[1]), edge)):
        if a != b and max(sizes[component[a]], sizes[component[b]]) > 1:
            onward[a].remove(b)
            if b in neighbourhood([a], size, onward.__getitem__):
                kept.remove((a, b))
            else:
                onward[a].add(b)
    return kept


def uncluttered(kept: set[Pair], edges: dict[Pair, bool]) -> set[Pair]:
    """Drops each edge through folded files whose two boxes are well joined without it."""
    leaving, arriving = Counter(a for a, _ in kept), Counter(b for _, b in kept)
    dropped = set()
    for a, b in sorted(kept, key=lambda edge: (-leaving[edge[0]] - arriving[edge[1]], edge)):
        if not edges[a, b] and arriving[b] > 1 and leaving[a] > 1 and arriving[b] + leaving[a] > WELL_JOINED:
            dropped.add((a, b))
            leaving[a] -= 1
            arriving[b] -= 1
    return kept - dropped
