"""Collects what a kernel finds in each block: rows of a forest, and a record per stack."""

import numpy as np
from numpy.typing import NDArray

from flames import jit
from flames.model import Indexes, Values
from flames.scanning.strings import Strings

BYTES_PER_STEP = 6
LARGE_TABLE_SCALE = 64
# What a kernel reports in `counts`.
ROWS, RECORDS, LINES = range(3)


class Stacks:
    """A kernel writes a row per frame that a stack does not share with the one before; the builder joins the rest.

    It gives the place up to which it read, or FULL, upon which the table of strings grows and the block is read again.
    """

    def __init__(self, kernel: jit.Kernel, record_fields: int) -> None:
        self.kernel = kernel
        self.record_fields = record_fields
        self.strings = Strings(1)
        self.rows = 0
        self.lines = 0
        self._parents: list[Indexes] = []
        self._labels: list[Indexes] = []
        self._records: list[Values] = []
        self._buffers: list[NDArray[np.generic]] = []

    def scan(self, text: bytearray, start: int, end: int, is_last: bool, *settings: int) -> int:
        if not (is_last or self._records):
            jit.start()
            self.strings = Strings(LARGE_TABLE_SCALE)
        # A row or a record takes two bytes of text or more. Pages that stay untouched cost nothing.
        room = len(text) // 2 + 4
        if not self._buffers or len(self._buffers[0]) < room:
            self._buffers = [*(np.empty(room, np.int32) for _ in range(4)), np.empty(room * self.record_fields)]
        counts = np.zeros(3, np.int64)
        while True:
            counts[:] = self.rows, 0, self.lines
            table = self.strings.slots, self.strings.entries, self.strings.arena
            arguments = text, start, end, is_last, *table, *self._buffers, counts, *settings
            reached: int = self.kernel((end - start) // BYTES_PER_STEP, *arguments)
            if reached >= 0:
                break
            self.strings.grow()
        rows, records, self.lines = counts.tolist()
        parent, label, _, _, record = self._buffers
        self._parents.append(parent[: rows - self.rows].astype(np.int32))
        self._labels.append(label[: rows - self.rows].astype(np.int32))
        self._records.append(record[: records * self.record_fields].astype(np.float64))
        self.rows = rows
        return reached

    def columns(self) -> tuple[Indexes, Indexes, Values]:
        """Each row's parent and string, and the records, with a row per field."""
        records = np.concatenate(self._records).reshape(-1, self.record_fields).T
        return np.concatenate(self._parents), np.concatenate(self._labels), records
