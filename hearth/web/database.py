"""Where SQLite and PostgreSQL need different care."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor


def release_connection() -> None:
    """Hands a pooled connection back before a long wait, so that slow clients cannot use up the pool."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()


def migrate() -> None:
    """Safe to call from many processes at once: they take turns, and all but the first find nothing to do."""
    with _migration_lock():
        if connection.vendor == "sqlite":
            # Both stay with the file. auto_vacuum only takes on an empty file that is not yet in WAL mode.
            connection.cursor().execute("PRAGMA auto_vacuum=INCREMENTAL").execute("PRAGMA journal_mode=WAL").close()
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)
        call_command("createcachetable", verbosity=0)


@contextmanager
def _migration_lock() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with (settings.DATA_FOLDER / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
        return
    # Outside the pool, which would hide why a database cannot be reached behind a timeout.
    with connection.wrap_database_errors, connection.Database.connect(**connection.get_connection_params()) as lock:
        lock.execute("SELECT pg_advisory_xact_lock(hashtext('hearth migrations'))")
        yield


def return_free_space() -> None:
    """SQLite keeps freed pages until it is told otherwise. PostgreSQL's autovacuum needs no telling."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    with connection.cursor() as cursor:
        free_pages = cursor.execute("PRAGMA freelist_count").fetchone()[0]
        # In steps, so that uploads get the write lock in between.
        for _ in range(0, free_pages, 4096):
            connection.connection.executescript("PRAGMA incremental_vacuum(4096)")
        cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")
