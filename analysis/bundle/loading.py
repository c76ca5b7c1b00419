"""Reads a bundle into a new project.

A bundle's ids mean something only among its own rows, and it names no stored file, account or kind of
job. So whatever it says, it reaches nothing else on the site.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from itertools import islice
from typing import Any

import polars as pl
from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError, connection
from django.db.models import Field
from django.utils import timezone

from analysis.bundle import checks
from analysis.bundle.archive import Reader
from analysis.bundle.format import TABLES, Table
from analysis.privacy.holds import Arrays, Frame, Holds, Row, walk, with_strings
from analysis.privacy.inventory import INVENTORY, rows_of
from analysis.runs.models import Run
from analysis.supervised.models import Classifier
from annotation.datasets import storing, versioning
from annotation.datasets.models import Dataset, Post, Version
from annotation.formats import record
from annotation.labelling.models import Round
from annotation.labelling.seating import recount
from topicsite import bulk, files
from topicsite.errors import InputError
from topicsite.jobs.kinds import job_kinds
from topicsite.jobs.models import Job, State
from topicsite.progress import Progress
from topicsite.projects.models import Project

BATCH = 5000
# Stored sentences that name a run or a classifier by its key.
RENUMBERED = ("systems", "origin", "source")
_FAULTS = (
    ValueError,
    TypeError,
    LookupError,
    ValidationError,
    IntegrityError,
    DataError,
    pl.exceptions.PolarsError,
)


class Import:
    """`keys` has, for each model, the site's key for each of the bundle's ids."""

    def __init__(
        self, archive: Reader, project: Project, writing: Callable[[], AbstractContextManager[Any]]
    ) -> None:
        self.archive, self.project, self.writing = archive, project, writing
        self.keys: dict[Any, dict[int, int]] = defaultdict(dict)
        self._post_keys = pl.DataFrame()

    def load(self, progress: Progress) -> None:
        progress("Checking the hashes", 0)
        self.archive.verify()
        for place, table in enumerate(TABLES):
            stage, done = f"Reading the {table.name.replace('_', ' ')}", 0.1 + 0.8 * place / len(TABLES)
            is_plain = not table.job and not any(
                isinstance(each, Frame | Arrays) for each in table.columns.values()
            )
            rows = enumerate(self.archive.rows(table.path), 1)
            while batch := list(islice(rows, BATCH if is_plain else 1)):
                progress(stage, done)
                with _blaming(table.path), self.writing():
                    self._insert(table, batch)
            if table.model is Post:
                self._post_keys = pl.DataFrame(
                    list(self.keys[Post].items()), {"old": pl.Int64, "new": pl.Int64}, orient="row"
                )
        if len(self.keys[Project]) != 1:
            raise InputError("A bundle must hold one project.")
        progress("Building the search index", 0.9)
        with _blaming("The bundle"):
            self._finish_versions()
            for round_ in rows_of(Round, self.project):
                with self.writing():
                    recount(round_)
            checks.check_project(self.project)

    def _insert(self, table: Table, batch: list[tuple[int, dict[str, Any]]]) -> None:
        model, columns = table.model, table.columns
        fields = [field for field in model._meta.concrete_fields if not field.primary_key]
        made = []
        for line, row in batch:
            try:
                if unknown := sorted(row.keys() - columns.keys()):
                    raise ValueError(f"there is no column {unknown[0][:40]!r}")
                given = _post_fields(row) if model is Post else row
                made.append(
                    {
                        field.attname: self._value(table, field, columns.get(field.name), given)
                        for field in fields
                    }
                )
            except _FAULTS as error:
                raise _refusal(f"{table.path}, line {line}", error) from error
        if model is Project:
            Project.objects.filter(pk=self.project.pk).update(
                name=made[0]["name"], description=made[0]["description"]
            )
            new_keys = [self.project.pk]
        else:
            last = model._default_manager.order_by("-pk").values_list("pk", flat=True).first() or 0
            prepared = [
                tuple(field.get_db_prep_save(row[field.attname], connection) for field in fields)
                for row in made
            ]
            bulk.insert(model, [str(field.column) for field in fields], prepared)
            new_keys = list(rows_of(model, self.project).filter(pk__gt=last).values_list("pk", flat=True))
        for (line, row), key in zip(batch, new_keys, strict=True):
            if not isinstance(row.get("id"), int) or self.keys[model].setdefault(row["id"], key) != key:
                raise InputError(f"{table.path}, line {line}: its id is no number, or an earlier row has it.")
        if len(batch) == 1:
            self._complete(table, batch[0][1], model._default_manager.get(pk=new_keys[0]))

    def _value(self, table: Table, field: "Field[Any, Any]", shape: Any, row: dict[str, Any]) -> Any:
        if field.name == "job":
            return self._job(table, row["job"]).pk if row.get("job") else None
        is_account = field.is_relation and shape is Holds.PERSON
        if shape is None or field.name not in row or is_account or isinstance(shape, Frame | Arrays):
            return _default(field)
        value = row[field.name]
        try:
            if value is None:
                return None
            if field.is_relation:
                return self._key(field.related_model, value)
            if field.get_internal_type() == "JSONField":
                value = _without_downloads(walk(value, shape, self._visit))
            else:
                value = _cleaned(field, value)
        except _FAULTS as error:
            raise ValueError(f"{field.name}: {_in_words(error)}") from error
        return with_strings(value, self._renumbered) if field.name in RENUMBERED else value

    def _visit(self, holds: Any, value: Any) -> Any:
        is_key = holds is Holds.KEY or isinstance(holds, Row)
        return self._key(getattr(holds, "model", Post), value) if is_key else value

    def _key(self, model: Any, value: Any) -> int:
        if not isinstance(value, int) or value not in self.keys[model]:
            raise ValueError(f"the bundle has no {model._meta.verbose_name} {str(value)[:40]} before it")
        return self.keys[model][value]

    def _renumbered(self, text: str) -> str:
        def renamed(found: re.Match[str]) -> str:
            keys = self.keys[Classifier if found[1] == "Classifier" else Run]
            return f"{found[1]} {keys.get(int(found[2]), found[2])}"

        return re.sub(r"\b([Rr]un|Classifier) (\d{1,18})\b", renamed, text)

    def _job(self, table: Table, given: dict[str, Any]) -> Job:
        """Nothing runs because it was imported. What had not finished can be retried."""
        times = {
            name: given[name] and _cleaned(Job._meta.get_field(name), given[name])  # type: ignore[arg-type]
            for name in ("started_at", "finished_at")
        }
        return self.project.jobs.create(
            kind=table.job,
            queue=job_kinds()[table.job].queue,
            title=f"From the bundle: one of its {table.name.replace('_', ' ')}",
            state=State.DONE if given["state"] == State.DONE else State.CANCELLED,
            **times,
        )

    def _complete(self, table: Table, row: dict[str, Any], made: Any) -> None:
        """Its files and its job's address, which both go by its key."""
        for name, shape in table.columns.items():
            if isinstance(shape, Frame | Arrays) and (member := row.get(name)):
                owner = getattr(made, INVENTORY[table.model].owner)
                folder = getattr(made, "folder", None) or f"{owner.folder}/{table.name}"
                with _blaming(str(member)[:100]):
                    stored = (
                        self._frame(folder, member, shape)
                        if isinstance(shape, Frame)
                        else self._arrays(folder, member)
                    )
                table.model._default_manager.filter(pk=made.pk).update(**{name: stored})
        if table.job:
            page = made if hasattr(made, "get_absolute_url") else made.dataset
            Job.objects.filter(pk=made.job_id).update(url=page.get_absolute_url())

    def _frame(self, folder: str, member: str, shape: Frame) -> str:
        rows, parts = self.archive.rows(member), []
        while batch := list(islice(rows, 50_000)):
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
        keys = [self._posts(frame[name]) for name in frame.columns if shape.holds[name] is Holds.KEY]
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
            if not 0 < len(versions) <= checks.MOST_VERSIONS or not versions[0].number:
                raise ValueError(f"a dataset must have from 1 to {checks.MOST_VERSIONS:,} versions")
            for version in versions:
                versioning.store(version, versioning.posts_of(version))
            with self.writing():
                Version.objects.bulk_update(versions, versioning.STORED_FIELDS)
                storing.delete_after(dataset.pk, versions[-1].number)
                Dataset.objects.filter(pk=dataset.pk).update(version=versions[-1].number)


