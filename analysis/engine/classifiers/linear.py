"""A calibrated linear classifier on tf-idf and embeddings."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse, special
from threadpoolctl import threadpool_limits

from analysis.engine.classifiers.bags import Bag, Weighting, as_series
from analysis.engine.classifiers.base import Classifier, Prediction, Reading, Scores, unit
from analysis.engine.classifiers.margins import fit_margins, fit_sharpness, margins
from analysis.engine.corpus import as_corpus
from analysis.engine.encoders.catalogue import SENTENCE
from analysis.engine.encoders.embedding import embed
from annotation.text.copies import copy_keys
from annotation.text.stems import stop_words
from annotation.text.words import letter_groups, tokenise, with_words
from topicsite.progress import Progress, part, silent

NAME_WORTH = 2
"""A label's name is one more example of it, worth so many posts."""
FOLDS = 5
_ENOUGH_HELD_OUT = 2000
_POSTS_A_RARE_WORD = 10_000
_PREFIXES = (4, 6)
_CHUNK = 20_000


@dataclass(eq=False)
class Linear(Classifier):
    """A linear support vector machine on words, their beginnings, mentions and a sentence embedding.

    Every label weighs the same, and copies of a text share one post's weight. The confidence is a
    probability, calibrated on posts held out with their threads and copies.

    Parameters
    ----------
    encoder, download : as for `embed`.
    calibrate : off, the labels are the same and come sooner, but the confidence is no probability.

    >>> Linear("static").fit(["heavy rain", "late train"], ["weather", "transport"]).predict(["A storm"])
    ['weather']
    """

    encoder: str = SENTENCE
    download: bool = False
    calibrate: bool = True
    n_jobs: int | None = None
    _names: dict[tuple[str, ...], Reading] = field(default_factory=dict, init=False, repr=False)

    def _read(self, posts: Any, progress: Progress) -> Reading:
        corpus = as_corpus(posts)
        options: dict[str, Any] = {"download": self.download, "threads": self.n_jobs}
        vectors = embed(corpus, self.encoder, progress=part(progress, 0, 0.9), **options)
        progress("Finding words", 0.9)
        copies = as_series(copy_keys(corpus.texts)).rank("dense").to_numpy()
        return Reading(_bag(corpus.texts, corpus.mentions), vectors, copies, corpus.groups())

    def _fit(self, reading: Reading, places: NDArray[np.intp], progress: Progress) -> None:
        progress("Training", 0)
        # In the order of their texts, so that the order of a file's rows cannot tip a close call.
        order = np.lexsort((places, reading.copies))
        reading, places = reading.take(order), places[order]
        _, kinds, repeats = np.unique(
            reading.copies.astype(np.int64) * len(self.classes_) + places,
            return_inverse=True,
            return_counts=True,
        )
        worth = 1 / repeats[kinds]
        self.weighting_ = Weighting.learn(reading.bag, min(1 + len(reading) // _POSTS_A_RARE_WORD, 5))
        with threadpool_limits(1, "blas"):
            self.arrays_ = {"centre": worth.astype(np.float32) @ reading.vectors / np.float32(worth.sum())}
            weights = self._weights(reading, places, worth)
            sharpness = self._sharpness(reading, places, worth, progress) if self.calibrate else 1
        self.arrays_["weights"] = weights * np.float32(sharpness)

    def _predict(self, reading: Reading) -> Prediction:
        with threadpool_limits(1, "blas"):
            shares = special.softmax(self._margins(reading, self.arrays_["weights"]), axis=1)
        return Prediction(shares.argmax(axis=1), shares.max(axis=1), shares)

    def _weights(self, reading: Reading, places: NDArray[np.intp], worth: NDArray[Any]) -> Scores:
        classes = len(self.classes_)
        if (names := (self.encoder, *self.classes_)) not in self._names:
            self._names[names] = self._read([name.replace("_", " ") for name in self.classes_], silent)
        (tfidf, vectors), (name_tfidf, name_vectors) = self._blocks(reading), self._blocks(self._names[names])
        places = np.concatenate([places, np.arange(classes)])
        worth = np.concatenate([worth, np.full(classes, NAME_WORTH)])
        balanced = worth / np.bincount(places, worth)[places] * (worth.sum() / classes)
        blocks = sparse.vstack([tfidf, name_tfidf], format="csr"), np.concatenate([vectors, name_vectors])
        del tfidf, vectors
        return fit_margins(*blocks, places, balanced, classes)

    def _sharpness(
        self, reading: Reading, places: NDArray[np.intp], worth: NDArray[Any], progress: Progress
    ) -> float:
        groups = np.unique(reading.groups, return_inverse=True)[1]
        folds = np.random.default_rng(0).permutation(groups.max() + 1)[groups] % FOLDS
        is_first_copy = np.diff(reading.copies, prepend=-1) != 0
        scores, answers = [], []
        for fold in np.unique(folds):
            progress("Calibrating", (fold + 1) / (FOLDS + 1))
            kept, held_out = folds != fold, (folds == fold) & is_first_copy
            weights = self._weights(reading.take(kept), places[kept], worth[kept])
            scores.append(self._margins(reading.take(held_out), weights))
            answers.append(places[held_out])
            if sum(map(len, answers)) >= _ENOUGH_HELD_OUT:
                break
        return fit_sharpness(np.concatenate(scores), np.concatenate(answers))

    def _margins(self, reading: Reading, weights: Scores) -> Scores:
        chunks = np.array_split(np.arange(len(reading)), len(reading) // _CHUNK + 1)
        return np.concatenate([margins(*self._blocks(reading.take(rows)), weights) for rows in chunks])

    def _blocks(self, reading: Reading) -> tuple[sparse.csr_array, Scores]:
        counts = reading.bag.counts.copy()
        counts.data = 1 + np.log(counts.data)
        tfidf = self.weighting_.tfidf(Bag(counts, reading.bag.words))
        return tfidf, unit(reading.vectors - self.arrays_["centre"])


def _bag(texts: list[str], mentions: list[tuple[str, ...]]) -> Bag:
    """Words and mentions. A word's first letters stand in for a stem, in any language."""
    words = with_words(tokenise(texts), letter_groups).filter(~pl.col("word").is_in(sorted(stop_words("en"))))
    handles = pl.DataFrame(
        [(row, f"@{name}") for row, names in enumerate(mentions) for name in names],
        schema={"row": pl.UInt32, "word": pl.String},
        orient="row",
    )
    listed = pl.concat([words.select("row", "word"), handles]).group_by("row").agg("word")
    rows = pl.select(row=pl.int_range(len(texts), dtype=pl.UInt32))
    tokens = rows.join(listed, on="row", how="left", maintain_order="left")["word"].fill_null([])
    bare = pl.col("word").str.strip_chars_start("#@")
    forms = pl.concat_list("word", *(bare.str.head(length) + f"…{length}" for length in _PREFIXES))
    return Bag.of(tokens).reworded(lambda words: words.to_frame("word").select(forms).to_series())
