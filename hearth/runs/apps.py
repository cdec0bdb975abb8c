from typing import Any

from django.apps import AppConfig


class RunsConfig(AppConfig):
    name = "hearth.runs"

    def ready(self) -> None:
        from hearth.jobs.signals import housekeeping

        housekeeping.connect(tidy_storage)


def tidy_storage(**_: Any) -> None:
    from hearth.runs import blobs, reading, renderings
    from hearth.web.database import return_free_space

    reading.reread_outdated()
    renderings.evict()
    blobs.delete_unused()
    return_free_space()
