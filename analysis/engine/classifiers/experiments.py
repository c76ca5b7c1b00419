"""The experiments of Dela Rosa et al. (2011), section 6, on one split. Their results are plain JSON."""

from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from analysis.engine.classifiers.base import Classifier, Prediction, Reading
from analysis.engine.classifiers.catalogue import SLICES, VOCABULARIES
from analysis.engine.classifiers.linear import Linear
from analysis.engine.classifiers.rocchio import EmptyVocabularyError, Rocchio
from analysis.engine.classifiers.scores import class_scores, confusion, with_mix
from analysis.engine.classifiers.splits import time_slices
from topicsite.errors import InputError
from topicsite.progress import Progress, silent

SIZES = 10
FEWEST_A_SLICE = 10

Means = dict[str, list[float]]
"""`micro` and `macro`, each in the order of `scores.MEASURES`."""


@dataclass(eq=False)
class Trial:
    """Labelled posts with their split. `gold` holds each post's place in `labels`.

    A reading may go on with posts that have no label. `is_beside_test` says which of those are in a test
    post's thread: they are read with it, and the others are learned from.
    """

    labels: list[str]
    gold: NDArray[np.intp]
    is_test: NDArray[np.bool_]
    times: NDArray[np.float64]
    is_beside_test: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, bool))

    def __post_init__(self) -> None:
        self.train, self.test = np.flatnonzero(~self.is_test), np.flatnonzero(self.is_test)
        self.mix = np.bincount(self.gold[self.train], minlength=len(self.labels))
        if np.count_nonzero(self.mix) < 2 or not len(self.test):
            raise InputError(
                "The split leaves fewer than two labels to train on, or no post to test on. "
                "Split at random, or label more posts."
            )

    @cached_property
    def slices(self) -> NDArray[np.intp]:
        """Each test post's time slice, or -1. Only labels that can put a post in every slice take part."""
        gold, times = self.gold[self.test], self.times[self.test]
        dated = np.bincount(gold[~np.isnan(times)], minlength=len(self.labels))
        taking_part = (dated >= SLICES) & (self.mix > 0)
        is_enough = taking_part.sum() > 1 and dated[taking_part].sum() >= SLICES * FEWEST_A_SLICE
        return time_slices(times, gold, taking_part & is_enough)

    def predict(
        self, classifier: Classifier, reading: Reading, train: NDArray[np.intp] | None = None
    ) -> Prediction:
        """Fit on the training side, or some of it, and predict the test side, as places in `labels`."""
        rows = self.train if train is None else train
        if len(reading) > len(self.gold):
            learning, testing = self._sides(reading)
            given = np.full(len(learning), -1)
            given[np.searchsorted(self.train, rows)] = self.gold[rows]
        else:
            learning, testing, given = reading.take(rows), reading.take(self.test), self.gold[rows]
        found = classifier.fit(learning, named(self.labels, given)).prediction(testing)
        places, count = np.array([self.labels.index(name) for name in classifier.classes_]), len(self.test)
        return Prediction(places[found.places[:count]], found.confidence[:count], found.shares[:count])

    def _sides(self, reading: Reading) -> tuple[Reading, Reading]:
        """Each with its labelled posts first. They are kept, so that every fit shares one graph."""
        if self not in reading.memo:
            is_test = np.append(self.is_test, self.is_beside_test)
            reading.memo[self] = reading.take(np.flatnonzero(~is_test)), reading.take(np.flatnonzero(is_test))
        return reading.memo[self]

    def confusion(self, predicted: NDArray[np.intp], among: Any = slice(None)) -> NDArray[np.intp]:
        return confusion(self.gold[self.test][among], predicted[among], len(self.labels))

    def score(self, classifier: Classifier, reading: Reading) -> Means:
        return means(self.confusion(self.predict(_quick(classifier), reading).places))

    def vocabularies(self, words: Reading) -> list[dict[str, Any]]:
        """Table 5: Rocchio with each vocabulary, and its size. One that is left no word has no scores."""
        rows: list[dict[str, Any]] = []
        for name in VOCABULARIES:
            rocchio = Rocchio(name)
            try:
                rows.append(
                    self.score(rocchio, words) | {"name": name, "size": len(rocchio.weighting_.words)}
                )
            except EmptyVocabularyError:
                rows.append({"name": name, "size": 0})
        return rows

    def drift(self, predicted: NDArray[np.intp]) -> list[dict[str, Any]]:
        """Figure 1: each time slice's scores, weighted to the training set's mix of labels."""
        return [
            self._on_slice(predicted, number)
            | {
                "posts": int((self.slices == number).sum()),
                "median_time": float(np.median(self.times[self.test][self.slices == number])),
            }
            for number in range(self.slices.max() + 1)
        ]

    def training_sizes(
        self, classifier: Classifier, reading: Reading, progress: Progress = silent
    ) -> list[dict[str, Any]]:
        """Figure 2: tenths of the training set, newest first, scored on the first slice and on all.

        Posts with no time come last, in a seeded order. A size too small to train on is left out.
        """
        shuffled = np.random.default_rng(0).permutation(self.train)
        newest_first = shuffled[np.argsort(-self.times[shuffled], kind="stable")]
        rows = []
        for size in np.unique(np.arange(1, SIZES + 1) * len(self.train) // SIZES).tolist():
            progress("Training on fewer posts", (size / len(self.train)) ** 2)
            train = np.sort(newest_first[:size])
            if len(np.unique(self.gold[train])) < 2:
                continue
            try:
                predicted = self.predict(_quick(classifier), reading, train).places
            except EmptyVocabularyError:
                continue
            first = self._on_slice(predicted, 0) if self.slices.max() >= 0 else None
            rows.append({"posts": size, "first_slice": first, "all": means(self.confusion(predicted))})
        return rows

    def _on_slice(self, predicted: NDArray[np.intp], number: int) -> Means:
        counts = self.confusion(predicted, self.slices == number)
        return means(with_mix(counts, self.mix), counts.sum(axis=1) > 0)


def named(labels: list[str], places: NDArray[np.intp]) -> pl.Series:
    """The labels at these places, with "" for -1."""
    return pl.Series(["", *labels]).gather(places + 1)


def means(counts: NDArray[Any], among: NDArray[np.bool_] | None = None) -> Means:
    """`among` fixes the labels of the macro mean, so that one stray prediction cannot move it."""
    scores = class_scores(counts)
    macro = scores.macro if among is None else scores.per_class[among].mean(axis=0)
    return {"micro": scores.micro.tolist(), "macro": macro.tolist()}


def _quick(classifier: Classifier) -> Classifier:
    return copy(classifier).set_params(calibrate=False) if isinstance(classifier, Linear) else classifier
