"""A run's themes: the groups of its topics. A merged topic is in the theme of its first member."""

import numpy as np
import polars as pl

from analysis.engine.result import UNASSIGNED
from analysis.runs.topics import NO_TOPIC, MergedTopic, Topics
from annotation.datasets.categories import Categories, Category


class Theme(Category):
    def __init__(self, number: int, phrases: list[str], topics: list[MergedTopic]) -> None:
        self.topics = [topic for topic in topics if not topic.is_hidden]
        name = ", ".join(phrases) if phrases and len(topics) > 1 else topics[0].name
        super().__init__(number, name, sum(topic.size for topic in topics), not self.topics)
        self.share = sum(topic.share for topic in topics)


class Themes(Categories[Theme]):
    """Empty for a run with one level."""

    noun = "theme"

    def __init__(self, topics: Topics) -> None:
        self.topics, self.inputs = topics, topics.inputs
        phrases = topics.run.details.get("theme_phrases", ())
        super().__init__(topics.run, len(phrases), topics.identity)
        # The last entry answers for -1.
        self._of_topic = np.full(topics.count + 1, UNASSIGNED, np.int32)
        self.by_number = {}
        for number, own in enumerate(phrases):
            if members := [topic for topic in topics if topic.head.theme == number]:
                self.by_number[number] = Theme(number, own, members)
                self._of_topic[[topic.number for topic in members]] = number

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
