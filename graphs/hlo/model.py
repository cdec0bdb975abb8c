"""An HLO module. Instructions, computations and stack frames refer to each other by their place in its lists."""

from collections import Counter
from collections.abc import Container, Iterator
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from graphs.hlo.columns import Edges, Floats, Mask, Places, numbered
from graphs.hlo.opcodes import CONTROL_FLOW, plain_opcode
from graphs.hlo.scopes import Scope
from graphs.hlo.shapes import Shape, parse_shape
from hearth.errors import BadRequest
from hearth.reports import quoted

NO_FRAME = -1
UNTITLED = "drawing"  # stands for the name of a module that was drawn with none
ELIDED = "{...}"
LONGEST_LITERAL = 10  # XLA prints no constant with more elements, unless it is asked to


class Instruction(msgspec.Struct, array_like=True, gc=False):
    name: str  # without %; unique within its computation only
    opcode: str
    shape: str  # as XLA prints it, less comments; `shapes.parse_shape` takes it apart
    computation: int
    operands: tuple[int, ...] = ()
    # As XLA prints them, less metadata, callees and control edges. Instructions share these: never change one.
    attributes: dict[str, str] = {}
    literal: str = ""  # a constant's value ("{...}" where XLA leaves it out), or a parameter's number
    op_name: str = ""
    op_type: str = ""
    frame: int = NO_FRAME
    callees: tuple[int, ...] = ()
    callee_roles: tuple[str, ...] = ()  # per callee, the attribute that names it: "calls", "body", "to_apply"
    control: tuple[int, ...] = ()  # control predecessors


class Computation(msgspec.Struct, array_like=True, gc=False):
    name: str
    start: int
    stop: int
    root: int

    @property
    def members(self) -> range:
        """Its instructions: operands and control predecessors come before their users. It is never empty."""
        return range(self.start, self.stop)


class Frame(msgspec.Struct, array_like=True, frozen=True, gc=False):
    file: str
    line: int
    function: str = ""
    parent: int = NO_FRAME  # its caller, which always comes earlier in the list

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class Metric(msgspec.Struct):
    """A figure per instruction: time over the whole profile, estimates over one run with loops' known trips."""

    label: str
    unit: str
    estimated: bool
    self_values: Floats  # these sum to the module's total
    total_values: Floats  # with all that the instruction calls: a fusion's inside, a loop's body


class Stage(msgspec.Struct, frozen=True):
    """One module of a dump or profile, at one point of compilation. The options `module` and `pass` pick one."""

    module: str  # "jit_train_step"; "module_0008.jit_train_step" where several share the name
    name: str  # "before_optimizations", "0003.after_fusion", "cpu_after_optimizations"


