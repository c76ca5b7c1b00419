"""How far a study has come, and what the rest will cost."""

from collections import Counter
from dataclasses import dataclass
from math import ceil
from statistics import median

from django.utils import timezone

from annotation.judging.models import GOLD_IN_USE, Entry, StudyStory, Task
from annotation.judging.quality import HASTY_SECONDS_A_POST, seconds_a_post
from annotation.judging.scoring import REJECTED, Results

ASSUMED_SECONDS_A_POST = 10.0
FEWEST_TIMED_TASKS = 5


@dataclass
class StoryProgress:
    story: StudyStory
    posts: int
    gold_questions: int
    given: int
    needed: int


@dataclass
class Cost:
    so_far: float
    to_come: float
    a_judge: float
    """The pay, without the fee, for as many tasks as one judge may do."""

    @property
    def total(self) -> float:
        return self.so_far + self.to_come


class StudyProgress:
    def __init__(self, results: Results) -> None:
        self.study = study = results.study
        posts = Counter(item.story_id for item in results.pool)
        gold = Counter(item.story_id for item in results.items if item.gold in GOLD_IN_USE)
        given = Counter(each.item.story_id for each in results.counted)
        self.stories = [
            StoryProgress(
                story,
                posts[story.pk],
                gold[story.pk],
                given[story.pk],
                posts[story.pk] * study.judges_per_post,
            )
            for story in results.stories.values()
        ]
        # The lots that tasks are cut from. An intruder test's tasks mix its topics.
        self._lots = self.stories
        if study.is_intruder_test and self.stories:
            whole = len(results.pool), 0, given.total(), len(results.pool) * study.judges_per_post
            self._lots = [StoryProgress(self.stories[0].story, *whole)]
        self._checks = gold.total() if study.is_intruder_test else 0
        self.posts, self.given = len(results.pool), len(results.counted)
        self.needed = self.posts * study.judges_per_post
        self.judges = len({each.judge.pk for each in results.counted})
        accepted = [each for each in results.answers if each.standing != REJECTED]
        self._paid_answers = sum(each.judge.entry != Entry.MEMBER for each in accepted)
        # Those who click without reading must not lower the pay of those who read.
        paces = [pace for pace in seconds_a_post(accepted) if pace >= HASTY_SECONDS_A_POST * study.effort]
        self.is_pace_measured = len(paces) >= FEWEST_TIMED_TASKS
        self.pace = median(paces) if self.is_pace_measured else ASSUMED_SECONDS_A_POST * study.effort

    @property
    def at_work(self) -> int:
        leases = Task.objects.filter(submitted_at=None, expires_at__gt=timezone.now())
        return leases.filter(judge__study=self.study, judge__rejected_at=None).count()

    @property
    def tasks_left(self) -> int:
        return sum(self._tasks_left(story) for story in self._lots)

    @property
    def judges_left(self) -> int:
        """About how many newcomers would finish the study."""
        distinct = max((ceil((lot.needed - lot.given) / max(lot.posts, 1)) for lot in self._lots), default=0)
        return max(distinct, ceil(self.tasks_left / self.study.tasks_per_judge))

    @property
    def seconds_a_judge(self) -> float:
        tasks = sum(ceil(each.posts / self._posts_a_task(each)) for each in self._lots)
        return min(tasks, self.study.tasks_per_judge) * self.study.posts_per_task * self.pace

    def cost(self, hourly_pay: float, fee_percent: float) -> Cost:
        """Members and rejected judges are not paid. Every task of a story with gold is taken to hold some."""
        answers_left = self._checks * self.judges_left + sum(
            each.needed - each.given + (self._tasks_left(each) if each.gold_questions else 0)
            for each in self._lots
        )
        an_answer = self.pace / 3600 * hourly_pay * (1 + fee_percent / 100)
        a_judge = self.seconds_a_judge / 3600 * hourly_pay
        return Cost(self._paid_answers * an_answer, answers_left * an_answer, a_judge)

    def _posts_a_task(self, story: StoryProgress) -> int:
        return self.study.posts_per_task - bool(story.gold_questions)

    def _tasks_left(self, story: StoryProgress) -> int:
        return ceil((story.needed - story.given) / self._posts_a_task(story))
