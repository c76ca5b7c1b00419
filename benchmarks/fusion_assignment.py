"""How well new posts find a stored run's topics, and how well those of unseen classes are set apart.

A run is fitted to 70 % of the posts of some classes. The new posts are the other 30 %, and 30 % of the
posts of the classes held back. Run as `python -m benchmarks.fusion_assignment [--encoder static]`.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from analysis.engine.assignment import assign
from analysis.engine.corpus import ArrayCache
from analysis.engine.methods.fusion import Fusion
from analysis.engine.metrics import score
from benchmarks.corpora import load
from benchmarks.fusion_corpora import FolderCache

HELD_BACK = {"trec_mb2014": 10, "crisislex_t26": 5, "rumoureval2017": 2, "gop_debate": 3}


def measure(name: str, encoder: str, cache: ArrayCache) -> list[float]:
    corpus, listed = load(name)
    corpus.cache, labels, rng = cache, np.array(listed), np.random.default_rng(0)
    classes = rng.permutation(np.unique(labels))
    unseen, is_new = np.isin(labels, classes[: HELD_BACK[name]]), rng.random(len(labels)) < 0.3
    is_old = ~unseen & ~is_new
    old = corpus.subset(is_old)
    run = Fusion(k=len(classes) - HELD_BACK[name], encoder=encoder, download=True).fit(old).result_
    topics = assign(old, run, corpus.subset(is_new)).topics
    apart = (topics < 0) | (topics >= len(run.terms))
    gold, unseen = labels[is_new], unseen[is_new]
    return [
        score(labels[is_old], run.topics)["nmi"],
        score(gold[~unseen], topics[~unseen])["nmi"],
        apart[~unseen].mean(),
        apart[unseen].mean(),
        score(gold[unseen], topics[unseen])["nmi"],
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default="sentence")
    parser.add_argument("--cache", type=Path, help="a folder that keeps embeddings between runs")
    args = parser.parse_args()
    print("| Corpus | NMI of the run | NMI, seen | Set apart, seen | Set apart, unseen | NMI, unseen |")
    print("|---|---|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        for name in HELD_BACK:
            figures = measure(name, args.encoder, FolderCache((args.cache or Path(scratch)) / name))
            print(f"| {name} | {' | '.join(f'{each:.2f}' for each in figures)} |", flush=True)


if __name__ == "__main__":
    main()
