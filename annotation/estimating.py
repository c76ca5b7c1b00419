"""Draw posts to code and estimate shares from them, on frames. The site's rounds and pages do the same."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from annotation.frames import ids_and_texts, like, text_column
from annotation.stats.clusters import author_weights, clusters_of
from annotation.stats.comparing import Estimates, Posts, Tested, difference, group_shares
from annotation.stats.sampling import TEXT, distinct_texts, draw
from annotation.stats.shares import Floats, Numbers, Sample
from topicsite.errors import InputError

UNITS = ("posts", "authors", "texts")


def draw_sample(posts: Any, n: int, seed: int = 0) -> Any:
    """The posts to code: `n` distinct texts, each drawn with a chance that goes by its number of copies.

    Parameters
    ----------
    posts : a polars or pandas frame with `text`, or a list of texts.

    Returns
    -------
    The first post of each drawn text, in random order, with its columns, `id` and `probability`.
    If there are no more than `n` texts, all of them.
    """
    if n < 1:
        raise InputError(f"A sample needs at least one post, not {n}.")
    known = _checked_posts(posts)
    texts = distinct_texts(known.with_row_index("row").with_columns(stratum=pl.lit("")))
    drawn = draw(texts, n, np.random.default_rng(seed))
    rows, added = drawn["row"].to_numpy(), {"probability": drawn["probability"].to_numpy()}
    if not hasattr(posts, "columns"):
        posts = known
    elif "id" not in posts.columns:
        added["id"] = drawn["id"].to_numpy()
    return (
        posts[rows].with_columns(**added)
        if isinstance(posts, pl.DataFrame)
        else posts.iloc[rows].assign(**added)
    )


def shares(
    posts: Any,
    labels: Any,
    coded: Any = None,
    by: str | None = None,
    unit: str = "posts",
    cluster: str | bool | None = None,
    fixed: str | None = None,
) -> Any:
    """Each label's share of the posts, or of each group's, with a coded sample to correct `labels`.

    Parameters
    ----------
    posts : the posts that `draw_sample` was given.
    labels : a model's category for each post, or the name of that column. A post with a missing one
        counts in the total only.
    coded : a sample from `draw_sample`, with a `label` column. A row with no label was skipped. A sample
        that was drawn by strata names them in a `stratum` column.
    by : a column of `posts`, to get the shares within each of its values.
    unit : "posts"; "authors" to count each cluster once; or "texts" to count each distinct text once.
    cluster : True to allow for which authors (or threads, where there are none) happened to be collected;
        a column that names the clusters; or False to speak of these very posts. By default, True with `by`.
    fixed : a second column. The groups are weighted to one mix of its values.

    Returns
    -------
    A frame of `label`, `share` and the 95 % interval's `low` and `high`, after `group` if there is `by`.
    With fewer than 30 coded texts in a group, or neither sample nor clusters, the share is the model's own,
    with no interval.
    """
    study = Study(posts, labels, coded, unit, by is not None if cluster is None else cluster)
    found, groups = study.shares(by, fixed)
    names = {"group": np.repeat(groups, len(study.names)).tolist(), "label": study.names * len(groups)}
    table = _table(names, share=found.value, low=found.low, high=found.high)
    return like(posts, table if by else table.drop("group"))


def differences(
    posts: Any,
    labels: Any,
    coded: Any = None,
    *,
    by: str,
    between: Sequence[Any] | None = None,
    unit: str = "posts",
    cluster: str | bool = True,
    fixed: str | None = None,
) -> Any:
    """Each label's share in one group less that in another. The parameters are those of `shares`.

    Parameters
    ----------
    between : two values of the column `by`. It may be left out if there are only two.

    Returns
    -------
    A frame of `label`, the shares `first` and `second`, their `difference` with its `low` and `high`, its
    `p`, and `adjusted_p`, which allows for testing all labels (Holm).
    """
    study = Study(posts, labels, coded, unit, cluster)
    found, _ = study.difference(by, between, fixed)
    first, second = found.shares.value
    figures = {"difference": found.value, "low": found.low, "high": found.high, "p": found.p}
    table = _table({"label": study.names}, first=first, second=second, **figures, adjusted_p=found.adjusted)
    return like(posts, table)


class Study:
    """A notebook's posts, labels and sample as numbers. It reads only the columns that it needs."""

    def __init__(self, posts: Any, labels: Any, coded: Any, unit: str, cluster: str | bool) -> None:
        if unit not in UNITS:
            raise InputError(f"There is no unit {unit!r}. Choose {' or '.join(UNITS)}.")
        self.given, self.unit, self.cluster = _as_frame(posts), unit, cluster
        given = self._column(labels) if isinstance(labels, str) else text_column("label", labels)
        if len(given) != len(self.given):
            raise InputError(f"There are {len(self.given):,} posts but {len(given):,} labels.")
        answers = None if coded is None else _answers(coded, self._texts)
        self.names = _in_order({*given.unique(), *(() if answers is None else answers["label"])} - {""})
        self.posts = Posts(_places(given, self.names), len(self.names), self._clusters if cluster else None)
        if answers is not None:
            text, copies, probability = (each.to_numpy() for each in answers["text", "copies", "probability"])
            # A column of the posts' own comes along in any sample, and is no part of its design.
            strata = text * 0 if "stratum" in self.given.columns else answers["stratum"].to_numpy()
            sample = Sample(text, _places(answers["label"], self.names), copies, probability, strata)
            self.posts = replace(self.posts, text=self._texts["text"].to_numpy(), sample=sample)

    def __getitem__(self, name: str) -> pl.Series:
        """For `clusters_of`. A column that the posts lack is empty."""
        if name == "author" and isinstance(self.cluster, str):
            return self._column(self.cluster)
        return self._column(name) if name in self.given.columns else self._blank(name)

    def shares(self, by: str | None, fixed: str | None) -> tuple[Estimates, list[str]]:
        """With the groups' names."""
        group, groups = self.numbered(by)
        return group_shares(self.weighed(group), group, len(groups), self.held(fixed)), groups

    def difference(
        self, by: str, between: Sequence[Any] | None, fixed: str | None
    ) -> tuple[Tested, list[str]]:
        """With the names of the first group and the second."""
        group, groups = self.numbered(by)
        present = [name for name in groups if name]
        pair = present if between is None else text_column("group", between).to_list()
        if len(pair) != 2 or len({*pair} & {*groups}) != 2:
            shown = ", ".join(map(repr, present[:10]))
            raise InputError(f"Name two different values of {by!r} with between=. It has {shown}.")
        group = np.select([group == groups.index(name) for name in pair], [0, 1], -1)
        return difference(self.weighed(group), group, self.held(fixed)), pair

    def numbered(self, by: str | None) -> tuple[Numbers, list[str]]:
        """Each post's group, or -1 if it does not count, and the groups' names."""
        values = self._blank("group") if by is None else self._column(by)
        names = _in_order(values.unique())
        group = _places(values, names)
        if self.unit == "texts":
            group = np.where(self._texts["text"].is_first_distinct(), group, -1)
        return group, names

    def held(self, fixed: str | None) -> Numbers | None:
        if fixed is None:
            return None
        values = self._column(fixed)
        return _places(values, sorted({*values.unique()} - {""}))

    def weighed(self, group: Numbers) -> Posts:
        return replace(
            self.posts, weight=author_weights(self._clusters, group) if self.unit == "authors" else None
        )

    @cached_property
    def _texts(self) -> pl.DataFrame:
        return _checked_posts(self.given).with_columns(TEXT.rank("dense") - 1)

    @cached_property
    def _clusters(self) -> Numbers:
        return clusters_of(self)[0]

    def _column(self, name: str) -> pl.Series:
        if name not in self.given.columns:
            raise InputError(f"The posts have no column named {name!r}.")
        return text_column(name, self.given[name])

    def _blank(self, name: str) -> pl.Series:
        return pl.repeat("", len(self.given), eager=True).alias(name)


