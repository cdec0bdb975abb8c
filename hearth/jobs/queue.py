"""A job's life in the table. Every step is a conditional UPDATE, so a job ends once however many workers race."""

import logging
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any, ClassVar

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Least
from django.utils import timezone
from django.utils.module_loading import import_string

from hearth.accounts.secrets import digest_of_json
from hearth.errors import HearthError
from hearth.jobs.models import UNFINISHED, Job
from hearth.reports import printable
from hearth.web.database import is_outage

logger = logging.getLogger(__name__)
State, Priority = Job.State, Job.Priority
LEASE = timedelta(seconds=15)
BROKER_REST_SECONDS = 10
broker_rests_until = 0.0


class LeaseLost(Exception):
    """The job was given to another worker, or deleted, while this one ran it."""


class Task:
    """A kind of job. `run` may be started more than once, so it stores its result inside `finishing()`.

    A HearthError from `run` fails the job at once. Any other error is tried again, up to `attempts` times.
    """

    attempts: ClassVar[int] = 3

    def __init__(self, job: Job) -> None:
        self.job = job

    @classmethod
    def enqueue(
        cls,
        project_id: int | None,
        title: str,
        priority: int = Priority.NORMAL,
        *,
        rerun: bool = False,
        **arguments: Any,
    ) -> None:
        """The same job, if unfinished, is only made more urgent. With `rerun`, one that has started does not count."""
        task = f"{cls.__module__}.{cls.__qualname__}"
        key = digest_of_json([task, arguments])
        same = Job.objects.filter(UNFINISHED, key=key)
        # The update also locks the waiting job, so that it cannot start before the caller's changes are committed.
        if same.filter(state=State.QUEUED).update(priority=Least("priority", int(priority))):
            return
        if not rerun and same.exists():
            return
        title = printable(title)[:300]
        Job.objects.create(
            task=task, arguments=arguments, key=key, project_id=project_id, title=title, priority=priority
        )
        transaction.on_commit(wake_worker)

    def run(self) -> None:
        raise HearthError("This release of Hearth does not know this kind of job.")

    def give_up(self, error: str) -> None:
        """Called in the transaction that fails the job for good."""

    def retried(self) -> None:
        """Called in the transaction that queues a failed job again."""

    def delay_after(self, failures: int) -> timedelta:
        return timedelta(seconds=failures - 1)

    @contextmanager
    def finishing(self) -> Iterator[None]:
        with transaction.atomic():
            if not _held(self.job).update(state=State.DONE, error="", ended_at=timezone.now()):
                raise LeaseLost
            yield


def task_of(job: Job) -> Task:
    try:
        task_class: type[Task] = import_string(job.task)
    except ImportError:
        task_class = Task
    return task_class(job)


def wake_worker() -> None:
    """Workers also look at the table every second or two, so a broker that is down only costs that wait."""
    global broker_rests_until
    if time.monotonic() < broker_rests_until:
        return
    try:
        import_string(settings.WAKE_WORKER)()
    except Exception as error:
        broker_rests_until = time.monotonic() + BROKER_REST_SECONDS
        logger.warning("broker unavailable", extra={"error": str(error)})


def due_jobs() -> QuerySet[Job]:
    return Job.objects.filter(state=State.QUEUED, due_at__lte=timezone.now())


def waiting_since() -> datetime | None:
    return due_jobs().order_by("due_at").values_list("due_at", flat=True).first()


def claim(*, urgent_only: bool, busy_projects: Collection[int], served_projects: Collection[int] = ()) -> Job | None:
    """The next job. A busy project gets only those that someone waits for, and one that is served goes last."""
    urgent = Q(priority=Priority.SOMEONE_WAITS)
    allowed = due_jobs().filter(urgent if urgent_only else urgent | ~Q(project_id__in=busy_projects))
    while job := allowed.order_by("priority", "id").first():
        if job.project_id in served_projects:
            unserved = allowed.filter(priority=job.priority).exclude(project_id__in=served_projects)
            job = unserved.order_by("id").first() or job
        unclaimed = Job.objects.filter(pk=job.pk, state=State.QUEUED, attempt=job.attempt)
        if unclaimed.update(state=State.RUNNING, attempt=job.attempt + 1, due_at=timezone.now() + LEASE):
            job.attempt += 1
            return job
    return None


def renew(job: Job) -> None:
    _held(job).update(due_at=timezone.now() + LEASE)


def complete(job: Job) -> None:
    _held(job).update(state=State.DONE, error="", ended_at=timezone.now())


def hand_back(job: Job, delay: timedelta = timedelta()) -> None:
    """Through no fault of the job's, so it counts as no failure."""
    _held(job).update(state=State.QUEUED, due_at=timezone.now() + delay)


@transaction.atomic
def fail(job: Job, error: str, *, for_good: bool, lease_before: datetime | None = None) -> None:
    task, failures, now = task_of(job), job.failures + 1, timezone.now()
    held = _held(job).filter(due_at__lt=lease_before) if lease_before else _held(job)
    error = "\n".join(map(printable, error[:2000].splitlines()))
    if not for_good and failures < task.attempts:
        held.update(state=State.QUEUED, failures=failures, error=error, due_at=now + task.delay_after(failures))
        return
    error = error if for_good else f"{error} It was tried {failures} times."
    if held.update(state=State.FAILED, failures=F("failures") + 1, error=error, ended_at=now):
        try:
            with transaction.atomic():
                task.give_up(error)
        except Exception as fault:
            if is_outage(fault):
                raise
            # Undoing the failure as well would have the job fail again, for ever.
            logger.exception("giving up failed", extra={"job": job.pk})


def recover_abandoned() -> None:
    now = timezone.now()
    for job in Job.objects.filter(state=State.RUNNING, due_at__lt=now):
        logger.warning("job abandoned", extra={"job": job.pk})
        fail(job, "The worker died while it ran this.", for_good=False, lease_before=now)


@transaction.atomic
def retry(job: Job) -> bool:
    """False if the job has not failed, as after a second click."""
    failed = Job.objects.filter(pk=job.pk, state=State.FAILED)
    if not failed.update(state=State.QUEUED, failures=0, error="", due_at=timezone.now(), ended_at=None):
        return False
    task_of(job).retried()
    transaction.on_commit(wake_worker)
    return True


def _held(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, state=State.RUNNING, attempt=job.attempt)
