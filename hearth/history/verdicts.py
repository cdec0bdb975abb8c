"""A run's verdict. A worker makes it, and it is kept for as long as its files, baseline and budgets stay the same."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

from django.conf import settings
from django.urls import reverse

from hearth.accounts.secrets import digest_of_json
from hearth.checks.explaining import culprits_between
from hearth.checks.judge import NO_BUDGET, judge
from hearth.checks.verdict import BaselineRun, Finding, SeriesVerdict, Verdict
from hearth.errors import HearthError
from hearth.history import timeline
from hearth.history.baselines import Baseline, baselines_for, observe
from hearth.history.models import Check, Point, Policy
from hearth.history.points import storable
from hearth.history.timeline import Entry
from hearth.jobs.child import run_limited
from hearth.jobs.queue import Priority, Task
from hearth.kinds import Culprit
from hearth.options import Options
from hearth.reports import quoted
from hearth.runs import blobs, renderings
from hearth.runs.models import Artifact, Blob, Run, Series, Status
from hearth.runs.reading import ReadArtifact
from hearth.web.problems import Problem

RECENT_UPLOADS = 500
NAME_ADVICE = "This file starts a new series. If it is called something else in each run, give it one `--name`."


@dataclass
class Comparison:
    series: Series
    heads: list[Entry]  # latest last
    baseline: Baseline
    budgets: Mapping[str, float]

    def verdict(self) -> SeriesVerdict:
        entries = self.baseline.entries
        verdict = judge(observe(self.heads[::-1])[::-1], observe(entries), self.budgets, self._explain)
        verdict.name, verdict.kind, verdict.artifact = str(self.series), self.series.kind, self.heads[-1].artifact_id
        verdict.notes += self.baseline.notes
        folder = self.series.project.source_prefix.rstrip("/") + "/"
        callers = [culprit.caller for culprit in verdict.culprits if culprit.caller]
        for finding in verdict.culprits + verdict.improvements + callers:
            if folder != "/" and finding.file.startswith(folder):
                finding.repository_path = finding.file.removeprefix(folder)
        if entries:
            verdict.baseline = [BaselineRun(entry.run_id, entry.commit) for entry in entries]
            verdict.base_artifact = entries[0].artifact_id
            verdict.url = diff_url(verdict, next(iter(verdict.culprits + verdict.improvements), None))
        return verdict

    @property
    def outdated(self) -> list[int]:
        """The artifacts that an older reader read than the others. Until they are read again, they do not compare."""
        entries = self.heads + self.baseline.entries
        newest = max(entry.reader_version for entry in entries)
        return [entry.pk for entry in entries if entry.reader_version < newest]

    def _explain(self) -> list[Culprit]:
        sides = (self.baseline.entries[0], self.heads[-1])
        base, head = (blobs.read(Blob.objects.get(pk=side.parsed_id)) for side in sides)
        options = Options(Artifact.objects.get(pk=self.heads[-1].pk).options)
        try:
            return run_limited(culprits_between, settings.KINDS[self.series.kind], base, head, options)
        except HearthError as error:
            # The totals have decided already.
            self.baseline.notes.append(f"The cause could not be found: {error}")
            return []


class Plan:
    """All that a run's verdict rests on."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.failed = list(run.artifacts.filter(status=Status.FAILED))
        heads = timeline.by_series(timeline.entries_of(run.points.order_by("pk")))
        policy = Policy.of(run.project)
        self.comparisons = [
            Comparison(series, heads[series.pk], baseline, policy.budgets_for(series.kind))
            for series, baseline in baselines_for(run, heads).items()
        ]
        self.missing = self._missing_series()
        self.outdated = [pk for comparison in self.comparisons for pk in comparison.outdated]

    @property
    def key(self) -> str:
        compared = [
            [str(each.series), each.budgets, each.baseline.notes]
            + [(entry.pk, entry.parsed_id) for entry in each.heads + each.baseline.entries]
            for each in self.comparisons
        ]
        failed = [(artifact.pk, artifact.error) for artifact in self.failed]
        return digest_of_json([settings.VERSION, compared, failed, list(map(str, self.missing))])

    def verdict(self) -> Verdict:
        verdicts = [self._with_advice(comparison) for comparison in self.comparisons]
        # A time trace is also a header set, in which nothing is exact. That must not leave every run inconclusive.
        judged = {verdict.name for verdict in verdicts if verdict.reason != NO_BUDGET}
        verdicts = [verdict for verdict in verdicts if verdict.reason != NO_BUDGET or verdict.name not in judged]
        # An xplane.pb is a profile and an HLO module under one name.
        names = Counter(verdict.name for verdict in verdicts)
        for verdict in verdicts:
            if names[verdict.name] > 1:
                verdict.name += f" ({settings.KINDS[verdict.kind].label})"
        verdicts += [
            SeriesVerdict("error", "it could not be read", notes=artifact.error.splitlines(), name=artifact.filename)
            for artifact in self.failed
        ]
        verdicts += [
            SeriesVerdict("inconclusive", "the baseline run has this file, and this run does not", name=str(series))
            for series in self.missing
        ]
        return Verdict.of(verdicts, self.run.project.slug, self.run.get_absolute_url())

    def _with_advice(self, comparison: Comparison) -> SeriesVerdict:
        verdict, series = comparison.verdict(), comparison.series
        if not comparison.baseline.entries:
            branch = self.run.project.default_branch
            is_first = self.run.branch == branch and not self.run.pull_request
            verdict.reason += "; this run starts one" if is_first else f"; upload it from {quoted(branch)} to start one"
            if not series.points.exclude(run=self.run).exists():
                verdict.notes.append(NAME_ADVICE)
        return verdict

    def _missing_series(self) -> list[Series]:
        """Those that came with this run's series, under the same labels, in their nearest baseline run."""
        nearest = {
            (entry.run_id, each.series.labels_key) for each in self.comparisons for entry in each.baseline.entries[:1]
        }
        beside = Point.objects.filter(run__public_id__in={run_id for run_id, _ in nearest})
        places = beside.values_list("series", "run__public_id", "series__labels_key")
        expected = {series_id for series_id, run_id, labels_key in places if (run_id, labels_key) in nearest}
        same_commit = self.run.project.runs.filter(commit=self.run.commit) if self.run.commit else [self.run]
        present = Point.objects.filter(run__in=same_commit).values_list("series", flat=True)
        missing = Series.objects.filter(pk__in=expected - set(present)).order_by("pk")
        return list(missing.exclude(name__in={artifact.name for artifact in self.failed}))


