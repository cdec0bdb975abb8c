"""The job that reads an upload and stores all that derives from it."""

from pathlib import Path

from django.conf import settings
from django.db.models import Q, QuerySet

from hearth import work
from hearth.accounts.secrets import digest_of_json
from hearth.jobs.child import run_limited
from hearth.jobs.queue import LeaseLost, Priority, Task
from hearth.options import Options
from hearth.reports import printable
from hearth.runs import blobs, signals
from hearth.runs.models import Artifact, Measurement, Rendering, Run, Series, Status, StoredSummary
from hearth.runs.subjects import Subject
from hearth.web.disk import scratch_folder

REREADS_AT_ONCE = 200


class ReadArtifact(Task):
    @classmethod
    def enqueue_for(cls, artifact: Artifact, priority: int = Priority.NORMAL) -> None:
        cls.enqueue(artifact.run.project_id, f"Read {artifact.filename}", priority, artifact=artifact.pk)

    def run(self) -> None:
        artifact = self._artifacts().select_related("run", "original").first()
        if artifact is None:
            return
        self._artifacts().filter(status=Status.QUEUED).update(status=Status.RUNNING)
        companions = _companions_of(artifact)
        reading = _read(artifact, companions)
        project_id = artifact.run.project_id
        parsed = blobs.stage(project_id, reading.packed)
        opening = {wanted: blobs.stage(project_id, content) for wanted, content in reading.opening.items()}
        with self.finishing():
            _lock_run(artifact)
            artifact.refresh_from_db()
            outdated = [artifact.parsed_id, *_drop_renderings(artifact)]
            artifact.parsed, artifact.companions = parsed.commit(), [companion.pk for companion in companions]
            _store(artifact, reading)
            for wanted, content in opening.items():
                key = Subject(artifact).key(wanted, Options())
                Rendering.objects.create(key=key, artifact=artifact, blob=content.commit())
            signals.artifact_read.send(Artifact, artifact=artifact, summary=reading.summary)
            _read_other_kinds(artifact, reading.other_kinds)
            _carry_on(artifact.run)
        blobs.delete_unused([blob_id for blob_id in outdated if blob_id])

    def give_up(self, error: str) -> None:
        if not (artifact := self._artifacts().first()):
            return
        _lock_run(artifact)
        if artifact.parsed_id:
            # It was read once, and that reading stays. Noting what was tried keeps it from being tried for ever.
            tried = [companion.pk for companion in _companions_of(artifact)]
            version = artifact.reader.reader_version
            self._artifacts().update(status=Status.DONE, reader_version=version, companions=tried)
        else:
            self._artifacts().update(status=Status.FAILED, error=error, reader_version=_version_of_all_readers())
        _carry_on(artifact.run)

    def retried(self) -> None:
        self._artifacts().filter(status=Status.FAILED).update(status=Status.QUEUED, error="")

    def _artifacts(self) -> QuerySet[Artifact]:
        return Artifact.objects.filter(pk=self.job.arguments["artifact"])


def reread_outdated() -> None:
    """Queues old uploads whose reader has improved, and failed ones once any reader has."""
    outdated = Q(kind="", status=Status.FAILED, reader_version__lt=_version_of_all_readers())
    for kind in settings.KINDS.values():
        outdated |= Q(kind=kind.name, status=Status.DONE, reader_version__lt=kind.reader_version)
    for artifact in Artifact.objects.filter(outdated).select_related("run").order_by("-id")[:REREADS_AT_ONCE]:
        ReadArtifact.enqueue_for(artifact, Priority.BACKGROUND)


def _version_of_all_readers() -> int:
    return sum(kind.reader_version for kind in settings.KINDS.values())


def _lock_run(artifact: Artifact) -> None:
    """A run's artifacts end one at a time, so that exactly one of them sees the run end."""
    if not Run.objects.select_for_update().filter(pk=artifact.run_id).values_list("pk"):
        raise LeaseLost


def _companions_of(artifact: Artifact) -> list[Artifact]:
    if not artifact.kind or not artifact.reader.companion_formats:
        return []
    fitting = artifact.run.artifacts.filter(format__in=artifact.reader.companion_formats, labels=artifact.labels)
    return list(fitting.exclude(original=artifact.original_id).exclude(kind=artifact.kind).select_related("original"))


def _read(artifact: Artifact, companions: list[Artifact]) -> work.Reading:
    options = Options(artifact.options).with_values(**({"kind": artifact.kind} if artifact.kind else {}))
    with scratch_folder() as folder:
        path, *beside = (
            blobs.save_compressed(each.original, Path(folder, each.public_id)) for each in (artifact, *companions)
        )
        original = work.Original(path, artifact.filename)
        others = [work.Original(path, each.filename) for path, each in zip(beside, companions, strict=True)]
        return run_limited(work.read_upload, list(settings.KINDS.values()), original, options, others)


def _drop_renderings(artifact: Artifact) -> list[int]:
    stale = Rendering.objects.filter(Q(artifact=artifact) | Q(base=artifact))
    blob_ids = list(stale.values_list("blob_id", flat=True))
    stale.delete()
    return blob_ids


def _store(artifact: Artifact, reading: work.Reading) -> None:
    artifact.status, artifact.error, artifact.kind, artifact.format = Status.DONE, "", reading.kind, reading.format
    artifact.reader_version = artifact.reader.reader_version
    if artifact.series_id is None:
        series, artifact.starts_series = Series.objects.get_or_create(
            project_id=artifact.run.project_id,
            kind=artifact.kind,
            name=artifact.name,
            labels_key=digest_of_json(artifact.labels),
            defaults={"labels": artifact.labels},
        )
        while series.merged_into:
            series = series.merged_into
        artifact.series = series
    artifact.save()
    StoredSummary(artifact=artifact, packed=reading.summary).save()
    artifact.measurements.all().delete()
    Measurement.objects.bulk_create(
        Measurement(
            artifact=artifact,
            position=position,
            name=printable(total.name)[:200],
            label=printable(total.label)[:200],
            unit=printable(total.unit)[:100],
            value=total.value,
        )
        for position, total in enumerate(reading.totals[:100])
    )


def _read_other_kinds(artifact: Artifact, kinds: list[str]) -> None:
    copied = ("name", "filename", "labels", "measures", "original_id")
    for kind in kinds:
        twin, is_new = artifact.run.artifacts.get_or_create(
            fingerprint=digest_of_json([artifact.fingerprint, kind]),
            defaults={"options": {**artifact.options, "kind": [kind]}}
            | {name: getattr(artifact, name) for name in copied},
        )
        if is_new:
            ReadArtifact.enqueue_for(twin)


def _carry_on(run: Run) -> None:
    """Once all files are read, those that have a companion among them are read again with it. Then the run ends."""
    if run.artifacts.filter(status__in=[Status.QUEUED, Status.RUNNING]).exists():
        return
    joining = [name for name, kind in settings.KINDS.items() if kind.companion_formats]
    lacking = [
        artifact
        for artifact in run.artifacts.filter(status=Status.DONE, kind__in=joining)
        if {companion.pk for companion in _companions_of(artifact)} - set(artifact.companions)
    ]
    for artifact in lacking:
        run.artifacts.filter(pk=artifact.pk).update(status=Status.QUEUED)
        ReadArtifact.enqueue_for(artifact)
    if not lacking:
        signals.run_ended.send(Run, run=run)
