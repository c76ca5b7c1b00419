"""`topicsite backup`: a live site into one file."""

import argparse
from pathlib import Path

from topicsite.commands.stopping import interrupt_on_stop
from topicsite.progress import on_terminal
from topicsite.startup import start_django


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, nargs="?", help="the zip file to write (default: a new one here)")


def run(args: argparse.Namespace) -> None:
    start_django()
    from django.utils import timezone

    from topicsite.operations.backing_up import back_up

    path = args.file or Path(f"topicsite-{timezone.now():%Y%m%d-%H%M%S}.zip")
    interrupt_on_stop()
    with on_terminal() as progress:
        back_up(path, progress)
    print(f"Wrote {path}. It holds every post, password hash and the site's secret key: keep it private.")
