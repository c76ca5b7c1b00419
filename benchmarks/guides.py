"""How well guides find their posts from the labels' names alone, with no description and no labelled post.

With every post placed, all of a corpus's labels are guides. With the rest free, a third of them are, in
turn, and a guide is scored against all other posts. Run as `python -m benchmarks.guides [CORPUS ...]`.
"""

import argparse
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.metrics import f1_score, precision_recall_fscore_support

from analysis.engine.corpus import ArrayCache
from analysis.engine.encoders.embedding import embed
from analysis.engine.methods.fusion import Fusion
from benchmarks.corpora import load
from benchmarks.fusion_corpora import FolderCache

CHOSEN_ON = ("gop_debate", "airline_reason", "reddit_2015", "stackoverflow")
OTHERS = ("agnews", "banking77", "trec_mb2014", "reddit_college")
TURNS = 3


def measure(name: str, encoder: str, cache: ArrayCache, peer: bool) -> list[float]:
    corpus, labels = load(name)
    corpus.cache, (classes, gold) = cache, np.unique(labels, return_inverse=True)
    names = [re.sub(r"^MB\d+ ", "", each) for each in classes]
    options = {"encoder": encoder, "download": True}
    placed = Fusion(guides=dict.fromkeys(names), k=len(names), strays="place", **options).fit_predict(corpus)
    apart = []
    for turn in range(TURNS):
        topics = Fusion(guides=dict.fromkeys(names[turn::TURNS]), **options).fit_predict(corpus)
        for topic, label in enumerate(range(turn, len(names), TURNS)):
            found = precision_recall_fscore_support(
                gold == label, topics == topic, average="binary", zero_division=0
            )
            apart.append(found[:3])
    nearest = np.nan
    if peer:
        cosines = embed(corpus, encoder) @ embed([each.replace("_", " ") for each in names], encoder).T
        nearest = f1_score(gold, cosines.argmax(axis=1), average="macro")
    return [nearest, f1_score(gold, placed, average="macro"), *np.mean(apart, axis=0)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*")
    parser.add_argument("--encoder", default="sentence")
    parser.add_argument("--cache", type=Path, help="a folder that keeps embeddings between runs")
    parser.add_argument("--no-peer", dest="peer", action="store_false", help="skip the nearest name")
    args = parser.parse_args()
    print("| Corpus | Nearest name | Every post placed | Rest free: precision | recall | F1 |")
    print("|---|---|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        for group in [args.corpora] if args.corpora else [CHOSEN_ON, OTHERS]:
            rows = []
            for name in group:
                cache = FolderCache((args.cache or Path(scratch)) / name)
                rows.append(measure(name, args.encoder, cache, args.peer))
                print(f"| {name} | {' | '.join(f'{each:.3f}' for each in rows[-1])} |", flush=True)
            print(f"| **Mean** | {' | '.join(f'{each:.3f}' for each in np.mean(rows, axis=0))} |")


if __name__ == "__main__":
    main()
