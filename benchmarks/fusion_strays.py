"""How well a default run leaves out strays: posts of other corpora, mixed in as one in twenty.

Run as `python -m benchmarks.fusion_strays [--cache FOLDER] [CORPUS ...]`.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from analysis.engine.corpus import Corpus
from analysis.engine.methods.fusion import Fusion
from benchmarks.corpora import frame
from benchmarks.fusion_corpora import FolderCache, some_posts

HOSTS = (
    "banking77",
    "gop_debate",
    "trec_mb2014",
    "agnews",
    "stackoverflow",
    "googlenews_t",
)
SOURCES = ("reddit_2015", "politicians", "googlenews_t", "stackoverflow", "congress_purpose")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=HOSTS)
    parser.add_argument("--cache", type=Path, help="a folder that keeps embeddings between runs")
    args = parser.parse_args()
    print("| Corpus | Strays left out | Others left out |\n|---|---|---|")
    with TemporaryDirectory() as scratch:
        for name in args.corpora:
            own = frame(name).select("text")
            others = [source for source in SOURCES if source != name]
            strays = [
                some_posts(frame(each), len(own) // 19 // len(others)).select("text") for each in others
            ]
            corpus = Corpus.from_frame(pl.concat([own, *strays]))
            corpus.cache = FolderCache((args.cache or Path(scratch)) / name)
            left_out = (Fusion(download=True).fit_predict(corpus) < 0) * 100
            shares = f"{left_out[len(own) :].mean():.0f} % | {left_out[: len(own)].mean():.1f} %"
            print(f"| {name} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
