"""Minimise ½ D(A ‖ WWᵀ) + α D(V ‖ WY), where D is the generalised Kullback-Leibler divergence."""

from collections.abc import Iterator
from concurrent.futures import Executor
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine.joint.kernels import pull
from analysis.engine.joint.relations import Relations, Rows
from analysis.engine.joint.vectors import padded

# A weight of 0 could never grow again, and products of smaller weights would underflow.
_FLOOR = np.float32(1e-12)
AVG = 0.25


class Factorisation:
    """W (posts by topics) and Y (topics by terms), and their updates.

    Work is cut into spans of rows that depend on the data alone, and sums over spans are taken in order,
    so the number of threads changes nothing.

    Parameters
    ----------
    relations, decay : give A.
    terms : V.
    weights : the W to start from. Y starts as each topic's mean row of V.
    seed : draws a fresh sample of A in each iteration; None uses all of A.
    """

    def __init__(
        self,
        relations: Relations,
        decay: float,
        terms: sparse.csr_array,
        alpha: float,
        weights: NDArray[np.floating],
        seed: int | None,
        pool: Executor,
    ) -> None:
        self._relations, self._decay, self._alpha, self._seed, self._pool = (
            relations,
            decay,
            alpha,
            seed,
            pool,
        )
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
        if seed is None:
            self._stored = list(pool.map(lambda span: relations.whole(span, decay), self._spans))
        entries, own_part = np.sum(list(pool.map(self._survey, range(len(self._spans)))), axis=0)
        self.density = min(float(entries) / len(self._w) ** 2, 1.0)
        self._constant = own_part / 2 + alpha * _dot(terms.data, np.log(terms.data) - 1)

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
            # Late samples are averaged, so that their noise dies down instead of choosing a post's topic.
            step = 1.0 if self._seed is None else 1 / max(1, 1 + (done - (1 - AVG) * iterations) * 0.7)
            loss, totals = self._expect(done, step)
            yield loss

    def _related(self, index: int, draw: int) -> tuple[Rows, NDArray[np.float32] | None]:
        if self._seed is None:
            return self._stored[index], None
        random = np.random.default_rng([self._seed, draw, index])
        return self._relations.drawn(self._spans[index], self._decay, random)

    def _survey(self, index: int) -> tuple[float, float]:
        """A span's number of entries in A, and its part of the divergence that no W changes."""
        rows, weights = self._related(index, 0)
        if weights is None:
            return len(rows.values), _dot(rows.values, np.log(rows.values) - 1)
        return weights.sum(dtype=np.float64), _dot(rows.values, np.log(rows.values / weights) - 1)

    def _expect(self, draw: int, step: float) -> tuple[float, NDArray[np.float64]]:
        """Share out A and V among the topics (the numerator of equation 13); give the loss and the totals."""

        def work(index: int) -> tuple[float, NDArray[np.float64]]:
            own, mass = self._w[self._spans[index]], self._mass[self._spans[index]]
            related, terms = self._related(index, draw)[0], self._by_post[index]
            pulls, fitted_a = pull(*related, own, self._w)
            by_terms, fitted_v = pull(*terms, own, self._y)
            pulls += np.float32(self._alpha) * by_terms
            pulls *= own
            mass[:] = pulls if step == 1 else (1 - step) * mass + step * pulls
            fit = _dot(related.values, np.log(fitted_a)) / 2 + self._alpha * _dot(
                terms.values, np.log(fitted_v)
            )
            return fit, mass.sum(axis=0, dtype=np.float64)

        fits, totals = zip(*self._pool.map(work, range(len(self._spans))), strict=True)
        modelled = self._w_sums * (self._w_sums / 2 + self._alpha * self._y.sum(axis=0, dtype=np.float64))
        return float(self._constant - sum(fits) + modelled.sum()), np.sum(totals, axis=0)

    def _update_posts(self, totals: NDArray[np.float64]) -> None:
        """Equation 14, with the column sums of the new W in its denominator, which keeps the loss falling.

        A column's sum s then satisfies s (s + α Σ y) = its total, so the denominator is that quadratic's root.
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


def _dot(left: NDArray[np.float32], right: NDArray[np.float32]) -> float:
    return float((left * right).sum(dtype=np.float64))


def _inverse(sums: NDArray[np.float64]) -> NDArray[np.float32]:
    return np.divide(1, sums, out=np.zeros_like(sums), where=sums > 0).astype(np.float32)
