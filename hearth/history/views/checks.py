"""A run's verdict in the API and on its page, and what members set about checks."""

import msgspec
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from hearth.accounts import audit
from hearth.accounts.access import Right, get_project, require
from hearth.checks.verdict import SeriesVerdict
from hearth.history import alerts, webhooks
from hearth.history.forms import BaselineForm, WebhookForm
from hearth.history.models import Policy
from hearth.history.verdicts import verdict_of
from hearth.reports import quoted
from hearth.runs.renderings import WAIT_SECONDS
from hearth.runs.subjects import get_run
from hearth.web.addresses import absolute_url
from hearth.web.api import problems
from hearth.web.problems import Problem

PANEL_WAIT_SECONDS = 3


@extend_schema(responses={200: OpenApiTypes.OBJECT, **problems(409, 503)})
@api_view(["GET"])
def run_check(request: Request, run_id: str) -> Response:
    """Whether the run regressed against its baseline, as `hearth check --format json`. 409 until the run has ended."""
    verdict = verdict_of(get_run(request, run_id), WAIT_SECONDS)
    verdict.url = verdict.url and absolute_url(request, verdict.url)
    for series in verdict.artifacts:
        series.url = series.url and absolute_url(request, series.url)
    return Response(msgspec.to_builtins(verdict))


def verdict_panel(request: HttpRequest, run_id: str) -> HttpResponse:
    run = get_run(request, run_id)
    try:
        verdict = verdict_of(run, PANEL_WAIT_SECONDS)
    except Problem:
        return render(request, "history/verdict_pending.html", {"run": run, "is_repeat": True})
    series_of = dict(run.artifacts.values_list("public_id", "series_id"))
    panels = [(each, series_of.get(each.artifact)) for each in verdict.artifacts]
    # One regression is often found in several series, such as one for each machine. Only the first is told in full.
    told: dict[tuple[str, ...], tuple[SeriesVerdict, int | None]] = {}
    for each, series_id in panels:
        if each.verdict in ("regressed", "improved"):
            causes = [finding.name for finding in each.culprits + each.improvements] or [each.reason]
            told.setdefault((each.verdict, *causes), (each, series_id))
    brief = [panel for panel in panels if panel not in told.values()]
    context = {"project": run.project, "run": run, "panels": panels, "told": told.values(), "brief": brief}
    return render(request, "history/verdict.html", context)


@require_POST
def leave_out(request: HttpRequest, run_id: str) -> HttpResponse:
    run = get_run(request, run_id, Right.EDIT)
    run.is_excluded = request.POST.get("excluded") == "1"
    run.save(update_fields=["is_excluded"])
    run.points.update(is_scanned=False)
    alerts.watch(run)
    audit.record(request, run.project, "left out a run" if run.is_excluded else "took back a run", str(run))
    return redirect(run)


def check_settings(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Right.EDIT)
    policy, action = Policy.of(project), request.POST.get("action")
    baseline = BaselineForm(request.POST if action == "baseline" else None, policy)
    webhook = WebhookForm(request.POST if action == "webhook" else None, initial={"webhook_url": policy.webhook_url})
    if action in ("webhook", "test"):
        require(request, project, Right.ADMINISTER)
    if baseline.is_valid():
        baseline.save()
        changes = f"{policy.project.default_branch}, budgets {policy.budgets}"
        audit.record(request, project, "changed the checks", changes)
        for series in project.series.filter(merged_into=None):
            alerts.WatchSeries.enqueue_for(series)
    elif webhook.is_valid():
        webhook.save(policy)
        audit.record(request, project, "changed the webhook")
    elif action == "test":
        webhooks.send(project, f"This is a test of the alerts of {quoted(project.name)}.")
    else:
        context = {"project": project, "policy": policy, "baseline": baseline, "form": webhook}
        return render(request, "history/checks.html", context)
    messages.info(request, "A test is on its way. Reload to see how it went." if action == "test" else "Saved.")
    return redirect("check-settings", slug)
