"""Importing a bundle and erasing an author, beside release 0.1.0:
`python -m benchmarks.corners --released FOLDER --python ITS_PYTHON [--posts N]`.

The release makes the bundle, of a project with a run and two coders' round of every post. Each site
imports that bundle, and erases the same author from what it imported. The later jobs group the threads, and
count in all but the first column.
"""

import argparse
import re
import sqlite3
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import psutil

from benchmarks import corpora
from benchmarks.site import LABELS, peak_megabytes
from tests.live_labelling import start_round
from tests.live_site import LiveSite, Visitor, wait_until

LONGEST_SECONDS = 1800


class Cost(NamedTuple):
    seconds: float
    with_later_jobs: float
    cpu_seconds: float
    longest_wait: float
    megabytes: float


@contextmanager
def owner_of_site(**options: Any) -> Iterator[Visitor]:
    with tempfile.TemporaryDirectory() as home, LiveSite(Path(home), sqlite=True, **options) as site:
        owner = Visitor(site).join(site.first_link, "owner")
        owner.import_posts(owner.new_project(), b"text\nSo that a worker has loaded its libraries\n")
        yield owner


def wait_for_jobs(site: LiveSite) -> None:
    """Without asking for a page, which would take the job's processor."""
    wait_until(lambda: not site.query("SELECT 1 FROM jobs_job WHERE finished_at IS NULL"), LONGEST_SECONDS)
    if failed := site.query("SELECT title, error FROM jobs_job WHERE state != 'done'"):
        raise SystemExit(str(failed))


def bundle_of(owner: Visitor, posts: pl.DataFrame) -> bytes:
    project = owner.new_project()
    importing = owner.start_import(project, posts.write_csv().encode())
    wait_for_jobs(owner.site)
    dataset = re.findall(r"/datasets/\d+/", owner.get(importing).text)[0]
    owner.post(dataset + "runs/new/", {"method": "kmeans", "k": 8}).raise_for_status()
    for name in ("coder1", "coder2"):
        owner.invite(project, name)
    form = owner.get(dataset + "labelling/rounds/new/").text
    coders = re.findall(r'name="coders" value="(\d+)"[^>]*>\s*coder', form)
    start_round(owner, dataset, draw="all", labels=LABELS, coders=coders)
    wait_for_jobs(owner.site)
    owner.post(project + "bundles/", {"form": "full"})
    wait_for_jobs(owner.site)
    link = re.findall(r'href="([^"]+/download/)"', owner.get(project + "bundles/").text)[0]
    return bytes(owner.get(link).content)


def cpu_seconds(site: LiveSite) -> float:
    total = 0.0
    for process in site.descendants():
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2])
    return total


@contextmanager
def waits_to_write(site: LiveSite) -> Iterator[list[float]]:
    """How long another's save would have waited for the database, tried ten times a second."""
    waits, is_done = [0.0], threading.Event()

    def try_often() -> None:
        with closing(sqlite3.connect(site.home / "topicsite.sqlite3", LONGEST_SECONDS)) as database:
            while not is_done.wait(0.1):
                began = time.perf_counter()
                database.executescript("BEGIN IMMEDIATE; ROLLBACK")
                waits.append(time.perf_counter() - began)

    (thread := threading.Thread(target=try_often)).start()
    try:
        yield waits
    finally:
        is_done.set()
        thread.join()


def cost_of(owner: Visitor, path: str, **sent: Any) -> Cost:
    site, before = owner.site, cpu_seconds(owner.site)
    with peak_megabytes(site) as peak, waits_to_write(site) as waits:
        began = time.perf_counter()
        owner.post(path, **sent).raise_for_status()
        unfinished = "SELECT 1 FROM jobs_job WHERE finished_at IS NULL AND kind != 'prepare'"
        wait_until(lambda: not site.query(unfinished), LONGEST_SECONDS)
        seconds = time.perf_counter() - began
        wait_for_jobs(site)
        in_all = time.perf_counter() - began
    return Cost(seconds, in_all, cpu_seconds(site) - before, max(waits), peak[0])


def measure(owner: Visitor, bundle: bytes, author: str, size: int) -> dict[str, Cost]:
    costs = {"Import a bundle": cost_of(owner, "/bundles/import/", files={"file": ("bundle.zip", bundle)})}
    ((dataset,),) = owner.site.query("SELECT max(id) FROM datasets_dataset")
    count = f"SELECT count(*), sum(author = '{author}') FROM datasets_post WHERE dataset_id = {dataset}"
    ((posts, theirs),) = owner.site.query(count)
    assert posts == size
    assert theirs
    costs["Erase an author"] = cost_of(owner, f"/datasets/{dataset}/erase/", data={"author": author})
    ((left, theirs),) = owner.site.query(count)
    assert not theirs
    print(f"{posts - left:,} of {posts:,} posts went with {author}.", flush=True)
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--released", type=Path, required=True, metavar="FOLDER", help="a checkout of 0.1.0")
    parser.add_argument("--python", type=Path, required=True, help="of an environment that has it installed")
    parser.add_argument("--posts", type=int, default=50_000)
    parser.add_argument("--author", help="by default that of the first post")
    parser.add_argument("--bundle", type=Path, metavar="FILE", help="keeps the bundle for another run")
    args = parser.parse_args()
    posts = corpora.frame("scale_500k")
    posts = posts.gather_every(len(posts) // args.posts)
    author = args.author or posts["author"].drop_nulls()[0]
    release = {
        "command": (args.python.absolute(), "-B", "-m", "topicsite"),
        "PYTHONPATH": str(args.released.resolve()),
    }
    if args.bundle and args.bundle.exists():
        bundle = args.bundle.read_bytes()
    else:
        with owner_of_site(**release) as owner:
            bundle = bundle_of(owner, posts)
        if args.bundle:
            args.bundle.write_bytes(bundle)
    with owner_of_site(**release) as owner:
        then = measure(owner, bundle, author, len(posts))
    with owner_of_site() as owner:
        now = measure(owner, bundle, author, len(posts))
    print("\n| Now / release | Seconds | With later jobs | CPU seconds | A save's longest wait | Peak MB |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, cost in now.items():
        pairs = zip(cost, then[name], strict=True)
        print(f"| {name} | {' | '.join(f'{a:,.1f} / {b:,.1f} = {a / b:.2f}' for a, b in pairs)} |")


if __name__ == "__main__":
    main()
