"""Collects what a kernel finds in each block: rows of a forest, and a record per stack."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from flames import jit, tree
from flames.model import Indexes, Values
from flames.scanning.strings import Strings

BYTES_PER_STEP = 6
LARGE_TABLE_SCALE = 16
ROWS_BEFORE_JOINING = 1 << 22
# What a kernel reports in `counts`.
ROWS, RECORDS, LINES = range(3)


class Stacks:
    """A kernel writes a row per frame that a stack does not share with the one before; the builder joins the rest.

    It gives the place up to which it read, or FULL, upon which the table of strings grows and the block is read again.
    A record's first field is its leaf row, or -1. `condense` may shorten the records whenever the rows are joined.
    """

    def __init__(
        self, kernel: jit.Kernel, record_fields: int, condense: Callable[[Values], Values] = np.asarray
    ) -> None:
        self.kernel = kernel
        self.record_fields = record_fields
        self.condense = condense
        self.strings = Strings(1)
        self.rows = 0
        self.lines = 0
        self._until_joining = ROWS_BEFORE_JOINING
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
        self._until_joining -= rows - self.rows + records
        self.rows = rows
        if self._until_joining < 0:
            self._join()
        return reached

    def _join(self) -> None:
        """Keeps memory in step with the distinct stacks, however often the text repeats them."""
        parent, label, records = self.columns()
        parent, label, place = tree.merge(np.append(np.int32(-1), parent + 1), np.append(np.int32(0), label), 1)
        records[0] = place[records[0].astype(np.intp) + 1] - 1
        records = self.condense(records)
        self._parents, self._labels, self._records = [parent[1:] - 1], [label[1:].copy()], [records.T.ravel()]
        self.rows = len(parent) - 1
        self._until_joining = max(ROWS_BEFORE_JOINING, self.rows + records.shape[1])

    def columns(self) -> tuple[Indexes, Indexes, Values]:
        """Each row's parent and string, and the records, with a row per field."""
        records = np.concatenate(self._records).reshape(-1, self.record_fields).T
        return np.concatenate(self._parents), np.concatenate(self._labels), records
