"""A run's themes and topics in the order in which they are read, each with its trend and best post."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

import polars as pl

from analysis.engine.best_posts import LETTERS_READ, best_posts, surest, with_words
from analysis.runs.themes import Theme, Themes
from analysis.runs.topics import MergedTopic, Topics
from analysis.runs.trends import Trend, Trends
from annotation.datasets.browsing import posts_by_key
from annotation.datasets.caching import cached_by_files
from annotation.datasets.keys import rows_of
from annotation.datasets.models import Post, Version
from annotation.text.entities import URL

FEWEST_OPEN, USUAL_ROWS, MOST_ROWS = 5, 32, 250


@dataclass
class Entry:
    """A topic, or a theme with its topics: open `rows`, `folded` ones, and how many `more`."""

    category: Any
    url: str
    trend: Trend | None
    bar: int
    """Its size, where the largest of its kind has 100."""
    post: Post | None = None
    rows: list["Entry"] = field(default_factory=list)
    folded: list["Entry"] = field(default_factory=list)
    more: int = 0

    @property
    def excerpt(self) -> str:
        text = self.post.readable[:LETTERS_READ] if self.post else ""
        return URL.sub("", text).strip() or text


class Outline:
    """Largest first. It has no `themes` where the run has one level, or every theme only one topic."""

    def __init__(self, topics: Topics) -> None:
        self.of_topics, self.of_themes = topics, Themes(topics)
        themes = _largest_first(self.of_themes.shown)
        self.themes: list[Theme] = themes if len(themes) < len(topics.shown) else []
        self.theme_of = {topic.number: theme for theme in self.themes for topic in theme.topics}
        self.loose = [topic for topic in _largest_first(topics.shown) if topic.number not in self.theme_of]
        self.topics: list[MergedTopic] = [
            *(topic for theme in self.themes for topic in _largest_first(theme.topics)),
            *self.loose,
        ]

    @cached_property
    def trends(self) -> Trends:
        return Trends(self.of_topics)

    def found(self, text: str) -> list[MergedTopic]:
        """The topics that have each word of the text in their name, their theme's or their terms."""
        wanted = text.casefold().split()

        def is_found(topic: MergedTopic) -> bool:
            known = " ".join([str(topic), str(self.theme_of.get(topic.number, "")), *topic.words]).casefold()
            return all(word in known for word in wanted)

        return _largest_first(list(filter(is_found, self.topics)))

    def rows(self, topics: Sequence[MergedTopic]) -> list[Entry]:
        largest = max((topic.size for topic in self.topics), default=0) or 1
        rows = [
            Entry(topic, topic.get_absolute_url(), self.trends.of(topic), round(100 * topic.size / largest))
            for topic in topics
        ]
        _add_best_posts(self.of_topics, rows, [topic.terms for topic in topics], {})
        return rows

    def sections(self, themes: Sequence[Theme]) -> list[Entry]:
        """Each theme opens with its largest topics. The rest are folded, or if too many left to its page."""
        count = sum(len(theme.topics) for theme in themes)
        opened = max(FEWEST_OPEN, USUAL_ROWS // len(themes))
        listed = [_largest_first(theme.topics)[: opened if count > MOST_ROWS else None] for theme in themes]
        rows = self.rows([topic for topics in listed for topic in topics])
        quoted, waiting = [row.post.pk for row in rows if row.post], iter(rows)
        trends, largest = Trends(self.of_themes), max(each.size for each in self.themes) or 1
        sections = []
        for theme, topics in zip(themes, listed, strict=True):
            section = Entry(
                theme, theme.get_absolute_url(), trends.of(theme), round(100 * theme.size / largest)
            )
            own = list(islice(waiting, len(topics)))
            cut = opened if len(own) > opened + 1 else len(own)
            section.rows, section.folded, section.more = own[:cut], own[cut:], len(theme.topics) - len(own)
            sections.append(section)
        theme_of = {number: theme.number for number, theme in self.theme_of.items()}
        _add_best_posts(self.of_topics, sections, [theme_terms(theme) for theme in themes], theme_of, quoted)
        return sections


def theme_terms(theme: Theme) -> list[tuple[str, float]]:
    weights: dict[str, float] = defaultdict(float)
    for topic in theme.topics:
        for word, weight in topic.terms:
            weights[word] += weight * topic.size / max(theme.size, 1)
    return sorted(weights.items(), key=lambda pair: -pair[1])[:20]


def _largest_first(categories: Sequence[Any]) -> list[Any]:
    """After the guided ones, which keep their order. A guide's theme has the number of its topic."""
    return sorted(categories, key=lambda each: (min(each.number, len(each.run.guides)), -each.size))


def _add_best_posts(
    topics: Topics,
    entries: list[Entry],
    terms: list[list[tuple[str, float]]],
    theme_of: dict[int, int],
    quoted: Sequence[int] = (),
) -> None:
    """A theme's is among those of its topics."""
    posts = _candidates(topics, topics.version)
    if theme_of:
        posts = posts.with_columns(pl.col("number").replace_strict(theme_of, default=None))
    best = best_posts(
        posts, {entry.category.number: own for entry, own in zip(entries, terms, strict=True)}, quoted
    )
    found = dict(zip(best["number"], posts_by_key(topics.version, best["key"]), strict=True))
    for entry in entries:
        entry.post = found.get(entry.category.number)


@cached_by_files(8)
def _candidates(topics: Topics, version: Version) -> pl.DataFrame:
    posts = topics.posts(None).select("key", "confidence", number=pl.col("topic").cast(pl.Int64))
    posts = surest(posts)
    texts = version.frame["text"].gather(rows_of(version, posts["key"]))
    return with_words(posts, texts)
