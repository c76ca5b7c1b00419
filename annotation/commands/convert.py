"""`topicsite convert`: files of posts in any format to one clean table."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from annotation.commands.reading import add_reading_arguments, naming_options, print_report, reading_options
from annotation.formats import Post, Report, read_posts
from annotation.formats.post_frames import posts_frame, rejected_frame
from annotation.formats.spool import in_batches
from topicsite.errors import InputError
from topicsite.progress import on_terminal
from topicsite.tables.writing import write_file

_ROW = "source_row"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", metavar="FILE", nargs="+", type=Path, help="posts in any format, packed or not"
    )
    parser.add_argument(
        "--out",
        required=True,
        type=Path,
        help="a .csv or .xlsx file, safe in a spreadsheet, or an exact .jsonl or .parquet file",
    )
    parser.add_argument(
        "--rejected", metavar="FILE", type=Path, help="also write the rejected rows, with causes"
    )
    add_reading_arguments(parser)


def run(args: Namespace) -> None:
    taken = {path.resolve() for path in args.files}
    for output in filter(None, (args.out, args.rejected)):
        if output.resolve() in taken:
            raise InputError(f"Writing {output.name} would overwrite a file that this command uses.")
        taken.add(output.resolve())
    report = Report()
    with naming_options(), on_terminal() as progress:
        write_file(_frames(read_posts(args.files, reading_options(args), report, progress), report), args.out)
    if args.rejected:
        write_file(rejected_frame(report.rejected), args.rejected)
    print_report(report)


def _frames(posts: Iterator[Post], report: Report) -> Iterator[pl.DataFrame]:
    for batch in in_batches(posts):
        columns = report.extra_columns
        if report.has_positions:
            columns = {_ROW: None} | columns
            for post in batch:
                post.extra[_ROW] = post.position or post.extra.get(_ROW, "")
        yield posts_frame(batch, columns)
