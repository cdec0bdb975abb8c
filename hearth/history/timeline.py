"""A window of a series' history, as commits in the order of their ancestry."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import QuerySet

from hearth.checks.totals import CPU_SECONDS
from hearth.history.models import Alert, Point
from hearth.runs.models import Run, Series
from hearth.web.database import in_any

WINDOW = 120
NEWEST_FIRST = ("-time", "-artifact_id")


class Entry(NamedTuple):
    """A point with its run, without the cost of three model instances."""

    pk: int
    series_id: int
    time: datetime
    totals: list[dict[str, Any]]
    is_scanned: bool
    artifact_id: str
    parsed_id: int
    measures: dict[str, float]
    run_id: str
    commit: str
    ancestors: list[str]
    is_excluded: bool
    reader_version: int

    def total(self, name: str) -> float | None:
        return next((total["value"] for total in self.totals if total["name"] == name), None)


ENTRY_FIELDS = (
    *("pk", "series_id", "time", "totals", "is_scanned"),
    *("artifact__public_id", "artifact__parsed_id", "artifact__measures"),
    *("run__public_id", "run__commit", "run__ancestors", "run__is_excluded"),
    "artifact__reader_version",
)


@dataclass
class Commit:
    """All measurements of one commit. A run that names no commit stands alone."""

    entries: list[Entry]

    @cached_property
    def counted(self) -> list[Entry]:
        """Those that were not left out, unless all were."""
        return [entry for entry in self.entries if not entry.is_excluded] or self.entries

    @property
    def latest(self) -> Entry:
        return self.counted[-1]

    @cached_property
    def label(self) -> str:
        return Run(commit=self.latest.commit).short_commit or self.latest.run_id[:6]


def entries_of(points: QuerySet[Point]) -> list[Entry]:
    return list(map(Entry._make, points.values_list(*ENTRY_FIELDS)))


def on_branch(series: Series, branch: str) -> QuerySet[Point]:
    """Newest first. A fork's branch can be called main, so the default branch never shows pull requests."""
    points = Point.objects.filter(series=series, branch=branch).order_by(*NEWEST_FIRST)
    return points.filter(is_pull_request=False) if branch == series.project.default_branch else points


def window(points: QuerySet[Point], start: int = 0, size: int = WINDOW) -> list[Entry]:
    # The inner query stays on the index, so only the window's own rows are joined.
    return entries_of(Point.objects.filter(pk__in=points.values("pk")[start : start + size]))


def newest_of_each(series_points: Iterable[QuerySet[Point]], size: int) -> defaultdict[int, list[Entry]]:
    conditions = in_any([points[:size] for points in series_points])
    return by_series(entry for condition in conditions for entry in entries_of(Point.objects.filter(condition)))


def by_series(entries: Iterable[Entry]) -> defaultdict[int, list[Entry]]:
    grouped = defaultdict(list)
    for entry in entries:
        grouped[entry.series_id].append(entry)
    return grouped


def in_order(entries: Iterable[Entry]) -> list[Commit]:
    """Oldest first: by time, except that no commit comes before one of its ancestors."""
    commits: dict[str, Commit] = {}
    for entry in sorted(entries, key=lambda entry: (entry.time, entry.pk)):
        commits.setdefault(entry.commit or entry.run_id, Commit([])).entries.append(entry)
    ordered = []
    waiting = dict(commits)
    for name in commits:
        path = [waiting.pop(name)] if name in waiting else []
        while path:
            ancestors = (ancestor for entry in path[-1].entries for ancestor in entry.ancestors)
            if ancestor := next(filter(waiting.__contains__, ancestors), None):
                path.append(waiting.pop(ancestor))
            else:
                ordered.append(path.pop())
    return ordered


def telling_total(entry: Entry, alerts: Iterable[Alert], asked: str = "") -> dict[str, Any]:
    """The total to chart: the one asked for, else one behind an alert, else CPU time, else the headline."""
    totals = {total["name"]: total for total in entry.totals}
    alerted = (total.name for alert in alerts for total in alert.verdict.totals if total.outcome == "regressed")
    return next((totals[name] for name in (asked, *alerted, CPU_SECONDS) if name in totals), entry.totals[0])


def nearest_first(commits: Sequence[Commit]) -> list[Entry]:
    return [entry for commit in reversed(commits) for entry in reversed(commit.entries)]
