"""Which earlier artifacts a run is compared with. All its series are looked up together, in the same few queries."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from django.db.models import F, OuterRef, Q, QuerySet, Subquery

from hearth.checks.judge import BASELINE_RUNS, Observation
from hearth.checks.totals import FEWEST_RUNS
from hearth.history import timeline
from hearth.history.models import Alert, Point
from hearth.history.points import summaries_of
from hearth.history.timeline import Entry
from hearth.reports import quoted
from hearth.runs.models import Run, Series
from hearth.units import plural

SPARE_COMMITS = 10  # looked up at once beyond those wanted, as some have no run


@dataclass
class Baseline:
    entries: list[Entry]  # nearest first
    notes: list[str]


class Search:
    """One series' baseline as it grows: along the run's ancestry, then by time, and last from the run's own commit."""

    def __init__(self, run: Run, series: Series, heads: Sequence[Entry], branch: str) -> None:
        self.run, self.series, self.branch = run, series, branch
        # An exact kind needs only its nearest run, but a measure that comes with it is noisy.
        self.wanted = 1 if series.is_exact and not any(head.measures for head in heads) else BASELINE_RUNS
        self.needed = 1 if series.is_exact else FEWEST_RUNS
        self.entries: list[Entry] = []
        self.lineage = list(dict.fromkeys(filter(None, [run.base, *run.ancestors])))
        self.pending, self.seen = list(self.lineage), set(self.lineage)

    @property
    def is_short(self) -> bool:
        return len(self.entries) < self.wanted

    @property
    def next_ancestors(self) -> list[str]:
        return self.pending[: self.wanted + SPARE_COMMITS]

    def add_ancestors(self, found: Iterable[Entry]) -> None:
        """Where a shallow clone's lineage ends, it goes on with what the last run that it reached had sent."""
        place = {commit: place for place, commit in enumerate(self.next_ancestors)}
        asked_for = (entry for entry in found if entry.commit in place and entry.commit != self.run.commit)
        self.entries += sorted(asked_for, key=lambda entry: (place[entry.commit], -entry.pk))
        del self.pending[: len(place)]
        if self.entries and not self.pending:
            self.pending = [commit for commit in dict.fromkeys(self.entries[-1].ancestors) if commit not in self.seen]
            self.seen.update(self.pending)

    def earlier_points(self) -> QuerySet[Point]:
        if self.entries:
            time, tie = self.entries[-1].time, Q(pk__lt=self.entries[-1].pk)
        else:
            time, tie = self.run.time, Q(run_id__lt=self.run.pk)
        own = Q(run__commit=self.run.commit) if self.run.commit else Q(run=self.run)
        points = timeline.on_branch(self.series, self.branch).filter(is_pull_request=False, run__is_excluded=False)
        return points.filter(~own, Q(time__lt=time) | tie, time__lte=time)

    def add_earlier(self, found: Iterable[Entry]) -> None:
        newer = {self.run.commit, *(entry.commit for entry in self.entries)} - {""}
        unrelated = (entry for entry in found if newer.isdisjoint([entry.commit, *entry.ancestors]))
        self.entries += timeline.nearest_first(timeline.in_order(unrelated))

    def baseline(self, accepted: set[str]) -> Baseline:
        notes = []
        if self.branch != self.run.project.default_branch:
            default = quoted(self.run.project.default_branch)
            notes.append(f"The default branch, {default}, has no run of this series, so this run's own is used.")
        if self.lineage and self.entries:
            nearest = self.entries[0].commit
            if nearest and nearest == self.run.commit:
                notes.append("No other commit has a run, so the baseline is the earlier runs of this one.")
            elif nearest not in self.lineage:
                notes.append("No ancestor that this run named has a run, so the baseline is the earlier runs by time.")
            elif back := self.lineage.index(nearest):
                distance = plural(back, "commit")
                notes.append(f"The nearest baseline run is {distance} before the one that this run builds on.")
        entries = self.entries[: self.wanted]
        kept = since_acceptance(accepted, entries)
        return Baseline(kept, notes + ["The baseline starts at an accepted alert."] * (len(kept) < len(entries)))


