"""A version's further columns, its posts' own and those about their authors, with their types.

`columns_of` lists them, and `column` gives one.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

import orjson
import polars as pl
from django.db.models import Count, Max, Sum
from django.db.models.functions import Length

from annotation.datasets import cell_files, column_types, history
from annotation.datasets.caching import cached_by_files
from annotation.datasets.column_types import ColumnType, Guess
from annotation.datasets.keys import ABSENT, Lookup
from annotation.datasets.models import Dataset, Post, Version
from annotation.datasets.preparing import leave_to_a_job
from annotation.text.pseudonyms import bare
from topicsite import files

BATCH, CELLS_A_BATCH = 10_000, 1_000_000
FEW_CELLS = 200_000
COLUMNS_KEPT = 16
MOST_NAMES_ASKED = 20_000
BUILT_IN = {
    "language": ("Language", ColumnType.CATEGORY),
    "author": ("Author", ColumnType.CATEGORY),
    "label": ("Imported label", ColumnType.CATEGORY),
    "created_at": ("Time", ColumnType.DATE),
    "id": ("Id", ColumnType.TEXT),
    "text": ("Text", ColumnType.TEXT),
}


@dataclass(frozen=True)
class Column:
    """`source` is its name in its own table, which `name` differs from only where both tables have it."""

    name: str
    source: str
    type: ColumnType
    guess: Guess | None = field(default=None, hash=False)
    is_about_authors: bool = False
    is_built_in: bool = False

    @property
    def title(self) -> str:
        return BUILT_IN[self.source][0] if self.is_built_in else self.name

    @property
    def can_unblind(self) -> bool:
        """Any further column may be someone's labels."""
        return self.source == "label" or not self.is_built_in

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


def searchable(version: Version) -> dict[str, Column]:
    """The further columns, and then those of every post. One whose name is taken gets `post_` in front."""
    found = columns_of(version)
    for source, (_, kind) in BUILT_IN.items():
        name = source
        while name in found:
            name = f"post_{name}"
        found[name] = Column(name, source, kind, is_built_in=True)
    return found


def chosen_types(dataset: Dataset) -> dict[str, str]:
    return {name: kind for kind, names in dataset.chosen_types.items() for name in names}


def column(version: Version, name: str) -> pl.Series:
    """A value for each row of `version.frame`, or null. Raises `KeyError` for a column that it lacks.

    A category is Categorical, a number Int64 or Float64, a date Datetime in UTC, and text String.
    """
    return values_of(version, searchable(version)[name])


def values_of(version: Version, wanted: Column) -> pl.Series:
    return _values(version, wanted, state(version, wanted))


def state(version: Version, wanted: Column) -> Hashable:
    """Changes whenever the column's values do, although the version stays as it is."""
    if not wanted.is_about_authors:
        return wanted
    return wanted, *version.dataset.authors.aggregate(
        Max("pk"), Count("pk"), size=Sum(Length("extra"))
    ).values()


@cached_by_files(COLUMNS_KEPT)
def _values(version: Version, wanted: Column, _state: Hashable) -> pl.Series:
    if wanted.is_about_authors:
        cells = _about_authors(version, version.frame["author"], [wanted.source])[0]
    else:
        cells = version.frame[wanted.source] if wanted.is_built_in else as_written(version, wanted.source)
    return wanted.typed(cells) if cells.dtype == pl.String else cells


def as_written(version: Version, name: str) -> pl.Series:
    """One of the posts' own columns as strings, for each row of `version.frame`."""
    layers = []
    for each in version.dataset.versions.filter(number__lte=version.number).order_by("-number"):
        if name in each.extra_columns:
            layers.append(_layer_cells(each, name))
        if each.is_whole or name not in each.extra_columns:
            break
    nothing = pl.DataFrame({"key": [None], "cell": [None]}, {"key": pl.Int64, "cell": pl.String})
    stored = pl.concat([nothing.clear(), *reversed(layers)]).filter(pl.col("key").is_last_distinct())
    places = Lookup(stored["key"])(version.frame["key"])
    places[places == ABSENT] = len(stored)
    return pl.concat([stored, nothing], rechunk=True)["cell"].gather(places).rename(name)


def _layer_cells(version: Version, name: str) -> pl.DataFrame:
    if version.columns_file:
        return cell_files.read(version.columns_file, name)
    _leave_many_to_a_job(version)
    file = _cell_file(version)
    cells = cell_files.read(file, name)
    _keep(version, file)
    return cells


def complete(version: Version) -> None:
    """Make what a version of an earlier release lacks."""
    _guesses(version)
    if version.extra_columns and not version.columns_file:
        _keep(version, _cell_file(version))


def _leave_many_to_a_job(version: Version) -> None:
    if version.post_count * (len(version.extra_columns) + 10) > FEW_CELLS:
        leave_to_a_job(version, complete)


def _cell_file(version: Version) -> str:
    writer = cell_files.Writer()
    for keys in _batches(version, files.load_frame(version.posts_file)["key"]):
        writer.add(keys, _extras(version, keys), version.extra_columns)
    return writer.save(version)


def _keep(version: Version, file: str) -> None:
    unchanged = Version.objects.filter(pk=version.pk, posts_file=version.posts_file, columns_file="")
    if not unchanged.update(columns_file=file):
        files.delete(file)


def cells_of(version: Version, posts: pl.DataFrame, wanted: Sequence[Column]) -> list[pl.Series]:
    """The columns as they were written, for a batch of the version's rows. The posts' own must come first."""
    own = [each.source for each in wanted if not each.is_about_authors]
    joined = [each.source for each in wanted if each.is_about_authors]
    cells = cell_files.decoded(_extras(version, posts["key"].to_list()), own) if own else []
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
    return [each.gather(places.cast(pl.UInt32)) for each in _series(cells, names)]


def _guesses(version: Version) -> dict[str, Guess]:
    if version.guessed_types is None:
        guesses: dict[str, Guess] = {}
        for keys in _batches(version, version.frame["key"]) if version.extra_columns else ():
            _leave_many_to_a_job(version)
            column_types.learn(guesses, _cells(version, keys))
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


def _batches(version: Version, keys: pl.Series) -> Iterator[list[int]]:
    size = min(BATCH, CELLS_A_BATCH // (len(version.extra_columns) + 1))
    return (keys.slice(start, size).to_list() for start in range(0, len(keys), size))


def _cells(version: Version, keys: Sequence[int]) -> list[dict[str, str]]:
    return [orjson.loads(extra or "{}") for extra in _extras(version, keys)]


def _extras(version: Version, keys: Sequence[int]) -> list[str]:
    rows = list(Post.objects.filter(pk__in=keys).values_list("pk", "extra", "has_earlier_copies"))
    copies = history.earlier_copies([key for key, _, has_copies in rows if has_copies], version.number)
    stored = {key: copies[key].extra if key in copies else extra for key, extra, _ in rows}
    return [stored.get(key, "") for key in keys]


def _series(cells: Sequence[dict[str, str]], names: Sequence[str]) -> list[pl.Series]:
    return [pl.Series(name, [each.get(name) for each in cells], pl.String) for name in names]
