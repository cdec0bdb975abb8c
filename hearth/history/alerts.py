"""Watches each series on the default branch, and turns steps that stay into alerts."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any

import numpy as np
from django.conf import settings

from hearth.accounts.models import Project
from hearth.checks.judge import BASELINE_RUNS, adds
from hearth.checks.noise import to_angle
from hearth.checks.panel import Panel
from hearth.checks.steps import find_steps
from hearth.checks.totals import FEWEST_RUNS, SMALLEST_GROWTH
from hearth.checks.verdict import SeriesVerdict
from hearth.history import timeline, verdicts, webhooks
from hearth.history.baselines import Baseline, accepted_commits, since_acceptance
from hearth.history.models import Alert, Point, Policy
from hearth.history.points import digests_of, storable
from hearth.history.timeline import Commit
from hearth.jobs.queue import Priority, Task
from hearth.runs.models import Run, Series

COMMITS_AFTER = 5  # that confirm a step
SETTLES_WITHIN = 10  # commits, after which a step is not looked at again
DRIFT = 3  # commits by which a noisy step's place can move as more arrive
SMALLEST_ANGLE = 0.015  # about one point of a share of 12%
TOTAL = ""  # stands among function names for any total or measure


def watch(run: Run, **_: Any) -> None:
    if not run.pull_request and run.branch == run.project.default_branch:
        for series in Series.objects.filter(pk__in=run.points.values("series")).order_by("pk"):
            WatchSeries.enqueue_for(series)
    else:
        # The list of runs shows stored verdicts.
        verdicts.CheckRun.enqueue_for(run, Priority.BACKGROUND)


class WatchSeries(Task):
    @classmethod
    def enqueue_for(cls, series: Series) -> None:
        cls.enqueue(series.project_id, f"Look for steps in {series}", Priority.BACKGROUND, rerun=True, series=series.pk)

    def run(self) -> None:
        series = Series.objects.select_related("project").filter(pk=self.job.arguments["series"]).first()
        if series is None:
            return
        entries = timeline.window(timeline.on_branch(series, series.project.default_branch))
        # While old uploads are read again, the place where two readers meet would look like a step.
        entries = [entry for entry in entries if entry.reader_version >= settings.KINDS[series.kind].reader_version]
        commits = timeline.in_order(entry for entry in entries if not entry.is_excluded)
        if not commits:
            return
        steps = regressions_in(series, commits, Policy.of(series.project).budgets_for(series.kind))
        newest = series.project.runs.get(public_id=commits[-1].latest.run_id)
        with self.finishing():
            # Two workers must not both raise an alert on one series, or both announce one cause.
            Project.objects.select_for_update(no_key=True).get(pk=series.project_id)
            for place, step in steps.items():
                _raise_alert(series, commits, place, step)
            Point.objects.filter(pk__in=[entry.pk for entry in entries if not entry.is_scanned]).update(is_scanned=True)
            # The front page shows the newest commit's verdict, which is known before a step has had time to stay.
            verdicts.CheckRun.enqueue_for(newest, Priority.BACKGROUND)


def regressions_in(series: Series, commits: list[Commit], budgets: Mapping[str, float]) -> dict[int, SeriesVerdict]:
    """By the place of the first worse commit. Each candidate is put to the same test as a run."""
    candidates = {place: {TOTAL} for place in range(1, len(commits))} if budgets else _stepping_names(commits)
    reach, lasting = (1, 1) if budgets else (SETTLES_WITHIN, COMMITS_AFTER)
    alerted = set(series.alerts.values_list("head", flat=True))
    known = [place for place, commit in enumerate(commits) if commit.latest.pk in alerted]
    accepted = accepted_commits([series.pk])[series.pk]
    found: dict[int, SeriesVerdict] = {}
    for place, names in sorted(candidates.items()):
        if all(entry.is_scanned for commit in commits[place - 1 : place + reach] for entry in commit.entries):
            continue
        # A step is measured from the level before it, where that level is long enough to know its noise.
        start = max((step for step in (*known, *found) if step <= place - FEWEST_RUNS), default=0)
        before = timeline.nearest_first(commits[start:place])[: 1 if budgets else BASELINE_RUNS]
        after = [commit.latest for commit in reversed(commits[place : place + lasting])]
        baseline = Baseline(since_acceptance(accepted, before), [])
        verdict = verdicts.Comparison(series, after, baseline, budgets).verdict()
        if not budgets and verdict.culprits and TOTAL not in names:
            # Another function's step, a commit or two away, gets an alert of its own.
            verdict.culprits = [culprit for culprit in verdict.culprits if culprit.name in names]
            if verdict.culprits:
                verdict.reason, verdict.url = adds(verdict.culprits[0]), verdicts.diff_url(verdict, verdict.culprits[0])
        if verdict.verdict == "regressed" and (verdict.culprits or TOTAL in names):
            found[place] = verdict
    return found


def _stepping_names(commits: list[Commit]) -> dict[int, set[str]]:
    """Where a function's share steps up, or a total steps."""
    stepping = defaultdict(set)
    digests = digests_of(commit.latest.pk for commit in commits)
    filled = [place for place, commit in enumerate(commits) if digests[commit.latest.pk].self_values.any()]
    panel = Panel([digests[commits[place].latest.pk] for place in filled])
    for (name, _), angles in zip(panel.keys, to_angle(panel.shares).T, strict=True):
        for step in find_steps(angles, SMALLEST_ANGLE):
            if median(angles[step : step + COMMITS_AFTER]) > median(angles[max(step - COMMITS_AFTER, 0) : step]):
                stepping[filled[step]].add(name)
    for name in (total["name"] for total in commits[-1].latest.totals):
        values = {place: value for place, commit in enumerate(commits) if (value := commit.latest.total(name) or 0) > 0}
        for step in find_steps(np.log(list(values.values())), SMALLEST_GROWTH):
            stepping[list(values)[step]].add(TOTAL)
    return stepping


def _raise_alert(series: Series, commits: Sequence[Commit], place: int, verdict: SeriesVerdict) -> None:
    place_of = {entry.pk: place for place, commit in enumerate(commits) for entry in commit.entries}
    fields = {
        "base_id": commits[place - 1].latest.pk,
        "head_id": commits[place].latest.pk,
        "content": storable(verdict),
    }
    drift = 0 if series.is_exact else DRIFT
    for known in sorted(
        series.alerts.filter(head__in=place_of), key=lambda alert: abs(place_of[alert.head_id] - place)
    ):
        end = place_of[known.head_id]
        is_within = min(place_of.get(known.base_id, end), end - 1) < place <= end
        if is_within or (abs(end - place) <= drift and _blame_alike(known.verdict, verdict)):
            # A late build has narrowed the range, or more commits have placed the step better.
            Alert.objects.filter(pk=known.pk, state=Alert.State.OPEN).update(**fields)
            return
    alert = Alert.objects.create(series=series, **fields)
    others = Alert.of(series.project).filter(state=Alert.State.OPEN, head__run__commit=alert.head.run.commit)
    if all(other.cause != alert.cause for other in others.exclude(pk=alert.pk)):
        webhooks.announce(alert)


def _blame_alike(one: SeriesVerdict, other: SeriesVerdict) -> bool:
    """The same function, a function and one of its callers, or on either side a total alone."""
    if not (one.culprits and other.culprits):
        return True
    first, second = one.culprits[0], other.culprits[0]
    return first.name in (second.name, *second.path) or second.name in first.path
