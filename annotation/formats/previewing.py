"""A quick look at files before they are imported, with the questions that they leave open."""

from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from annotation.formats.collection import Collection
from annotation.formats.files import Paths, PostFile, as_paths, open_files
from annotation.formats.options import OpenQuestionError, Question, ReadOptions
from annotation.formats.reading import no_posts_message
from annotation.formats.record import Post, Rejected
from annotation.formats.report import Report
from annotation.formats.table_posts import NoTextColumnError
from annotation.text.entities import unescape
from topicsite.progress import silent

POSTS_SHOWN = 20
_ROWS_READ = 2000
_FILES_READ = 20


@dataclass
class Preview:
    format: str = ""
    is_mappable: bool = False
    columns: list[str] = field(default_factory=list)
    """Of the first table among the files."""
    mapping: dict[str, str] = field(default_factory=dict)
    sheets: list[str] = field(default_factory=list)
    posts: list[Post] = field(default_factory=list)
    """Until the questions are answered, their times are read as UTC and month first."""
    questions: list[Question] = field(default_factory=list)
    problem: str = ""
    rejected: list[Rejected] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_partial: bool = False
    """Whether the notes count only the first rows."""
    has_escapes: bool = False
    """Whether a table's texts hold Twitter's `&amp;`, which the `unescape` option would undo."""


def preview(paths: Paths, options: ReadOptions | None = None) -> Preview:
    """Read only the start of each file. Raises `InputError` for a file that no option would make readable."""
    given, options = as_paths(paths), options or ReadOptions()
    questions: list[Question] = []
    while True:
        try:
            return replace(_look(given, options), questions=questions)
        except OpenQuestionError as error:
            questions.append(error.question)
            is_order = error.question.option == "day_first"
            options = replace(options, day_first=False) if is_order else replace(options, timezone="UTC")


def _look(paths: list[Path], options: ReadOptions) -> Preview:
    report, result = Report(), Preview()
    files = list(islice(open_files(paths, options, report, _ROWS_READ), _FILES_READ))
    if reader := next((file.table for file in files if file.table), None):
        result = Preview("", True, reader.table.columns, reader.mapping, reader.table.sheets)
    with closing(Collection(report)) as collection:
        try:
            collection.gather(map(_start_of, files), 1, silent)
        except NoTextColumnError as error:
            result.problem = str(error)
        else:
            posts = list(collection.posts(silent))
            result.posts = posts[:POSTS_SHOWN]
            result.is_partial = (
                collection.count + report.rejected_count >= _ROWS_READ or len(files) == _FILES_READ
            )
            is_kept_exactly = bool(reader and reader.is_verbatim) and not options.unescape
            result.has_escapes = is_kept_exactly and any(unescape(post.text) != post.text for post in posts)
            result.problem = "" if result.posts else no_posts_message(paths, report)
    return replace(result, format=report.format, rejected=report.rejected[:POSTS_SHOWN], notes=report.notes)


def _start_of(file: PostFile) -> PostFile:
    return replace(file, posts=lambda report: islice(file.posts(report), _ROWS_READ))
