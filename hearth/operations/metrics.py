"""/metrics, for Prometheus. Every figure comes from the database, so all web servers give the same answer."""

import json
import shutil
from collections.abc import Iterator

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db.models import Count, Sum
from django.http import Http404, HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe
from prometheus_client import Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from prometheus_client.registry import Collector
from prometheus_client.samples import Sample

from hearth.accounts.models import Project
from hearth.jobs import queue
from hearth.jobs.models import Job
from hearth.operations.models import Tally
from hearth.operations.tallies import counters
from hearth.runs.models import Blob, Run
from hearth.web.problems import Problem, problem_response

TALLIED = (
    ("hearth_requests", "Requests that were answered.", "counter"),
    ("hearth_request_seconds", "Time until a response began.", "histogram"),
    ("hearth_job_attempts", "Attempts at jobs, by how they ended.", "counter"),
    ("hearth_job_seconds", "Time of one attempt at a job.", "histogram"),
)


@login_not_required
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        raise Http404
    if not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {settings.METRICS_TOKEN}"):
        response = problem_response(request, Problem(401, "Send HEARTH_METRICS_TOKEN as a bearer token."))
        response["WWW-Authenticate"] = "Bearer"
        return response
    counters.flush()
    return HttpResponse(generate_latest(Figures()), content_type=CONTENT_TYPE_PLAIN_0_0_4)


class Figures(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _tallied()
        yield from _of_jobs()
        yield from _of_storage()


def _tallied() -> Iterator[Metric]:
    samples = [Sample(**json.loads(tally.sample), value=tally.value) for tally in Tally.objects.all()]
    # The format wants a histogram's buckets together, and rising.
    samples.sort(key=lambda each: (sorted((each.labels | {"le": ""}).items()), float(each.labels.get("le", "inf"))))
    for family in (Metric(*description) for description in TALLIED):
        family.samples = [sample for sample in samples if sample.name.rpartition("_")[0] == family.name]
        yield family


def _of_jobs() -> Iterator[Metric]:
    jobs = GaugeMetricFamily("hearth_jobs", "Jobs in each state. Failed ones stay for 30 days.", labels=["state"])
    for state in (Job.State.QUEUED, Job.State.RUNNING, Job.State.FAILED):
        jobs.add_metric([state.value], Job.objects.filter(state=state).count())
    yield jobs
    since = queue.waiting_since()
    waited = (timezone.now() - since).total_seconds() if since else 0
    yield GaugeMetricFamily("hearth_queue_wait_seconds", "How long the oldest job that is due has waited.", waited)


def _of_storage() -> Iterator[Metric]:
    slugs = dict(Project.objects.values_list("pk", "slug"))
    for name, meaning, rows, total in (
        ("hearth_runs", "Runs that are stored.", Run.objects, Count("pk")),
        ("hearth_stored_bytes", "Files, parsed forms and drawings, compressed.", Blob.objects, Sum("stored_size")),
    ):
        family = GaugeMetricFamily(name, meaning, labels=["project"])
        by_project = dict(rows.order_by().values_list("project").annotate(total=total))
        for project_id, slug in slugs.items():
            family.add_metric([slug], by_project.get(project_id, 0))
        yield family
    free = shutil.disk_usage(settings.DATA_FOLDER).free
    yield GaugeMetricFamily("hearth_disk_free_bytes", "Free space in this web server's data folder.", free)
