"""Each label's share of some posts, from a model's labels corrected by a coded probability sample.

For a label, the posts fall into two cells: those that the model gave it, and the others. The cells' sizes are
known, the sample tells how much of each truly has the label, and the share is the sum: a post-stratified
estimate. Its interval is the score interval of that sum, which is Wilson's where there is one cell.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

FEWEST_TEXTS = 30
"""With fewer coded texts there is no interval."""
IMAGINED_ERRORS = 2
"""Added to both sides of the design effect, so that one or two real errors cannot decide it."""

Floats = NDArray[np.float64]
Numbers = NDArray[np.integer]
_TINY = 1e-12


@dataclass(frozen=True)
class Sample:
    """One row for each coded text.

    Attributes
    ----------
    text : its number.
    coded : the place of its label.
    copies : how many posts had it, among all that the sample was drawn from.
    probability : its chance of being drawn.
    stratum : numbers from 0.
    """

    text: Numbers
    coded: Numbers
    copies: Numbers
    probability: Floats
    stratum: Numbers

    @property
    def reach(self) -> float:
        """The most copies that an uncoded text can have for the sample to speak for it.

        It is the number of posts that the least likely text stands for. A draw by copies takes every text
        with more for certain, so only a skip or a draw with equal chances leaves one uncoded.
        """
        least = np.lexsort((self.copies, self.probability))[0]
        return float(self.copies[least] / self.probability[least])


@dataclass(frozen=True)
class Shares:
    """Each label's share with its 95 % interval, which allows any label for the `unreached` posts."""

    share: Floats
    low: Floats
    high: Floats
    unreached: int


def estimate_shares(
    texts: Numbers, given: Numbers | None, labels: int, sample: Sample, weight: Floats | None = None
) -> Shares | None:
    """The shares among some posts, such as all of them or one group's.

    Parameters
    ----------
    texts : the number of each post's text.
    given : the place of the model's label for each post, or -1. With None the sample alone is used.
    labels : how many labels there are.
    weight : how much each post counts, if not all alike.

    Returns None if fewer than `FEWEST_TEXTS` of these posts' texts are coded.
    """
    from scipy.special import stdtrit

    size = len(sample.text)
    if size < FEWEST_TEXTS:
        return None
    copies = np.bincount(texts, minlength=sample.text.max() + 1)
    weight = None if weight is None else weight / weight.mean()
    counted = (copies if weight is None else np.bincount(texts, weight, len(copies)))[sample.text]
    if np.count_nonzero(counted) < FEWEST_TEXTS:
        return None
    # Each text has a row: a coded one its own, and all others one of two, within the sample's reach or not.
    rows = np.where(copies > sample.reach + _TINY, size + 1, size)
    is_known = (sample.probability >= 1) | (rows[sample.text] > size)
    rows[sample.text] = np.arange(size)
    given = np.full(len(texts), -1) if given is None else given
    cells = _cells(rows[texts], given, weight, size + 2, labels)

    coded = sample.coded[:, None] == np.arange(labels)
    known = counted[is_known] @ coded[is_known]
    drawn = cells[:, :size] * ~is_known[:, None]
    weights, undrawn = drawn / sample.probability[:, None], (1 - sample.probability)[:, None]
    is_seen = weights.any(axis=1)
    weights /= weights.sum(axis=1, keepdims=True) + _TINY**2
    # Where nothing was coded the model is taken at its word, and the interval allows for any truth.
    rate = np.where(is_seen, (weights * coded).sum(axis=1), [[0], [1]]).clip(0, 1)
    rest = drawn.sum(axis=1) + cells[:, size] + cells[:, size + 1]
    reached = (rest - cells[:, size + 1]) * is_seen

    noise = (weights**2 * undrawn).sum(axis=1)
    errors = (reached[:, None] * weights * (coded - rate[:, None])).sum(axis=0)
    stood_for = (counted / sample.probability)[~is_known]
    freedom = max(stood_for.sum() ** 2 / (stood_for @ stood_for + _TINY) - 1, 1)
    imagined = IMAGINED_ERRORS * (reached**2 * noise).sum(axis=0) / freedom + _TINY
    design = undrawn[~is_known], sample.stratum[~is_known]
    by_design = _variance(errors[~is_known], *design)
    noise *= (by_design + imagined) / ((reached**2 * noise * rate * (1 - rate)).sum(axis=0) + imagined)
    quantile, estimate = stdtrit(freedom, 0.975), (reached * rate).sum(axis=0)
    low, high = _score_limits(reached, rate, noise, quantile)
    fall, rise = _missed(reached, rate, weights[:, ~is_known], _thinness(stood_for, *design), quantile)
    low, high = np.minimum(low, estimate - fall), np.maximum(high, estimate + rise)
    totals = (rest * rate).sum(axis=0), low, high + (rest - reached).sum(axis=0)
    share, low, high = (np.clip((known + total) / len(texts), 0, 1) for total in totals)
    return Shares(share, low, high, int(cells[:, size + 1, 0].sum()))