class CheckRun(Task):
    @classmethod
    def enqueue_for(cls, run: Run, priority: int) -> None:
        cls.enqueue(run.project_id, f"Check {run}", priority, rerun=True, run=run.pk)

    def run(self) -> None:
        plan = self._plan()
        if plan and not plan.outdated and not Check.objects.filter(run=plan.run, key=plan.key).exists():
            verdict = plan.verdict()
            with self.finishing():
                store(plan, verdict)

    def give_up(self, error: str) -> None:
        if plan := self._plan():
            store(plan, Verdict.of([SeriesVerdict("error", f"the check itself failed: {error}")]))

    def retried(self) -> None:
        Check.objects.filter(run=self.job.arguments["run"]).delete()

    def _plan(self) -> Plan | None:
        run = Run.objects.select_related("project").filter(pk=self.job.arguments["run"]).first()
        return Plan(run) if run and run.has_ended else None


def store(plan: Plan, verdict: Verdict) -> None:
    Check.objects.update_or_create(run=plan.run, defaults={"key": plan.key, "content": storable(verdict)})


def verdict_of(run: Run, wait: float) -> Verdict:
    awaited = None
    for _ in renderings.polling(wait):
        if not run.has_ended:
            raise Problem(409, f"The run is still {run.status}. Ask again shortly.", retry_after=1)
        stored = Check.objects.filter(run=run).first()
        stored_key = stored.key if stored else ""
        # A plan costs queries, so it is made again only once a worker has stored something.
        if awaited != stored_key and not _baseline_is_being_read(run):
            plan = Plan(run)
            if stored and stored_key == plan.key:
                return stored.verdict
            for artifact in Artifact.objects.filter(pk__in=plan.outdated).select_related("run"):
                ReadArtifact.enqueue_for(artifact)
            if not plan.outdated:
                CheckRun.enqueue_for(run, Priority.SOMEONE_WAITS)
                awaited = stored_key
    raise Problem(503, "A worker is still checking this run. Ask again shortly.", retry_after=1)


def diff_url(verdict: SeriesVerdict, finding: Finding | None) -> str:
    state = {"select": finding.select} if finding and finding.select else {}
    if finding and finding.head_share is not None:
        # The finding is in shares. Absolute values would mostly show how busy each machine was.
        state["compare"] = "share"
        state |= {"in": finding.file} if finding.file else {}
    return reverse("diff", args=[verdict.base_artifact, verdict.artifact]) + (f"#{urlencode(state)}" if state else "")


def _baseline_is_being_read(run: Run) -> bool:
    """With several workers, a run can end before one that was uploaded just ahead of it."""
    own: Sequence[Artifact] = list(run.artifacts.all())
    first = own[0].pk if own else 0
    recent = Artifact.objects.filter(pk__range=(first - RECENT_UPLOADS, first), name__in={each.name for each in own})
    unread = recent.filter(status__in=[Status.QUEUED, Status.RUNNING]).values_list("run__project", "run__pull_request")
    return (run.project_id, "") in unread
