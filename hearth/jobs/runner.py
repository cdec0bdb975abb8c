"""A worker's share of the jobs: which it takes, and keeping their leases while they run."""

import logging
import os
import threading
import time
from collections import Counter
from collections.abc import Callable
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection
from django.utils import timezone

from hearth.errors import HearthError
from hearth.jobs import child, queue
from hearth.jobs.models import Job
from hearth.jobs.signals import housekeeping, job_ended
from hearth.web import disk
from hearth.web.database import is_outage
from hearth.web.problems import Problem, is_disk_full

logger = logging.getLogger(__name__)
# One thread is kept for other projects and one for a person who waits, so a flood of uploads holds up neither.
RESERVED_THREADS = 2
LOOK_SECONDS = 1
RENEW_SECONDS = 3
HOUSEKEEPING_SECONDS = 60
OUTAGE_DELAY = timedelta(seconds=3)
KEEP_JOBS = {Job.State.DONE: timedelta(hours=1), Job.State.FAILED: timedelta(days=30)}


class Runner:
    def __init__(self) -> None:
        self.threads = 1 + RESERVED_THREADS
        self.running: list[Job] = []
        self.interrupted: list[Job] = []  # by an outage, and not yet handed back
        self.claiming = threading.Lock()
        self.stopping = threading.Event()
        child.context.set_forkserver_preload([settings.WARM_MODULE])

    def start(self, threads: int) -> None:
        self.threads = max(threads, 1 + RESERVED_THREADS)
        _in_background(lambda: child.run_limited(os.getpid))
        _in_background(lambda: self._repeat(self._tend_leases, RENEW_SECONDS))
        _in_background(lambda: self._repeat(self._look_for_work, LOOK_SECONDS))
        _in_background(lambda: self._repeat(self.keep_house, HOUSEKEEPING_SECONDS))

    def stop(self) -> None:
        """Running jobs go back to the queue at once, with no failure counted."""
        self.stopping.set()
        jobs = list(self.running)
        child.kill_all()
        for job in jobs:
            _surviving(partial(queue.hand_back, job))

    def drain(self) -> None:
        """Runs jobs until none is left that this worker may take."""
        while job := self._claim():
            try:
                self._run(job)
            finally:
                self.running.remove(job)

    def drain_and_close(self) -> None:
        _surviving(self.drain)

    def keep_house(self) -> None:
        for state, age in KEEP_JOBS.items():
            Job.objects.filter(state=state, ended_at__lt=timezone.now() - age).delete()
        disk.delete_abandoned_scratch()
        housekeeping.send_robust(None)

    def _claim(self) -> Job | None:
        with self.claiming:
            if self.stopping.is_set() or len(self.running) >= self.threads:
                return None
            load = Counter(job.project_id for job in list(self.running) if job.priority != Job.Priority.SOMEONE_WAITS)
            per_project = self.threads - RESERVED_THREADS
            served = [project for project in load if project]
            busy = [project for project in served if load[project] >= per_project]
            if job := queue.claim(urgent_only=load.total() > per_project, busy_projects=busy, served_projects=served):
                self.running.append(job)
            return job

    def _run(self, job: Job) -> None:
        start, outcome = time.perf_counter(), "done"
        try:
            queue.task_of(job).run()
            queue.complete(job)
        except queue.LeaseLost:
            outcome = "lost"
        except HearthError as error:
            outcome = "failed"
            if isinstance(error, child.ReaderFault):
                logger.error("reader fault", extra={"job": job.pk, "traceback": error.trace})
            may_pass = isinstance(error, Problem) and error.retry_after > 0
            queue.fail(job, str(error), for_good=not may_pass)
        except Exception as error:
            outcome = self._after_accident(job, error)
        task, seconds = job.task.rpartition(".")[2], time.perf_counter() - start
        logger.info("job", extra={"job": job.pk, "task": task, "outcome": outcome, "ms": round(1000 * seconds)})
        job_ended.send_robust(None, task=task, outcome=outcome, seconds=seconds)

    def _after_accident(self, job: Job, error: Exception) -> str:
        if self.stopping.is_set():
            queue.hand_back(job)
            return "handed back"
        if is_outage(error) or is_disk_full(error):
            logger.warning("job interrupted", extra={"job": job.pk, "error": str(error)})
            connection.close_if_unusable_or_obsolete()
            self.interrupted.append(job)
            return "handed back"
        logger.warning("job crashed", extra={"job": job.pk}, exc_info=not isinstance(error, child.ChildDied))
        queue.fail(job, str(error) or type(error).__name__, for_good=False)
        return "crashed"

    def _tend_leases(self) -> None:
        """Its own come first, so that after an outage a worker does not take itself for dead."""
        for job in list(self.running):
            queue.renew(job)
        for job in list(self.interrupted):
            queue.hand_back(job, OUTAGE_DELAY)
            self.interrupted.remove(job)
        queue.recover_abandoned()

    def _look_for_work(self) -> None:
        """Finds what no message announced: the broker may be down or wiped, and a retry comes due by itself."""
        if len(self.running) < self.threads and queue.due_jobs().exists():
            _in_background(self.drain)

    def _repeat(self, step: Callable[[], None], seconds: float) -> None:
        while not self.stopping.is_set():
            _surviving(step)
            self.stopping.wait(seconds)


def _surviving(step: Callable[[], object]) -> None:
    """A worker outlives its database's restart: what a step left undone, the leases bring back."""
    try:
        step()
    except (OperationalError, InterfaceError) as error:
        logger.warning("database unavailable", extra={"error": str(error)})
    except Exception:
        logger.exception("worker step failed")
    finally:
        connection.close_if_unusable_or_obsolete()


def _in_background(step: Callable[[], object]) -> None:
    def run() -> None:
        _surviving(step)
        connection.close()  # SQLite's would stay open, one for each thread that ever ran

    threading.Thread(target=run, daemon=True).start()


runner = Runner()
