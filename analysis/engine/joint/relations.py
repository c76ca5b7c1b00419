"""The posts-by-posts matrix A of tNMijF, a span of rows at a time: whole, or as an unbiased sample."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine.corpus import Corpus
from analysis.engine.features import Features, unit_rows
from analysis.engine.joint import kernels

BUDGET = 24
"""How many neighbours a post draws in each iteration, however many posts there are."""
POWER = 0.5


class Rows(NamedTuple):
    """Some rows of a sparse matrix, as CSR."""

    bounds: NDArray[np.int64]
    columns: NDArray[np.uint32]
    values: NDArray[np.float32]


@dataclass(eq=False)
class Relations:
    """Which posts are related, held as the ties that they share rather than as pairs.

    `incidence` is posts by ties, and leaves out any tie that only one post has.
    """

    incidence: sparse.csr_array
    ties: kernels.Ties

    @classmethod
    def of(cls, corpus: Corpus, features: Features, people: bool, action: bool, content: bool) -> "Relations":
        """The relations by whichever of people, action and content are switched on."""
        nothing = sparse.csr_array((len(corpus), 0), dtype=np.float32)
        terms = unit_rows(features.counts) if content else nothing
        persons = features.people if people else nothing
        actions, has_parent = _actions(corpus) if action else (nothing, np.zeros(len(corpus), bool))
        parts = (terms, persons, actions)
        kinds = np.repeat([kernels.TERM, kernels.PERSON, kernels.ACTION], [part.shape[1] for part in parts])
        everything = sparse.hstack(parts, format="csr")
        sizes = np.bincount(everything.indices, minlength=len(kinds))
        # Largest first, so that the ties looked up most often lie together in memory.
        kept = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes > 1)]
        incidence = everything[:, kept].sorted_indices()
        lists = incidence.tocsc()
        entries = np.empty(incidence.nnz, kernels.ENTRY)
        entries["tie"], entries["value"] = incidence.indices, incidence.data
        n_people = np.diff(persons.indptr).astype(np.float32)
        ties = kernels.Ties(
            starts=incidence.indptr.astype(np.uint32),
            entries=entries,
            list_starts=lists.indptr.astype(np.uint32),
            members=lists.indices.astype(np.uint32),
            kinds=kinds[kept].astype(np.uint8),
            n_people=n_people,
            times=np.array(corpus.times, np.float64),
            own=np.sum([np.diff(terms.indptr) > 0, n_people > 0, has_parent], axis=0, dtype=np.float32),
        )
        return cls(incidence, ties)

    @property
    def is_linked(self) -> NDArray[np.bool_]:
        """Whether each post is related to another."""
        return np.diff(self.incidence.indptr) > 0

    @cached_property
    def most_entries(self) -> NDArray[np.int64]:
        """For each row of A, a bound on its entries."""
        reach = self._row_sums(self._sizes - 1) + 1
        return np.minimum(reach, len(reach)).astype(np.int64)

    def whole(self, span: slice, decay: float) -> Rows:
        """Rows of A (equation 6)."""
        room = int(self.most_entries[span].sum())
        bounds, others = kernels.all_neighbours(self.ties, span.start, span.stop, room)
        relation, _ = kernels.relate(self.ties, span.start, bounds, others, self._rates, decay)
        return Rows(bounds, others, _sigmoid(relation))

    def drawn(self, span: slice, decay: float, random: np.random.Generator) -> tuple[Rows, NDArray[Any]]:
        """A random sparse matrix whose mean is these rows of A, and how many pairs each entry stands for."""
        n_entries = int(self.ties.starts[span.stop] - self.ties.starts[span.start])
        room = (BUDGET + 2) * (span.stop - span.start) + n_entries
        offsets = random.random(n_entries)
        bounds, others = kernels.drawn_neighbours(
            self.ties, span.start, span.stop, room, self._rates, offsets
        )
        relation, expected = kernels.relate(self.ties, span.start, bounds, others, self._rates, decay)
        weights = np.reciprocal(expected, out=expected)
        return Rows(bounds, others, _sigmoid(relation) * weights), weights

    @property
    def _sizes(self) -> NDArray[np.float64]:
        """The number of posts in the tie of each entry."""
        return np.diff(self.ties.list_starts).astype(np.float64)[self.incidence.indices]

    @cached_property
    def _rates(self) -> NDArray[np.float32]:
        """The share of its tie's posts that each entry draws.

        A post's budget goes to its ties by the square root of their size, so that one large tie cannot
        crowd out the telling ones. A tie that needs less than its part is taken whole and frees the rest.
        """
        sizes = self._sizes
        claims = sizes**POWER
        per_post = np.diff(self.incidence.indptr)
        is_whole = np.zeros(len(sizes), bool)
        for _ in range(3):
            left = BUDGET - self._row_sums(sizes * is_whole)
            level = left / np.maximum(self._row_sums(claims * ~is_whole), 1e-9)
            rates = np.where(is_whole, 1, np.minimum(np.repeat(level, per_post) * claims / sizes, 1))
            is_whole = rates == 1
        return rates.astype(np.float32)

    def _row_sums(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        pattern = self.incidence
        return sparse.csr_array((values, pattern.indices, pattern.indptr), shape=pattern.shape).sum(axis=1)


def _sigmoid(relation: NDArray[np.float32]) -> NDArray[np.float32]:
    # Pairs come from shared ties, not from R > 0, so a link that has faded to nothing still weighs 0.5.
    return 1 / (1 + np.exp(-relation))


def _actions(corpus: Corpus) -> tuple[sparse.csr_array, NDArray[np.bool_]]:
    """Posts by parents, where a parent has its own column too; and which posts have a parent."""
    posts = np.arange(len(corpus), dtype=np.int32)
    nodes = np.stack([posts, corpus.parents(corpus.reply_to), corpus.parents(corpus.retweet_of)])
    present = nodes >= 0
    cells = (np.broadcast_to(posts, nodes.shape)[present], nodes[present])
    counts = sparse.csr_array((np.ones(present.sum(), np.float32), cells))
    return counts.sign(), present[1:].any(axis=0)
