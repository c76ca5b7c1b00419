"""Peak memory of imports and runs, and the guard's estimate: `python -m benchmarks.memory [SHAPE ...]`.

Each job has a new process, which loads what a worker's does. It needs no quiet machine.
"""

import argparse
import os
import resource
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from benchmarks import shapes
from topicsite.jobs.processes import CONTEXT
from topicsite.startup import start_django

SHAPES: dict[str, tuple[int, Callable[[int], pl.DataFrame]]] = {
    "few": (2000, shapes.short),
    "short": (100_000, shapes.distinct),
    "long": (50_000, partial(shapes.long, characters=2000)),
    "longest": (2000, partial(shapes.long, characters=50_000)),
    "wide": (5000, shapes.wide),
}
FITS: dict[str, dict[str, Any]] = {
    "fusion": {"encoder": "static"},
    "kmeans": {"k": 20},
    "nmf": {"k": 20},
    "lda": {"k": 20, "iterations": 20},
    "tnmijf": {"k": 20},
}


def _write(shape: str, size: int, file: Path) -> None:
    SHAPES[shape][1](size).write_csv(file)


def _queue_import(file: Path) -> None:
    from django.core.files import File
    from django.core.management import call_command

    from annotation.datasets import uploading
    from annotation.formats import ReadOptions
    from topicsite.projects.models import Project, User

    call_command("migrate", verbosity=0)
    user, project = User.objects.get_or_create(username="owner")[0], Project.objects.create(name="Memory")
    with file.open("rb") as content:
        upload = uploading.receive(project, user, [File(content, file.name)], None)
    uploading.start_import(upload, file.stem, ReadOptions())


def _queue_run(method: str) -> float:
    """Gives the guard's estimate."""
    from analysis.runs.launching import launch_run
    from analysis.runs.memory import estimated_bytes
    from annotation.datasets.models import Dataset

    run = launch_run(Dataset.objects.latest("pk").current, None, method, FITS[method])
    return estimated_bytes(run.selection.count, run.selection.posts["text"], run.settings)


def _work(queue: str) -> float:
    """The peak while it does what waits: after a run, that is its map too."""
    from topicsite.jobs import lifecycle, work
    from topicsite.jobs.kinds import job_kinds

    for kind in job_kinds().values():
        if kind.queue == queue:
            kind.load()
    while job := lifecycle.claim(queue, "benchmark"):
        work.attempt(job)
        job.refresh_from_db()
        if not job.is_done:
            raise SystemExit(job.error)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def apart(action: Callable[..., Any], *given: Any) -> Any:
    """A child starts with its parent's peak, so the parent does nothing large."""
    with ProcessPoolExecutor(1, CONTEXT, start_django) as pool:
        return pool.submit(action, *given).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=list(SHAPES), metavar="SHAPE", help=", ".join(SHAPES))
    parser.add_argument("--methods", nargs="+", choices=list(FITS), default=["fusion"])
    parser.add_argument("--share", type=float, default=1.0, help="of each shape's posts")
    args = parser.parse_args()
    print("| Posts | File, MB | Import, MB | Method | Run and map, MB | Guard, MB | Guard / peak |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as home:
        os.environ["TOPICSITE_HOME"], file = home, Path(home, "posts.csv")
        start_django()
        for shape in args.shapes:
            apart(_write, shape, size := round(SHAPES[shape][0] * args.share), file)
            _queue_import(file)
            name = f"{size:,} {shape}"
            row = f"| {name} | {file.stat().st_size / 1e6:.0f} | {apart(_work, 'imports') / 1e6:,.0f}"
            for method in args.methods:
                guard, peak = apart(_queue_run, method), apart(_work, "runs")
                figures = f"{peak / 1e6:,.0f} | {guard / 1e6:,.0f} | {guard / peak:.2f}"
                print(f"{row} | {method} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
