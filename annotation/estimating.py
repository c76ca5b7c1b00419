"""Draw posts to code and estimate shares from them, on frames. The site's rounds and pages do the same."""

from typing import Any

import numpy as np
import polars as pl

from annotation.frames import ids_and_texts, like, text_column
from annotation.stats.sampling import TEXT, distinct_texts, draw
from annotation.stats.shares import Sample, estimate_shares
from topicsite.errors import InputError

UNITS = ("posts", "texts")
SHARES = {"label": pl.String, "share": pl.Float64, "low": pl.Float64, "high": pl.Float64}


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


def shares(posts: Any, labels: Any, coded: Any = None, by: str | None = None, unit: str = "posts") -> Any:
    """Each label's share of the posts, corrected for the errors in `labels` by a coded sample.

    Parameters
    ----------
    posts : the posts that `draw_sample` was given.
    labels : a model's category for each post. A post with a missing one counts in the total only.
    coded : a sample from `draw_sample`, with a `label` column. A row with no label was skipped.
    by : a column of `posts`, to get the shares within each of its values.
    unit : "posts", or "texts" to count each distinct text once, where it first appears.

    Returns
    -------
    A frame of `label`, `share` and the 95 % interval's `low` and `high`, after `group` if there is `by`.
    With no sample, or fewer than 30 coded texts in a group, the share is the model's own, with no interval.
    """
    if unit not in UNITS:
        raise InputError(f"There is no unit {unit!r}. Choose {' or '.join(UNITS)}.")
    known = _checked_posts(posts)
    given = text_column("label", labels)
    if len(given) != len(known):
        raise InputError(f"There are {len(known):,} posts but {len(given):,} labels.")
    if by is not None and by not in getattr(posts, "columns", ()):
        raise InputError(f"The posts have no column named {by!r}.")
    group = pl.lit("") if by is None else text_column(by, posts[by])
    known = known.with_columns(text=TEXT.rank("dense") - 1, label=given, group=group)
    answers = None if coded is None else _answers(coded, known)
    names = sorted({*given.unique(), *(() if answers is None else answers["label"])} - {""})
    place = pl.col("label").replace_strict(names, range(len(names)), default=-1, return_dtype=pl.Int64)
    sample = None
    if answers is not None:
        columns = answers.select("text", place, "copies", "probability", stratum=0)
        sample = Sample(*(column.to_numpy() for column in columns))
    if unit == "texts":
        known = known.filter(pl.col("text").is_first_distinct())

    parts = []
    for (name,), own in sorted(known.with_columns(place).partition_by("group", as_dict=True).items()):
        places = own["label"].to_numpy()
        found = sample and estimate_shares(own["text"].to_numpy(), places, len(names), sample)
        own_shares = np.bincount(places + 1, minlength=len(names) + 1)[1:] / len(own)
        figures = (found.share, found.low, found.high) if found else (own_shares, None, None)
        parts.append(
            pl.DataFrame(dict(zip(SHARES, (names, *figures), strict=True)), SHARES).select(
                pl.lit(name).alias("group"), pl.all()
            )
        )
    table = pl.concat(parts)
    return like(posts, table if by else table.drop("group"))


def _checked_posts(posts: Any) -> pl.DataFrame:
    known = ids_and_texts(posts if hasattr(posts, "columns") else text_column("text", posts).to_frame())
    if known.is_empty():
        raise InputError("There are no posts.")
    shared = known.filter(pl.col("id").is_duplicated()).filter(TEXT.n_unique().over("id") > 1)["id"]
    if len(shared):
        raise InputError(f"Posts with different texts have the id {shared[0]!r}. Give each post its own.")
    return known


def _answers(coded: Any, posts: pl.DataFrame) -> pl.DataFrame:
    """`text`, `copies`, `label` and `probability` of each coded text."""
    if missing := [name for name in ("id", "probability", "label") if name not in coded.columns]:
        raise InputError(
            f"The coded sample has no {' or '.join(missing)} column. Add labels to a drawn sample."
        )
    answers = pl.DataFrame([text_column(name, coded[name]) for name in ("id", "probability", "label")])
    answers = answers.with_columns(pl.col("probability").cast(pl.Float64, strict=False).fill_null(0))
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
