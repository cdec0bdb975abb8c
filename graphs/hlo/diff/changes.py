"""What differs between two modules. Instructions are places in `base.instructions` or `head.instructions`."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from graphs.hlo.model import Module
from hearth import packing

UNMATCHED = -1
VERSION = 1


class Change(NamedTuple):
    base: int
    head: int
    fields: tuple[str, ...]  # "opcode", "shape", "layout", "operands", "calls", an attribute, and so on


@dataclass
class Finding:
    """Changes with one cause: those of one scope and source line, or all that follow from one resized dimension."""

    sentence: str  # names are between backticks, as in a Report
    scope: str = ""
    file: str = ""
    line: int | None = None
    added: list[int] = field(default_factory=list)
    removed: list[int] = field(default_factory=list)
    changed: list[Change] = field(default_factory=list)
    flops: float = 0  # head less base
    bytes: float = 0
    resized: bool = False  # it may hold thousands of changes: draw a few
    select: str = ""  # the id of its most telling instruction, the head's if it has one there

    @property
    def size(self) -> int:
        return len(self.added) + len(self.removed) + len(self.changed)

    @property
    def source(self) -> str:
        return self.file.rpartition("/")[2] + (f":{self.line}" if self.line else "")


class TotalChange(NamedTuple):
    label: str
    unit: str
    base: float
    head: float


@dataclass
class Changes:
    base: Module
    head: Module
    head_of: list[int]  # per base instruction, its partner or UNMATCHED
    base_of: list[int]
    added: list[int]
    removed: list[int]
    changed: list[Change]
    added_edges: list[tuple[int, int]]  # operand and user, in the head
    removed_edges: list[tuple[int, int]]  # in the base
    findings: list[Finding] = field(default_factory=list)  # the heaviest first; each change is in exactly one
    totals: dict[str, TotalChange] = field(default_factory=dict)  # those that both sides have
    headline: str = ""
    warnings: list[str] = field(default_factory=list)

    def pack(self) -> bytes:
        """Each module is stored already, so only its stage goes in."""
        base, head = (Module("", "", [], [], 0, stage=side.stage) for side in (self.base, self.head))
        return packing.pack(replace(self, base=base, head=head), VERSION)

    @classmethod
    def unpack(cls, packed: bytes, base: Module, head: Module) -> "Changes | None":
        """None if it is of other modules or passes of the two dumps."""
        kept = packing.unpack(packed, cls, VERSION)
        return (
            replace(kept, base=base, head=head)
            if (kept.base.stage, kept.head.stage) == (base.stage, head.stage)
            else None
        )
