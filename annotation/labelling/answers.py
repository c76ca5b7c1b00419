"""The answers to one question that count today. Agreement, adjudication, gold and exports all read them.

An answer belongs to a text, a question and a coder: of several, the latest counts.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache, cached_property
from typing import NamedTuple

from annotation.labelling.models import Round, Slot, Status, Verdict, about_items_of
from annotation.labelling.pool import Done, Pool, in_batches
from annotation.labelling.scheme import Question
from topicsite.projects.models import User

Value = tuple[str, ...]
"""The ids of the chosen labels: exactly one, unless the question is multiple choice."""


class Answer(NamedTuple):
    """`item` stands for the text, as in `Pool`."""

    item: int
    coder: str
    value: Value
    as_coded: Value
    was_blind: bool
    slot: Done


class Decision(NamedTuple):
    """It `stands` for as long as the coders differ as they did when it was made."""

    value: Value
    stands: bool
    decided_by: int | None
    decided_at: datetime


class Answers:
    def __init__(self, rounds: Sequence[Round] | Pool, question: Question) -> None:
        """Questions that are read together can share a pool."""
        self.pool = rounds if isinstance(rounds, Pool) else Pool(rounds)
        self.question = question

    @cached_property
    def in_order(self) -> list[Answer]:
        merged = cache(self.question.merged)
        latest: dict[tuple[int, str], Answer] = {}
        for item, slot in self.pool.done:
            given = (slot.answers or {}).get(self.question.id)
            if given is None or slot.status != Status.LABELLED:
                continue
            answer = Answer(item, slot.coder, merged(tuple(given)), tuple(given), slot.was_blind, slot)
            if earlier := latest.get((item, slot.coder)):
                if earlier.value == answer.value:
                    continue
                # A new round starts blind, but its coder may have read the earlier round's results.
                if (
                    not earlier.was_blind
                    or (earlier.slot.unblinded_at or slot.answered_at) < slot.answered_at
                ):
                    answer = answer._replace(was_blind=False)
                del latest[item, slot.coder]
            latest[item, slot.coder] = answer
        return list(latest.values())

    @cached_property
    def by_item(self) -> dict[int, dict[str, Value]]:
        grouped: dict[int, dict[str, Value]] = defaultdict(dict)
        for answer in self.in_order:
            grouped[answer.item][answer.coder] = answer.value
        return dict(sorted(grouped.items()))

    @cached_property
    def complete(self) -> dict[int, Counter[Value]]:
        """The tally of each text that waits for no more coders, or that some round has finished."""
        worked_on = {slot.item for _, slot in self.pool.done}
        waiting = self._waiting()

        def is_complete(item: int) -> bool:
            asking = {each.item for each in self.pool.items[item]}
            return not asking & waiting or bool(asking & worked_on - waiting)

        return {item: Counter(given.values()) for item, given in self.by_item.items() if is_complete(item)}

    def _waiting(self) -> set[int]:
        """The items with a slot that was not skipped, and for which no answer has come by any way."""
        going_on = {each.pk for each in self.pool.rounds if not (each.closed_at or self.question.is_retired)}
        answered = {
            each.item: given
            for item, given in self.by_item.items()
            for each in self.pool.items[item]
            if each.round in going_on
        }
        slots = defaultdict(list)
        for items in in_batches(answered):
            for item, *slot in Slot.objects.filter(item__in=items).values_list(
                "item", "seat__coder__name", "status"
            ):
                slots[item].append(slot)
        waiting = set()
        for item, held in slots.items():
            missing = [
                coder for coder, status in held if status != Status.SKIPPED and coder not in answered[item]
            ]
            outsiders = answered[item].keys() - {coder for coder, _ in held}
            if any(missing) or len(missing) > len(outsiders):
                waiting.add(item)
        return waiting

    @cached_property
    def disputed(self) -> list[int]:
        return [item for item, tally in self.complete.items() if len(tally) > 1]

    @cached_property
    def decisions(self) -> dict[int, Decision]:
        """Each text's last decision unless it was taken back, oldest first."""
        given = Verdict.objects.filter(about_items_of(self.pool.sources), question=self.question.id)
        rows = list(
            given.order_by("pk").values_list("item__post", "value", "votes", "decided_by", "decided_at")
        )
        asked = self.pool.asking(post for post, *_ in rows)
        found: dict[int, Decision] = {}
        for post, value, votes, by, at in rows:
            if post in asked:
                item = asked[post][0].item
                found.pop(item, None)
                if value is not None:
                    found[item] = Decision(self.question.merged(value), self._differ_so(item, votes), by, at)
        return found

    def _differ_so(self, item: int, votes: Iterable[list[str]] | None) -> bool:
        today = set(self.by_item.get(item, {}).values())
        return len(today) > 1 and (votes is None or today == set(map(self.question.merged, votes)))

    @cached_property
    def verdicts(self) -> dict[int, Value]:
        return {item: decision.value for item, decision in self.decisions.items() if decision.stands}

    @cached_property
    def undecided(self) -> list[int]:
        return [item for item in self.disputed if item not in self.verdicts]

    def decide(self, values: dict[int, Value | None], user: User | None) -> None:
        """Record a decision for each of these texts. None takes the last one back."""
        votes = defaultdict(set)
        for answer in self.in_order:
            votes[answer.item].add(answer.as_coded)
        number = self.pool.rounds[0].codebook.latest.number
        Verdict.objects.bulk_create(
            Verdict(
                item_id=item,
                question=self.question.id,
                value=value,
                votes=sorted(votes[item]),
                codebook_version=number,
                decided_by=user,
            )
            for item, value in values.items()
        )

    def post_of_item(self) -> dict[int, int]:
        return {item: asked[0].post for item, asked in self.pool.items.items()}