def _cells(rows: Numbers, given: Numbers, weight: Floats | None, row_count: int, labels: int) -> Floats:
    """(2, rows, labels): how many of each row's posts the model did not give each label, and did."""
    counts = np.bincount(rows * (labels + 1) + given + 1, weight, row_count * (labels + 1))
    counts = counts.reshape(row_count, labels + 1)
    return np.stack([counts.sum(axis=1, keepdims=True) - counts[:, 1:], counts[:, 1:]]).astype(np.float64)


def _variance(terms: Floats, undrawn: Floats, stratum: Numbers) -> Floats:
    """Of each column's sum, under a stratified design."""
    sizes = np.bincount(stratum, minlength=1)
    sums = np.zeros((len(sizes), terms.shape[1]))
    np.add.at(sums, stratum, terms)
    own = sizes[stratum][:, None]
    # A stratum with one text has no spread of its own; its whole term counts.
    centred = terms - sums[stratum] * (own > 1) / own
    return (centred**2 * undrawn * own / np.maximum(own - 1, 1)).sum(axis=0)


def _thinness(stood_for: Floats, undrawn: Floats, stratum: Numbers) -> Floats:
    """For each text, how many uncoded posts a text of its stratum stands for."""
    uncoded = np.bincount(stratum, stood_for**2 * undrawn[:, 0])
    return np.asarray(uncoded / (np.bincount(stratum, stood_for) + _TINY))[stratum]


def _missed(size: Floats, rate: Floats, weights: Floats, thinness: Floats, quantile: float) -> Floats:
    """How far the sum could fall, and rise, through posts of the thinnest stratum that the sample missed.

    The score test takes a cell's uncoded posts to be like its coded ones, but those may all come from densely
    sampled strata. The denser they are, the more of the cell is doubted, and gets Wilson's limit for no case
    in a sample as thin as the thinnest. With one stratum nothing is doubted.
    """
    thinnest = thinness.max(initial=0) + _TINY
    doubted = size * (1 - thinness @ weights / thinnest).clip(0)
    hidden = quantile**2 * thinnest
    return np.asarray((np.stack([rate, 1 - rate]) * doubted * hidden / (doubted + hidden)).max(axis=1))


def _score_limits(size: Floats, rate: Floats, noise: Floats, quantile: float) -> Floats:
    """The least and the greatest sum of size × rate over the cells that the score test does not reject.

    A cell's rate has the variance noise × rate × (1 - rate). The likeliest rates for another sum solve a
    quadratic each, given one Lagrange multiplier, whose logarithm is found by bisection.
    """
    side = np.array([-1, 1])[:, None, None]
    pull = size * noise + _TINY
    logarithm, step = -np.log(pull.max(axis=0)) + np.zeros(side.shape), 8.0
    for _ in range(28):
        pulled = side * np.exp(logarithm) * pull
        root = np.sqrt(np.maximum((pulled - 1) ** 2 + 4 * pulled * rate, 0))
        moved = np.where(
            pulled > 1, (pulled - 1 + root) / (2 * pulled), 2 * rate / (1 - pulled + root + _TINY)
        )
        moved = moved.clip(0, 1)
        shift = (size * (moved - rate)).sum(axis=1, keepdims=True)
        variance = (size * pull * moved * (1 - moved)).sum(axis=1, keepdims=True)
        logarithm = logarithm + np.where(shift**2 > quantile**2 * variance + 1e-6, -step, step)
        step /= 2
    return np.asarray((size * moved).sum(axis=1))
