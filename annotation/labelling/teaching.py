"""A teaching round has all its slots from the start, on random texts, so there is always a next post.

After each batch a job puts better texts in the next places that no browser has loaded.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import polars as pl
from django.db import transaction
from django.db.models import Count, F

from annotation.labelling.coders import blind_again
from annotation.labelling.drawing import append, start_drawn
from annotation.labelling.models import Draw, Item, Round, Slot, Status
from annotation.labelling.pool import texts_of
from annotation.labelling.sampling import Design, with_coders
from annotation.labelling.scheme import Question
from topicsite.errors import InputError
from topicsite.jobs import lifecycle
from topicsite.jobs.kinds import job_kinds
from topicsite.jobs.models import Job, State
from topicsite.projects.models import User

JOB = "teaching"
BATCH = 10
RESERVE = 2 * BATCH
"""So many are chosen each time, since coders go on while the next job waits."""
AHEAD = 4
"""A browser holds so few posts, since those can no longer be exchanged for better ones."""
MOST_TEXTS = 2000
POOL = 10_000
SUGGESTED = "suggested"
"""The stratum of an item that the classifier asked for."""
CALM, CALM_BATCHES = 0.02, 3
TEXTS_A_LABEL = 5
"""Before so many, a model that its labels' names have settled can be calm and still have much to learn."""


@dataclass
class Lessons:
    """`learned` counts the answers that the last job saw. Each step of the `curve` is a batch:

    `labels` so far; how many of the batch the model before it got `right`; the share of the pool whose
    label it `changed`; and a `stamp` of all that the step rests on.
    """

    question: str
    encoder: str
    download: bool = False
    stops_itself: bool = False
    learned: int = 0
    label_count: int = 0
    curve: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def of(cls, round_: Round) -> "Lessons":
        return cls(**round_.design["teaching"])

    @property
    def recent_change(self) -> float | None:
        last = [step["changed"] for step in self.curve[-CALM_BATCHES:]]
        return sum(last) / len(last) if len(last) == CALM_BATCHES else None

    @property
    def fewest(self) -> int:
        """The labelled texts that a verdict takes."""
        return max(CALM_BATCHES, math.ceil(TEXTS_A_LABEL * self.label_count / BATCH)) * BATCH

    @property
    def is_too_early(self) -> bool:
        return len(self.curve) * BATCH < self.fewest

    @property
    def has_levelled_off(self) -> bool:
        return not self.is_too_early and (self.recent_change or 0) < CALM


def question_of(round_: Round) -> Question:
    question = round_.codebook.latest.scheme.question(Lessons.of(round_).question)
    if question is None or question.kind == "multiple" or len(question.offered) < 2:
        raise InputError("The question that this round teaches no longer takes one of two or more labels.")
    return question


def pool_of(round_: Round) -> pl.DataFrame:
    """`key`, `text` and `copies` of the texts that it chooses among, and whether each `is_free` to be asked.

    Those of the codebook's random rounds are not, so that these can still test the classifier.
    """
    texts = texts_of(round_.version)
    samples = round_.dataset.rounds.main().filter(
        codebook=round_.codebook_id, draw__in=(Draw.RANDOM, Draw.STRATIFIED)
    )
    kept = _texts(texts, Item.objects.filter(round__in=samples).values_list("post", flat=True))
    asked = list(round_.items.values_list("post", flat=True)) if round_.pk else []
    distinct = round_.selection.among(texts).group_by("text", maintain_order=True)
    pool = distinct.agg(pl.col("key").first(), copies=pl.len())
    pool = pool[np.random.default_rng(Design(**round_.design).seed).permutation(len(pool))]
    pool = pool.filter((pl.int_range(pl.len()) < POOL) | pl.col("text").is_in(_texts(texts, asked)))
    # An erasure can make another copy a text's first.
    own = texts.filter(pl.col("key").is_in(asked)).unique("text").rename({"key": "asked"})
    pool = pool.join(own, on="text", how="left", maintain_order="left")
    pool = pool.select("text", "copies", key=pl.coalesce("asked", "key"))
    is_left = pl.col("key").is_in(round_.selection.today().among(pool)["key"].implode())
    return pool.with_columns(is_free=is_left & ~pl.col("text").is_in(kept))


def _texts(texts: pl.DataFrame, keys: Iterable[int]) -> pl.Series:
    return texts.filter(pl.col("key").is_in(list(keys)))["text"].implode()


