from collections import defaultdict
from collections.abc import Iterable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from hearth.accounts import audit
from hearth.accounts.access import Right, get_project
from hearth.errors import BadRequest
from hearth.history.models import Alert
from hearth.web.paging import page_of

ALERTS_PER_PAGE = 60


def by_cause(alerts: Iterable[Alert]) -> list[list[Alert]]:
    groups = defaultdict(list)
    for alert in alerts:
        groups[alert.cause].append(alert)
    return list(groups.values())


def alert_list(request: HttpRequest, slug: str) -> HttpResponse:
    project, state = get_project(request, slug), request.GET.get("state", "")
    state = state if state in Alert.State.values else Alert.State.OPEN
    page = page_of(request, Alert.of(project).filter(state=state), ALERTS_PER_PAGE)
    context = {"project": project, "page": page, "groups": by_cause(page), "state": state}
    return render(request, "history/alerts.html", context | {"states": Alert.State.choices})


@require_POST
def decide(request: HttpRequest, slug: str, alert_id: int) -> HttpResponse:
    """`with` names the alerts that were shown in one row with it."""
    project, state = get_project(request, slug, Right.EDIT), request.POST.get("state", "")
    beside = [pk for pk in request.POST.getlist("with") if pk.isdecimal() and len(pk) < 19]
    alerts = [get_object_or_404(Alert.of(project), pk=alert_id), *Alert.of(project).filter(pk__in=beside)]
    if state not in Alert.State.values:
        raise BadRequest(f"An alert's state is one of {', '.join(Alert.State.values)}.")
    decided = Alert.objects.filter(pk__in=[alert.pk for alert in alerts])
    decided.update(state=state, decided_by=audit.actor_of(request))
    action = "reopened" if state == Alert.State.OPEN else state
    series = ", ".join(str(alert.series) for alert in alerts)
    audit.record(request, project, f"{action} an alert", f"{series} at {alerts[0].head.run}")
    back = request.POST.get("next", "")
    return redirect(back if back.startswith("/") and url_has_allowed_host_and_scheme(back, None) else project)
