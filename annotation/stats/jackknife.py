"""Weighted means for each group and category, with the variance found by leaving out one cluster at a time.

That is CRV3 (MacKinnon, Nielsen and Webb 2023), which holds better than the usual sandwich with few clusters.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import stdtrit

from annotation.stats.shares import Floats, Numbers


class Means:
    """The mean of `value` × [the post has the category]; with no `value`, the category's share.

    A *part* is one cluster's posts in one group. Its *pull* is how far the group's mean moves without it:
    `sums` - `mass` × the mean. Only the sums that are not zero are kept, so memory follows the posts.
    """

    def __init__(
        self,
        cluster: Numbers,
        group: Numbers,
        category: Numbers,
        shape: tuple[int, int],
        weight: Floats,
        value: Floats | None = None,
    ) -> None:
        groups, categories = shape
        span = int(cluster.max(initial=0)) + 1
        parts, self.part = np.unique(group.astype(np.int64) * span + cluster, return_inverse=True)
        self.group, self.cluster = np.divmod(parts, span)
        self.clusters = np.bincount(self.group, minlength=groups)
        self.total = np.bincount(group, weight, groups)
        held = np.bincount(self.part, weight, len(parts))
        self.scale = np.where(self.clusters[self.group] > 1, divided(1, self.total[self.group] - held), 0)
        self.mass = held * self.scale

        has = category >= 0
        counted = (weight if value is None else weight * value)[has]
        sums = sparse.csr_array((counted, (self.part[has], category[has])), (len(parts), categories))
        self._members = sparse.csr_array(
            (np.ones(len(parts)), (self.group, np.arange(len(parts)))), (groups, len(parts))
        )
        self.value = divided((self._members @ sums).toarray(), self.total[:, None], np.nan)
        self.sums = sparse.diags_array(self.scale) @ sums

    @cached_property
    def variance(self) -> Floats:
        """NaN for a group of under two clusters."""
        squares = (self._members @ self.sums.power(2)).toarray()
        crossed = (self._members @ sparse.diags_array(self.mass) @ self.sums).toarray()
        variance = (
            squares - 2 * self.value * crossed + self.value**2 * (self._members @ self.mass**2)[:, None]
        )
        variance[variance < 1e-12 * squares] = 0
        variance[self.clusters < 2] = np.nan
        return variance

    def covariance(self) -> Floats:
        """Between the first two groups, through the clusters that are in both."""
        one, other = (np.flatnonzero(self.group == number) for number in (0, 1))
        _, here, there = np.intersect1d(self.cluster[one], self.cluster[other], True, True)
        one, other = one[here], other[there]
        sums, other_sums, mass, other_mass = (
            self.sums[one],
            self.sums[other],
            self.mass[one],
            self.mass[other],
        )
        return np.asarray(
            (sums * other_sums).sum(axis=0)
            - self.value[0] * (mass @ other_sums)
            - self.value[1] * (other_mass @ sums)
            + self.value[0] * self.value[1] * (mass @ other_mass)
        )

    def pulls(self, parts: Numbers) -> Floats:
        """A row for each of a few parts."""
        return np.asarray(self.sums[parts].toarray() - self.mass[parts, None] * self.value[self.group[parts]])

    def quantile(self, alpha: float | Floats = 0.05) -> Floats:
        """Student's t for each group, in a column, with one degree of freedom less than it has clusters."""
        return np.asarray(-stdtrit(np.maximum(self.clusters - 1, 1)[:, None], alpha / 2))


def divided(top: float | NDArray[np.number], bottom: NDArray[np.number], otherwise: float = 0) -> Floats:
    """`otherwise` where the bottom is not above zero."""
    out = np.full(np.broadcast_shapes(np.shape(top), bottom.shape), otherwise, np.float64)
    return np.divide(top, bottom, out=out, where=bottom > 0)
