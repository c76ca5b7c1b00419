"""Joins a table about authors, such as their party, to a dataset."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import orjson
from django.db import transaction
from django.db.models import QuerySet

from annotation.datasets import column_types
from annotation.datasets.models import Author, Dataset
from annotation.datasets.screening import Screen
from annotation.datasets.tombstones import Tombstones
from annotation.formats import Table
from annotation.formats.columns import listed
from annotation.formats.record import Post
from annotation.text.pseudonyms import bare
from topicsite import bulk
from topicsite.errors import InputError

MOST_BYTES = 20 * 1024**2
MOST_CELLS = 500_000
MOST_COLUMNS = 100
_ROWS_COMPARED = 2000
_COLUMNS = ("dataset_id", "name", "extra")


@dataclass
class Joined:
    column: str
    authors_found: int
    authors: int


def join(dataset: Dataset, table: Table, author_column: str = "", wanted: Collection[str] = ()) -> Joined:
    """Add the `wanted` columns, or all. One that is there already takes the new table's values."""
    screen = Screen(dataset)
    _check(table, [author_column, *wanted])
    authors = {bare(name) for name in dataset.current.frame["author"].unique()} - {""}
    place = table.columns.index(author_column) if author_column else _author_place(table, authors, screen)
    others = [name for name in table.columns if name != table.columns[place]]
    if dataset.is_pseudonymised and not wanted:
        raise InputError(
            "The dataset is pseudonymised, and a column such as a real name would undo that. "
            f"Name the columns to keep, from {listed(others)}."
        )
    names = [name for name in others if name in wanted or not wanted]
    screen.kept_columns = names
    rows = {bare(row.author): row.extra for row in screen.passed(_rows(table, place, names))}
    if not (found := authors & rows.keys()):
        raise InputError(
            f"No author of the dataset is in the column “{table.columns[place]}” of {table.name}."
        )
    _store(dataset, rows, names)
    return Joined(table.columns[place], len(found), len(authors))


@transaction.atomic
def remove(dataset: Dataset) -> None:
    dataset.authors.all().delete()
    Dataset.objects.filter(pk=dataset.pk).update(author_columns=[], guessed_author_types=None)


def forget(rows: QuerySet[Author], tombstones: Tombstones, scrubbed: Callable[[str], str]) -> None:
    """Delete the rows of erased authors, and take out of the others what they say of anything erased."""
    for author in list(rows):
        if tombstones.name(author.name):
            author.delete()
            continue
        row = as_post(author.name, author.columns)
        tombstones.clean(author.dataset_id, row)
        if (cells := {name: scrubbed(cell) for name, cell in row.extra.items()}) != author.columns:
            rows.filter(pk=author.pk).update(extra=orjson.dumps(cells).decode())


def as_post(name: str, cells: dict[str, str]) -> Post:
    """A row in the form that pseudonyms and tombstones work on."""
    return Post("", "", author=name, extra=cells)


def _check(table: Table, named: list[str]) -> None:
    if table.rejected:
        raise InputError(f"{table.name}, line {table.rejected[0].line}: {table.rejected[0].cause}")
    if unknown := [name for name in named if name and name not in table.columns]:
        raise InputError(f"{table.name} has no column “{unknown[0]}”. Its columns: {listed(table.columns)}.")
    if len(table.columns) < 2:
        raise InputError(f"{table.name} needs a column of authors, and at least one more.")
    if len(table.columns) > MOST_COLUMNS or len(table.columns) * len(table.rows) > MOST_CELLS:
        raise InputError(f"A table about authors can have {MOST_COLUMNS} columns and {MOST_CELLS:,} cells.")


def _handle(cell: str) -> str:
    """Lists of accounts often give a profile's address."""
    return bare(cell.partition("?")[0].rstrip("/").rpartition("/")[2] if "://" in cell else cell)


def _author_place(table: Table, authors: set[str], screen: Screen) -> int:
    stored = screen.people.name if screen.dataset.is_pseudonymised else str
    rows = table.rows[:: len(table.rows) // _ROWS_COMPARED + 1]
    found = [
        len(authors & {stored(_handle(row.cells[place])) for row in rows})
        for place in range(len(table.columns))
    ]
    if not any(found):
        raise InputError(
            f"No column of {table.name} holds authors of the dataset. It has {listed(table.columns)}."
        )
    return found.index(max(found))


def _rows(table: Table, place: int, names: list[str]) -> list[Post]:
    places = {name: table.columns.index(name) for name in names}
    rows: dict[str, dict[str, str]] = {}
    for line, cells in table.rows:
        if author := _handle(cells[place]):
            known = rows.setdefault(author, {})
            for name, cell in ((name, cells[n].strip()) for name, n in places.items()):
                if cell and known.setdefault(name, cell) != cell:
                    raise InputError(
                        f"{table.name}, line {line}: {cells[place]} came earlier with another “{name}”. "
                        "Give each author one row."
                    )
    return [as_post(author, cells) for author, cells in rows.items()]


@transaction.atomic
def _store(dataset: Dataset, rows: dict[str, dict[str, str]], names: list[str]) -> None:
    dataset = Dataset.objects.select_for_update().get(pk=dataset.pk)
    stored = {author.name: author.columns for author in dataset.authors.all()}
    for name, cells in rows.items():
        stored[name] = stored.get(name, {}) | cells
    dataset.author_columns, dataset.guessed_author_types = (
        list(dict.fromkeys(dataset.author_columns + names)),
        {},
    )
    column_types.learn(dataset.guessed_author_types, list(stored.values()))
    dataset.save(update_fields=["author_columns", "guessed_author_types"])
    dataset.authors.all().delete()
    bulk.insert(
        Author, _COLUMNS, [(dataset.pk, name, orjson.dumps(cells).decode()) for name, cells in stored.items()]
    )
