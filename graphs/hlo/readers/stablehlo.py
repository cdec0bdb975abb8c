"""StableHLO text in HLO's terms: a region is a computation, and an argument or captured value is a parameter."""

import hashlib
import re
from collections import Counter
from dataclasses import dataclass, field

from graphs.hlo.attributes import ANY_STRING, STRING
from graphs.hlo.model import ELIDED, Instruction, Module
from graphs.hlo.opcodes import plain_opcode
from graphs.hlo.readers.mlir import VALUE, Locations, Operation, Region, parse_operations, shapes_in
from graphs.hlo.readers.ordering import Draft, assemble
from graphs.hlo.readers.signatures import module_text
from graphs.hlo.readers.stablehlo_attributes import attributes_of
from hearth.errors import UnreadableInput
from hearth.inputs import Source
from hearth.reports import quoted

FULL_NAMES = {"return": "func.return", "call": "func.call", "module": "builtin.module"}
ROLES = {
    "while": ("condition", "body"),
    "select-and-scatter": ("select", "scatter"),
    "conditional": ("branch_computations",),
}
USE = re.compile(rf"{ANY_STRING}|({VALUE}(?:#\d{{1,6}})?)")
ARGUMENT = re.compile(rf'({VALUE}): ((?:[^%"]++|{STRING}|(?!))*+)')
CARRIED = re.compile(rf"({VALUE})\s*+=\s*+")
RESULT = re.compile(rf"({VALUE})(?::(\d++))?")
SYMBOL = re.compile(rf"@([\w.$\-]++|{STRING})")
SYMBOL_NAME = re.compile(rf"sym_name = ({STRING})")
LOCATION = re.compile(rf'\bloc\(((?:[^()"]++|{STRING}|\((?:[^()"]++|{STRING}|\([^()]*+\)|(?!))*+\)|(?!))*+)\)')
SIGNATURE = re.compile(r":\s*+(?=\(|tensor<|tuple<|!)")
CONSTANT = re.compile(r"dense(_resource)?<(.*)>", re.S)
REDUCER = re.compile(r'applies "?([\w.]++)"? across')
SHARDING = re.compile(rf"\.sharding = ({STRING}|#sdy\.sharding<[^>]*+>)")
LONGEST_LITERAL_TEXT = 200


@dataclass
class _Body:
    """A function or a region, as it is being built."""

    name: str
    outer: "_Body | None" = None
    captured: dict[int, int] = field(default_factory=dict)  # per key in `outer`, its parameter number; regions share it
    first_capture: int = 0
    instructions: dict[int, Instruction] = field(default_factory=dict)
    values: dict[str, int] = field(default_factory=dict)
    unpacked: dict[str, tuple[int, int, str]] = field(default_factory=dict)  # one of several results: key, index, shape

    def add(self, value: str, instruction: Instruction) -> int:
        key = self.values[value] = len(self.instructions)
        self.instructions[key] = instruction
        return key

    def find(self, value: str) -> int | None:
        if value in self.values:
            return self.values[value]
        if value in self.unpacked:
            key, index, shape = self.unpacked[value]
            name = value[1:] if "#" in value else f"{value[1:]}#{index}"
            return self.add(value, Instruction(name, "get-tuple-element", shape, 0, (key,), {"index": str(index)}))
        outside = self.outer.find(value) if self.outer else None
        if self.outer is None or outside is None:
            return self.values.get(value.removesuffix("#0"))
        number = self.first_capture + self.captured.setdefault(outside, len(self.captured))
        shape = self.outer.instructions[outside].shape
        return self.add(value, Instruction(value[1:], "parameter", shape, 0, literal=str(number)))


def read(source: Source) -> Module:
    return _Reader(module_text(source)).module()


