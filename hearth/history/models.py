from functools import cached_property

import msgspec
from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from hearth.accounts.models import Project
from hearth.checks.verdict import SeriesVerdict, Verdict
from hearth.runs.models import Artifact, Run, Series


class Point(models.Model):
    """An artifact's place in its series, with what charts need. One index finds a window of history at any size."""

    artifact = models.OneToOneField(Artifact, models.CASCADE, primary_key=True, related_name="point")
    series = models.ForeignKey(Series, models.CASCADE, related_name="points", db_index=False)
    run = models.ForeignKey(Run, models.CASCADE, related_name="points")
    branch = models.CharField(max_length=255)
    is_pull_request = models.BooleanField()
    time = models.DateTimeField()
    is_scanned = models.BooleanField(default=False)  # for steps
    totals = models.JSONField()  # as `Total`s: the summary's, then the measures
    digest = models.BinaryField()  # a packed Summary of the heaviest rows

    class Meta:
        indexes = [
            models.Index(fields=["series", "branch", "time", "artifact"]),
            models.Index(fields=["series", "artifact"]),
        ]


class RowSlice(models.Model):
    """The rows of a large summary whose names hash to one number, so that one row's history opens little of each."""

    point = models.ForeignKey(Point, models.CASCADE, related_name="slices", db_index=False)
    number = models.SmallIntegerField()
    packed = models.BinaryField()  # a Summary

    class Meta:
        constraints = [models.UniqueConstraint(fields=["point", "number"], name="one_slice_per_number")]


class Check(models.Model):
    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="stored_check")
    key = models.CharField(max_length=64)  # of all that the verdict rests on: once that changes, it is made again
    content = models.JSONField()

    @property
    def verdict(self) -> Verdict:
        return msgspec.convert(self.content, Verdict)


class Alert(models.Model):
    """A step for the worse between two artifacts of a series."""

    class State(models.TextChoices):
        OPEN = "open"
        ACCEPTED = "accepted"
        DISMISSED = "dismissed"

    series = models.ForeignKey(Series, models.CASCADE, related_name="alerts")
    base = models.ForeignKey(Artifact, models.CASCADE, related_name="alerts_after")
    head = models.ForeignKey(Artifact, models.CASCADE, related_name="alerts")
    content = models.JSONField()
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    decided_by = models.CharField(max_length=300, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["head"], name="one_alert_per_step")]

    @classmethod
    def of(cls, project: Project) -> models.QuerySet["Alert"]:
        alerts = cls.objects.filter(series__project=project).select_related("series", "base__run", "head__run")
        return alerts.defer("base__run__ancestors", "head__run__ancestors").order_by("-head__run__time", "-pk")

    @cached_property
    def verdict(self) -> SeriesVerdict:
        return msgspec.convert(self.content, SeriesVerdict)

    @property
    def cause(self) -> tuple[str, ...]:
        """The same for the alerts that one regression raises in several series, such as one for each machine."""
        blamed = [culprit.name for culprit in self.verdict.culprits]
        grown = [total.name for total in self.verdict.totals if total.outcome == "regressed"]
        return (self.head.run.commit or self.head.run.public_id, self.series.kind, *(blamed or grown)[:1])


class Policy(models.Model):
    """A project's budgets and webhook."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="policy")
    budgets = models.JSONField(default=dict)  # by kind, then total: those that differ from the kind's own
    webhook_url = models.URLField(max_length=1000, blank=True)
    webhook_secret = models.CharField(max_length=100, blank=True)
    last_delivery = models.TextField(blank=True)

    @classmethod
    def of(cls, project: Project) -> "Policy":
        return cls.objects.filter(project=project).first() or cls(project=project)

    def budgets_for(self, kind: str) -> dict[str, float]:
        return {**settings.KINDS[kind].budgets, **self.budgets.get(kind, {})}


def series_url(series: Series) -> str:
    return reverse("series", args=[series.project.slug, series.pk])
