"""Reading and writing posts, against the bare parser in the same run.

python -m benchmarks.reading [--quick]
"""

import argparse
import csv
import gzip
import io
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import psutil

from annotation.formats import Post, read_posts
from annotation.formats.post_frames import posts_frame
from benchmarks import corpora
from topicsite.tables.writing import FORMATS, write


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def parse_only(path: Path) -> None:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as stream:
        for _ in csv.DictReader(stream):
            pass


def read(path: Path) -> tuple[int, float, float]:
    """Posts, seconds and peak megabytes. Run in a process of its own, so that the peak is its own."""
    process, peak = psutil.Process(), 0

    def watch(stage: str, done: float) -> None:
        nonlocal peak
        peak = max(peak, process.memory_info().rss)

    start = time.perf_counter()
    count = sum(1 for _ in read_posts(path, progress=watch))
    return count, time.perf_counter() - start, peak / 1e6


def export(posts: list[Post], format: str) -> None:
    write(posts_frame(posts), io.BytesIO(), format)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one small corpus, to check that this runs")
    names = ["sanders"] if parser.parse_args().quick else ["pheme", "scale_500k"]

    print("| Read, with entities and languages | Posts | Seconds | Times `csv.DictReader` alone | Peak MB |")
    print("|---|--:|--:|--:|--:|")
    for name in names:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            count, taken, peak = pool.submit(read, corpora.path(name)).result()
        ratio = taken / seconds(partial(parse_only, corpora.path(name)))
        print(f"| {name} | {count:,} | {taken:.2f} | {ratio:.1f} | {peak:.0f} |")

    posts = list(read_posts(corpora.path(names[0])))
    print(f"\n| Write {len(posts):,} posts | Seconds |\n|---|--:|")
    for format in FORMATS:
        print(f"| {format} | {seconds(partial(export, posts, format)):.2f} |")


if __name__ == "__main__":
    main()
