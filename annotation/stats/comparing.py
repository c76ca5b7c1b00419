"""Shares by group, and the difference between two groups. docs/findings.md has the method.

An interval allows for which clusters happened to be collected and, with a sample, for the model's errors.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

from annotation.stats.inference import holm, wilson_reach
from annotation.stats.jackknife import Means, divided
from annotation.stats.shares import Floats, Numbers, Sample, estimate_shares
from topicsite.errors import InputError

ALPHA = 0.05
_EDGE = 1e-12


@dataclass(frozen=True)
class Posts:
    """Each array has an entry for each post.

    Attributes
    ----------
    category : from 0 to under `categories`, or -1 for a post that counts in the total only.
    cluster : from 0. With None an interval speaks of these very posts, and so needs a `sample`.
    text : the number that its text has in `sample`, by which the categories are corrected.
    """

    category: Numbers
    categories: int
    cluster: Numbers | None
    weight: Floats | None = None
    text: Numbers | None = None
    sample: Sample | None = None

    def __len__(self) -> int:
        return len(self.category)

    def take(self, rows: NDArray[np.bool_] | Numbers) -> "Posts":
        arrays = {name: getattr(self, name) for name in ("category", "cluster", "weight", "text")}
        return replace(self, **{name: each[rows] for name, each in arrays.items() if each is not None})


@dataclass(frozen=True)
class Estimates:
    """Figures with 95 % limits, NaN where there are none, and what each group's rest on."""

    value: Floats
    low: Floats
    high: Floats
    posts: Numbers
    clusters: Numbers
    coded: Numbers
    is_corrected: NDArray[np.bool_]


@dataclass(frozen=True)
class Tested:
    """For each category, the first group's share less the second's.

    `p` is its own p-value, and `adjusted` allows for testing all categories, by Holm's method.
    """

    value: Floats
    low: Floats
    high: Floats
    p: Floats
    adjusted: Floats
    shares: Estimates

    @property
    def is_clear(self) -> NDArray[np.bool_]:
        return self.adjusted <= ALPHA


def group_shares(posts: Posts, group: Numbers, groups: int, fixed: Numbers | None = None) -> Estimates:
    """Arrays of (groups, categories). Posts of group -1 are left out.

    `fixed` numbers the values of a second column, or is -1. The groups are then weighted to one mix of them.
    With a sample, a group that has too few coded texts keeps the model's shares, and gets no interval.
    """
    return _Shares(posts, group, groups, fixed).estimates()


def difference(posts: Posts, group: Numbers, fixed: Numbers | None = None) -> Tested:
    """Between groups 0 and 1. Each limit is the wider of two.

    One is the clustered t-test's, which finds too much where a small group lacks a category. The other is
    made from the two shares' own limits (Zou and Donner 2008), and does so where a cluster stands out.
    """
    shares = _Shares(posts, group, 2, fixed)
    value, correlation = shares.value[0] - shares.value[1], shares.correlation()
    errors = np.sqrt(shares.variance) if shares.is_clustered else np.zeros(shares.value.shape)
    freedom = max(len(np.unique(shares.means.cluster)) - 1, 1)

    def joined(one: Floats, other: Floats) -> Floats:
        return np.sqrt(np.maximum(one**2 + other**2 - 2 * correlation * one * other, 0))

    def reach(alpha: float | Floats) -> Floats:
        """Down and up. The first share's lower limit goes with the second's upper one."""
        own, coding = shares.cluster_reach(alpha), shares.coding_reach(alpha)
        clustered = np.maximum(
            joined(own[:, 0], own[::-1, 1]), -stdtrit(freedom, alpha / 2) * joined(*errors)
        )
        return np.hypot(clustered, np.hypot(coding[:, 0], coding[::-1, 1]))

    # The p-value is the level at which the interval just reaches zero.
    logarithm, step = np.full(len(value), -20.0), 10.0
    for _ in range(24):
        down, up = reach(np.exp(logarithm))
        logarithm += np.where(np.abs(value) > np.where(value > 0, down, up) + _EDGE, -step, step)
        step /= 2
    down, up = reach(ALPHA)
    # A category that neither group uses is no test.
    is_tested = ~np.isnan(down) & (shares.value > 0).any(axis=0)
    p = np.where(is_tested, np.exp(logarithm), np.nan)
    adjusted = np.array(holm([each if each == each else None for each in p.tolist()]), np.float64)
    low, high = (value - down).clip(-1, 1), (value + up).clip(-1, 1)
    return Tested(value, low, high, p, adjusted, shares.estimates())


