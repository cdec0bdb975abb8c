from collections.abc import Mapping

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from hearth.accounts.models import Project
from hearth.accounts.secrets import new_public_id
from hearth.kinds import Kind


def labels_text(labels: Mapping[str, str]) -> str:
    return ", ".join(f"{name}={value}" for name, value in sorted(labels.items()))


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


class Blob(models.Model):
    """Only `hearth.runs.blobs` touches blobs and chunks."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="blobs")
    sha256 = models.CharField(max_length=64, null=True)  # noqa: DJ001  None while chunks are added or removed
    size = models.BigIntegerField()
    stored_size = models.BigIntegerField(default=0)
    held_until = models.DateTimeField(null=True, db_index=True)  # nothing may point here yet; leave it until then

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "sha256"], name="one_copy_per_project")]


class Chunk(models.Model):
    blob = models.ForeignKey(Blob, models.CASCADE, related_name="chunks", db_index=False)
    position = models.IntegerField()
    content = models.BinaryField()  # one zstd frame

    class Meta:
        constraints = [models.UniqueConstraint(fields=["blob", "position"], name="one_chunk_per_position")]


class Run(models.Model):
    """One CI build."""

    public_id = models.CharField(max_length=16, unique=True, default=new_public_id)
    project = models.ForeignKey(Project, models.CASCADE, related_name="runs", db_index=False)
    key = models.CharField(max_length=255, blank=True)
    commit = models.CharField(max_length=100, blank=True)
    ancestors = models.JSONField(default=list)  # nearest first
    branch = models.CharField(max_length=255)
    pull_request = models.CharField(max_length=255, blank=True)
    base = models.CharField(max_length=100, blank=True)
    time = models.DateTimeField()
    labels = models.JSONField(default=dict)  # of the first upload; each artifact has its own
    is_excluded = models.BooleanField(default=False)  # from baselines
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "key"], condition=~models.Q(key=""), name="one_run_per_key")
        ]
        indexes = [
            models.Index(fields=["project", "time", "id"]),
            models.Index(fields=["project", "branch", "time", "id"]),
            models.Index(fields=["project", "commit"]),
        ]

    def __str__(self) -> str:
        return f"{self.short_commit or 'run ' + self.public_id[:6]} on {self.branch}"

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.public_id])

    @property
    def short_commit(self) -> str:
        return self.commit[:8] if len(self.commit) >= 20 else self.commit

    @property
    def status(self) -> str:
        """Prefetch `artifacts` for a list of runs."""
        states = {artifact.status for artifact in self.artifacts.all()}
        if states <= {Status.DONE, Status.FAILED}:
            return Status.FAILED if Status.FAILED in states else Status.DONE
        return Status.QUEUED if states == {Status.QUEUED} else Status.RUNNING

    @property
    def has_ended(self) -> bool:
        return self.status in (Status.DONE, Status.FAILED)


class Series(models.Model):
    """What is comparable: the artifacts of one project, kind, name and set of labels."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="series")
    kind = models.CharField(max_length=20)
    name = models.CharField(max_length=200)
    labels = models.JSONField(default=dict)
    labels_key = models.CharField(max_length=64)  # a digest, as JSON cannot be unique on every database
    # Set on a series that was renamed or merged: uploads under its name go there.
    merged_into = models.ForeignKey("self", models.CASCADE, null=True, related_name="aliases")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name", "labels_key", "kind"], name="one_series")]

    def __str__(self) -> str:
        return f"{self.name} ({labels_text(self.labels)})" if self.labels else self.name

    @property
    def is_exact(self) -> bool:
        """Whether the same code always gives the same values, so that budgets apply in place of a test."""
        return bool(settings.KINDS[self.kind].budgets)


class Artifact(models.Model):
    """One file of a run, read as one kind. All but the original derives from it, and can be made again."""

    public_id = models.CharField(max_length=16, unique=True, default=new_public_id)
    run = models.ForeignKey(Run, models.CASCADE, related_name="artifacts", db_index=False)
    name = models.CharField(max_length=200)
    filename = models.CharField(max_length=255)
    labels = models.JSONField(default=dict)
    measures = models.JSONField(default=dict)  # sent with the upload, such as {"cpu_seconds": 1.2}
    options = models.JSONField(default=dict)  # how to read it, as `Options.values`
    fingerprint = models.CharField(max_length=64)  # of bytes, name, labels and options: a resent file adds nothing
    original = models.ForeignKey(Blob, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    error = models.TextField(blank=True)
    kind = models.CharField(max_length=20, blank=True)  # this and all below are empty until a worker has read it
    format = models.CharField(max_length=40, blank=True)
    reader_version = models.IntegerField(default=0)
    series = models.ForeignKey(Series, models.RESTRICT, null=True, related_name="artifacts")
    starts_series = models.BooleanField(default=False)
    parsed = models.ForeignKey(Blob, models.PROTECT, null=True, related_name="+")
    companions = models.JSONField(default=list)  # ids of the run's other artifacts that it was read with

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["run", "fingerprint"], name="one_copy_per_run")]
        indexes = [models.Index(fields=["kind", "reader_version"]), models.Index(fields=["series", "id"])]

    def get_absolute_url(self) -> str:
        return reverse("artifact", args=[self.public_id])

    @property
    def reader(self) -> Kind:
        return settings.KINDS[self.kind]  # type: ignore[no-any-return,unused-ignore]

    @property
    def has_ended(self) -> bool:
        return self.status in (Status.DONE, Status.FAILED)


class Measurement(models.Model):
    """One of `Summary.totals`. Position 0 is the headline."""

    artifact = models.ForeignKey(Artifact, models.CASCADE, related_name="measurements", db_index=False)
    position = models.SmallIntegerField()
    name = models.CharField(max_length=200)
    label = models.CharField(max_length=200)
    unit = models.CharField(max_length=100)
    value = models.FloatField()

    class Meta:
        ordering = ["artifact_id", "position"]
        constraints = [models.UniqueConstraint(fields=["artifact", "position"], name="one_total_per_position")]


class StoredSummary(models.Model):
    artifact = models.OneToOneField(Artifact, models.CASCADE, primary_key=True, related_name="summary")
    packed = models.BinaryField()  # `hearth.summary.Summary.pack()`


class Rendering(models.Model):
    """A cached view, export or report of an artifact or a diff; or why there is none."""

    key = models.CharField(max_length=64, unique=True)
    artifact = models.ForeignKey(Artifact, models.CASCADE, related_name="renderings")
    base = models.ForeignKey(Artifact, models.CASCADE, null=True, related_name="+")
    blob = models.ForeignKey(Blob, models.PROTECT, null=True, related_name="+")
    error = models.TextField(blank=True)
    error_status = models.SmallIntegerField(null=True)
    # None for an artifact's first picture, which is kept. All else may be evicted, the oldest first.
    cached_at = models.DateTimeField(null=True, db_index=True)
