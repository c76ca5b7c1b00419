"""A round stratified by a run's topics: how many of each topic's posts do blind coders give its label?"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from annotation.datasets.rate_chart import rate_cells, rate_chart
from annotation.labelling.answers import Value
from annotation.labelling.models import Round
from annotation.labelling.scope import Scope
from annotation.stats.coefficients import Figure
from annotation.stats.rates import rate
from topicsite.exhibits.chart import Chart
from topicsite.exhibits.table import Cell, Table

NO_TOPIC = "none"
"""The stratum of the posts in no topic, or in a hidden one. Any other is named by its topic's number."""


@dataclass
class Checked:
    """`labels` has each topic's number, the id of its label, and its posts when the round was drawn."""

    run: int | None
    title: str
    is_repaired: bool
    question: str
    labels: Sequence[tuple[int, str, int]]


@dataclass
class TopicPrecision:
    number: int
    name: str
    size: int
    # For each coded text: how far it has the topic's label, its weight, and whether it was taken for certain.
    texts: list[tuple[float, float, bool]] = field(default_factory=list)
    instead: Counter[str] = field(default_factory=Counter)

    def __str__(self) -> str:
        return f"{self.number} · {self.name}"

    @property
    def weighted(self) -> list[tuple[float, float, bool]]:
        """The texts, made to stand for all of the topic's posts: those not coded are taken to be alike."""
        certain = sum(weight for _, weight, is_certain in self.texts if is_certain)
        drawn = sum(weight for _, weight, is_certain in self.texts if not is_certain)
        if drawn:
            scale = max(self.size - certain, 1) / drawn
            return [(value, weight * (1 if sure else scale), sure) for value, weight, sure in self.texts]
        return [
            (value, weight * self.size / certain, certain >= self.size) for value, weight, _ in self.texts
        ]

    @property
    def figure(self) -> Figure:
        return _rate(self.weighted)


def _rate(texts: list[tuple[float, float, bool]]) -> Figure:
    return rate(*zip(*texts, strict=True)) if texts else rate([])


class Precision:
    """Where coders differ, a text counts by its adjudicator's label, or else by their shares of votes."""

    def __init__(self, round_: Round) -> None:
        self.round, self.checked = round_, Checked(**round_.design["topics"])
        scheme = round_.codebook.latest.scheme
        self.question = scheme.question(self.checked.question) or scheme.asked[0]
        self.scope = Scope(round_.dataset, round_.codebook, round_, self.question)

    @cached_property
    def topics(self) -> list[TopicPrecision]:
        answers, question, coded = self.scope.answers, self.question, defaultdict(list)
        for item, given in answers.by_item.items():
            votes: list[Value] = [answers.verdicts[item]] if item in answers.verdicts else [*given.values()]
            coded[answers.pool.items[item][0].stratum].append((answers.pool.items[item][0], votes))
        found = []
        for number, label, size in self.checked.labels:
            topic, (own,) = TopicPrecision(number, question.by_id[label].name, size), question.merged([label])
            for asked, votes in coded[str(number)]:
                share, chance = sum(own in vote for vote in votes) / len(votes), asked.probability or 1
                topic.texts.append((share, asked.copies / chance, chance == 1))
                topic.instead.update(question.named(vote) for vote in votes if own not in vote)
            found.append(topic)
        return found

    @property
    def coded(self) -> list[TopicPrecision]:
        return [topic for topic in self.topics if topic.texts]

    @property
    def overall(self) -> Figure:
        """Of the posts in the topics that have an answer."""
        return _rate([text for topic in self.coded for text in topic.weighted])

    @property
    def mean(self) -> Figure:
        return _rate(
            [(value, w / topic.size, sure) for topic in self.coded for value, w, sure in topic.weighted]
        )

    @property
    def merged_labels(self) -> int:
        return sum(bool(self.question.by_id[label].merged_into) for _, label, _ in self.checked.labels)

    def chart(self) -> Chart | None:
        rows = [(str(each), each.figure, self._url(each)) for each in self.topics]
        how = "The share of a topic's posts to which coders gave its label. Each line is a 95 % interval."
        return rate_chart("Precision", how, rows)

    def table(self) -> Table:
        posts = sum(each.size for each in self.coded)
        rows: list[list[object]] = [
            [Cell(name, strong=True), posts, found.n, *rate_cells(found), ""]
            for name, found in (("All their posts", self.overall), ("Mean of the topics", self.mean))
        ]
        for each in self.topics:
            instead = "; ".join(f"{name} ({count})" for name, count in each.instead.most_common(2))
            coded = Cell(len(each.texts), self._url(each))
            rows.append([str(each), each.size, coded, *rate_cells(each.figure), instead])
        how = "A text weighs by its copies over its chance of being drawn. The last column counts votes."
        columns = [
            "Topic",
            "Posts",
            "Texts coded",
            "Precision",
            "95 % from",
            "to",
            "Most often coded instead",
        ]
        return Table("precision", "Precision of each topic", how, columns, rows)

    def _url(self, topic: TopicPrecision) -> str:
        return self.scope.url("labelled_posts", stratum=topic.number)
