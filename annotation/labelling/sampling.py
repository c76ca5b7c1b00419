"""Which texts a round asks about, and with what probability."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from annotation.datasets.columns import columns_of
from annotation.datasets.groups import groupable, grouped
from annotation.datasets.keys import rows_of
from annotation.datasets.models import Version
from annotation.datasets.profile import is_of_kind
from annotation.labelling.models import Draw, Item, Round
from annotation.stats.sampling import TEXT, distinct_texts, draw
from topicsite.errors import InputError

STRATA = {
    "day": ("Day", pl.col("created_at").dt.strftime("%Y-%m-%d")),
    "month": ("Month", pl.col("created_at").dt.strftime("%Y-%m")),
    "language": ("Language", pl.col("language")),
    "kind": (
        "Kind: original, reply or retweet",
        pl.when(is_of_kind("retweet"))
        .then(pl.lit("retweet"))
        .when(is_of_kind("reply"))
        .then(pl.lit("reply"))
        .otherwise(pl.lit("original")),
    ),
    "label": ("Imported label", pl.col("label")),
}
COLUMN = "column:"
TOPICS = "topics"


@dataclass
class Chosen:
    """Posts that something other than chance picked, best first, and in plain words how."""

    keys: list[int]
    description: str


@dataclass
class Design:
    filter: dict[str, str] = field(default_factory=dict)
    size: int = 0
    seed: int = 0
    strata: str = ""
    equal_strata: bool = False
    coders_a_post: int = 2
    overlap: float = 1.0
    skip_asked: bool = False
    # Whether a text's chance went by its copies. Some stored rounds drew every text alike.
    by_copies: bool = False
    # How many texts `skip_asked` left out.
    left_out: int | None = None
    keys: list[int] = field(default_factory=list)
    description: str = ""
    # For each stratum of a column, its name. Items have only its number, since a bundle may lack the column.
    stratum_names: list[str] | None = None
    # For a round that checks a run's topics, the fields of `precision.Checked`.
    topics: dict[str, Any] | None = None
    # For a teaching round, the fields of `teaching.Lessons`.
    teaching: dict[str, Any] | None = None

    @property
    def strata_title(self) -> str:
        if self.strata == TOPICS:
            return "topic"
        if self.strata in STRATA:
            return STRATA[self.strata][0].lower()
        return self.strata and f"the column “{self.strata.removeprefix(COLUMN)}”"


def strata_offered(version: Version) -> list[tuple[str, str]]:
    further = filter(columns_of(version).__contains__, groupable(version))
    by_columns = [(COLUMN + name, f"The column “{name}”") for name in further]
    return [*((name, title) for name, (title, _) in STRATA.items()), *by_columns]


def population(round_: Round) -> pl.DataFrame:
    """The posts that the round draws from."""
    posts = round_.selection.posts
    return posts.head(Design(**round_.design).size) if round_.draw == Draw.FIRST else posts


def draw_items(round_: Round) -> pl.DataFrame:
    """`key`, `copies`, `stratum`, `probability` and `coders` of each text, in the order of asking.

    It notes in the round's design how they were drawn, for the caller to save.
    """
    design = Design(**round_.design)
    chance = np.random.default_rng(design.seed)
    posts = population(round_)
    if round_.draw == Draw.CHOSEN:
        rank = pl.DataFrame({"key": design.keys}).unique(maintain_order=True).with_row_index("rank")
        posts = posts.join(rank, on="key", how="left").sort("rank", "key", nulls_last=True)
    items = distinct_texts(posts.select("key", "text", stratum=_stratum(round_, posts)))
    if design.skip_asked:
        fresh = items.join(_asked_before(round_), on="text", how="anti", maintain_order="left")
        round_.design["left_out"], items = len(items) - len(fresh), fresh
    if round_.draw == Draw.CHOSEN:
        items = items.filter(pl.col("key").is_in(design.keys)).head(design.size)
    if items.is_empty():
        raise InputError("No post is left to draw. Widen the search, or allow texts that were asked before.")

    if round_.draw in (Draw.FIRST, Draw.CHOSEN):
        items = items.with_columns(probability=None)
    else:
        size = len(items) if round_.draw == Draw.ALL else design.size
        items = draw(items, size, chance, design.equal_strata)
        round_.design["by_copies"] = True
    return with_coders(items, design, chance)


def with_coders(items: pl.DataFrame, design: Design, chance: np.random.Generator) -> pl.DataFrame:
    is_shared = chance.permutation(len(items)) < round(design.overlap * len(items))
    coders = pl.Series(np.where(is_shared, design.coders_a_post, 1))
    return items.select("key", "copies", "stratum", "probability", coders=coders)


def _stratum(round_: Round, posts: pl.DataFrame) -> pl.Expr:
    strata = round_.design["strata"] if round_.draw == Draw.STRATIFIED else ""
    if not strata.startswith(COLUMN):
        return STRATA[strata][1].fill_null("") if strata else pl.lit("")
    split = grouped(round_.version, strata.removeprefix(COLUMN))
    round_.design["stratum_names"] = [group.name for group in split.groups]
    return pl.lit(pl.Series(split.numbers[rows_of(round_.version, posts["key"])]).cast(pl.String))


def _asked_before(round_: Round) -> pl.DataFrame:
    """A teaching round's texts stay in the draw, which would else lack the hardest."""
    earlier = round_.dataset.rounds.ready().filter(codebook=round_.codebook_id).exclude(draw=Draw.TEACHING)
    keys = list(Item.objects.filter(round__in=earlier).values_list("post_id", flat=True))
    return round_.version.frame.filter(pl.col("key").is_in(keys)).select(TEXT)
