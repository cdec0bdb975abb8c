"""The little that history and checks need of an artifact, in one shape for every kind."""

import msgspec
import numpy as np
from numpy.typing import NDArray

from hearth import packing

VERSION = 1


class Total(msgspec.Struct):
    name: str  # a stable key that budgets and URLs use: "cycles", "flops_executed", "bytes_included"
    label: str
    value: float
    unit: str
    leeway: float = 0  # a change this small is within any budget above zero


class Parts(msgspec.Struct):
    """What some totals are sums over, such as translation units. A project gains and loses these in ordinary work."""

    label: str
    names: list[str]
    values: dict[str, NDArray[np.float64]]  # by the total's name

    def sums(self, names: set[str]) -> dict[str, float]:
        chosen = [name in names for name in self.names]
        return {total: float(values[chosen].sum()) for total, values in self.values.items()}


class CallPaths(msgspec.Struct):
    """A profile's call tree over summary rows, parents first. Tiny subtrees are folded into their parent."""

    parent: NDArray[np.int32]  # -1 at the top
    row: NDArray[np.int32]
    weight: NDArray[np.float64]  # self weight; it sums to the headline total, less any empty stacks
    call_line: NDArray[np.int32] | None = None  # the parent's line that makes the heaviest call, or 0


class Summary(msgspec.Struct):
    """A row per function, HLO scope or header, in the unit of the first total.

    (name, file) identifies a row across runs, so neither holds a line number, an address or a generated suffix.
    """

    totals: list[Total]  # the headline first
    names: list[str]
    files: list[str]  # "" where unknown
    self_values: NDArray[np.float64]
    total_values: NDArray[np.float64]
    paths: CallPaths | None = None
    samples: float | None = None  # how many samples a sampling profiler took; None where values are exact
    parts: Parts | None = None
    lines: NDArray[np.int32] | None = None  # each row's heaviest source line, or 0
    # The rows' self and total values in further totals, by the total's name.
    other_values: dict[str, tuple[NDArray[np.float64], NDArray[np.float64]]] = {}

    def in_total(self, name: str) -> "Summary":
        """With its rows in one of the `other_values`. With no name, they stay in the first total."""
        own, within = self.other_values[name] if name else (self.self_values, self.total_values)
        return msgspec.structs.replace(self, self_values=own, total_values=within)

    def pack(self) -> bytes:
        return packing.pack(self, VERSION)

    @classmethod
    def unpack(cls, packed: bytes) -> "Summary":
        return packing.unpack(packed, cls, VERSION)
