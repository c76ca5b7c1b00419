"""A run's themes: the groups of its topics. A merged topic is in the theme of its first member."""

import re

import numpy as np
import polars as pl
from django.urls import reverse

from analysis.engine.result import UNASSIGNED
from analysis.runs.replaying import in_turn
from analysis.runs.topics import NO_TOPIC, MergedTopic, Topics
from annotation.datasets.categories import Categories, Category
from topicsite.exhibits.page import Basis

# A theme keeps the phrases of the fit while under this share of its posts has come or gone.
MOST_CHANGE = 0.2


class Theme(Category):
    def __init__(self, number: int, given_name: str, phrases: list[str], topics: list[MergedTopic]) -> None:
        self.run, self.given_name, self.members = topics[0].run, given_name, topics
        self.topics = [topic for topic in topics if topic.topics.is_shown(topic)]
        largest = sorted(topics, key=lambda topic: -topic.size)
        self.phrases = phrases or in_turn(topic.name.split(", ") for topic in largest)
        name = given_name or (", ".join(self.phrases) if len(topics) > 1 else topics[0].name)
        super().__init__(number, name, sum(topic.size for topic in topics), not self.topics)
        self.share = sum(topic.share for topic in topics)
        self.is_excluded = all(topic.is_excluded for topic in topics)

    def get_absolute_url(self) -> str:
        return reverse("theme", args=[self.run.dataset_id, self.run.pk, self.number], query=self.run.query)


class Themes(Categories[Theme]):
    """Empty for a run with one level, until a topic is put into a theme."""

    noun = "theme"

    def __init__(self, topics: Topics) -> None:
        self.topics, self.inputs = topics, topics.inputs
        members: dict[int, list[MergedTopic]] = {}
        # The last entry answers for -1.
        self._of_topic = np.full(topics.count + 1, UNASSIGNED, np.int32)
        for topic in topics if topics.has_themes else ():
            members.setdefault(topic.head.theme, []).append(topic)
            self._of_topic[topic.number] = topic.head.theme
        super().__init__(
            topics.run, max(members, default=-1) + 1, (topics.identity, self._of_topic.tobytes())
        )
        names = dict(topics.run.details.get("theme_names", ()))
        names.update(pair for edit in topics.edits for pair in edit.part("theme_names"))
        phrases = self._fitted_phrases()
        self.by_number = {
            number: Theme(number, names.get(number, ""), phrases.get(number, []), members[number])
            for number in sorted(members)
        }

    @property
    def basis(self) -> Basis:
        return self.topics.basis

    @property
    def frame(self) -> pl.DataFrame:
        return self._numbered(self.topics.frame)

    def columns(self, posts: pl.DataFrame, is_download: bool = False) -> pl.DataFrame:
        """Rows of the topics' frame or of this one. A download has each post's theme after its topic."""
        posts = self.topics.columns(posts.drop("theme", strict=False), is_download)
        if not (is_download and self):
            return posts
        names = {each.number: each.name for each in self} | {UNASSIGNED: NO_TOPIC}
        named = pl.col("theme").replace_strict(names, return_dtype=pl.String)
        return self._numbered(posts).with_columns(theme_name=named)

    def _numbered(self, posts: pl.DataFrame) -> pl.DataFrame:
        return posts.with_columns(theme=self._of_topic[posts["topic"].to_numpy()])

    def _fitted_phrases(self) -> dict[int, list[str]]:
        """Of the themes that are still much as they were fitted."""
        phrases = dict(enumerate(self.source.details.get("theme_phrases", ())))
        if not (phrases and any(edit.is_repair for edit in self.topics.edits)):
            return phrases
        before = Themes(Topics(self.source, ()))
        then, now = (each.frame["theme"].to_numpy() for each in (before, self))
        differs = then != now
        changed = np.bincount(np.append(then[differs], now[differs]) + 1, minlength=len(phrases) + 1)[1:]
        return {
            n: phrases[n] for n, theme in before.by_number.items() if changed[n] < MOST_CHANGE * theme.size
        }


def opens_with(path: str, topics: Topics) -> bool:
    """Whether these topics have every topic and theme that an address names."""
    named = re.findall(r"\b(topic|theme)(?:s/|=)([0-9]{1,9})\b", path)
    return all((topics if noun == "topic" else Themes(topics)).get(int(number)) for noun, number in named)
