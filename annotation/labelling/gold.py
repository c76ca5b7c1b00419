"""From coders' answers to a frozen gold set."""

import polars as pl

from annotation.gold.freezing import freeze
from annotation.gold.models import GoldSet, Source
from annotation.labelling.answers import Value
from annotation.labelling.coded_sample import JOINED, NoSampleError, asked_texts, coded_sample
from annotation.labelling.models import Round
from annotation.labelling.pool import texts_of
from annotation.labelling.rules import RULES, settled
from annotation.labelling.sampling import population
from annotation.labelling.scope import Scope
from topicsite.errors import InputError
from topicsite.projects.models import User


def freeze_gold(scope: Scope, rule: str, coarse: bool, name: str, user: User) -> GoldSet:
    if scope.is_pilot:
        raise InputError("A pilot's labels stay out of gold sets.")
    answers = scope.answers
    values = settled(answers, rule)
    if not values:
        raise InputError("This rule gives no post a label yet.")

    def labelled(round_: Round, texts: pl.DataFrame, values: dict[int, Value]) -> pl.DataFrame:
        names = [scope.question.named(value, coarse) for value in values.values()]
        return _with_copies(
            round_, texts.join(pl.DataFrame({"item": list(values), "label": names}), on="item")
        )

    posts = pl.concat(labelled(each, asked_texts(answers, each), values) for each in scope.rounds)
    version = max((round_.version for round_ in scope.rounds), key=lambda version: version.number)
    rounds = ", ".join(f"“{round_}”" for round_ in scope.rounds)
    groups = ", in coarse groups" if coarse else ""
    description = (
        f"“{scope.question.text}” for the texts of {rounds}, by version "
        f"{scope.codebook.latest.number} of the codebook{groups}. {RULES[rule]}. A text's identical copies "
        "share its label."
    )
    if left_out := len(answers.by_item) - len(values):
        description += f" Labelled texts left out as unsettled or unfinished: {left_out:,}."
    facts, objection = None, ""
    try:
        sample = coded_sample(answers, rule)
        sampled = labelled(sample.round, sample.texts, sample.values)
        if not posts["key"].is_in(sampled["key"].implode()).all():
            raise NoSampleError(JOINED)
    except NoSampleError as reason:
        objection = str(reason)
    else:
        posts, facts, version = sampled, sample.facts, sample.round.version
        if facts["certain"]:
            description += f" It also holds the texts of earlier rounds that “{sample.round}” left out."
        if facts["piloted"]:
            description += f" Texts that only a pilot asked, and that it lacks: {facts['piloted']:,}."
    return freeze(
        version,
        posts.unique("key", keep="last").sort("key"),
        name,
        Source.TEACHING if scope.rounds[0].is_teaching else Source.CODERS,
        description=description,
        sample=facts,
        sample_objection=objection,
        created_by=user,
    )


def _with_copies(round_: Round, labels: pl.DataFrame) -> pl.DataFrame:
    texts = texts_of(round_.version)
    copies = population(round_).select("key").join(texts, on="key")
    posts = labels.join(texts.rename({"key": "asked"}), on="asked").join(copies, on="text")
    return posts.select("key", "label", "asked", "probability", "stratum")
