"""The answers to one question that count today. Agreement, adjudication, gold and exports all read them.

An answer belongs to a text, a question and a coder: of several, the latest counts.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache, cached_property
from typing import NamedTuple

from annotation.labelling.models import Round, Slot, Status, Verdict, about_items_of
from annotation.labelling.pool import Change, Done, Pool, in_batches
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
    """It `stands` until the coders first cease to differ as they did when it was made."""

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
        for item, slot, given in self._given():
            answer = Answer(item, slot.coder, merged(given), given, slot.was_blind, slot)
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

    def _given(self) -> list[tuple[int, Done, Value]]:
        """Every answer, oldest first, with its text's item.

        A slot has the time of its last save, which may have been for another question. Where that could
        decide between a coder's answers, the history gives the answer's own time.
        """
        given = [
            (item, slot, tuple(slot.answers[self.question.id]))
            for item, slot in self.pool.done
            if slot.status == Status.LABELLED and slot.answers and self.question.id in slot.answers
        ]
        if len(self.pool.sources) < 2:
            return given
        times = Counter((item, slot.coder) for item, slot, _ in given)
        unsure = {
            item for item, slot, _ in given if times[item, slot.coder] > 1 and len(slot.answers or ()) > 1
        }
        changes = self.pool.changes(unsure, self.question.id).values()
        given_at = {(change.item, change.coder): change.at for each in changes for change in each}
        for place, (item, slot, value) in enumerate(given):
            if at := given_at.get((slot.item, slot.coder)):
                given[place] = item, slot._replace(answered_at=at), value
        return sorted(given, key=lambda each: each[1].answered_at)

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
        last: dict[int, tuple[list[str], list[list[str]] | None, int | None, datetime]] = {}
        for post, value, votes, by, at in rows:
            if post in asked:
                item = asked[post][0].item
                last.pop(item, None)
                if value is not None:
                    last[item] = value, votes, by, at
        worked_on_since = {
            item for item, slot in self.pool.done if item in last and slot.answered_at > last[item][-1]
        }
        changes = self.pool.changes(worked_on_since, self.question.id)
        found = {}
        for item, (value, votes, decider, at) in last.items():
            states = [set(self.by_item.get(item, {}).values()), *self._votes_after(at, changes.get(item, []))]
            stands = all(self._differ_so(state, votes) for state in states)
            found[item] = Decision(self.question.merged(value), stands, decider, at)
        return found

    def _votes_after(self, moment: datetime, changes: list[Change]) -> Iterator[set[Value]]:
        """A text's different answers, as each one that was given after that moment left them."""
        latest = {}
        for change in changes:
            if change.value is not None:
                latest[change.coder] = self.question.merged(change.value)
                if change.at > moment:
                    yield set(latest.values())

    def _differ_so(self, given: set[Value], votes: Iterable[list[str]] | None) -> bool:
        return len(given) > 1 and (votes is None or given == set(map(self.question.merged, votes)))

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
