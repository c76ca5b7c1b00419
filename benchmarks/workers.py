"""One run on two one-thread workers beside the same on one: `python -m benchmarks.workers`."""

import argparse
import os
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil

from benchmarks.site import table
from tests.live_site import LiveSite, Visitor, wait_until

POOLS = "LOKY_MAX_CPU_COUNT POLARS_MAX_THREADS RAYON_NUM_THREADS OMP_NUM_THREADS OPENBLAS_NUM_THREADS"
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
    began = embedded = time.perf_counter()
    page = owner.post(dataset + "runs/new/", RUN).url
    for kind in ("shard", "run") if kills else ():
        kill_a_worker(site, kind)
    while kinds := site.query(UNFINISHED.replace("1", "kind") + " AND kind IN ('run', 'shard')"):
        embedded = time.perf_counter() if ("shard",) in kinds else embedded
        time.sleep(0.2)
    ended = time.perf_counter()
    ((file,),) = site.query("SELECT file FROM runs_run ORDER BY id DESC LIMIT 1")
    assert file, owner.get(page).text
    wait_until(lambda: not site.query(UNFINISHED), 600)
    with np.load(site.home / "files" / file) as arrays:
        return ended - began, embedded - began, arrays["topic"].tobytes() + arrays["confidence"].tobytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=14_000)
    parser.add_argument("--corpus", default="crisislex_t26")
    parser.add_argument("--kill", action="store_true", help="kill a helping worker, and then the run's own")
    args = parser.parse_args()
    content, few = table(args.corpus, args.posts), table("gop_debate", 300)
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
            results.append(timed_run(owner, project, content, args.kill and core == 1))
    (whole, embedding, topics), (whole_2, embedding_2, topics_2) = results
    print(f"| {args.posts:,} posts, in s | One worker | Two | Times faster |\n|---|---|---|---|")
    print(f"| Until all are embedded | {embedding:.1f} | {embedding_2:.1f} | {embedding / embedding_2:.2f} |")
    print(f"| The whole run | {whole:.1f} | {whole_2:.1f} | {whole / whole_2:.2f} |")
    print("The results are", "identical." if topics == topics_2 else "DIFFERENT.")


if __name__ == "__main__":
    main()
