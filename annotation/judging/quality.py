"""How well each judge works: gold questions, pace, and agreement with the others."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import median

from annotation.judging.models import GOLD_IN_USE, Judge
from annotation.judging.scoring import REJECTED, GivenAnswer, Results
from annotation.stats.verdicts import GAINS

HASTY_SECONDS_A_POST = 1.5
LEAST_GOLD_SHARE = 0.7
LEAST_AGREEMENT = 0.4
FEWEST_GOLD, FEWEST_COMPARED = 3, 10


@dataclass
class JudgeRecord:
    judge: Judge
    effort: int = 1
    answers: list[GivenAnswer] = field(default_factory=list)
    # For each post that accepted others have answered too, the share of them who gave the same grade.
    matches: list[float] = field(default_factory=list)

    @property
    def tasks(self) -> int:
        return len({given.task for given in self.answers})

    @property
    def gold_marks(self) -> list[bool]:
        return [mark for given in self.answers if (mark := is_right(given)) is not None]

    @property
    def gold_right(self) -> int:
        return sum(self.gold_marks)

    @property
    def seconds_a_task(self) -> float | None:
        times = {given.task: given.seconds for given in self.answers if given.seconds is not None}
        return median(times.values()) if times else None

    @property
    def agreement(self) -> float | None:
        return sum(self.matches) / len(self.matches) if self.matches else None

    @property
    def warnings(self) -> list[str]:
        marks, paces = self.gold_marks, seconds_a_post(self.answers)
        found = {
            "Misses gold": len(marks) >= FEWEST_GOLD and sum(marks) < LEAST_GOLD_SHARE * len(marks),
            "Hasty": bool(paces) and median(paces) < HASTY_SECONDS_A_POST * self.effort,
            "Often alone": len(self.matches) >= FEWEST_COMPARED and (self.agreement or 0) < LEAST_AGREEMENT,
        }
        return [warning for warning, applies in found.items() if applies]


def is_right(given: GivenAnswer) -> bool | None:
    """None unless it answers a gold question that is in use."""
    return given.answer in given.item.right_answers if given.item.gold in GOLD_IN_USE else None


def seconds_a_post(answers: list[GivenAnswer]) -> list[float]:
    """The pace of each timed task."""
    sizes = Counter((given.task, given.seconds) for given in answers)
    return [seconds / size for (_, seconds), size in sizes.items() if seconds is not None]


def _grade(given: GivenAnswer) -> object:
    return GAINS.get(given.answer, given.answer)


def records(results: Results) -> list[JudgeRecord]:
    """Of all who have answered. A rejected judge keeps an agreement, but has no part in anyone else's."""
    grades: dict[int, Counter[object]] = defaultdict(Counter)
    for given in results.answers:
        if given.standing != REJECTED and not given.item.gold:
            grades[given.item.pk][_grade(given)] += 1
    found: dict[int, JudgeRecord] = {}
    for given in results.answers:
        record = found.setdefault(given.judge.pk, JudgeRecord(given.judge, results.study.effort))
        record.answers.append(given)
        panel, own = grades[given.item.pk], given.standing != REJECTED
        if not given.item.gold and (others := panel.total() - own):
            record.matches.append((panel[_grade(given)] - own) / others)
    return list(found.values())
