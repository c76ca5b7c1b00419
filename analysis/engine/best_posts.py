"""One post to stand for each topic: of its surest, the one that says most of its terms.

A summary would read thousands of posts for each, which a list of many topics cannot wait for.
"""

from collections.abc import Mapping, Sequence

import polars as pl

CANDIDATES = 50
LETTERS_READ = 400


def surest(posts: pl.DataFrame) -> pl.DataFrame:
    """The candidates among posts with a `key`, a `confidence` and their topic's `number`."""
    # Ties, as among copies, are broken by a scrambled key, so that they are not all of one day.
    sureness = pl.col("confidence") + pl.col("key") * 2654435761 % 1009 * 1e-9
    return posts.filter(sureness.rank("ordinal", descending=True).over("number") <= CANDIDATES)


def with_words(posts: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    texts = texts.str.slice(0, LETTERS_READ)
    words = (
        texts.str.to_lowercase().str.replace_all(r"https?://\S+", "").str.extract_all(r"\w+").list.unique()
    )
    # A retweet or a reply reads less well on its own.
    return posts.with_columns(
        words=words, plainness=1 - 0.3 * texts.str.contains("^(RT )?@").cast(pl.Float64)
    )


def best_posts(
    candidates: pl.DataFrame, terms: Mapping[int, list[tuple[str, float]]], quoted: Sequence[int] = ()
) -> pl.DataFrame:
    """A row of the candidates `with_words` for each number in `terms`, by preference no `quoted` key."""
    weights = pl.DataFrame(
        [
            (number, word.lower().lstrip("#@"), weight**0.5)
            for number, own in terms.items()
            for word, weight in own
        ],
        {"number": pl.Int64, "word": pl.String, "weight": pl.Float64},
        orient="row",
    )
    posts = candidates.filter(pl.col("number").is_in(list(terms)))
    said = posts.select("key", "number", word="words").explode("word").join(weights, on=["number", "word"])
    worth = pl.col("weight").fill_null(0) * pl.col("plainness") / pl.col("words").list.len().clip(8) ** 0.25
    return (
        posts.join(said.group_by("key").agg(pl.sum("weight").round(6)), on="key", how="left")
        .sort(~pl.col("key").is_in(quoted), worth, "confidence", "key", descending=True)
        .unique("number", keep="first")
    )
