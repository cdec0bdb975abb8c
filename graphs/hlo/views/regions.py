"""The changed regions of two modules in one picture, with a little context."""

from collections.abc import Iterator
from functools import cache, cached_property, partial

from graphs.drawing import Box, Cluster, Drawing, Edge, Tone, box_key, edge_key
from graphs.hlo.diff.changes import UNMATCHED, Change, Changes, Finding
from graphs.hlo.diff.wording import field_values
from graphs.hlo.model import Module
from graphs.hlo.views.dataflow import Use
from graphs.hlo.views.instructions import control_edge, line_keys, value_edge
from graphs.hlo.views.labels import WIDEST_LINE, instruction_box
from graphs.hlo.views.states import going_to
from graphs.lettering import clipped
from graphs.queries import neighbourhood

CONTEXT_PER_SIDE = 3
MOST_FIELDS = 3
SIGNS: dict[Tone, str] = {"added": "+ ", "removed": "− ", "changed": "~ "}


class Merged:
    """Both modules as one graph. A node is an instruction of the head or, numbered after those, a removed one."""

    def __init__(self, changes: Changes) -> None:
        self.changes = changes
        self.first_removed = len(changes.head.instructions)
        self.edits: dict[int, Change] = {change.head: change for change in changes.changed}
        self.marks: dict[int, Tone] = dict.fromkeys(self.edits, "changed")
        self.marks.update(dict.fromkeys(changes.added, "added"))
        self.marks.update(dict.fromkeys(map(self.of_base, changes.removed), "removed"))

    def of_base(self, index: int) -> int:
        partner = self.changes.head_of[index]
        return self.first_removed + index if partner == UNMATCHED else partner

    def locate(self, node: int) -> tuple[Module, int]:
        is_removed = node >= self.first_removed
        return (self.changes.base, node - self.first_removed) if is_removed else (self.changes.head, node)

    def in_base(self, node: int) -> int:
        return node - self.first_removed if node >= self.first_removed else self.changes.base_of[node]

    def name(self, node: int) -> str:
        """Its id. Where an id has gone from a removed instruction to another, each also says its side."""
        module, index = self.locate(node)
        name = module.ids[index]
        if name not in self._reused:
            return name
        return f"base:{name}" if node >= self.first_removed else f"head:{name}"

    @cached_property
    def _reused(self) -> set[str]:
        return {self.changes.base.ids[index] for index in self.changes.removed}.intersection(self.changes.head.ids)

    @cached_property
    def named(self) -> dict[str, int]:
        """Reports give bare ids, and mean by one the instruction that changed."""
        named = {self.name(node): node for node in (*range(self.first_removed), *self.marks)}
        for name in self._reused:
            named[name] = named[f"head:{name}" if named[f"head:{name}"] in self.marks else f"base:{name}"]
        return named

    def sides(self, node: int) -> tuple[list[int], list[int]]:
        """Its operands and its users, in either module."""
        base, head, old = self.changes.base, self.changes.head, self.in_base(node)
        operands: list[int] = []
        users: list[int] = []
        if node < self.first_removed:
            operands += head.instructions[node].operands
            users += head.edges.users_of(node)
        if old != UNMATCHED:
            operands += map(self.of_base, base.instructions[old].operands)
            users += map(self.of_base, base.edges.users_of(old))
        return list(dict.fromkeys(operands)), list(dict.fromkeys(users))

    def neighbours(self, node: int) -> list[int]:
        return [other for side in self.sides(node) for other in side]

    def marked(self, finding: Finding) -> list[int]:
        return [*finding.added, *map(self.of_base, finding.removed), *(change.head for change in finding.changed)]

    def is_implied(self, node: int) -> bool:
        """The inside of a fusion or reducer that came or went as a whole."""
        module, index = self.locate(node)
        place, shift = module.instructions[index].computation, node - index
        whole = self.marks[node] != "changed" and module.inlined[place]
        return whole and all(self.marks.get(caller + shift) == self.marks[node] for caller in module.callers[place])

    def telling(self, finding: Finding, most: int) -> list[int]:
        """At most so many of a finding's changes: its costliest, then those joined to it, which form a region."""
        marked = self.marked(finding)
        nodes = [node for node in marked if not self.is_implied(node)] or marked
        if len(nodes) <= most:
            return nodes
        inside = set(nodes)
        first = max(nodes, key=self._cost)
        joined = neighbourhood([first], most, lambda node: filter(inside.__contains__, self.neighbours(node)), most - 1)
        return list(joined) if finding.resized else list(dict.fromkeys([*joined, *nodes]))[:most]

    def with_context(self, nodes: list[int], radius: int, limit: int | None) -> list[int]:
        def nearest(node: int) -> Iterator[int]:
            for side in self.sides(node):
                # Of a tuple's many operands, those that came or went matter most.
                yield from (
                    side
                    if limit is None
                    else sorted(side, key=lambda other: other not in self.marks)[:CONTEXT_PER_SIDE]
                )

        return sorted(neighbourhood(nodes, radius, nearest, limit))

    def _cost(self, node: int) -> list[float]:
        module, index = self.locate(node)
        is_work = module.plain_opcodes[index] not in ("while", "call", "conditional")
        return [is_work, *(metric.total_values[index] for metric in module.metrics.values())]


