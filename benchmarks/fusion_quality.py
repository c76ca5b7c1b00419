"""Fusion's scores with the true k, beside `time-only` and the best peer.

Run as `python -m benchmarks.fusion_quality [--seeds 5] [--cache FOLDER]`. It fetches the `sentence` model
if that is not on disk. The peers' figures are those of ../shared/corpora/README.md.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from sklearn.cluster import KMeans

from analysis.engine.corpus import Corpus
from analysis.engine.encoders.embedding import embed_gists
from analysis.engine.graph.levels import topics_at
from analysis.engine.metrics import score
from analysis.engine.registry import build
from benchmarks.corpora import SIX, frame, true_k
from benchmarks.fusion_corpora import FURTHER, FolderCache

ONE_PERIOD = ("trec_mb2014", "gop_debate", "airline_reason")
BEST_PEER = {
    "trec_mb2014": (0.960, 0.888),
    "gop_debate": (0.395, 0.161),
    "airline_reason": (0.227, 0.139),
    "sanders_masked": (0.256, 0.221),
    "rumoureval2017": (0.349, 0.201),
    "crisislex_t26": (0.854, 0.682),
}


def scores(table: pl.DataFrame, seeds: int, cache: FolderCache, method: str, **settings: Any) -> np.ndarray:
    """The mean NMI and ARI."""
    corpus, labels = Corpus.from_frame(table), table["label"].to_list()
    corpus.cache = cache
    fits = (build(method, k=true_k(labels), seed=seed, **settings).fit(corpus) for seed in range(seeds))
    return np.mean(
        [[each["nmi"], each["ari"]] for each in (score(labels, fit.labels_) for fit in fits)], axis=0
    )


def columns(table: pl.DataFrame, seeds: int, cache: FolderCache) -> list[np.ndarray]:
    timed = "created_at" in table.columns
    return [
        scores(table, seeds, cache, "fusion", download=True),
        scores(table.select("text", "label"), seeds, cache, "fusion", use_people=False),
        scores(table, seeds, cache, "fusion", encoder="static"),
        scores(table, seeds, cache, "time-only") if timed else np.full(2, np.nan),
    ]


def k_means(table: pl.DataFrame, cache: FolderCache) -> np.ndarray:
    """A baseline for the corpora that no peer was run on: k-means of the same embeddings."""
    labels = table["label"].to_list()
    vectors = embed_gists(table["text"].fill_null("").to_list(), "sentence", cache=cache)
    found = score(labels, KMeans(true_k(labels), n_init=3, random_state=0).fit_predict(vectors))
    return np.array([found["nmi"], found["ari"]])


def without_k(table: pl.DataFrame, cache: FolderCache) -> list[str]:
    """What a run that picks k finds, what it gives when cut to the true k, and what confidence is worth."""
    corpus, labels = Corpus.from_frame(table), table["label"].to_list()
    corpus.cache = cache
    result = build("fusion").fit(corpus).result_
    cut = topics_at(result, true_k(labels))[0]
    gold = np.unique(labels, return_inverse=True)[1]
    commonest = np.array(
        [np.bincount(gold[result.topics == topic]).argmax() for topic in range(len(result.terms))]
    )
    right, sure = commonest[result.topics] == gold, result.confidence >= 0.8
    figures = (
        score(labels, result.topics)["nmi"],
        score(labels, cut)["nmi"],
        right[sure].mean(),
        right[~sure].mean(),
    )
    return [str(true_k(labels)), str(len(result.terms)), *(f"{each:.2f}" for each in figures)]


def print_row(name: str, cells: Iterable[Any]) -> None:
    shown = ("" if np.isnan(nmi) else f"{nmi:.3f} / {ari:.3f}" for nmi, ari in cells)
    print(f"| {name} | {' | '.join(shown)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--cache", type=Path, help="a folder that keeps embeddings between runs")
    args = parser.parse_args()
    heading = "| NMI / ARI | Fusion | Text alone | `static` | `time-only` |"
    with TemporaryDirectory() as scratch:
        cache, rows = FolderCache(args.cache or Path(scratch)), {}
        print(f"{heading} Best peer |\n{'|---' * 6}|")
        for name in (*ONE_PERIOD, *(name for name in SIX if name not in ONE_PERIOD)):
            rows[name] = [*columns(frame(name), args.seeds, cache), np.array(BEST_PEER[name])]
            print_row(name, rows[name])
            if name == ONE_PERIOD[-1]:
                print_row("**Mean, one period**", np.mean(list(rows.values()), axis=0))
        print_row("**Mean, all six**", np.mean(list(rows.values()), axis=0))
        print("\n| Corpus | True k | Chosen k | NMI | NMI, cut to true k | Purity, sure | Purity, unsure |")
        print(f"{'|---' * 7}|")
        for name in rows:
            print(f"| {name} | {' | '.join(without_k(frame(name), cache))} |", flush=True)
        print(f"\n{heading} k-means |\n{'|---' * 6}|")
        for name, make in FURTHER.items():
            table = make()
            print_row(name, [*columns(table, args.seeds, cache), k_means(table, cache)])


if __name__ == "__main__":
    main()
