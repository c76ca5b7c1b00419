"""Tells each file's format by its content, and picks the reader."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from annotation.formats.accounts import USED, companion_kind, read_account
from annotation.formats.columns import listed
from annotation.formats.decoding import TextFile
from annotation.formats.json_records import is_json, records_as_written
from annotation.formats.mapping import MappedTable
from annotation.formats.names import KNOWN_NAMES, NAMES, name_key
from annotation.formats.options import FIELDS, ReadOptions
from annotation.formats.platforms import find_platform, items, platform_posts
from annotation.formats.record import Post
from annotation.formats.report import AsWritten, Report
from annotation.formats.sources import Source, find_sources
from annotation.formats.table_posts import table_posts
from annotation.formats.tables import is_binary_table, open_binary_table
from annotation.formats.tables.delimited import line_blocks, open_delimited
from annotation.formats.tables.layout import OpenTable, Rows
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
    as_written: AsWritten | None
    is_twitter: bool
    """Its format or the names of its columns say so."""
    is_verbatim: bool = False
    """A table of the user's own making, whose text is never altered."""
    table: MappedTable | None = None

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
    if unknown := [field for field in options.columns if field not in FIELDS]:
        raise InputError(f"“{unknown[0]}” is not a field of a post. Choose from {', '.join(FIELDS)}.")
    # Among several files, each of the user's choices is for those that have that column.
    unmet, mapped = {field for field, name in options.columns.items() if name}, None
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
            posts = partial(platform_posts, text, platform, account)
            as_written = partial(records_as_written, text, lambda value: len(items(value)) == 1)
            yield PostFile(source, platform.name, posts, as_written, platform.is_twitter)
        else:
            table = (
                _text_table(text, options, sample)
                if text
                else open_binary_table(source, KNOWN_NAMES, options, report)
            )
            mapped = MappedTable(source.name, table, options, sample)
            unmet -= mapped.chosen.keys()
            if len(sources) == 1:
                _check_choices(mapped, unmet)
            posts = partial(table_posts, mapped)
            yield PostFile(
                source, mapped.format, posts, table.as_written, mapped.is_twitter, mapped.is_verbatim, mapped
            )
    if mapped:
        _check_choices(mapped, unmet)


def _check_choices(mapped: MappedTable, unmet: set[str]) -> None:
    if unmet:
        name, columns = mapped.options.columns[min(unmet)], listed(mapped.table.columns)
        raise InputError(f"{mapped.name} has no column “{name}”. Its columns: {columns}.")


def _text_table(text: TextFile, options: ReadOptions, sample: int | None) -> OpenTable:
    chosen = {name_key(name) for name in options.columns.values() if name}
    if is_json(text):
        nested = re.split("[./]", options.columns.get("text", ""))[-1]
        texts = frozenset([name_key(nested)] if nested else NAMES["text"])
        return open_json_table(text, texts, sample, holds_prose=True)
    if _DOCUMENT.match(text.head):
        raise InputError(f"{text.name} is a web page or a document, not a file of posts.")
    known, header_row = KNOWN_NAMES | chosen, options.header_row_of(text.name)
    first_lines = [line for line in text.head.splitlines()[:20] if line.strip()]
    if header_row or _TABLE_NAME.search(text.name) or all("\t" in line for line in first_lines):
        return open_delimited(text, known, None, header_row)
    names = [
        [name_key(cell[:200]) in known for cell in re.split("[,;\t|]", line)] for line in first_lines[:8]
    ]
    is_header = (any(names[0]) and " " not in first_lines[0]) or any(sum(row) >= 2 for row in names)
    if is_header or chosen - {"text"}:
        return open_delimited(text, known, None, header_row)
    return OpenTable("Plain text", ["text"], partial(_line_rows, text), header_row=0)


def _line_rows(text: TextFile, report: Report) -> Rows:
    lines = chain.from_iterable(line_blocks(text, report))
    return ((number, [line.strip()]) for number, line in enumerate(lines, 1) if line.strip())
