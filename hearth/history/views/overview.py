"""A project's front page: is the default branch getting worse?"""

from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db.models import Count, Exists, OuterRef, Q, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from hearth.accounts.access import get_project
from hearth.accounts.models import Project
from hearth.checks.verdict import SeriesVerdict
from hearth.history import timeline
from hearth.history.charts import chart_of_total
from hearth.history.models import Alert, Check, Point
from hearth.history.timeline import Commit
from hearth.history.views.alerts import ALERTS_PER_PAGE, by_cause
from hearth.jobs.models import UNFINISHED
from hearth.runs.models import Artifact, Series
from hearth.web.paging import page_of

SERIES_PER_PAGE = 18
POINTS_PER_CHART = 30
CAUSES_SHOWN = 5


@dataclass
class Card:
    series: Series
    commits: list[Commit]
    alerts: list[Alert]
    verdict: SeriesVerdict | None = None

    def __post_init__(self) -> None:
        self.kind = settings.KINDS[self.series.kind]
        if self.commits:
            self.total = timeline.telling_total(self.commits[-1].latest, self.alerts)
            self.chart = chart_of_total(self.series, self.commits, self.total, self.alerts)

    @property
    def is_worse(self) -> bool:
        return self.verdict is not None and self.verdict.verdict == "regressed"


def project_page(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug)
    everything = _worst_first(project)
    label = request.GET.get("label", "")
    labelled = [(series, {f"{key}={value}" for key, value in series.labels.items()}) for series in everything]
    chosen = [series for series, labels in labelled if not label or label in labels]
    page = page_of(request, chosen, SERIES_PER_PAGE)
    cards = _cards(project, list(page))
    groups = by_cause(Alert.of(project).filter(state=Alert.State.OPEN)[:ALERTS_PER_PAGE])[:CAUSES_SHOWN]
    open_alerts = sum(series.open_alerts for series in everything)
    context = {
        "project": project,
        "page": page,
        "cards": cards,
        "worse": next((card for card in cards if card.is_worse), None),
        "is_measured": any(card.commits for card in cards),
        "is_judged": any(card.verdict and card.verdict.verdict != "inconclusive" for card in cards),
        "label": label,
        "labels": sorted(set().union(*(labels for _, labels in labelled))),
        "groups": groups,
        "open_alerts": open_alerts,
        "hides_alerts": open_alerts > sum(map(len, groups)),
        # One that has failed before may wait for hours, as a webhook does.
        "jobs_left": project.jobs.filter(UNFINISHED, failures=0).count(),
        "has_runs": project.runs.exists(),
    }
    return render(request, "history/project.html", context)


def _worst_first(project: Project) -> list[Any]:
    """The series that hold anything. One whose latest run regressed must be on the page that gives the answer."""
    points = Point.objects.filter(series=OuterRef("pk"))
    counted = points.filter(branch=project.default_branch, is_pull_request=False, run__is_excluded=False)
    latest = counted.order_by(*timeline.NEWEST_FIRST).values("artifact__public_id")[:1]
    found = project.series.filter(Exists(points)).annotate(
        open_alerts=Count("alerts", filter=Q(alerts__state=Alert.State.OPEN)), latest=Subquery(latest)
    )
    verdicts = _verdicts_on([series.latest for series in found])
    worse = {artifact_id for artifact_id, verdict in verdicts.items() if verdict.verdict == "regressed"}
    return sorted(found, key=lambda series: (-series.open_alerts, series.latest not in worse, series.name, series.pk))


def _cards(project: Project, shown: list[Series]) -> list[Card]:
    points = (timeline.on_branch(series, project.default_branch) for series in shown)
    entries = timeline.newest_of_each(points, POINTS_PER_CHART)
    charted = [entry.pk for each in entries.values() for entry in each]
    alerts = list(Alert.objects.filter(head__in=charted, state=Alert.State.OPEN))
    cards = [
        Card(
            series,
            timeline.in_order(entry for entry in entries[series.pk] if not entry.is_excluded),
            [alert for alert in alerts if alert.series_id == series.pk],
        )
        for series in shown
    ]
    newest = [(card, card.commits[-1].latest.artifact_id) for card in cards if card.commits]
    verdicts = _verdicts_on([artifact_id for _, artifact_id in newest])
    for card, artifact_id in newest:
        card.verdict = verdicts.get(artifact_id)
    return cards


def _verdicts_on(artifact_ids: list[str]) -> dict[str, SeriesVerdict]:
    checks = Check.objects.filter(run__in=Artifact.objects.filter(public_id__in=artifact_ids).values("run"))
    return {verdict.artifact: verdict for check in checks for verdict in check.verdict.artifacts}
