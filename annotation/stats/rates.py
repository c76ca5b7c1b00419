"""The share of successes among answers that weigh differently, as those of a stratified sample do."""

import numpy as np
from numpy.typing import ArrayLike

from annotation.stats.coefficients import Z_95, Figure
from annotation.stats.inference import wilson_reach


def rate(values: ArrayLike, weights: ArrayLike = 1.0, is_certain: ArrayLike = False) -> Figure:
    """The weighted mean of values from 0 to 1, with Wilson's interval for Kish's effective sample size.

    A value that `is_certain` stands only for itself, so it widens no interval.

    >>> found = rate([1] * 8 + [0] * 2)
    >>> found.value, round(found.low, 3), round(found.high, 3)
    (0.8, 0.49, 0.943)
    """
    value, weight, sure = np.broadcast_arrays(np.asarray(values, float), weights, is_certain)
    if not len(value):
        return Figure(None, reason="Nothing has been answered yet.")
    known, open_, total = value[sure] @ weight[sure], weight[~sure].sum(), weight.sum()
    share = low = high = 0.0
    if open_:
        share = value[~sure] @ weight[~sure] / open_
        down, up = wilson_reach(share, open_**2 / (weight[~sure] ** 2).sum(), Z_95)
        low, high = share - down, share + up
    mean, least, most = (float(np.clip((known + open_ * each) / total, 0, 1)) for each in (share, low, high))
    return Figure(mean, len(value), min(least, mean), max(most, mean))


def p_above(chance: float, share: float, n: float) -> float:
    """The one-sided binomial test that `share` of `n` trials is more than chance gives.

    >>> round(p_above(0.25, 1.0, 2), 4)
    0.0625
    """
    from scipy.special import betainc

    return float(betainc(share * n, n - share * n + 1, chance)) if share else 1.0
