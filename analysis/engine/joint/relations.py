"""The posts-by-posts matrix A of tNMijF, a span of rows at a time: whole, or as an unbiased sample."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine.corpus import Corpus
from analysis.engine.features import Features, unit_rows
from analysis.engine.joint import kernels

BUDGET = 24
"""How many neighbours a post has in one draw, however many posts there are."""
DRAWS = 8
"""How many draws the iterations take turns with. With only one, the fit finds topics in its noise."""


class Rows(NamedTuple):
    """Some rows of a sparse matrix, as CSR."""

    bounds: NDArray[np.int64]
    columns: NDArray[np.uint32]
    values: NDArray[np.float32]


class Part(NamedTuple):
    """A span of rows of A.

    Attributes
    ----------
    draws : the rows themselves, or several random sparse matrices whose mean they are.
    entries : how many entries the rows have.
    constant : Σ a log a - a over those entries, the part of the divergence that no W changes.
    """

    draws: list[Rows]
    entries: float
    constant: float


@dataclass(eq=False)
class Relations:
    """Which posts are related, held as the ties that they share rather than as pairs.

    Attributes
    ----------
    incidence : posts by ties, less any tie that only one post has.
    ties : the same, laid out for the kernels.
    rates : for each entry of `incidence`, the chance that a draw holds a given post of that tie.
    most_entries : for each row of A, a bound on its entries.
    """

    incidence: sparse.csr_array
    ties: kernels.Ties
    rates: NDArray[np.float32]
    most_entries: NDArray[np.int64]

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
        reach = (incidence != 0) @ (sizes[kept] - 1) + 1
        return cls(incidence, ties, _rates(incidence, sizes[kept]), np.minimum(reach, len(corpus)))

    @property
    def is_linked(self) -> NDArray[np.bool_]:
        """Whether each post is related to another."""
        return np.diff(self.incidence.indptr) > 0

    def whole(self, span: slice, decay: float) -> Part:
        """Rows of A (equation 6)."""
        room = int(self.most_entries[span].sum())
        bounds, others = kernels.all_neighbours(self.ties, span.start, span.stop, room)
        values = _sigmoid(kernels.relate(self.ties, span.start, bounds, others, self.rates, decay)[0])
        return Part([Rows(bounds, others, values)], len(values), total(values * (np.log(values) - 1)))

    def sampled(self, span: slice, decay: float, seed: int) -> Part:
        """Unbiased estimates of the same. A drawn pair is weighted by how rarely it is drawn."""
        random = np.random.default_rng([seed, span.start])
        n_entries = int(self.ties.starts[span.stop] - self.ties.starts[span.start])
        room = (BUDGET + 2) * (span.stop - span.start) + n_entries
        draws, entries, constant = [], 0.0, 0.0
        for _ in range(DRAWS):
            offsets = random.random(n_entries)
            bounds, others = kernels.drawn_neighbours(
                self.ties, span.start, span.stop, room, self.rates, offsets
            )
            relation, expected = kernels.relate(self.ties, span.start, bounds, others, self.rates, decay)
            values = _sigmoid(relation)
            draws.append(Rows(bounds, others, values / expected))
            entries += total(1 / expected)
            constant += total(draws[-1].values * (np.log(values) - 1))
        return Part(draws, entries / DRAWS, constant / DRAWS)


def total(values: NDArray[np.floating]) -> float:
    """A sum in double precision."""
    return float(values.sum(dtype=np.float64))


def _rates(incidence: sparse.csr_array, tie_sizes: NDArray[np.int64]) -> NDArray[np.float32]:
    """For each of a post's ties, the share of the tie's posts that it draws.

    A post's budget goes to its ties by the square root of their size, so that one large tie cannot crowd
    out the telling ones. A tie that needs less than its part is taken whole and frees the rest.
    """

    def by_post(values: NDArray[np.float32]) -> NDArray[np.float32]:
        return sparse.csr_array((values, incidence.indices, incidence.indptr), incidence.shape).sum(axis=1)

    sizes = tie_sizes.astype(np.float32)[incidence.indices]
    claims = np.sqrt(sizes)
    rates = np.zeros_like(sizes)
    for _ in range(3):
        is_whole = rates == 1
        level = (BUDGET - by_post(sizes * is_whole)) / np.maximum(by_post(claims * ~is_whole), 1e-9)
        rates = np.maximum(rates, np.minimum(np.repeat(level, np.diff(incidence.indptr)) / claims, 1))
    return rates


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
    return counts.sign(), present[1] | present[2]