class _Reader:
    def __init__(self, text: str) -> None:
        self.locations = Locations(text)
        self.opcodes: Counter[str] = Counter()
        self.edges = 0
        self.name = ""
        self.functions: dict[str, Operation] = {}
        self._collect(parse_operations(text))
        self.keys = {name: key for key, name in enumerate(self.functions)}
        self.drafts: dict[int, Draft] = {}
        self.next_key = len(self.keys)

    def module(self) -> Module:
        if not self.functions:
            raise UnreadableInput("The StableHLO module has no function with a body.")
        for name, function in self.functions.items():
            region = function.regions[0]
            self.drafts[self.keys[name]] = self._draft(_Body(name), region.arguments or function.parts[0], region)
        entry = self.keys.get("main", 0)
        module = assemble(self.name or self.drafts[entry].name, "stablehlo-text", self.drafts, entry)
        module.frames = self.locations.frames.frames
        module.file_counts = {
            "computations": len(self.functions),
            "instructions": self.opcodes.total(),
            "edges": self.edges,
            "opcodes": dict(self.opcodes.most_common()),
        }
        return module

    def _collect(self, operations: list[Operation]) -> None:
        for operation in operations:
            opcode, text = FULL_NAMES.get(operation.name, operation.name), " ".join(operation.parts)
            symbol = SYMBOL_NAME.search(text) or SYMBOL.search(text.partition("{")[0])
            name = symbol[1].strip('"') if symbol else ""
            if opcode == "builtin.module":
                self.name = self.name or name
                self._collect([inner for region in operation.regions for inner in region.operations])
            elif opcode != "func.func":
                self.opcodes[opcode] += 1
            elif name in self.functions:
                raise UnreadableInput(f"The function {quoted(name)} is defined twice.", line=operation.line)
            elif operation.regions and operation.regions[0].operations:
                self.functions[name] = operation

    def _draft(self, body: _Body, arguments: str, region: Region) -> Draft:
        declared = ARGUMENT.findall(arguments.partition(") ->")[0])
        body.first_capture = len(declared)
        for number, (value, description) in enumerate(declared):
            shape = (shapes_in(description) or ("",))[0]
            parameter = Instruction(value[1:], "parameter", shape, 0, literal=str(number))
            if sharding := SHARDING.search(description):
                parameter.attributes = {"sharding": sharding[1]}
            if location := LOCATION.search(description):
                parameter.op_name = self.locations.resolve(location[1])[0]
            body.add(value, parameter)
        for operation in region.operations:
            self._add(body, operation)
        return Draft(body.name, body.instructions, len(body.instructions) - 1)

    def _add(self, body: _Body, operation: Operation) -> None:
        opcode = FULL_NAMES.get(operation.name, operation.name)
        plain = plain_opcode(opcode)
        results = [
            name if count in ("", "1") else f"{name}#{index}"
            for name, count in RESULT.findall(operation.results)
            for index in range(min(int(count or 1), sum(map(len, operation.parts))))
        ]
        text, types, arguments = _take_apart(operation, plain)
        shapes = shapes_in(types.rpartition("->")[2])
        if "tuple<" not in types and results:
            shapes = shapes[-len(results) :]
        name = "+".join(name[1:] for name, _ in RESULT.findall(operation.results)) or f"{plain}.{len(body.values)}"
        shape = shapes[0] if len(shapes) == 1 else f"({', '.join(shapes)})"
        instruction = Instruction(name, opcode, shape, 0, self._operands(body, operation, text))
        if locations := LOCATION.findall(operation.parts[-1]):
            instruction.op_name, instruction.frame = self.locations.resolve(locations[-1])
        text = USE.sub(lambda use: "" if use[1] else use[0], text)
        text = self._add_callees(body, operation, instruction, text, arguments)
        _describe(instruction, plain, text, body)
        if results and (results[0] in body.values or results[0] in body.unpacked):
            raise UnreadableInput(f"{quoted(results[0])} is defined twice.", line=operation.line)
        key = body.add(results[0] if len(results) == 1 else name, instruction)
        if len(results) > 1:
            for index, value in enumerate(results):
                body.unpacked[value] = key, index, shapes[index] if index < len(shapes) else ""
        self.opcodes[opcode] += 1

    def _operands(self, body: _Body, operation: Operation, text: str) -> tuple[int, ...]:
        values = list(filter(None, USE.findall(text)))
        if " init: " in text:
            values = values[::2] + values[1::2]
        self.edges += len(values)
        operands = []
        for value in values:
            if (key := body.find(value)) is None:
                raise UnreadableInput(f"{quoted(value)} is not defined above.", line=operation.line)
            operands.append(key)
        return tuple(operands)

    def _add_callees(
        self, body: _Body, operation: Operation, instruction: Instruction, text: str, arguments: str
    ) -> str:
        """Gives the text less what named them."""
        plain, regions = plain_opcode(instruction.opcode), operation.regions
        if plain == "call" and not regions and (symbol := SYMBOL.search(text)):
            if symbol[1].strip('"') in self.keys:
                instruction.callees, instruction.callee_roles = (self.keys[symbol[1].strip('"')],), ("to_apply",)
                return text.replace(symbol[0], "", 1)
            return text
        if reducer := REDUCER.search(text):
            regions, text = [_short_reducer(reducer[1], operation)], text[reducer.end() :]
        roles = (ROLES.get(plain, ("to_apply",)) * len(regions))[: len(regions)]
        captured: dict[int, int] = {}
        for place, region in enumerate(regions):
            suffix = place if plain == "conditional" else roles[place]
            inner = _Body(f"{body.name}.{instruction.name}.{suffix}", body, captured)
            key, self.next_key = self.next_key, self.next_key + 1
            self.drafts[key] = self._draft(inner, region.arguments or arguments, region)
            instruction.callees += (key,)
        instruction.callee_roles = roles
        instruction.operands += tuple(captured)
        return text


