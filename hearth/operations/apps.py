from importlib import import_module
from typing import Any

from django.apps import AppConfig
from django.conf import settings


class OperationsConfig(AppConfig):
    name = "hearth.operations"

    def ready(self) -> None:
        from hearth.jobs.signals import housekeeping, job_ended
        from hearth.operations import retention, tallies

        housekeeping.connect(retention.queue_due_rules)
        housekeeping.connect(clear_expired_sessions)
        job_ended.connect(tallies.count_job)


def clear_expired_sessions(**_: Any) -> None:
    import_module(settings.SESSION_ENGINE).SessionStore.clear_expired()
