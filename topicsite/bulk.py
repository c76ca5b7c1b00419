"""Many rows at once. Through model instances, a large insert takes several times as long."""

from collections.abc import Sequence
from typing import Any

from django.db import connection
from django.db.models import Model

Row = tuple[Any, ...]


def insert(model: type[Model], columns: Sequence[str], rows: Sequence[Row]) -> None:
    """`rows` hold values as the database takes them. Model defaults do not apply; `db_default`s do."""
    names = ", ".join(map(connection.ops.quote_name, columns))
    statement = f"INSERT INTO {model._meta.db_table} ({names}) VALUES "
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            from psycopg2.extras import execute_values

            execute_values(cursor.cursor, statement + "%s", rows, page_size=1000)
        else:
            cursor.executemany(statement + f"({', '.join(['%s'] * len(columns))})", rows)
