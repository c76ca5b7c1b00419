"""The `topicsite` command. A verb is a module with `add_arguments(parser)` and `run(args)`."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from topicsite import packages
from topicsite.errors import InputError

# Only the chosen verb is imported, so that --help starts at once.
VERBS = {
    "serve": ("topicsite.commands.serve", "start the site and its workers"),
    "worker": ("topicsite.commands.worker", "run background jobs for a site"),
    "doctor": ("topicsite.commands.doctor", "check a site's database, storage, broker and workers"),
    "backup": ("topicsite.commands.backup", "write a live site to one file"),
    "restore": ("topicsite.commands.restore", "load a backup into a new site"),
    "reset-password": ("topicsite.commands.reset_password", "print a link that sets a new password"),
    "convert": ("annotation.commands.convert", "turn files of posts into one clean table"),
    "derive": ("analysis.commands.derive", "find the topics of a file of posts"),
    "classify": ("analysis.commands.classify", "learn labels from one file and predict them for another"),
    "rerun": ("analysis.bundle.command", "fit a bundle's runs again and compare their scores"),
    "agreement": ("annotation.commands.agreement", "measure how well coders agree"),
    "aggregate": ("annotation.commands.aggregate", "settle each item's label from several votes"),
    "score-ranking": ("annotation.commands.score_ranking", "score a TREC run file by P@k and NDCG"),
}


def main(argv: Sequence[str] | None = None) -> int:
    packages.load()
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser("topicsite", description="Find what posts are about, and prove it.")
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="VERB")
    for name, (module_name, summary) in VERBS.items():
        verb = verbs.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:
            module = import_module(module_name)
            module.add_arguments(verb)
            verb.set_defaults(run=module.run)
    _print_any_text()
    args = parser.parse_args(words)
    try:
        args.run(args)
    except InputError as error:
        return _fail(args.verb, str(error))
    except OSError as error:
        return _fail(args.verb, f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        return 130
    return 0


def _print_any_text() -> None:
    """Output that goes to a file or a pipe is UTF-8, where Windows would choose a code page without Greek."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def _fail(verb: str, message: str) -> int:
    print(f"topicsite {verb}: {message}", file=sys.stderr)
    return 1
