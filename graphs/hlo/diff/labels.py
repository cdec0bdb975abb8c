"""What makes two instructions the same, whatever they are called, wherever they are listed and however printed."""

import re
from functools import cache, cached_property, lru_cache

import msgspec
import numpy as np

from graphs.hlo.attributes import parse_config
from graphs.hlo.columns import Places
from graphs.hlo.model import ELIDED, LONGEST_LITERAL, Computation, Instruction, Module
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
        own_hash = cache(_own_hash)
        # Of the opcode, shape and attributes.
        self.own = [
            own_hash(
                each.opcode, each.shape, "" if each.opcode == "parameter" else each.literal, *each.attributes.items()
            )
            for each in self.instructions
        ]
        self.labels = list(self.own)  # of those and the callees
        self.inputs: list[int] = []  # of the label and all that it is computed from
        self.computations: list[int] = []  # of all that each holds
        for computation in module.computations:
            self._hash_inputs(computation)
            self.computations.append(hash((self.inputs[computation.root], sum(self.inputs[computation.start :]))))
        opcodes, places = module.opcodes
        # Per computation, of how many it holds of each opcode.
        self.makeups: list[int] = np.add.reduceat(np.array(list(map(hash, opcodes)))[places], module.starts).tolist()

    def _hash_inputs(self, computation: Computation) -> None:
        labels, inputs, input_of = self.labels, self.inputs, self.inputs.__getitem__
        for index, instruction in enumerate(self.instructions[computation.start : computation.stop], computation.start):
            if instruction.callees:
                labels[index] = hash(
                    (labels[index], *map(self.computations.__getitem__, callees_in_order(instruction)))
                )
            if instruction.opcode == "parameter":
                inputs.append(hash((labels[index], instruction.literal)))
            else:
                inputs.append(hash((labels[index], *map(input_of, instruction.operands))))

    def outline(self, instruction: Instruction) -> object:
        """What stays the same when only sizes and attributes change."""
        number = instruction.opcode == "parameter" and instruction.literal
        inside = instruction.callees and [self.makeups[callee] for callee in callees_in_order(instruction)]
        return instruction.opcode, len(instruction.operands), number, inside

    @cached_property
    def surroundings(self) -> list[int]:
        """Of the labels within two steps, which edits further away leave alone."""
        edges, hashes = self.module.edges, np.array(self.labels)
        for _ in range(2):
            operands = hash_rows(edges.users, hashes[edges.used], edges.slots, len(hashes))
            users = hash_rows(edges.used, hashes[edges.users], edges.slots, len(hashes))
            hashes = _mixed(_mixed(_mixed(hashes) + operands) + users)
        listed: list[int] = hashes.tolist()
        return listed


def hash_rows(owners: Places, values: Places, slots: Places, size: int) -> Places:
    """Per owner, a hash of the values that it has, each in its slot."""
    hashes = np.zeros(size, np.int64)
    np.add.at(hashes, owners, _mixed(_mixed(values) + slots))
    return hashes


def _mixed(values: Places) -> Places:
    """SplitMix64: sums of these do not collide, where sums of small numbers would."""
    bits = values.view(np.uint64) + 0x9E3779B97F4A7C15
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB
    return (bits ^ bits >> 31).view(np.int64)


def _own_hash(opcode: str, shape: str, literal: str, *attributes: tuple[str, str]) -> int:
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
    def unnumbered_inputs(self) -> dict[int, int]:
        """One more parameter renumbers those after it, which would change every hash."""
        hashes: dict[int, int] = {}
        for index in self.members:
            operands = self.instructions[index].operands
            hashes[index] = hash((self.side.labels[index], *map(hashes.__getitem__, operands)))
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
