"""One search box for projects, commits, branches, and the functions, scopes and headers of each series' latest run."""

from dataclasses import dataclass
from urllib.parse import urlencode

from django.db.models import OuterRef, Q, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from hearth.accounts.access import projects_of
from hearth.accounts.models import Project
from hearth.runs.models import Artifact, Run, Series, StoredSummary
from hearth.summary import Summary
from hearth.web.database import in_any

MOST_RESULTS = 30
MOST_SERIES = 200
RECENT_RUNS = 5000


@dataclass
class RowMatch:
    artifact: Artifact
    name: str
    file: str
    share: float

    @property
    def url(self) -> str:
        return f"{self.artifact.get_absolute_url()}#{urlencode({'select': self.name})}"


def search(request: HttpRequest) -> HttpResponse:
    text = request.GET.get("q", "").strip()[:200]
    found: dict[str, object] = {}
    if text:
        projects = list(projects_of(request))
        found = {
            "projects": [each for each in projects if text.lower() in f"{each.slug} {each.name}".lower()],
            "runs": _runs(projects, text),
            "branches": _branches(projects, text),
            "rows": _rows(projects, text),
        }
    return render(request, "runs/search.html", {"text": text, "found_any": any(found.values()), **found})


def _runs(projects: list[Project], text: str) -> list[Run]:
    # A range uses the index on every database, which a LIKE does not.
    starts = Q(commit__gte=text, commit__lte=text + "z" * 8, commit__startswith=text)
    matching = Run.objects.filter(starts, project__in=projects).select_related("project").defer("ancestors")
    return sorted(matching[:MOST_RESULTS], key=lambda run: run.time, reverse=True)


def _branches(projects: list[Project], text: str) -> list[tuple[Project, str]]:
    recent = in_any([project.runs.order_by("-time")[:RECENT_RUNS] for project in projects])
    matching = Run.objects.filter(branch__icontains=text).values_list("project", "branch").distinct()
    found = sorted(pair for condition in recent for pair in matching.filter(condition))
    by_id = {project.pk: project for project in projects}
    return [(by_id[project_id], branch) for project_id, branch in found[:MOST_RESULTS]]


def _rows(projects: list[Project], text: str) -> list[RowMatch]:
    latest = Artifact.objects.filter(series=OuterRef("pk")).order_by("-id").values("pk")[:1]
    found = Series.objects.filter(project__in=projects).values_list(Subquery(latest), flat=True)
    artifact_ids = sorted(filter(None, found))[-MOST_SERIES:]
    stored = StoredSummary.objects.filter(artifact_id__in=artifact_ids)
    wanted, matches = text.lower(), []
    for each in stored.select_related("artifact__run__project", "artifact__series").iterator(chunk_size=10):
        summary = Summary.unpack(bytes(each.packed))
        rows = [row for row, name in enumerate(summary.names) if wanted in name.lower()]
        for row in sorted(rows, key=lambda row: -summary.total_values[row])[:MOST_RESULTS]:
            share = float(summary.total_values[row]) / (summary.totals[0].value or 1)
            matches.append(RowMatch(each.artifact, summary.names[row], summary.files[row], share))
    return sorted(matches, key=lambda match: (match.name.lower() != wanted, -match.share))[:MOST_RESULTS]
