"""Which labelled posts train a classifier and which test it. A group of posts is never divided."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from analysis.engine.classifiers.catalogue import SLICES
from topicsite.errors import InputError

Numbers = NDArray[np.integer]


def by_time(times: NDArray[np.float64], groups: Numbers, test_share: float) -> NDArray[np.bool_]:
    """Whether each post is a test post: the newest groups are. A group is as old as its first post.

    Groups with no time train. Groups that start at the same moment stay together.
    """
    groups = np.unique(groups, return_inverse=True)[1]
    starts = np.full(groups.max() + 1, np.nan)
    np.fmin.at(starts, groups, times)
    moments, sizes = np.unique(starts[groups][~np.isnan(starts[groups])], return_counts=True)
    if len(moments) < 2:
        raise InputError("Too few of the labelled posts have different times to split by. Split at random.")
    newer = sizes[::-1].cumsum()[::-1][1:]
    return starts[groups] >= moments[1:][np.abs(newer - test_share * len(times)).argmin()]


def at_random(labels: Numbers, groups: Numbers, test_share: float, seed: int = 0) -> NDArray[np.bool_]:
    """Whether each post is a test post: about `test_share` of each label's are.

    A group counts under its commonest label. A label with two groups or more gets one on each side.
    """
    groups = np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(groups)
    main = sparse.csr_array((np.ones(len(groups)), (groups, labels))).argmax(axis=1)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    is_test = np.zeros(len(sizes), bool)
    for label in np.unique(main):
        own = shuffled[main[shuffled] == label]
        room = test_share * sizes[own].sum()
        for group, size in zip(own.tolist(), sizes[own].tolist(), strict=True):
            if size < 2 * room:
                is_test[group], room = True, room - size
        if len(own) > 1 and not is_test[own].any():
            is_test[own[sizes[own].argmin()]] = True
    if not is_test.any():
        raise InputError(
            "No label has two posts that are neither copies nor in one thread. Label more posts."
        )
    return is_test[groups]


def joined(first: Numbers, second: Numbers) -> Numbers:
    """Groups that hold together whatever either of two groupings does."""
    size = int(first.max()) + int(second.max()) + 2
    links = sparse.csr_array((np.ones(len(first), bool), (first, second + first.max() + 1)), (size, size))
    return connected_components(links, directed=False)[1][first]


def time_slices(times: NDArray[np.float64], labels: Numbers, mix: NDArray[np.integer]) -> NDArray[np.intp]:
    """Each test post's slice, from 0 for the oldest; -1 for one with no time, or of a label not in `mix`.

    Each label's posts are cut into tenths by time, so every slice has the same mix of labels.
    """
    slices = np.full(len(times), -1)
    for label in np.flatnonzero(mix):
        own = np.flatnonzero((labels == label) & ~np.isnan(times))
        slices[own[np.argsort(times[own], kind="stable")]] = np.arange(len(own)) * SLICES // max(len(own), 1)
    return slices
