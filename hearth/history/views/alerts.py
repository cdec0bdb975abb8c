from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from hearth.accounts import audit
from hearth.accounts.access import Right, get_project
from hearth.accounts.models import Project
from hearth.errors import BadRequest
from hearth.history.models import Alert

ALERTS_PER_PAGE = 30


def alerts_of(project: Project) -> QuerySet[Alert]:
    alerts = Alert.objects.filter(series__project=project).select_related("series", "base__run", "head__run")
    return alerts.defer("base__run__ancestors", "head__run__ancestors").order_by("-head__run__time", "-pk")


def alert_list(request: HttpRequest, slug: str) -> HttpResponse:
    project, state = get_project(request, slug), request.GET.get("state", "")
    state = state if state in Alert.State.values else Alert.State.OPEN
    page = Paginator(alerts_of(project).filter(state=state), ALERTS_PER_PAGE).get_page(request.GET.get("page"))
    context = {"project": project, "page": page, "state": state, "states": Alert.State.choices}
    return render(request, "history/alerts.html", context)


@require_POST
def decide(request: HttpRequest, slug: str, alert_id: int) -> HttpResponse:
    project, state = get_project(request, slug, Right.EDIT), request.POST.get("state", "")
    alert = get_object_or_404(alerts_of(project), pk=alert_id)
    if state not in Alert.State.values:
        raise BadRequest(f"An alert's state is one of {', '.join(Alert.State.values)}.")
    Alert.objects.filter(pk=alert.pk).update(state=state, decided_by=audit.actor_of(request))
    action = "reopened" if state == Alert.State.OPEN else state
    audit.record(request, project, f"{action} an alert", f"{alert.series} at {alert.head.run}")
    back = request.POST.get("next", "")
    return redirect(back if back.startswith("/") and url_has_allowed_host_and_scheme(back, None) else project)
