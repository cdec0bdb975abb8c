"""Turns a checked upload into a run, its artifacts and their jobs, in one transaction."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import IO

from django.db import transaction
from django.utils import timezone

from hearth import limits
from hearth.accounts.models import Project
from hearth.accounts.secrets import digest_of_json
from hearth.options import Options
from hearth.runs import blobs
from hearth.runs.models import Artifact, Run, Series
from hearth.runs.reading import ReadArtifact
from hearth.web.problems import Problem

# A part that starts with a digit is no extension: "python3.11.folded" is named "python3.11".
EXTENSIONS = re.compile(r"(?<=.)(\.[A-Za-z][A-Za-z0-9]{0,11})+$")
WEB_ADDRESS = re.compile(r"https?://[\w.-]{1,200}(:\d{1,5})?/[\w./~-]{1,250}", re.ASCII)


@dataclass
class Upload:
    files: Sequence[tuple[str, IO[bytes] | bytes]]
    name: str = ""
    commit: str = ""
    branch: str = ""
    time: datetime | None = None
    key: str = ""
    pull_request: str = ""
    base: str = ""
    repository: str = ""
    checkout: str = ""
    ancestors: list[str] = field(default_factory=list)
    labels: Mapping[str, str] = field(default_factory=dict)
    measures: Mapping[str, float] = field(default_factory=dict)
    options: Options = field(default_factory=Options)


def check_rate(project: Project) -> None:
    recent = Artifact.objects.filter(created_at__gt=timezone.now() - timedelta(minutes=1))
    # Counted over the recent artifacts of all projects: a filter on the project would walk all of its runs.
    projects = list(recent.order_by().values_list("run__project", flat=True))
    if projects.count(project.pk) >= limits.UPLOADS_PER_MINUTE.value:
        raise Problem(429, str(limits.UPLOADS_PER_MINUTE.exceeded()), retry_after=15)


def store(project: Project, upload: Upload) -> Run:
    """Once this returns, the bytes are committed and a worker will read them."""
    with blobs.staging(project.pk, [content for _, content in upload.files]) as staged, transaction.atomic():
        run = _run_for(project, upload)
        _adopt_repository(project, upload)
        for (filename, _), content in zip(upload.files, staged, strict=True):
            _add_artifact(run, upload, filename, content)
    return run


def _run_for(project: Project, upload: Upload) -> Run:
    fields = {
        "commit": upload.commit,
        "branch": upload.branch or project.default_branch,
        "time": upload.time or timezone.now(),
        "pull_request": upload.pull_request,
        "base": upload.base,
        "ancestors": upload.ancestors,
        "labels": upload.labels,
    }
    if not upload.key:
        return Run.objects.create(project=project, **fields)
    keyed = Run.objects.select_for_update().exclude(key="")
    run, _ = keyed.get_or_create(project=project, key=upload.key, defaults=fields)
    if upload.commit and run.commit and upload.commit != run.commit:
        raise Problem(409, f"The key {upload.key!r} belongs to a run of another commit. Give each build its own key.")
    if upload.pull_request and not run.pull_request:
        raise Problem(409, f"The key {upload.key!r} belongs to a run of no pull request. Give each build its own key.")
    return run


def _adopt_repository(project: Project, upload: Upload) -> None:
    """A fork's pull request may name the fork, so only other runs count."""
    if not (project.repository_url or upload.pull_request) and WEB_ADDRESS.fullmatch(upload.repository):
        Project.objects.filter(pk=project.pk, repository_url="").update(repository_url=upload.repository)
    if upload.checkout and not (project.source_prefix or upload.pull_request):
        Project.objects.filter(pk=project.pk, source_prefix="").update(source_prefix=upload.checkout)


def _add_artifact(run: Run, upload: Upload, filename: str, content: blobs.Staged) -> None:
    name = upload.name or EXTENSIONS.sub("", filename)[:200]
    fingerprint = digest_of_json([content.sha256, name, upload.labels, upload.options.values])
    original = content.commit()
    if run.artifacts.filter(fingerprint=fingerprint).exists():
        return
    known = Series.objects.filter(project=run.project, name=name, labels_key=digest_of_json(upload.labels))
    artifact = run.artifacts.create(
        name=name,
        filename=filename,
        labels=upload.labels,
        measures=upload.measures,
        options=upload.options.values,
        fingerprint=fingerprint,
        original=original,
        starts_series=not known.exists(),
    )
    ReadArtifact.enqueue_for(artifact)
