"""A quick look at files before they are imported, with the questions that they leave open."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from annotation.formats import limits
from annotation.formats.collection import Collection
from annotation.formats.files import Paths, PostFile, as_paths, open_files
from annotation.formats.options import NoTextColumnError, OpenQuestionError, Question, ReadOptions
from annotation.formats.reading import no_posts_message
from annotation.formats.record import Post, Rejected
from annotation.formats.report import Report
from annotation.text.entities import unescape
from topicsite.progress import silent

POSTS_SHOWN = 20
_ROWS_READ = 2000
_FILES_READ = 20
_MEANWHILE: dict[str, Any] = {"day_first": False, "timezone": "UTC", "na_is_label": True}


@dataclass
class PreviewedTable:
    """The tables of one layout, as the first of them is read."""

    layout: str
    files: list[str]
    columns: list[str]
    mapping: dict[str, str]
    chosen: dict[str, str]
    """The part of the mapping that is the user's."""
    not_found: list[str]
    header_row: int | None
    sheets: list[str]


@dataclass
class Preview:
    format: str = ""
    tables: list[PreviewedTable] = field(default_factory=list)
    fields_read: list[str] = field(default_factory=list)
    """A sentence for each platform whose files have no columns to choose."""
    posts: list[Post] = field(default_factory=list)
    """Until the questions are answered, their times are read as UTC and month first."""
    all_read: list[Post] = field(default_factory=list)
    deleted_ids: set[str] = field(default_factory=set)
    questions: list[Question] = field(default_factory=list)
    problem: str = ""
    rejected: list[Rejected] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_partial: bool = False
    """Whether the notes count only the first rows."""
    has_escapes: bool = False
    """Whether a table's texts hold Twitter's `&amp;`, which the `unescape` option would undo."""

    @property
    def is_mappable(self) -> bool:
        return bool(self.tables)

    @property
    def columns(self) -> list[str]:
        """Of the first table among the files, as are `mapping` and `sheets`."""
        return self.tables[0].columns if self.tables else []

    @property
    def mapping(self) -> dict[str, str]:
        return self.tables[0].mapping if self.tables else {}

    @property
    def sheets(self) -> list[str]:
        return next((table.sheets for table in self.tables if table.sheets), [])


def preview(paths: Paths, options: ReadOptions | None = None) -> Preview:
    """Read only the start of each file. Raises `InputError` for a file that no option would make readable."""
    given, options = as_paths(paths), options or ReadOptions()
    questions: list[Question] = []
    while True:
        try:
            return replace(_look(given, options), questions=questions)
        except OpenQuestionError as error:
            questions.append(error.question)
            options = replace(options, **{error.question.option: _MEANWHILE[error.question.option]})


def preview_tables(paths: Paths, options: ReadOptions) -> list[PreviewedTable]:
    """The `tables` of a preview, without reading its posts."""
    return _tables(_first_files(as_paths(paths), options, Report()))


def _first_files(paths: list[Path], options: ReadOptions, report: Report) -> list[PostFile]:
    return list(islice(open_files(paths, options, report, _ROWS_READ), _FILES_READ))


def _tables(files: list[PostFile]) -> list[PreviewedTable]:
    tables: dict[str, PreviewedTable] = {}
    for mapped in (file.table for file in files if file.table):
        table = mapped.table
        shown = PreviewedTable(
            table.layout,
            [],
            table.columns,
            mapped.mapping,
            mapped.chosen,
            mapped.not_found,
            table.header_row,
            table.sheets,
        )
        tables.setdefault(table.layout, shown).files.append(mapped.name)
    return list(tables.values())


def _look(paths: list[Path], options: ReadOptions) -> Preview:
    report = Report()
    files = _first_files(paths, options, report)
    result = Preview(tables=_tables(files))
    with closing(Collection(report)) as collection:
        try:
            collection.gather((_start_of(file, len(files)) for file in files), 1, silent)
        except NoTextColumnError as error:
            result.problem = str(error)
        else:
            posts = list(collection.posts(silent))
            result.posts, result.all_read, result.deleted_ids = posts[:POSTS_SHOWN], posts, report.deleted_ids
            result.is_partial = report.is_partial or (
                collection.count + report.rejected_count >= _ROWS_READ or len(files) == _FILES_READ
            )
            is_kept_exactly = any(file.is_verbatim for file in files) and not options.unescape
            result.has_escapes = is_kept_exactly and any(unescape(post.text) != post.text for post in posts)
            result.problem = "" if result.posts else no_posts_message(paths, report)
    layouts = {table.layout for table in result.tables}
    result.fields_read = [sentence for key, sentence in report.columns.items() if key not in layouts]
    return replace(result, format=report.format, rejected=report.rejected[:POSTS_SHOWN], notes=report.notes)


def _start_of(file: PostFile, among: int) -> PostFile:
    def posts(report: Report) -> Iterator[tuple[int, Post]]:
        return limits.first(file.posts(report), _ROWS_READ, _cells, report.stop_short, share=0.5 / among)

    return replace(file, posts=posts)


def _cells(post: Post) -> list[str]:
    return [post.text, *post.extra.values()]
