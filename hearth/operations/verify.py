"""Reads every stored file back and holds it against its hash."""

from collections.abc import Iterator

from django.db import connection
from django.db.models import Q

from hearth.runs import blobs
from hearth.runs.models import Artifact, Blob

BLOBS_PER_FETCH = 500


def stored_blobs() -> Iterator[Blob]:
    """In short queries: one long read would keep SQLite from emptying its log while the server writes."""
    last = 0
    while batch := list(Blob.objects.filter(pk__gt=last).exclude(sha256=None).order_by("pk")[:BLOBS_PER_FETCH]):
        yield from batch
        last = batch[-1].pk


def damage_to(blob: Blob) -> list[str]:
    """A line for each upload that it harms. A blob that is deleted while it is read is not damaged."""
    if blobs.is_intact(blob):
        return []
    roles = {"original": Q(original=blob), "parsed form": Q(parsed=blob), "drawing": Q(renderings__blob=blob)}
    return [
        f"The {role} of {artifact.filename} in {artifact.run.project.slug} is damaged: {artifact.get_absolute_url()}"
        for role, uses in roles.items()
        for artifact in Artifact.objects.filter(uses).select_related("run__project").distinct()
    ]


def damage_to_database() -> list[str]:
    """PostgreSQL keeps its own checksums."""
    if connection.vendor != "sqlite":
        return []
    with connection.cursor() as cursor:
        findings = cursor.execute("PRAGMA quick_check").fetchall()
    return [f"The database file is damaged: {finding}" for (finding,) in findings if finding != "ok"]
