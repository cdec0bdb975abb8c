"""The kernel for pprof's samples, whose stacks are lists of locations, each with one frame or more."""

import numpy as np
from numpy.typing import NDArray

from flames.jit import Kernel
from flames.model import Indexes
from flames.scanning.recent import ROW_SLOTS, row_of
from hearth import limits

Numbers = NDArray[np.int64]


def rows_of_stacks(
    locations: Numbers, ends: Numbers, roots: Indexes, frames: Indexes, sizes: Numbers
) -> tuple[Indexes, Indexes, Indexes]:
    """The parent and the frame of each row, and each sample's leaf row.

    `locations` holds the stacks, up to their `ends`, and `frames` holds the locations, which have `sizes`.
    Both go innermost first. A row at the top has no frame: its label is -1 less the sample's node in `roots`.
    """
    frame_count = float(np.bincount(locations, minlength=len(sizes)).astype(np.float64).dot(sizes))
    limits.STACK_FRAMES.check(frame_count)
    room = int(frame_count) + len(ends)
    parent, label, leaves = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(len(ends), np.int32)
    starts, recent_rows = np.append(0, np.cumsum(sizes)), np.zeros(ROW_SLOTS, np.int32)
    rows = _unwind(room, locations, ends, roots, frames, starts, parent, label, leaves, recent_rows)
    return parent[:rows], label[:rows], leaves


@Kernel
def _unwind(
    locations: Numbers,
    ends: Numbers,
    roots: Indexes,
    frames: Indexes,
    starts: Numbers,
    parent: Indexes,
    label: Indexes,
    leaves: Indexes,
    recent_rows: Indexes,
) -> int:
    rows, end = 0, 0
    for sample in range(len(ends)):
        start, end = end, ends[sample]
        row = row_of(-1, -1 - roots[sample], parent, label, rows, recent_rows)
        rows += int(row == rows)
        for place in range(end - 1, start - 1, -1):
            for frame in range(starts[locations[place] + 1] - 1, starts[locations[place]] - 1, -1):
                row = row_of(row, frames[frame], parent, label, rows, recent_rows)
                rows += int(row == rows)
        leaves[sample] = row
    return rows
