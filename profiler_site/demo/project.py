"""Makes the example project, through the same path as any upload."""

import hashlib
from datetime import timedelta
from itertools import count

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST

from hearth.accounts import audit
from hearth.accounts.access import signed_in_user
from hearth.accounts.models import Membership, Project, Role
from hearth.runs.uploads import Upload, store
from profiler_site.demo.headers import engine_sources
from profiler_site.demo.modules import ranking_model
from profiler_site.demo.profiles import cpu_profile

COMMITS = 24
# The first commit that has each regression.
COSTLY_INCLUDE, SORTED_KEYS, BROKEN_FUSION = 9, 16, 20


def example_project() -> Project:
    """There is one per server. Every run has a key, so a second call only adds what a first left undone."""
    slugs = ("example" if number == 1 else f"example-{number}" for number in count(1))
    project = Project.objects.filter(is_example=True).first() or Project.objects.create(
        slug=next(slug for slug in slugs if not Project.objects.filter(slug=slug).exists()),
        name="Example shop",
        is_example=True,
    )
    commits = [hashlib.sha1(b"example %d" % number, usedforsecurity=False).hexdigest() for number in range(COMMITS + 1)]
    for number, commit in enumerate(commits):
        is_proposed = number == COMMITS
        files = [
            ("api.folded", cpu_profile(number, sorts_keys=number >= SORTED_KEYS, copies_cart=is_proposed)),
            ("ranking.hlo", ranking_model(has_barrier=number >= BROKEN_FUSION)),
            ("engine.zip", engine_sources(item_has_patterns=number >= COSTLY_INCLUDE)),
        ]
        time = timezone.now() - timedelta(hours=9 * (COMMITS - number))
        upload = Upload(files, commit=commit, key=commit, time=time, ancestors=commits[:number][::-1])
        if is_proposed:
            upload.branch, upload.pull_request, upload.base = "safer-pricing", "42", commits[number - 1]
        store(project, upload)
    return project


@require_POST
def open_example(request: HttpRequest) -> HttpResponse:
    example = Project.objects.filter(is_example=True).first()
    project = example or example_project()
    role = Role.VIEWER if example else Role.ADMIN
    Membership.objects.get_or_create(project=project, user=signed_in_user(request), defaults={"role": role})
    audit.record(request, project, "opened the example")
    return redirect(project)
