"""Where SQLite and PostgreSQL need different care."""

import fcntl
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import Q, QuerySet

from hearth.errors import HearthError

PASSING_SQLITE_ERRORS = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN")
# A lost connection, a read-only standby, a deadlock, a lack of resources, a shutdown.
PASSING_POSTGRESQL_ERRORS = ("08", "25", "40", "53", "57P")
SUBQUERIES_AT_ONCE = 200  # SQLite refuses a union of more than 500


def in_any(slices: Sequence[QuerySet[Any]]) -> Iterator[Q]:
    """Conditions that together match the rows of all the slices, each of which stays on its own index."""
    for start in range(0, len(slices), SUBQUERIES_AT_ONCE):
        # With OR, PostgreSQL would scan the whole table. SQLite takes a LIMIT in a union only inside a subquery.
        first, *others = (
            rows.model.objects.filter(pk__in=rows.values("pk")).order_by().values("pk")
            for rows in slices[start : start + SUBQUERIES_AT_ONCE]
        )
        yield Q(pk__in=first.union(*others, all=True))


def release_connection() -> None:
    """Hands a pooled connection back before a long wait, so that slow clients cannot use up the pool."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()


def unpooled_connection() -> Any:
    """To PostgreSQL. If it cannot be reached this says why, where the pool would only time out."""
    backend: Any = connection
    with backend.wrap_database_errors:
        return backend.Database.connect(**backend.get_connection_params())


def is_outage(error: BaseException) -> bool:
    """Whether the database failed for a cause that passes, and not because of what it was asked."""
    if not isinstance(error, OperationalError | InterfaceError):
        return False
    if name := getattr(error.__cause__, "sqlite_errorname", None):
        return bool(name.startswith(PASSING_SQLITE_ERRORS))
    code = getattr(error.__cause__, "sqlstate", None)
    return code is None or code.startswith(PASSING_POSTGRESQL_ERRORS)


def migrate() -> None:
    """Safe to call from many processes at once: they take turns, and all but the first find nothing to do."""
    with migration_lock():
        migrate_under_lock()


def migrate_under_lock() -> None:
    prepare_file()
    executor = MigrationExecutor(connection)
    require_known(executor.loader.applied_migrations, executor.loader, "The database")
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, skip_checks=True)
    call_command("createcachetable", verbosity=0)


def prepare_file() -> None:
    if connection.vendor == "sqlite":
        # Both stay with the file. auto_vacuum only takes on an empty file that is not yet in WAL mode.
        connection.cursor().execute("PRAGMA auto_vacuum=INCREMENTAL").execute("PRAGMA journal_mode=WAL").close()


def require_known(migrations: Iterable[tuple[str, str]], loader: MigrationLoader, holder: str) -> None:
    if unknown := set(migrations) - {*loader.disk_migrations, *loader.graph.nodes}:
        name = ".".join(min(unknown))
        raise HearthError(f"{holder} is from a newer release of Hearth: it has the migration {name}. Upgrade this one.")


@contextmanager
def snapshot() -> Iterator[None]:
    """Every query inside sees the same moment, and no writer has to wait."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                yield
            return
        cursor.execute("BEGIN DEFERRED")  # `atomic` would take the write lock
        try:
            yield
        finally:
            connection.rollback()


@contextmanager
def migration_lock() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with (settings.DATA_FOLDER / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
        return
    # On a connection of its own, as the migrations commit on Django's.
    with unpooled_connection() as lock:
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
