"""Collects what a kernel finds in each block: rows of a forest, and a record per stack."""

from collections.abc import Callable
from typing import Any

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
    """A kernel appends rows and records, and may repeat a row: the builder joins equal siblings.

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
        self._counts = [0, 0, 0]
        self._join_at = ROWS_BEFORE_JOINING
        self._parent = self._label = self._path = np.empty(0, np.int32)
        self._records = np.empty(0)

    @property
    def lines(self) -> int:
        return self._counts[LINES]

    def scan(self, text: bytearray, start: int, end: int, is_last: bool, *more_arguments: object) -> int:
        if not (is_last or len(self._path)):
            jit.start()
            self.strings = Strings(LARGE_TABLE_SCALE)
        # A row or a record takes two bytes of text or more.
        self._make_room((end - start) // 2 + 4)
        while True:
            counts = np.array(self._counts, np.int64)
            table = self.strings.slots, self.strings.entries, self.strings.arena
            columns = self._parent, self._label, self._path, self._records, counts
            steps = (end - start) // BYTES_PER_STEP
            reached: int = self.kernel(steps, text, start, end, is_last, *table, *columns, *more_arguments)
            if reached >= 0:
                break
            self.strings.grow()
        self._counts = counts.tolist()
        if self._counts[ROWS] + self._counts[RECORDS] > self._join_at:
            self._join()
        return reached

    def columns(self) -> tuple[Indexes, Indexes, Values]:
        """Each row's parent and string, and the records, with a row per field."""
        rows, records, _ = self._counts
        fields = self._records[: records * self.record_fields].reshape(-1, self.record_fields).T
        return self._parent[:rows], self._label[:rows], fields

    def _make_room(self, room: int) -> None:
        rows, records, _ = self._counts
        self._parent, self._label = _with_room(self._parent, rows, room), _with_room(self._label, rows, room)
        self._path = _with_room(self._path, 0, 2 * room)
        self._records = _with_room(self._records, records * self.record_fields, room * self.record_fields)

    def _join(self) -> None:
        """Keeps memory in step with the distinct stacks, however often the text repeats them."""
        parent, label, records = self.columns()
        parent, label, place = tree.merge(np.append(np.int32(-1), parent + 1), np.append(np.int32(0), label), 1)
        records[0] = place[records[0].astype(np.intp) + 1] - 1
        records = self.condense(records)
        self._parent, self._label, self._records = parent[1:] - 1, label[1:], records.T.ravel()
        self._counts[ROWS], self._counts[RECORDS] = len(self._parent), records.shape[1]
        held = len(self._parent) + records.shape[1]
        self._join_at = held + max(ROWS_BEFORE_JOINING, held)


def _with_room(column: NDArray[Any], used: int, room: int) -> NDArray[Any]:
    if used + room <= len(column):
        return column
    # Pages that stay untouched cost nothing.
    larger = np.empty(2 * used + 4 * room, column.dtype)
    larger[:used] = column[:used]
    return larger
