"""Topic shares from a classifier, corrected by a coded probability sample.

This is power-tuned prediction-powered inference (PPI++: Angelopoulos, Duchi and Zrnic 2023), for a finite
population and a stratified sample of distinct texts, each of which stands for all of its copies.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

FEWEST_TEXTS = 30
"""With fewer coded texts the variance cannot be trusted, and there is no interval."""
IMAGINED_ERRORS = 0.5
"""Added to the errors seen: a sample that met none of a rare label's does not prove there is none."""

Floats = NDArray[np.float64]
_TINY = 1e-300


@dataclass(frozen=True)
class Population:
    """The posts whose shares are wanted. Make one with `of`."""

    posts: float
    predicted: Floats
    pairs: float
    predicted_pairs: Floats

    @classmethod
    def of(cls, predicted: NDArray[np.floating], copies: NDArray[np.number]) -> "Population":
        """From the classifier's (n_texts, n_labels) shares, and each distinct text's number of posts."""
        posts = copies.astype(np.float64)
        pairs = posts * (posts - 1)
        return cls(posts.sum(), posts @ predicted / posts.sum(), pairs.sum(), pairs @ predicted)


@dataclass(frozen=True)
class Sample:
    """One row for each coded text.

    Attributes
    ----------
    coded : (n,) the place of its label.
    predicted : (n, n_labels) the classifier's share of each label for it.
    copies : (n,) how many posts of the population have the text; 0 for one that lies outside it.
    probability : (n,) its chance of being drawn.
    stratum : (n,) numbers from 0.
    """

    coded: NDArray[np.integer]
    predicted: Floats
    copies: Floats
    probability: Floats
    stratum: NDArray[np.integer]


@dataclass(frozen=True)
class Shares:
    """Each label's share with its 95 % interval, and the weight λ that the classifier got, from 0 to 1."""

    share: Floats
    low: Floats
    high: Floats
    trust: Floats


def estimate_shares(population: Population, sample: Sample, use_classifier: bool = True) -> Shares | None:
    """λ × the classifier's share + the sample's weighted mean of (coded - λ × predicted), for each label.

    λ makes the variance least, so a classifier that is no help is ignored. Like Wilson's, the interval
    reaches further towards one half; the less so as λ grows, since a classifier errs both ways.
    None if fewer than `FEWEST_TEXTS` coded texts lie in the population.
    """
    from scipy.special import stdtrit

    inside = sample.copies > 0
    if inside.sum() < FEWEST_TEXTS:
        return None
    coded = (sample.coded[:, None] == np.arange(len(population.predicted))).astype(np.float64)
    weights = sample.copies / sample.probability
    weights /= weights.sum()
    trust = np.zeros(coded.shape[1])
    if use_classifier:
        ours, theirs = _spread(coded, weights, sample), _spread(sample.predicted, weights, sample)
        trust = np.clip((ours * theirs).sum(axis=0) / ((theirs**2).sum(axis=0) + _TINY), 0, 1)
    errors = coded - trust * sample.predicted
    share = np.clip(trust * population.predicted + weights @ errors, 0, 1)

    # What a typical error is like is judged by texts, so that one much-copied text cannot decide it.
    by_text = inside / sample.probability
    by_text /= by_text.sum()
    deviations = errors - by_text @ errors
    undrawn = 1 - sample.probability
    one_error = np.sqrt(by_text**2 @ undrawn / inside.sum())
    variance = (_spread(errors, weights, sample) ** 2).sum(axis=0) + IMAGINED_ERRORS * one_error**2
    variance += _unseen_copies(population, sample, by_text, deviations**2)

    quantile = stdtrit(max(inside.sum() - len(np.unique(sample.stratum[inside])), 1), 0.975)
    lean = quantile**2 / 2 * undrawn[inside].mean() * one_error * (1 - 2 * share) * (1 - trust) ** 2
    reach = np.sqrt(quantile**2 * variance + lean**2)
    return Shares(share, np.clip(share + lean - reach, 0, 1), np.clip(share + lean + reach, 0, 1), trust)


def _spread(values: Floats, weights: Floats, sample: Sample) -> Floats:
    """Rows whose squares add up to the variance of the values' weighted mean, under the sample's design."""
    terms = weights[:, None] * (values - weights @ values)
    sizes = np.bincount(sample.stratum)[sample.stratum]
    sums = np.zeros((sample.stratum.max() + 1, terms.shape[1]))
    np.add.at(sums, sample.stratum, terms)
    # A stratum that skips have left one text has no spread of its own; its whole term counts.
    centred = terms - sums[sample.stratum] * ((sizes > 1) / sizes)[:, None]
    return centred * np.sqrt((1 - sample.probability) * sizes / np.maximum(sizes - 1, 1))[:, None]


def _unseen_copies(population: Population, sample: Sample, by_text: Floats, squared: Floats) -> Floats:
    """The variance from much-copied texts that nobody coded, of which the sample's own spread knows nothing.

    Each is taken to err as the coded texts do that the classifier gave, or did not give, the label.
    """
    pairs = sample.copies * (sample.copies - 1)
    given = np.maximum(population.predicted_pairs - pairs @ sample.predicted, 0)
    not_given = np.maximum(population.pairs - pairs.sum() - given, 0)
    total = np.zeros(len(given))
    for unseen, alike in ((given, sample.predicted), (not_given, 1 - sample.predicted)):
        seen = by_text @ alike
        total += unseen * np.where(seen > 0, by_text @ (alike * squared) / (seen + _TINY), 0.25)
    return total / population.posts**2
