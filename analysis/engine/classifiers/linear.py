"""A calibrated linear classifier on tf-idf and embeddings, which also learns from posts with no label."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse, special
from threadpoolctl import threadpool_limits

from analysis.engine.classifiers.bags import Bag, Weighting, as_series
from analysis.engine.classifiers.base import Classifier, Prediction, Reading, Scores, unit
from analysis.engine.classifiers.margins import fit_margins, fit_scores, fit_sharpness, margins
from analysis.engine.classifiers.names import as_examples, as_names
from analysis.engine.classifiers.surroundings import MOST_POSTS, Pool, Rows, Threads
from analysis.engine.corpus import as_corpus
from analysis.engine.encoders.catalogue import SENTENCE, STATIC, hub_name
from analysis.engine.encoders.embedding import embed, embed_subjects
from analysis.engine.graph.communities import membership
from analysis.engine.graph.self_training import self_trained
from annotation.text.copies import copy_keys
from annotation.text.stems import stop_words
from annotation.text.words import letter_groups, tokenise, with_words
from topicsite.errors import InputError
from topicsite.progress import Progress, part, silent

FOLDS = 5
FEWEST_UNLABELLED = 50
MOST_LABELLED = MOST_POSTS // 2
"""Beside more labelled texts than this, the unlabelled add nothing."""
_ENOUGH_HELD_OUT, _FEWEST_HELD_OUT = 2000, 2
_POSTS_A_RARE_WORD = 10_000
_PREFIXES = (4, 6)
_CHUNK = 20_000
_WORD_VECTOR_WEIGHT = np.float32(0.58)
# In a thread a post also keeps its own vector, for labels such as stance, which its mates do not share.
_OWN_WEIGHT = np.float32(0.5)
_GUESS_WEIGHT = 6

Blocks = tuple[sparse.csr_array, Scores]


@dataclass(frozen=True)
class _Examples:
    """Labelled posts, or the texts that stand for labels. `guess` is what the names alone make of each."""

    tfidf: sparse.csr_array
    vectors: Scores
    places: NDArray[np.intp]
    worth: NDArray[np.float64]
    guess: Scores

    def take(self, rows: NDArray[np.bool_]) -> "_Examples":
        return _Examples(*(each[rows] for each in vars(self).values()))


@dataclass(eq=False)
class Linear(Classifier):
    """A linear support vector machine on words, their beginnings, mentions and a sentence embedding.

    Every label weighs the same, and copies of a text share one post's weight. Give `fit` the unlabelled
    posts too: it learns from which posts lie together, and reads each post with the rest of its thread.
    The confidence is a probability, calibrated on labelled posts held out with their threads and copies.

    Parameters
    ----------
    encoder, download : as for `embed`.
    calibrate : off, the labels are the same and come sooner, but the confidence is no probability.
    names : the labels: a list, `{"label": "definition"}`, or `{"label": ["definition", "example", …]}`.
        With them, a label needs no labelled post, and `fit` needs no labels at all.

    >>> Linear("static").fit(["heavy rain", "late train"], ["weather", "transport"]).predict(["A storm"])
    ['weather']
    >>> Linear("static", names=["weather", "food"]).fit(["A storm", "Pizza"]).predict(["A storm", "Pizza"])
    ['weather', 'food']
    """

    encoder: str = SENTENCE
    download: bool = False
    calibrate: bool = True
    n_jobs: int | None = None
    names: Any = None
    _said: dict[tuple[str, ...], Reading] = field(default_factory=dict, init=False, repr=False)

    def _named(self) -> Iterable[str]:
        return as_names(self.names)

    def _read(self, posts: Any, progress: Progress) -> Reading:
        corpus = as_corpus(posts)
        options: dict[str, Any] = {"download": self.download, "threads": self.n_jobs}
        vectors = embed(corpus, self.encoder, progress=part(progress, 0, 0.9), **options)
        progress("Finding words", 0.9)
        if hub_name(self.encoder) == hub_name(SENTENCE):  # As in Fusion, they keep names and jargon.
            vectors = np.hstack([vectors, _WORD_VECTOR_WEIGHT * embed_subjects(corpus.texts, STATIC)])
        copies = as_series(copy_keys(corpus.texts)).rank("dense").to_numpy()
        return Reading(_bag(corpus.texts, corpus.mentions), vectors, copies, corpus.groups())

    def _fit(self, reading: Reading, places: NDArray[np.intp], progress: Progress) -> None:
        if not len(reading):
            raise InputError("There are no posts to learn from.")
        progress("Training", 0)
        # In the order of their texts, so that the order of a file's rows cannot tip a close call.
        rows = np.lexsort((places, reading.copies))
        rows = rows[places[rows] >= 0]
        texts, labelled = (
            np.unique(reading.copies, return_index=True)[1],
            len(np.unique(reading.copies[rows])),
        )
        pool = None
        if len(texts) - labelled >= FEWEST_UNLABELLED and labelled <= MOST_LABELLED:
            progress("Finding similar posts", 0)
            pool = Pool.of(reading, rows, self.n_jobs)
            texts = pool.rows
        with threadpool_limits(1, "blas"):
            threads = self._learn_scales(reading, texts, 2 if pool else 1)
            said = self._examples_said()
            posts = _Examples(
                *self._blocks(threads, rows),
                places[rows],
                _worth(reading.copies[rows], places[rows]),
                np.zeros((len(rows), len(self.classes_)), np.float32),
            )
            if pool:
                blocks, width = self._blocks(threads, pool.rows), pool.around.shape[1]
                names = unit(membership(said.places).T @ (said.vectors[:, :width] * said.worth[:, None]))
                own = np.ascontiguousarray(blocks[1][:, :width])
                guess = np.zeros((len(own), len(names)), np.float32)
                if said.worth.max() >= 1:
                    guess = self_trained(own @ names.T.astype(np.float32), own, pool.graph)
                at = pool.places(reading, rows)
                posts = replace(posts, vectors=np.hstack([posts.vectors, pool.around[at]]), guess=guess[at])
                said = replace(said, vectors=np.hstack([said.vectors, said.vectors[:, :width]]))
            progress("Training", 0.4)
            weights, trust = _weights(posts, said)
            if pool:
                # A new post has no place in the graph, so its words and vector learn to stand in for that.
                from_graph = pool.around @ weights[-1 - width : -1] + trust * guess
                weights = np.delete(weights, np.s_[-1 - width : -1], axis=0) + fit_scores(*blocks, from_graph)
            if self.calibrate:
                weights *= _sharpness(posts, said, reading.groups[rows], reading.copies[rows], progress)
        self.arrays_["weights"] = weights

    def _predict(self, reading: Reading) -> Prediction:
        chunks = np.array_split(np.arange(len(reading)), len(reading) // _CHUNK + 1)
        with threadpool_limits(1, "blas"):
            threads = Threads(reading, self.arrays_["centre"])
            scores = [margins(*self._blocks(threads, rows), self.arrays_["weights"]) for rows in chunks]
        shares = special.softmax(np.concatenate(scores), axis=1)
        return Prediction(shares.argmax(axis=1), shares.max(axis=1), shares)

    def _learn_scales(self, reading: Reading, texts: Rows, fewest_posts: int) -> Threads:
        """What needs no label: the vocabulary, the centre of the vectors, and how alike a thread is."""
        fewest_posts = max(fewest_posts, min(1 + len(texts) // _POSTS_A_RARE_WORD, 5))
        self.weighting_ = Weighting.learn(Bag(reading.bag.counts[texts], reading.bag.words), fewest_posts)
        threads = Threads(reading, unit(reading.vectors[texts]).mean(axis=0))
        self.arrays_ = {
            "centre": threads.centre,
            "thread_likeness": np.array([threads.likeness()], np.float32),
        }
        return threads

    def _examples_said(self) -> _Examples:
        texts, places, worth = zip(*as_examples(self.classes_, as_names(self.names)), strict=True)
        if (key := (self.encoder, *texts)) not in self._said:
            self._said[key] = self._read(list(texts), silent)
        blocks = self._blocks(Threads(self._said[key], self.arrays_["centre"]), np.arange(len(texts)))
        return _Examples(
            *blocks, np.array(places), np.array(worth), np.zeros((len(texts), len(self.classes_)), np.float32)
        )

    def _blocks(self, threads: Threads, rows: Rows) -> Blocks:
        counts = threads.reading.bag.counts[rows]
        counts.data = 1 + np.log(counts.data)
        tfidf = self.weighting_.tfidf(Bag(counts, threads.reading.bag.words))
        if likeness := float(self.arrays_.get("thread_likeness", [0])[0]):
            return tfidf, np.hstack([threads.in_context(rows, likeness), _OWN_WEIGHT * threads.alone(rows)])
        return tfidf, threads.alone(rows)


def _worth(copies: NDArray[np.integer], places: NDArray[np.intp]) -> NDArray[np.float64]:
    pairs = copies.astype(np.int64) * (places.max(initial=0) + 1) + places
    _, kinds, repeats = np.unique(pairs, return_inverse=True, return_counts=True)
    return 1 / repeats[kinds]


def _weights(posts: _Examples, said: _Examples) -> tuple[Scores, np.float32]:
    """The machine's weights, and that of the guess: less as labels come, and as they contradict it."""
    classes = posts.guess.shape[1]
    places, worth = np.append(posts.places, said.places), np.append(posts.worth, said.worth)
    balanced = worth / np.bincount(places, worth)[places] * (worth.sum() / classes)
    blocks = sparse.vstack([posts.tfidf, said.tfidf], format="csr"), np.vstack([posts.vectors, said.vectors])
    labelled, right = posts.worth.sum(), posts.worth @ (posts.guess.argmax(axis=1) == posts.places)
    skill = max(((right + 1) / (labelled + 1) - 1 / classes) / (1 - 1 / classes), 0)
    trust = _GUESS_WEIGHT * skill * classes / (classes + labelled)
    return fit_margins(*blocks, places, balanced, classes), np.float32(trust)


def _sharpness(
    posts: _Examples,
    said: _Examples,
    groups: NDArray[np.integer],
    copies: NDArray[np.integer],
    progress: Progress,
) -> float:
    """With no labelled posts to hold out, the confidence only ranks."""
    if len(groups) < _FEWEST_HELD_OUT:
        return 1.0
    groups = np.unique(groups, return_inverse=True)[1]
    folds = np.random.default_rng(0).permutation(groups.max() + 1)[groups] % FOLDS
    is_first_copy = np.diff(copies, prepend=-1) != 0
    scores, answers = [], []
    for fold in np.unique(folds):
        progress("Calibrating", 0.5 + (fold + 1) / (FOLDS + 1) / 2)
        held_out = posts.take((folds == fold) & is_first_copy)
        weights, trust = _weights(posts.take(folds != fold), said)
        scores.append(margins(held_out.tfidf, held_out.vectors, weights) + trust * held_out.guess)
        answers.append(held_out.places)
        if sum(map(len, answers)) >= _ENOUGH_HELD_OUT:
            break
    return fit_sharpness(np.concatenate(scores), np.concatenate(answers))


def _bag(texts: Sequence[str], mentions: list[tuple[str, ...]]) -> Bag:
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
