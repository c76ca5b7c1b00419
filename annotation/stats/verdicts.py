"""From judges' four-way answers to one grade for each post of a story."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from annotation.stats.aggregation import dawid_skene
from annotation.stats.votes import Votes
from topicsite.errors import InputError

GAINS = {"high": 3, "somewhat": 1, "not": 0, "spam": 0}
GRADES = (0, 1, 3)

Judgment = tuple[Any, Any, Any, str]
"""Story, post, judge and a key of `GAINS`."""

Method = Literal["majority", "dawid-skene"]


@dataclass(frozen=True)
class Verdict:
    """What the judges made of one post for one story. Only a "judged" post has a grade."""

    state: Literal["judged", "no majority", "unjudged"]
    grade: int | None
    answers: Counter[str]


def decide(
    judgments: Iterable[Judgment], judges_per_post: int = 3, method: Method = "majority", closed: bool = False
) -> tuple[dict[tuple[Any, Any], Verdict], Votes]:
    """The verdict on each (story, post) that has an answer, and the votes as grades.

    While a study is open, a post is decided once it has all its judges, or sooner if those to come could
    not overturn its majority. Once the study is `closed`, the answers that came in decide.
    """
    first: dict[tuple[Any, Any], dict[Any, str]] = defaultdict(dict)
    for story, post, judge, answer in judgments:
        if answer not in GAINS:
            raise InputError(f"“{answer}” is not a relevance answer. They are: {', '.join(GAINS)}.")
        first[story, post].setdefault(judge, answer)
    votes = Votes.from_rows(
        ((key, judge, GAINS[answer]) for key, given in first.items() for judge, answer in given.items()),
        GRADES,
    )
    inferred = dawid_skene(votes) if method == "dawid-skene" else None
    verdicts = {}
    for position, (key, given) in enumerate(first.items()):
        panel = len(given) if closed else max(len(given), judges_per_post)
        complete = len(given) == panel
        if inferred is None:
            grade, count = Counter(GAINS[answer] for answer in given.values()).most_common(1)[0]
            decided = 2 * count > panel
        else:
            grade, decided = GRADES[inferred.label[position]], complete and not inferred.tied[position]
        answers = Counter(given.values())
        if decided:
            verdicts[key] = Verdict("judged", grade, answers)
        else:
            verdicts[key] = Verdict("no majority" if complete else "unjudged", None, answers)
    return verdicts, votes
