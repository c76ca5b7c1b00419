"""Which posts are most worth labelling next."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import threadpool_limits

from analysis.engine.classifiers.base import Labels, places_of, unit
from analysis.engine.classifiers.linear import Linear
from analysis.engine.classifiers.names import as_names
from analysis.engine.classifiers.surroundings import Pool, Rows
from analysis.engine.encoders.catalogue import SENTENCE
from analysis.engine.graph.content import Vectors
from analysis.engine.settings import SEED
from annotation.frames import text_column
from topicsite.errors import InputError
from topicsite.progress import Progress, part, silent

_AXES, _SAMPLE, _MOST_CLUSTERS = 64, 4000, 1000
# Doubt means little until a model has seen typical posts: so many, for each label and in all.
_TYPICAL_A_LABEL, _FEWEST_TYPICAL = 2, 20
_DOUBTFUL_SHARE = 0.3


def suggest(
    posts: Any,
    n: int,
    labels: Labels | None = None,
    names: Any = None,
    seed: int = 0,
    *,
    among: ArrayLike | None = None,
    encoder: str = SENTENCE,
    download: bool = False,
    n_jobs: int | None = None,
    progress: Progress = silent,
) -> list[int]:
    """The positions of the n posts that would teach `Linear` most, or of fewer if the posts run out.

    At first they are the typical posts of different subjects. Once there are labels, they are varied posts
    among those that the classifier is least sure of, so ask in batches. None has a label, or copies a post
    that has one or that is also suggested. They are no random sample: never test or count shares on them.

    Parameters
    ----------
    posts : as for `Linear.fit`. To ask often, pass what `Linear.read` made of them.
    labels : each post's label, or None if it has none yet.
    names, encoder, download : as for `Linear`.
    among : whether each post may be suggested.

    >>> suggest(["Rain again", "Rain again", "What a goal"], 5, ["weather", None, None], encoder="static")
    [2]
    """
    if isinstance(n, bool) or not isinstance(n, Integral) or n < 0:
        raise InputError(f"The number of posts to suggest must be a whole number of at least 0, not {n!r}.")
    rng, model = np.random.default_rng(SEED.clean(seed)), Linear(encoder, download, False, n_jobs, names)
    given = None if labels is None else text_column("label", labels)
    classes = sorted({*(() if given is None else given.unique()), *as_names(names)} - {""})
    reading = model.read(posts, part(progress, 0, 0.6))
    labelled = np.flatnonzero(places_of(given, classes, len(reading)) >= 0)
    is_open = np.ones(len(reading), bool) if among is None else np.array(among, bool)
    if is_open.shape != (len(reading),):
        raise InputError(f"`among` must say True or False for each of the {len(reading):,} posts.")
    is_open &= ~np.isin(reading.copies, reading.copies[labelled])
    rows = np.flatnonzero(is_open)
    rows = rng.permutation(rows[np.unique(reading.copies[rows], return_index=True)[1]])
    if not n or len(rows) < 2:
        return rows[:n].tolist()

    progress("Finding similar posts", 0.6)
    pool = Pool.of(reading, labelled, n_jobs)
    # A post with no word teaches nothing, and comes last.
    is_worded = reading.vectors[rows].any(axis=1)
    rows = np.concatenate([rows[is_worded], rows[~is_worded]])
    offered = rows[: is_worded.sum()]
    offered = offered[np.isin(reading.copies[offered], reading.copies[pool.rows])]
    seen = labelled[:_MOST_CLUSTERS]
    if len(classes) > 1 and len(labelled) >= max(_TYPICAL_A_LABEL * len(classes), _FEWEST_TYPICAL):
        shares = model.fit(reading, given, part(progress, 0.7, 0.9)).prediction(reading).shares[offered]
        offered, seen = offered[_doubtful(shares, n)], labelled[:0]
    progress("Choosing posts", 0.9)
    both = np.concatenate([seen[np.unique(reading.copies[seen], return_index=True)[1]], offered[:_SAMPLE]])
    known = len(both) - len(offered[:_SAMPLE])
    chosen = both[_typical(pool.around[pool.places(reading, both)], known, min(n, _MOST_CLUSTERS), rng)]
    ranked = np.concatenate([chosen, offered, rows])
    return ranked[np.sort(np.unique(ranked, return_index=True)[1])][:n].tolist()


def _doubtful(shares: NDArray[np.float32], n: int) -> NDArray[np.bool_]:
    """The posts whose two likeliest labels are closest."""
    second, first = np.log(np.sort(shares, axis=1)[:, -2:].clip(1e-30)).T
    return np.argsort(np.argsort(first - second, kind="stable")) < max(_DOUBTFUL_SHARE * len(shares), 4 * n)


def _typical(vectors: Vectors, known: int, count: int, rng: np.random.Generator) -> Rows:
    """The row nearest to the centre of each k-means cluster that has none of the first `known` rows.

    There are `count` such clusters at least, and the largest comes first.
    """
    from sklearn.cluster import KMeans

    if len(vectors) <= (count := known + count):
        return np.arange(known, len(vectors))
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):  # It warns of equal rows.
        vectors = unit(vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -_AXES:])
        means = KMeans(count, n_init=1, max_iter=12, random_state=int(rng.integers(2**31))).fit(vectors)
    clusters = means.labels_
    closeness = np.einsum("ij,ij->i", vectors, means.cluster_centers_[clusters])
    order = np.lexsort((-closeness, clusters, -np.bincount(clusters)[clusters]))
    nearest = order[np.diff(clusters[order], prepend=-1) != 0]
    return nearest[~np.isin(clusters[nearest], clusters[:known])]
