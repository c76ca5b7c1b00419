"""`topicsite rerun`: a bundle's runs and classifiers fitted again, in a temporary site."""

import argparse
import os
import tempfile
from collections import Counter
from pathlib import Path

from topicsite.errors import InputError
from topicsite.progress import on_terminal
from topicsite.startup import start_django

# What would lead to a real site's data.
SITE_VARIABLES = ("DATABASE_URL", "CELERY_BROKER_URL", "TOPICSITE_FILES")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="a full or pseudonymised replication bundle")
    parser.add_argument("--download", action="store_true", help="fetch the encoders that are not on disk")


def run(args: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ.update(dict.fromkeys(SITE_VARIABLES, ""), TOPICSITE_HOME=home)
        start_django()
        verdicts = _rerun(args.file, args.download)
    if not verdicts.keys() - {"skipped"}:
        raise InputError("The bundle has no finished run or classifier that can be run again.")
    summary = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
    if verdicts.keys() - {"match", "skipped"}:
        raise InputError(f"Not all scores match: {summary}.")
    print(f"The scores match: {summary}.")


def _rerun(path: Path, download: bool) -> Counter[str]:
    from django.db import connection, transaction

    from analysis.bundle.archive import opened
    from analysis.bundle.loading import Import
    from analysis.bundle.rerunning import rerun
    from topicsite.operations.schema import migrate
    from topicsite.projects.models import Project

    with opened(path) as archive, on_terminal() as progress:
        migrate()
        loaded = Import(archive, Project.objects.create(name="Rerun"), transaction.atomic)
        loaded.load(progress)
    ids = {
        (model, key): old
        for model, keys in loaded.keys.items()
        if hasattr(model, "job")
        for old, key in keys.items()
    }
    verdicts = Counter[str]()
    for outcome in rerun(loaded.project, download):
        made = outcome.made
        name = f"{type(made).__name__} {ids[type(made), made.pk]}: {made.title}"
        line = f"{outcome.verdict:8}{name} ({outcome.detail})"
        print("".join(filter(str.isprintable, line)), flush=True)
        verdicts[outcome.verdict] += 1
    connection.close()
    return verdicts
