"""tNMijF as the paper writes it, dense and slow: the oracle for the real one."""

import math

import numpy as np


def relation(corpus, counts, decay, people=True, action=True, content=True):
    """R (equations 2 to 5), pair by pair."""
    n = len(corpus)
    persons = [{corpus.authors[i].casefold(), *corpus.mentions[i]} - {""} for i in range(n)]
    parents = [{corpus.reply_to[i], corpus.retweet_of[i]} - {""} for i in range(n)]
    r = np.zeros((n, n))
    for i in range(n):
        for j in range(n):
            if people and persons[i] & persons[j]:
                gap = abs(corpus.times[i] - corpus.times[j])
                fading = 1 if math.isnan(gap) else max(math.exp(-gap / decay), 1e-300)
                r[i, j] += len(persons[i] & persons[j]) / len(persons[i] | persons[j]) * fading
            if action:
                r[i, j] += bool(
                    corpus.ids[j] in parents[i] or corpus.ids[i] in parents[j] or parents[i] & parents[j]
                )
            if content and counts[i] @ counts[j]:
                r[i, j] += counts[i] @ counts[j] / np.linalg.norm(counts[i]) / np.linalg.norm(counts[j])
    return r


def affinity(r):
    """A (equation 6)."""
    return np.where(r > 0, 1 / (1 + np.exp(-r)), 0)


def divergence(x, fitted):
    """Equation 8, summed."""
    present = x > 0
    return (x[present] * np.log(x[present] / fitted[present])).sum() - x.sum() + fitted.sum()


def ratio(x, fitted):
    return np.divide(x, fitted, out=np.zeros_like(fitted), where=x > 0)


def equation_14(a, v, w, y, alpha):
    """The numerator and the denominator of the update of W."""
    return ratio(a, w @ w.T) @ w + alpha * ratio(v, w @ y) @ y.T, w.sum(axis=0) + alpha * y.sum(axis=1)


def factorise(a, v, w, alpha, iterations):
    """W, Y and the loss after each iteration."""
    y = w.T @ v / w.sum(axis=0)[:, None]
    loss = []
    for _ in range(iterations):
        mass = w * equation_14(a, v, w, y, alpha)[0]
        # The denominator holds the column sums of the new W: s (s + α Σ y) = Σ mass.
        rest = alpha * y.sum(axis=1)
        sums = np.array([np.roots([1, b, -c]).max() for b, c in zip(rest, mass.sum(axis=0), strict=True)])
        w = mass / (sums + rest)
        y = y * (w.T @ ratio(v, w @ y)) / w.sum(axis=0)[:, None]
        loss.append(divergence(a, w @ w.T) / 2 + alpha * divergence(v, w @ y))
    return w, y, loss
