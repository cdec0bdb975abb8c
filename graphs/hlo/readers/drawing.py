"""XLA's own drawings. They leave out constants, tuple elements and whatever is out of view, so they are partial."""

import re
from collections import defaultdict

from graphs.graphviz_files import Sketch, SketchEdge, SketchNode, read_dot, read_svg
from graphs.hlo.model import NO_FRAME, UNTITLED, Frame, Instruction, Module
from graphs.hlo.opcodes import KNOWN
from graphs.hlo.readers.frames import FrameTable
from graphs.hlo.readers.ordering import Draft, assemble
from graphs.hlo.readers.signatures import is_xla_dot
from graphs.hlo.shapes import parse_shape
from hearth.errors import UnreadableInput
from hearth.inputs import Source

PARTIAL = (
    "Partial: this is XLA's drawing, which leaves out some instructions and details, so it has no costs. "
    "The module's text or proto has them all."
)
FOCUS_FILL = "#b71c1c"
SHAPE = re.compile(r"\(*+(?:[a-z]\w*+\[|\)$)")
PARAMETER = re.compile(r"Parameter (\d{1,9})")
OWNER = re.compile(r"(Fused expression|Subcomputation) for (\S+)")
ATTRIBUTE = re.compile(r"([\w \-]+?)\s?[=:]\s?(.*)")
SOURCE = re.compile(r"(?:source: )?(\S+?)(?::([^:\s]*[^:\d\s][^:\s]*))?:(\d{1,9})(?::\d+)?")
LONGEST_FIRST = sorted(KNOWN, key=len, reverse=True)
TOP = ""


def read(source: Source) -> Module:
    if is_xla_dot(source):
        return _Reader(read_dot(source.read_text())).module("xla-dot")
    return _Reader(read_svg(source.read_text())).module("xla-svg")


