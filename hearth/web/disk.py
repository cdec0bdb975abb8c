"""The data folder's disk: scratch space on it, and the last part of it, which no upload gets."""

import errno
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings

from hearth import limits

# On a disk that is quite full, SQLite can neither finish the jobs that it has nor delete anything.
RESERVE_BYTES = 256 * limits.MIB
RESERVE_SHARE = 0.1
SCRATCH_GRACE_SECONDS = 3600


def require_room(size: int) -> None:
    disk = shutil.disk_usage(settings.DATA_FOLDER)
    if disk.free - size < min(RESERVE_BYTES, RESERVE_SHARE * disk.total):
        raise OSError(errno.ENOSPC, "No space left on device")


def scratch_root() -> Path:
    """Not the system's temporary folder, which is often memory."""
    root: Path = settings.DATA_FOLDER / "scratch"
    root.mkdir(exist_ok=True)
    return root


@contextmanager
def scratch_folder() -> Iterator[str]:
    with tempfile.TemporaryDirectory(dir=scratch_root()) as folder:
        yield folder


def delete_abandoned_scratch() -> None:
    """What a killed worker left, known by being older than any job can be."""
    oldest = time.time() - limits.JOB_SECONDS.value - SCRATCH_GRACE_SECONDS
    for folder in scratch_root().iterdir():
        with suppress(FileNotFoundError):
            if folder.stat().st_mtime < oldest:
                shutil.rmtree(folder, ignore_errors=True)
