"""Which coded samples may correct the shares of a model's labels, or of topics that have their names."""

import math
from dataclasses import dataclass
from typing import Any

import polars as pl

from analysis.supervised.models import ModelLabels
from annotation.datasets.caching import cached_by_files
from annotation.datasets.categories import Categories
from annotation.datasets.selection import Selection
from annotation.gold.models import GoldSet, Source
from annotation.labelling.pool import texts_of
from annotation.stats.shares import FEWEST_TEXTS, Sample
from annotation.text.entities import hashtag_key
from topicsite.memory import kept


@dataclass(frozen=True)
class Candidate:
    """A gold set from coders. `objection` says why it cannot be used, or is empty."""

    gold: GoldSet
    objection: str = ""
    # Coded texts that the classifier was trained on, as any random sample holds some by chance.
    trained: int = 0


def candidates(given: Categories[Any]) -> list[Candidate]:
    """Those that can be used come first: samples of all posts, then draws by copies, then the largest."""
    gold_sets = given.source.dataset.gold_sets.filter(source=Source.CODERS)
    found = [_misfit(given, gold) or _judged(given, gold) for gold in gold_sets]

    def preference(each: Candidate) -> tuple[bool, bool, bool, int]:
        design = each.gold.sample or {"filter": {}, "drawn": 0}
        return (
            bool(each.objection),
            bool(design["filter"].keys() - {"without"}),
            not design.get("by_copies"),
            -design["drawn"],
        )

    return sorted(found, key=preference)


def sampled(given: Categories[Any], gold: GoldSet | None) -> Selection:
    """The posts that the sample was drawn from."""
    return Selection.recorded(given.version, gold.sample["filter"] if gold and gold.sample else None)


@kept(4)
def with_texts(given: Categories[Any]) -> pl.DataFrame:
    """Their frame, with `text`, a number that copies share, and whether the model was `trained` on it."""
    if "text" in given.frame.columns:
        return given.frame
    posts = given.frame.join(texts_of(given.version), on="key", maintain_order="left")
    return posts.with_columns(text=pl.col("text").rank("dense") - 1, trained=False)


def population(given: Categories[Any], gold: GoldSet | None) -> pl.DataFrame:
    return sampled(given, gold).among(with_texts(given))


def counted(given: Categories[Any], gold: GoldSet | None) -> pl.DataFrame:
    """The `population`, less what has been excluded since. A sample stands for any part of its population."""
    return given.excluded.without(population(given, gold))


def coded_sample(given: Categories[Any], gold: GoldSet, places: dict[str, int]) -> Sample:
    """`places` numbers the coders' labels."""
    copies = population(given, gold)["text"].value_counts(name="copies")
    coded = _coded_texts(given, gold).join(copies, on="text", maintain_order="left")
    columns = coded.select(
        "text",
        pl.col("label").replace_strict(places),
        "copies",
        "probability",
        pl.col("stratum").rank("dense") - 1,
    )
    return Sample(*(column.to_numpy() for column in columns))


def _coded_texts(given: Categories[Any], gold: GoldSet) -> pl.DataFrame:
    """`text`, `trained`, `label`, `probability` and `stratum` of each text that was coded."""
    coded = gold.frame.join(with_texts(given)["key", "text", "trained"], on="key").unique("text").sort("text")
    if not _is_by_classifier(given):
        coded = _with_trained_as_certain(coded)
    return coded["text", "trained", "label", "probability", "stratum"]


def _with_trained_as_certain(coded: pl.DataFrame) -> pl.DataFrame:
    """A prompt errs less on the texts that improved it, so those stand only for themselves.

    Chance alone set them aside, so the others are a smaller random sample of the rest.
    """
    chance, kept = pl.col("probability"), (~pl.col("trained")).filter(pl.col("probability") < 1).mean()
    smaller = chance * kept / (1 - chance * (1 - kept))
    return coded.with_columns(
        probability=pl.when(pl.col("trained") | (chance >= 1)).then(1.0).otherwise(smaller)
    )


def matched(coded: list[str], predicted: list[str]) -> dict[str, str]:
    """The classifier's label for each of the coders' that has one: the same but for case and a `#`."""
    pairs = {name: name for name in coded if name in predicted}
    free = {hashtag_key(name): name for name in predicted if name not in pairs}
    for name in coded:
        if name not in pairs and hashtag_key(name) in free:
            pairs[name] = free.pop(hashtag_key(name))
    return pairs


def names_for(gold: GoldSet, labels: list[str]) -> dict[str, str]:
    """The model's name for each of the coders' labels, or their own where it has none."""
    return {name: name for name in gold.labels} | matched(gold.labels, labels)


def _is_by_classifier(given: Categories[Any]) -> bool:
    return isinstance(given.source, ModelLabels) and given.source.is_by_classifier


def _misfit(given: Categories[Any], gold: GoldSet) -> Candidate | None:
    """Not cached, since a topic can be renamed."""
    if gold.version_id != given.source.version_id:
        return Candidate(gold, "It was drawn from another version of the dataset.")
    if gold.sample is None:
        return Candidate(gold, gold.why_no_sample)
    shared = set(matched(gold.labels, [each.name for each in given]).values())
    if sum(each.size if each.name in shared else -each.size for each in given) <= 0:
        return Candidate(gold, "It has other labels than those that the model gave to most posts.")
    return None


@cached_by_files(256)
def _judged(given: Categories[Any], gold: GoldSet) -> Candidate:
    coded = _coded_texts(given, gold)
    if coded.is_empty():
        return Candidate(gold, "The model was given none of its posts.")
    if not _is_by_classifier(given):
        if coded["trained"].any() and (~coded["trained"]).sum() < FEWEST_TEXTS:
            return Candidate(gold, "Its posts served to improve the prompt, so it would hide the errors.")
        return Candidate(gold, trained=int(coded["trained"].sum()))
    trained_texts = population(given, gold).filter("trained")["text"].n_unique()
    if coded["trained"].all() or _beyond_chance(coded, trained_texts):
        return Candidate(gold, "The classifier was trained on its posts, so it would hide the errors.")
    return Candidate(gold, trained=int(coded["trained"].sum()))


def _beyond_chance(coded: pl.DataFrame, trained_texts: int) -> bool:
    """Whether the sample implies far more training texts than there are, as when both come from one draw."""
    chance, trained = pl.col("probability"), pl.col("trained").cast(pl.Float64)
    implied, variance = coded.select(
        implied=(trained / chance).sum(),
        variance=((trained - trained.mean().over("stratum")) ** 2 * (1 - chance) / chance**2).sum(),
    ).row(0)
    return implied - 3 * math.sqrt(variance) > trained_texts + 0.5
