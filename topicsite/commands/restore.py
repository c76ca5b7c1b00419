"""`topicsite restore`: a backup into a new site, on either database."""

import argparse
from pathlib import Path

from topicsite.progress import on_terminal
from topicsite.startup import start_django


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="a file from `topicsite backup`")


def run(args: argparse.Namespace) -> None:
    start_django()
    from topicsite.operations.archive import restore

    with on_terminal() as progress:
        restore(args.file, progress)
    print("Restored. Start `topicsite serve`, or restart it, and sign in as before.")
