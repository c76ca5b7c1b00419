"""The job that writes a project as a bundle."""

import hashlib
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from importlib import metadata
from typing import IO, Any

import orjson
import polars as pl
from django.db import transaction
from django.db.models import SET_NULL
from django.template.loader import render_to_string
from django.utils import timezone

from analysis.bundle.archive import Writer, created
from analysis.bundle.format import FORMAT, bundled_rows
from analysis.bundle.models import Bundle, Form
from analysis.bundle.redacting import Redactor
from analysis.bundle.team_names import WRITTEN, TeamNames
from annotation.datasets import authors, storing
from annotation.datasets.models import Author, Post, PostFields
from topicsite import bulk, files
from topicsite.jobs.lifecycle import submit
from topicsite.jobs.work import Work
from topicsite.progress import Progress, silent
from topicsite.projects.models import Project, User
from topicsite.stored.registry import Stored, Table, tables
from topicsite.stored.shapes import (
    FULL_ONLY,
    GONE,
    KEY,
    LABEL,
    PERSON,
    PLAIN,
    POST,
    Arrays,
    Frame,
    RowKey,
    walk,
)

JOB_COLUMNS = ("state", "started_at", "finished_at")
IDS_ONLY_POST = ("source_id", "label")


@transaction.atomic
def start_bundle(project: Project, user: User, form: Form, replaced: list[str]) -> Bundle:
    job = submit("bundle", project, user, f"Make a replication bundle ({form.label.lower()})")
    return project.bundles.create(job=job, form=form, replaced=replaced)


def perform(work: Work) -> None:
    bundle = Bundle.objects.select_related("project").get(job=work.job)
    with tempfile.TemporaryFile() as draft:
        write(bundle.project, Form(bundle.form), draft, work.progress, bundle.replaced)
        bundle.size = draft.tell()
        draft.seek(0)
        bundle.sha256 = hashlib.file_digest(draft, "sha256").hexdigest()
        bundle.file = files.save(f"{bundle.project.folder}/bundles", "bundle.zip", draft)
    with files.deleted_on_failure(bundle.file), work.finishing():
        bundle.save(update_fields=["file", "size", "sha256"])


def write(
    project: Project, form: Form, stream: IO[bytes], progress: Progress = silent, replaced: Iterable[str] = ()
) -> None:
    """`replaced` has the keys of the team's names, or of places of theirs, that become pseudonyms."""
    listed = tables()
    for _, table in listed:
        if table.before_export:
            table.before_export(project, progress)
    progress("Reading the posts", 0.05)
    facts = {"form": form.value, "made_at": timezone.now(), "topicsite": metadata.version("topicsite")}
    readme = render_to_string(
        "bundle/readme.txt", {**facts, "format": FORMAT, "tables": [table for _, table in listed]}
    )
    with created(stream) as archive:
        archive.add("README.txt", [readme.encode()])
        export = Export(project, form, archive, set(replaced))
        for place, (stored, table) in enumerate(listed):
            progress(f"Writing the {table.name.replace('_', ' ')}", 0.1 + 0.9 * place / len(listed))
            export.add(stored, table)
        archive.finish(**facts, rows={table.name: len(export.written[each.model]) for each, table in listed})


class MissingRowError(Exception):
    pass