class _Reader:
    """A cluster is a computation. That of an open fusion also stands for the fusion, which has no node."""

    def __init__(self, sketch: Sketch) -> None:
        self.sketch = sketch
        self.frames = FrameTable()
        self.instructions: list[Instruction] = []
        self.keys: dict[str, int] = {}  # of nodes, and of the clusters that stand for fusions
        self.homes: list[str] = []
        self.uses: dict[int, list[tuple[int | None, int]]] = defaultdict(list)  # operand number and operand
        self.names = {
            end: name
            for edge in sketch.edges
            if edge.stroke != "dashed" and " -> " in edge.tooltip
            for end, name in zip((edge.source, edge.target), edge.tooltip.split(" -> "), strict=False)
        }
        self.nodes = [node for node in sketch.nodes if node.lines and node.lines != ["ROOT"]]
        for node in self.nodes:
            self._add(node.id, node.cluster, self._instruction(node))
        self._add_clusters()
        for edge in sketch.edges:
            if edge.source in self.keys and edge.target in self.keys and edge.stroke != "dashed":
                self._connect(edge)

    def module(self, format_name: str) -> Module:
        if not self.nodes:
            raise UnreadableInput("The drawing shows no instructions.")
        sketch = self.sketch
        members: dict[str, dict[int, Instruction]] = defaultdict(dict)
        for key, instruction in enumerate(self.instructions):
            self.uses[key].sort(key=lambda use: use[0] or 0)
            instruction.operands = tuple(operand for _, operand in self.uses[key])
            members[self.homes[key]][key] = instruction
        title = re.search(r"Computation (\S+)", sketch.label)
        titles = {TOP: title[1] if title else UNTITLED} | {cluster.id: cluster.id for cluster in sketch.clusters}
        numbers = {home: number for number, home in enumerate(members)}
        self._add_callees(numbers, titles)
        used = {operand for instruction in self.instructions for operand in instruction.operands}
        markers = {node.id for node in sketch.nodes if node.lines == ["ROOT"]}
        marked = {self.keys.get(edge.source) for edge in sketch.edges if edge.target in markers}
        drafts = {}
        for home, inside in members.items():
            _make_names_unique(inside)
            root = max(inside, key=lambda key: (key in marked, key not in used, key))
            drafts[numbers[home]] = Draft(titles.get(home, home), inside, root)
        module = assemble(titles[TOP], format_name, drafts, numbers.get(TOP, 0))
        module.frames, module.partial, module.warnings = self.frames.frames, True, [PARTIAL, *sketch.warnings]
        drawn = {"nodes": len(sketch.nodes), "edges": len(sketch.edges), "clusters": len(sketch.clusters)}
        module.file_counts = {"drawn": drawn}
        self._mark(module)
        return module

    def _mark(self, module: Module) -> None:
        place_of = {id(instruction): place for place, instruction in enumerate(module.instructions)}
        places = [place_of[id(instruction)] for instruction in self.instructions]
        module.cut_nodes = [places[self.keys[node.id]] for node in self.nodes if node.dashed]
        module.focus = [places[self.keys[node.id]] for node in self.nodes if node.fill.lower() == FOCUS_FILL]
        module.operand_numbers = {places[key]: [number for number, _ in uses] for key, uses in self.uses.items()}

    def _add(self, name: str, home: str, instruction: Instruction) -> None:
        self.keys[name] = len(self.instructions)
        self.instructions.append(instruction)
        self.homes.append(home)

    def _instruction(self, node: SketchNode) -> Instruction:
        name, *lines = node.lines
        instruction = Instruction(name, "", "", 0, attributes={})
        if parameter := PARAMETER.fullmatch(name):
            instruction.opcode, instruction.literal = "parameter", parameter[1]
            instruction.name = self.names.get(node.id, f"parameter.{parameter[1]}")
        elif lines and re.fullmatch(r"[a-z][a-z\d\-]*", lines[0]):
            instruction.opcode = lines.pop(0)
        else:  # XLA leaves the opcode out when the name starts with it
            instruction.opcode = next(filter(name.startswith, LONGEST_FIRST), name.partition(".")[0])
        self._describe(instruction, lines, node.tooltip)
        return instruction

    def _describe(self, instruction: Instruction, lines: list[str], tooltip: str) -> None:
        for line in lines:
            if SHAPE.match(line) and not instruction.shape:
                parse_shape(line)  # so that a bad one is refused now, and not by some later view
                instruction.shape = line
            elif attribute := ATTRIBUTE.fullmatch(line[:2000]):
                instruction.attributes[attribute[1]] = attribute[2]
        first, *rest = re.split(r"\n|\s(?=op_type: |source: )", tooltip.strip())
        instruction.op_name, instruction.frame = first, NO_FRAME
        for line in reversed(rest):
            if line.startswith("op_type: "):
                instruction.op_type = line.removeprefix("op_type: ")
            elif source := SOURCE.fullmatch(line[:1000]):
                frame = Frame(source[1], int(source[3]), source[2] or "", instruction.frame)
                instruction.frame = self.frames.add(frame)

    def _add_clusters(self) -> None:
        last_shapes = dict(zip(self.homes, (instruction.shape for instruction in self.instructions), strict=True))
        for cluster in self.sketch.clusters:
            owner = OWNER.match(cluster.lines[0]) if cluster.lines else None
            if owner and owner[1] == "Fused expression":
                fusion = Instruction(owner[2], "fusion", last_shapes.get(cluster.id, ""), 0, attributes={})
                self._describe(fusion, cluster.lines[1:], cluster.tooltip)
                self._add(cluster.id, cluster.parent, fusion)

    def _add_callees(self, numbers: dict[str, int], titles: dict[str, str]) -> None:
        by_name = {(home, each.name): each for home, each in zip(self.homes, self.instructions, strict=True)}
        for cluster in self.sketch.clusters:
            owner = OWNER.match(cluster.lines[0]) if cluster.lines else None
            caller = by_name.get((cluster.parent, owner[2])) if owner else None
            if caller and cluster.id in numbers:
                is_fusion = cluster.id in self.keys
                titles[cluster.id] = f"fused_{caller.name}" if is_fusion else cluster.lines[-1]
                caller.callees += (numbers[cluster.id],)
                caller.callee_roles += ("calls" if is_fusion else "called_computations",)

    def _outwards(self, key: int) -> dict[str, int]:
        """Per computation, what stands for an instruction there: itself, or a fusion around it."""
        found: dict[str, int] = {}
        while self.homes[key] not in found:
            found[self.homes[key]] = key
            key = self.keys.get(self.homes[key], key)
        return found

    def _connect(self, edge: SketchEdge) -> None:
        sources, targets = self._outwards(self.keys[edge.source]), self._outwards(self.keys[edge.target])
        home = next((home for home in targets if home in sources), None)
        if home is None or sources[home] == targets[home]:
            return
        source, target, drawn_at = sources[home], targets[home], self.instructions[self.keys[edge.target]]
        if edge.stroke == "dotted":
            self.instructions[target].control += (source,)
            return
        labels = edge.labels if target == self.keys[edge.target] else [drawn_at.literal]
        number = next((int(label) for label in labels if label.isdecimal() and len(label) < 10), None)
        self.uses[target].append((number, source))


def _make_names_unique(members: dict[int, Instruction]) -> None:
    seen = set()
    for key, instruction in members.items():
        if instruction.name in seen:
            instruction.name += f"~{key}"
        seen.add(instruction.name)
