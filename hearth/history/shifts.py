"""How the rows of a series shifted over a range: the heaviest ones, and those that moved most."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hearth.checks.noise import Values
from hearth.checks.panel import Key, Panel
from hearth.history.charts import StackedChart
from hearth.history.points import digests_of, in_total, summaries_of
from hearth.history.timeline import Commit

LAYERS = 8
MOVERS = 10
END_COMMITS = 3  # at each end of a noisy range, of which the median counts
SMALLEST_MOVER = 0.0005


@dataclass
class Shift:
    key: Key
    before: float
    after: float
    total_change: float = 0

    def __post_init__(self) -> None:
        self.name, self.file = self.key

    @property
    def change(self) -> float:
        return self.after - self.before


class Shifts:
    """Of self values: as shares where the kind is noisy, else in `total` if rows have it, or else in the headline."""

    def __init__(self, commits: Sequence[Commit], is_exact: bool, total: dict[str, Any]) -> None:
        headline = commits[-1].latest.totals[0]
        alike = [
            commit
            for commit in commits
            if commit.latest.totals[0]["name"] == headline["name"] and not commit.latest.is_excluded
        ] or list(commits[-1:])
        digests = digests_of(commit.latest.pk for commit in alike)
        self.other = total["name"] if total["name"] in digests[alike[-1].latest.pk].other_values else ""
        self.digests = in_total(digests, self.other)
        self.commits = [commit for commit in alike if commit.latest.pk in self.digests]
        self.total = total if self.other else headline
        self.is_exact = is_exact
        self.unit = self.total["unit"] if is_exact else "share"
        self.change_unit = self.unit if is_exact else "points"
        self.ends = 1 if is_exact else max(min(END_COMMITS, len(self.commits) // 2), 1)
        self.chart, self.layers = self._stack()
        self.movers = self._movers()

    def _stack(self) -> tuple[StackedChart, list[Shift]]:
        panel = Panel([self.digests[commit.latest.pk] for commit in self.commits])
        selves = self._scaled(panel, panel.selves)
        # The latest commit counts double, so that a row which has only just grown gets a layer.
        weight = selves.mean(axis=0) + selves[-1]
        columns = [column for column in np.argsort(-weight)[:LAYERS] if weight[column] > 0]
        rest = self._scaled(panel, panel.wholes[:, None]) - selves[:, columns].sum(axis=1, keepdims=True)
        values = np.column_stack((selves[:, columns], np.maximum(rest, 0)))
        keys = [*(panel.keys[column] for column in columns), ("", "")]
        layers = [Shift(key, before, after) for key, before, after in zip(keys, *self._ends(values), strict=True)]
        return StackedChart(self.commits, values, self.unit), layers

    def _movers(self) -> list[Shift]:
        ids = [commit.latest.pk for commit in self.commits[: self.ends] + self.commits[-self.ends :]]
        summaries = in_total(summaries_of(ids), self.other)
        panel = Panel([summaries[pk] for pk in ids], smallest=SMALLEST_MOVER)
        before, after = self._ends(self._scaled(panel, panel.selves))
        total_before, total_after = self._ends(self._scaled(panel, panel.totals))
        return [
            Shift(panel.keys[column], before[column], after[column], total_after[column] - total_before[column])
            for column in np.argsort(-np.abs(after - before))[:MOVERS]
            if after[column] != before[column]
        ]

    def _scaled(self, panel: Panel, values: Values) -> Values:
        return values if self.is_exact else values / np.where(panel.wholes, panel.wholes, 1)[:, None]

    def _ends(self, values: Values) -> tuple[Values, Values]:
        return np.median(values[: self.ends], axis=0), np.median(values[-self.ends :], axis=0)
