"""What ten imports of 10 posts into 100,000 cost: `python -m benchmarks.growth`."""

import re
import time
from pathlib import Path
from statistics import median

from benchmarks import corpora
from benchmarks.site import fresh_site
from tests.live_site import Visitor

FIRST, IMPORTS, EACH = 100_000, 10, 10


def megabytes(owner: Visitor) -> float:
    """The database's pages and the stored files. SQLite's log is room that it uses again."""
    home: Path = owner.site.home
    ((pages,),), ((size,),) = (owner.site.query(f"PRAGMA {name}") for name in ("page_count", "page_size"))
    return (pages * size + sum(path.stat().st_size for path in home.rglob("projects/**/*.*"))) / 1e6


def timed_import(owner: Visitor, address: str, content: bytes) -> tuple[str, float, float]:
    """The dataset's path, the seconds from upload to first search, and the seconds that its job took."""
    began = time.perf_counter()
    preview = owner.post(address, files={"file": ("posts.csv", content)}).url
    owner.post(preview, {"start": "", "name": "Posts"})
    dataset = re.findall(r"/datasets/\d+/", owner.finished(preview))[0]
    assert "police" in owner.get(dataset + "posts/?q=police").text
    whole = time.perf_counter() - began
    ((days,),) = owner.site.query(
        "SELECT julianday(finished_at) - julianday(started_at) FROM jobs_job ORDER BY id DESC LIMIT 1"
    )
    return dataset, whole, days * 86400


def main() -> None:
    posts = corpora.frame("pheme")
    parts = [posts.slice(FIRST + EACH * number, EACH).write_csv().encode() for number in range(IMPORTS)]
    with fresh_site() as (owner, project):
        dataset, *first = timed_import(owner, project + "uploads/", posts.head(FIRST).write_csv().encode())
        before = megabytes(owner)
        later = [timed_import(owner, dataset + "add/", part)[1:] for part in parts]
        grown = megabytes(owner) - before
        assert f"{FIRST + IMPORTS * EACH:,}" in owner.get(dataset).text
    print("| Seconds | First import | Later, median | Later, slowest | Slowest ÷ first | Target |")
    print("|---|---|---|---|---|---|")
    for place, name in enumerate(("Upload to searchable", "Job")):
        once, times = first[place], [each[place] for each in later]
        figures = " | ".join(f"{each:.3f}" for each in (once, median(times), max(times), max(times) / once))
        print(f"| {name} | {figures} | 0.1 |")
    print(f"\n{IMPORTS} imports of {EACH} posts into {FIRST:,} added {grown:.2f} MB. The target is under 5.")


if __name__ == "__main__":
    main()
