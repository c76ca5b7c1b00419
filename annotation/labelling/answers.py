"""The current answers to one question in some rounds, which agreement, adjudication and gold all read."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

from django.db.models import Exists, OuterRef

from annotation.labelling.models import Round, Slot, Status, Verdict, about_items_of
from annotation.labelling.scheme import Question

Value = tuple[str, ...]
"""The ids of the chosen labels: exactly one, unless the question is multiple choice."""


class Answer(NamedTuple):
    item: int
    coder: str
    value: Value
    as_coded: Value
    was_blind: bool


class Answers:
    def __init__(self, rounds: Sequence[Round], question: Question) -> None:
        self.rounds, self.question = rounds, question
        self._labelled = Slot.objects.labelled(rounds)

    @cached_property
    def in_order(self) -> list[Answer]:
        rows = self._labelled.order_by("answered_at", "pk")
        merged = cache(self.question.merged)
        return [
            Answer(item, coder, merged(tuple(given)), tuple(given), was_blind)
            for item, coder, answers, was_blind in rows.values_list(
                "item", "seat__rater__name", "answers", "was_blind"
            )
            if answers and (given := answers.get(self.question.id)) is not None
        ]

    @cached_property
    def by_item(self) -> dict[int, dict[str, Value]]:
        grouped: dict[int, dict[str, Value]] = defaultdict(dict)
        for answer in self.in_order:
            grouped[answer.item][answer.coder] = answer.value
        return dict(sorted(grouped.items()))

    @cached_property
    def complete(self) -> dict[int, Counter[Value]]:
        """The tally of each item that waits for no more coders."""
        waits = Exists(Slot.objects.filter(item=OuterRef("item"), status=Status.OPEN))
        begun = Slot.objects.labelled([each for each in self.rounds if not each.closed_at])
        unfinished = set(begun.filter(waits).values_list("item", flat=True))
        return {
            item: Counter(given.values()) for item, given in self.by_item.items() if item not in unfinished
        }

    @cached_property
    def disputed(self) -> list[int]:
        return [item for item, tally in self.complete.items() if len(tally) > 1]

    @cached_property
    def verdicts(self) -> dict[int, Value]:
        given = Verdict.objects.filter(about_items_of(self.rounds), question=self.question.id).order_by("pk")
        latest = dict(given.values_list("item", "value"))
        return {item: self.question.merged(value) for item, value in latest.items() if value is not None}

    @cached_property
    def undecided(self) -> list[int]:
        return [item for item in self.disputed if item not in self.verdicts]

    def post_of_item(self) -> dict[int, int]:
        return dict(self._labelled.values_list("item", "item__post"))
