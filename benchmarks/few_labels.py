"""Macro F1 of `linear` from few labels: none, some that `suggest` chose, and some drawn at random.

It learns from a corpus's distinct texts and its labels' names, and is scored on the texts that it was given
no label for. Run as `python -m benchmarks.few_labels [CORPUS ...]`; it exits 1 if the first five fall short.
"""

import argparse
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import f1_score

from analysis.engine.classifiers.base import Reading
from analysis.engine.classifiers.linear import Linear
from analysis.engine.classifiers.suggesting import suggest
from benchmarks.classifiers import distinct_texts
from benchmarks.fusion_corpora import FolderCache

CHOSEN_ON = ("gop_debate", "airline_reason", "agnews", "reddit_2015", "stackoverflow")
OTHERS = ("banking77", "trec_mb2014", "sanders_masked", "congress_purpose")
BATCHES = (25, 25, 50, 50, 50)
TARGETS = {"50 suggested": 0.71, "200 suggested": 0.77, "200 random": 0.698, "200 random, alone": 0.698}


def measure(reading: Reading, gold: NDArray[np.str_], encoder: str, seed: int) -> dict[str, float]:
    names = np.unique(gold).tolist()
    model = Linear(encoder, calibrate=False, names=names)

    def shown(rows: list[int]) -> NDArray[np.str_]:
        return np.where(np.isin(np.arange(len(gold)), rows), gold, "")

    def scored(fitted: Linear, rows: list[int]) -> float:
        rest = shown(rows) == ""
        return f1_score(gold[rest], np.array(fitted.predict(reading))[rest], average="macro")

    found, chosen = {"Names alone": scored(model.fit(reading), [])}, []
    for size in BATCHES:
        chosen += suggest(reading, size, shown(chosen), names, seed, encoder=encoder)
        if len(chosen) in (50, 200):
            found[f"{len(chosen)} suggested"] = scored(model.fit(reading, shown(chosen)), chosen)
    chosen = suggest(reading, 200, seed=seed, encoder=encoder)
    found["200 suggested at once"] = scored(model.fit(reading, shown(chosen)), chosen)
    drawn = np.random.default_rng(seed).permutation(len(gold))[:200].tolist()
    found["50 random"] = scored(model.fit(reading, shown(drawn[:50])), drawn[:50])
    found["200 random"] = scored(model.fit(reading, shown(drawn)), drawn)
    alone = Linear(encoder, calibrate=False).fit(reading.take(drawn), gold[drawn])
    return found | {"200 random, alone": scored(alone, drawn)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*")
    parser.add_argument("--encoder", default="sentence")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--cache", type=Path, help="a folder that keeps embeddings between runs")
    args, is_met = parser.parse_args(), True
    with TemporaryDirectory() as scratch:
        for group in [tuple(args.corpora)] if args.corpora else [CHOSEN_ON, OTHERS]:
            rows = []
            for name in group:
                corpus, labels = distinct_texts(name)
                corpus.cache = FolderCache((args.cache or Path(scratch)) / name)
                reading = Linear(args.encoder, download=True).read(corpus)
                gold = np.array([re.sub(r"^MB\d+ ", "", label) for label in labels])
                found = [measure(reading, gold, args.encoder, seed) for seed in range(args.seeds)]
                if not rows:
                    print(f"\n| Corpus | {' | '.join(found[0])} |\n|---|{'--:|' * len(found[0])}")
                rows.append(np.mean([list(each.values()) for each in found], axis=0))
                print(f"| {name} | {' | '.join(f'{each:.3f}' for each in rows[-1])} |", flush=True)
            means = dict(zip(found[0], np.mean(rows, axis=0), strict=True))
            print(f"| **Mean** | {' | '.join(f'{each:.3f}' for each in means.values())} |")
            is_met &= group != CHOSEN_ON or all(means[name] >= least for name, least in TARGETS.items())
    sys.exit(0 if is_met else 1)


if __name__ == "__main__":
    main()
