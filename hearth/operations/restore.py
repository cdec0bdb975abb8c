"""Loads a backup into an empty database: first the tables as its release had them, then the later migrations.

The rows go in with one transaction, so whatever fails, the database holds all of them or none.
"""

import json
from collections.abc import Iterable
from typing import IO, Any

from django.core.management.color import no_style
from django.db import DatabaseError, connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from hearth.errors import HearthError
from hearth.operations import backup_file
from hearth.operations.backup import applied_models
from hearth.operations.backup_file import Header, Record, Table
from hearth.web import database

# A server that was only started has a setup link, but neither of these.
SIGNS_OF_USE = ("accounts.user", "accounts.project")
ROWS_PER_WRITE, BYTES_PER_WRITE = 500, 4 * 1024**2


def restore(file: IO[bytes]) -> Header:
    with database.migration_lock():
        database.prepare_file()
        loader = MigrationLoader(connection)
        database.require_known(loader.applied_migrations, loader, "The database")
        present = applied_models(loader)
        if any(present[label]._base_manager.exists() for label in SIGNS_OF_USE if label in present):
            raise HearthError("This database is in use. Restore into a new data folder, or an empty database.")
        header = backup_file.check(file)
        database.require_known(header.migrations, loader, "The backup")
        _drop(present.values())
        _apply(set(header.migrations))
        try:
            _load(backup_file.read(file), applied_models(MigrationLoader(connection)))
        except DatabaseError as error:
            raise HearthError(f"Nothing was restored. The database said: {str(error).splitlines()[0]}") from error
        database.migrate_under_lock()
    return header


def _drop(empty_models: Iterable[Any]) -> None:
    recorder = MigrationRecorder(connection)
    recorder.ensure_schema()
    with connection.schema_editor() as editor:
        for model in empty_models:
            if not model._meta.auto_created:
                editor.delete_model(model)
        recorder.flush()


def _apply(migrations: set[tuple[str, str]]) -> None:
    executor = MigrationExecutor(connection)
    everything = executor.migration_plan(executor.loader.graph.leaf_nodes())
    executor.migrate([], plan=[step for step in everything if (step[0].app_label, step[0].name) in migrations])


@transaction.atomic
def _load(records: Iterable[Record], tables: dict[str, Any]) -> None:
    # A migration may have made rows that the backup holds too.
    names = [model._meta.db_table for model in tables.values()]
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), names))
    writer = None
    for record in records:
        if not isinstance(record, list):
            if writer:
                writer.flush()
            writer = _Writer(tables[record.model], record.columns) if isinstance(record, Table) else None
        elif writer:
            writer.add(record)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
            cursor.execute(statement)


class _Writer:
    """Plain SQL, since `bulk_create` would stamp the present time on fields with `auto_now`."""

    def __init__(self, model: Any, columns: list[str]) -> None:
        quote = connection.ops.quote_name
        self.fields = [model._meta.get_field(name) for name in columns]
        names = ", ".join(quote(field.column) for field in self.fields)
        self.insert = f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES ({', '.join(['%s'] * len(columns))})"
        self.database = transaction.get_connection()
        self.rows: list[list[Any]] = []
        self.size = 0

    def add(self, row: list[Any]) -> None:
        self.rows.append([self._prepared(field, value) for field, value in zip(self.fields, row, strict=True)])
        self.size += sum(len(value) for value in row if isinstance(value, bytes | str))
        if len(self.rows) >= ROWS_PER_WRITE or self.size >= BYTES_PER_WRITE:
            self.flush()

    def flush(self) -> None:
        with self.database.cursor() as cursor:
            cursor.executemany(self.insert, self.rows)
        self.rows, self.size = [], 0

    def _prepared(self, field: Any, value: Any) -> Any:
        if value is None:
            return None
        if isinstance(field, models.JSONField):
            return field.get_db_prep_value(self._storable(json.loads(value)), self.database)
        return field.get_db_prep_save(field.to_python(self._storable(value)), self.database)

    def _storable(self, value: Any) -> Any:
        """SQLite takes a null character in text, and PostgreSQL does not."""
        if self.database.vendor == "sqlite":
            return value
        if isinstance(value, dict):
            return {self._storable(key): self._storable(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self._storable(each) for each in value]
        return value.replace("\0", "\ufffd") if isinstance(value, str) else value
