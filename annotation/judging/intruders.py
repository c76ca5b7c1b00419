"""The intruder test: which post does not belong? Its questions, and how often judges find the intruder."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from statistics import fmean

import numpy as np
from django.db import transaction

from annotation.judging.models import Gold, Item, Study, StudyStory
from annotation.judging.scoring import Results
from annotation.stats.coefficients import Figure
from annotation.stats.rates import p_above, rate
from topicsite.errors import InputError

ATTENTION_CHECKS = 3
ONE_SIDED = 0.025


@dataclass
class Drawn:
    """`topics` has the number, name and posts of each that is tested, in the order of the stories."""

    posts_a_question: int
    questions_a_topic: int
    seed: int
    topics: Sequence[tuple[int, str, int]] = ()
    too_small: int = 0
    hidden: int = 0
    is_repaired: bool = False


@transaction.atomic
def create_test(study: Study, drawn: Drawn, texts: Sequence[list[int]], checks_attention: bool) -> Study:
    """`texts` has, for each of the topics, the keys of posts in random order, no two of which read alike.

    No post is used twice for its topic, so questions are independent. A topic with too few is left out.
    """
    chance, own = np.random.default_rng(drawn.seed), drawn.posts_a_question - 1
    counts = [min(drawn.questions_a_topic, len(keys) // own) for keys in texts]
    used = {key for keys, count in zip(texts, counts, strict=True) for key in keys[: count * own]}
    tested: list[StudyStory] = []
    topics, questions = [], []
    for place, (topic, count) in enumerate(zip(drawn.topics, counts, strict=True)):
        others = [at for at, keys in enumerate(texts) if keys and at != place]
        intruders: set[int] = set()
        for turn in range(count if others else 0):
            if (intruder := _intruder(chance, texts, others, used, intruders)) is not None:
                used.add(intruder)
                intruders.add(intruder)
                shown = chance.permutation([*texts[place][turn * own : (turn + 1) * own], intruder])
                questions.append((turn, chance.random(), len(tested), intruder, shown.tolist()))
        if intruders:
            tested.append(StudyStory(study=study, number=len(tested) + 1, description=f"Topic {topic[0]}"))
            topics.append(topic)
    if not questions:
        raise InputError(f"A test needs two topics, one of them with {own} different texts or more.")
    study.intruders = asdict(drawn) | {"topics": topics, "too_small": len(texts) - len(tested)}
    study.save()
    StudyStory.objects.bulk_create(tested)
    # Every topic's first question comes before any second one, so a test that stops early covers them all.
    items = [
        Item(study=study, story=tested[story], post_id=intruder, shown=shown, ranks=[1])
        for _, _, story, intruder, shown in sorted(questions)
    ]
    spare = [key for keys in texts for key in keys if key not in used]
    Item.objects.bulk_create([*items, *(_checks(items, spare, chance) if checks_attention else ())], 1000)
    return study


def _intruder(
    chance: np.random.Generator, texts: Sequence[list[int]], others: list[int], shown: set[int], own: set[int]
) -> int | None:
    """Every other topic is as likely, or judges would learn to look for the largest.

    A post that a judge meets twice is a clue, so one that is `shown` elsewhere is the last resort.
    """
    for other in chance.permutation(others):
        for barred in (shown, own):
            if free := [key for key in texts[other] if key not in barred]:
                return int(chance.choice(free))
    return None


def _checks(items: list[Item], spare: list[int], chance: np.random.Generator) -> list[Item]:
    """Each has posts that no question shows, if there are enough, and the instruction in place of one."""
    checks = []
    for item in items[-ATTENTION_CHECKS:]:
        key, size = next(key for key in item.shown if key != item.post_id), len(item.shown)
        others = spare if len(spare) >= size else [each for each in item.shown if each != key]
        shown = chance.permutation([key, *chance.permutation(others)[: size - 1]]).tolist()
        checks.append(Item(study=item.study, story=item.story, post_id=key, shown=shown, gold=Gold.ATTENTION))
    return checks


@dataclass
class Found:
    """How often the intruder was found. A question counts once, with the share of its judges who did."""

    figure: Figure
    p: float | None
    chance: float

    @property
    def is_above_chance(self) -> bool:
        return self.p is not None and self.p < ONE_SIDED and (self.figure.low or 0) > self.chance

    @property
    def verdict(self) -> str:
        if self.p is None:
            return "Not judged yet"
        return "Above chance" if self.is_above_chance else "Not told from chance"


@dataclass
class TestedTopic:
    story: StudyStory
    number: int
    name: str
    size: int
    shares: list[float]
    found: Found

    def __str__(self) -> str:
        return f"{self.number} · {self.name}" if self.name else f"Topic {self.number}"


class IntruderScores:
    def __init__(self, results: Results) -> None:
        self.results, self.study = results, results.study
        self.drawn = Drawn(**self.study.intruders or {})
        self.chance = 1 / self.drawn.posts_a_question

    @cached_property
    def topics(self) -> list[TestedTopic]:
        marks: dict[int, dict[int, list[bool]]] = defaultdict(lambda: defaultdict(list))
        for given in self.results.counted:
            marks[given.item.story_id][given.item.pk].append(given.answer in given.item.right_answers)
        found = []
        for story, topic in zip(self.results.stories.values(), self.drawn.topics, strict=True):
            shares = [fmean(each) for each in marks[story.pk].values()]
            found.append(TestedTopic(story, *topic, shares, self._found(shares, [1.0] * len(shares))))
        return found

    @property
    def judged(self) -> list[TestedTopic]:
        return [topic for topic in self.topics if topic.shares]

    @property
    def above_chance(self) -> int:
        return sum(topic.found.is_above_chance for topic in self.topics)

    @property
    def overall(self) -> Found:
        """The mean of the topics that have an answer."""
        return self._over_topics([1 for _ in self.judged])

    @property
    def by_size(self) -> Found:
        return self._over_topics([topic.size for topic in self.judged])

    def _over_topics(self, sizes: list[int]) -> Found:
        weights = [size / len(t.shares) for t, size in zip(self.judged, sizes, strict=True) for _ in t.shares]
        return self._found([share for topic in self.judged for share in topic.shares], weights)

    def _found(self, shares: list[float], weights: list[float]) -> Found:
        if (figure := rate(shares, weights)).value is None:
            return Found(figure, None, self.chance)
        worth = sum(weights) ** 2 / sum(weight**2 for weight in weights)
        return Found(figure, p_above(self.chance, figure.value, worth), self.chance)
