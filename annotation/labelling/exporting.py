"""Labels as tables: long, wide, or with their whole history. A text has one post's id throughout."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

import polars as pl

from annotation.datasets.exporting import post_batches
from annotation.formats.vote_columns import CODER_PREFIX
from annotation.labelling.answers import Answers
from annotation.labelling.models import Label, Status, about_items_of
from annotation.labelling.pool import Asked, Done
from annotation.labelling.scope import Scope

SHAPES = {
    "long": "Long: a row for each text, coder and question",
    "wide": "Wide: a column for each coder",
    "history": "History: every save, undone ones too",
}
LONG = pl.Schema(
    {
        "key": pl.Int64(),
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
DRAW = pl.Schema(
    {
        "round": pl.String(),
        "drawn_by": pl.String(),
        "stratum": pl.String(),
        "probability": pl.Float64(),
        "copies": pl.Int64(),
    }
)


class Save(NamedTuple):
    item: int
    round: int
    post: int
    coder: str
    question: str
    value: list[str] | None
    answered_at: datetime
    note: str
    codebook_version: int
    status: str
    is_flagged: bool

    @classmethod
    def of(cls, slot: Done, question: str) -> "Save":
        value = (slot.answers or {}).get(question) if slot.status == Status.LABELLED else None
        record = slot.answered_at, slot.note, slot.codebook_version, slot.status, slot.is_flagged
        return cls(slot.item, slot.round, slot.post, slot.coder, question, value, *record)


def label_batches(scope: Scope, shape: str, is_typed: bool = False) -> Iterator[pl.DataFrame]:
    """Each row starts with the post's source id, and ends with how it was drawn and the post's columns."""
    every = [Answers(scope.answers.pool, question) for question in scope.codebook.latest.scheme.questions]
    answers = {"long": _long, "wide": _wide, "history": _history}[shape](scope, every)
    version = scope.answers.pool.version if scope.rounds else scope.dataset.current
    posts = version.frame.select("key", post="id").with_row_index("row")
    table = answers.join(posts, on="key", maintain_order="left")
    leading = table.select("post", pl.exclude("post", "key", "row"))
    for batch in post_batches(version, table["row"], leading, added_first=True, is_typed=is_typed):
        yield batch.drop("id")


def _long(scope: Scope, every: list[Answers]) -> pl.DataFrame:
    pool = scope.answers.pool
    skips = {(item, slot.coder): slot for item, slot in pool.done if slot.status == Status.SKIPPED}
    rows = []
    for answers in every:
        question = answers.question
        rows += [(answer.item, Save.of(answer.slot, question.id)) for answer in answers.in_order]
        rows += [
            (item, Save.of(slot, question.id))
            for (item, coder), slot in skips.items()
            if not question.is_retired and coder not in answers.by_item.get(item, ())
        ]
    rows.sort(key=lambda row: (row[0], row[1].coder))
    return _frame(scope, ((pool.items[item], save) for item, save in rows))


def _history(scope: Scope, every: list[Answers]) -> pl.DataFrame:
    pool = scope.answers.pool
    labels = Label.objects.filter(about_items_of(pool.sources)).order_by("answered_at", "pk")
    rows = labels.values_list("item", "item__round", "item__post", "coder__name", *Save._fields[4:])
    saves = list(map(Save._make, rows))
    asked = pool.asking(save.post for save in saves)
    saves = [save for save in saves if save.post in asked]
    places = {
        (save.item, save.coder, save.question, tuple(save.value)): place
        for place, save in enumerate(saves)
        if save.value is not None and save.status == Status.LABELLED
    }
    current = {
        places.get((answer.slot.item, answer.coder, answers.question.id, answer.as_coded))
        for answers in every
        for answer in answers.in_order
    }
    is_current = pl.Series("is_current", [place in current for place in range(len(saves))], pl.Boolean)
    return _frame(scope, ((asked[save.post], save) for save in saves)).insert_column(len(LONG), is_current)


def _frame(scope: Scope, rows: Iterable[tuple[list[Asked], Save]]) -> pl.DataFrame:
    today = {question.id: question for question in scope.codebook.latest.scheme.questions}
    then = {
        (version.number, question.id): question
        for version in scope.codebook.versions.all()
        for question in version.scheme.questions
    }
    rounds = {each.pk: each for each in scope.answers.pool.sources}
    table = []
    for asking, save in rows:
        question, number = today.get(save.question), save.codebook_version
        label = as_coded = None
        if question and save.value is not None:
            label = question.named(question.merged(save.value))
            as_coded = then.get((number, question.id), question).named(save.value)
        asked = next((each for each in asking if each.item == save.item), asking[0])
        answer = (
            save.coder,
            question and question.text,
            label,
            save.answered_at,
            save.note,
            number,
            as_coded,
        )
        draw = (
            rounds[asked.round].draw,
            rounds[asked.round].stratum_name(asked.stratum),
            asked.probability,
            asked.copies,
        )
        table.append((asking[0].post, *answer, save.status, save.is_flagged, rounds[save.round].name, *draw))
    return pl.DataFrame(table, schema={**LONG, **DRAW}, orient="row")


def _wide(scope: Scope, every: list[Answers]) -> pl.DataFrame:
    pool = scope.answers.pool
    verdicts = [
        (pool.items[item][0].post, answers.question.text, answers.question.named(value))
        for answers in every
        for item, value in answers.verdicts.items()
    ]
    decided = pl.DataFrame(
        verdicts, {"key": pl.Int64, "question": pl.String, "adjudicated": pl.String}, orient="row"
    )
    rounds = {each.pk: each for each in pool.rounds}
    draws = [
        (
            first.post,
            rounds[first.round].name,
            rounds[first.round].draw,
            rounds[first.round].stratum_name(first.stratum),
            first.probability,
            first.copies,
        )
        for first, *_ in pool.items.values()
    ]
    by_coder = (
        _long(scope, every)
        .with_columns(coder=CODER_PREFIX + pl.col("coder"))
        .pivot("coder", index=["key", "question"], values="label", sort_columns=True)
    )
    return by_coder.join(decided, on=["key", "question"], how="left", maintain_order="left").join(
        pl.DataFrame(draws, {"key": pl.Int64, **DRAW}, orient="row"), on="key", maintain_order="left"
    )
