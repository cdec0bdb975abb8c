from typing import Any

from django.apps import AppConfig
from django.core.cache import cache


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
    # Only a crash leaves an unused blob, and finding one means looking at them all.
    if cache.add("swept-blobs", True, timeout=3600):
        blobs.delete_unused()
    return_free_space()
