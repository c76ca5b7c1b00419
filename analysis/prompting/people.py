"""What people gave for a prompt's question, and which of those texts serve to improve it or to test it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from analysis.prompting.models import Prompt, Purpose
from analysis.supervised.samples import matched
from annotation.datasets.keys import is_among
from annotation.datasets.models import Version
from annotation.datasets.selection import Selection
from annotation.gold.models import GoldSet, Source
from annotation.labelling.pool import texts_of
from annotation.labelling.rules import settled
from annotation.labelling.scope import Scope
from annotation.stats.sampling import TEXT
from topicsite.jobs.models import State

MOST_SPACING = 4
SHORTEST_QUOTE = 15
_SETTLED = {"key": pl.Int64, "people": pl.String}
_VOTES = {"key": pl.Int64, "coder": pl.String, "vote": pl.String}


@dataclass(frozen=True)
class People:
    """A text goes by the `key` of its first post.

    `texts` has the label that `people` settled on, which is null where they differ. `votes` has each
    `coder`'s `vote`. With no round of the codebook, the labels are those of an imported `gold` set.
    """

    texts: pl.DataFrame
    votes: pl.DataFrame
    gold: GoldSet | None = None


def people_of(prompt: Prompt, version: Version) -> People:
    codebook = prompt.codebook_version.codebook
    question = prompt.question_in(codebook.latest)
    answers = Scope(prompt.dataset, codebook, None, question).answers
    if not answers.by_item:
        return _imported(prompt, version, [option.name for option in question.offered])
    post, agreed = answers.post_of_item(), settled(answers, "majority") | answers.verdicts
    texts = [
        (post[item], question.named(agreed[item]) if item in agreed else None) for item in answers.by_item
    ]
    votes = [(post[each.item], each.coder, question.named(each.value)) for each in answers.in_order]
    return People(
        _by_text(pl.DataFrame(texts, _SETTLED, orient="row"), version).unique("key", keep="first"),
        _by_text(pl.DataFrame(votes, _VOTES, orient="row"), version),
    )


def _imported(prompt: Prompt, version: Version, offered: list[str]) -> People:
    for gold in prompt.dataset.gold_sets.filter(source=Source.IMPORT):
        names = matched(gold.labels, offered)
        if 2 * sum(posts for label, posts in gold.classes if label in names) > gold.post_count:
            texts = _by_text(gold.frame.select("key", people=pl.col("label").replace(names)), version)
            return People(texts.unique("key", keep="first"), pl.DataFrame(schema=_VOTES), gold)
    return People(pl.DataFrame(schema=_SETTLED), pl.DataFrame(schema=_VOTES))


def _by_text(rows: pl.DataFrame, version: Version) -> pl.DataFrame:
    return rows.join(texts_of(version), on="key", maintain_order="left").with_columns(key="text").drop("text")


def offered_texts(prompt: Prompt, version: Version, people: People) -> dict[str, pl.Series]:
    """The keys for trials and for tests, in an order of chance that every prompt shares.

    Half of the coded texts are kept for tests. With none coded, a trial takes any texts.
    """
    texts = Selection(version).among(texts_of(version)).unique("text", keep="first")
    if len(people.texts):
        texts = texts.filter(is_among(texts["text"], people.texts["key"]))
    chance = _mixed(texts["text"].to_numpy())
    texts = texts.with_columns(chance=chance, is_kept=chance % 2 == 1).sort("chance")
    if people.texts.is_empty():
        return {Purpose.TRIAL: texts["key"], Purpose.TEST: texts["key"].clear()}
    is_fresh = pl.col("is_kept") & ~was_seen(prompt, version, texts["key"])
    return {Purpose.TRIAL: texts.filter(~is_fresh)["key"], Purpose.TEST: texts.filter(is_fresh)["key"]}


def was_seen(prompt: Prompt, version: Version, keys: pl.Series) -> pl.Series:
    """Whether each post has a text that may have served to improve the prompt."""
    texts = texts_of(version)
    seen = texts.filter(is_among(texts["key"], pl.Series(prompt.seen, dtype=pl.Int64)))["text"]
    return pl.Series(is_among(keys, texts.filter(is_among(texts["text"], seen))["key"]))


def seen_before(prompt: Prompt, version: Version) -> list[int]:
    """For a new prompt. A test shows no single answer, but the labels of all posts show every error."""
    seen = set(_quoted(prompt.text, version))
    for earlier in prompt.kin:
        seen.update(earlier.seen)
    askings = prompt.dataset.askings.filter(prompt__in=prompt.kin, job__state=State.DONE)
    for asking in askings.exclude(purpose=Purpose.TEST):
        seen.update(asking.keys)
        if asking.purpose == Purpose.ALL:
            labelled = Selection.recorded(asking.version, asking.filter).among(texts_of(asking.version))
            coded = people_of(prompt, asking.version).texts["key"]
            seen.update(coded.filter(is_among(coded, labelled["text"])))
    return sorted(seen)


def _quoted(text: str, version: Version) -> list[int]:
    text = " ".join(text.split())
    starts = pl.Series([text[place : place + SHORTEST_QUOTE] for place in range(len(text) - SHORTEST_QUOTE)])
    # Spaces apart, a post that is quoted whole is no longer than the text.
    could_fit = pl.col("text").str.len_bytes() <= MOST_SPACING * len(text.encode())
    posts = version.frame.filter(could_fit).select("key", text=TEXT.str.replace_all(r"\s+", " "))
    likely = posts.filter(pl.col("text").str.head(SHORTEST_QUOTE).is_in(starts.implode()))
    return [key for key, post in likely.unique("text", keep="first").rows() if post in text]


def _mixed(keys: np.ndarray) -> np.ndarray:
    """SplitMix64, which unlike Polars' hash stays the same from release to release."""
    mixed = keys.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        mixed = (mixed ^ mixed >> np.uint64(shift)) * np.uint64(factor)
    return mixed
