"""Rocchio's classifier, as Dela Rosa et al. (2011) use it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine.classifiers.bags import Weighting
from analysis.engine.classifiers.base import Classifier, Prediction, Reading, texts_of, unit
from analysis.engine.classifiers.catalogue import DEFAULT_VOCABULARY, VOCABULARIES
from analysis.engine.classifiers.vocabularies import FEWEST_POSTS, in_vocabulary, whitespace_words
from topicsite.errors import InputError
from topicsite.progress import Progress


class EmptyVocabularyError(InputError):
    """The training posts leave the vocabulary no word."""


@dataclass(eq=False)
class Rocchio(Classifier):
    """One tf-idf centroid a class; the nearest by cosine wins.

    The confidence is the winner's lead, 1 - second cosine / best cosine, and is no probability.
    A post with no known word gets the commonest label, with confidence 0.

    >>> Rocchio("V0").fit(["heavy rain", "late train"], ["weather", "transport"]).predict(["Rain again"])
    ['weather']
    """

    vocabulary: str = DEFAULT_VOCABULARY

    def _read(self, posts: Any, progress: Progress) -> Reading:
        progress("Finding words", 0)
        bag = whitespace_words(texts_of(posts))
        rows = np.arange(bag.counts.shape[0])
        return Reading(bag, np.empty((len(rows), 0), np.float32), rows, rows)

    def _fit(self, reading: Reading, places: NDArray[np.intp], progress: Progress) -> None:
        if self.vocabulary not in VOCABULARIES:
            raise InputError(f"The vocabulary is one of {', '.join(VOCABULARIES)}, not {self.vocabulary!r}.")
        if (places < 0).any():
            reading, places = reading.take(places >= 0), places[places >= 0]
        progress("Averaging each label's posts", 0)
        bag = in_vocabulary(reading.bag, self.vocabulary)
        self.weighting_ = Weighting.learn(bag, FEWEST_POSTS[self.vocabulary])
        if self.weighting_.words.is_empty():
            raise EmptyVocabularyError(
                f"The training posts leave vocabulary {self.vocabulary} no word. V1 to V3 keep only words in "
                "5 posts or more: label more posts, or choose V0."
            )
        members = sparse.csr_array((np.ones(len(places), np.float32), (places, np.arange(len(places)))))
        centroids = unit((members @ self.weighting_.tfidf(bag)).toarray())
        self.arrays_ = {"centroids": centroids, "sizes": np.bincount(places).astype(np.float32)}

    def _predict(self, reading: Reading) -> Prediction:
        tfidf = self.weighting_.tfidf(in_vocabulary(reading.bag, self.vocabulary))
        cosines = tfidf @ self.arrays_["centroids"].T
        second, best = np.partition(cosines, -2, axis=1)[:, -2:].T
        places = np.where(best > 0, cosines.argmax(axis=1), self.arrays_["sizes"].argmax())
        lead = (best - second) / np.where(best > 0, best, 1)
        return Prediction(places, lead, (places[:, None] == np.arange(len(self.classes_))).astype(np.float32))