def _in_order(names: Iterable[str]) -> list[str]:
    """Topic 2 comes before topic 10."""
    return sorted(names, key=lambda name: (len(name) if name.isdecimal() else 0, name))


def _places(values: pl.Series, names: list[str]) -> Numbers:
    return values.cast(pl.Enum(names), strict=False).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()


def _table(names: dict[str, list[str]], **figures: Floats) -> pl.DataFrame:
    columns = (pl.Series(name, each.ravel(), nan_to_null=True) for name, each in figures.items())
    return pl.DataFrame(names, dict.fromkeys(names, pl.String)).with_columns(*columns)


def _as_frame(posts: Any) -> Any:
    frame = posts if hasattr(posts, "columns") else text_column("text", posts).to_frame()
    if not len(frame):
        raise InputError("There are no posts.")
    return frame


def _checked_posts(posts: Any) -> pl.DataFrame:
    known = ids_and_texts(_as_frame(posts))
    shared = known.filter(pl.col("id").is_duplicated()).filter(TEXT.n_unique().over("id") > 1)["id"]
    if len(shared):
        raise InputError(f"Posts with different texts have the id {shared[0]!r}. Give each post its own.")
    return known


def _answers(coded: Any, posts: pl.DataFrame) -> pl.DataFrame:
    """`text`, `copies`, `label`, `probability` and `stratum` of each coded text."""
    if missing := [name for name in ("id", "probability", "label") if name not in coded.columns]:
        raise InputError(
            f"The coded sample has no {' or '.join(missing)} column. Add labels to a drawn sample."
        )
    answers = pl.DataFrame([text_column(name, coded[name]) for name in ("id", "probability", "label")])
    strata = text_column("stratum", coded["stratum"]).rank("dense") - 1 if "stratum" in coded.columns else 0
    chances = pl.col("probability").cast(pl.Float64, strict=False).fill_null(0)
    answers = answers.with_columns(chances, stratum=strata)
    if not answers["probability"].is_between(0, 1, closed="right").all():
        raise InputError("Each probability of the coded sample must be above 0 and at most 1.")
    texts = posts.select("id", "text", copies=pl.len().over("text")).unique("id")
    answers = answers.join(texts, on="id", how="left", maintain_order="left")
    if len(unknown := answers.filter(pl.col("text").is_null())["id"]):
        raise InputError(
            f"No post has the coded sample's id {unknown[0]!r}. A spreadsheet may have rounded it."
        )
    if len(repeated := answers.filter(pl.col("text").is_duplicated())["id"]):
        raise InputError(
            f"The text of post {repeated[0]} is in the coded sample twice. Give each text one label."
        )
    return answers.filter(pl.col("label") != "")
