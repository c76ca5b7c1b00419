"""Who gave which label to which item, as arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from topicsite.errors import InputError

Codes = NDArray[np.int64]


@dataclass(frozen=True)
class Votes:
    """Answers to one question in the order they were given, at most one for each item and coder.

    Attributes
    ----------
    item, coder, label : (n_votes,) positions in `items`, `coders` and `labels`.
    items, coders, labels : their names. For an ordinal question, `labels` runs from lowest to highest.
    repeats : how many later answers of a coder to the same item were left out.
    """

    item: Codes
    coder: Codes
    label: Codes
    items: Sequence[Any]
    coders: Sequence[Any]
    labels: Sequence[Any]
    repeats: int = 0

    @classmethod
    def from_rows(cls, rows: Iterable[Sequence[Any]], labels: Sequence[Any] | None = None) -> Self:
        """Build from (item, coder, label) rows. `labels` fixes the order, and may name unused ones."""
        items: dict[Any, int] = {}
        coders: dict[Any, int] = {}
        known = {label: position for position, label in enumerate(labels or ())}
        codes = [
            (
                items.setdefault(item, len(items)),
                coders.setdefault(coder, len(coders)),
                known.setdefault(label, len(known)),
            )
            for item, coder, label in rows
        ]
        if labels is not None and len(known) > len(labels):
            raise InputError(f"The label “{list(known)[len(labels)]}” is not among the question's labels.")
        item, coder, label = np.array(codes, dtype=np.int64).reshape(-1, 3).T
        return cls(item, coder, label, list(items), list(coders), list(known)).first_answers()

    def first_answers(self) -> Self:
        """Keep the first of a coder's answers to each item."""
        keys = self.item * len(self.coders) + self.coder
        if np.diff(np.sort(keys)).all():
            return self
        first = np.sort(np.unique(keys, return_index=True)[1])
        return replace(self.where(first), repeats=self.repeats + len(keys) - len(first))

    def where(self, chosen: NDArray[Any]) -> Self:
        """The votes that a mask or a list of positions picks. Names keep their positions."""
        return replace(self, item=self.item[chosen], coder=self.coder[chosen], label=self.label[chosen])

    def relabelled(self, positions: Sequence[int], labels: Sequence[Any]) -> Self:
        """The same votes with label i now at `positions[i]` of `labels`: a merge or a new order."""
        return replace(self, label=np.array(positions, dtype=np.int64)[self.label], labels=labels)

    def per_item(self) -> Codes:
        return np.bincount(self.item, minlength=len(self.items))

    def shared(self) -> Self:
        """The votes on items that two or more coders answered."""
        compared = self.per_item()[self.item] > 1
        return self if compared.all() else self.where(compared)

    def tally(self) -> tuple[Codes, Codes, Codes]:
        """Item, label and number of votes for each pair of them that occurs, ordered by item."""
        width = max(len(self.labels), 1)
        keys, counts = np.unique(self.item * width + self.label, return_counts=True)
        return keys // width, keys % width, counts