class Module(msgspec.Struct, dict=True):
    """Callees come before their callers in `computations`, and nothing calls itself."""

    name: str
    format: str
    instructions: list[Instruction]
    computations: list[Computation]
    entry: int
    frames: list[Frame] = []
    # Per instruction, the one whose metadata explains it: itself, or a neighbour where XLA left it none.
    origins: list[int] = []
    scope_table: list[Scope] = []
    scope_places: list[int] = []
    # "flops" and "bytes", after "time" where a profile was joined. Drawings have none. The first is the default.
    metrics: dict[str, Metric] = {}
    once: dict[str, float] = {}  # "flops", "transcendentals" and "bytes" as XLA counts them: a loop's body once
    runs: list[float] = []  # per computation, how often one run of the module runs it
    trips: dict[int, int | None] = {}  # per loop, its trip count if that is known
    peak_bytes: int = 0  # an estimate, from the order in which the instructions are listed
    executions: NDArray[np.int64] | None = None  # per instruction, how many events the profile has
    allocated_bytes: int | None = None  # from XLA's buffer assignment, where the input has one
    partial: bool = False  # a drawing or a cut-off text; a warning says which
    cut_nodes: list[int] = []  # instructions that a drawing shows dashed: it lacks some of their neighbours
    focus: list[int] = []  # instructions that a drawing highlights
    # A drawing lacks some operands, so a place in `operands` is not the operand's number. None where it gives none.
    operand_numbers: dict[int, list[int | None]] = {}
    file_counts: dict[str, Any] = {}  # for `info`, where a format counts in its own way
    warnings: list[str] = []
    stage: Stage | None = None  # which of `stages` this is
    stages: list[Stage] = []  # all that the dump or profile holds, each module's in order of compilation

    @cached_property
    def ids(self) -> list[str]:
        """What users call each instruction: its name, or COMPUTATION/NAME where that is not unique."""
        names = [instruction.name for instruction in self.instructions]
        if len(set(names)) == len(names):
            return names
        uses = Counter(names)
        return [
            name if uses[name] == 1 else f"{self.computations[instruction.computation].name}/{name}"
            for name, instruction in zip(names, self.instructions, strict=True)
        ]

    @cached_property
    def edges(self) -> Edges:
        return Edges([instruction.operands for instruction in self.instructions], len(self.instructions))

    @cached_property
    def calls(self) -> Edges:
        return Edges([instruction.callees for instruction in self.instructions], len(self.computations))

    @cached_property
    def callers(self) -> list[list[int]]:
        """Per computation, the instructions that call it."""
        return list(map(self.calls.users_of, range(len(self.computations))))

    @cached_property
    def starts(self) -> Places:
        """Per computation, its first instruction."""
        return np.array([computation.start for computation in self.computations])

    @cached_property
    def homes(self) -> Places:
        """Per instruction, its computation."""
        return np.repeat(np.arange(len(self.starts)), np.diff(self.starts, append=len(self.instructions)))

    @cached_property
    def scopes(self) -> list[Scope]:
        """Per instruction, its place in the model. Empty where nothing tells."""
        return [self.scope_table[place] for place in self.scope_places]

    @cached_property
    def shapes(self) -> list[Shape]:
        return [parse_shape(instruction.shape) for instruction in self.instructions]

    @cached_property
    def sizes(self) -> Floats:
        """Per instruction, the bytes of its shape."""
        return np.array([shape.bytes for shape in self.shapes], np.float64)

    @cached_property
    def opcodes(self) -> tuple[list[str], Places]:
        """The distinct opcodes as written, and each instruction's place among them."""
        return numbered([instruction.opcode for instruction in self.instructions])

    @cached_property
    def plain_opcodes(self) -> list[str]:
        written, places = self.opcodes
        plain: list[str] = np.array(list(map(plain_opcode, written)), object)[places].tolist()
        return plain

    def having(self, plain_opcodes: Container[str]) -> Mask:
        written, places = self.opcodes
        return np.array([plain_opcode(opcode) in plain_opcodes for opcode in written])[places]

    @cached_property
    def inlined(self) -> list[bool]:
        """Per computation, whether it is part of one instruction's work (a fusion's inside, a reducer)."""
        inlined = list(map(bool, self.callers))
        for callee, caller in reversed(self.calls.pairs(self.having(CONTROL_FLOW)[self.calls.users])):
            inlined[callee] &= inlined[self.instructions[caller].computation]
        return inlined

    @cached_property
    def wholes(self) -> dict[str, float]:
        return {name: float(metric.self_values.sum()) for name, metric in self.metrics.items()}

    def stack(self, index: int) -> Iterator[Frame]:
        """The source lines that made an instruction, innermost first."""
        place = self.instructions[index].frame
        while place != NO_FRAME:
            yield self.frames[place]
            place = self.frames[place].parent

    def source(self, index: int) -> Frame | None:
        """The line to show for an instruction: the innermost one of its origin that is not in an installed library."""
        place = self.instructions[self.origins[index]].frame
        return None if place == NO_FRAME else self._own_frames[place] or self.frames[place]

    @cached_property
    def _own_frames(self) -> list[Frame | None]:
        own: list[Frame | None] = []
        for frame in self.frames:
            outer = None if frame.parent == NO_FRAME else own[frame.parent]
            own.append(outer if "site-packages" in frame.file or "dist-packages" in frame.file else frame)
        return own

    def find_computation(self, name: str) -> int:
        """The entry, if the name is empty."""
        place = self._computation_places.get(name.removeprefix("%")) if name else self.entry
        if place is None:
            entry = self.computations[self.entry].name
            raise BadRequest(f"There is no computation {quoted(name)}. The entry is {quoted(entry)}.")
        return place

    @cached_property
    def _computation_places(self) -> dict[str, int]:
        return {computation.name: place for place, computation in reversed(list(enumerate(self.computations)))}

    def find_instruction(self, name: str, prefer: int | None = None) -> int:
        """By id, COMPUTATION/NAME or bare name. Of several with one name, that in `prefer` or the entry is meant."""
        within, _, bare = name.replace("%", "").rpartition("/")
        found = {
            instruction.computation: index
            for index, instruction in enumerate(self.instructions)
            if instruction.name == name
            or (instruction.name == bare and within in ("", self.computations[instruction.computation].name))
        }
        if not found:
            raise BadRequest(f"There is no instruction {quoted(name)} in {quoted(self.name)}.")
        first = next(iter(found.values()))
        meant = first if len(found) == 1 else found.get(self.entry if prefer is None else prefer)
        if meant is None:
            raise BadRequest(f"Several instructions are called {quoted(name)}: say {quoted(self.ids[first])}.")
        return meant

    def text(self, index: int) -> str:
        """The instruction as a line of HLO, less its metadata."""
        instruction = self.instructions[index]
        inside = instruction.literal or ", ".join("%" + self.instructions[other].name for other in instruction.operands)
        parts = [f"%{instruction.name} = {instruction.shape} {instruction.opcode}({inside})"]
        parts += [f"{key}={value}" for key, value in instruction.attributes.items()]
        called: dict[str, list[str]] = {}
        for role, callee in zip(instruction.callee_roles, instruction.callees, strict=True):
            called.setdefault(role, []).append("%" + self.computations[callee].name)
        if instruction.control:
            called["control-predecessors"] = ["%" + self.instructions[other].name for other in instruction.control]
        for role, names in called.items():
            is_list = role.endswith(("computations", "predecessors"))
            parts.append(f"{role}={{{', '.join(names)}}}" if is_list else f"{role}={names[0]}")
        return ("ROOT " if self.computations[instruction.computation].root == index else "") + ", ".join(parts)
