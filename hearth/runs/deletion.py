"""Deleting runs and projects, in bounded steps, and giving their space back."""

from django.db import transaction
from django.db.models import Q, QuerySet

from hearth.accounts.models import Project
from hearth.runs import blobs
from hearth.runs.models import Artifact, Rendering, Run
from hearth.web.database import return_free_space

RUNS_PER_STEP = 50


def delete_runs(runs: QuerySet[Run]) -> int:
    """The query is run again at each step, so a run that stops matching meanwhile is spared."""
    deleted = 0
    while next_ids := list(runs.values_list("pk", flat=True)[:RUNS_PER_STEP]):
        with transaction.atomic():
            # Uploads and jobs lock a run before they add to it, so what is gathered below is all that it has.
            list(Run.objects.select_for_update().filter(pk__in=next_ids).order_by("pk").values_list("pk"))
            run_ids = list(runs.filter(pk__in=next_ids).values_list("pk", flat=True))
            blob_ids = _blobs_of(run_ids)
            Run.objects.filter(pk__in=run_ids).delete()
        blobs.delete_unused(blob_ids)
        deleted += len(run_ids)
    return_free_space()
    return deleted


def delete_project(project: Project) -> None:
    project.tokens.all().delete()
    delete_runs(project.runs.all())
    project.blobs.update(held_until=None)
    blobs.delete_unused(list(project.blobs.values_list("pk", flat=True)))
    project.delete()
    return_free_space()


def _blobs_of(run_ids: list[int]) -> set[int]:
    artifacts = Artifact.objects.filter(run_id__in=run_ids)
    renderings = Rendering.objects.filter(Q(artifact__in=artifacts) | Q(base__in=artifacts))
    used = [*artifacts.values_list("original", "parsed"), *renderings.values_list("blob")]
    return {blob_id for row in used for blob_id in row if blob_id}