@transaction.atomic
def start_teaching(round_: Round, coders: Iterable[User]) -> None:
    items = _by_chance(round_, Design(**round_.design).size)
    title = f"Choose the next posts of “{round_}”"
    round_.job = lifecycle.submit(JOB, round_.dataset.project, round_.created_by, title)
    start_drawn(round_, coders, items)


@transaction.atomic
def ask_for_more(round_: Round, count: int) -> None:
    round_ = Round.objects.select_for_update(no_key=True).get(pk=round_.pk)
    if round_.item_count + count > MOST_TEXTS:
        raise InputError(
            f"A teaching round takes {MOST_TEXTS:,} texts, and this one has {round_.item_count:,}."
        )
    append(round_, _by_chance(round_, count))
    round_.design["teaching"]["stops_itself"], round_.closed_at = False, None
    round_.save(update_fields=["design", "closed_at"])
    blind_again([round_])
    lifecycle.redo(Job.objects.filter(round=round_))


def _by_chance(round_: Round, count: int) -> pl.DataFrame:
    asked = list(round_.items.values_list("post", flat=True)) if round_.pk else []
    items = pool_of(round_).filter("is_free", ~pl.col("key").is_in(asked)).head(count)
    if items.is_empty():
        raise InputError(
            "No text is left to ask. Those of the codebook's random rounds are kept for testing."
        )
    design = Design(**round_.design)
    items = items.with_columns(stratum=pl.lit(""), probability=None)
    return with_coders(items, design, np.random.default_rng([design.seed, len(asked)]))


def answer_count(round_: Round) -> int:
    return Slot.objects.labelled([round_]).count()


def learn_if_due(round_id: int) -> None:
    """Queue the job after a batch, and after the last post. One that is under way asks again when it ends."""
    round_ = Round.objects.filter(pk=round_id, job__state=State.DONE).first()
    if round_ is None:
        return
    count, learned = answer_count(round_), Lessons.of(round_).learned
    if count // BATCH != learned // BATCH or (count != learned and not round_.is_under_way):
        with transaction.atomic():
            lifecycle.redo(Job.objects.filter(round=round_))


def _unseen(round_: Round, is_locking: bool = False) -> list[Item]:
    """The items that no browser has loaded, in the order of asking."""
    slots = Slot.objects.filter(item__in=round_.items.values("pk"), was_shown=False, status=Status.OPEN)
    if is_locking:
        slots = slots.select_for_update(skip_locked=True)
    waiting = Counter(slots.values_list("item", flat=True))
    items = round_.items.filter(labels=None).annotate(places=Count("slots")).order_by("pk")
    return [item for item in items if waiting[item.pk] == item.places]


def taken_keys(round_: Round) -> list[int]:
    """The posts that coders have met, or are about to."""
    unseen = [item.pk for item in _unseen(round_)]
    return list(round_.items.exclude(pk__in=unseen).values_list("post", flat=True))


def ask_next(round_: Round, suggested: Sequence[tuple[int, int]]) -> None:
    """Put these (key, copies) pairs in the next unseen places. Call it in a transaction."""
    items = _unseen(round_, is_locking=True)
    taken = set(round_.items.values_list("post", flat=True)) - {item.post_id for item in items}
    first = {key: (copies, SUGGESTED) for key, copies in suggested if key not in taken}
    rest = {item.post_id: (item.copies, "") for item in items if item.post_id not in first}
    wanted = [*first.items(), *rest.items()][: len(items)]
    # What stays keeps its place where it can, so that few rows are written.
    staying = {key for key, _ in wanted[len(first) :]} & {item.post_id for item in items[len(first) :]}
    moving = [item for item in items if item.post_id not in staying]
    for item, (key, (copies, stratum)) in zip(
        moving, (w for w in wanted if w[0] not in staying), strict=True
    ):
        item.post_id, item.copies, item.stratum = key, copies, stratum
    # Two may change places, and a round has each post once. Foreign keys are checked only at the commit.
    Item.objects.filter(pk__in=[item.pk for item in moving]).update(post=-F("pk"))
    Item.objects.bulk_update(moving, ["post", "copies", "stratum"])


def note_lessons(round_: Round, **changes: Any) -> Lessons:
    """Call it in a transaction."""
    design = Round.objects.select_for_update(no_key=True).get(pk=round_.pk).design
    lessons = Lessons(**design["teaching"] | changes)
    Round.objects.filter(pk=round_.pk).update(design=design | {"teaching": asdict(lessons)})
    return lessons


def mend_job(round_: Round) -> None:
    """A bundle gives every round the job that draws it."""
    if round_.is_teaching:
        Lessons.of(round_)
        Job.objects.filter(round=round_).update(kind=JOB, queue=job_kinds()[JOB].queue)
