"""Edits that are looked at before they are made: a topic's parts, and the posts that could follow a move."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from analysis.engine.regrouping import Description, cosines, leanings, part_centres
from analysis.runs.editing import STALE, Draft, cleaned, described, plan_move, record
from analysis.runs.models import Edit, Run
from analysis.runs.topics import Topics
from analysis.runs.vectors import vectors_of
from annotation.datasets.keys import Lookup, is_among
from topicsite import files
from topicsite.errors import InputError
from topicsite.memory import kept
from topicsite.projects.models import User

EXAMPLES = 3


class NotReadyError(InputError):
    def __init__(self) -> None:
        super().__init__("The posts are still being prepared for this. Try again in a moment.")


@dataclass
class Part:
    keys: pl.Series
    size: int
    examples: list[int]
    description: Description

    @property
    def words(self) -> list[str]:
        return [word for word, _ in self.description.terms]

    @property
    def name(self) -> str:
        return ", ".join(self.description.phrases or self.words[:3]) or "no terms"


def fingerprint(*keys: pl.Series) -> str:
    """A form sends it back, so that what is done is what was shown."""
    return hashlib.sha256(b"|".join(each.to_numpy().tobytes() for each in keys)).hexdigest()[:16]


@kept(16)
def parts_of(topics: Topics, number: int, count: int) -> list[Part]:
    """Up to `count` parts, the largest first. Excluded posts go along, and do not shape them."""
    keys = topics.frame.filter(topic=number)["key"]
    counts = is_among(keys, topics.posts(None)["key"])
    codes = _codes(topics.run, keys)
    if len(centres := part_centres(codes[counts], count)) < 2:
        raise InputError("This topic has too few different posts to split.")
    closeness = cosines(codes, centres)
    found = closeness.argmax(axis=1)
    sizes = np.bincount(found[counts], minlength=len(centres))
    ranked = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    places = closeness[:, ranked].argmax(axis=1)
    groups = Lookup(keys.filter(counts), pl.Series(places[counts]))(topics.frame["key"])
    parts = []
    for place, description in enumerate(described(topics, groups)):
        own = (places == place) & counts
        # Copies are equally close, and one of them is enough.
        _, distinct = np.unique(-closeness[own, ranked[place]].round(5), return_index=True)
        examples = keys.filter(own).gather(distinct[: EXAMPLES * 10 : 10 if len(distinct) > 100 else 1])
        parts.append(
            Part(keys.filter(places == place), int(own.sum()), examples[:EXAMPLES].to_list(), description)
        )
    return parts


def split(
    run: Run,
    user: User | None,
    number: int,
    count: int,
    names: Mapping[int, str] | None = None,
    taken: Iterable[int] | None = None,
    seen: str | None = None,
) -> Edit | None:
    """Make topics of the parts that are `taken`, by default all but the largest. The rest stay.

    `names` go by the parts' places. What stays has that of the first part in it.
    """
    names = {place: cleaned(name) for place, name in (names or {}).items()}

    def plan(draft: Draft) -> None:
        topics, topic = draft.topics, draft.topic(number)
        parts = parts_of(topics, number, count)
        if seen not in (None, fingerprint(*(part.keys for part in parts))):
            raise InputError(STALE)
        out = [place for place in range(1, len(parts)) if taken is None or place in taken]
        if not out:
            raise InputError("Tick at least one part to make a topic of.")
        made = {place: draft.new_topic(names.get(place, ""), draft.theme_for(number)) for place in out}
        moved = pl.concat(parts[place].keys.to_frame().with_columns(topic=made[place]) for place in out)
        draft.move(moved)
        rest = parts[0].description
        if len(out) < len(parts) - 1:
            stays = (topics.frame["topic"] == number).to_numpy() & ~is_among(
                topics.frame["key"], moved["key"]
            )
            (rest,) = described(topics, stays - 1)
        draft.add("described", [number, *rest], *([made[place], *parts[place].description] for place in out))
        if names.get(0, topic.head.name) != topic.head.name:
            draft.add("names", [number, names[0]])

    return record(run, user, Edit.Kind.SPLIT, plan)


def destination(topics: Topics, move: Edit) -> int:
    """The topic that a move's posts went to, after any merge."""
    if move.kind != Edit.Kind.MOVE or move.number not in (edit.number for edit in topics.edits):
        raise InputError("That move has been undone.")
    return int(topics.head_of[move.part("moved")[0][1]])


def followers(topics: Topics, move: Edit, anywhere: bool = False) -> pl.DataFrame:
    """The `key`, `topic` and `leaning` of the posts of the topics that a move took from, likeliest first.

    None is offered that someone has placed by hand.
    """
    target, posts = destination(topics, move), topics.posts(None)
    sources = topics.head_of[[source for source, _, _ in move.part("moved")]].tolist()
    posts = posts.filter(pl.col("topic") != target, anywhere or pl.col("topic").is_in(sources))
    moved = files.load_frame(move.file)["key"]
    examples = _codes(topics.run, moved.filter(topics.numbers(moved) == target))
    if posts.is_empty() or not examples.any():
        return posts.clear().with_columns(leaning=0.0)
    codes = _codes(topics.run, posts["key"])
    posts = posts.with_columns(leaning=leanings(examples, codes, posts["topic"].to_numpy()).round(5))
    placed = pl.concat(files.load_frame(edit.file)["key"] for edit in topics.edits if edit.kind == move.kind)
    offered = posts.filter(codes.any(axis=1) & ~is_among(posts["key"], placed))
    return offered.sort("leaning", descending=True, maintain_order=True)


def follow(
    run: Run,
    user: User | None,
    move: Edit,
    count: int,
    anywhere: bool = False,
    staying: Iterable[int] = (),
    seen: str | None = None,
) -> Edit | None:
    """Send the `count` likeliest followers after a move, but for those that are `staying`."""
    kept = list(staying)

    def plan(draft: Draft) -> None:
        keys = followers(draft.topics, move, anywhere)["key"].head(count)
        if seen not in (None, fingerprint(keys)):
            raise InputError(STALE)
        plan_move(draft, keys.filter(~keys.is_in(kept)), destination(draft.topics, move))

    return record(run, user, Edit.Kind.FOLLOW, plan)


def _codes(run: Run, keys: pl.Series) -> np.ndarray:
    if (vectors := vectors_of(run)) is None:
        raise NotReadyError
    return vectors.codes_of(keys)
