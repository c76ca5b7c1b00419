"""The scores of a relevance study, as in table 7 of Dela Rosa et al. (2011)."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import Any

from annotation.stats.agreement import Agreement, measure
from annotation.stats.inference import holm, mean_interval, paired_test
from annotation.stats.ranking import NDCG_CUTS, PRECISION_CUTS, ndcg, precision
from annotation.stats.verdicts import GAINS, Judgment, Method, Verdict, decide

_LEVELS = {"strict": GAINS["high"], "lenient": GAINS["somewhat"]}
MEASURES = (
    *(f"P@{k} {name}" for name in _LEVELS for k in PRECISION_CUTS),
    *(f"NDCG@{k}{ideal}" for ideal in ("", " own list") for k in NDCG_CUTS),
)


@dataclass(frozen=True)
class Score:
    """One measure of one system. All but `outlook` cover the scored stories, and are None without any.

    Attributes
    ----------
    interval : the 95 % bootstrap interval over stories; it needs two.
    bounds : the lowest and highest of the mean itself, the mean with every dropped post counted as not
        relevant, and the mean with every one counted as highly relevant.
    outlook : the last two over all stories, with the posts that await judges counted either way too.
    """

    mean: float | None
    interval: tuple[float, float] | None
    bounds: tuple[float, float] | None
    outlook: tuple[float, float]
    by_story: dict[Any, float]


@dataclass(frozen=True)
class Comparison:
    """`first` minus `second` over the scored stories; `p_holm` allows for all pairs on this measure."""

    measure: str
    first: Any
    second: Any
    difference: float
    interval: tuple[float, float] | None
    p: float | None
    p_holm: float | None


@dataclass(frozen=True)
class Coverage:
    """How many posts, of all stories, are in each state."""

    judged: int
    no_majority: int
    unjudged: int

    @property
    def share_judged(self) -> float:
        """The share that needs no more judges."""
        finished = self.judged + self.no_majority
        return finished / (finished + self.unjudged) if finished else 0.0


@dataclass(frozen=True)
class StudyScores:
    """`table[system][measure]`, over `scored_stories`; `waiting_stories` still have unjudged posts."""

    table: dict[Any, dict[str, Score]]
    comparisons: list[Comparison]
    scored_stories: list[Any]
    waiting_stories: list[Any]
    verdicts: dict[Any, dict[Any, Verdict]]
    coverage: Coverage
    coverage_by_system: dict[Any, Coverage]
    agreement: Agreement

    @property
    def qrels(self) -> dict[Any, dict[Any, int]]:
        """The grades behind `table`: those of the scored stories."""
        return {
            story: {post: each.grade for post, each in self.verdicts[story].items() if each.grade is not None}
            for story in self.scored_stories
        }

    def closed_up(self, story: Any, posts: Iterable[Any]) -> list[Any]:
        """A list as it is scored: without the posts that have no majority."""
        return [post for post in posts if self.verdicts[story][post].state != "no majority"]


def score_study(
    rankings: Mapping[Any, Mapping[Any, Sequence[Any]]],
    judgments: Iterable[Judgment],
    judges_per_post: int = 3,
    method: Method = "majority",
    closed: bool = False,
    seed: int = 0,
) -> StudyScores:
    """Score `rankings[story][system]`, each a list of posts with the best first.

    A post without a majority is dropped: its list closes up, and P@k still divides by k. A story with an
    unjudged post is not scored. Once the study is `closed`, the answers that came in decide, so only a post
    with none is unjudged. A system with no list for a story scores 0 on it.
    """
    decided, votes = decide(judgments, judges_per_post, method, closed)
    systems = list(dict.fromkeys(system for lists in rankings.values() for system in lists))
    verdicts: dict[Any, dict[Any, Verdict]] = defaultdict(dict)
    for story, lists in rankings.items():
        unjudged = Verdict("unjudged", None, Counter())
        verdicts[story] = {post: unjudged for posts in lists.values() for post in posts}
    for (story, post), verdict in decided.items():
        if post in verdicts[story] or (story in rankings and verdict.state == "judged"):
            verdicts[story][post] = verdict
    verdicts = {story: verdicts[story] for story in rankings}
    ready = {story: _is_ready(posts.values()) for story, posts in verdicts.items()}
    scored = [story for story in rankings if ready[story]]
    lists_of = {
        system: {story: list(dict.fromkeys(lists.get(system, ()))) for story, lists in rankings.items()}
        for system in systems
    }
    table = {system: _row(lists, verdicts, scored) for system, lists in lists_of.items()}
    return StudyScores(
        table=table,
        comparisons=[found for name in MEASURES for found in _compare(table, name, seed)] if scored else [],
        scored_stories=scored,
        waiting_stories=[story for story in rankings if not ready[story]],
        verdicts=verdicts,
        coverage=_coverage(verdict for posts in verdicts.values() for verdict in posts.values()),
        coverage_by_system={
            system: _coverage(verdicts[story][post] for story, posts in lists.items() for post in posts)
            for system, lists in lists_of.items()
        },
        agreement=measure(votes, ordinal=True),
    )


def _is_ready(verdicts: Iterable[Verdict]) -> bool:
    finished = [verdict.state != "unjudged" for verdict in verdicts]
    return bool(finished) and all(finished)


def _coverage(verdicts: Iterable[Verdict]) -> Coverage:
    states = Counter(verdict.state for verdict in verdicts)
    return Coverage(states["judged"], states["no majority"], states["unjudged"])


def _measures(posts: list[Any], verdicts: dict[Any, Verdict], undecided: int | None) -> list[float]:
    """`MEASURES` of one list, giving posts without a grade the grade `undecided`, or dropping them."""
    graded = {
        post: grade
        for post, verdict in verdicts.items()
        if (grade := undecided if verdict.grade is None else verdict.grade) is not None
    }
    grades = [graded[post] for post in posts if post in graded]
    return [
        *(precision(grades, k, level) for level in _LEVELS.values() for k in PRECISION_CUTS),
        *(ndcg(grades, k, pool) for pool in (list(graded.values()), grades) for k in NDCG_CUTS),
    ]


def _row(
    lists: dict[Any, list[Any]], verdicts: dict[Any, dict[Any, Verdict]], scored: list[Any]
) -> dict[str, Score]:
    dropped, *either_way = (
        {story: _measures(posts, verdicts[story], undecided) for story, posts in lists.items()}
        for undecided in (None, GAINS["not"], GAINS["high"])
    )
    row = {}
    for i, name in enumerate(MEASURES):
        ends = [fmean(values[i] for values in way.values()) for way in either_way]
        outlook = min(ends), max(ends)
        by_story = {story: dropped[story][i] for story in scored}
        if scored:
            means = [fmean(way[story][i] for story in scored) for way in (dropped, *either_way)]
            interval = mean_interval(list(by_story.values()))
            row[name] = Score(means[0], interval, (min(means), max(means)), outlook, by_story)
        else:
            row[name] = Score(None, None, None, outlook, by_story)
    return row


def _compare(table: dict[Any, dict[str, Score]], name: str, seed: int) -> list[Comparison]:
    values = {system: list(row[name].by_story.values()) for system, row in table.items()}
    pairs = list(combinations(table, 2))
    p_values = [paired_test(values[first], values[second], seed) for first, second in pairs]
    comparisons = []
    for (first, second), p, p_holm in zip(pairs, p_values, holm(p_values), strict=True):
        gaps = [a - b for a, b in zip(values[first], values[second], strict=True)]
        comparisons.append(Comparison(name, first, second, fmean(gaps), mean_interval(gaps, -1), p, p_holm))
    return comparisons