class _Shares:
    """A *reach* is how far the limits lie below and above the shares: (2, groups, categories)."""

    def __init__(self, posts: Posts, group: Numbers, groups: int, fixed: Numbers | None) -> None:
        weight = np.ones(len(posts)) if posts.weight is None else posts.weight
        if fixed is not None:
            weight = _to_one_mix(weight, group, groups, fixed)
        if not (is_counted := (group >= 0) & (weight > 0)).all():
            posts, group, weight = posts.take(is_counted), group[is_counted], weight[is_counted]
        self.is_clustered, self.sizes = posts.cluster is not None, np.bincount(group, minlength=groups)
        cluster = np.zeros(len(posts), np.int8) if posts.cluster is None else posts.cluster
        self.means = Means(cluster, group, posts.category, (groups, posts.categories), weight)
        self.value, self.variance = self.means.value.copy(), self.means.variance.copy()
        self.coded, self.is_corrected = np.zeros(groups, np.intp), np.zeros(groups, bool)
        has_interval = self.is_clustered and posts.sample is None
        self.coding = np.full((2, *self.value.shape), 0 if has_interval else np.nan)
        if posts.sample is not None:
            members = np.split(np.argsort(group, kind="stable"), np.cumsum(self.sizes)[:-1])
            for number in np.flatnonzero(self.sizes).tolist():
                rows = members[number]
                self._correct(number, posts.take(rows), weight[rows], self.means.part[rows])

    def estimates(self) -> Estimates:
        down, up = np.hypot(self.cluster_reach(ALPHA), self.coding)
        low, high = (self.value - down).clip(0, 1), (self.value + up).clip(0, 1)
        return Estimates(
            self.value, low, high, self.sizes, self.means.clusters, self.coded, self.is_corrected
        )

    def cluster_reach(self, alpha: float | Floats) -> Floats:
        """Wilson's, for as many independent posts as would give the share's variance (Kott and Carr 1997)."""
        if not self.is_clustered:
            return np.zeros(self.coding.shape)
        t, model = self.means.quantile(alpha), self.means.value
        # A corrected share can be 0 or 1 by chance, which says nothing of how it varies.
        share = (self.value + model) / 2
        # Where no cluster differs, as when none has the category, the group's other categories tell.
        usual = divided((model * (1 - model)).sum(axis=1), self.means.variance.sum(axis=1), np.nan)
        usual = np.fmin(np.where(np.isnan(usual), self.means.clusters, usual), self.sizes)[:, None]
        worth = np.where(self.variance == 0, usual, divided(share * (1 - share), self.variance, np.nan))
        return wilson_reach(share, worth, t)

    def coding_reach(self, alpha: float | Floats) -> Floats:
        return np.asarray(self.coding * ndtri(alpha / 2) / ndtri(ALPHA / 2))

    def correlation(self) -> Floats:
        errors = np.sqrt(self.means.variance[:2].prod(axis=0))
        return divided(self.means.covariance(), errors).clip(-1, 1)

    def _correct(self, number: int, posts: Posts, weight: Floats, part: Numbers) -> None:
        assert posts.text is not None
        assert posts.sample is not None
        sample = posts.sample
        place = np.full(max(posts.text.max(), sample.text.max(initial=0)) + 1, -1)
        place[sample.text] = np.arange(len(sample.text))
        rows = np.flatnonzero(place[posts.text] >= 0)
        drawn = place[posts.text[rows]]
        self.coded[number] = len(np.unique(drawn))
        found = estimate_shares(posts.text, posts.category, posts.categories, sample, weight)
        if found is None:
            return
        self.is_corrected[number], self.value[number] = True, found.share
        self.coding[:, number] = found.share - found.low, found.high - found.share
        if not self.is_clustered:
            return

        # Clusters differ in the true labels more than in a poor model's. A true label is what the model's
        # predicts plus an error, and the coded texts' errors stand for those of all posts.
        cells = np.stack([part[rows], drawn, posts.category[rows]])
        (part, drawn, given), cell = np.unique(cells, axis=1, return_inverse=True)
        chance = sample.probability[drawn]
        stands_for = np.bincount(cell, weight[rows]) / chance
        labels = np.arange(posts.categories)
        truth, is_given = sample.coded[drawn, None] == labels, given[:, None] == labels
        other_rate, own_rate = (
            divided(stands_for @ (truth & each), stands_for @ each) for each in (~is_given, is_given)
        )
        slope = np.where(is_given.any(axis=0), own_rate - other_rate, 1)
        errors = (truth - other_rate - slope * is_given) * (stands_for * self.means.scale[part])[:, None]
        parts, starts = np.unique(part, return_index=True)
        summed = np.add.reduceat(errors, starts)
        further = (summed * (summed + 2 * slope * self.means.pulls(parts))).sum(axis=0)
        # Less what the draw itself adds, which `coding` holds.
        further -= (1 - chance) @ errors**2
        predicted = slope**2 * self.variance[number]
        self.variance[number] = np.maximum(
            predicted + further, np.minimum(predicted, self.variance[number]) / 2
        )


def _to_one_mix(weight: Floats, group: Numbers, groups: int, fixed: Numbers) -> Floats:
    """Overlap weights. The difference between two groups is then a regression's, with `fixed` in it."""
    has = (group >= 0) & (fixed >= 0)
    values = int(fixed.max(initial=0)) + 1
    cell = np.where(has, group.astype(np.int64) * values + fixed, 0)
    totals = np.bincount(cell, weight * has, groups * values).reshape(groups, values)
    mix = 1 / divided(1, totals[totals.any(axis=1)], np.inf).sum(axis=0).clip(_EDGE)
    if not (has.any() and mix.any()):
        raise InputError("That column cannot be held fixed: none of its values is found in every group.")
    return np.asarray(weight * has * divided(mix, totals).ravel()[cell])
