"""Families of opcodes."""

COLLECTIVES = frozenset(
    ["all-gather", "all-reduce", "all-to-all", "collective-broadcast", "collective-permute", "ragged-all-to-all", "reduce-scatter", "send", "recv"]
)


def plain_opcode(opcode: str) -> str:
    """The work that an instruction does: an asynchronous pair does it at its start."""
    return opcode.removesuffix("-start")


def is_collective(opcode: str) -> bool:
    return plain_opcode(opcode) in COLLECTIVES
