"""The classifiers' quality from 200 labelled posts, and Rocchio's speed at the paper's scale.

python -m benchmarks.classifiers quality    macro F1; exits 1 if `linear` misses its target
python -m benchmarks.classifiers speed      against scikit-learn; exits 1 if it is not twice as fast
"""

import argparse
import sys
import time
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.preprocessing import normalize

from analysis.engine.classifiers.base import Classifier, Reading
from analysis.engine.classifiers.catalogue import VOCABULARIES
from analysis.engine.classifiers.linear import Linear
from analysis.engine.classifiers.rocchio import Rocchio
from analysis.engine.corpus import Corpus
from annotation.text.copies import copy_keys
from benchmarks import corpora

CORPORA = ("gop_debate", "airline_reason", "sanders_masked")
TRAINING_POSTS, SPLITS, TARGET_F1 = 200, 5, 0.65
TARGET_TIME = 0.5


def distinct_texts(name: str) -> tuple[Corpus, NDArray[np.str_]]:
    corpus, labels = corpora.load(name)
    rows = np.sort(np.unique(copy_keys(corpus.texts), return_index=True)[1])
    return corpus.subset(rows), np.array(labels)[rows]


def measured(
    classifier: Classifier, reading: Reading, labels: NDArray[np.str_]
) -> tuple[float, float, float]:
    """Macro F1, accuracy and mean confidence over the splits. No test post is in a training post's thread."""
    found = []
    for seed in range(SPLITS):
        train = np.random.default_rng(seed).permutation(len(labels))[:TRAINING_POSTS]
        test = np.flatnonzero(~np.isin(reading.groups, reading.groups[train]))
        prediction = classifier.fit(reading.take(train), labels[train]).prediction(reading.take(test))
        predicted = np.array(classifier.classes_)[prediction.places]
        f1 = f1_score(labels[test], predicted, average="macro")
        found.append((f1, (predicted == labels[test]).mean(), prediction.confidence.mean()))
    return tuple(np.mean(found, axis=0))


def quality(names: list[str]) -> bool:
    rows: dict[str, list[float]] = {}
    calibration = []
    for name in names:
        corpus, labels = distinct_texts(name)
        linear, static = Linear(), Linear("static", calibrate=False)
        reading = linear.read(corpus)
        f1, accuracy, confidence = measured(linear, reading, labels)
        calibration.append(f"{name} {confidence:.2f} and {accuracy:.2f}")
        numbered = np.unique(labels, return_inverse=True)[1].astype(str)
        found = {
            "linear": f1,
            "linear, labels renamed 0, 1, 2…": measured(Linear(calibrate=False), reading, numbered)[0],
            "linear, static encoder": measured(static, static.read(corpus), labels)[0],
        }
        words = Rocchio().read(corpus).grouped(reading.groups)
        found |= {f"rocchio {each}": measured(Rocchio(each), words, labels)[0] for each in VOCABULARIES}
        for title, value in found.items():
            rows.setdefault(title, []).append(value)
    print(f"| Macro F1 | {' | '.join(names)} | mean |\n|---|{'--:|' * (len(names) + 1)}")
    for title, values in rows.items():
        print(f"| {title} | {' | '.join(f'{value:.3f}' for value in [*values, np.mean(values)])} |")
    print(f"\nMean confidence and accuracy of linear: {'; '.join(calibration)}.")
    return bool(np.mean(rows["linear"]) >= TARGET_F1)


def with_scikit_learn(train: list[str], labels: list[str], test: list[str]) -> list[str]:
    """Vocabulary V1. `str.split` is faster than the default pattern, so the peer gets it."""
    vectoriser = TfidfVectorizer(tokenizer=str.split, token_pattern=None, min_df=5, dtype=np.float32)
    classes, places = np.unique(labels, return_inverse=True)
    means = sparse.csr_array(((1 / np.bincount(places))[places], (places, np.arange(len(places)))))
    centroids = normalize(means.astype(np.float32) @ vectoriser.fit_transform(train))
    return classes[(vectoriser.transform(test) @ centroids.T).toarray().argmax(axis=1)].tolist()


def with_topicsite(train: list[str], labels: list[str], test: list[str]) -> list[str]:
    return Rocchio().fit(train, labels).predict(test)


def speed(training_posts: int, repeats: int) -> bool:
    posts = corpora.frame("scale_500k").fill_null("").sample(fraction=1, shuffle=True, seed=0)
    train, test = posts.head(training_posts), posts.tail(training_posts // 8)
    inputs = train["text"].to_list(), train["label"].to_list(), test["text"].to_list()
    sides: dict[str, Callable[..., list[str]]] = {
        "scikit-learn": with_scikit_learn,
        "Topicsite": with_topicsite,
    }
    seconds, answers = dict.fromkeys(sides, np.inf), {}
    for _ in range(repeats):
        for name, classify in sides.items():
            started = time.perf_counter()
            answers[name] = np.array(classify(*inputs))
            seconds[name] = min(seconds[name], time.perf_counter() - started)
    ratio = seconds["Topicsite"] / seconds["scikit-learn"]
    print(f"| Rocchio V1, {len(train):,} training and {len(test):,} test posts | Seconds | Accuracy |")
    print("|---|--:|--:|")
    for name in sides:
        print(f"| {name} | {seconds[name]:.2f} | {(answers[name] == test['label'].to_numpy()).mean():.4f} |")
    same = (answers["Topicsite"] == answers["scikit-learn"]).mean()
    print(f"\nTime ratio {ratio:.2f} (target {TARGET_TIME}); the same label for {same:.2%} of the posts.")
    return ratio <= TARGET_TIME


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=("quality", "speed"))
    parser.add_argument("--corpora", nargs="+", default=list(CORPORA))
    parser.add_argument("--training-posts", type=int, default=400_000, help="for speed")
    parser.add_argument("--repeats", type=int, default=3, help="for speed; the best time counts")
    args = parser.parse_args()
    met = quality(args.corpora) if args.part == "quality" else speed(args.training_posts, args.repeats)
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
