"""`topicsite worker`: background jobs, on the site's host or any other."""

import argparse
import os
import signal
import time
from contextlib import AbstractContextManager, suppress

from topicsite.errors import InputError
from topicsite.startup import start_django


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--run-workers",
        type=int,
        default=min(os.cpu_count() or 1, 4),
        metavar="N",
        help="how many runs go on at once (default: %(default)s)",
    )
    parser.add_argument(
        "--import-workers", type=int, default=1, metavar="N", help="the same for imports (default: 1)"
    )


def run(args: argparse.Namespace) -> None:
    start_django()
    from topicsite.operations.schema import is_pending

    if is_pending():
        raise InputError(
            "No site of this version is in that database. Start `topicsite serve` first, "
            "and give the worker the same settings."
        )
    with suppress(KeyboardInterrupt), workers(args):
        print("Waiting for jobs. Ctrl-C stops the workers.", flush=True)
        while True:
            time.sleep(3600)


def workers(args: argparse.Namespace) -> AbstractContextManager[None]:
    from topicsite.jobs.crew import running_workers
    from topicsite.jobs.kinds import IMPORTS, RUNS

    if hasattr(os, "geteuid") and os.geteuid() == 0:
        print("Topicsite is running as root. Give a site that others use an account of its own.")
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, _interrupt_once)
    return running_workers([IMPORTS] * args.import_workers + [RUNS] * args.run_workers)


def _interrupt_once(number: int, frame: object) -> None:
    """A second signal, as make passes on after Ctrl-C, must not cut the shutdown short."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    raise KeyboardInterrupt
