"""A project's list of runs, one run, and two runs side by side."""

from collections.abc import Mapping

from django.contrib import messages
from django.db.models import Exists, OuterRef, Prefetch, QuerySet
from django.db.models.fields.json import KeyTextTransform
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh
from rest_framework.exceptions import NotFound
from rest_framework.request import Request

from hearth.accounts import audit
from hearth.accounts.access import Right, get_project
from hearth.runs import comparing, deletion, renderings
from hearth.runs.api import NewestFirst
from hearth.runs.models import Artifact, Measurement, Run
from hearth.runs.subjects import get_run, get_subject
from hearth.web.problems import Problem

RUNS_PER_PAGE = 50
SUMMARY_ROWS = 5
RUNS_SEARCHED_FOR_BRANCHES = 2000


def with_headline_totals(artifacts: QuerySet[Artifact]) -> QuerySet[Artifact]:
    return artifacts.prefetch_related(Prefetch("measurements", Measurement.objects.filter(position=0), "headline"))


def run_list(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug)
    runs = project.runs.defer("ancestors")
    branches = set(runs.order_by("-time").values_list("branch", flat=True)[:RUNS_SEARCHED_FOR_BRANCHES])
    if branch := request.GET.get("branch", ""):
        runs = runs.filter(branch=branch)
    paginator = NewestFirst()
    paginator.page_size = RUNS_PER_PAGE
    alerted = Artifact.objects.filter(run=OuterRef("pk"), alerts__state="open")
    runs = runs.annotate(outcome=KeyTextTransform("verdict", "stored_check__content"), has_alert=Exists(alerted))
    runs = runs.prefetch_related(Prefetch("artifacts", with_headline_totals(Artifact.objects.all())))
    try:
        page = paginator.paginate_queryset(runs, Request(request))
    except NotFound:
        raise Http404 from None
    context = {
        "project": project,
        "runs": page,
        "is_being_read": not all(run.has_ended for run in page or ()),
        "branch": branch,
        "branches": sorted({*branches, branch} - {""}),
        "older": paginator.get_next_link(),
        "newer": paginator.get_previous_link(),
    }
    return render(request, "runs/list.html", context)


def render_run(request: HttpRequest, run: Run, links: Mapping[int, str], context: Mapping[str, object]) -> HttpResponse:
    """`links` gives each artifact's page by its id. While a worker is busy, the page asks whether it has changed."""
    artifacts = list(run.artifacts.select_related("original").prefetch_related("measurements"))
    progress = "".join(artifact.status[0] for artifact in artifacts)
    if request.headers.get("HX-Request"):
        return HttpResponse(status=204) if request.GET.get("progress") == progress else HttpResponseClientRefresh()
    headlines = renderings.stored_headlines(artifacts)
    cards = [(artifact, links.get(artifact.pk, ""), headlines.get(artifact.pk, "")) for artifact in artifacts]
    return render(request, "runs/run.html", {"run": run, "cards": cards, "progress": progress, **context})


def run_page(request: HttpRequest, run_id: str) -> HttpResponse:
    run = get_run(request, run_id)
    links = {artifact.pk: artifact.get_absolute_url() for artifact in run.artifacts.all()}
    earlier = run.project.runs.filter(time__lt=run.time).order_by("-time", "-id")
    previous = earlier.filter(branch=run.branch).first() or earlier.filter(branch=run.project.default_branch).first()
    return render_run(request, run, links, {"project": run.project, "previous": previous})


def choose_runs(request: HttpRequest, slug: str) -> HttpResponse:
    chosen = get_project(request, slug).runs.filter(public_id__in=request.GET.getlist("run")).order_by("time", "id")
    if len(chosen) != 2:
        messages.error(request, "Tick exactly two runs to compare.")
        return redirect("runs", slug)
    return redirect("run-diff", chosen[0].public_id, chosen[1].public_id)


def run_diff(request: HttpRequest, base_id: str, head_id: str) -> HttpResponse:
    base, head = get_run(request, base_id), get_run(request, head_id)
    if base.project_id != head.project_id:
        raise Http404
    pairs = comparing.pairs_of(base, head)
    if len(pairs) == 1 and pairs[0].subject and base.status == head.status == "done":
        return redirect(pairs[0].subject.url())
    unread = [each for run in (base, head) for each in run.artifacts.exclude(status="done")]
    context = {"project": head.project, "base": base, "head": head, "pairs": pairs, "unread": unread}
    return render(request, "runs/run_diff.html", context)


def diff_summary(request: HttpRequest, base_id: str, head_id: str) -> HttpResponse:
    subject = get_subject(request, head_id, base_id)
    try:
        report = renderings.report_of(subject)
    except Problem as problem:
        return render(request, "runs/diff_summary.html", {"problem": problem})
    table = next((table for table in report.tables if table.rows and table.selects), None)
    if table:
        table.rows, table.note = table.rows[:SUMMARY_ROWS], ""
    return render(request, "runs/diff_summary.html", {"subject": subject, "report": report, "table": table})


@require_POST
def delete_run(request: HttpRequest, run_id: str) -> HttpResponse:
    run = get_run(request, run_id, Right.EDIT)
    audit.record(request, run.project, "deleted the run", f"{run} ({run.public_id})")
    deletion.delete_runs(Run.objects.filter(pk=run.pk))
    messages.success(request, f"Deleted {run}.")
    return redirect("runs", run.project.slug)
