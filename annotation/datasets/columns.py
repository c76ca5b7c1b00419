"""A version's further columns, its posts' own and those about their authors, with their types.

`columns_of` lists them, and `column` gives one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import orjson
import polars as pl

from annotation.datasets import column_types, history
from annotation.datasets.caching import cached_by_files
from annotation.datasets.column_types import ColumnType, Guess
from annotation.datasets.models import Dataset, Post, Version
from annotation.text.pseudonyms import bare

BATCH = 10_000
COLUMNS_KEPT = 16
MOST_NAMES_ASKED = 20_000


@dataclass(frozen=True)
class Column:
    """`source` is its name in its own table, which `name` differs from only where both tables have it."""

    name: str
    source: str
    type: ColumnType
    guess: Guess | None
    is_about_authors: bool

    def typed(self, cells: pl.Series) -> pl.Series:
        return column_types.typed(cells, self.type, self.guess).rename(self.name)


def columns_of(version: Version) -> dict[str, Column]:
    """By name: the posts' own in their files' order, then those about authors."""
    dataset, guesses = version.dataset, _guesses(version)
    chosen, of_authors = chosen_types(dataset), _author_guesses(dataset)
    own = [(name, guesses.get(name), False) for name in version.extra_columns]
    joined = [(name, of_authors.get(name), True) for name in dataset.author_columns]
    found: dict[str, Column] = {}
    for source, guess, is_about_authors in own + joined:
        name = source
        while name in found:
            name = f"author_{name}"
        kind = ColumnType(chosen.get(name) or column_types.guessed(guess))
        found[name] = Column(name, source, kind, guess, is_about_authors)
    return found


def chosen_types(dataset: Dataset) -> dict[str, str]:
    return {name: kind for kind, names in dataset.chosen_types.items() for name in names}


def column(version: Version, name: str) -> pl.Series:
    """A value for each row of `version.frame`, or null. Raises `KeyError` for a column that it lacks.

    A category is Categorical, a number Int64 or Float64, a date Datetime in UTC, and text String.
    """
    wanted = columns_of(version)[name]
    if wanted.is_about_authors:
        return wanted.typed(_about_authors(version, version.frame["author"], [wanted.source])[0])
    return wanted.typed(as_written(version, name))


@cached_by_files(COLUMNS_KEPT)
def as_written(version: Version, name: str) -> pl.Series:
    """One of the posts' own columns as strings, for each row of `version.frame`."""
    parts = [_series(cells, [name])[0] for cells in _all_cells(version)]
    return pl.concat(parts, rechunk=True) if parts else pl.Series(name, dtype=pl.String)


def cells_of(version: Version, posts: pl.DataFrame, wanted: Sequence[Column]) -> list[pl.Series]:
    """The columns as they were written, for a batch of the version's rows. The posts' own must come first."""
    own = [each.source for each in wanted if not each.is_about_authors]
    joined = [each.source for each in wanted if each.is_about_authors]
    cells = _series(_cells(version, posts["key"].to_list()), own) if own else []
    cells += _about_authors(version, posts["author"], joined) if joined else []
    return [series.rename(each.name) for series, each in zip(cells, wanted, strict=True)]


def _about_authors(version: Version, authors: pl.Series, names: Sequence[str]) -> list[pl.Series]:
    spellings = authors.unique().to_list()
    rows = version.dataset.authors.values_list("name", "extra")
    if len(spellings) <= MOST_NAMES_ASKED:
        rows = rows.filter(name__in=set(map(bare, spellings)))
    stored = dict(rows)
    places = authors.replace_strict(spellings, range(len(spellings)), return_dtype=pl.UInt32)
    cells = [orjson.loads(stored.get(bare(author)) or "{}") for author in spellings]
    return [each.gather(places) for each in _series(cells, names)]


def _guesses(version: Version) -> dict[str, Guess]:
    if version.guessed_types is None:
        guesses: dict[str, Guess] = {}
        for cells in _all_cells(version) if version.extra_columns else ():
            column_types.learn(guesses, cells)
        version.guessed_types = guesses
        Version.objects.filter(pk=version.pk, posts_file=version.posts_file).update(guessed_types=guesses)
    return version.guessed_types


def _author_guesses(dataset: Dataset) -> dict[str, Guess]:
    if dataset.guessed_author_types is None and dataset.author_columns:
        guesses: dict[str, Guess] = {}
        column_types.learn(guesses, [author.columns for author in dataset.authors.all()])
        dataset.guessed_author_types = guesses
        Dataset.objects.filter(pk=dataset.pk, guessed_author_types__isnull=True).update(
            guessed_author_types=guesses
        )
    return dataset.guessed_author_types or {}


def _all_cells(version: Version) -> Iterator[list[dict[str, str]]]:
    keys = version.frame["key"]
    for start in range(0, len(keys), BATCH):
        yield _cells(version, keys.slice(start, BATCH).to_list())


def _cells(version: Version, keys: Sequence[int]) -> list[dict[str, str]]:
    rows = list(Post.objects.filter(pk__in=keys).values_list("pk", "extra", "has_earlier_copies"))
    copies = history.earlier_copies([key for key, _, has_copies in rows if has_copies], version.number)
    stored = {key: copies[key].extra if key in copies else extra for key, extra, _ in rows}
    return [orjson.loads(stored.get(key) or "{}") for key in keys]


def _series(cells: Sequence[dict[str, str]], names: Sequence[str]) -> list[pl.Series]:
    return [pl.Series(name, [each.get(name) for each in cells], pl.String) for name in names]