def baselines_for(run: Run, heads: Mapping[int, Sequence[Entry]]) -> dict[Series, Baseline]:
    """`heads` are the run's own entries, by the id of their series."""
    default = run.project.default_branch
    on_default = Point.objects.filter(series=OuterRef("pk"), branch=default, is_pull_request=False)
    # Asked only whether one exists, PostgreSQL would scan all points. For the newest, it takes the index.
    newest = Subquery(on_default.order_by(*timeline.NEWEST_FIRST).values("pk")[:1])
    searches = [
        Search(run, series, heads[series.pk], default if series.newest_on_default or run.pull_request else run.branch)
        for series in run.project.series.filter(pk__in=heads).annotate(newest_on_default=newest).order_by("pk")
    ]
    while following := [search for search in searches if search.pending and search.is_short]:
        ancestors = {commit for search in following for commit in search.next_ancestors}
        found = _entries_in(run.project.runs.filter(commit__in=ancestors), following)
        for search in following:
            search.add_ancestors(found[search.series.pk])

    short = [search for search in searches if search.is_short]
    found = timeline.newest_of_each([search.earlier_points() for search in short], 2 * BASELINE_RUNS)
    for search in short:
        search.add_earlier(found[search.series.pk])

    # Only now: a commit that is its own baseline would pass on its second try.
    if run.commit and (lacking := [search for search in searches if len(search.entries) < search.needed]):
        found = _entries_in(run.project.runs.filter(commit=run.commit, pk__lt=run.pk), lacking)
        for search in lacking:
            search.entries += timeline.nearest_first(timeline.in_order(found[search.series.pk]))

    accepted = accepted_commits(heads)
    return {search.series: search.baseline(accepted[search.series.pk]) for search in searches}


def accepted_commits(series_ids: Iterable[int]) -> defaultdict[int, set[str]]:
    """Where each series has an accepted step. A run that names no commit goes by its id."""
    accepted = defaultdict(set)
    alerts = Alert.objects.filter(series__in=series_ids, state=Alert.State.ACCEPTED)
    for series_id, commit, run_id in alerts.values_list("series", "head__run__commit", "head__run__public_id"):
        accepted[series_id].add(commit or run_id)
    return accepted


def since_acceptance(accepted: set[str], entries: list[Entry]) -> list[Entry]:
    """Drops what came before an accepted step. `entries` are nearest first."""
    names = [entry.commit or entry.run_id for entry in entries]
    start = next((name for name in names if name in accepted), None)
    return entries[: len(names) - names[::-1].index(start)] if start else entries


def observe(entries: Sequence[Entry]) -> list[Observation]:
    """The files of one upload share its measures, which count once."""
    summaries, observations, seen = summaries_of(entry.pk for entry in entries), [], set()
    for entry in entries:
        upload = (entry.run_id, *entry.measures.items())
        observations.append(Observation(summaries[entry.pk], {} if upload in seen else entry.measures))
        seen.add(upload)
    return observations


def _entries_in(runs: QuerySet[Run], searches: Sequence[Search]) -> defaultdict[int, list[Entry]]:
    """What each search may use of these runs."""
    usable = list(runs.filter(pull_request="", is_excluded=False).values_list("pk", flat=True))
    wanted = Q()
    for branch in {search.branch for search in searches}:
        wanted |= Q(branch=branch, unindexed__in=[search.series.pk for search in searches if search.branch == branch])
    # The sum keeps the database off the index of series, along which it would walk their whole history.
    points = Point.objects.alias(unindexed=F("series") + 0).filter(wanted, run__in=usable)
    return timeline.by_series(timeline.entries_of(points))
