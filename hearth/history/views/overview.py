"""A project's front page: is the default branch getting worse?"""

from collections import defaultdict
from dataclasses import dataclass
from functools import reduce
from operator import or_

from django.conf import settings
from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from hearth.accounts.access import get_project
from hearth.accounts.models import Project
from hearth.checks.verdict import SeriesVerdict
from hearth.history import timeline
from hearth.history.charts import LineChart
from hearth.history.models import Alert, Check, Point
from hearth.history.timeline import Commit
from hearth.history.views.alerts import alerts_of
from hearth.runs.models import Series

SERIES_PER_PAGE = 18
POINTS_PER_CHART = 30
ALERTS_SHOWN = 5


@dataclass
class Card:
    series: Series
    commits: list[Commit]
    alerts: list[Alert]
    verdict: SeriesVerdict | None = None

    def __post_init__(self) -> None:
        self.kind = settings.KINDS[self.series.kind]
        if self.commits:
            self.total = total = timeline.telling_total(self.commits[-1].latest, self.alerts)
            is_exact = bool(self.kind.budgets) and total["name"] not in self.commits[-1].latest.measures
            self.chart = LineChart(
                self.commits,
                lambda entry: entry.total(total["name"]),
                total["unit"],
                is_exact=is_exact,
                alerted={alert.head_id for alert in self.alerts},
            )

    @property
    def is_worse(self) -> bool:
        return self.verdict is not None and self.verdict.verdict == "regressed"


def project_page(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug)
    filled = project.series.filter(Exists(Point.objects.filter(series=OuterRef("pk"))))
    counted = filled.annotate(open_alerts=Count("alerts", filter=Q(alerts__state=Alert.State.OPEN)))
    everything = list(counted.order_by("-open_alerts", "name", "pk"))
    label = request.GET.get("label", "")
    labelled = [(series, {f"{key}={value}" for key, value in series.labels.items()}) for series in everything]
    chosen = [series for series, labels in labelled if not label or label in labels]
    page = Paginator(chosen, SERIES_PER_PAGE).get_page(request.GET.get("page"))
    cards = _cards(project, list(page))
    context = {
        "project": project,
        "page": page,
        "cards": cards,
        "worse": next((card for card in cards if card.is_worse), None),
        "is_measured": any(card.commits for card in cards),
        "is_judged": any(card.verdict and card.verdict.verdict != "inconclusive" for card in cards),
        "label": label,
        "labels": sorted(set().union(*(labels for _, labels in labelled))),
        "alerts": list(alerts_of(project).filter(state=Alert.State.OPEN)[:ALERTS_SHOWN]),
        "open_alerts": sum(series.open_alerts for series in everything),
        "has_runs": project.runs.exists(),
    }
    return render(request, "history/project.html", context)


def _cards(project: Project, shown: list[Series]) -> list[Card]:
    windows = (timeline.on_branch(series, project.default_branch).values("pk")[:POINTS_PER_CHART] for series in shown)
    entries = defaultdict(list)
    for entry in timeline.entries_of(
        Point.objects.filter(reduce(or_, (Q(pk__in=each) for each in windows), Q(pk__in=[])))
    ):
        if not entry.is_excluded:
            entries[entry.series_id].append(entry)
    alerts = defaultdict(list)
    for alert in Alert.objects.filter(
        head__in=[entry.pk for each in entries.values() for entry in each], state=Alert.State.OPEN
    ):
        alerts[alert.series_id].append(alert)
    cards = [Card(series, timeline.in_order(entries[series.pk]), alerts[series.pk]) for series in shown]
    newest = [(card, card.commits[-1].latest) for card in cards if card.commits]
    checks = Check.objects.filter(run__public_id__in=[entry.run_id for _, entry in newest])
    verdicts = {verdict.artifact: verdict for check in checks for verdict in check.verdict.artifacts}
    for card, entry in newest:
        card.verdict = verdicts.get(entry.artifact_id)
    return cards
