"""Labels as tables: long, wide, or with their whole history."""

from collections.abc import Iterator
from typing import Any

import polars as pl
from django.db.models import QuerySet

from annotation.datasets.exporting import post_batches
from annotation.formats.vote_columns import CODER_PREFIX
from annotation.labelling.answers import Answers
from annotation.labelling.models import Item, Label, Slot, about_items_of
from annotation.labelling.scope import Scope

SHAPES = {
    "long": "Long: a row for each post, coder and question",
    "wide": "Wide: a column for each coder",
    "history": "History: every save, undone ones too",
}
LONG = pl.Schema(
    {
        "item": pl.Int64(),
        "coder": pl.String(),
        "question": pl.String(),
        "label": pl.String(),
        "time": pl.Datetime("us", "UTC"),
        "note": pl.String(),
        "codebook_version": pl.Int64(),
        "label_as_coded": pl.String(),
        "status": pl.String(),
        "flagged": pl.Boolean(),
    }
)
RECORD = ("answered_at", "note", "codebook_version", "status", "is_flagged")


def label_batches(scope: Scope, shape: str) -> Iterator[pl.DataFrame]:
    """Each row starts with the post's source id, and ends with how it was drawn and the post's columns."""
    answers = _history(scope) if shape == "history" else _current(scope)
    if shape == "wide":
        answers = _wide(scope, answers)
    version = scope.dataset.current
    posts = version.frame.select("key", post="id").with_row_index("row")
    table = answers.join(_items(scope), on="item", maintain_order="left").join(
        posts, on="key", maintain_order="left"
    )
    leading = table.select("post", pl.exclude("post", "item", "key", "row"))
    for batch in post_batches(version, table["row"], leading, added_first=True):
        yield batch.drop("id")


def _current(scope: Scope) -> pl.DataFrame:
    slots = Slot.objects.done(scope.rounds).order_by("pk")
    asked = dict.fromkeys(question.id for question in scope.codebook.latest.scheme.asked)
    return _frame(
        scope,
        (
            (item, coder, question, value, *record)
            for item, coder, answers, *record in slots.values_list(
                "item", "seat__rater__name", "answers", *RECORD
            )
            for question, value in (answers or asked).items()
        ),
    )


def _history(scope: Scope) -> pl.DataFrame:
    labels = _labels(scope).order_by("answered_at", "pk")
    return _frame(scope, iter(labels.values_list("item", "rater__name", "question", "value", *RECORD)))


def _labels(scope: Scope) -> QuerySet[Label]:
    return Label.objects.filter(about_items_of(scope.rounds))


def _frame(scope: Scope, rows: Iterator[tuple[Any, ...]]) -> pl.DataFrame:
    today = {question.id: question for question in scope.codebook.latest.scheme.questions}
    then = {
        (version.number, question.id): question
        for version in scope.codebook.versions.all()
        for question in version.scheme.questions
    }
    table = []
    for item, coder, question_id, value, time, note, number, status, is_flagged in rows:
        question = today.get(question_id)
        label = as_coded = None
        if question and value is not None:
            label, as_coded = question.named(question.merged(value)), then[number, question_id].named(value)
        table.append(
            (item, coder, question and question.text, label, time, note, number, as_coded, status, is_flagged)
        )
    return pl.DataFrame(table, schema=LONG, orient="row")


def _wide(scope: Scope, long: pl.DataFrame) -> pl.DataFrame:
    verdicts = [
        (item, question.text, question.named(value))
        for question in scope.codebook.latest.scheme.questions
        for item, value in Answers(scope.rounds, question).verdicts.items()
    ]
    decided = pl.DataFrame(
        verdicts, {"item": pl.Int64, "question": pl.String, "adjudicated": pl.String}, orient="row"
    )
    by_coder = long.with_columns(coder=CODER_PREFIX + pl.col("coder")).pivot(
        "coder", index=["item", "question"], values="label", sort_columns=True
    )
    return by_coder.join(decided, on=["item", "question"], how="left", maintain_order="left")


def _items(scope: Scope) -> pl.DataFrame:
    columns = {
        "pk": ("item", pl.Int64),
        "post": ("key", pl.Int64),
        "round__name": ("round", pl.String),
        "round__draw": ("drawn_by", pl.String),
        "stratum": ("stratum", pl.String),
        "probability": ("probability", pl.Float64),
        "copies": ("copies", pl.Int64),
    }
    rows = list(Item.objects.filter(pk__in=_labels(scope).values("item")).values_list(*columns))
    return pl.DataFrame(rows, schema=list(columns.values()), orient="row")