def _post_fields(row: dict[str, Any]) -> dict[str, Any]:
    parts = {
        name: value
        for name, value in row.items()
        if name not in ("id", "dataset", "version", "source_id", "created_at")
    }
    post = record.Post(id=row["source_id"], **parts)
    checks.check_post(post)
    return storing.as_fields(post) | {name: row[name] for name in ("dataset", "version", "created_at")}


def _cleaned(field: "Field[Any, Any]", value: Any) -> Any:
    if type(value) is str and field.get_internal_type() == "TextField":
        return value
    value = field.clean(value, None) if value != "" else field.to_python(value)
    if isinstance(value, datetime) and timezone.is_naive(value):
        raise ValueError("the time names no zone")
    return value


def _default(field: "Field[Any, Any]") -> Any:
    if field.has_db_default():
        return field.db_default
    return {} if field.name == "profile" else field.get_default()


def _without_downloads(value: Any) -> Any:
    """Consent to fetch a model is not the bundle's to give."""
    if not isinstance(value, dict):
        return value
    return {key: False if key == "download" else _without_downloads(each) for key, each in value.items()}


@contextmanager
def _blaming(where: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _FAULTS as error:
        raise _refusal(where, error) from error


def _refusal(where: str, error: Exception) -> InputError:
    return InputError(f"{where} cannot be used: {_in_words(error).rstrip('.')}.")


def _in_words(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return " ".join(error.messages)[:300]
    return (f"it lacks {error}" if isinstance(error, KeyError) else str(error))[:300]
