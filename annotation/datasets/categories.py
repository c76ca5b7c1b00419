"""A category for each post, whatever gave it: a run's topics, a classifier's labels or a gold set."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
import polars as pl
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from annotation.datasets.exclusions import Excluded
from annotation.datasets.keys import ABSENT, Lookup, is_among
from annotation.datasets.models import Version
from topicsite.exhibits.palette import colour

CONFIDENCE = pl.col("confidence").cast(pl.Float64).round(4)


@dataclass
class Category:
    number: int
    name: str
    size: int
    is_hidden: bool = False

    def __str__(self) -> str:
        return self.name

    @property
    def colour(self) -> str:
        return colour(self.number)


Each = TypeVar("Each", bound=Category)


class Categories(ABC, Generic[Each]):
    """Categories numbered from 0 to under `count`. Two are equal if they number and count the same posts.

    `frame`, `numbers` and `crossed` have every post that the source was made from, so that no exclusion
    moves a score. Whatever else is shown goes by `posts`, which leaves the excluded out.

    `source` is the stored row, which has a `version` and a `posts_url`. `identity` must change whenever a
    post's number does, since what is worked out from the numbers is cached by it.
    """

    noun: str
    """Names the numbers' column in a frame, and their parameter in an address."""
    inputs: Sequence[str] = ()
    """What a method went by, such as "time". A finding about one of these is partly circular."""
    by_number: Mapping[int, Each]

    def __init__(self, source: Any, count: int, identity: Hashable) -> None:
        self.source, self.count, self.identity = source, count, identity

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Categories) and (_key(self), self.excluded) == (_key(other), other.excluded)

    def __hash__(self) -> int:
        return hash(self.identity)

    def __iter__(self) -> Iterator[Each]:
        return iter(self.by_number.values())

    def __len__(self) -> int:
        return len(self.by_number)

    @property
    @abstractmethod
    def frame(self) -> pl.DataFrame:
        """Each post's `key`, its number (-1 for none) and, from a model, its `confidence`."""

    @abstractmethod
    def columns(self, posts: pl.DataFrame, is_download: bool = False) -> pl.DataFrame:
        """Rows of `frame` as they stand beside their posts: `key`, and the columns that users see."""

    @property
    def version(self) -> Version:
        return self.source.version

    @cached_property
    def excluded(self) -> Excluded:
        return Excluded.today(self.version)

    @property
    def excluded_count(self) -> int:
        return len(self.frame) - len(self.posts(None))

    @property
    def sizes(self) -> NDArray[np.intp]:
        """How many of its `posts` have each number."""
        return np.bincount(self.posts(None)[self.noun].to_numpy() + 1, minlength=self.count + 1)[1:]

    @property
    def shown(self) -> list[Each]:
        return list(filter(self.is_shown, self))

    def is_shown(self, category: Category) -> bool:
        """Not one that is hidden, or whose posts are all excluded."""
        return not category.is_hidden and category.number not in self.emptied

    @cached_property
    def emptied(self) -> set[int]:
        """The numbers whose posts are all excluded."""
        if not self.excluded.lists:
            return set()
        return set(self.frame[self.noun].unique()) - set(self.posts(None)[self.noun].unique())

    def get(self, number: int) -> Each | None:
        return self.by_number.get(number)

    def url(self, category: Category | None = None) -> str:
        """The page of one category's posts, or of all."""
        return self.source.posts_url(**({self.noun: category.number} if category else {}))

    def posts(self, category: Category | None, with_excluded: bool = False) -> pl.DataFrame:
        """The rows of `frame` that are in one category, or all. `browse` takes them `with_excluded`."""
        posts = self.frame if with_excluded or not self.excluded.lists else _counted(self)
        return posts.filter(pl.col(self.noun) == category.number) if category else posts

    def numbers(self, keys: pl.Series) -> NDArray[np.int32]:
        """The number of each of these posts, or `ABSENT` where it has none."""
        return _lookup(self)(keys)

    def added_to(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Those of the posts that have a category, each with its number."""
        numbers = self.numbers(posts["key"])
        return posts.with_columns(pl.Series(self.noun, numbers)).filter(numbers != ABSENT)

    def crossed(self, other: "Categories[Any]", among: pl.Series | None = None) -> NDArray[np.int64]:
        """Posts by these categories (the last row is those in none) and the other's. Do not change it.

        Posts that have none of the other's are left out, and so are those whose keys are not `among` these.
        """
        if among is None:
            return _all_crossed(self, other)
        posts = self.frame
        own, others = posts[self.noun].to_numpy(), other.numbers(posts["key"])
        rows, columns = self.count + 1, other.count
        cells = (own % rows * columns + others)[(others != ABSENT) & is_among(posts["key"], among)]
        return np.bincount(cells, minlength=rows * columns).reshape(rows, columns)


class Labels(Categories[Category]):
    """Categories that go by their names. The source's `classes` lists each with its number of posts."""

    noun = "label"

    def __init__(self, source: Any, file: str, column: str) -> None:
        super().__init__(source, len(source.classes), file)
        self.column = column
        self.by_number = {number: Category(number, *each) for number, each in enumerate(source.classes)}

    @property
    def frame(self) -> pl.DataFrame:
        return _numbered(self)

    def columns(self, posts: pl.DataFrame, is_download: bool = False) -> pl.DataFrame:
        names = pl.Series(
            self.column, [*(each.name for each in self), None], pl.String
        )  # The last answers for -1.
        sure = [CONFIDENCE.alias("model_confidence")] if "confidence" in posts.columns else []
        return posts.select("key", names.gather(posts["label"]), *sure)


def _key(*each: Categories[Any]) -> Hashable:
    return tuple((one.noun, one.identity) for one in each)


@cached(LRUCache(8), lock=threading.Lock())
def _counted(categories: Categories[Any]) -> pl.DataFrame:
    return categories.excluded.without(categories.frame)


@cached(LRUCache(8), _key, threading.Lock())
def _numbered(labels: Labels) -> pl.DataFrame:
    """A gold set stores each post's `label` by name, and a classifier its `place` among the names."""
    posts = labels.source.frame
    if "place" in posts.columns:
        return posts.rename({"place": "label"})
    names = pl.Enum([each.name for each in labels])
    return posts.with_columns(pl.col("label").cast(names).to_physical().cast(pl.Int32))


@cached(LRUCache(8), _key, threading.Lock())
def _lookup(categories: Categories[Any]) -> Lookup:
    return Lookup(categories.frame["key"], categories.frame[categories.noun])


@cached(LRUCache(1024), _key, threading.Lock())
def _all_crossed(first: Categories[Any], second: Categories[Any]) -> NDArray[np.int64]:
    return first.crossed(second, second.frame["key"])