def draw_regions(merged: Merged, title: str, nodes: list[int], focus: int | None = None) -> Drawing:
    drawing, shown = Drawing(title), set(nodes)
    frames: dict[str, Cluster] = {}
    frame_of = cache(partial(_frame, merged))
    for node in nodes:
        box = _box(merged, node)
        box.focus = node == focus
        box.dashed = not shown.issuperset(merged.neighbours(node))
        if box.dashed and not box.focus:
            box.opens, box.click_opens = going_to(around=box.id), node not in merged.marks
        module, index = merged.locate(node)
        if frame := frame_of(module.instructions[index].computation, is_removed=node >= merged.first_removed):
            box.cluster = frames.setdefault(frame.id, frame).id
        drawing.boxes.append(box)
        drawing.edges += _edges(merged, node, shown)
    drawing.clusters = list(frames.values())
    tones = {box.tone for box in drawing.boxes}
    drawing.legend = [box_key(sign + tone, tone) for tone, sign in SIGNS.items() if tone in tones]
    drawing.legend += [box_key("unchanged", "grey")] if "grey" in tones else []
    edge_tones = {edge.tone for edge in drawing.edges}
    drawing.legend += [edge_key("new operand", "added")] if "added" in edge_tones else []
    drawing.legend += [edge_key("former operand", "removed", stroke="dashed")] if "removed" in edge_tones else []
    drawing.legend += line_keys(drawing)
    return drawing


def _box(merged: Merged, node: int) -> Box:
    box = instruction_box(*merged.locate(node), brief=True)
    box.id = box.select = merged.name(node)
    box.tone = merged.marks.get(node, "grey")
    box.data |= {"label": box.title, "change": merged.marks.get(node)}
    box.title = SIGNS.get(box.tone, "") + box.title
    if change := merged.edits.get(node):
        for field in change.fields[:MOST_FIELDS]:
            was = field_values(merged.changes, change, field)[0]
            box.lines.append("other operands" if field == "operands" else clipped(f"{field} was {was}", WIDEST_LINE))
    return box


def _frame(merged: Merged, place: int, *, is_removed: bool) -> Cluster | None:
    """A computation, by the head's name for it where it still exists. The entry needs no frame."""
    base, head = merged.changes.base, merged.changes.head
    module = base if is_removed else head
    if place == module.entry:
        return None
    if is_removed:
        partners = map(merged.of_base, base.computations[place].members)
        if (kept := next((other for other in partners if other < merged.first_removed), None)) is not None:
            return _frame(merged, head.instructions[kept].computation, is_removed=False)
    callers = module.callers[place]
    title = f"inside {module.instructions[callers[0]].name}" if len(callers) == 1 else module.computations[place].name
    return Cluster(f"{is_removed}:{place}", title)


def _edges(merged: Merged, node: int, shown: set[int]) -> Iterator[Edge]:
    base, head, old = merged.changes.base, merged.changes.head, merged.in_base(node)
    now = list(enumerate(head.instructions[node].operands)) if node < merged.first_removed else []
    before = list(enumerate(base.instructions[old].operands)) if old != UNMATCHED else []
    sources_now = {operand for _, operand in now}
    sources_before = {merged.of_base(operand) for _, operand in before}
    for number, operand in now:
        if operand in shown:
            edge = value_edge(head, Use(number, operand, operand), node, merged.name(operand), merged.name(node))
            edge.tone = "plain" if operand in sources_before else "added"
            yield edge
    for number, operand in before:
        if (source := merged.of_base(operand)) in shown and source not in sources_now:
            edge = value_edge(base, Use(number, operand, operand), old, merged.name(source), merged.name(node))
            edge.tone, edge.stroke = "removed", "dashed"
            yield edge
    if node < merged.first_removed:
        earlier = filter(shown.__contains__, head.instructions[node].control)
        yield from (control_edge(merged.name(other), merged.name(node)) for other in earlier)
