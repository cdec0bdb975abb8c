"""The list of projects, and deleting one with all that it holds."""

from django.contrib import messages
from django.db.models import Count, OuterRef, Q, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from hearth.accounts import audit
from hearth.accounts.access import Right, get_project, projects_of
from hearth.runs import deletion
from hearth.runs.models import Run


def home(request: HttpRequest) -> HttpResponse:
    latest = Run.objects.filter(project=OuterRef("pk")).order_by("-time").values("time")[:1]
    open_alerts = Count("series__alerts", filter=Q(series__alerts__state="open"), distinct=True)
    projects = projects_of(request).annotate(last_run_at=Subquery(latest), open_alerts=open_alerts)
    context = {
        "projects": sorted(projects, key=lambda project: (not project.open_alerts, project.name.lower())),
        "worse": sum(project.open_alerts > 0 for project in projects),
        "has_example": any(project.is_example for project in projects),
    }
    return render(request, "runs/home.html", context)


@require_POST
def delete_project(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Right.ADMINISTER)
    if request.POST.get("confirm") != slug:
        messages.error(request, f"Nothing was deleted. Type {slug} to confirm.")
        return redirect("project-settings", slug)
    audit.record(request, project, "deleted the project", slug)
    deletion.delete_project(project)
    messages.success(request, f"Deleted {project.name}.")
    return redirect("home")
