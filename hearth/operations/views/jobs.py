"""Queued and failed jobs: a project's for its admins, and everyone's for the server's."""

from datetime import timedelta

from django.contrib import messages
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from hearth.accounts import audit
from hearth.accounts.access import Right, get_project, require_server_admin
from hearth.accounts.models import Project
from hearth.jobs import queue
from hearth.jobs.models import UNFINISHED, Job
from hearth.units import plural
from hearth.web.paging import page_of

JOBS_PER_PAGE = 50
# Workers look at the table every second, so a job that waits this long while none runs has no worker.
NO_WORKER_AFTER = timedelta(seconds=15)


def jobs(request: HttpRequest, slug: str = "") -> HttpResponse:
    project, visible = _visible_jobs(request, slug)
    counts = dict(visible.order_by().values_list("state").annotate(Count("pk")))
    listed = visible.select_related("project").defer("arguments")
    failed = listed.filter(state=Job.State.FAILED).order_by("-ended_at", "-id")
    context = {
        "project": project,
        "counts": counts,
        "summary": _summary(counts),
        "unfinished": listed.filter(UNFINISHED).order_by("-state", "priority", "id")[:JOBS_PER_PAGE],
        "unlisted": max(0, counts.get("queued", 0) + counts.get("running", 0) - JOBS_PER_PAGE),
        "page": page_of(request, failed, JOBS_PER_PAGE),
        "lacks_worker": _lacks_worker(),
    }
    return render(request, "operations/jobs.html", context)


@require_POST
def retry(request: HttpRequest, slug: str = "", job_id: int | None = None) -> HttpResponse:
    """One failed job, or all of them."""
    project, visible = _visible_jobs(request, slug)
    chosen = visible.filter(state=Job.State.FAILED) if job_id is None else [get_object_or_404(visible, pk=job_id)]
    if retried := [job for job in chosen if queue.retry(job)]:
        subject = retried[0].title if len(retried) == 1 else plural(len(retried), "failed job")
        audit.record(request, project, "retried", subject)
        messages.success(request, f"Queued again: {subject}.")
    return redirect("jobs", slug) if project else redirect("server-jobs")


def _visible_jobs(request: HttpRequest, slug: str) -> tuple[Project | None, QuerySet[Job]]:
    if slug:
        project = get_project(request, slug, Right.ADMINISTER)
        return project, project.jobs.all()
    require_server_admin(request)
    return None, Job.objects.all()


def _summary(counts: dict[str, int]) -> str:
    parts = [f"{counts[state]:,} {state}" for state in ("running", "queued", "failed") if state in counts]
    return f"Jobs: {', '.join(parts)}" if parts else "No job is waiting, and none has failed"


def _lacks_worker() -> bool:
    since, now = queue.waiting_since(), timezone.now()
    is_one_held = Job.objects.filter(state=Job.State.RUNNING, due_at__gt=now).exists()
    has_one_ended = Job.objects.filter(ended_at__gt=now - NO_WORKER_AFTER).exists()
    return since is not None and since < now - NO_WORKER_AFTER and not (is_one_held or has_one_ended)
