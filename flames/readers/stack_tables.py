"""What formats share that store each stack once, as a frame and the index of its caller's stack."""

import re
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from flames import tree
from flames.builder import Builder
from flames.model import FrameKind, Indexes
from hearth import limits
from hearth.errors import UnreadableInput

LOST = "(lost frames)"
# "name (file:line)" from py-spy, viztracer and Gecko, "name(url:line:column)" from Hermes, and PyTorch's form.
PLACES = (re.compile(r"\(([^()]+?):(\d{1,9})(?::\d+)?\)(?:\[\d+\])?$"), re.compile(r"^([^()]+)\((\d{1,9})\): "))


def lost_frame(builder: Builder) -> int:
    return builder.frame(LOST, kind=FrameKind.PLACEHOLDER)


def place_in(name: str) -> tuple[str, int]:
    """The file and line that a frame's name spells out, if it does."""
    for pattern in PLACES:
        if found := pattern.search(name):
            return found[1], int(found[2])
    return "", 0


def rows_of(ids: ArrayLike, wanted: ArrayLike) -> NDArray[np.intp]:
    """Where in `ids` each wanted id stands, or -1."""
    known, asked = np.asarray(ids), np.asarray(wanted)
    if not len(known) or not len(asked):
        return np.full(len(asked), -1)
    if known.min() >= 0 and (end := int(known.max()) + 1) < 4 * (len(known) + len(asked)):
        table = np.full(end + 1, -1)
        table[known] = np.arange(len(known))
        return table.take(np.where((asked >= 0) & (asked < end), asked, end).astype(np.intp, copy=False))
    order = np.argsort(known)
    rows = order[np.minimum(np.searchsorted(known, asked, sorter=order), len(known) - 1)]
    return np.where(known[rows] == asked, rows, -1)


def runs(starts: NDArray[Any], lengths: NDArray[Any]) -> NDArray[np.intp]:
    """The indexes of several ranges, end to end. A small file can repeat a long range very often."""
    limits.STACK_FRAMES.check(lengths.sum())
    indexes: NDArray[np.intp] = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    indexes += np.arange(len(indexes))
    return indexes


def add_table(builder: Builder, parent: NDArray[Any], frame: NDArray[Any], leaves: NDArray[Any], root: int) -> Indexes:
    """The node under `root` for each of `leaves`. Rows come in any order, and only those in use are added.

    A parent of -1 is the root. A leaf that is no row becomes a placeholder, with a warning.
    """
    if len(parent) != len(frame) or ((parent < -1) | (parent >= len(parent))).any():
        raise UnreadableInput("The profile refers to a caller that it does not define.")
    known = (leaves >= 0) & (leaves < len(parent))
    nodes = np.empty(len(leaves), np.int32)
    if not known.all():
        builder.warn(f"The file lacks the stacks of some samples. They stand under {LOST}.")
        nodes[~known] = builder.child(root, lost_frame(builder))
    used = _with_ancestors(parent, leaves[known])
    if (parent[used] >= used).any():
        used = used[np.argsort(_depths(tree.select(parent, used)), kind="stable")]
    added = builder.add_nodes(tree.select(parent, used), frame[used], root)
    nodes[known] = added[rows_of(used, leaves[known])]
    return nodes


def _with_ancestors(parent: NDArray[Any], rows: NDArray[Any]) -> NDArray[np.intp]:
    seen = np.zeros(len(parent) + 1, np.bool_)
    seen[-1] = True
    last_place = np.empty(len(seen), np.intp)
    while len(rows := rows[~seen[rows]]):
        seen[rows] = True
        # Keeps one of each row, many times quicker than np.unique.
        last_place[rows] = places = np.arange(len(rows))
        rows = parent[rows[last_place[rows] == places]]
    return np.flatnonzero(seen[:-1])


def _depths(parent: Indexes) -> NDArray[np.int64]:
    """Each round doubles how far up a row has looked."""
    above = np.append(parent, -1)
    depths = (above >= 0).astype(np.int64)
    for _ in range(len(above).bit_length() + 1):
        depths += depths[above]
        above = above[above]
        if (above < 0).all():
            return depths[:-1]
    raise UnreadableInput("The profile's stacks are damaged: a frame is its own caller.")
