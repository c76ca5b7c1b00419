"""Many rows at once. Through model instances, a large insert takes several times as long."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model

Row = tuple[Any, ...]
Item = TypeVar("Item")
BATCH = 5000
SQLITE_PARAMETERS = 32766


def batches(items: Iterable[Item], size: int = BATCH) -> Iterator[list[Item]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def insert(model: type[Model], columns: Sequence[str], rows: Sequence[Row]) -> list[int]:
    """Gives their keys, if the database chose those.

    `rows` hold values as the database takes them. Model defaults do not apply; `db_default`s do.
    """
    names = ", ".join(map(connection.ops.quote_name, columns))
    statement = f"INSERT INTO {model._meta.db_table} ({names}) VALUES "
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            from psycopg2.extras import execute_values

            statement += f"%s RETURNING {model._meta.pk.column}"
            made = execute_values(cursor.cursor, statement, rows, page_size=1000, fetch=True)
            return sorted(key for (key,) in made)
        # Many rows a statement, which SQLite then runs without the GIL, and numbers in succession.
        most, row = SQLITE_PARAMETERS // len(columns), f"({', '.join('?' * len(columns))})"
        keys: list[int] = []
        for some in batches(rows, most):
            done = connection.connection.execute(statement + ", ".join([row] * len(some)), list(chain(*some)))
            keys += range(done.lastrowid - len(some) + 1, done.lastrowid + 1)
        return keys
