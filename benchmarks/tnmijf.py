"""tNMijF against its targets: `python -m benchmarks.tnmijf [quality] [speed]`."""

import resource
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np

from analysis.engine.corpus import Corpus
from analysis.engine.features import features_of
from analysis.engine.metrics import score
from analysis.engine.registry import ITERATIONS, build
from benchmarks import corpora

SEEDS = range(5)
LARGE_K = 20


def mean_scores(corpus: Corpus, labels: list[str], seeds: range = SEEDS, **settings: Any) -> dict[str, float]:
    runs = [score(labels, build("tnmijf", seed=seed, **settings).fit(corpus).labels_) for seed in seeds]
    return {name: float(np.mean([run[name] for run in runs])) for name in runs[0]}


def row(what: str, measured: str, target: str, is_met: bool) -> None:
    print(f"| {what} | {measured} | {target} | {'yes' if is_met else 'NO'} |", flush=True)


def quality() -> None:
    scores = mean_scores(*corpora.load("sanders"), k=4, keep_common=True)
    row("sanders, k = 4: purity", f"{scores['purity']:.3f}", "at least 0.95", scores["purity"] >= 0.95)
    row("sanders, k = 4: pairwise F", f"{scores['f']:.3f}", "at least 0.93", scores["f"] >= 0.93)

    for name in corpora.SIX[:5]:
        corpus, labels = corpora.load(name)
        exact, sampled = (
            mean_scores(corpus, labels, k=corpora.true_k(labels), relations=path)["nmi"]
            for path in ("exact", "sampled")
        )
        figures = f"{sampled:.3f}, {exact:.3f}"
        row(f"{name}: NMI sampled, exact", figures, "at most 0.02 lower", sampled >= exact - 0.02)

    corpus, labels = corpora.load("pheme")
    usual, longer = (
        mean_scores(corpus, labels, range(1), k=LARGE_K, iterations=times * ITERATIONS.default)["nmi"]
        for times in (1, 5)
    )
    what = "pheme, k = 20: NMI, and with five times the iterations"
    row(what, f"{usual:.3f}, {longer:.3f}", "within 0.02", abs(usual - longer) <= 0.02)


def timed_fit(name: str) -> tuple[float, float]:
    """Seconds from raw text to topics, with libraries loaded and kernels compiled; and peak gigabytes."""
    corpus, _ = corpora.load(name)
    build("tnmijf", k=2, relations="sampled").fit(corpus.subset(range(500)))
    began = time.perf_counter()
    build("tnmijf", k=LARGE_K).fit(corpus)
    seconds = time.perf_counter() - began
    unit = 1 if sys.platform == "darwin" else 1024
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def timed_baseline(name: str) -> float:
    """Seconds of scikit-learn's KL-NMF on a V that is already made."""
    from sklearn.decomposition import NMF

    terms = features_of(corpora.load(name)[0]).tfidf
    warnings.simplefilter("ignore")
    began = time.perf_counter()
    NMF(LARGE_K, solver="mu", beta_loss="kullback-leibler", random_state=0).fit(terms)
    return time.perf_counter() - began


def speed() -> None:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        baseline = fresh.submit(timed_baseline, "pheme").result()
        pheme, _ = fresh.submit(timed_fit, "pheme").result()
        large, memory = fresh.submit(timed_fit, "scale_500k").result()
    figures = f"{pheme:.1f} s / {baseline:.1f} s = {pheme / baseline:.2f}"
    row("pheme: whole fit / scikit-learn's KL-NMF of V", figures, "at most 0.5", pheme <= baseline / 2)
    row(
        "scale_500k / pheme",
        f"{large:.1f} s / {pheme:.1f} s = {large / pheme:.1f}",
        "at most 6",
        large <= 6 * pheme,
    )
    row("scale_500k: peak memory", f"{memory:.1f} GB", "under 4 GB", memory < 4)


def main() -> None:
    parts = {"quality": quality, "speed": speed}
    if not set(sys.argv[1:]) <= parts.keys():
        raise SystemExit(__doc__)
    print("| tNMijF | Measured | Target | Met |\n|---|---|---|---|")
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
