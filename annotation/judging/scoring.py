"""A study's stored answers, and the scores that follow from them."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.db.models import Count, F, Q

from annotation.datasets.models import Dataset
from annotation.judging.models import Item, Judge, Judgment, Study, StudyStory
from annotation.stats.study import StudyScores, score_study
from annotation.stats.verdicts import Method

METHODS: dict[Method, str] = {"majority": "Majority", "dawid-skene": "Dawid-Skene"}
COUNTED, GOLD, REJECTED, SPARE, LATE = "counted", "gold question", "rejected", "spare", "after closing"


@dataclass
class GivenAnswer:
    """One answer. Its `standing` says whether it counts towards the scores, or why not."""

    item: Item
    judge: Judge
    task: int
    answer: str
    at: datetime
    seconds: float | None
    standing: str


class Results:
    """Stories go by their numbers, posts by their source ids and systems by their names."""

    def __init__(self, study: Study, method: Method = "majority") -> None:
        self.study, self.method = study, method

    @cached_property
    def stories(self) -> dict[int, StudyStory]:
        return {story.number: story for story in self.study.stories.all()}

    @cached_property
    def items(self) -> list[Item]:
        return list(self.study.items.with_post_ids().prefetch_related("story").order_by("pk"))

    @cached_property
    def pool(self) -> list[Item]:
        return [item for item in self.items if not item.gold]

    @cached_property
    def answers(self) -> list[GivenAnswer]:
        """Oldest first. A post's first accepted answers count; any beyond its judges are kept as spares."""
        rows = list(
            Judgment.objects.filter(item__study=self.study)
            .given()
            .values_list(
                "item", "judge", "task", "answer", "task__submitted_at", "task__seconds", "task__withdrawn_by"
            )
        )
        # Read after the answers, so that they hold whatever an answer refers to.
        judges = self.study.judges.select_related("user").in_bulk()
        items = {item.pk: item for item in self.items}
        counts: Counter[int] = Counter()
        given = []
        for item, judge, task, answer, at, seconds, withdrawn_by in rows:
            if item not in items or at is None:
                continue
            if judges[judge].rejected_at or withdrawn_by:
                standing = REJECTED
            elif items[item].gold:
                standing = GOLD
            elif self.study.closed_at and at > self.study.closed_at:
                standing = LATE
            else:
                counts[item] += 1
                standing = COUNTED if counts[item] <= self.study.judges_per_post else SPARE
            given.append(GivenAnswer(items[item], judges[judge], task, answer, at, seconds, standing))
        return given

    @cached_property
    def counted(self) -> list[GivenAnswer]:
        return [given for given in self.answers if given.standing == COUNTED]

    @cached_property
    def lists(self) -> dict[int, dict[str, list[Item]]]:
        """Each story's list from each system, best first."""
        pools: dict[int, list[Item]] = {number: [] for number in self.stories}
        for item in self.pool:
            pools[item.story.number].append(item)
        return {
            number: {name: _ranked(pool, place) for place, name in enumerate(self.study.system_names)}
            for number, pool in pools.items()
        }

    @cached_property
    def rankings(self) -> dict[int, dict[str, list[str]]]:
        return {
            number: {name: [item.post.source_id for item in items] for name, items in lists.items()}
            for number, lists in self.lists.items()
        }

    @cached_property
    def scores(self) -> StudyScores:
        judgments = (
            (given.item.story.number, given.item.post.source_id, given.judge.pk, given.answer)
            for given in self.counted
        )
        is_closed = self.study.closed_at is not None
        return score_study(self.rankings, judgments, self.study.judges_per_post, self.method, is_closed)

    @property
    def decided_by_fewer(self) -> int:
        """How many posts of the scored stories the closing of the study left short of their judges."""
        verdicts = self.scores.verdicts
        answers = [
            each.answers.total() for story in self.scores.scored_stories for each in verdicts[story].values()
        ]
        return sum(count < self.study.judges_per_post for count in answers) if self.study.closed_at else 0

    def url(self, name: str, *args: object, **query: str | int) -> str:
        """An address within the study that keeps the way of deciding."""
        return self.study.url(
            name, *args, **query, **({} if self.method == "majority" else {"by": self.method})
        )


def counted_answers(dataset: Dataset) -> Counter[int]:
    """The length of `Results.counted` for each study, by its key, without reading every answer."""
    in_time = Q(item__study__closed_at=None) | Q(task__submitted_at__lte=F("item__study__closed_at"))
    given = (
        Judgment.objects.given()
        .accepted()
        .filter(in_time, item__study__dataset=dataset, item__study__deleted_at=None, item__gold="")
    )
    by_item = given.order_by().values_list("item__study", "item__study__judges_per_post", "item")
    counts: Counter[int] = Counter()
    for study, needed, _, count in by_item.annotate(Count("pk")):
        counts[study] += min(count, needed)
    return counts


def _ranked(pool: list[Item], system: int) -> list[Item]:
    return sorted((item for item in pool if item.ranks[system]), key=lambda item: item.ranks[system])
