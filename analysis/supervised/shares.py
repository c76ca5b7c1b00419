"""A model's shares of all its posts, beside what a coded sample makes of them. Findings break them down."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from analysis.supervised.models import ModelLabels
from analysis.supervised.samples import coded_sample, counted, names_for, sampled
from annotation.datasets.caching import cached_by_files
from annotation.datasets.categories import Labels
from annotation.datasets.selection import Selection
from annotation.gold.models import GoldSet
from annotation.stats.shares import Sample, Shares, estimate_shares

POSTS, TEXTS = "posts", "texts"
UNITS = {POSTS: "posts", TEXTS: "distinct texts"}


@dataclass(frozen=True)
class Domain:
    """The posts that are counted. Arrays have an entry for each of the report's labels."""

    size: int
    counts: NDArray[np.intp]
    coded_counts: NDArray[np.intp]
    corrected: Shares | None
    alone: Shares | None

    @property
    def coded(self) -> int:
        return int(self.coded_counts.sum())


@dataclass(frozen=True)
class ShareReport:
    """`labels` are the model's, then those only coders gave. `coded_as` has the coders' name for each."""

    applied: ModelLabels
    gold: GoldSet | None
    unit: str
    labels: list[str]
    coded_as: dict[str, str]
    overall: Domain

    @property
    def selection(self) -> Selection:
        return sampled(self.applied.categories, self.gold)

    @property
    def excluded_count(self) -> int:
        return self.applied.categories.excluded_count

    @property
    def unsampled(self) -> int:
        return self.selection.returned_count


@cached_by_files(4)
def counted_posts(given: Labels, gold: GoldSet | None, unit: str, sure: str = "") -> pl.DataFrame:
    """The rows of the model's labels that a share counts. A distinct text counts where it first appears.

    They come oldest first, unless `sure` asks for the "least" or the "most" sure.
    """
    posts = counted(given, gold)
    if unit == TEXTS:
        posts = posts.filter(pl.col("text").is_first_distinct())
    if sure in ("least", "most"):
        posts = posts.sort("confidence", descending=sure == "most", nulls_last=True, maintain_order=True)
    return posts


def share_report(applied: ModelLabels, gold: GoldSet | None = None, unit: str = POSTS) -> ShareReport:
    """`gold` is one of `samples.candidates` with no objection."""
    return _share_report(applied, applied.categories, gold, unit)


@cached_by_files(64)
def _share_report(applied: ModelLabels, given: Labels, gold: GoldSet | None, unit: str) -> ShareReport:
    posts = counted_posts(given, gold, unit)
    names = names_for(gold, applied.labels) if gold else {}
    labels = list(dict.fromkeys([*applied.labels, *names.values()]))
    sample = None
    if gold:
        places = {name: labels.index(label) for name, label in names.items()}
        sample = coded_sample(given, gold, places)
    coded_as = {label: name for name, label in names.items()}
    return ShareReport(applied, gold, unit, labels, coded_as, _domain(posts, len(labels), sample))


def _domain(posts: pl.DataFrame, labels: int, sample: Sample | None) -> Domain:
    texts, given = posts["text"].to_numpy(), posts["label"].to_numpy()
    counts = np.bincount(given[given >= 0], minlength=labels)
    if sample is None:
        return Domain(len(posts), counts, np.zeros(labels, np.intp), None, None)
    coded_counts = np.bincount(sample.coded[np.isin(sample.text, texts)], minlength=labels)
    corrected, alone = (estimate_shares(texts, each, labels, sample) for each in (given, None))
    return Domain(len(posts), counts, coded_counts, corrected, alone)
