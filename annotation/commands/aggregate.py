"""`topicsite aggregate`: one label for each item, from several votes."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import polars as pl

from annotation.commands.vote_options import add_vote_arguments, load_votes
from annotation.stats.aggregation import dawid_skene, majority
from topicsite.errors import InputError
from topicsite.progress import on_terminal
from topicsite.tables.writing import write_file


def add_arguments(parser: ArgumentParser) -> None:
    add_vote_arguments(parser)
    parser.add_argument("--method", choices=["majority", "dawid-skene"], default="majority")
    parser.add_argument("--out", type=Path, required=True, help="where to write item,label")
    parser.add_argument("--details", action="store_true", help="add the columns votes, confidence and tied")


def run(args: Namespace) -> None:
    if args.out.exists() and args.out.samefile(args.file):
        raise InputError(f"--out would overwrite the votes in {args.file.name}. Name another file.")
    votes = load_votes(args)
    if args.method == "majority":
        settled = majority(votes)
    else:
        with on_terminal() as progress:
            settled = dawid_skene(votes, progress=progress)
    table = pl.DataFrame({"item": votes.items, "label": pl.Series(votes.labels).gather(settled.label)})
    if args.details:
        table = table.with_columns(
            votes=votes.per_item(), confidence=settled.confidence.round(4), tied=settled.tied
        )
    write_file(table, args.out)
    print(
        f"Settled {len(table):,} items from {len(votes.item):,} votes.",
        f"Ties drawn by lot: {settled.tied.sum():,}.",
        file=sys.stderr,
    )
