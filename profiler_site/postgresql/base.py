"""Django's PostgreSQL backend, with a pool that recovers at once from a restart of the database."""

from typing import Any

import psycopg
from django.db.backends.postgresql import base


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        if pool := self.pool:  # type: ignore[attr-defined]
            try:
                pool.check_connection(connection)
            except psycopg.OperationalError:
                # The pool's own test waits twice as long after each dead connection, and times out on the fifth.
                pool.putconn(connection)
                pool.check()
                return super().get_new_connection(conn_params)
        return connection
