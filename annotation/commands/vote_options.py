"""The options of every verb that reads a file of votes."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from annotation.formats.vote_columns import Columns
from annotation.formats.votes import read_votes
from annotation.stats.votes import Votes


def add_vote_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="item,worker,label rows, or one column a coder"
    )
    parser.add_argument("--question", help="the question to read, where the file holds several")
    columns = parser.add_argument_group("columns, where their names do not tell")
    columns.add_argument("--item", default="", metavar="COLUMN")
    columns.add_argument("--coder", "--worker", default="", metavar="COLUMN")
    columns.add_argument("--label", default="", metavar="COLUMN")
    columns.add_argument("--coders", type=comma_list, default=(), metavar="A,B", help="one column a coder")


def comma_list(text: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in text.split(",") if part.strip())


def load_votes(args: Namespace) -> Votes:
    """Read the file, and say on standard error how it was read."""
    file = read_votes(args.file, Columns(args.item, args.coder, args.label, args.coders))
    print(*file.notes, sep="\n", file=sys.stderr)
    return file.votes(args.question)
