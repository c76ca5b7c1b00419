"""Names for topics and themes, from whole phrases of their posts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from analysis.engine.corpus import Corpus
from annotation.text.column import as_column
from annotation.text.phrases import phrases_of

_POSTS_READ, _FEWEST_A_TOPIC = 8000, 100
_CHARACTERS_READ, _FEWEST_A_POST = 2_500_000, 320
_CANDIDATES = 60
_MOST_PHRASES, _LONGEST_NAME = 3, 60


@dataclass(frozen=True)
class _Phrase:
    written: str
    stems: str
    share: float
    score: float

    def repeats(self, other: "_Phrase") -> bool:
        mine, theirs = ("".join(filter(str.isalnum, each.written.lower())) for each in (self, other))
        starts = [
            {stem.lstrip("#")[:5] for stem in each.stems.split()} - {"of", "for"} for each in (self, other)
        ]
        return bool(starts[0] & starts[1]) or (
            min(len(mine), len(theirs)) > 3 and (mine in theirs or theirs in mine)
        )


def names_of(
    corpus: Corpus,
    topics: NDArray[np.integer],
    themes: Sequence[int],
    hidden: Collection[str] = (),
    weights: NDArray[np.floating] | None = None,
) -> tuple[list[str], list[str]]:
    """A name for each topic, and for each theme. `themes` has each topic's theme, or is empty.

    A name is up to three phrases that are frequent in the topic's distinct texts and rare elsewhere. It is
    empty where they have no word. No name has a `hidden` word. Where the corpus is a sample, `weights` says
    how many posts each stands for.
    """
    count = max(int(topics.max(initial=-1)) + 1, len(themes))
    sample = _sample(corpus, topics, max(_POSTS_READ // max(count, 1), _FEWEST_A_TOPIC))
    if weights is not None:
        sample = sample.with_columns(pl.col("weight") * weights[sample["post"].to_numpy()])
    read = corpus.subset(sample["post"].to_numpy())
    phrases = phrases_of(_beginnings(as_column(read.texts)), read.languages, hidden)
    names = _names(phrases, sample, count)
    if not len(themes):
        return names, []
    theme_of = np.append(themes, -1)
    by_theme = sample.with_columns(group=theme_of[sample["group"].to_numpy()])
    theme_names = _names(phrases, by_theme, max(themes) + 1)
    for topic, theme in enumerate(themes):
        if list(themes).count(theme) == 1:
            theme_names[theme] = names[topic]
    return names, theme_names


def _beginnings(texts: pl.Series) -> list[str]:
    """Whole texts, unless together they are long."""
    if texts.str.len_chars().sum() <= _CHARACTERS_READ:
        return texts.to_list()
    most = max(_CHARACTERS_READ // len(texts), _FEWEST_A_POST)
    beginnings = texts.str.head(most).str.replace(r"\s\S{0,40}$", "")
    return texts.zip_with(texts.str.len_chars() <= most, beginnings).to_list()


def _sample(corpus: Corpus, topics: NDArray[np.integer], most: int) -> pl.DataFrame:
    """Distinct texts from all over each `group`, with their `weight`. The posts' order does not matter."""
    place, size = pl.int_range(pl.len()).over("group"), pl.len().over("group")
    return (
        pl.DataFrame({"group": topics, "copy": corpus.copies(), "order": corpus.canonical()[1]})
        .with_row_index("post")
        .sort("copy", "order")
        .unique(["group", "copy"], keep="first", maintain_order=True)
        .with_columns(weight=(size / most).clip(1))
        .filter(place * most % size < most)
        .with_row_index("row")
    )


