"""The most posts that an import takes, beside a quarter of them: `python -m benchmarks.limit [POSTS]`.

Each is imported, given topics by Fusion with `static`, and has every page opened that links lead to.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from annotation.formats import limits
from benchmarks import shapes
from benchmarks.pages import Measured, time_pages
from benchmarks.site import peak_megabytes
from tests.live_site import LiveSite, Visitor, wait_until
from topicsite.startup import start_django

PATIENCE_SECONDS = 7200
Steps = dict[str, tuple[float, float, float]]
"""Seconds, and the peak MB of the largest process and of all together."""


def measure(size: int) -> Steps:
    content, measured = shapes.distinct(size).write_csv().encode(), Measured()
    steps: Steps = {}
    with tempfile.TemporaryDirectory() as home, LiveSite(Path(home), "--run-workers", "1") as site:
        owner = Visitor(site).join(site.first_link, "owner")
        project = owner.new_project()
        wait_until(lambda: len(site.query("SELECT 1 FROM jobs_worker")) == 2)

        @contextmanager
        def step(name: str) -> Iterator[None]:
            began = time.perf_counter()
            with peak_megabytes(site) as peak:
                yield
                waiting = "SELECT 1 FROM jobs_job WHERE state IN ('queued', 'running')"
                wait_until(lambda: not site.query(waiting), PATIENCE_SECONDS)
            if errors := site.query("SELECT error FROM jobs_job WHERE state != 'done'"):
                raise SystemExit(errors)
            steps[name] = time.perf_counter() - began, peak[0], peak[1]

        with step("Import"):
            owner.start_import(project, content)
        ((key, count),) = site.query("SELECT dataset_id, post_count FROM datasets_version")
        with step("Topics and their map"):
            form = {"method": "fusion", "encoder": "static"}
            run = owner.post(f"/datasets/{key}/runs/new/", form).url.removeprefix(site.url)
            assert not run.endswith("/new/"), "The run was refused."
        with step("Every page, seven times, and every download"):
            time_pages(owner, [project, run], measured)
    slowest = max(measured.first, key=measured.first.__getitem__)
    print(
        f"{count:,} posts: {len(measured.pages)} pages. "
        f"The slowest first view takes {measured.first[slowest]:.1f} s ({slowest}).",
        flush=True,
    )
    seconds, largest, together = zip(*steps.values(), strict=True)
    return steps | {"All": (sum(seconds), max(largest), max(together))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts", nargs="?", type=int, default=limits.POSTS)
    size = parser.parse_args().posts
    with tempfile.TemporaryDirectory() as home:
        os.environ["TOPICSITE_HOME"] = home
        start_django()  # only to tell the site's routes apart
        small, large = measure(size // 4), measure(size)
    print(f"\n| Step | {size // 4:,} posts, s | {size:,}, s | Growth | Largest process, MB | All, MB |")
    print("|---" * 6 + "|")
    for name, (seconds, largest, together) in large.items():
        times = f"{small[name][0]:,.0f} | {seconds:,.0f} | {seconds / small[name][0]:.1f}"
        print(f"| {name} | {times} | {largest:,.0f} | {together:,.0f} |")


if __name__ == "__main__":
    main()
