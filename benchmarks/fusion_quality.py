"""Fusion's scores with the true k and by default, beside the best peer's.

Run as `python -m benchmarks.fusion_quality [--seeds 5] [--cache FOLDER] [CORPUS ...]`. It fetches the
`sentence` model if that is not on disk. The peers' figures are those of ../shared/corpora/README.md.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from analysis.engine.corpus import Corpus
from analysis.engine.methods.fusion import Fusion
from analysis.engine.metrics import score
from benchmarks.corpora import SIX, load, true_k
from benchmarks.fusion_corpora import FolderCache

BEST_PEER = {
    "stackoverflow": (0.715, 0.648),
    "googlenews_t": (0.909, 0.686),
    "reddit_2015": (0.398, 0.302),
    "airline_reason": (0.227, 0.139),
    "crisislex_t26": (0.854, 0.682),
    "banking77": (0.834, 0.587),
    "agnews": (0.624, 0.642),
    "reddit_college": (0.159, 0.068),
    "gop_debate": (0.395, 0.161),
    "trec_mb2014": (0.960, 0.888),
    "sanders_masked": (0.256, 0.221),
    "rumoureval2017": (0.349, 0.201),
}
GROUPS = {
    "not fitted to": ("googlenews_t", "airline_reason"),
    "text": ("stackoverflow", "banking77", "googlenews_t", "agnews"),
    "threads": ("reddit_2015", "reddit_college"),
    "tweets": SIX,
}
TEXT_ALONE = {"use_conversation": False, "use_people": False, "use_time": False}


def measure(corpus: Corpus, labels: list[str], seed: int, **settings: Any) -> list[float]:
    """NMI and ARI with the true k, then of a default run's two levels; their sizes; the unassigned."""

    def scores(topics: np.ndarray) -> list[float]:
        found = score(labels, topics)
        return [found["nmi"], found["ari"]]

    given = Fusion(k=true_k(labels), seed=seed, download=True, **settings).fit_predict(corpus)
    default = Fusion(seed=seed, **settings).fit(corpus).result_
    levels = [*scores(default.topics), *scores(default.post_themes)]
    return [
        *scores(given),
        *levels,
        len(default.names),
        len(default.theme_names),
        (default.topics < 0).mean(),
    ]


def pair(figures: Any) -> str:
    return "{:.3f} / {:.3f}".format(*figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=list(BEST_PEER))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--cache", type=Path, help="a folder that keeps embeddings between runs")
    parser.add_argument("--encoder", default="sentence")
    parser.add_argument("--text-alone", action="store_true", help="switch threads, people and time off")
    parser.add_argument("--threads", type=int)
    args = parser.parse_args()
    settings = {"encoder": args.encoder, "n_jobs": args.threads} | (TEXT_ALONE if args.text_alone else {})
    print("| NMI / ARI | k | Best peer | True k | Default, topics | Default, themes | Unassigned |")
    print(f"{'|---' * 7}|")
    rows = {}
    with TemporaryDirectory() as scratch:
        for name in args.corpora:
            corpus, labels = load(name)
            corpus.cache = FolderCache((args.cache or Path(scratch)) / name)
            row = np.mean([measure(corpus, labels, seed, **settings) for seed in range(args.seeds)], axis=0)
            rows[name] = [BEST_PEER[name], row[:2], max(row[2:4], row[4:6], key=lambda each: each[0])]
            levels = f"{pair(row[2:4])} ({row[6]:.0f}) | {pair(row[4:6])} ({row[7]:.0f})"
            given = f"{true_k(labels)} | {pair(BEST_PEER[name])} | {pair(row[:2])}"
            print(f"| {name} | {given} | {levels} | {row[8] * 100:.1f} % |", flush=True)
    print(f"\n| Mean NMI / ARI | Best peer | True k | Default, at its better level |\n{'|---' * 4}|")
    for group, names in GROUPS.items():
        if rows.keys() >= set(names):
            print(f"| {group} | {' | '.join(map(pair, np.mean([rows[name] for name in names], axis=0)))} |")


if __name__ == "__main__":
    main()
