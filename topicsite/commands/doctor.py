"""`topicsite doctor`: tries each part of a site for real."""

import argparse

from topicsite.errors import InputError
from topicsite.startup import start_django


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--wait", type=float, default=30, metavar="SECONDS", help="for a worker (default: 30)"
    )


def run(args: argparse.Namespace) -> None:
    start_django()
    from topicsite.operations.checks import checks

    failed = []
    for name, check in checks(args.wait).items():
        try:
            print(f"ok      {name}: {check()}", flush=True)
        except Exception as error:  # each library has faults of its own, and all of them are findings
            print(f"FAILED  {name}: {' '.join(str(error).split())}", flush=True)
            failed.append(name)
    if failed:
        raise InputError(f"these checks failed: {', '.join(failed)}")
