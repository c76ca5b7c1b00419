"""A model's topic shares, overall and in time bins, corrected by a coded sample where there is one."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from analysis.supervised.models import ModelLabels
from analysis.supervised.samples import coded_texts, matched, population
from annotation.datasets.timeline import WIDTHS, binned, width_for
from annotation.gold.models import GoldSet
from annotation.stats.shares import Population, Sample, Shares, estimate_shares
from topicsite import files

POSTS, TEXTS = "posts", "texts"
UNITS = {POSTS: "posts", TEXTS: "distinct texts"}
MOST_BINS = 60
_USUAL_BINS = 24
_CODED_A_BIN = 40


@dataclass(frozen=True)
class Domain:
    """All of the posts, or those of one time bin. Arrays have an entry for each of the report's labels."""

    counts: NDArray[np.intp]
    coded_counts: NDArray[np.intp]
    corrected: Shares | None
    alone: Shares | None
    start: datetime | None = None
    end: datetime | None = None

    @property
    def size(self) -> int:
        return int(self.counts.sum())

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
    width: str
    widths: list[str]
    bins: list[Domain]
    undated: int

    @property
    def filter(self) -> dict[str, str]:
        return self.gold.sample["filter"] if self.gold and self.gold.sample else {}


def share_report(
    applied: ModelLabels, gold: GoldSet | None = None, unit: str = POSTS, width: str = ""
) -> ShareReport:
    """`gold` is one of `samples.candidates` with no objection. A `width` that does not suit is replaced."""
    return _report(applied, gold, unit, width, applied.posts_file, gold.file if gold else "")


def counted_posts(applied: ModelLabels, gold: GoldSet | None, unit: str, sure: str = "") -> pl.DataFrame:
    """The rows of the model's labels that a share counts. A distinct text counts where it first appears.

    They come oldest first, unless `sure` asks for the "least" or the "most" sure.
    """
    return _counted(applied, gold, unit, sure, applied.posts_file)


@lru_cache(maxsize=4)
def _counted(applied: ModelLabels, gold: GoldSet | None, unit: str, sure: str, _file: str) -> pl.DataFrame:
    posts = population(applied, gold)
    if unit == TEXTS:
        posts = posts.filter(pl.col("text").is_first_distinct())
    if sure in ("least", "most"):
        posts = posts.sort("confidence", descending=sure == "most", maintain_order=True)
    return posts


@lru_cache(maxsize=64)
def _report(applied: ModelLabels, gold: GoldSet | None, unit: str, width: str, *_files: str) -> ShareReport:
    posts = counted_posts(applied, gold, unit)
    names = matched(gold.labels, applied.labels) if gold else {}
    names |= {name: name for name in (gold.labels if gold else []) if name not in names}
    labels = list(dict.fromkeys([*applied.labels, *names.values()]))
    coded, shares = None, np.empty((0, 0), np.float16)
    if gold:
        places = {name: labels.index(label) for name, label in names.items()}
        coded = coded_texts(applied, gold).with_columns(
            pl.col("label").replace_strict(places), pl.col("stratum").rank("dense") - 1
        )
        shares = files.load_arrays(applied.shares_file)["shares"]
        shares = np.pad(shares, ((0, 0), (0, len(labels) - shares.shape[1])))

    dated = posts.drop_nulls("created_at")
    widths, bins = _widths(dated["created_at"]), []
    if widths:
        usual = _USUAL_BINS if coded is None else max(2, min(_USUAL_BINS, len(coded) // _CODED_A_BIN))
        width = next(
            each for each in (width, width_for(dated["created_at"], usual), widths[-1]) if each in widths
        )
        parts = dated.with_columns(binned(width)).partition_by("start", "end", as_dict=True)
        bins = [_domain(part, len(labels), coded, shares, *span) for span, part in parts.items()]
    coded_as = {label: name for name, label in names.items()}
    overall = _domain(posts, len(labels), coded, shares)
    return ShareReport(
        applied, gold, unit, labels, coded_as, overall, width, widths, bins, len(posts) - len(dated)
    )


def _widths(times: pl.Series) -> list[str]:
    """Those that cut the times into more than one bin, and not into too many."""
    if times.is_empty():
        return []
    names = list(WIDTHS)
    ends = pl.Series([times.min(), times.max()])
    fitting = names[names.index(width_for(times, MOST_BINS)) :]
    return [name for name in fitting if ends.dt.truncate(name).n_unique() > 1]


def _domain(
    posts: pl.DataFrame, labels: int, coded: pl.DataFrame | None, shares: NDArray[np.float16], *span: datetime
) -> Domain:
    counts = np.bincount(posts["place"].to_numpy(), minlength=labels)
    if coded is None:
        return Domain(counts, np.zeros(labels, np.intp), None, None, *span)
    copies = np.bincount(posts["text"].to_numpy(), minlength=len(shares))
    present, texts = np.flatnonzero(copies), coded["text"].to_numpy()
    whole = Population.of(shares[present], copies[present])
    sample = Sample(
        coded["label"].to_numpy(),
        shares[texts].astype(np.float64),
        copies[texts].astype(np.float64),
        coded["probability"].to_numpy(),
        coded["stratum"].to_numpy(),
    )
    coded_counts = np.bincount(sample.coded[sample.copies > 0], minlength=labels)
    corrected, alone = (estimate_shares(whole, sample, use_classifier) for use_classifier in (True, False))
    return Domain(counts, coded_counts, corrected, alone, *span)
