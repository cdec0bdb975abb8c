"""The page of an artifact or a diff. Members and share links get the same page, with different links on it."""

from collections.abc import Mapping

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRefresh

from hearth.runs import code_host, comparing, downloads, renderings
from hearth.runs.models import Artifact, Status
from hearth.runs.subjects import Subject, get_subject
from hearth.web.problems import Problem

# Long enough for most diffs. After it the page shows that it waits, and asks again.
PAGE_WAIT_SECONDS = 1.5


def viewer_page(
    request: HttpRequest, subject: Subject, host_settings: Mapping[str, object], context: Mapping[str, object]
) -> HttpResponse:
    report, error = None, ""
    try:
        report = renderings.report_of(subject, PAGE_WAIT_SECONDS)
    except Problem as problem:
        error = "" if problem.retry_after else str(problem)
    if request.headers.get("HX-Request"):
        return HttpResponseClientRefresh() if report or error else HttpResponse(status=204)
    page = {"subject": subject, "report": report, "error": error, "host_settings": host_settings, **context}
    return render(request, "runs/viewer.html", page)


def subject_page(request: HttpRequest, head_id: str, base_id: str = "") -> HttpResponse:
    # A small upload is read sooner than a waiting page could load and reload.
    for _ in renderings.polling(PAGE_WAIT_SECONDS):
        subject = get_subject(request, head_id, base_id)
        if subject.head.has_ended:
            break
    head, project = subject.head, subject.head.run.project
    host_settings = {
        "viewUrl": subject.url("", "-view", "-").removesuffix("-"),
        "historyUrl": reverse("row-history", args=[project.slug, head.series_id]) if head.series_id else None,
        "codeUrl": code_host.line_url_pattern(project, head.run.commit),
        "codePrefix": project.source_prefix,
        "related": [{"kind": each.kind, "name": each.name, "url": each.get_absolute_url()} for each in _related(head)],
    }
    context = {
        "project": project,
        "exports": [(each, subject.url("api-", "-export", each)) for each in subject.exports] if head.kind else [],
        "original_url": reverse("api-artifact-original", args=[head.public_id]),
    }
    return viewer_page(request, subject, host_settings, context)


def _related(artifact: Artifact) -> list[Artifact]:
    """The run's artifacts of other kinds. Where some come from the same file or were read with it, only those."""
    others = list(artifact.run.artifacts.filter(status=Status.DONE).exclude(kind=artifact.kind))
    tied = [
        each
        for each in others
        if each.original_id == artifact.original_id or each.pk in artifact.companions or artifact.pk in each.companions
    ]
    return tied or others


def subject_view(request: HttpRequest, head_id: str, name: str, base_id: str = "") -> HttpResponseBase:
    return downloads.view_response(request, get_subject(request, head_id, base_id), name)


def compare_menu(request: HttpRequest, head_id: str) -> HttpResponse:
    artifact = get_subject(request, head_id).head
    choices = []
    for other in comparing.candidates_for(artifact):
        older, newer = sorted((other, artifact), key=lambda each: (each.run.time, each.pk))
        choices.append((other, Subject(newer, older).url()))
    return render(request, "runs/compare_menu.html", {"choices": choices})
