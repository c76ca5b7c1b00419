"""What is left to gain when a teaching round says that more labels have stopped helping.

A corpus's own labels answer the round. Macro F1 is over the texts that the round never asks.
Run as `python -m benchmarks.teaching [CORPUS ...]`.
"""

import argparse
import os
import re
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.metrics import f1_score

from analysis.engine.classifiers.linear import Linear
from analysis.engine.classifiers.suggesting import suggest
from benchmarks.classifiers import distinct_texts
from topicsite.startup import start_django

CHOSEN_ON = ("airline_reason", "agnews", "gop_debate", "stackoverflow", "sanders_masked", "reddit_2015")
OTHERS = ("trec_mb2014", "congress_purpose", "banking77")
TEXTS, MOST_LABELS = 3000, 500


def measure(name: str, encoder: str) -> str:
    from annotation.labelling.teaching import BATCH, RESERVE, Lessons

    corpus, labels = distinct_texts(name)
    rows = np.random.default_rng(0).permutation(len(labels))[:TEXTS]
    gold = np.array([re.sub(r"^MB\d+ ", "", label) for label in labels])[rows]
    names, given = np.unique(gold).tolist(), np.full(len(gold), "", gold.dtype)
    model = Linear(encoder, download=True, calibrate=False, names=names)
    reading, lessons = model.read(corpus.subset(rows)), Lessons("", encoder, label_count=len(names))
    predicted, stop = [np.array(model.fit(reading).predict(reading))], 0
    for step in range(1, MOST_LABELS // BATCH + 1):
        asked = suggest(reading, RESERVE, given, names, step, encoder=encoder)[:BATCH]
        given[asked] = gold[asked]
        predicted.append(np.array(model.fit(reading, given).predict(reading)))
        lessons.curve.append({"changed": (predicted[-1] != predicted[-2]).mean()})
        stop = stop or step * lessons.has_levelled_off
    first, then, last = (
        f"{f1_score(gold[given == ''], predicted[at][given == ''], average='macro'):.3f}"
        for at in (0, stop, -1)
    )
    return f"| {name} | {first} | {stop * BATCH or 'never'} | {then if stop else '–'} | {last} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=OTHERS, help=f"the rule was chosen on {CHOSEN_ON}")
    parser.add_argument("--encoder", default="static")
    args = parser.parse_args()
    with TemporaryDirectory() as home:
        os.environ["TOPICSITE_HOME"] = home
        start_django()
    print(
        f"| Corpus | F1 with no label | Says so at | F1 then | F1 at {MOST_LABELS} |\n|---|--:|--:|--:|--:|"
    )
    for name in args.corpora:
        print(measure(name, args.encoder), flush=True)


if __name__ == "__main__":
    main()
