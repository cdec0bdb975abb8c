"""Imported once by a worker's fork server, so that each job starts with its readers loaded and compiled."""

import gc

import hearth.jobs.child
import hearth.work  # noqa: F401
from profiler_site.kinds import KINDS

for kind in KINDS:
    kind.warm_up()
# Otherwise each child's first collection touches, and so copies, all that was imported.
gc.freeze()
