"""Reads a bundle into a new project.

A bundle's ids mean something only among its own rows, and it names no stored file, account or kind of
job. So whatever it says, it reaches nothing else on the site.
"""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from itertools import tee
from typing import Any

import orjson
import polars as pl
from django.db.models import Field

from analysis.bundle.archive import Reader
from analysis.bundle.format import MOST_VERSIONS
from analysis.bundle.models import Form
from analysis.bundle.values import FAULTS, Column, ValueReader, cleaned, refusal, refusing_faults_in
from annotation.datasets import history, storing, versioning
from annotation.datasets.models import Author, Dataset, Post, PostFields, Version
from annotation.formats import limits, record
from topicsite import bulk, files
from topicsite.errors import InputError
from topicsite.jobs import lifecycle
from topicsite.jobs.models import Job, State
from topicsite.progress import Progress
from topicsite.projects.models import Project
from topicsite.stored.registry import Stored, Table, require, tables
from topicsite.stored.shapes import KEY, Arrays, Frame

_CONTENT = set(storing.COLUMNS) - {"dataset_id", "version", "source_id", "created_at", "extra"}


class Import:
    def __init__(
        self, archive: Reader, project: Project, writing: Callable[[], AbstractContextManager[Any]]
    ) -> None:
        self.archive, self.project, self.writing = archive, project, writing
        self.values = ValueReader()
        self.keys = self.values.keys
        self._post_keys = pl.DataFrame()
        self._copies: dict[Table, Iterable[dict[str, Any]]] = {}

    def load(self, progress: Progress) -> None:
        progress("Checking the hashes", 0)
        self.archive.verify()
        for place, (stored, table) in enumerate(tables()):
            stage, done = f"Reading the {table.name.replace('_', ' ')}", 0.1 + 0.8 * place / len(tables())
            is_plain = not any(isinstance(each, Frame | Arrays) for each in stored.columns.values())
            rows = enumerate(self._rows(table), 1)
            for batch in bulk.batches(rows, bulk.BATCH if is_plain else 1):
                progress(stage, done)
                with refusing_faults_in(table.path), self.writing():
                    self._insert(stored, table, batch)
            if stored.model is Post:
                self._post_keys = pl.DataFrame(
                    list(self.keys[Post].items()), {"old": pl.Int64, "new": pl.Int64}, orient="row"
                )
        if len(self.keys[Project]) != 1:
            raise InputError("A bundle must hold one project.")
        if self.archive.manifest["form"] == Form.PSEUDONYMISED:
            with self.writing():
                self.project.datasets.update(has_bundle_pseudonyms=True)
        progress("Building the search index", 0.9)
        with refusing_faults_in("The bundle"):
            self._finish_versions()
            for stored, table in tables():
                for row in stored.rows(self.project) if table.after_import else ():
                    with self.writing():
                        table.after_import(row)  # type: ignore[misc]

    def _rows(self, table: Table) -> Iterable[dict[str, Any]]:
        format_ = self.archive.manifest["format"]
        if format_ >= table.first_format:
            rows = self.archive.rows(table.path)
            for _, later in tables():
                if format_ < later.first_format and later.made_from and later.made_from[0] == table.name:
                    rows, self._copies[later] = tee(rows)  # A member is read only once.
            return rows
        with refusing_faults_in(table.path):
            made = table.made_from[1](self._copies[table]) if table.made_from else ()
            return [row | {"id": key} for key, row in enumerate(made, 1)]

    def _insert(self, stored: Stored, table: Table, batch: list[tuple[int, dict[str, Any]]]) -> None:
        model, columns = stored.model, stored.columns
        fields = [field for field in model._meta.concrete_fields if not field.primary_key]
        readers, made = [self._column(stored, table, field) for field in fields], []
        field_of = {column: name for name, column in table.released_names.items()}
        for line, row in batch:
            try:
                given = table.from_format_1(row) if self.archive.manifest["format"] == 1 else row
                if field_of:
                    given = {field_of.get(name, name): value for name, value in given.items()}
                if unknown := given.keys() - columns.keys():
                    raise ValueError(f"there is no column {min(unknown)[:40]!r}")
                if issubclass(model, PostFields):
                    given = _post_fields(given)
                elif model is Author:
                    given = given | {"extra": orjson.dumps(_cells(given)).decode()}
                made.append(tuple([read(given) for read in readers]))
            except FAULTS as error:
                raise refusal(f"{table.path}, line {line}", error) from error
        if model is Project:
            own = {field.name: value for field, value in zip(fields, made[0], strict=True)}
            Project.objects.filter(pk=self.project.pk).update(
                name=own["name"], description=own["description"]
            )
            new_keys = [self.project.pk]
        else:
            new_keys = bulk.insert(model, [str(field.column) for field in fields], made)
        for (line, row), key in zip(batch, new_keys, strict=True):
            if not isinstance(row.get("id"), int) or self.keys[model].setdefault(row["id"], key) != key:
                raise InputError(f"{table.path}, line {line}: its id is no number, or an earlier row has it.")
        if len(batch) == 1:
            self._store_files(stored, batch[0][1], new_keys[0])

    def _column(self, stored: Stored, table: Table, field: "Field[Any, Any]") -> Column:
        if field.name == "job":
            return lambda row: self._job(table, row["job"]).pk if row.get("job") else None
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
                    if isinstance(shape, Frame):
                        made.update(**{name: self._frame(folder, member, shape)})
                    else:
                        made.update(**{name: self._arrays(folder, member)})

    def _frame(self, folder: str, member: str, shape: Frame) -> str:
        parts = []
        for batch in bulk.batches(self.archive.rows(member), 50_000):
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
        keys = ids.replace_strict(self._post_keys["old"], self._post_keys["new"], default=None)
        if keys.has_nulls():
            raise ValueError(f"the bundle has no post {ids.filter(keys.is_null())[0]}")
        return keys

    def _finish_versions(self) -> None:
        for dataset in self.project.datasets.all():
            versions: list[Version] = list(dataset.versions.order_by("number"))
            if not 0 < len(versions) <= MOST_VERSIONS or not versions[0].number:
                raise ValueError(f"a dataset must have from 1 to {MOST_VERSIONS:,} versions")
            versioning.store_from_rows(versions)
            with self.writing():
                Version.objects.bulk_update(versions, versioning.STORED_FIELDS)
                history.roll_back(dataset.pk, versions[-1].number)
                Dataset.objects.filter(pk=dataset.pk).update(version=versions[-1].number)


def _cells(row: dict[str, Any]) -> dict[str, str]:
    cells = row.get("extra", {})
    require(isinstance(cells, dict), "extra must be an object")
    require(all(isinstance(each, str) for each in cells.values()), "extra must hold text")
    return dict(cells)


def _post_fields(row: dict[str, Any]) -> dict[str, Any]:
    parts = {name: row[name] for name in row.keys() & _CONTENT}
    post = record.Post(id=row["source_id"], extra=_cells(row), **parts)
    lists = (post.mentions, post.hashtags, post.urls)
    require(
        all(isinstance(each, list | tuple) for each in lists), "mentions, hashtags and urls must be lists"
    )
    # Pseudonyms may be longer than the handles that they stand for.
    require(len(post.text) <= 10 * limits.TEXT_CHARACTERS, "the text is too long")
    return row | storing.as_fields(post) | {name: row[name] for name in ("dataset", "version", "created_at")}
