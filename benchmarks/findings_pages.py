"""Each page of findings, on 140 imported topics: `python -m benchmarks.findings_pages [POSTS]`."""

import sys
import time

import numpy as np
import polars as pl

from benchmarks import corpora
from benchmarks.site import fresh_site, opened

POSTS, TOPICS = 500_000, 140
PAGES = {
    "Groups": "",
    "Groups, by author weight, one column fixed": "?weigh=authors&fixed=likes",
    "Words": "words/",
    "Time, with a marked date": "time/?date=2015-01-01",
    "Response": "response/",
}


def files(count: int) -> tuple[bytes, bytes]:
    """Posts with an invented party and likes, and random topics for them."""
    posts, chance = corpora.frame("scale_500k").head(count).drop("label"), np.random.default_rng(0)
    party = pl.format("party {}", pl.col("author").rank("dense") % 2)
    posts = posts.with_columns(party=party, likes=chance.geometric(0.05, len(posts)))
    topics = posts.select("id", topic=chance.integers(TOPICS, size=len(posts)))
    return posts.write_csv().encode(), topics.write_csv().encode()


def main() -> None:
    posts, topics = files(int(sys.argv[1]) if sys.argv[1:] else POSTS)
    with fresh_site() as (owner, project):
        dataset = owner.import_posts(project, posts)
        form = {"source": "Random", "origin": "seed 0"}
        owner.post(dataset + "classifiers/import/", form, files={"file": ("topics.csv", topics)})

        def seconds(path: str, holds: bytes = b'class="claim"') -> float:
            began = time.perf_counter()
            assert holds in opened(owner, dataset + path).content, path
            return time.perf_counter() - began

        plain = min(seconds("posts/?q=the", b"<article") for _ in range(3))
        print(f"A search takes {plain:.2f} s.\n")
        print("| Seconds | First | Again | Again ÷ a search |\n|---|---|---|---|")
        for name, page in PAGES.items():
            first, *again = (seconds("findings/" + page) for _ in range(4))
            print(f"| {name} | {first:.2f} | {min(again):.2f} | {min(again) / plain:.1f} |")
        print(f"\nThe download for R and pandas takes {seconds('findings/download/', b'posts.csv'):.1f} s.")


if __name__ == "__main__":
    main()
