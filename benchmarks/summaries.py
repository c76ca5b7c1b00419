"""Relevance and redundancy of each selector's ten posts: `python -m benchmarks.summaries [CORPUS ...]`.

Each label with 50 posts or more is a topic. It is diluted with as many posts again, drawn evenly from the
other labels, and a post is relevant if it has the topic's label. Redundancy is the mean cosine of the pairs
among the ten, in scikit-learn's default tf-idf of the whole corpus, which no selector sees.
"""

import argparse
from collections.abc import Iterator
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer

from analysis.engine.summaries import SELECTORS, summarise
from annotation.stats.inference import mean_interval
from benchmarks.corpora import load

FEWEST_POSTS = 50
TARGET_CORPUS = "trec_mb2014"


def diluted(labels: NDArray[np.str_], seed: int) -> Iterator[tuple[str, NDArray[np.intp]]]:
    """Each topic's posts, shuffled with as many strangers. A topic is cut down if there are too few."""
    random = np.random.default_rng(seed)
    rows = {label: np.flatnonzero(labels == label) for label in sorted(set(labels.tolist()) - {""})}
    for label, own in rows.items():
        if len(own) >= FEWEST_POSTS:
            others = [
                random.permutation(rows[other]) for other in random.permutation(list(rows)) if other != label
            ]
            strangers = [row for turn in zip_longest(*others) for row in turn if row is not None][: len(own)]
            yield label, random.permutation([*random.permutation(own)[: len(strangers)], *strangers])


def score(name: str, seeds: int) -> dict[str, NDArray[np.float64]]:
    """For each selector, a row a topic: P@10 and redundancy, averaged over the seeds."""
    corpus, listed = load(name)
    labels = np.array(listed)
    vectors = TfidfVectorizer().fit_transform(corpus.texts)
    scores: dict[str, list[tuple[float, float]]] = {selector: [] for selector in SELECTORS}
    for seed in range(seeds):
        for label, rows in diluted(labels, seed):
            pool = corpus.subset(rows)
            for selector, found in scores.items():
                ten = rows[summarise(pool, 10, selector, seed=seed)]
                cosines = (vectors[ten] @ vectors[ten].T).toarray()[np.triu_indices(len(ten), 1)]
                found.append(((labels[ten] == label).sum() / 10, cosines.mean()))
    return {selector: np.reshape(found, (seeds, -1, 2)).mean(axis=0) for selector, found in scores.items()}


def with_interval(values: NDArray[np.float64]) -> str:
    interval = mean_interval(values)
    return f"{values.mean():.3f}" + (f" ({interval[0]:.2f} to {interval[1]:.2f})" if interval else "")


def meets_targets(scores: dict[str, NDArray[np.float64]]) -> bool:
    ours, paper, random = (scores[selector].mean(axis=0) for selector in ("consensus", "centroid", "random"))
    targets = [
        ("P@10, centroid less random", paper[0] - random[0], 0.3),
        ("P@10, consensus less centroid", ours[0] - paper[0], 0.0),
        ("Share of the centroid's redundancy that consensus saves", 1 - ours[1] / paper[1], 0.2),
    ]
    print(f"\n| Target on {TARGET_CORPUS} | Measured | At least | Met |\n|---|---|---|---|")
    for what, value, least in targets:
        print(f"| {what} | {value:.3f} | {least} | {'yes' if value >= least else 'NO'} |")
    return all(value >= least for _, value, least in targets)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=[TARGET_CORPUS])
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()
    print("| Corpus | Topics | Selector | P@10 | Redundancy |\n|---|---|---|---|---|")
    results = {}
    for name in args.corpora:
        results[name] = score(name, args.seeds)
        for selector, rows in results[name].items():
            print(f"| {name} | {len(rows)} | {selector} |", " | ".join(map(with_interval, rows.T)), "|")
    if TARGET_CORPUS in results and not meets_targets(results[TARGET_CORPUS]):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
