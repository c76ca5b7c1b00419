"""Many rows at once. Through model instances, a large insert takes several times as long."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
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
        most, row = SQLITE_PARAMETERS // len(columns), f"({', '.join('?' * len(columns))})"
        keys: list[int] = []
        for some in batches(rows, most):
            keys += _run(statement + ", ".join([row] * len(some)), list(chain(*some)))
        return keys


def insert_columns(model: type[Model], columns: Mapping[str, Sequence[Any]]) -> list[int]:
    """As `insert`. Most of SQLite's time goes on taking values, so a column with only one gives it once."""
    count = len(next(iter(columns.values())))
    same = {name: values[0] for name, values in columns.items() if values.count(values[0]) == count}
    varied = {name: values for name, values in columns.items() if name not in same}
    if connection.vendor == "postgresql" or not varied:
        return insert(model, list(columns), list(zip(*columns.values(), strict=True)))
    names = ", ".join(map(connection.ops.quote_name, [*same, *varied]))
    statement = f"INSERT INTO {model._meta.db_table} ({names}) SELECT {'?, ' * len(same)}* FROM "
    most, row = (SQLITE_PARAMETERS - len(same)) // len(varied), f"({', '.join('?' * len(varied))})"
    keys: list[int] = []
    for start in range(0, count, most):
        some = [values[start : start + most] for values in varied.values()]
        values = [*same.values(), *chain.from_iterable(zip(*some, strict=True))]
        keys += _run(f"{statement} (VALUES {', '.join([row] * len(some[0]))})", values)
    return keys


def _run(statement: str, values: list[Any]) -> range:
    """Many rows a statement, which SQLite then runs without the GIL, and numbers in succession."""
    with connection.wrap_database_errors:
        done = connection.connection.execute(statement, values)
    return range(done.lastrowid - done.rowcount + 1, done.lastrowid + 1)
