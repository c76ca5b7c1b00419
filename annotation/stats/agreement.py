"""Every agreement figure of one question: overall, by pair of coders, by label and over time."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from annotation.stats.coefficients import NOTHING_SHARED, Confusion, Disagreement, Figure, cohen_kappa
from annotation.stats.votes import Codes, Votes
from topicsite.errors import InputError

MAX_LABELS = 1000
MAX_PAIRED_CODERS = 20
UNUSED_LABEL = "No coder chose this label where two of them answered."


@dataclass(frozen=True)
class Pair:
    """Two coders on the items that both answered.

    `weighted_kappa` has linear weights; it and `quadratic_kappa` are None unless the question is ordinal.
    """

    first: Any
    second: Any
    agreement: float
    kappa: Figure
    weighted_kappa: Figure | None
    quadratic_kappa: Figure | None
    cells: Confusion

    @property
    def confusion(self) -> Codes:
        """At [i, j], the number of items that `first` gave label i and `second` label j."""
        return self.cells.table()


@dataclass(frozen=True)
class Agreement:
    """The figures over the `items` that two or more `coders` answered.

    `cohen_kappa` is defined for exactly two coders, and `weighted_kappa` for two on an ordinal question.
    `pairs` covers the `MAX_PAIRED_CODERS` busiest coders; the other figures cover all.
    """

    items: int
    coders: list[Any]
    labels: Sequence[Any]
    agreement: Figure
    cohen_kappa: Figure
    weighted_kappa: Figure
    fleiss_kappa: Figure
    krippendorff_alpha: Figure
    pairs: list[Pair]

    @property
    def kappa(self) -> Figure:
        """Cohen's kappa for two coders, Fleiss' for more."""
        return self.cohen_kappa if len(self.coders) <= 2 else self.fleiss_kappa

    @property
    def kappa_name(self) -> str:
        return "Cohen's kappa" if len(self.coders) <= 2 else "Fleiss' kappa"


@dataclass(frozen=True)
class Stretch:
    """Items `start` to `end` of a round, counted from 1: their own figures, and kappa up to `end`."""

    start: int
    end: int
    agreement: Figure
    kappa: Figure
    kappa_so_far: Figure


def measure(votes: Votes, ordinal: bool = False) -> Agreement:
    """Agreement on a single-choice question, or an ordinal one whose labels are in order.

    >>> rows = [(1, "a", "x"), (1, "b", "x"), (2, "a", "y"), (2, "b", "y")]
    >>> measure(Votes.from_rows(rows)).cohen_kappa.value
    1.0
    """
    if ordinal:
        _check_labels(votes)
    shared = votes.shared()
    coders = _busiest_first(shared)
    pairs = _pairs(shared, sorted(coders[:MAX_PAIRED_CODERS]), ordinal)
    spread = Disagreement(shared)
    if len(coders) == 2:
        cohen = pairs[0].kappa
        weighted = pairs[0].weighted_kappa or Figure(None, spread.n, reason="The labels have no order.")
    else:
        too_many = f"Cohen's kappa compares two coders, and there are {len(coders):,}."
        cohen = weighted = Figure(None, spread.n, reason=too_many if coders else NOTHING_SHARED)
    return Agreement(
        items=spread.n,
        coders=[votes.coders[coder] for coder in sorted(coders)],
        labels=votes.labels,
        agreement=spread.observed_agreement(),
        cohen_kappa=cohen,
        weighted_kappa=weighted,
        fleiss_kappa=spread.fleiss_kappa(),
        krippendorff_alpha=spread.krippendorff_alpha(ordinal),
        pairs=pairs,
    )


def per_label(votes: Votes) -> dict[Any, Figure]:
    """Kappa of each label against all the others: Cohen's for two coders, Fleiss' for more."""
    _check_labels(votes)
    return _per_choice(votes, {label: [position] for position, label in enumerate(votes.labels)})


def choice_sets(rows: Iterable[tuple[Any, Any, Collection[Any]]]) -> Votes:
    """Votes on a multiple-choice question from (item, coder, ticked labels); each set is one label."""
    return Votes.from_rows((item, coder, frozenset(ticked)) for item, coder, ticked in rows)


def per_choice(votes: Votes, labels: Sequence[Any]) -> dict[Any, Figure]:
    """Kappa of ticking each of `labels` or not, from the votes of `choice_sets`."""
    holding = {label: [i for i, ticked in enumerate(votes.labels) if label in ticked] for label in labels}
    return _per_choice(votes, holding)


def over_time(votes: Votes, stretches: int = 12, least: int = 20) -> list[Stretch]:
    """Agreement in up to `stretches` equal parts of `least` items or more, as their last answers came in."""
    shared = votes.shared()
    last = np.full(len(votes.items), -1)
    np.maximum.at(last, shared.item, np.arange(len(shared.item)))
    finished = np.sort(last[last >= 0])
    if len(finished) == 0:
        return []
    turn = np.searchsorted(finished, last[shared.item])
    coders = _busiest_first(shared)
    edges = np.linspace(0, len(finished), min(stretches, max(len(finished) // least, 1)) + 1).astype(int)
    found = []
    for start, end in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True):
        part = shared.where((turn >= start) & (turn < end))
        so_far = _kappa(shared.where(turn < end), coders)
        found.append(
            Stretch(start + 1, end, Disagreement(part).observed_agreement(), _kappa(part, coders), so_far)
        )
    return found


def _check_labels(votes: Votes) -> None:
    if len(votes.labels) > MAX_LABELS:
        raise InputError(
            f"There are {len(votes.labels):,} different labels, and the limit is {MAX_LABELS:,}. "
            "Is the label column free text?"
        )


def _per_choice(votes: Votes, holding: dict[Any, list[int]]) -> dict[Any, Figure]:
    shared = votes.shared()
    coders = _busiest_first(shared)
    if not coders:
        return dict.fromkeys(holding, Figure(None, reason=NOTHING_SHARED))
    totals = np.bincount(shared.label, minlength=len(votes.labels))
    spread = _pairs(shared, coders, ordinal=False)[0].cells if len(coders) == 2 else Disagreement(shared)
    compared = int(np.count_nonzero(shared.per_item()))
    figures = {}
    for label, positions in holding.items():
        chosen = np.isin(np.arange(len(totals)), positions)
        if not totals[chosen].any():
            figures[label] = Figure(None, compared, reason=UNUSED_LABEL)
        elif isinstance(spread, Confusion):
            figures[label] = cohen_kappa(spread.of_choice(chosen))
        else:
            figures[label] = spread.fleiss_kappa_of(chosen)
    return figures


def _kappa(shared: Votes, coders: list[int]) -> Figure:
    if len(coders) == 2:
        return _pairs(shared, coders, ordinal=False)[0].kappa
    return Disagreement(shared).fleiss_kappa()


def _busiest_first(votes: Votes) -> list[int]:
    counts = np.bincount(votes.coder)
    return np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()


def _answers(votes: Votes, coders: list[int]) -> Any:
    """A row of labels for each of `coders`, a column an item, and -1 for no answer."""
    row = np.full(len(votes.coders), len(coders))
    row[coders] = np.arange(len(coders))
    answers = np.full((len(coders) + 1, len(votes.items)), -1, dtype=np.int32)
    answers[row[votes.coder], votes.item] = votes.label
    return answers[:-1]


def _pairs(votes: Votes, coders: list[int], ordinal: bool) -> list[Pair]:
    answers = _answers(votes, coders)
    pairs = []
    for i, first in enumerate(coders):
        answered = np.flatnonzero(answers[i] >= 0)
        mine = answers[i, answered]
        for j in range(i + 1, len(coders)):
            theirs = answers[j, answered]
            both = theirs >= 0
            if not both.any():
                continue
            table = Confusion.of(mine[both], theirs[both], len(votes.labels))
            pairs.append(
                Pair(
                    first=votes.coders[first],
                    second=votes.coders[coders[j]],
                    agreement=float((mine == theirs).sum() / both.sum()),
                    kappa=cohen_kappa(table),
                    weighted_kappa=cohen_kappa(table, "linear") if ordinal else None,
                    quadratic_kappa=cohen_kappa(table, "quadratic") if ordinal else None,
                    cells=table,
                )
            )
    return pairs
