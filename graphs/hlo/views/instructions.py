"""Some instructions of one computation, drawn as XLA draws them, with fusions that open in place."""

from collections.abc import Sequence

from graphs.drawing import Box, Cluster, Drawing, Edge, Key, box_key, edge_key
from graphs.hlo.model import Module
from graphs.hlo.opcodes import CONTROL_FLOW
from graphs.hlo.views.colouring import Colouring
from graphs.hlo.views.dataflow import Dataflow, Use
from graphs.hlo.views.labels import WIDEST_LINE, constant_text, instruction_box, is_small, short_scope
from graphs.hlo.views.states import going_to
from graphs.lettering import clipped

LARGEST_OPEN_FUSION = 120
MOST_OPEN_FUSIONS = 12
MOST_INLINED = 3
WIDEST_SCOPE = 32


def value_edge(module: Module, use: Use, user: int, source_id: str, target_id: str) -> Edge:
    operand, instruction = module.instructions[use.operand], module.instructions[user]
    is_numbered = use.number is not None and (len(instruction.operands) > 1 or bool(module.operand_numbers))
    return Edge(
        source_id,
        target_id,
        head_label=str(use.number) if is_numbered else "",
        hollow=is_small(operand.shape),
        tooltip=f"{operand.name} → {instruction.name}\n{clipped(operand.shape, 200)}",
        data={"operand": use.number},
    )


def control_edge(source_id: str, target_id: str) -> Edge:
    return Edge(source_id, target_id, label="ctrl", stroke="dotted", data={"control": True})


def inlined_lines(flow: Dataflow, index: int) -> list[str]:
    """What stands in a box for the operands that are folded into it."""
    module, lines = flow.module, []
    for use in flow.uses(index):
        if use.source is None:
            lines.append(f"operand {use.number} = {constant_text(module, use.operand)}")
        elif use.source != use.operand:
            element = module.instructions[use.operand].attributes.get("index", "?")
            lines.append(f"operand {use.number} = element {element} of {module.instructions[use.source].name}")
    if len(lines) > MOST_INLINED + 1:
        lines[MOST_INLINED:] = [f"and {len(lines) - MOST_INLINED} more"]
    return [clipped(line, WIDEST_LINE) for line in lines]


def line_keys(drawing: Drawing) -> list[Key]:
    keys = [
        (any(box.dashed for box in drawing.boxes), box_key("has more neighbours", dashed=True)),
        (any(edge.hollow for edge in drawing.edges), edge_key("under 4,096 elements", hollow=True)),
        (any(edge.stroke == "dotted" for edge in drawing.edges), edge_key("control", stroke="dotted")),
    ]
    return [key for is_used, key in keys if is_used]


class InstructionDrawing:
    def __init__(self, flow: Dataflow, colouring: Colouring, opened: Sequence[str]) -> None:
        self.flow, self.module, self.colouring = flow, flow.module, colouring
        self.opened = list(opened[-MOST_OPEN_FUSIONS:])
        self.drawing = Drawing("")
        self._costs: list[float] = []
        self._cut = set(self.module.cut_nodes)
        self._outputs: dict[int, str] = {}
        self._inputs: dict[tuple[int, str], str] = {}  # an open fusion's parameters, by fusion and number

    def draw(self, title: str, shown: Sequence[int], focus: Sequence[int]) -> Drawing:
        drawing, visible = self.drawing, set(shown)
        drawing.title = title
        for index in shown:
            if self.module.ids[index] in self.opened and self._opens_in_place(index):
                self._add_open_fusion(index)
                continue
            box = self._add_box(self.flow, index)
            box.focus = index in focus
            self._outputs[index] = box.id
            is_cut = not visible.issuperset(self.flow.sources(index) + self.flow.targets(index))
            box.dashed = is_cut or index in self._cut
            if is_cut and not box.focus:
                box.opens, box.click_opens = going_to(around=box.id), True
            elif self._opens_in_place(index):
                box.opens = {"open": [*self.opened, box.id]}
        for index in shown:
            self._add_edges(self.flow, index, self._outputs)
        drawing.legend = self.colouring.paint(zip(drawing.boxes, self._costs, strict=True)) + line_keys(drawing)
        if any(box.focus for box in drawing.boxes):
            drawing.legend.append(Key("in focus", Box("", "", focus=True)))
        drawing.notes += self.colouring.notes()
        return drawing

    def _opens_in_place(self, index: int) -> bool:
        callees = self.module.instructions[index].callees
        is_fusion = self.module.plain_opcodes[index] == "fusion" and len(callees) == 1
        return is_fusion and len(self.module.computations[callees[0]].members) <= LARGEST_OPEN_FUSION

    def _add_box(self, flow: Dataflow, index: int) -> Box:
        module, instruction = self.module, self.module.instructions[index]
        box = instruction_box(module, index, self.colouring.metric)
        box.lines += inlined_lines(flow, index)
        if flow is self.flow and "/" in instruction.op_name and (scope := short_scope(module, index, WIDEST_SCOPE)):
            box.lines.append(f"in {scope}")
        if index == flow.computation.root and not (module.focus or module.cut_nodes):
            box.lines.append("ROOT")
        if instruction.callees and module.plain_opcodes[index] in (*CONTROL_FLOW, "fusion"):
            roles = dict(zip(instruction.callee_roles, instruction.callees, strict=True))
            box.opens = going_to(computation=module.computations[roles.get("body", instruction.callees[0])].name)
        self.drawing.boxes.append(box)
        self._costs.append(self.colouring.cost(index))
        return box

    def _add_open_fusion(self, index: int) -> None:
        name = self.module.ids[index]
        inside = Dataflow(self.module, self.module.instructions[index].callees[0]).showing(full=self.flow.full)
        others = [other for other in self.opened if other != name]
        self.drawing.clusters.append(Cluster(name, f"{name} (fusion)", select=name, closes={"open": others}))
        ids = {}
        for member in inside.boxes():
            box = self._add_box(inside, member)
            # Several fusions may share one computation.
            box.id = ids[member] = f"{name}/{box.title}"
            box.cluster = name
            if self.module.plain_opcodes[member] == "parameter":
                self._inputs[index, self.module.instructions[member].literal] = box.id
        for member in ids:
            self._add_edges(inside, member, ids)
        self._outputs[index] = ids[inside.computation.root]

    def _add_edges(self, flow: Dataflow, index: int, ids: dict[int, str]) -> None:
        drawn = set()
        for use in flow.uses(index):
            parameter = self._inputs.get((index, str(use.number)))
            if use.source not in ids or (use.source != use.operand and (use.source, parameter) in drawn):
                continue  # one arrow stands for all the elements that come from one tuple
            drawn.add((use.source, parameter))
            edge = value_edge(self.module, use, index, ids[use.source], parameter or ids[index])
            edge.head_label = "" if parameter else edge.head_label
            self.drawing.edges.append(edge)
        control = self.module.instructions[index].control
        self.drawing.edges += [control_edge(ids[before], ids[index]) for before in control if before in ids]
