"""What changed between two profiles, in numbers and in words."""

from functools import cached_property
from typing import Any

import numpy as np

from flames import tree, views
from flames.documents import ESTIMATE_NOTE, TABLE_ROWS, amount, function_label, in_a_sentence, rest_note
from flames.functions import Functions, plain_number
from flames.model import Frame, ProfileDiff, Values
from hearth.kinds import Culprit
from hearth.options import Options
from hearth.reports import Column, Report, Table, to_csv
from hearth.units import SECONDS_PER, format_change, format_value

FIELDS = ("name", "file", "base_self", "head_self", "base_total", "head_total", "status")
MOST_CULPRITS = 10
LEAST_CULPRIT_PART = 0.05  # of the worst one's growth
LEAST_TOLD_CHANGE = 0.0005
TELLING_SHARE = 0.03
MOST_OF_A_CHANGE = 0.8
ROUNDING_NOISE = 1e-12
TIME_METRICS = ("samples", "cycles", "cpu-clock", "task-clock", "cpu-cycles", "jdk.ExecutionSample")


class DiffDocument:
    def __init__(self, difference: ProfileDiff) -> None:
        self.difference = difference
        self.unit = difference.head.unit
        self.functions: Functions[Frame] = Functions(difference.merged, lambda frame: frame)
        self.selves = [self.functions.selves(metric) for metric in difference.merged.metrics]
        self.change_unit = "points" if difference.by_share else self.unit
        self.self_change = self._change(*self.selves)

    @cached_property
    def totals(self) -> list[Values]:
        return [self.functions.totals(metric) for metric in self.difference.merged.metrics]

    def data(self, options: Options) -> dict[str, Any]:
        return {
            "kind": "profile",
            "metric": self.difference.metric,
            "unit": self.unit,
            "compare": "share" if self.difference.by_share else "absolute",
            "base_total": plain_number(self.difference.base.total),
            "head_total": plain_number(self.difference.head.total),
            "functions": [dict(zip(FIELDS, row, strict=True)) for row in self._raw_rows()],
            "warnings": self.difference.merged.warnings,
        }

    def report(self, options: Options) -> Report:
        difference = self.difference
        base, head = difference.base.total, difference.head.total
        way = "share of each total" if difference.by_share else "absolute value"
        notes = [f"{format_value(base, self.unit)} → {amount(head, difference.metric, self.unit)}, compared by {way}."]
        notes += [ESTIMATE_NOTE] if difference.merged.estimated else []
        return Report(self._headline(), notes, difference.merged.warnings, [self._table()])

    def culprits(self) -> list[Culprit]:
        change = self.self_change
        worst = np.argsort(-change, kind="stable")[:MOST_CULPRITS].tolist()
        grown = [row for row in worst if change[row] > max(0, change[worst[0]] * LEAST_CULPRIT_PART)]
        return [
            Culprit(frame.name, frame.file, frame.line or None, self._detail(row), frame.name)
            for row in grown
            for frame in [self.functions.keys[row]]
        ]

    def view(self, name: str, options: Options) -> bytes:
        return views.diff_view(self.difference, name, options)

    def export(self, extension: str, options: Options) -> bytes:
        if extension == "csv":
            return to_csv(Table("", list(map(Column, FIELDS)), self._raw_rows())).encode()
        headline = self._headline() if extension == "html" else ""
        return views.diff_export(self.difference, extension, options, headline)

    def _change(self, base: Values, head: Values) -> Values:
        if self.difference.by_share:
            base, head = base / (self.difference.base.total or 1), head / (self.difference.head.total or 1)
        return np.where(np.abs(head - base) > np.abs(head) * ROUNDING_NOISE, head - base, 0)

    def _ranked(self) -> list[int]:
        """The rows that have a value on either side, the largest change of self first."""
        order = np.lexsort((-np.abs(self._change(*self.totals)), -self.self_change, -np.abs(self.self_change)))
        rows: list[int] = order[np.any([*self.totals, *self.selves], axis=0)[order]].tolist()
        return rows

    def _raw_rows(self) -> list[list[Any]]:
        numbers = np.transpose([*self.selves, *self.totals]).tolist()
        frames = self.functions.keys
        return [
            [frames[row].name, frames[row].file, *map(plain_number, numbers[row]), self._status(row)]
            for row in self._ranked()
        ]

    def _status(self, row: int) -> str:
        base, head = self.totals
        return "new" if not base[row] else "removed" if not head[row] else ""

    def _headline(self) -> str:
        base, head = self.difference.base.total, self.difference.head.total
        change = self.self_change
        if base <= 0:
            return f"From nothing to {amount(head, self.difference.metric, self.unit)}" if head else "No change"
        growth = (head - base) / base
        is_level = abs(growth) < LEAST_TOLD_CHANGE
        overall = "The total is unchanged" if is_level else f"{_percent(growth)}% {self._direction(growth)}"
        if not change.any():
            return "No change" if is_level else f"{overall}; no function's share moved"
        by_share = self.difference.by_share
        row = int(np.argmax(change if is_level or by_share or growth > 0 else -change))
        name = in_a_sentence(self.functions.keys[row].name)
        if by_share:
            totals = self._change(*self.totals)
            if change[row] < MOST_OF_A_CHANGE * totals.max():
                row = int(np.argmin(np.where(totals >= MOST_OF_A_CHANGE * totals.max(), self.totals[1], np.inf)))
                name, change = f"{in_a_sentence(self.functions.keys[row].name)} and its callees", totals
            return f"{overall}; the share of {name} grew most, by {_points(change[row])}"
        if is_level:
            return f"{overall}; {name} grew most, by {_points(change[row] / base)}" if change[row] > 0 else overall
        row, moved = self._holder_of(head - base) or (row, change[row])
        name = in_a_sentence(self.functions.keys[row].name)
        cause = f"; {name} accounts for {_points(moved / base)}" if moved * growth > 0 else ""
        return overall + cause + (self._grown_share() if growth < 0 else "")

    def _shares(self, sides: list[Values]) -> list[Values]:
        return [sides[0] / self.difference.base.total, sides[1] / (self.difference.head.total or 1)]

    def _grown_share(self) -> str:
        """On a quieter machine the total falls even as a function gets slower, and that is the news."""
        before, after = self._shares(self.selves)
        row = int(np.argmax(np.where(self.self_change > 0, after - before, 0)))
        if self.self_change[row] < TELLING_SHARE * self.difference.base.total:
            return ""
        name = in_a_sentence(self.functions.keys[row].name)
        return f", but {name} grew from {format_value(before[row], 'share')} to {format_value(after[row], 'share')}"

    def _holder_of(self, moved: float) -> tuple[int, float] | None:
        """Where no one body explains the change: the smallest function that holds most of it, callees included."""
        if (self.self_change / moved).max() >= MOST_OF_A_CHANGE:
            return None
        (base, head), (before, after) = self.totals, self._shares(self.totals)
        holds = ((head - base) / moved >= MOST_OF_A_CHANGE) & ((after - before) * np.sign(moved) >= TELLING_SHARE)
        row = int(np.argmin(np.where(holds, base + head, np.inf)))
        return (row, float(head[row] - base[row])) if holds[row] else None

    def _direction(self, growth: float) -> str:
        is_time = self.unit in SECONDS_PER or self.difference.metric.startswith(TIME_METRICS)
        worse, better = ("slower", "faster") if is_time else ("heavier", "lighter")
        return worse if growth > 0 else better

    def _table(self) -> Table:
        total_change = self._change(*self.totals)
        changed = [row for row in self._ranked() if self.self_change[row] or total_change[row]]
        shown = [(row, self.functions.keys[row]) for row in changed[:TABLE_ROWS]]
        columns = [
            Column("Self change", self.change_unit, change=True),
            Column("Base self", self.unit),
            Column("Head self", self.unit),
            Column("Total change", self.change_unit, change=True),
            Column("Status"),
            Column("Function", code=True),
        ]
        numbers = np.transpose([self.self_change, *self.selves, total_change])
        rows = [[*numbers[row].tolist(), self._status(row), function_label(key.name, key.file)] for row, key in shown]
        return Table("Largest changes", columns, rows, rest_note(len(changed)), [key.name for _, key in shown])

    def _detail(self, row: int) -> str:
        base, head = (format_value(side[row], self.unit) for side in self.selves)
        change = format_change(self.self_change[row], self.change_unit)
        detail = f"It is new, with a self value of {head}"
        if self._status(row) != "new":
            detail = f"Its self value went from {base} to {head} ({change})"
        merged, nodes = self.difference.merged, np.flatnonzero(self.functions.of_node == row)
        growth = self._change(*(metric.values[nodes] for metric in merged.metrics))
        by_caller = tree.sum_by(self.functions.of_node[merged.parent[nodes]], growth, len(self.functions.keys))
        caller = int(np.argmax(by_caller))
        if caller != row and by_caller[caller] > self.self_change[row] / 2:
            detail += f", mostly under {in_a_sentence(self.functions.keys[caller].name)}"
        return detail + "."


def _percent(fraction: float) -> str:
    size = abs(fraction) * 100
    return f"{size:,.0f}" if size >= 10 else f"{size:.2g}" if size >= 0.01 else "under 0.01"


def _points(fraction: float) -> str:
    number = _percent(fraction)
    return f"{number} {'point' if number == '1' else 'points'}"
