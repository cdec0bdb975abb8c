"""The pages of one series and of one of its rows."""

from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from hearth.accounts import audit
from hearth.accounts.access import Right, get_project
from hearth.errors import BadRequest
from hearth.history import curation, timeline
from hearth.history.charts import LineChart, chart_of_total
from hearth.history.forms import NameForm, RangeForm
from hearth.history.models import Alert, series_url
from hearth.history.points import digests_of, row_values
from hearth.history.shifts import Shifts
from hearth.history.timeline import WINDOW, Entry
from hearth.runs.models import Artifact, Series
from hearth.runs.subjects import Subject

RECENT_POINTS = 500  # whose branches the filter offers
ROW_VALUES = {"total-share": "Total share", "self-share": "Self share", "total": "Total", "self": "Self"}


def get_series(request: HttpRequest, slug: str, series_id: int, right: Right = Right.READ) -> Series:
    """An old name leads to the series that it went into."""
    project = get_project(request, slug, right)
    series = get_object_or_404(project.series, pk=series_id)
    return project.series.get(pk=series.merged_into_id) if series.merged_into_id else series


class Range:
    """The commits of a series that the query string asks for."""

    def __init__(self, request: HttpRequest, series: Series) -> None:
        self.form = form = RangeForm(request.GET)
        if not form.is_valid():
            raise BadRequest(" ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items()))
        self.series, self.kind, default = series, settings.KINDS[series.kind], series.project.default_branch
        recent = list(dict.fromkeys(series.points.order_by("-pk").values_list("branch", flat=True)[:RECENT_POINTS]))
        usual = default if timeline.on_branch(series, default).exists() or not recent else recent[0]
        self.branch, self.page = form.cleaned_data["branch"] or usual, form.cleaned_data["page"] or 1
        self.branches = list(dict.fromkeys([default, self.branch, *recent]))
        points, start = form.narrow(timeline.on_branch(series, self.branch)), (self.page - 1) * WINDOW
        self.entries = timeline.window(points, start)
        self.has_older = points[start + WINDOW :].exists()
        self.commits = timeline.in_order(self.entries)

    def context(self) -> dict[str, Any]:
        return {"project": self.series.project, "series": self.series, "kind": self.kind, "range": self}


def series_page(request: HttpRequest, slug: str, series_id: int) -> HttpResponse:
    shown = Range(request, series := get_series(request, slug, series_id))
    others = list(
        series.project.series.filter(kind=series.kind, merged_into=None).exclude(pk=series.pk).order_by("name")
    )
    alerts = list(Alert.of(series.project).filter(series=series).exclude(state=Alert.State.DISMISSED)[:WINDOW])
    open_alerts = [alert for alert in alerts if alert.state == Alert.State.OPEN]
    context = shown.context() | {
        "others": others,
        "siblings": [other for other in others if other.name == series.name],
        "alerts": open_alerts,
    }
    if shown.commits:
        latest = shown.commits[-1].latest
        total = timeline.telling_total(latest, open_alerts, request.GET.get("total", ""))
        chart = chart_of_total(series, shown.commits, total, alerts)
        shifts = Shifts(shown.commits, series.is_exact, total)
        context |= {"totals": latest.totals, "total": total, "chart": chart, "shifts": shifts}
    return render(request, "history/series.html", context)


def row_page(request: HttpRequest, slug: str, series_id: int) -> HttpResponse:
    shown = Range(request, get_series(request, slug, series_id))
    name, file = request.GET.get("name", ""), request.GET.get("file", "")
    choice = request.GET.get("show", "")
    choice = choice if choice in ROW_VALUES else "total" if shown.series.is_exact else "total-share"
    context = shown.context() | {"name": name, "file": file, "choices": ROW_VALUES, "choice": choice}
    if shown.commits and name:
        latest, is_share = shown.commits[-1].latest, choice.endswith("share")
        others = digests_of([latest.pk])[latest.pk].other_values
        totals = [latest.totals[0], *(total for total in latest.totals if total["name"] in others)]
        alerts = shown.series.alerts.filter(state=Alert.State.OPEN) if others else []
        telling = timeline.telling_total(latest, alerts, request.GET.get("total", ""))
        charted = telling if telling in totals else totals[0]
        alike = [entry.pk for entry in shown.entries if entry.totals[0]["name"] == totals[0]["name"]]
        values = row_values(alike, name, file, "" if charted is totals[0] else charted["name"])
        context |= {"totals": totals, "total": charted}

        def value_of(entry: Entry) -> float | None:
            own, total, whole = values.get(entry.pk, (0, 0, 0))
            return float((own if choice.startswith("self") else total) / (whole if is_share else 1)) if whole else None

        if any(total for _, total, _ in values.values()):
            chart = LineChart(
                shown.commits, value_of, "share" if is_share else charted["unit"], is_exact=shown.series.is_exact
            )
            context |= {"chart": chart, "measured": ROW_VALUES[choice].lower()}
            if step := chart.latest_step:
                sides = (chart.counted[chart.counted.index(step) - 1], step)
                url = reverse("diff", args=[side.commit.latest.artifact_id for side in sides])
                context["step_url"] = f"{url}#{urlencode({'select': name})}"
    return render(request, "history/row.html", context)


def compare(request: HttpRequest, slug: str, series_id: int) -> HttpResponse:
    """The table lists the newest first, so the last of the ticked is the base."""
    series, ticked = get_series(request, slug, series_id), request.GET.getlist("pick")
    found = Artifact.objects.filter(series=series).in_bulk(ticked[:2], field_name="public_id")
    if len(ticked) != 2 or len(found) != 2:
        messages.error(request, "Tick exactly two commits to compare them.")
        return redirect(series_url(series))
    return redirect(Subject(*(found[public_id] for public_id in ticked)).url())


@require_POST
def rename(request: HttpRequest, slug: str, series_id: int) -> HttpResponse:
    series, form = get_series(request, slug, series_id, Right.EDIT), NameForm(request.POST)
    if not form.is_valid():
        raise BadRequest("A series' name has 1 to 200 characters.")
    renamed = curation.rename(series, form.cleaned_data["name"])
    audit.record(request, series.project, "renamed a series", f"{series} to {renamed}")
    return redirect(series_url(renamed))


@require_POST
def merge(request: HttpRequest, slug: str, series_id: int) -> HttpResponse:
    series = get_series(request, slug, series_id, Right.EDIT)
    others = series.project.series.filter(kind=series.kind, merged_into=None).exclude(pk=series.pk)
    target = next((other for other in others if str(other.pk) == request.POST.get("into")), None)
    if target is None:
        raise BadRequest("Choose another series of the same kind.")
    curation.merge(series, target)
    audit.record(request, series.project, "merged a series", f"{series} into {target}")
    return redirect(series_url(target))
