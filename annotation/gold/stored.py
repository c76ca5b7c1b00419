from collections import Counter

import polars as pl

from annotation.datasets.stored import FILTER, with_new_search
from annotation.gold.models import GoldSet
from topicsite.forgetting import Forgetting
from topicsite.stored.registry import Bin, Stored, Table, counted, fields, require, total
from topicsite.stored.shapes import KEY, KEY_COLUMN, LABEL, PLAIN, PROSE, Frame


def _forget(gold: GoldSet, erasure: Forgetting) -> None:
    _forget_uncoded(gold, erasure)
    if (left := erasure.left(gold, gold.frame)) is None:
        return
    if "asked" in left.columns:
        a_copy = pl.col("key").min().over("asked")
        left = left.with_columns(
            asked=pl.when(erasure.is_erased(left["asked"])).then(a_copy).otherwise("asked")
        )
    counts = Counter(left["label"])
    classes = [[label, counts[label]] for label in gold.labels if counts[label]]
    erasure.update(gold, classes=classes, post_count=len(left), file=left)


def _forget_uncoded(gold: GoldSet, erasure: Forgetting) -> None:
    """The texts that a sample counts but has no label for are not in its file."""
    if not gold.sample:
        return
    for kind, keys in gold.sample.get("uncoded", {}).items():
        if lost := sum(key in erasure.erased for key in keys):
            erasure.mark(gold, keys)
            gold.sample[kind] -= lost
            erasure.update(gold, sample=gold.sample)


def _check(gold: GoldSet) -> None:
    require(gold.file, f"gold set {gold.number} has no file")
    counts = dict(gold.frame["label"].value_counts().rows())
    require(counts == dict(gold.classes), f"the classes of gold set {gold.number} are not its file's")


# fmt: off
STORED = [
    Stored(
        GoldSet,
        fields(
            name=PROSE, description=PROSE, classes=[(LABEL, PLAIN)], masked_hashtags=[LABEL],
            sample={"filter": FILTER, "uncoded": {"skipped": [KEY], "piloted": [KEY]}, ...: PLAIN},
            sample_objection=PROSE,
            file=Frame(
                "asked probability stratum", key=KEY_COLUMN, label=(LABEL, pl.String), asked=KEY_COLUMN,
                probability=(PLAIN, pl.Float64), stratum=(LABEL, pl.String),
            ),
        ),
        Table(
            "gold_sets", "Frozen label sets; `file` has each post's label.",
            from_format_1=with_new_search, after_import=_check,
        ),
        Bin(
            "gold", "gold set", "gold/<int:number>/", by="number",
            contents=lambda rows: counted(frozen_label=total(rows, "post_count")),
            stays="Runs stay, without their scores against it. So do coders' answers.",
        ),
        forget=_forget,
    ),
]
