"""Every method on the seven small corpora, and the set-ups of Nugroho et al. (2016)."""

import argparse
from collections.abc import Iterable
from typing import Any

import numpy as np

from analysis.engine.corpus import Corpus
from analysis.engine.metrics import score
from analysis.engine.registry import METHODS, build
from benchmarks import corpora

# Table 5 of the paper: pairwise precision, recall and F.
PAPER = {
    "Sanders, k = 4": {
        "tnmijf": (0.767, 0.876, 0.818),
        "nmijf": (0.738, 0.778, 0.757),
        "tnmf": (0.288, 0.336, 0.310),
        "lda": (0.272, 0.300, 0.285),
        "nmf": (0.262, 0.299, 0.280),
    },
    "TREC MB171-180, k = 10": {
        "tnmijf": (0.174, 0.665, 0.276),
        "nmijf": (0.168, 0.643, 0.267),
        "tnmf": (0.047, 0.176, 0.074),
        "lda": (0.091, 0.343, 0.144),
        "nmf": (0.040, 0.147, 0.063),
    },
}
VARIANTS: dict[str, list[dict[str, Any]]] = {"nmf": [{}, {"divergence": "kl"}]}


def scores(method: str, corpus: Corpus, labels: list[str], seeds: int, **settings: Any) -> dict[str, Any]:
    """Each measure's values over the seeds, with the true k."""
    k = corpora.true_k(labels)
    fits = (build(method, k=k, seed=seed, **settings).fit(corpus) for seed in range(seeds))
    runs = [score(labels, fit.labels_) for fit in fits]
    return {name: np.array([run[name] for run in runs]) for name in runs[0]}


def line(cells: Iterable[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def head(*titles: str) -> None:
    line(titles)
    print("|---" * len(titles) + "|")


def all_corpora(methods: list[str], seeds: int) -> None:
    loaded = [corpora.load(name) for name in corpora.SEVEN]
    head("NMI / ARI", *corpora.SEVEN, "mean of the first six")
    for method in methods:
        for settings in VARIANTS.get(method, [{}]):
            runs = [scores(method, corpus, labels, seeds, **settings) for corpus, labels in loaded]
            means = np.array([(run["nmi"].mean(), run["ari"].mean()) for run in runs])
            cells = [f"{nmi:.3f} / {ari:.3f}" for nmi, ari in (*means, means[:6].mean(axis=0))]
            line([", ".join([f"`{method}`", *settings.values()]), *cells])


def paper_set_ups(methods: list[str], seeds: int) -> None:
    trec, topics = corpora.load("trec_mb2014")
    rows = [row for row, topic in enumerate(topics) if "MB171" <= topic[:5] <= "MB180"]
    data = (corpora.load("sanders"), (trec.subset(rows), [topics[row] for row in rows]))
    for (title, published), (corpus, labels) in zip(PAPER.items(), data, strict=True):
        print()
        head(
            f"{title}, {len(corpus):,} posts",
            "Purity",
            "Precision",
            "Recall",
            "F ± s.d.",
            "The paper's P, R, F",
        )
        for method in (name for name in published if name in methods):
            run = scores(method, corpus, labels, seeds, keep_common=True)
            cells = [f"{run[name].mean():.3f}" for name in ("purity", "precision", "recall")]
            theirs = ", ".join(f"{figure:.3f}" for figure in published[method])
            line([f"`{method}`", *cells, f"{run['f'].mean():.3f} ± {run['f'].std():.3f}", theirs])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--without", nargs="+", choices=METHODS, default=[], help="methods to skip")
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()
    methods = [name for name in METHODS if name not in args.without]
    all_corpora(methods, args.seeds)
    paper_set_ups(methods, args.seeds)


if __name__ == "__main__":
    main()
