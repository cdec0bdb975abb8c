"""`hearth backup`, `hearth restore` and `hearth verify`."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import click

from hearth.errors import HearthError
from hearth.reports import printable
from hearth.units import format_value, plural
from profiler_site.cli.site import data_option, database_errors, start_django

STANDARD_STREAM = Path("-")
FILE = click.Path(dir_okay=False, allow_dash=True, path_type=Path)


@click.command()
@click.argument("file", type=FILE)
@data_option
def backup(file: Path) -> None:
    """Write all that the server stores to FILE, or with - to standard output. It may go on serving."""
    start_django()
    from hearth.operations.backup import back_up

    if file == STANDARD_STREAM:
        if sys.stdout.isatty():
            raise HearthError("A backup is binary. Name a file, or send it down a pipe.")
        with database_errors():
            back_up(sys.stdout.buffer)
        return
    with _replacing(file) as draft, database_errors():
        back_up(draft)
    click.echo(f"Wrote {file} ({format_value(file.stat().st_size, 'bytes')}).")


@click.command()
@click.argument("file", type=FILE)
@data_option
def restore(file: Path) -> None:
    """Load a backup into a new data folder, or into the empty database at DATABASE_URL."""
    start_django()
    from hearth.accounts.models import Project
    from hearth.operations import restore as restoring
    from hearth.runs.models import Run

    with _seekable(file) as source, database_errors():
        header = restoring.restore(source)
    held = f"{plural(Project.objects.count(), 'project')} and {plural(Run.objects.count(), 'run')}"
    click.echo(f"Restored {held}, as they were at {header.made_at:%F %T} UTC.")


@click.command()
@click.argument("file", type=FILE, required=False)
@data_option
def verify(file: Path | None) -> None:
    """Test every stored file against its hash. With FILE, test that backup instead."""
    start_django()
    from hearth.operations import backup_file
    from hearth.operations import verify as verifying

    if file:
        with _seekable(file) as source:
            header = backup_file.check(source)
        click.echo(f"The backup is whole. Hearth {header.release} made it at {header.made_at:%F %T} UTC.")
        return
    count = size = 0
    with database_errors():
        damage = verifying.damage_to_database()
        for blob in verifying.stored_blobs():
            damage += verifying.damage_to(blob)
            count, size = count + 1, size + blob.size
    for line in damage:
        click.echo(printable(line))
    if damage:
        raise HearthError(f"Found damage in {plural(len(damage), 'place')}. Restore a backup, or delete those runs.")
    click.echo(f"Checked {plural(count, 'stored file')} ({format_value(size, 'bytes')}): all match their hashes.")


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """An earlier backup stays until the new one is whole and on the disk."""
    from hearth.operations.backup_file import is_backup

    if path.exists() and not path.is_file():
        raise HearthError(f"{path} is no plain file. For a pipe, give - as the name.")
    if path.exists() and path.stat().st_size:
        with path.open("rb") as earlier:
            if not is_backup(earlier):
                raise HearthError(f"{path} exists and is not a backup, so it is left alone. Choose another name.")
    if not path.parent.is_dir():
        raise HearthError(f"The folder {path.parent} does not exist.")
    with tempfile.TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as folder:
        with Path(folder, "draft").open("wb") as draft:
            yield draft
            draft.flush()
            os.fsync(draft.fileno())
        Path(draft.name).replace(path)


@contextmanager
def _seekable(path: Path) -> Iterator[IO[bytes]]:
    """A backup is read twice, to test it and to load it, so one from a pipe is spooled first."""
    from hearth.web.disk import scratch_root

    with click.open_file(path, "rb") as source:
        if source.seekable():
            yield source
            return
        with tempfile.TemporaryFile(dir=scratch_root()) as spool:
            shutil.copyfileobj(source, spool)
            yield spool
