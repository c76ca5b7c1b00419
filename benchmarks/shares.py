"""How often the 95 % intervals of topic shares hold the true share, over 2,000 seeded samples.

python -m benchmarks.shares

A classifier is trained once on 300 texts. Each draw then codes 600 distinct texts, 200 from each of three
unequal strata of time, with the corpus's own labels. It exits 1 if, for a label of at least 2 %, the coverage
is outside 93 % to 97 % or the interval is no narrower than the sample's alone.
"""

import argparse
import sys

import numpy as np

from analysis.engine.classifiers.linear import Linear
from annotation.stats.shares import Floats, Population, Sample, estimate_shares
from benchmarks import corpora

TRAINING_TEXTS, DRAWS = 300, 2000
STRATUM_ENDS = (0.15, 0.5)
CASES = {"gop_debate": ("distinct texts", "posts"), "airline_reason": ("posts",)}
SMALLEST_SHARE = 0.02


def simulate(coded: np.ndarray, predicted: Floats, copies: Floats, size: int) -> tuple[Floats, ...]:
    """For each label: true share, coverage, and mean width with and without the classifier. Oldest first."""
    strata = np.digitize(np.arange(len(coded)) / len(coded), STRATUM_ENDS)
    members = [np.flatnonzero(strata == each) for each in np.unique(strata)]
    each_size = size // len(members)
    truth, population = np.bincount(coded, copies) / copies.sum(), Population.of(predicted, copies)
    chance, found = np.random.default_rng(0), []
    for _ in range(DRAWS):
        at = np.concatenate([chance.choice(own, each_size, replace=False) for own in members])
        probability = each_size / np.bincount(strata)[strata[at]]
        sample = Sample(coded[at], predicted[at], copies[at], probability, strata[at])
        both, alone = (estimate_shares(population, sample, use) for use in (True, False))
        assert both is not None
        assert alone is not None
        found.append(
            [(both.low <= truth) & (truth <= both.high), both.high - both.low, alone.high - alone.low]
        )
    return truth, *np.mean(found, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--size", type=int, default=600, help="coded texts a draw")
    size = parser.parse_args().size
    print("| Corpus | Counting | Label | True share | Coverage | Width | Width, sample alone | Target |")
    print("|---|---|---|--:|--:|--:|--:|---|")
    missed = False
    for name, units in CASES.items():
        corpus, labels = corpora.load(name)
        _, first, copies = np.unique([text.strip() for text in corpus.texts], True, return_counts=True)
        first, copies = np.sort(first), copies[np.argsort(first)].astype(np.float64)
        names, coded = np.unique(np.array(labels)[first], return_inverse=True)
        classifier = Linear()
        reading = classifier.read(corpus.subset(first))
        train = np.random.default_rng(0).permutation(len(first))[:TRAINING_TEXTS]
        classifier.fit(reading.take(train), names[coded[train]])
        predicted = np.zeros((len(first), len(names)))
        predicted[:, np.searchsorted(names, classifier.classes_)] = classifier.prediction(reading).shares
        for unit in units:
            found = simulate(coded, predicted, copies if unit == "posts" else np.ones(len(first)), size)
            for label, share, coverage, width, alone in zip(names, *found, strict=True):
                met = 0.93 <= coverage <= 0.97 and width < alone
                verdict = "" if share < SMALLEST_SHARE else "met" if met else "missed"
                missed |= verdict == "missed"
                figures = " | ".join(f"{value:.1%}" for value in (share, coverage, width, alone))
                print(f"| {name} | {unit} | {label} | {figures} | {verdict} |")
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main()
