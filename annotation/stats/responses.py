"""The mean and the median of a number, such as likes, in each category, with clustered intervals."""

import numpy as np

from annotation.stats.comparing import Estimates, Posts
from annotation.stats.jackknife import Means, divided
from annotation.stats.shares import Floats


def response(posts: Posts, values: Floats) -> tuple[Estimates, Estimates]:
    """The means and the medians, with an entry for each category. A value of NaN is left out.

    The categories are taken as they are, with no correction by a sample.
    """
    rows = np.flatnonzero((posts.category >= 0) & np.isfinite(values))
    rows = rows[np.argsort(values[rows])]
    rows = rows[np.argsort(posts.category[rows].astype(np.min_scalar_type(posts.categories)), kind="stable")]
    posts, values, count = posts.take(rows), values[rows].astype(np.float64), posts.categories
    weight = np.ones(len(rows)) if posts.weight is None else posts.weight
    cluster = np.arange(len(rows)) if posts.cluster is None else posts.cluster
    sizes = np.bincount(posts.category, minlength=count)
    ends, running = np.cumsum(sizes), np.cumsum(weight)

    def means_of(value: Floats) -> Means:
        return Means(cluster, posts.category, np.zeros(len(rows), np.int8), (count, 1), weight, value)

    def estimates(value: Floats, low: Floats, high: Floats) -> Estimates:
        return Estimates(value, low, high, sizes, means.clusters, sizes * 0, np.zeros(count, bool))

    def quantiles(share: Floats, nudge: float) -> Floats:
        """The first value of each category at which this share of its weight is reached."""
        wanted = np.cumsum(means.total) - (1 - share - nudge) * means.total
        places = np.searchsorted(running, wanted).clip(ends - sizes, ends - 1)
        return np.where((sizes > 0) & ~np.isnan(share), np.append(values, np.nan)[places], np.nan)

    means = means_of(values)
    t, half = means.quantile()[:, 0], np.full(count, 0.5)
    median = (quantiles(half, -1e-9) + quantiles(half, 1e-9)) / 2
    # Woodruff's interval: that of the share of posts under the median, read off the sorted values.
    under, up_to = (means_of(test(values, median[posts.category]) * 1.0) for test in (np.less, np.less_equal))
    reach = t * np.sqrt(np.maximum(under.variance, up_to.variance)[:, 0])
    return (
        estimates(means.value[:, 0], *_skewed_limits(means, t)),
        estimates(median, quantiles(half - reach, -1e-9), quantiles(half + reach, 1e-9)),
    )


def _skewed_limits(means: Means, t: Floats) -> Floats:
    """Hall's (1992) limits. A few posts get most likes, so the true mean is more often above than below."""
    error = np.sqrt(means.variance[:, 0])
    pulls = means.pulls(np.arange(len(means.group)))[:, 0]
    skew = divided(np.bincount(means.group, pulls**3, len(t)), error**3)
    shifted = np.stack([t, -t]) - skew / 6
    root = np.cbrt(1 + skew * shifted)
    return np.asarray(means.value[:, 0] - error * 3 * shifted / (root**2 + root + 1))
