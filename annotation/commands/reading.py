"""The options for reading files of posts, which every verb that reads them shares."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from annotation.formats import FIELDS, Post, ReadOptions, Report, read_posts
from annotation.formats.files import Paths, as_paths
from annotation.formats.options import OpenQuestionError
from topicsite.errors import InputError
from topicsite.progress import Progress, silent

if TYPE_CHECKING:
    from annotation.text.column import Texts

_REJECTED_SHOWN = 10
_FLAGS = {field: field.replace("_", "-") for field in FIELDS} | {"created_at": "time"}


def add_reading_arguments(parser: ArgumentParser) -> None:
    columns = parser.add_argument_group(
        "columns of a table", 'Guessed from their names and values unless given; "" for none.'
    )
    for field, label in FIELDS.items():
        columns.add_argument(
            f"--{_FLAGS[field]}-column", dest=f"{field}_column", metavar="NAME", help=label.lower()
        )
    columns.add_argument(
        "--header-row", type=_line_number, metavar="LINE", help="the line of the column names, or 0 for none"
    )
    group = parser.add_argument_group("what a file can leave open")
    order = group.add_mutually_exclusive_group()
    order.add_argument("--day-first", action="store_const", const=True, help="01/02/2024 is 1 February")
    order.add_argument(
        "--month-first", dest="day_first", action="store_const", const=False, help="01/02/2024 is January 2"
    )
    group.add_argument(
        "--timezone", metavar="ZONE", help="of times that name none: UTC, Europe/Athens, UTC-05:00"
    )
    na = group.add_mutually_exclusive_group()
    na.add_argument("--na-is-label", action="store_const", const=True, help="NA is a label like any other")
    na.add_argument(
        "--na-is-missing", dest="na_is_label", action="store_const", const=False, help="NA means no label"
    )
    group.add_argument("--encoding", help="where the detected one is wrong, as in windows-1250")
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")
    group.add_argument(
        "--unescape", action="store_true", help="turn &amp; &lt; &gt; in a table's text into & < >"
    )


def _line_number(value: str) -> int:
    if not value.isdecimal():
        raise ArgumentTypeError(f"{value} is not a line number")
    return int(value)


@contextmanager
def naming_options() -> Iterator[None]:
    """Add to a reader's message, which pages show too, the option that answers it."""
    try:
        yield
    except InputError as error:
        raise InputError(" ".join([str(error), *getattr(error, "__notes__", ())])) from error


def reading_options(args: Namespace) -> ReadOptions:
    chosen = {field: name for field in FIELDS if (name := getattr(args, f"{field}_column")) is not None}
    return ReadOptions(
        chosen,
        args.day_first,
        args.timezone,
        args.encoding,
        args.sheet,
        args.unescape,
        args.na_is_label,
        header_row=args.header_row,
    )


@naming_options()
def load_posts(
    paths: Paths, args: Namespace, progress: Progress = silent
) -> tuple[list[Post], "Texts", Report]:
    """All the posts, for a verb that uses only the gaps between times, and so need not ask for their zone.

    Their texts come apart, in UTF-8, and the posts keep only what a corpus and an output need.
    """
    from annotation.text.column import Texts

    def load(options: ReadOptions) -> tuple[list[Post], Texts, Report]:
        posts: list[Post] = []

        def texts() -> Iterator[str]:
            for post in read_posts(as_paths(paths), options, report, progress):
                posts.append(_without_text(post))
                yield post.text

        return posts, Texts(texts()), report

    options, report = reading_options(args), Report()
    try:
        return load(options)
    except OpenQuestionError as error:
        if error.question.option != "timezone":
            raise
    report = Report()
    report.remark("Times that name no zone were read as UTC. Give --timezone for another.")
    return load(replace(options, timezone="UTC"))


def _without_text(post: Post) -> Post:
    """A new one, since the reader may need the old. `replace` is ten times as slow."""
    links = post.reply_to, post.retweet_of, post.quote_of
    rest = post.label, post.language, post.mentions
    return Post(post.id, "", post.created_at, post.author, *links, *rest, position=post.position)


def print_report(report: Report) -> None:
    lines = [report.summary(), *report.columns.values(), *report.notes]
    lines += [
        f"Rejected {row.file}, line {row.line}: {row.cause}" for row in report.rejected[:_REJECTED_SHOWN]
    ]
    if report.rejected_count > _REJECTED_SHOWN:
        more = report.rejected_count - _REJECTED_SHOWN
        lines.append(f"And {more:,} more. `topicsite convert --rejected FILE` lists them.")
    print(*map(printable, lines), sep="\n", file=sys.stderr)


def printable(text: str) -> str:
    """A file's own words must not steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
