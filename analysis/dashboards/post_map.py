"""A run's posts on a plane, coloured and named by any categories."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from analysis.figures.post_map import HOW_TO_READ, placed_names, sample_note
from analysis.runs.themes import Themes
from analysis.runs.topics import Topics
from analysis.runs.vectors import points_of
from annotation.datasets.categories import Categories, Category
from annotation.datasets.keys import is_among
from topicsite.exhibits.palette import GREY

MOST_DRAWN = 30_000

Numbers = NDArray[np.integer]


@dataclass
class PostMap:
    """`points` are those of `points_of`, of which only the posts with these `keys` are shown.

    `categories` colour them, and `groups` of those, such as themes, name the map from afar.
    """

    points: pl.DataFrame
    keys: pl.Series
    categories: Categories[Any]
    groups: Categories[Any] | None = None
    most_drawn: int = MOST_DRAWN

    @cached_property
    def posts(self) -> pl.DataFrame:
        """`key`, `x`, `y`, the category's `number`, and whether it `is_drawn`, which no edit changes."""
        posts = self.points.with_columns(is_drawn=pl.int_range(pl.len()) < self.most_drawn)
        posts = posts.filter(is_among(posts["key"], self.keys))
        return posts.with_columns(number=self.categories.numbers(posts["key"]))

    @cached_property
    def drawn(self) -> pl.DataFrame:
        return self.posts.filter("is_drawn")

    @property
    def how_to_read(self) -> str:
        return f"{HOW_TO_READ} {self.note}"

    @property
    def note(self) -> str:
        """What a saved picture must say too."""
        excluded = len(self.points) - len(self.posts)
        left_out = f" It leaves out {excluded:,} excluded post{'s' * (excluded > 1)}." if excluded else ""
        return sample_note(len(self.drawn), len(self.posts)) + left_out

    def listed(self, categories: Categories[Any] | None = None) -> list[tuple[Category, int]]:
        """The categories that have a post on the map, with how many, largest first."""
        categories = self.categories if categories is None else categories
        sizes = np.bincount(categories.numbers(self.posts["key"]) + 1, minlength=categories.count + 1)[1:]
        counted = [(each, int(sizes[each.number])) for each in categories.shown if sizes[each.number]]
        return sorted(counted, key=lambda pair: -pair[1])

    def names(self, categories: Categories[Any]) -> list[dict[str, Any]]:
        dots = self.drawn.with_columns(number=categories.numbers(self.drawn["key"]))
        return placed_names(dots, [each for each, _ in self.listed(categories)], categories)

    def as_json(self) -> dict[str, Any]:
        return {
            **{name: self.drawn[name].to_list() for name in ("key", "x", "y", "number")},
            "names": self.names(self.categories),
            "groups": self.names(self.groups) if self.groups else [],
            "grey": GREY,
        }


def map_of(topics: Topics, most_drawn: int = MOST_DRAWN) -> PostMap | None:
    """None while its job has yet to draw it."""
    if (points := points_of(topics.run)) is None:
        return None
    themes = Themes(topics)
    groups = themes if 1 < len(themes) < len(topics) else None
    return PostMap(points, topics.posts(None)["key"], topics, groups, most_drawn)


def inside(posts: pl.DataFrame, corners: Numbers) -> NDArray[np.bool_]:
    """Whether each post's `x` and `y` lie in the polygon with these (n, 2) corners."""
    x, y = (posts[axis].to_numpy().astype(np.float32) for axis in "xy")
    is_inside = np.zeros(len(posts), bool)
    for (x1, y1), (x2, y2) in zip(corners.tolist(), np.roll(corners, 1, axis=0).tolist(), strict=True):
        level = np.flatnonzero((y < y1) != (y < y2))
        is_inside[level] ^= x[level] < x1 + (y[level] - y1) * (x2 - x1) / ((y2 - y1) or 1)
    return is_inside
