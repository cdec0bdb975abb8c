from django.db import models
from django.db.models import Q
from django.utils import timezone

from hearth.accounts.models import Project


class Job(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    class Priority(models.IntegerChoices):
        SOMEONE_WAITS = 0
        NORMAL = 1
        BACKGROUND = 2

    task = models.CharField(max_length=200)  # the import path of a `queue.Task`
    arguments = models.JSONField()
    key = models.CharField(max_length=64)  # of task and arguments
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="jobs")
    title = models.CharField(max_length=300)
    priority = models.SmallIntegerField(choices=Priority)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    attempt = models.IntegerField(default=0)  # only ever rises, so a worker that lost its lease cannot finish
    failures = models.IntegerField(default=0)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now)  # queued: when it may start; running: when its lease ends
    ended_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["state", "priority", "id"]), models.Index(fields=["key"])]


UNFINISHED = Q(state__in=[Job.State.QUEUED, Job.State.RUNNING])
