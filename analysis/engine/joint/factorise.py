"""Minimise ½ D(A ‖ WWᵀ) + α D(V ‖ WY), where D is the generalised Kullback-Leibler divergence."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine.joint.kernels import pull
from analysis.engine.joint.relations import Part, Rows, total
from analysis.engine.joint.vectors import padded

# A weight of 0 could never grow again, and products of smaller weights would underflow.
_FLOOR = np.float32(1e-12)
_AVERAGED_SHARE = 0.3


class Factorisation:
    """W (posts by topics) and Y (topics by terms), and their updates.

    Work is cut into spans of rows that depend on the data alone, and sums over spans are taken in order,
    so the number of threads changes nothing.

    Parameters
    ----------
    rows_of_a : gives a span of A, whole or as several draws.
    terms : V.
    weights : the W to start from. Y starts as each topic's mean row of V.

    Attributes
    ----------
    density : the share of the entries of A that are not 0.
    """

    def __init__(
        self,
        rows_of_a: Callable[[slice], Part],
        terms: sparse.csr_array,
        alpha: float,
        weights: NDArray[np.floating],
        pool: Executor,
    ) -> None:
        self._alpha, self._pool = alpha, pool
        self._k = weights.shape[1]
        self._floor = padded(np.full((1, self._k), _FLOOR))
        self._w = np.maximum(padded(weights), self._floor)
        self._w_sums = self._w.sum(axis=0, dtype=np.float64)
        self._y = np.maximum(terms.T @ self._w * _inverse(self._w_sums), self._floor)
        self._mass = np.zeros_like(self._w)

        self._spans = _spans(np.ones(terms.shape[0]), most=4096)
        self._by_post = [_rows(terms, span) for span in self._spans]
        transposed = terms.T.tocsr()
        self._term_spans = _spans(np.diff(transposed.indptr), most=65536)
        self._by_term = [_rows(transposed, span) for span in self._term_spans]
        parts = list(pool.map(rows_of_a, self._spans))
        self._related = [part.draws for part in parts]
        self.density = min(sum(part.entries for part in parts) / len(self._w) ** 2, 1.0)
        self._constant = sum(part.constant for part in parts) / 2
        self._constant += alpha * total(terms.data * (np.log(terms.data) - 1))

    @property
    def post_weights(self) -> NDArray[np.float32]:
        """W"""
        return self._w[:, : self._k]

    @property
    def term_weights(self) -> NDArray[np.float32]:
        """Y"""
        return self._y[:, : self._k].T

    def iterate(self, iterations: int) -> Iterator[float]:
        """Update W and then Y, so many times, and yield the loss after each."""
        _, totals = self._expect(0, 1.0)
        for done in range(1, iterations + 1):
            self._update_posts(totals)
            self._update_terms()
            # Late draws are averaged, so that their noise dies down instead of choosing a post's topic.
            late = done - (1 - _AVERAGED_SHARE) * iterations if len(self._related[0]) > 1 else 0
            loss, totals = self._expect(done, 1 / (1 + 0.7 * max(late, 0)))
            yield loss

    def _expect(self, draw: int, step: float) -> tuple[float, NDArray[np.float64]]:
        """Share out A and V among the topics (the numerator of equation 13); give the loss and the totals."""

        def work(index: int) -> tuple[float, NDArray[np.float64]]:
            own, mass = self._w[self._spans[index]], self._mass[self._spans[index]]
            draws = self._related[index]
            related, terms = draws[draw % len(draws)], self._by_post[index]
            pulls, fitted_a = pull(*related, own, self._w)
            by_terms, fitted_v = pull(*terms, own, self._y)
            pulls += np.float32(self._alpha) * by_terms
            pulls *= own
            mass[:] = pulls if step == 1 else (1 - step) * mass + step * pulls
            fit = total(related.values * np.log(fitted_a)) / 2
            fit += self._alpha * total(terms.values * np.log(fitted_v))
            return fit, mass.sum(axis=0, dtype=np.float64)

        fits, totals = zip(*self._pool.map(work, range(len(self._spans))), strict=True)
        modelled = self._w_sums * (self._w_sums / 2 + self._alpha * self._y.sum(axis=0, dtype=np.float64))
        return float(self._constant - sum(fits) + modelled.sum()), np.sum(totals, axis=0)

    def _update_posts(self, totals: NDArray[np.float64]) -> None:
        """Equation 14, with the column sums of the new W in its denominator, which keeps the loss falling.

        A column's sum s then solves s (s + α Σ y) = its total, a quadratic that gives the denominator.
        """
        half = self._alpha * self._y.sum(axis=0, dtype=np.float64) / 2
        scale = _inverse(half + np.sqrt(half**2 + totals))

        def work(span: slice) -> NDArray[np.float64]:
            return np.maximum(self._mass[span] * scale, self._floor, out=self._w[span]).sum(0, np.float64)

        self._w_sums = np.sum(list(self._pool.map(work, self._spans)), axis=0)

    def _update_terms(self) -> None:
        """Y ← Y ∘ (Wᵀ (V ⊘ WY)) ⊘ (Wᵀ 1), which is what equation 15 means."""
        scale = _inverse(self._w_sums)

        def work(span: slice, rows: Rows) -> None:
            own = self._y[span]
            np.maximum(pull(*rows, own, self._w)[0] * own * scale, self._floor, out=own)

        list(self._pool.map(work, self._term_spans, self._by_term))


def _spans(costs: NDArray[np.number], most: int) -> list[slice]:
    """Cut rows into spans of about equal cost: at most `most` each, and several where that is worth it."""
    ends = np.cumsum(costs)
    size = np.clip(ends[-1] / 8, most / 8, most)
    cuts = np.unique([0, *np.searchsorted(ends, np.arange(size, ends[-1], size), side="right"), len(costs)])
    return [slice(start, stop) for start, stop in pairwise(cuts.tolist())]


def _rows(matrix: sparse.csr_array, span: slice) -> Rows:
    bounds = matrix.indptr[span.start : span.stop + 1].astype(np.int64)
    entries = slice(bounds[0], bounds[-1])
    return Rows(bounds - bounds[0], matrix.indices[entries].astype(np.uint32), matrix.data[entries])


def _inverse(sums: NDArray[np.float64]) -> NDArray[np.float32]:
    return np.divide(1, sums, out=np.zeros_like(sums), where=sums > 0).astype(np.float32)
