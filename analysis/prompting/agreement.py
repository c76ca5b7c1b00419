"""A language model's answers against people's, beside people's against each other."""

from typing import Any

import polars as pl

from analysis.prompting.models import Asking
from analysis.prompting.people import People, people_of
from analysis.prompting.replies import with_labels
from annotation.datasets.keys import rows_with
from annotation.labelling.pool import texts_of
from annotation.stats.agreement import MAX_PAIRED_CODERS, measure
from annotation.stats.coefficients import NOTHING_SHARED, ONE_LABEL, Figure
from annotation.stats.votes import Votes

UNANSWERED = ""
"""No label has this name, so an unanswered text is always a disagreement."""


def compared(asking: Asking, people: People | None = None) -> pl.DataFrame:
    """`with_labels` of a trial's or a test's texts, with `people`'s label and the `first` post's key."""
    prompt, version = asking.prompt, asking.version
    posts = version.frame[rows_with(version, pl.Series(asking.keys, dtype=pl.Int64))]
    texts = with_labels(prompt, posts, prompt.codebook_version.codebook.latest).drop_nulls("fault")
    texts = texts.join(texts_of(version).rename({"text": "first"}), on="key", maintain_order="left")
    settled = (people or people_of(prompt, version)).texts
    return texts.join(settled, left_on="first", right_on="key", how="left", maintain_order="left")


def disagreements(texts: pl.DataFrame) -> pl.DataFrame:
    return texts.filter(pl.col("label").ne_missing(pl.col("people")) & pl.col("people").is_not_null())


def figures(asking: Asking) -> dict[str, Any]:
    """Numbers alone. `model` is against the people's settled label, and `coders` against each of them."""
    people = people_of(asking.prompt, asking.version)
    texts = compared(asking, people).with_columns(pl.col("label").fill_null(UNANSWERED))
    votes = people.votes.join(texts.select("label", key="first"), on="key", maintain_order="left")
    agreed, busiest = texts.drop_nulls("people"), votes.partition_by("coder")
    busiest.sort(key=len, reverse=True)
    return {
        "texts": len(texts),
        "unanswered": len(texts.filter(label=UNANSWERED)),
        "unsettled": len(texts) - len(agreed) if len(people.texts) else 0,
        "differing": len(disagreements(texts)),
        "gold": people.gold and people.gold.number,
        "model": _kappa(agreed["label", "people"]),
        "coders": [_kappa(own["label", "vote"]) for own in busiest[:MAX_PAIRED_CODERS]],
        "people": _numbers(measure(Votes.from_rows(votes["key", "coder", "vote"].rows())).kappa),
    }


def read(stored: dict[str, Any]) -> dict[str, Any]:
    """`figures`, for a page."""
    each = sorted(value for value, *_ in stored["coders"] if value is not None)
    return stored | {
        "model": _figure(*stored["model"]),
        "people": _figure(*stored["people"]),
        "each": (each[0], each[-1]) if len(each) > 1 else None,
    }


def _kappa(pairs: pl.DataFrame) -> list[Any]:
    rows = ((place, who, label) for place, both in enumerate(pairs.rows()) for who, label in enumerate(both))
    return _numbers(measure(Votes.from_rows(rows)).kappa)


def _numbers(figure: Figure) -> list[Any]:
    return [figure.value, figure.n, figure.low, figure.high]


def _figure(value: float | None, n: int, low: float | None, high: float | None) -> Figure:
    return Figure(value, n, low, high, "" if value is not None else ONE_LABEL if n else NOTHING_SHARED)
