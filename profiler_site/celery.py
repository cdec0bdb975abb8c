"""The Celery app. Its one message says "take the next job"; `hearth.jobs` decides which."""

import os
from typing import Any

from celery import Celery, signals
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "profiler_site.settings")
QUEUE_FOLDER = settings.DATA_FOLDER / "queue"

# No fixups: Celery's Django support would close the pool of connections around every task.
app = Celery("hearth", fixups=[])
app.conf.update(
    task_default_queue="hearth",
    task_ignore_result=True,
    task_publish_retry=False,
    worker_pool="threads",
    worker_prefetch_multiplier=0,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    broker_connection_max_retries=None,
)
if settings.REDIS_URL:
    app.conf.update(broker_url=settings.REDIS_URL)
    app.conf.broker_transport_options = {"socket_timeout": 1, "socket_connect_timeout": 1, "max_retries": 0}
else:
    QUEUE_FOLDER.mkdir(exist_ok=True)
    app.conf.update(broker_url="filesystem://localhost", broker_transport="profiler_site.broker:Transport")
    app.conf.broker_transport_options = {
        "data_folder_in": str(QUEUE_FOLDER),
        "data_folder_out": str(QUEUE_FOLDER),
        "control_folder": str(settings.DATA_FOLDER / "queue-control"),
        "polling_interval": 0.02,
    }


@app.task(name="hearth.take_next_job")
def take_next_job() -> None:
    from hearth.jobs.runner import runner

    runner.drain_and_close()


def wake_worker() -> None:
    take_next_job.delay()


@signals.setup_logging.connect
def keep_django_logging(**_: Any) -> None:
    """With a receiver here, Celery leaves logging as the settings made it."""


@signals.worker_init.connect
def start_runner(sender: Any, **_: Any) -> None:
    import django

    django.setup()
    from hearth.jobs.runner import runner

    if not settings.REDIS_URL:
        # One message that a crash left empty would stop the worker, and the job table knows what is waiting.
        for message in QUEUE_FOLDER.iterdir():
            message.unlink(missing_ok=True)
    runner.start(threads=sender.concurrency)


@signals.worker_shutting_down.connect
def stop_runner(**_: Any) -> None:
    from hearth.jobs.runner import runner

    runner.stop()
