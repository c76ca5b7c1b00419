"""What one topic's posts show: a summary, hashtags and people."""

from functools import lru_cache
from typing import Any

import polars as pl

from analysis.runs.models import Run
from analysis.runs.results import fitted
from analysis.runs.summaries import best_keys
from analysis.runs.topics import MergedTopic
from annotation.datasets.browsing import posts_by_key
from annotation.datasets.keys import rows_with
from annotation.datasets.models import Post
from annotation.datasets.profile import commonest
from annotation.datasets.query import naming
from topicsite.exhibits.table import Cell, Table

TOP = 8


def summary_of(topic: MergedTopic, **settings: Any) -> list[Post]:
    """The few posts that stand for a topic. The settings are those of `summarise`."""
    run, numbers, _ = _identity(topic)
    return posts_by_key(best_keys(run.version, _keys(run, numbers), **settings))


def top_lists(topic: MergedTopic) -> list[Table]:
    hashtags, authors, mentions = _commonest(*_identity(topic))
    circular = " People were an input of this method, so some of this is by construction."
    note = circular if "people" in topic.run.inputs else ""

    def table(what: str, how_to_read: str, sign: str, prefix: str, counts: list[tuple[Any, ...]]) -> Table:
        def url(name: str) -> str:
            return topic.run.posts_url(topic=topic.number, q=naming(prefix, name))

        rows = [[sign + name, Cell(count, url(name))] for name, count in counts]
        return Table(f"{what.lower()}s", f"{what}s", how_to_read, [what, "Posts"], rows)

    tables = [
        table("Hashtag", "Posts that carry each.", "#", "#", hashtags),
        table("Author", f"Posts that each wrote.{note}", "", "from:", authors),
        table("Mention", f"Posts that name each.{note}", "@", "@", mentions),
    ]
    return [each for each in tables if each.rows]


def _identity(topic: MergedTopic) -> tuple[Run, tuple[int, ...], tuple[str, str]]:
    run = topic.run
    return run, tuple(sorted(each.number for each in topic.members)), (run.file, run.version.posts_file)


def _keys(run: Run, numbers: tuple[int, ...]) -> pl.Series:
    posts = fitted(run.file)
    return posts["key"].filter(posts["topic"].is_in(numbers))


@lru_cache(maxsize=256)
def _commonest(run: Run, numbers: tuple[int, ...], _files: tuple[str, str]) -> list[list[tuple[Any, ...]]]:
    posts = run.version.frame.select("hashtags", "author", "mentions")[
        rows_with(run.version, _keys(run, numbers))
    ]
    columns = (
        posts["hashtags"].list.unique().explode(),
        posts["author"].str.to_lowercase(),
        posts["mentions"].list.unique().explode(),
    )
    return [commonest(column, TOP) for column in columns]
