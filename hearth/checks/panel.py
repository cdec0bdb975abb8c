"""Several runs' summaries side by side: a row per run, a column per function that matters in any of them."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hearth.checks.noise import Values
from hearth.summary import CallPaths, Summary

Key = tuple[str, str]
Indices = NDArray[np.intp]
TOP = -1  # the caller of an outermost function
SMALLEST_COLUMN = 0.005


class Panel:
    def __init__(
        self, summaries: Sequence[Summary], aliases: dict[Key, Key] | None = None, smallest: float = SMALLEST_COLUMN
    ) -> None:
        """A function in `aliases` is counted under its other name."""
        self.summaries, aliases = summaries, aliases or {}
        self.wholes = np.array([summary.self_values.sum() for summary in summaries])
        notable = {
            (summary.names[row], summary.files[row])
            for summary, whole in zip(summaries, self.wholes, strict=True)
            for row in np.flatnonzero(summary.total_values > smallest * whole)
        }
        self.keys = sorted({aliases.get(key, key) for key in notable})
        column_of = {key: column for column, key in enumerate(self.keys)}
        column_of |= {old: column_of[new] for old, new in aliases.items()}
        self._columns = [_columns(summary, column_of) for summary in summaries]
        self.totals, self.selves = np.zeros((2, len(summaries), len(self.keys)))
        for run, (summary, columns) in enumerate(zip(summaries, self._columns, strict=True)):
            self.totals[run] = _sum_by(columns, summary.total_values, len(self.keys))
            self.selves[run] = _sum_by(columns, summary.self_values, len(self.keys))

    @property
    def shares(self) -> Values:
        shares: Values = self.totals / self.wholes[:, None]
        return shares

    @cached_property
    def trees(self) -> list["Tree"]:
        return [
            Tree(summary.paths or _flat_paths(summary), columns, len(self.keys))
            for summary, columns in zip(self.summaries, self._columns, strict=True)
        ]

    def callers(self, column: int, runs: slice = slice(None)) -> dict[int, float]:
        """The part of a function's weight that comes from each caller, largest first."""
        weights: Counter[int] = Counter()
        for tree in self.trees[runs]:
            weights.update(tree.callers(column))
        return {caller: weight / weights.total() for caller, weight in weights.most_common() if weight > 0}

    def callee_shares(self, column: int, runs: slice) -> Values:
        """The mean share of a run that each function takes when `column` calls it."""
        weights = np.array([tree.callees(column) for tree in self.trees[runs]])
        shares: Values = (weights / self.wholes[runs, None]).mean(axis=0)
        return shares

    def without(self, functions: Sequence[int], bodies: Sequence[int]) -> tuple[Values, Values, Values]:
        """Totals, selves and wholes, less every stack that holds one of `functions` or ends in one of `bodies`."""
        if not functions and not bodies:
            return self.totals, self.selves, self.wholes
        totals, selves, wholes = map(
            np.array, zip(*(tree.under(functions, bodies) for tree in self.trees), strict=True)
        )
        return np.maximum(self.totals - totals, 0), np.maximum(self.selves - selves, 0), self.wholes - wholes


class Tree:
    """One run's call paths over a panel's columns, in depth-first order, so that a subtree is a range."""

    def __init__(self, paths: CallPaths, columns: Indices, width: int) -> None:
        node_columns = columns[paths.row]
        starts, sizes, callers = _depth_first(paths.parent.tolist(), node_columns.tolist())
        order = np.argsort(starts)
        self.width = width
        self.column, self.caller, self.weight = node_columns[order], callers[order], paths.weight[order]
        self.end = (starts + sizes)[order]
        self.inclusive = self._subtree_sums(self.weight)
        # Under recursion only the outermost call counts. Sorted by function, that is a call past all earlier ends.
        by_function = np.argsort(self.column, kind="stable")
        offsets = (self.column[by_function] + 1) * (len(order) + 1)
        reached = np.maximum.accumulate(np.concatenate(([0], offsets + self.end[by_function])))[:-1]
        self.outermost = np.zeros(len(order), bool)
        self.outermost[by_function] = offsets + by_function >= reached

    def callers(self, column: int) -> dict[int, float]:
        calls = self.outermost & (self.column == column)
        callers, places = np.unique(self.caller[calls], return_inverse=True)
        return dict(zip(callers.tolist(), np.bincount(places, self.inclusive[calls]).tolist(), strict=True))

    def callees(self, column: int) -> Values:
        return _sum_by(self.column, self.inclusive * (self.outermost & (self.caller == column)), self.width)

    def under(self, functions: Sequence[int], bodies: Sequence[int]) -> tuple[Values, Values, float]:
        roots, length = np.flatnonzero(np.isin(self.column, functions)), len(self.end) + 1
        open_ranges = np.cumsum(np.bincount(roots, minlength=length) - np.bincount(self.end[roots], minlength=length))
        weight = self.weight * ((open_ranges[:-1] > 0) | np.isin(self.column, bodies))
        totals = _sum_by(self.column, self._subtree_sums(weight) * self.outermost, self.width)
        return totals, _sum_by(self.column, weight, self.width), float(weight.sum())

    def _subtree_sums(self, weight: Values) -> Values:
        running = np.concatenate(([0.0], np.cumsum(weight)))
        sums: Values = running[self.end] - running[:-1]
        return sums


def _columns(summary: Summary, column_of: dict[Key, int]) -> Indices:
    """Each summary row's column, or -1."""
    names = {name for name, _ in column_of}
    rows = [row for row, name in enumerate(summary.names) if name in names]
    columns = np.full(len(summary.names), -1)
    columns[rows] = [column_of.get((summary.names[row], summary.files[row]), -1) for row in rows]
    return columns


def _sum_by(columns: Indices, values: Values, width: int) -> Values:
    return np.bincount(columns + 1, values, width + 1)[1:].astype(np.float64)


def _flat_paths(summary: Summary) -> CallPaths:
    rows = np.arange(len(summary.names), dtype=np.int32)
    return CallPaths(np.full_like(rows, TOP), rows, summary.self_values)


def _depth_first(parents: list[int], columns: list[int]) -> tuple[Indices, Indices, Indices]:
    """Each node's place, the size of its subtree, and the nearest function above it that has a column."""
    # The last entry of each list stands for the root, which a parent of -1 reaches.
    sizes = [1] * (len(parents) + 1)
    for node in reversed(range(len(parents))):
        sizes[parents[node]] += sizes[node]
    starts, next_free, nearest = [], [0] * len(sizes), [TOP] * len(sizes)
    for node, parent in enumerate(parents):
        starts.append(next_free[parent])
        next_free[node] = next_free[parent] + 1
        next_free[parent] += sizes[node]
        nearest[node] = columns[node] if columns[node] >= 0 else nearest[parent]
    return np.array(starts, np.intp), np.array(sizes[:-1], np.intp), np.array(nearest, np.intp)[parents]
