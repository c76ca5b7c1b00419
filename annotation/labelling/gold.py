"""From coders' answers to a frozen gold set."""

from collections import Counter
from typing import Any

import polars as pl
from django.db.models import QuerySet

from annotation.gold.freezing import freeze
from annotation.gold.models import GoldSet, Source
from annotation.labelling.answers import Answers, Value
from annotation.labelling.models import Draw, Item, Round, Slot
from annotation.labelling.sampling import TEXT, Design, population
from annotation.labelling.scope import Scope
from topicsite.errors import InputError
from topicsite.projects.models import User

RULES = {
    "adjudicated": "Adjudicated: the adjudicator's label where coders differ, else theirs",
    "majority": "Majority: the label of more than half of a post's coders",
    "agreed": "Agreed only: posts on which two or more coders all agree",
}
ITEM_SCHEMA = {"item": pl.Int64, "asked": pl.Int64, "probability": pl.Float64, "stratum": pl.String}


def settled(answers: Answers, rule: str) -> dict[int, Value]:
    """Each item's label under a rule, where the rule gives it one."""
    found = {}
    for item, tally in answers.complete.items():
        value = _by_rule(tally, rule)
        if rule == "adjudicated":
            value = answers.verdicts.get(item, value)
        if value is not None:
            found[item] = value
    return found


def freeze_gold(scope: Scope, rule: str, coarse: bool, name: str, user: User) -> GoldSet:
    if scope.is_pilot:
        raise InputError("A pilot's labels stay out of gold sets.")
    values = settled(scope.answers, rule)
    if not values:
        raise InputError("This rule gives no post a label yet.")
    names = [scope.question.named(value, coarse) for value in values.values()]
    labels = pl.DataFrame({"item": list(values), "label": names})
    posts = pl.concat(_with_copies(round_, labels) for round_ in scope.rounds)
    left_out = len(scope.answers.by_item) - len(values)
    rounds = ", ".join(f"“{round_}”" for round_ in scope.rounds)
    groups = ", in coarse groups" if coarse else ""
    description = (
        f"“{scope.question.text}” in {rounds}, by version "
        f"{scope.codebook.latest.number} of the codebook{groups}. {RULES[rule]}. "
        f"{len(values):,} texts got a label, which their identical copies share; {left_out:,} labelled texts "
        "were left out as unsettled or unfinished."
    )
    if len(scope.rounds) > 1:
        description += " Where rounds share a post, the latest counts."
    return freeze(
        max((round_.version for round_ in scope.rounds), key=lambda version: version.number),
        posts.unique("key", keep="last").sort("key"),
        name,
        Source.CODERS,
        description=description,
        sample=_sample(scope, rule, len(values)),
        created_by=user,
    )


def _by_rule(tally: Counter[Value], rule: str) -> Value | None:
    value, votes = tally.most_common(1)[0]
    if rule == "majority":
        return value if 2 * votes > tally.total() else None
    return value if len(tally) == 1 and (votes > 1 or rule == "adjudicated") else None


def _labelled(round_: Round) -> QuerySet[Any]:
    return Slot.objects.labelled([round_]).values("item")


def _with_copies(round_: Round, labels: pl.DataFrame) -> pl.DataFrame:
    rows = list(
        Item.objects.filter(pk__in=_labelled(round_)).values_list("pk", "post", "probability", "stratum")
    )
    asked = pl.DataFrame(rows, schema=ITEM_SCHEMA, orient="row").join(labels, on="item")
    if round_.draw == Draw.IMPORTED:
        posts = asked.with_columns(key="asked")
    else:
        texts = population(round_).select("key", TEXT)
        posts = asked.join(texts.rename({"key": "asked"}), on="asked").join(texts, on="text")
    return posts.select("key", "label", "asked", "probability", "stratum")


def _sample(scope: Scope, rule: str, labelled: int) -> dict[str, Any] | None:
    """Only a probability sample that lost nothing but its skips can stand for the whole dataset."""
    round_, *others = scope.rounds
    design = Design(**round_.design)
    by_chance = round_.draw in (Draw.RANDOM, Draw.STRATIFIED, Draw.ALL) and not design.skip_asked
    if others or not by_chance or rule == "agreed" or labelled < len(scope.answers.by_item):
        return None
    skipped = (
        Slot.objects.done([round_]).exclude(item__in=_labelled(round_)).values("item").distinct().count()
    )
    if labelled + skipped < round_.item_count:
        return None
    return {"filter": design.filter, "drawn": round_.item_count, "skipped": skipped}
