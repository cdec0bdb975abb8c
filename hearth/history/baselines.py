"""Which earlier artifacts a run is compared with."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q, QuerySet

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


def baseline_for(run: Run, series: Series, is_exact: bool) -> Baseline:
    branch, notes = run.project.default_branch, []
    if not run.pull_request and branch != run.branch and not timeline.on_branch(series, branch).exists():
        notes.append(f"The default branch, {quoted(branch)}, has no run of this series, so this run's own is used.")
        branch = run.branch
    usable = timeline.on_branch(series, branch).filter(is_pull_request=False, run__is_excluded=False).exclude(run=run)
    others = usable.exclude(run__commit=run.commit) if run.commit else usable
    wanted, needed = (1, 1) if is_exact else (BASELINE_RUNS, FEWEST_RUNS)

    lineage = list(dict.fromkeys(filter(None, [run.base, *run.ancestors])))
    entries = _along(lineage, run, others, wanted)
    if entries and (back := lineage.index(entries[0].commit)):
        notes.append(f"The nearest baseline run is {plural(back, 'commit')} before the one that this run builds on.")
    by_ancestry = len(entries)
    if len(entries) < wanted:
        entries += _by_time(run, others, entries)
    if lineage and entries and not by_ancestry:
        notes.append("No ancestor that this run named has a run, so the baseline is the earlier runs by time.")
    if run.commit and len(entries) < needed:
        # Only now: a commit that is its own baseline would pass on its second try.
        entries += timeline.entries_of(usable.filter(_runs_of([run.commit], run), run_id__lt=run.pk)[:wanted])

    kept = since_acceptance(series, entries[:wanted])
    if len(kept) < len(entries[:wanted]):
        notes.append("The baseline starts at an accepted alert.")
    return Baseline(kept, notes)


def since_acceptance(series: Series, entries: list[Entry]) -> list[Entry]:
    """Drops what came before an accepted step. `entries` are nearest first."""
    accepted = series.alerts.filter(state=Alert.State.ACCEPTED).values_list("head__run__commit", "head__run__public_id")
    starts = {commit or run_id for commit, run_id in accepted}
    names = [entry.commit or entry.run_id for entry in entries]
    start = next((name for name in names if name in starts), None)
    return entries[: len(names) - names[::-1].index(start)] if start else entries


def observe(entries: Sequence[Entry]) -> list[Observation]:
    """The files of one upload share its measures, which count once."""
    summaries, observations, seen = summaries_of(entry.pk for entry in entries), [], set()
    for entry in entries:
        upload = (entry.run_id, *entry.measures.items())
        observations.append(Observation(summaries[entry.pk], {} if upload in seen else entry.measures))
        seen.add(upload)
    return observations


def _runs_of(commits: list[str], run: Run) -> Q:
    return Q(run__in=list(Run.objects.filter(project=run.project_id, commit__in=commits).values_list("pk", flat=True)))


def _along(lineage: list[str], run: Run, points: QuerySet[Point], wanted: int) -> list[Entry]:
    """Where a shallow clone's lineage ends, it goes on with what the last run that it reached had sent."""
    entries: list[Entry] = []
    pending, seen = list(lineage), set(lineage)
    while pending and len(entries) < wanted:
        commits, pending = pending[: wanted + SPARE_COMMITS], pending[wanted + SPARE_COMMITS :]
        found = timeline.entries_of(points.filter(_runs_of(commits, run)).order_by())
        entries += sorted(found, key=lambda entry: (commits.index(entry.commit), -entry.pk))
        if entries and not pending:
            pending = [commit for commit in entries[-1].ancestors if commit not in seen]
            seen.update(pending)
    return entries


def _by_time(run: Run, points: QuerySet[Point], nearer: list[Entry]) -> list[Entry]:
    if nearer:
        time, tie = nearer[-1].time, Q(pk__lt=nearer[-1].pk)
    else:
        time, tie = run.time, Q(run_id__lt=run.pk)
    earlier = timeline.window(points.filter(Q(time__lt=time) | tie, time__lte=time), size=2 * BASELINE_RUNS)
    newer = {run.commit, *(entry.commit for entry in nearer)} - {""}
    unrelated = (entry for entry in earlier if newer.isdisjoint([entry.commit, *entry.ancestors]))
    return timeline.nearest_first(timeline.in_order(unrelated))
