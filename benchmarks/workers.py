"""One run on two one-thread workers beside the same on one: `python -m benchmarks.workers [--posts N ...]`.

The times are those of the jobs' own rows, from when the run was queued.
"""

import argparse
import os
import tempfile
import time
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

import numpy as np
import psutil

from benchmarks import corpora
from benchmarks.site import table
from tests.live_site import LiveSite, Visitor, wait_until

POOLS = "LOKY_MAX_CPU_COUNT POLARS_MAX_THREADS RAYON_NUM_THREADS OMP_NUM_THREADS OPENBLAS_NUM_THREADS"
SMALL, LARGE = "crisislex_t26", "scale_500k"
RUN = {"method": "fusion", "encoder": "sentence"}
UNFINISHED = "SELECT 1 FROM jobs_job WHERE state IN ('queued', 'running')"


def add_worker(site: LiveSite, stack: ExitStack, core: int) -> None:
    one_thread = dict.fromkeys(POOLS.split(), "1")
    worker = site.launch("worker", "--run-workers", "1", "--import-workers", "0", environment=one_thread)
    stack.callback(worker.wait)
    stack.callback(worker.terminate)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(worker.pid, [sorted(os.sched_getaffinity(0))[core]])
    wait_until(lambda: len(site.query("SELECT 1 FROM jobs_worker WHERE queue = 'runs'")) == core + 1)


def kill_a_worker(site: LiveSite, kind: str) -> None:
    done = "SELECT count(*) FROM jobs_job WHERE kind = 'shard' AND state = 'done'"
    ((before,),) = site.query(done)
    wait_until(lambda: site.query(done)[0][0] > before, 300)
    running = dict(site.query("SELECT worker, kind FROM jobs_job WHERE state = 'running' ORDER BY id DESC"))
    for name in (name for name, its_kind in running.items() if its_kind == kind):
        psutil.Process(int(name.partition("@")[0])).kill()
        print(f"Killed the worker of a {kind}.")


def timed_run(
    owner: Visitor, project: str, content: bytes, kills: bool = False
) -> tuple[float, float, bytes]:
    """Seconds in all, seconds until every post was embedded, and each post's topic."""
    site, dataset = owner.site, owner.import_posts(project, content)
    page = owner.post(dataset + "runs/new/", RUN).url
    for kind in ("shard", "run") if kills else ():
        kill_a_worker(site, kind)
    shards_ended = set()
    while site.query(UNFINISHED + " AND kind = 'run'"):
        shards_ended.update(
            site.query("SELECT finished_at FROM jobs_job WHERE kind = 'shard' AND state = 'done'")
        )
        time.sleep(0.5)
    ((file, began, ended),) = site.query(
        "SELECT file, queued_at, finished_at FROM runs_run JOIN jobs_job ON job_id = jobs_job.id "
        "ORDER BY job_id DESC LIMIT 1"
    )
    (embedded,) = max(shards_ended, default=(ended,))
    assert file, owner.get(page).text
    wait_until(lambda: not site.query(UNFINISHED), 600)
    with np.load(site.home / "files" / file) as arrays:
        topics = arrays["topic"].tobytes() + arrays["confidence"].tobytes()
    return seconds_between(began, ended), seconds_between(began, embedded), topics


def seconds_between(first: object, last: object) -> float:
    """SQLite gives times as text."""
    return (datetime.fromisoformat(str(last)) - datetime.fromisoformat(str(first))).total_seconds()


def posts_of(corpus: str | None, count: int) -> bytes:
    posts = corpora.frame(corpus or SMALL)
    if len(posts) < count and not corpus:
        posts = corpora.frame(LARGE)
        posts = posts.gather_every(max(1, len(posts) // count))
    if len(posts) < count:
        raise SystemExit(f"The corpus has only {len(posts):,} posts.")
    return posts.head(count).write_csv().encode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, nargs="+", default=[14_000, 60_000])
    parser.add_argument("--corpus", help=f"by default {SMALL}, or if that is too small a sample of {LARGE}")
    parser.add_argument("--kill", action="store_true", help="kill a helping worker, and then the run's own")
    args = parser.parse_args()
    contents, few = [posts_of(args.corpus, count) for count in args.posts], table("gop_debate", 300)
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        site = stack.enter_context(LiveSite(home, "--run-workers", "0"))
        owner = Visitor(site).join(site.first_link, "owner")
        project, results = owner.new_project(), []
        for core in range(2):
            add_worker(site, stack, core)
            warm = owner.import_posts(project, few)
            for seed in range(2 * core + 1):  # so that each worker has loaded its libraries
                owner.post(warm + "runs/new/", RUN | {"seed": seed})
            wait_until(lambda: not site.query(UNFINISHED), 600)
            results.append([timed_run(owner, project, each, args.kill and core == 1) for each in contents])
    print("| Posts | Until | One worker, s | Two, s | Times faster | Results |\n|--:|---|--:|--:|--:|---|")
    for count, (*alone, topics), (*shared, topics_2) in zip(args.posts, *results, strict=True):
        verdict = "identical" if topics == topics_2 else "DIFFERENT"
        for until, one, two in zip(("the run ends", "all are embedded"), alone, shared, strict=True):
            print(f"| {count:,} | {until} | {one:.1f} | {two:.1f} | {one / two:.2f} | {verdict} |")


if __name__ == "__main__":
    main()
