"""Reads a bundle into a new project.

A bundle's ids mean something only among its own rows, and it names no stored file, account or kind of
job. So whatever it says, it reaches nothing else on the site.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import partial
from itertools import chain, groupby, tee
from typing import Any, NamedTuple

import orjson
import polars as pl
from django.db import connection
from django.db.models import Field

from analysis.bundle.archive import Reader, Rows
from analysis.bundle.format import MOST_VERSIONS
from analysis.bundle.keys import UNKNOWN
from analysis.bundle.models import Form
from analysis.bundle.values import FAULTS, Column, Columns, ValueReader, cleaned, refusal, refusing_faults_in
from annotation.datasets import history, snapshot, versioning
from annotation.datasets.models import Author, Dataset, EarlierCopy, Post, PostFields, Version
from annotation.formats import limits
from topicsite import bulk, files
from topicsite.ahead import read_ahead
from topicsite.errors import InputError
from topicsite.jobs import lifecycle
from topicsite.jobs.models import Job, State
from topicsite.progress import Progress, silent
from topicsite.projects.models import Project
from topicsite.stored.registry import Stored, Table, require, tables
from topicsite.stored.shapes import KEY, Arrays, Frame

# What a version's files are made from, besides a snapshot's columns.
NUMBERS = {Post: ("version", "removed_in"), EarlierCopy: ("replaced_in",)}


class Batch(NamedTuple):
    first_line: int
    rows: Rows


class Import:
    def __init__(
        self, archive: Reader, project: Project, writing: Callable[[], AbstractContextManager[Any]]
    ) -> None:
        self.archive, self.project, self.writing = archive, project, writing
        self.values = ValueReader()
        self.keys = self.values.keys
        self._frames = {
            model: [snapshot.of_columns({}, [], "dataset_id", *names)] for model, names in NUMBERS.items()
        }
        self._copies: dict[Table, Iterable[Rows]] = {}

    def load(self, progress: Progress) -> None:
        with ThreadPoolExecutor(1) as pool:
            try:
                stored_versions = self._load_tables(pool, progress)
            except InputError:
                self.archive.verify()  # If it has changed, that is the cause to name.
                raise
            self.archive.verify()
            progress("Building the search index", 0.9)
        if self.archive.manifest["form"] == Form.PSEUDONYMISED:
            with self.writing():
                self.project.datasets.update(has_bundle_pseudonyms=True)
        with refusing_faults_in("The bundle"):
            for versions in stored_versions.result():
                self._publish(versions)
            for stored, table in tables():
                for row in stored.rows(self.project) if table.after_import else ():
                    with self.writing():
                        table.after_import(row)  # type: ignore[misc]

    def _load_tables(self, pool: ThreadPoolExecutor, progress: Progress) -> Future[list[list[Version]]]:
        """The pool makes the versions' files while the tables after the posts are read."""
        for place, (stored, table) in enumerate(tables()):
            stage, done = f"Reading the {table.name.replace('_', ' ')}", 0.9 * place / len(tables())
            with refusing_faults_in(table.path):
                self._load_table(stored, table, partial(progress, stage, done))
            if stored.model is EarlierCopy:
                versions = [list(each.versions.order_by("number")) for each in self.project.datasets.all()]
                stored_versions = pool.submit(self._store_versions, versions)
        if len(self.keys[Project]) != 1:
            raise InputError("A bundle must hold one project.")
        return stored_versions

    def _load_table(self, stored: Stored, table: Table, report: Callable[[], None]) -> None:
        readers = {
            str(field.column): self._column(stored, table, field)
            for field in stored.model._meta.concrete_fields
            if not field.primary_key
        }
        has_files = any(isinstance(each, Frame | Arrays) for each in stored.columns.values())
        batches = _numbered(self._batches(table), one_by_one=has_files)
        if has_files or table.job:  # Reading one of these writes, and it may name the one before.
            for batch in batches:
                report()
                with self.writing():
                    keys = self._insert(stored, table, batch, self._read(stored, table, readers, batch))
                self._store_files(stored, batch.rows[0], keys[0])
            return
        checked = ((batch, self._read(stored, table, readers, batch)) for batch in batches)
        # Every key that a row names has come from `self.keys`, so SQLite need not look for it again.
        with connection.constraint_checks_disabled():
            for batch, made in read_ahead(lambda _: checked, silent):
                report()
                with self.writing():
                    keys = self._insert(stored, table, batch, made)
                if names := NUMBERS.get(stored.model):
                    posts = snapshot.of_columns(made, made.get("post_id", keys), "dataset_id", *names)
                    self._frames[stored.model].append(posts)

    def _batches(self, table: Table) -> Iterable[Rows]:
        format_ = self.archive.manifest["format"]
        if format_ >= table.first_format:
            batches = self.archive.batches(table.path)
            for _, later in tables():
                if format_ < later.first_format and later.made_from and later.made_from[0] == table.name:
                    batches, self._copies[later] = tee(batches)  # A member is read only once.
            return batches
        made = table.made_from[1](chain.from_iterable(self._copies[table])) if table.made_from else ()
        return bulk.batches(row | {"id": key} for key, row in enumerate(made, 1))

    def _read(self, stored: Stored, table: Table, readers: dict[str, Column], batch: Batch) -> Columns:
        """A column at a time. Only after a fault does it go row by row, to name the line."""
        try:
            rows, made = batch.rows, {column: list[Any]() for column in readers}
            if self.archive.manifest["format"] == 1 and table.from_format_1 is not dict:
                rows = list(map(table.from_format_1, rows))
            for columns, size in _in_columns(rows):
                given = _as_fields(stored, table, columns, size)
                for column, read in readers.items():
                    made[column] += read(given, size)
        except FAULTS as error:
            for line, row in enumerate(batch.rows, batch.first_line) if len(batch.rows) > 1 else ():
                self._read(stored, table, readers, Batch(line, [row]))
            raise refusal(f"{table.path}, line {batch.first_line}", error) from error
        return dict(made)

    def _insert(self, stored: Stored, table: Table, batch: Batch, made: Columns) -> list[int]:
        model = stored.model
        if model is Project:
            own = {name: made[name][0] for name in ("name", "description")}
            Project.objects.filter(pk=self.project.pk).update(**own)
            new_keys = [self.project.pk]
        else:
            new_keys = bulk.insert_columns(model, made)
        if (place := self.keys[model].add([row.get("id") for row in batch.rows], new_keys)) is not None:
            line = batch.first_line + place
            raise InputError(f"{table.path}, line {line}: its id is no number, or an earlier row has it.")
        return new_keys

    def _column(self, stored: Stored, table: Table, field: "Field[Any, Any]") -> Column:
        if field.name == "job":
            return lambda given, size: [
                self._job(table, job).pk if job else None for job in given.get("job", [None] * size)
            ]
        return self.values.column(field, stored.columns.get(field.name))

    def _job(self, table: Table, given: dict[str, Any]) -> Job:
        """Nothing runs because it was imported. What had not finished can be retried."""
        times = {
            name: given[name] and cleaned(Job._meta.get_field(name), given[name])  # type: ignore[arg-type]
            for name in ("started_at", "finished_at")
        }
        title = f"From the bundle: one of its {table.name.replace('_', ' ')}"
        return lifecycle.record(table.job, self.project, title, given["state"] == State.DONE, **times)

    def _store_files(self, stored: Stored, row: dict[str, Any], key: int) -> None:
        """Their folder may go by the row's new key."""
        made = stored.all().filter(pk=key)
        for name, shape in stored.columns.items():
            if isinstance(shape, Frame | Arrays) and (member := row.get(name)):
                folder = stored.folder_of(made.get())
                with refusing_faults_in(str(member)[:100]):
                    file = (
                        self._frame(folder, member, shape)
                        if isinstance(shape, Frame)
                        else self._arrays(folder, member)
                    )
                with files.deleted_on_failure(file), self.writing():
                    made.update(**{name: file})

    def _frame(self, folder: str, member: str, shape: Frame) -> str:
        parts = []
        for batch in self.archive.batches(member):
            schema = {
                name: dtype for name, dtype in shape.schema.items() if name in {*batch[0], *shape.required}
            }
            times = [name for name, dtype in schema.items() if dtype == pl.Datetime]
            read = schema | dict.fromkeys(times, pl.String)
            part = pl.DataFrame({name: [row[name] for row in batch] for name in schema}, read)
            parts.append(
                part.with_columns(pl.col(times).str.to_datetime("%+", time_unit="us", time_zone="UTC"))
            )
        frame = pl.concat(parts) if parts else pl.DataFrame(schema=shape.schema)
        keys = [self._posts(frame[name]) for name in frame.columns if shape.contents[name] is KEY]
        return files.save_frame(folder, frame.with_columns(keys))

    def _arrays(self, folder: str, member: str) -> str:
        arrays = self.archive.arrays(member)
        if "key" in arrays:
            arrays["key"] = self._posts(pl.Series(arrays["key"])).to_numpy()
        return files.save_arrays(folder, arrays)

    def _posts(self, ids: pl.Series) -> pl.Series:
        keys = pl.Series(ids.name, self.keys[Post].of(ids.to_numpy()))
        if UNKNOWN in keys:
            raise ValueError(f"the bundle has no post {ids.filter(keys == UNKNOWN)[0]}")
        return keys

    def _store_versions(self, of_datasets: list[list[Version]]) -> list[list[Version]]:
        """It needs no database, so another thread may do it."""
        frames = [pl.concat(self._frames.pop(model)) for model in (Post, EarlierCopy)]
        for versions in of_datasets:
            if not 0 < len(versions) <= MOST_VERSIONS or not versions[0].number:
                raise ValueError(f"a dataset must have from 1 to {MOST_VERSIONS:,} versions")
            own = (each.filter(dataset_id=versions[0].dataset_id).drop("dataset_id") for each in frames)
            versioning.store_from_rows(versions, *own)
        return of_datasets

    def _publish(self, versions: list[Version]) -> None:
        latest = versions[-1]
        with self.writing():
            Version.objects.bulk_update(versions, versioning.STORED_FIELDS)
            history.roll_back(latest.dataset_id, latest.number)
            Dataset.objects.filter(pk=latest.dataset_id).update(version=latest.number)


