"""`topicsite restore`: a backup into a new site, on either database."""

import argparse
from pathlib import Path

from topicsite.commands.stopping import interrupt_on_stop
from topicsite.progress import on_terminal
from topicsite.startup import start_django


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="a file from `topicsite backup`")
    parser.add_argument(
        "--incomplete", action="store_true", help="restore it though it lacks files that its rows name"
    )


def run(args: argparse.Namespace) -> None:
    start_django()
    from topicsite.operations import copies
    from topicsite.operations.restoring import restore

    interrupt_on_stop()
    with on_terminal() as progress:
        replaced = restore(args.file, progress, args.incomplete)
    if replaced:
        print(
            f"The site has moved out of {replaced}. That held nothing that the backup lacks, and is deleted."
        )
    if notice := copies.notice():
        print(notice)
    print("Restored. Start `topicsite serve`, or restart it, and sign in as before.")
