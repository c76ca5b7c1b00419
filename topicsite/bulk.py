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
ROWS_A_STATEMENT = 2048


def batches(items: Iterable[Item], size: int = BATCH) -> Iterator[list[Item]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def insert(model: type[Model], columns: Sequence[str], rows: Sequence[Row]) -> list[int]:
    """Gives their keys, if the database chose those.

    `rows` hold values as the database takes them. Model defaults do not apply; `db_default`s do.
    """
    if connection.vendor != "postgresql":
        return _into_sqlite(model, {}, columns, list(chain.from_iterable(rows)))
    from psycopg2.extras import execute_values

    statement = f"INSERT INTO {_target(model, columns)} VALUES %s RETURNING {model._meta.pk.column}"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        made = execute_values(cursor.cursor, statement, rows, page_size=1000, fetch=True)
    return sorted(key for (key,) in made)


def insert_columns(model: type[Model], columns: Mapping[str, Sequence[Any]]) -> list[int]:
    """As `insert`. Most of SQLite's time goes on taking values, so a column with only one gives it once."""
    count = len(next(iter(columns.values())))
    same = {
        name: values[0]
        for name, values in columns.items()
        if values[0] == values[-1] and values.count(values[0]) == count
    }
    varied = [name for name in columns if name not in same]
    if connection.vendor == "postgresql" or not varied:
        return insert(model, list(columns), list(zip(*columns.values(), strict=True)))
    cells: list[Any] = [None] * (count * len(varied))
    for place, name in enumerate(varied):
        cells[place :: len(varied)] = columns[name]
    return _into_sqlite(model, same, varied, cells)


def _into_sqlite(
    model: type[Model], same: Mapping[str, Any], varied: Sequence[str], cells: list[Any]
) -> list[int]:
    """Many rows a statement, which SQLite then runs without the GIL, and numbers in succession.

    Their number is a power of two, since a statement of a new length costs as much to prepare as to run.
    """
    width, row = len(varied), f"({', '.join('?' * len(varied))})"
    most = min(ROWS_A_STATEMENT, (SQLITE_PARAMETERS - len(same)) // width)
    # A fault undoes the whole transaction, so a statement need keep no journal to undo itself by.
    verb = "INSERT OR FAIL" if connection.in_atomic_block else "INSERT"
    start = f"{verb} INTO {_target(model, [*same, *varied])} SELECT {'?, ' * len(same)}* FROM "
    keys: list[int] = []
    connection.ensure_connection()
    while left := len(cells) // width - len(keys):
        count = 1 << min(left, most).bit_length() - 1
        values = [*same.values(), *cells[len(keys) * width : (len(keys) + count) * width]]
        with connection.wrap_database_errors:
            done = connection.connection.execute(f"{start} (VALUES {', '.join([row] * count)})", values)
        keys += range(done.lastrowid - count + 1, done.lastrowid + 1)
    return keys


def _target(model: type[Model], columns: Iterable[str]) -> str:
    return f"{model._meta.db_table} ({', '.join(map(connection.ops.quote_name, columns))})"
