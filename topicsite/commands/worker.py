"""`topicsite worker`: background jobs, on the site's host or any other."""

import argparse
import os
import time
from contextlib import AbstractContextManager, suppress

from topicsite.commands.stopping import interrupt_on_stop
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
    from topicsite.operations.schema import require_site

    require_site()
    with suppress(KeyboardInterrupt), workers(args):
        print("Waiting for jobs. Ctrl-C stops the workers.", flush=True)
        while True:
            time.sleep(3600)


def workers(args: argparse.Namespace) -> AbstractContextManager[None]:
    from topicsite.jobs.crew import running_workers
    from topicsite.jobs.kinds import IMPORTS, RUNS

    if hasattr(os, "geteuid") and os.geteuid() == 0:
        print("Topicsite is running as root. Give a site that others use an account of its own.")
    interrupt_on_stop()
    return running_workers([IMPORTS] * args.import_workers + [RUNS] * args.run_workers)
