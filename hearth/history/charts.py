"""The geometry of history charts. Places are percentages, so a chart fills any width and its text keeps its size."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import Any

import numpy as np

from hearth.checks.noise import Values
from hearth.checks.steps import find_steps, noise_of
from hearth.history.models import Alert
from hearth.history.timeline import Commit, Entry
from hearth.runs.models import Series
from hearth.units import format_change, format_value

BAND_DEVIATIONS = 2
SMALLEST_STEP = 0.03  # of the typical value
SMALLEST_EXACT_STEP = 0.001  # of the value before: a comment changes a header set's bytes
COMMIT_LABELS = 6


class Scale:
    """From values to heights, over a range that ends on round numbers."""

    def __init__(self, low: float, high: float, unit: str) -> None:
        # Labels have three digits, so a narrower range would repeat one.
        margin = max((abs(high) * 0.04 if high else 1) - (high - low), 0) / 2
        low, high = (max(low - margin, 0) if low >= 0 else low - margin), high + margin
        binary = 1024.0 ** max(math.floor(math.log(max(abs(high), 1), 1024)), 0) if unit == "bytes" else 1
        power = binary * 10 ** math.floor(math.log10((high - low) / 4 / binary))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * 5 >= high - low)
        marks = [step * count for count in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)]
        self.low, self.high = float(marks[0]), float(marks[-1])
        self.ticks = [(self.y(mark), format_value(mark, unit).replace(".0%", "%")) for mark in marks]

    def y(self, value: float) -> float:
        return round(100 * (self.high - min(max(value, self.low), self.high)) / (self.high - self.low), 2)


@dataclass
class Change:
    amount: float
    text: str


@dataclass
class Dot:
    commit: Commit
    values: list[float]
    value: float
    left: float = 0
    x: float = 0
    y: float = 0
    spread: tuple[float, float] | None = None  # the heights of its highest and lowest repeat
    change: Change | None = None  # from the commit before
    step: Change | None = None  # from the level before, where a new level starts
    is_alert: bool = False


class LineChart:
    """One value by commit. Each level between two steps has a band of its usual noise."""

    def __init__(
        self,
        commits: Sequence[Commit],
        value_of: Callable[[Entry], float | None],
        unit: str,
        *,
        is_exact: bool,
        alerted: Collection[int] = (),
    ) -> None:
        self.unit, self.dots = unit, []
        for commit in commits:
            if values := [value for value in map(value_of, commit.counted) if value is not None]:
                is_alert = any(entry.pk in alerted for entry in commit.entries)
                self.dots.append(Dot(commit, sorted(values), median(values), is_alert=is_alert))
        self.counted = [dot for dot in self.dots if not dot.commit.latest.is_excluded] or self.dots
        if self.dots:
            self._find_levels(is_exact)
            self._lay_out()

    @property
    def latest_step(self) -> Dot | None:
        return next((dot for dot in reversed(self.counted) if dot.step is not None), None)

    def _find_levels(self, is_exact: bool) -> None:
        for before, dot in pairwise(self.counted):
            dot.change = self._change(before.value, dot.value)
        values = np.array([dot.value for dot in self.counted], float)
        noise = 0 if is_exact else noise_of(values)
        smallest = SMALLEST_STEP * abs(float(np.median(values)))
        is_step = np.abs(np.diff(values)) > SMALLEST_EXACT_STEP * np.abs(values[:-1])
        steps = (np.flatnonzero(is_step) + 1).tolist() if is_exact else find_steps(values, smallest)
        bounds = pairwise([0, *steps, len(values)])
        self.levels = [
            (self.counted[start:end], float(np.median(part)), BAND_DEVIATIONS * (noise_of(part) or noise))
            for start, end in bounds
            for part in [values[start:end]]
        ]
        for (_, earlier, _), (dots, level, _) in pairwise(self.levels):
            dots[0].step = self._change(earlier, level)

    def _change(self, before: float, after: float) -> Change | None:
        """In points for a share, in the value's own unit when it starts from nothing, and else in percent."""
        amount = after - before
        if self.unit == "share" or not before:
            text = format_change(amount, "points" if self.unit == "share" else self.unit)
        else:
            text = format_change(amount / abs(before), "share")
        return Change(amount, text) if amount else None

    def _lay_out(self) -> None:
        # A run that was left out is often a wild one, and must not flatten the rest.
        shown = [value for dot in self.counted for value in dot.values]
        self.scale = scale = Scale(min(shown), max(shown), self.unit)
        self.width = 100 / len(self.dots)
        for place, dot in enumerate(self.dots):
            dot.left, dot.x, dot.y = (
                round(place * self.width, 2),
                round((place + 0.5) * self.width, 2),
                scale.y(dot.value),
            )
            dot.spread = (scale.y(max(dot.values)), scale.y(min(dot.values))) if len(dot.values) > 1 else None
        self.line = "M" + " ".join(f"{dot.x},{dot.y}" for dot in self.counted)
        self.band = "".join(
            f"M{dots[0].left},{scale.y(level + noise)}H{dots[-1].left + self.width:.2f}"
            f"V{scale.y(level - noise)}H{dots[0].left}z"
            for dots, level, noise in self.levels
            if noise
        )
        self.labels = _commit_labels([dot.commit for dot in self.dots])
        # Only the largest steps get words, and no two so near that they would collide.
        self.marked: list[Dot] = []
        for dot in sorted(self.counted, key=lambda dot: (not dot.is_alert, -abs(dot.step.amount) if dot.step else 0)):
            if dot.step and len(self.marked) < 5 and all(abs(dot.x - other.x) > 7 for other in self.marked):
                self.marked.append(dot)


def chart_of_total(
    series: Series, commits: Sequence[Commit], total: dict[str, Any], alerts: Iterable[Alert]
) -> LineChart:
    return LineChart(
        commits,
        lambda entry: entry.total(total["name"]),
        total["unit"],
        is_exact=series.is_exact and total["name"] not in commits[-1].latest.measures,
        alerted={alert.head_id for alert in alerts},
    )


class StackedChart:
    """`values` has a row per commit and a column per layer, the lowest first."""

    def __init__(self, commits: Sequence[Commit], values: Values, unit: str) -> None:
        tops = np.cumsum(np.column_stack((np.zeros(len(values)), values)), axis=1)
        self.scale = Scale(0, float(tops.max()), unit)
        self.labels = _commit_labels(commits)
        # Each commit is a flat column: a slope between two would suggest a change that crept in.
        sides = [f"{100 * place / len(values):.2f}" for place in range(len(values) + 1)]
        edges = [
            [f"{x},{y}" for y, pair in zip(map(self.scale.y, edge), pairwise(sides), strict=True) for x in pair]
            for edge in tops.T.tolist()
        ]
        self.areas = ["M" + " ".join(upper + lower[::-1]) + "z" for lower, upper in pairwise(edges)]


def _commit_labels(commits: Sequence[Commit]) -> list[tuple[float, Commit]]:
    every = math.ceil(len(commits) / COMMIT_LABELS)
    return [
        (round(100 * (place + 0.5) / len(commits), 2), commits[place])
        for place in range(every // 2, len(commits), every)
    ]
