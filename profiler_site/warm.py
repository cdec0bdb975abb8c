"""Imported once by a worker's fork server, so that each job starts with its readers loaded and compiled."""

import gc

import hearth.jobs.child
import hearth.work  # noqa: F401
import profiler_site.cli  # noqa: F401  Each child imports the `hearth` script again.
from hearth import memory
from profiler_site.kinds import KINDS

for kind in KINDS:
    kind.warm_up()
# Otherwise each child's first collection touches, and so copies, all that was imported.
gc.freeze()
memory.tune_for_one_job()
