"""Writes every table, as it stood at one moment, in a form that any supported database can take."""

import json
from collections.abc import Iterator
from typing import IO, Any

from django.conf import settings
from django.db import connection, models
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from hearth.errors import HearthError
from hearth.operations import backup_file
from hearth.operations.backup_file import End, Header, Record, Table
from hearth.web.database import require_known, snapshot

# Either would let whoever holds a backup sign in to the server that it came from.
LEFT_OUT = ("sessions.session", "operations.signingkey")
ROWS_PER_FETCH, BINARY_ROWS_PER_FETCH = 500, 8


def back_up(file: IO[bytes]) -> None:
    with snapshot():
        loader = MigrationLoader(connection)
        if not loader.applied_migrations:
            raise HearthError("There is nothing to back up. Is --data, HEARTH_DATA or DATABASE_URL the server's?")
        require_known(loader.applied_migrations, loader, "The database")
        backup_file.write(file, _records(loader))


def applied_models(loader: MigrationLoader) -> dict[str, Any]:
    """Every app's models as the database has them, which before an upgrade is not as the code has them."""
    applied: Any = [key for key in loader.applied_migrations if key in loader.graph.nodes]
    found = loader.project_state(applied).apps.get_models(include_auto_created=True)
    return {model._meta.label_lower: model for model in found if model._meta.managed and not model._meta.proxy}


def _records(loader: MigrationLoader) -> Iterator[Record]:
    yield Header(settings.VERSION, timezone.now(), sorted(loader.applied_migrations))
    for label, model in sorted(applied_models(loader).items()):
        if label not in LEFT_OUT:
            fields = model._meta.local_concrete_fields
            yield Table(label, [field.attname for field in fields])
            yield from _rows(model, fields)
    yield End()


def _rows(model: Any, fields: list[Any]) -> Iterator[list[Any]]:
    has_bytes = any(isinstance(field, models.BinaryField) for field in fields)
    # JSON travels as text: MessagePack has no room for its large integers.
    json_places = [place for place, field in enumerate(fields) if isinstance(field, models.JSONField)]
    rows = model._base_manager.order_by().values_list(*(field.attname for field in fields))
    for row in map(list, rows.iterator(BINARY_ROWS_PER_FETCH if has_bytes else ROWS_PER_FETCH)):
        for place in json_places:
            if row[place] is not None or not fields[place].null:
                row[place] = json.dumps(row[place])
        yield row
