"""Views, exports and reports on demand: a worker makes each once, and the web process waits for it."""

import time
from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path

import msgspec
from django.db.models import Sum
from django.utils import timezone

from hearth import limits, work
from hearth.errors import BadRequest
from hearth.jobs.child import run_limited
from hearth.jobs.models import UNFINISHED, Job
from hearth.jobs.queue import Priority, Task
from hearth.options import Options
from hearth.reports import Report
from hearth.runs import blobs
from hearth.runs.models import Artifact, Blob, Rendering
from hearth.runs.subjects import Subject
from hearth.web.database import release_connection
from hearth.web.disk import scratch_folder
from hearth.web.problems import Problem
from hearth.work import Wanted

WAIT_SECONDS = 60.0
KEEP_ERRORS = timedelta(minutes=10)
EVICTIONS_AT_ONCE = 500


def obtain(subject: Subject, wanted: Wanted, options: Options, wait: float = WAIT_SECONDS) -> Blob:
    subject.require_ready()
    cached = Rendering.objects.filter(key=subject.key(wanted, options)).select_related("blob")
    if not (rendering := cached.first()):
        Render.enqueue_for(subject, wanted, options)
        rendering = next(filter(None, (cached.first() for _ in polling(wait))), None)
    if rendering is None:
        raise Problem(503, "A worker is still drawing this. Ask again shortly.", retry_after=1)
    if rendering.blob is None:
        raise Problem(rendering.error_status or 422, rendering.error)
    return rendering.blob


def report_of(subject: Subject, wait: float = WAIT_SECONDS) -> Report:
    return msgspec.json.decode(blobs.read(obtain(subject, Wanted("report"), Options(), wait)), type=Report)


def stored_headlines(artifacts: Sequence[Artifact]) -> dict[int, str]:
    """By artifact id, for those whose report is at hand. It starts no job."""
    keys = [Subject(artifact).key(Wanted("report"), Options()) for artifact in artifacts]
    blob_of = dict(Rendering.objects.filter(key__in=keys, blob__isnull=False).values_list("artifact", "blob"))
    reports = blobs.read_small(blob_of.values())
    return {pk: msgspec.json.decode(reports[blob_id], type=Report).headline for pk, blob_id in blob_of.items()}


def polling(seconds: float) -> Iterator[None]:
    """Yields at once, and then after ever longer pauses until the time is up."""
    start = time.monotonic()
    yield
    while (waited := time.monotonic() - start) < seconds:
        pause(min(0.01 + waited / 20, 0.5))
        yield


def pause(seconds: float) -> None:
    release_connection()
    time.sleep(seconds)


def evict() -> None:
    """Keeps the cache under its limit, and forgets errors, whose cause may have passed."""
    Rendering.objects.filter(blob=None, cached_at__lt=timezone.now() - KEEP_ERRORS).delete()
    cached = Rendering.objects.filter(cached_at__isnull=False, blob__isnull=False)
    excess = (cached.aggregate(size=Sum("blob__stored_size"))["size"] or 0) - limits.CACHE_BYTES.value
    for pk, blob_id, size in cached.order_by("cached_at").values_list("pk", "blob", "blob__stored_size")[
        :EVICTIONS_AT_ONCE
    ]:
        if excess <= 0:
            break
        Rendering.objects.filter(pk=pk).delete()
        blobs.delete_unused([blob_id])
        excess -= size


class Render(Task):
    @classmethod
    def enqueue_for(cls, subject: Subject, wanted: Wanted, options: Options) -> None:
        project_id = subject.head.run.project_id
        waiting = Job.objects.filter(UNFINISHED, priority=Priority.SOMEONE_WAITS, project_id=project_id)
        if waiting.count() >= limits.WAITING_DRAWINGS.value:
            raise Problem(429, str(limits.WAITING_DRAWINGS.exceeded()), retry_after=5)
        # One job makes all of a page's first picture, so that a diff is computed once.
        together = work.OPENING if wanted in work.OPENING and not options.values else [wanted]
        sides = [side.pk for side in subject.sides]
        title = f"Draw {subject}"
        cls.enqueue(project_id, title, Priority.SOMEONE_WAITS, sides=sides, wanted=together, options=options.values)

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.wanted = [Wanted(*each) for each in job.arguments["wanted"]]
        self.options = Options(job.arguments["options"])
        found = Artifact.objects.select_related("parsed").in_bulk(job.arguments["sides"])
        sides = [found[pk] for pk in job.arguments["sides"] if pk in found]
        self.subject = Subject(*reversed(sides)) if len(sides) == len(job.arguments["sides"]) else None

    def run(self) -> None:
        if self.subject is None or self.job.project_id is None:
            return
        try:
            results = self._render(self.subject)
        except BadRequest as error:
            with self.finishing():
                self._store_error(400, str(error))
            return
        staged = {wanted: blobs.stage(self.job.project_id, content) for wanted, content in results.items()}
        with self.finishing():
            for wanted, content in staged.items():
                self._store(wanted, blob=content.commit())

    def give_up(self, error: str) -> None:
        self._store_error(422, error)

    def retried(self) -> None:
        if self.subject:
            keys = [self.subject.key(wanted, self.options) for wanted in self.wanted]
            Rendering.objects.filter(key__in=keys, blob=None).delete()

    def _render(self, subject: Subject) -> dict[Wanted, bytes]:
        kind = subject.head.reader
        options = Options(subject.head.options).with_values(**self.options.values)
        needing_original = (option.name for option in kind.options if option.reading and not option.picks)
        reads_anew = self.wanted[0].call != "view" and any(map(self.options.all, needing_original))
        kept, wanted = b"", self.wanted
        if subject.base and isinstance(kind, work.KeepsDiffs) and not reads_anew:
            earlier = Rendering.objects.filter(key=subject.key(work.KEPT, Options())).select_related("blob").first()
            kept = blobs.read(earlier.blob) if earlier and earlier.blob else b""
            wanted = wanted if kept or self.options.values else [*wanted, work.KEPT]
        with scratch_folder() as folder:
            sides = [
                blobs.read(side.parsed)
                if side.parsed and not reads_anew
                else work.Original(blobs.save_compressed(side.original, Path(folder, side.public_id)), side.filename)
                for side in subject.sides
            ]
            return run_limited(work.render, kind, sides, wanted, options, kept)

    def _store_error(self, status: int, error: str) -> None:
        for wanted in self.wanted:
            self._store(wanted, error=error.replace("\0", ""), error_status=status)

    def _store(self, wanted: Wanted, **fields: object) -> None:
        if self.subject:
            fields |= {"artifact": self.subject.head, "base": self.subject.base, "cached_at": timezone.now()}
            Rendering.objects.get_or_create(key=self.subject.key(wanted, self.options), defaults=fields)
