"""What makes two instructions the same, whatever they are called, wherever they are listed and however printed."""

import re
from functools import cache, cached_property, lru_cache

import msgspec

from graphs.hlo.attributes import parse_config
from graphs.hlo.model import ELIDED, LONGEST_LITERAL, Instruction, Module
from graphs.hlo.shapes import parse_shape

# Channels are numbered in order of appearance, like names. The others are metadata.
NOT_COMPARED = frozenset({"channel_id", "channel_handle", "origin", "statistics"})
ROLE_ORDER = {"body": 1, "scatter": 1, "false_computation": 1}
PLAIN_LAYOUT = re.compile(r"\{([\d,]*)\}")
NOT_A_NUMBER = re.compile(r"-?nan(?:\(0x\w+\))?")
Attributes = tuple[tuple[str, str], ...]


@lru_cache(maxsize=1 << 14)
def plain_shape(shape: str) -> str:
    """The default layout is the same as none."""

    def unless_default(layout: re.Match[str]) -> str:
        order = layout[1].split(",") if layout[1] else []
        return "" if order == [str(axis) for axis in reversed(range(len(order)))] else layout[0]

    return PLAIN_LAYOUT.sub(unless_default, "".join(shape.split()))


def plain_literal(literal: str) -> str:
    return NOT_A_NUMBER.sub("nan", literal.replace(" ", ""))


@lru_cache(maxsize=1 << 14)
def plain_attributes(attributes: Attributes) -> Attributes:
    plain = ((key, _plain_value(key, value)) for key, value in attributes if key not in NOT_COMPARED)
    return tuple(sorted((key, value) for key, value in plain if value not in ("{}", '""')))


def _plain_value(key: str, value: str) -> str:
    if key == "backend_config":
        return msgspec.json.encode(parse_config(value), order="sorted").decode()
    if key == "frontend_attributes":
        return re.sub(r'\s|\\n|["\\]', "", value)
    return value if '"' in value else "".join(value.split())


def callees_in_order(instruction: Instruction) -> tuple[int, ...]:
    if len(instruction.callees) < 2:
        return instruction.callees
    roles = zip(instruction.callee_roles, instruction.callees, strict=True)
    return tuple(callee for _, callee in sorted(roles, key=lambda pair: ROLE_ORDER.get(pair[0], 0)))


class Side:
    """One module's hashes. They only guide the matching: what is reported comes from comparing the fields."""

    def __init__(self, module: Module) -> None:
        self.module, self.instructions = module, module.instructions
        self.own: list[int] = []  # of the opcode, shape and attributes
        self.labels: list[int] = []  # of those and the callees
        self.inputs: list[int] = []  # of the label and all that it is computed from
        self.skeletons: list[int] = []  # the same, of opcodes alone
        self.computations: list[int] = []
        own_hash = cache(_own_hash)
        own, labels, inputs, skeletons = self.own, self.labels, self.inputs, self.skeletons
        for computation in module.computations:
            for instruction in self.instructions[computation.start : computation.stop]:
                opcode, operands = instruction.opcode, instruction.operands
                number, literal = (instruction.literal, "") if opcode == "parameter" else ("", instruction.literal)
                label = own_hash(opcode, instruction.shape, literal, tuple(instruction.attributes.items()))
                own.append(label)
                inside = []
                if instruction.callees:
                    callees = callees_in_order(instruction)
                    label = hash((label, *[self.computations[callee] for callee in callees]))
                    inside = [skeletons[module.computations[callee].root] for callee in callees]
                labels.append(label)
                inputs.append(hash((label, number, *[inputs[operand] for operand in operands])))
                skeletons.append(hash((opcode, number, *inside, *[skeletons[operand] for operand in operands])))
            self.computations.append(hash((inputs[computation.root], sum(inputs[computation.start :]))))


def _own_hash(opcode: str, shape: str, literal: str, attributes: Attributes) -> int:
    # Whether a large constant is printed depends on the printer, so its value cannot be part of what it is.
    is_printed = literal not in ("", ELIDED) and 0 < parse_shape(shape).elements <= LONGEST_LITERAL and shape[0] != "("
    return hash(
        (opcode, plain_shape(shape), plain_literal(literal) if is_printed else "", plain_attributes(attributes))
    )


class Body:
    """One computation, with the hashes that only a changed one needs."""

    def __init__(self, side: Side, place: int) -> None:
        self.side, self.instructions = side, side.instructions
        self.members, self.root = side.module.computations[place].members, side.module.computations[place].root

    @cached_property
    def parameters(self) -> list[int]:
        return [index for index in self.members if self.instructions[index].opcode == "parameter"]

    @cached_property
    def uses(self) -> dict[int, list[tuple[int, int]]]:
        """Per instruction, each user with the slot that it fills there."""
        uses: dict[int, list[tuple[int, int]]] = {index: [] for index in self.members}
        for index in self.members:
            for slot, operand in enumerate(self.instructions[index].operands):
                uses[operand].append((index, slot))
        return uses

    @cached_property
    def unnumbered_inputs(self) -> dict[int, int]:
        """One more parameter renumbers those after it, which would change every hash."""
        hashes: dict[int, int] = {}
        for index in self.members:
            operands = self.instructions[index].operands
            hashes[index] = hash((self.side.labels[index], *[hashes[operand] for operand in operands]))
        return hashes

    @cached_property
    def outputs(self) -> dict[int, int]:
        """Of the label and all that is computed from it. A tuple's shape and order change with any element."""
        hashes = dict.fromkeys(self.members, 0)
        hashes[self.root] = 1
        for index in reversed(self.members):
            instruction = self.instructions[index]
            is_tuple = instruction.opcode == "tuple"
            own = hashes[index] = hash((is_tuple or self.side.labels[index], hashes[index]))
            for slot, operand in enumerate(instruction.operands):
                hashes[operand] += hash((own, 0 if is_tuple else slot))
        return hashes

    @cached_property
    def surroundings(self) -> dict[int, int]:
        """Of the labels within two steps, which edits further away leave alone."""
        hashes = {index: self.side.labels[index] for index in self.members}
        for _ in range(2):
            hashes = {
                index: hash(
                    (
                        hashes[index],
                        sum(hash((hashes[user], slot)) for user, slot in self.uses[index]),
                        *[hashes[operand] for operand in self.instructions[index].operands],
                    )
                )
                for index in self.members
            }
        return hashes