def _take_apart(operation: Operation, plain: str) -> tuple[str, str, str]:
    """Its operands and attributes, its types, and the arguments that it declares for its regions."""
    first, *others = (LOCATION.sub("", part) if "loc(" in part else part for part in operation.parts)
    arguments = ""
    if operation.regions and not operation.regions[0].arguments and plain != "while":
        declared = ARGUMENT.search(first)
        if declared:
            first, arguments = first[: declared.start()].rstrip("( ").removesuffix("reducer"), first[declared.start() :]
    text = " ".join([first, *(part.strip(" ,") for part in others if part.strip() != "do")])
    signatures = list(SIGNATURE.finditer(text))
    is_short_loop = plain == "while" and bool(CARRIED.search(first))
    last = signatures[0 if is_short_loop else -1] if signatures else None
    text, types = (text[: last.start()], text[last.end() :]) if last else (text, "")
    if is_short_loop:
        types = types.partition(" attributes ")[0]
        each_type = re.split(r",\s*+(?=tensor<|tuple<|!)", types)
        arguments = " ".join(map("{}: {}".format, CARRIED.findall(text), each_type))
        text = CARRIED.sub("", text)
    return text, types, arguments


def _short_reducer(opcode: str, operation: Operation) -> Region:
    """The region that `applies stablehlo.add` stands for."""
    scalar = "tensor<{}>".format("".join(re.findall(r"tensor<([a-z]\w*+(?:<\w++>)?)>", operation.parts[0])[:1]))
    apply = Operation(operation.line, "%result", opcode, [f" %left, %right : {scalar}"])
    finish = Operation(operation.line, "", "stablehlo.return", [f" %result : {scalar}"])
    return Region(f"%left: {scalar}, %right: {scalar}", [apply, finish])


def _describe(instruction: Instruction, plain: str, text: str, body: _Body) -> None:
    if plain == "constant" and (constant := CONSTANT.search(text)):
        value = constant[2].partition("> : tensor<")[0]
        instruction.literal = ELIDED if constant[1] or len(value) > LONGEST_LITERAL_TEXT else value
        if not constant[1] and instruction.literal == ELIDED:
            instruction.attributes = {"digest": hashlib.sha256(value.encode()).hexdigest()[:16]}
        return
    instruction.attributes = attributes_of(plain, re.sub(r"\([\s,]*+(?:init:\s*+)?\)", " ", text))
    if instruction.opcode.endswith(".dot") and instruction.operands:  # it contracts the last axis
        last_axis = body.instructions[instruction.operands[0]].shape.count(",")
        instruction.attributes = instruction.attributes | {"lhs_contracting_dims": f"{{{last_axis}}}"}
