"""How the apps above this one follow runs. Each signal is sent inside the transaction that makes the change."""

from django.dispatch import Signal

artifact_read = Signal()  # artifact, summary (packed): it was read, for the first time or again
run_ended = Signal()  # run: no artifact of it is waiting any more; it is sent again when more files join