class Export:
    """People go on working meanwhile, so a row is written only if the rows that it needs have been."""

    def __init__(self, project: Project, form: Form, archive: Writer, replaced: set[str]) -> None:
        self.project, self.form, self.archive = project, form, archive
        self._pseudonyms: dict[Stored, dict[int, str]] = defaultdict(dict)
        self.redactor = Redactor(project, form)
        self.team, self.replaced = TeamNames(project), replaced
        self.written: dict[Any, set[int]] = defaultdict(set)
        self._files: list[tuple[str, str, Frame | Arrays]] = []

    def add(self, stored: Stored, table: Table) -> None:
        self.archive.add(table.path, self._lines(stored, table))
        for name, file, shape in self._files:
            if isinstance(shape, Frame):
                self.archive.add(name, self._frame_lines(files.load_frame(file), shape))
            else:
                arrays = files.load_arrays(file)
                kept = arrays if self.form == Form.FULL else shape.shared
                self.archive.add_arrays(name, {each: arrays[each] for each in kept if each in arrays})
        self._files.clear()

    def _lines(self, stored: Stored, table: Table) -> Iterator[bytes]:
        columns, model = stored.columns, stored.model
        names = [*columns, *(f"job__{name}" for name in JOB_COLUMNS if table.job)]
        keys = list(bundled_rows(stored, self.project).values_list("pk", flat=True))
        references = {
            name: field
            for name in columns
            if (field := model._meta.get_field(name)).is_relation
            and name != "job"
            and columns[name] is not PERSON
        }
        for batch in bulk.batches(keys):
            lines = []
            for row in model._base_manager.filter(pk__in=batch).order_by("pk").values(*names):
                if self._resolve(row, references):
                    with suppress(MissingRowError):
                        shared = self._shared(stored, table, row)
                        self.written[model].add(row["id"])
                        lines.append(orjson.dumps(shared, option=orjson.OPT_APPEND_NEWLINE))
            yield b"".join(lines)

    def _resolve(self, row: dict[str, Any], references: dict[str, Any]) -> bool:
        for name, field in references.items():
            if row[name] is not None and row[name] not in self.written[field.related_model]:
                if field.remote_field.on_delete is not SET_NULL:
                    return False
                row[name] = None
        return True

    def _shared(self, stored: Stored, table: Table, row: dict[str, Any]) -> dict[str, Any]:
        if issubclass(stored.model, PostFields):
            return self._post(stored, row)
        if stored.model is Author:
            return self._author(row)
        return self._row(stored, table, self.redactor.with_kept_columns(stored, row))

    def _post(self, stored: Stored, row: dict[str, Any]) -> dict[str, Any]:
        post = self.redactor.post(storing.as_record(row), row["dataset"])
        shared = {}
        for name, shape in stored.columns.items():
            if shape is PLAIN:
                shared[name] = row[name]
            elif self.form != Form.IDS or name in IDS_ONLY_POST:
                shared[name] = getattr(post, "id" if name == "source_id" else name)
        return shared

    def _author(self, row: dict[str, Any]) -> dict[str, Any]:
        given = authors.as_post(row["name"], orjson.loads(row["extra"] or "{}"))
        author = self.redactor.post(given, row["dataset"], is_an_author=True)
        if self.form != Form.FULL and (self.form == Form.IDS or not author.extra):
            raise MissingRowError
        return row | {"name": author.author, "extra": author.extra}

    def _row(self, stored: Stored, table: Table, row: dict[str, Any]) -> dict[str, Any]:
        shared: dict[str, Any] = {}
        for name, shape in stored.columns.items():
            value = row[name]
            if name == "job":
                value = value and {each: row[f"job__{each}"] for each in JOB_COLUMNS}
            elif shape is PLAIN and not isinstance(value, str | list | dict):
                pass
            elif shape is PERSON:
                value = self._person(stored, row["id"] if isinstance(value, str) else value)
            elif isinstance(shape, Frame | Arrays):
                value = self._file(f"files/{table.name}/{row['id']}-{name}", value, shape)
            else:
                value = walk(value, shape, partial(self._visit, table, name))
                if isinstance(value, str):  # A pseudonym may be longer than the name.
                    value = value[: stored.model._meta.get_field(name).max_length]
            if value is not GONE:
                shared[table.released_names.get(name, name)] = value
        return shared

    def _visit(self, table: Table, column: str, content: Any, value: Any) -> Any:
        if content is KEY or isinstance(content, RowKey):
            is_written = value in self.written[getattr(content, "model", Post)]
            if not is_written and getattr(content, "is_needed", False):
                raise MissingRowError
            return value if is_written else GONE
        if content in WRITTEN:
            value = self.team.replaced(table, column, value, self.replaced)
        return self.redactor.value(content, value)

    def _person(self, stored: Stored, key: int | None) -> str | None:
        if key and stored.pseudonyms and key not in self._pseudonyms[stored]:
            self._pseudonyms[stored] = stored.pseudonyms(self.project)
        return self._pseudonyms[stored].get(key or 0)

    def _file(self, stem: str, stored: str, shape: Frame | Arrays) -> str | None:
        is_shared = shape.shared if isinstance(shape, Arrays) else FULL_ONLY not in shape.contents.values()
        if not stored or not (is_shared or self.form == Form.FULL):
            return None
        name = stem + (".npz" if isinstance(shape, Arrays) else ".jsonl")
        self._files.append((name, stored, shape))
        return name

    def _frame_lines(self, frame: pl.DataFrame, shape: Frame) -> Iterator[bytes]:
        for name in frame.columns:
            content = shape.contents[name]
            if content is LABEL:
                labels = {
                    label: self.redactor.value(content, label) for label in frame[name].drop_nulls().unique()
                }
                frame = frame.with_columns(pl.col(name).replace(labels))
            elif content is POST and self.form == Form.IDS:
                frame = frame.drop(name)
        for rows in frame.iter_slices(50_000):
            yield rows.write_ndjson().encode()
