"""Starting Django, for the commands that run on the server."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from hearth.errors import HearthError


def _use_folder(_context: click.Context, _parameter: click.Parameter, folder: Path | None) -> None:
    if folder:
        os.environ["HEARTH_DATA"] = str(folder.resolve())


data_option = click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    callback=_use_folder,
    expose_value=False,
    help="The data folder. By default HEARTH_DATA, else the platform's folder for user data.",
)


def start_django() -> None:
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "profiler_site.settings"
    # The database and the spooled uploads hold a company's source.
    os.umask(0o077)
    django.setup()


def open_database() -> None:
    """Starts Django on a database that is migrated."""
    start_django()
    from hearth.web.database import migrate

    with database_errors():
        migrate()


@contextmanager
def database_errors() -> Iterator[None]:
    from django.db import DatabaseError, connection

    from hearth.web.database import unpooled_connection

    try:
        if connection.vendor == "postgresql":
            unpooled_connection().close()
        yield
    except DatabaseError as error:
        raise HearthError(f"Cannot use the database: {str(error).splitlines()[0]}") from error