def _names(phrases: pl.DataFrame, sample: pl.DataFrame, count: int) -> list[str]:
    candidates = _candidates(phrases, sample)
    names: list[str] = []
    leads: set[str] = set()
    for group in range(count):
        whole = _whole(candidates.get(group, []))
        # A phrase that leads a larger topic's name says little of what sets this one apart.
        ranked = sorted(whole, key=lambda phrase: -phrase.score / (1 + (phrase.stems in leads)))
        chosen: list[_Phrase] = []
        for phrase in ranked:
            is_enough = len(chosen) >= _MOST_PHRASES or (
                len(chosen) > 1 and phrase.score < chosen[0].score / 4
            )
            if is_enough and not any(_alike(_joined(chosen), name) for name in names):
                break
            if len(_joined([*chosen, phrase])) <= _LONGEST_NAME and not any(map(phrase.repeats, chosen)):
                chosen.append(phrase)
        leads.update(phrase.stems for phrase in chosen[:1])
        names.append(_joined(chosen))
    return [
        f"{name} ({before + 1})" if name and (before := names[:place].count(name)) else name
        for place, name in enumerate(names)
    ]


def _candidates(phrases: pl.DataFrame, sample: pl.DataFrame) -> dict[int, list[_Phrase]]:
    """Each group's best phrases, by their part in the divergence of its texts from all."""
    sample = sample.with_columns(size=pl.col("weight").sum().over("group"))
    uses = phrases.join(sample, on="row")
    # Rounded, since a sum's last digits vary with the order in which threads add.
    weight, length = pl.col("weight").sum().round(6), pl.col("length")
    counted = (
        uses.group_by("row", "stems")
        .agg(pl.col("group", "weight", "size", "length").first(), pl.col("verb", "runs_on").all())
        .group_by("group", "stems")
        .agg(weight, pl.col("size", "length").first(), pl.col("verb", "runs_on").mean(), texts=pl.len())
    )
    share, overall = pl.col("weight") / pl.col("size").round(6), weight.over("stems") / sample["weight"].sum()
    score = (
        share
        * (share / overall).clip(1.01).log()
        * (1 - length / pl.col("texts")).clip(0.01)  # A long phrase that few use is a turn of speech.
        * length.clip(1, 3)
        * (1.1 - pl.col("verb"))
        * (1.1 - pl.col("runs_on") ** 2)
        / (1 + pl.col("stems").str.starts_with("#"))
    )
    best = (
        counted.with_columns(share=share, score=score.round(9))
        .filter(pl.col("group") >= 0)
        .sort("score", "stems", descending=[True, False])
        .group_by("group", maintain_order=True)
        .head(_CANDIDATES)
    )
    spellings = (
        uses.join(best, on=["group", "stems"], how="semi")
        .group_by("group", "stems", "written")
        .agg(inside=(~pl.col("opens")).sum(), anywhere=pl.len())
        .sort("inside", "anywhere", "written", descending=True)
        .unique(["group", "stems"], keep="first")
    )
    listed: dict[int, list[_Phrase]] = {}
    rows = best.join(spellings, on=["group", "stems"], maintain_order="left")
    for group, *fields in rows.select("group", "written", "stems", "share", "score").rows():
        listed.setdefault(group, []).append(_Phrase(*fields))
    return listed


def _whole(phrases: list[_Phrase]) -> list[_Phrase]:
    """A phrase that mostly stands inside a longer one hands its score on: Court to Supreme Court."""
    scores = {phrase.stems: phrase.score for phrase in phrases}
    for phrase in sorted(phrases, key=lambda each: len(each.stems)):
        longer = [each for each in phrases if f" {phrase.stems} " in f" {each.stems} " and each is not phrase]
        home = max(longer, key=lambda each: each.share, default=None)
        if home and home.share >= phrase.share / 2:
            scores[home.stems] = max(scores[home.stems], scores.pop(phrase.stems))
    return [replace(phrase, score=scores[phrase.stems]) for phrase in phrases if phrase.stems in scores]


def _joined(phrases: list[_Phrase]) -> str:
    return ", ".join(phrase.written for phrase in phrases)


def _alike(one: str, other: str) -> bool:
    return set(one.lower().split(", ")) <= set(other.lower().split(", "))