def _numbered(batches: Iterable[Rows], one_by_one: bool) -> Iterator[Batch]:
    line = 1
    for rows in bulk.batches(chain.from_iterable(batches), 1) if one_by_one else batches:
        yield Batch(line, rows)
        line += len(rows)


def _in_columns(rows: Rows) -> Iterator[tuple[Columns, int]]:
    """Each run of rows that have the same names in the same order, and its length."""
    are_alike = list(chain.from_iterable(rows)) == list(rows[0]) * len(rows)
    for alike in [rows] if are_alike else (list(group) for _, group in groupby(rows, tuple)):
        names, cells = alike[0], list(chain.from_iterable(map(dict.values, alike)))
        yield {name: cells[place :: len(names)] for place, name in enumerate(names)}, len(alike)


def _as_fields(stored: Stored, table: Table, columns: Columns, size: int) -> Columns:
    field_of = {column: name for name, column in table.released_names.items()}
    given = {field_of.get(name, name): values for name, values in columns.items()}
    if unknown := given.keys() - stored.columns.keys():
        raise ValueError(f"there is no column {min(unknown)[:40]!r}")
    if issubclass(stored.model, PostFields):
        return given | _post_fields(given, size)
    if stored.model is Author:
        given["extra"] = [each or "{}" for each in _packed(given.get("extra", [{}] * size))]
    return given


def _post_fields(given: Columns, size: int) -> Columns:
    needed = {name: given[name] for name in ("source_id", "text", "dataset", "version", "created_at")}
    extra = _packed(given.get("extra", [{}] * size))
    lists = {name: given[name] for name in given.keys() & {"mentions", "hashtags", "urls"}}
    require(_are_all(list, chain(*lists.values())), "mentions, hashtags and urls must be lists")
    # Pseudonyms may be longer than the handles that they stand for.
    require(max(map(len, needed["text"])) <= 10 * limits.TEXT_CHARACTERS, "the text is too long")
    return {name: list(map("\n".join, values)) for name, values in lists.items()} | {"extra": extra}


def _packed(extras: Sequence[Any]) -> list[str]:
    require(_are_all(dict, extras), "extra must be an object")
    require(_are_all(str, chain.from_iterable(map(dict.values, extras))), "extra must hold text")
    return [orjson.dumps(cells).decode() if cells else "" for cells in extras]


def _are_all(kind: type, values: Iterable[Any]) -> bool:
    return set(map(type, values)) <= {kind}
