"""What a run's edits make of its topics. Nothing else is stored, so an edit is undone by leaving it out."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from analysis.engine.result import Trust
from analysis.runs.models import Edit, Run


@dataclass
class TopicState:
    """`weight` is about its size, and `drift` counts the posts moved in or out since its terms were found."""

    number: int
    terms: list[tuple[str, float]]
    phrases: list[str]
    theme: int
    name: str = ""
    trust: Trust | None = None
    is_emerging: bool = False
    is_hidden: bool = False
    weight: int = 0
    drift: int = 0

    def absorb(self, others: list["TopicState"]) -> None:
        """Each has a say in the terms in proportion to its posts."""
        members = sorted([self, *others], key=lambda each: -each.weight)
        weights: Counter[str] = Counter()
        for member in (self, *others):
            weights.update({word: part * max(member.weight, 1) for word, part in shares_of(member.terms)})
        self.terms, self.phrases = [*weights.most_common()], in_turn(each.phrases for each in members)
        self.weight, self.drift = sum(each.weight for each in members), sum(each.drift for each in members)
        self.is_hidden = all(each.is_hidden for each in members)
        self.is_emerging = all(each.is_emerging for each in members)
        self.trust = None


def shares_of(terms: Sequence[tuple[str, float]]) -> list[tuple[str, float]]:
    total = sum(weight for _, weight in terms) or 1
    return [(word, weight / total) for word, weight in terms]


def in_turn(ranked: Iterable[Sequence[str]]) -> list[str]:
    """Three phrases for a group: the first of each member, then the second of each."""
    return list(dict.fromkeys(phrase for rank in zip_longest(*ranked) for phrase in rank if phrase))[:3]


def replayed(run: Run, edits: Iterable[Edit]) -> dict[int, TopicState]:
    """Every topic by its number, with those that were merged away as they were then.

    In a run with no themes each topic starts in one of its own.
    """
    states = {
        row.number: TopicState(
            row.number, row.terms, row.phrases, row.number if row.theme is None else row.theme,
            row.name, row.trust, row.is_emerging, weight=row.size,
        )
        for row in run.topics.all()
    }  # fmt: skip
    for edit in edits:
        states |= {number: TopicState(number, [], [], 0) for number in edit.part("made")}
        for source, target, count in edit.part("moved"):
            for number, change in ((source, -count), (target, count)):
                if state := states.get(number):
                    state.weight, state.drift = state.weight + change, state.drift + count
        if merged := [states[number] for number in edit.part("merged") if number in states]:
            merged[0].absorb(merged[1:])
        for number, terms, phrases in edit.part("described"):
            if state := states.get(number):
                state.terms, state.phrases, state.drift, state.trust = terms, phrases, 0, None
        for part, field in (("names", "name"), ("themes", "theme"), ("hidden", "is_hidden")):
            for number, value in edit.part(part):
                if number in states:
                    setattr(states[number], field, value)
    return states
