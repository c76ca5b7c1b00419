"""Which coded samples may correct a model's shares."""

import math
from dataclasses import dataclass

import polars as pl

from analysis.supervised.models import ModelLabels
from annotation.datasets.caching import cached_by_files
from annotation.datasets.selection import Selection
from annotation.gold.models import GoldSet, Source
from annotation.stats.shares import FEWEST_TEXTS, Sample
from annotation.text.entities import hashtag_key


@dataclass(frozen=True)
class Candidate:
    """A gold set from coders. `objection` says why it cannot be used, or is empty."""

    gold: GoldSet
    objection: str = ""
    # Coded texts that the classifier was trained on, as any random sample holds some by chance.
    trained: int = 0


def candidates(applied: ModelLabels) -> list[Candidate]:
    """Those that can be used come first: samples of all posts, then draws by copies, then the largest."""
    gold_sets = applied.dataset.gold_sets.filter(source=Source.CODERS)
    found = [_judged(applied, gold) for gold in gold_sets]

    def preference(each: Candidate) -> tuple[bool, bool, bool, int]:
        design = each.gold.sample or {"filter": {}, "drawn": 0}
        return bool(each.objection), bool(design["filter"]), not design.get("by_copies"), -design["drawn"]

    return sorted(found, key=preference)


def sampled(applied: ModelLabels, gold: GoldSet | None) -> Selection:
    """The posts that the sample was drawn from."""
    return Selection(applied.version, gold.sample["filter"] if gold and gold.sample else None)


def population(applied: ModelLabels, gold: GoldSet | None) -> pl.DataFrame:
    return sampled(applied, gold).among(applied.categories.frame)


def coded_sample(applied: ModelLabels, gold: GoldSet, places: dict[str, int]) -> Sample:
    """`places` numbers the coders' labels."""
    copies = population(applied, gold)["text"].value_counts(name="copies")
    coded = _coded_texts(applied, gold).join(copies, on="text", maintain_order="left")
    columns = coded.select(
        "text",
        pl.col("label").replace_strict(places),
        "copies",
        "probability",
        pl.col("stratum").rank("dense") - 1,
    )
    return Sample(*(column.to_numpy() for column in columns))


def _coded_texts(applied: ModelLabels, gold: GoldSet) -> pl.DataFrame:
    """`text`, `trained`, `label`, `probability` and `stratum` of each text that was coded."""
    coded = gold.frame.join(applied.frame, on="key").unique("text").sort("text")
    if not applied.is_by_classifier:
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


@cached_by_files(256)
def _judged(applied: ModelLabels, gold: GoldSet) -> Candidate:
    if gold.version_id != applied.version_id:
        return Candidate(gold, "It was drawn from another version of the dataset.")
    if gold.sample is None:
        return Candidate(gold, gold.why_no_sample)
    shared = matched(gold.labels, applied.labels).values()
    if sum(posts if label in shared else -posts for label, posts in applied.classes) <= 0:
        return Candidate(gold, "It has other labels than those that the model gave to most posts.")
    coded = _coded_texts(applied, gold)
    if coded.is_empty():
        return Candidate(gold, "The model was given none of its posts.")
    if not applied.is_by_classifier:
        if coded["trained"].any() and (~coded["trained"]).sum() < FEWEST_TEXTS:
            return Candidate(gold, "Its posts served to improve the prompt, so it would hide the errors.")
        return Candidate(gold, trained=int(coded["trained"].sum()))
    trained_texts = population(applied, gold).filter("trained")["text"].n_unique()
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
