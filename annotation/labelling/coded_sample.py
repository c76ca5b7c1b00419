"""Whether settled labels are a probability sample that can stand for the posts, and if not, why."""

from dataclasses import dataclass
from typing import Any

import polars as pl
from django.db.models import F, Sum

from annotation.labelling.answers import Answers, Value
from annotation.labelling.models import Draw, Item, Round, Status
from annotation.labelling.pool import texts_of
from annotation.labelling.rules import settled
from annotation.labelling.sampling import Design, population

BY_CHANCE = (Draw.RANDOM, Draw.STRATIFIED, Draw.ALL)
NOT_BY_CHANCE: dict[str, str] = {
    Draw.FIRST: "Its round took the first posts by time, not a random sample.",
    Draw.CHOSEN: "Its round took chosen posts, not a random sample.",
    Draw.TEACHING: "A classifier asked for its posts, so they are no random sample.",
    Draw.IMPORTED: "Its labels were imported, with no record of how their posts were drawn.",
}
JOINED = "It joins rounds that were drawn apart. Freeze one random round on its own."


class NoSampleError(Exception):
    """Its message is the one reason."""


@dataclass
class CodedSample:
    """`texts` has `item`, `asked`, `probability` and `stratum`; `values` has each item's label."""

    round: Round
    texts: pl.DataFrame
    values: dict[int, Value]
    facts: dict[str, Any]


def asked_texts(answers: Answers, round_: Round) -> pl.DataFrame:
    """How the round drew each of its texts on which work was done."""
    rows = [
        (item, each.post, each.probability, each.stratum)
        for item, asking in answers.pool.items.items()
        for each in asking
        if each.round == round_.pk
    ]
    schema = {"item": pl.Int64, "asked": pl.Int64, "probability": pl.Float64, "stratum": pl.String}
    return pl.DataFrame(rows, schema, orient="row")


def coded_sample(answers: Answers, rule: str) -> CodedSample:
    """The last probability sample among the rounds, if it lost nothing but its skips and holds every label.

    Texts that its draw left out because earlier rounds had asked them count as taken for certain.
    """
    rounds = answers.pool.rounds
    round_ = next((each for each in reversed(rounds) if each.draw in BY_CHANCE), None)
    if round_ is None:
        raise NoSampleError(NOT_BY_CHANCE[rounds[0].draw])
    design, earlier = Design(**round_.design), _earlier(round_)
    whole = answers if len(rounds) == 1 and not earlier else Answers([*earlier, round_], answers.question)
    values, skipped = settled(whole, rule), _skipped(whole)
    drawn = asked_texts(whole, round_)
    certain, piloted = _left_out(whole, round_, earlier) if design.skip_asked else (drawn.clear(), [])
    texts = pl.concat([drawn, certain])
    if len(rounds) > 1:
        held = answers.pool.asking(texts["asked"])
        if answers.by_item.keys() - {asking[0].item for asking in held.values()}:
            raise NoSampleError(JOINED)

    def lacking(items: list[int | None]) -> str:
        unsettled = [item for item in items if item not in values and item not in skipped]
        if unfinished := sum(item not in whole.complete for item in unsettled):
            return f"{unfinished:,} {'is' if unfinished == 1 else 'are'} not fully coded"
        if not unsettled:
            return ""
        count, one = f"{len(unsettled):,}", len(unsettled) == 1
        return {
            "adjudicated": f"{count} {'waits' if one else 'wait'} for adjudication",
            "majority": f"{count} {'has' if one else 'have'} no majority",
            "agreed": f"the rule “Agreed only” leaves {count} out",
        }[rule]

    if fault := lacking([*drawn["item"], *[None] * (round_.item_count - len(drawn))]):
        raise NoSampleError(f"Of the {round_.item_count:,} texts that “{round_}” drew, {fault}.")
    if fault := lacking(certain["item"].to_list()):
        raise NoSampleError(
            f"“{round_}” left out {len(certain):,} texts that earlier rounds asked. Of those, {fault}."
        )
    uncoded = {
        "skipped": [key for item, key in texts["item", "asked"].rows() if item in skipped],
        "piloted": piloted,
    }
    facts = {
        "filter": design.filter,
        "by_copies": design.by_copies,
        "drawn": round_.item_count,
        "certain": len(certain),
        **{kind: len(keys) for kind, keys in uncoded.items()},
        "uncoded": uncoded,
    }
    return CodedSample(round_, texts, values, facts)


def _skipped(answers: Answers) -> set[int]:
    done = answers.pool.done
    return {item for item, _ in done} - {item for item, slot in done if slot.status == Status.LABELLED}


def _earlier(round_: Round) -> list[Round]:
    """The rounds whose texts the draw left out."""
    before = round_.dataset.rounds.ready().filter(codebook=round_.codebook_id, pk__lt=round_.pk)
    before = before.exclude(draw=Draw.TEACHING)
    return list(before.order_by("pk")) if Design(**round_.design).skip_asked else []


def _left_out(answers: Answers, round_: Round, earlier: list[Round]) -> tuple[pl.DataFrame, list[int]]:
    """Those that main rounds asked, in the columns of `asked_texts`, and the keys that only a pilot did."""
    texts = texts_of(round_.version)

    def asked_by(rounds: list[Round]) -> pl.Expr:
        posts = list(Item.objects.filter(round__in=rounds).values_list("post", flat=True))
        return pl.col("text").is_in(texts.filter(pl.col("key").is_in(posts))["text"].implode())

    posts = population(round_).select("key").join(texts, on="key", maintain_order="left")
    distinct = posts.unique("text", keep="first", maintain_order=True)
    left_out = distinct.filter(asked_by(earlier) & ~asked_by([round_]))
    _require_all(round_, len(left_out), len(distinct))
    asked = answers.pool.asking(left_out["key"])
    pilots = {each.pk: each for each in earlier if each.is_pilot}
    piloted = {
        key: [pilots[each.round] for each in asking]
        for key, asking in asked.items()
        if all(each.round in pilots for each in asking) and asking[0].item not in answers.by_item
    }
    # A pilot's labels do not count, so its texts are missing. That does no harm only if chance chose them.
    for asking_pilots in piloted.values():
        if not any(each.draw in BY_CHANCE for each in asking_pilots):
            raise NoSampleError(
                f"“{round_}” left out the texts of the pilot “{asking_pilots[0]}”, which were not drawn at "
                "random. Code them in a main round, and freeze it again."
            )
    certain = left_out.filter(~pl.col("key").is_in(list(piloted)))
    items = pl.Series([asked[key][0].item for key in certain["key"]], dtype=pl.Int64)
    # What is taken for certain adds no variance, so it is a stratum of its own.
    taken = certain.select(item=items, asked="key", probability=pl.lit(1.0), stratum=pl.lit(""))
    return taken, list(piloted)


def _require_all(round_: Round, found: int, texts: int) -> None:
    erased_at, left_out = round_.dataset.erased_from_at, Design(**round_.design).left_out
    if erased_at and erased_at > round_.created_at:
        return
    if left_out is None:
        # Draws that did not count them took all texts alike, so their chances tell how many were on offer.
        on_offer = round_.items.aggregate(texts=Sum(1.0 / F("probability")))["texts"]
        left_out = texts - round(on_offer)
    if found < left_out:
        raise NoSampleError(f"“{round_}” left out the texts of a round that has since been deleted.")
