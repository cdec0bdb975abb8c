from django.urls import path

from hearth.operations.metrics import metrics
from hearth.operations.views import jobs, retention

urlpatterns = [
    path("metrics", metrics, name="metrics"),
    path("p/<slug:slug>/retention/", retention.retention, name="retention"),
    path("p/<slug:slug>/jobs/", jobs.jobs, name="jobs"),
    path("p/<slug:slug>/jobs/retry/", jobs.retry, name="retry-jobs"),
    path("p/<slug:slug>/jobs/<int:job_id>/retry/", jobs.retry, name="retry-job"),
    path("server/jobs/", jobs.jobs, name="server-jobs"),
    path("server/jobs/retry/", jobs.retry, name="server-retry-jobs"),
    path("server/jobs/<int:job_id>/retry/", jobs.retry, name="server-retry-job"),
]
