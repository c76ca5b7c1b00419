"""Tells each file's format by its content, and picks the reader."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

from annotation.formats.accounts import USED, companion_kind, read_account
from annotation.formats.columns import KNOWN_NAMES, with_choices
from annotation.formats.decoding import TextFile
from annotation.formats.json_records import is_json
from annotation.formats.options import ReadOptions
from annotation.formats.platforms import find_platform, platform_posts
from annotation.formats.record import Post
from annotation.formats.report import Report
from annotation.formats.sources import Source, find_sources
from annotation.formats.table_posts import TablePosts
from annotation.formats.tables import is_binary_table, open_binary_table
from annotation.formats.tables.delimited import line_blocks, open_delimited
from annotation.formats.tables.layout import OpenTable, Rows, find_column, name_key
from annotation.formats.tables.records import open_json_table
from topicsite.errors import InputError

Paths = Iterable[Path | str] | Path | str

_TABLE_NAME = re.compile(r"\.(csv|tsv|tab)(\.\w{2,3})?$", re.IGNORECASE)
_DOCUMENT = re.compile(r"\s*(<!doctype|<html|<\?xml|%PDF-|\{\\rtf|version https://git-lfs)", re.IGNORECASE)


@dataclass
class PostFile:
    source: Source
    format: str
    posts: Callable[[Report], Iterator[tuple[int, Post]]]
    """Each post with its line, as the file has it: repeats included, entities and language not yet filled."""
    is_verbatim: bool = False
    """A table of the user's own making, whose text is never altered."""
    table: TablePosts | None = None

    @property
    def may_hide_retweets(self) -> bool:
        """snscrape says outright which posts are retweets; an `RT @name:` among the others was typed."""
        return self.format != "snscrape"


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, Path | str) else list(map(Path, paths))


def open_files(
    paths: list[Path], options: ReadOptions, report: Report, sample: int | None = None
) -> Iterator[PostFile]:
    """Every file of posts among the paths and inside them, opened one at a time."""
    sources = [source for path in paths for source in find_sources(path, report)]
    glances = (TextFile(source, ReadOptions(encoding="utf-8-sig"), report) for source in sources)
    companions = [text for text in glances if companion_kind(text)]
    choices_fitted = False
    mismatch = None
    for source in sources:
        text = None if is_binary_table(source) else TextFile(source, options, report)
        if text and companion_kind(text):
            if companion_kind(text) not in USED:
                report.remark(
                    f"{source.name} is a part of an archive that is not public posts, and was not read."
                )
        elif text and not text.head.strip():
            report.remark(f"{source.name} is empty.")
        elif text and is_json(text) and (platform := find_platform(text)):
            account = read_account(source, companions)
            yield PostFile(source, platform.name, partial(platform_posts, text, platform, account))
        else:
            table = (
                _text_table(text, options, sample)
                if text
                else open_binary_table(source, KNOWN_NAMES, options, report)
            )
            # Among several files, the user's choice of columns is for those that have these columns.
            fits = all(
                find_column(table.columns, [name]) is not None for name in options.columns.values() if name
            )
            choices_fitted |= fits
            mismatch = mismatch if fits else (source.name, table)
            own = options if fits or len(sources) == 1 else replace(options, columns={})
            reader = TablePosts(source.name, table, own, sample)
            yield PostFile(source, reader.format, reader.posts, reader.is_verbatim, reader)
    if mismatch and not choices_fitted:
        with_choices(mismatch[0], {}, options.columns, mismatch[1].columns)


def _text_table(text: TextFile, options: ReadOptions, sample: int | None) -> OpenTable:
    if is_json(text):
        return open_json_table(text, sample)
    if _DOCUMENT.match(text.head):
        raise InputError(f"{text.name} is a web page or a document, not a file of posts.")
    chosen = {name_key(name) for name in options.columns.values() if name}
    known = KNOWN_NAMES | chosen
    first_lines = [line for line in text.head.splitlines()[:20] if line.strip()]
    if _TABLE_NAME.search(text.name) or all("\t" in line for line in first_lines):
        return open_delimited(text, known)
    names = [[name_key(cell) in known for cell in re.split("[,;\t|]", line)] for line in first_lines[:8]]
    is_header = (any(names[0]) and " " not in first_lines[0]) or any(sum(row) >= 2 for row in names)
    if is_header or chosen - {"text"}:
        return open_delimited(text, known)
    return OpenTable("Plain text", ["text"], partial(_line_rows, text))


def _line_rows(text: TextFile, report: Report) -> Rows:
    lines = chain.from_iterable(line_blocks(text, report))
    return ((number, [line.strip()]) for number, line in enumerate(lines, 1) if line.strip())
