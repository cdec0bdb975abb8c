"""A computation of any size by op_name scope, in a few boxes that open in place."""

from collections.abc import Sequence

import numpy as np

from graphs.drawing import Box, Cluster, Drawing, Edge, box_key
from graphs.hlo.views.colouring import Colouring
from graphs.hlo.views.labels import cost_text, instruction_box, kind_tone, main_opcodes
from graphs.hlo.views.outline import Group, Outline, Part, steps_of
from graphs.hlo.views.states import going_to
from graphs.queries import Digraph, heaviest_acyclic
from hearth.units import format_value, plural

FEWEST_BOXES, FIRST_BOXES = 4, 20
MOST_BOXES = 140
HEAVY_SHARE = 0.2


class Overview:
    def __init__(self, outline: Outline, colouring: Colouring, asked: Sequence[str]) -> None:
        self.outline, self.module, self.colouring = outline, outline.module, colouring
        self.always_open = self._open_at_first()
        self.opened = set(self.always_open)
        self.asked: list[Group] = []
        for group in filter(None, map(outline.find, reversed(asked))):  # past the limit, the oldest close
            wider = self.opened.union(group.lineage())
            if not self.asked or _count_boxes(wider) <= MOST_BOXES:
                self.opened = wider
                self.asked.insert(0, group)

    def draw(self, title: str) -> Drawing:
        drawing = Drawing(title)
        parts: list[Part] = []
        pending = [(self.outline.top, "")]
        for group, frame in pending:
            for part in group.parts:
                if isinstance(part, Group) and part in self.opened:
                    drawing.clusters.append(self._cluster(part, frame))
                    pending.append((part, part.id))
                else:
                    parts.append(part)
                    drawing.boxes.append(self._box(part))
                    drawing.boxes[-1].cluster = frame
        drawing.edges, hidden = self._edges(parts, drawing.boxes)
        costs = (self.outline.cost(part, self.colouring.metric) for part in parts)
        drawing.legend = [
            *self.colouring.paint(zip(drawing.boxes, costs, strict=True)),
            box_key("group", shape="stack"),
        ]
        drawing.notes = [*self.colouring.notes(), "Parameters, constants and tuples are left out."]
        if hidden:
            drawing.notes.append(f"Hidden: {plural(hidden, 'arrow')} that longer paths imply or that run back.")
        return drawing

    def _open_at_first(self) -> set[Group]:
        """Heavy scopes open by themselves while the picture stays small."""
        top, metric = self.outline.top, self.colouring.metric
        opened = {top}
        pending = [top]
        while pending:
            pending.sort(key=lambda group: self.outline.cost(group, metric))
            group = pending.pop()
            is_heavy = self.outline.cost(group, metric) >= HEAVY_SHARE * self.outline.cost(top, metric)
            inner = [part for part in group.parts if isinstance(part, Group) and (part.scope or part.count)]
            is_telling = (group.scope and inner) or _count_boxes(opened) < FEWEST_BOXES
            if group is top or (is_heavy and is_telling and _count_boxes(opened | {group}) <= FIRST_BOXES):
                opened.add(group)
                pending += inner
        return opened

    def _cost_text(self, part: Part) -> list[str]:
        metric = self.colouring.metric
        cost = self.outline.cost(part, metric)
        return [cost_text(self.module, metric, cost)] if metric and cost else []

    def _cluster(self, group: Group, frame: str) -> Cluster:
        cluster = Cluster(group.id, " · ".join([group.title, *self._cost_text(group)]), frame, group.id)
        if group not in self.always_open:
            staying = [other for other in self.asked if group not in other.lineage()]
            above = [group.parent] if group.parent and group.parent not in self.always_open else []
            cluster.closes = {"open": [other.id for other in dict.fromkeys([*staying, *above])]}
        return cluster

    def _box(self, part: Part) -> Box:
        if not isinstance(part, Group):
            box = instruction_box(self.module, part, brief=True)
            box.lines += self._cost_text(part)
            box.opens = going_to(around=box.id)
            return box
        count = part.count or plural(len(part.steps), "op")
        costs = self.outline.step_costs.get(self.colouring.metric)
        staying = [other.id for other in self.asked if other not in part.lineage()]
        is_nameless = not (part.scope or part.count or part.id.endswith("#rest"))
        return Box(
            part.id,
            part.title,
            [
                *([main_opcodes(self.module, part.steps)] if is_nameless else []),
                " · ".join([count, *self._cost_text(part)]),
            ],
            tone="grey" if costs is None else kind_tone(self.module, part.steps[costs[part.steps].argmax()]),
            shape="stack",
            tooltip="/".join(part.scope or ()),
            select=part.id,
            opens={"open": [*staying, part.id]},
            click_opens=True,
        )

    def _edges(self, parts: list[Part], boxes: list[Box]) -> tuple[list[Edge], int]:
        """The main flow of data, and how many arrows that leaves out."""
        place_of = np.zeros(len(self.module.instructions), np.int64)
        for place, part in enumerate(parts):
            place_of[steps_of(part)] = place
        links = self.outline.links
        makers, users, values = links[place_of[links[:, 0]] != place_of[links[:, 1]]].T
        _, once = np.unique(makers * len(parts) + place_of[users], return_index=True)
        pairs, pair_of = np.unique(place_of[makers[once]] * len(parts) + place_of[users[once]], return_inverse=True)
        totals = np.bincount(pair_of, values[once]).tolist()
        sizes = {divmod(pair, len(parts)): total for pair, total in zip(pairs.tolist(), totals, strict=True)}
        # Where a cycle's arrows weigh about the same, the one that runs against the program's order gives way.
        middles = [sorted(steps)[(len(steps) - 1) // 2] for steps in map(steps_of, parts)]
        weights = {(a, b): size * (2 if middles[a] < middles[b] else 1) for (a, b), size in sizes.items()}
        forward = heaviest_acyclic(len(parts), weights)
        edges = [
            Edge(boxes[source].id, boxes[target].id, tooltip=format_value(sizes[source, target], "bytes"))
            for source, target in sorted(Digraph(len(parts), forward).reduced_edges())
        ]
        return edges, len(sizes) - len(edges)


def _count_boxes(opened: set[Group]) -> int:
    return sum(len(group.parts) for group in opened) - len(opened) + 1
