"""Keeps other people's labels and models' topics from whoever still has posts to label.

It goes by assignment, not by role, and covers a whole dataset: a count or a search result can give a
label away as surely as the label itself.
"""

from datetime import datetime
from hashlib import blake2b

import numpy as np
import polars as pl
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from annotation.datasets.caching import cached_by_files
from annotation.datasets.keys import rows_with
from annotation.datasets.models import Dataset, Version
from annotation.datasets.preparing import FEW_BYTES, Numbers, is_much, stored_by_a_job
from annotation.labelling.models import Item, Round, Seat, Sighting, Slot, Status
from topicsite.projects.models import Project, User

NOT_WORDING = r"^\s*rt\b|@[\w.@-]+|https?://\S+|&\w+;|\W"
"""What a retweet, another export or pseudonyms can change in a post."""
LEAST_WORDING = 20
"""With fewer characters left, as in “@ann thanks!”, unrelated posts would pass for the same."""


def blinding_round(user: User, dataset: Dataset) -> Round | None:
    """The round that keeps the user from this dataset's labels."""
    seats = filter(_blinds, _seats(user, dataset.project_id).filter(has_blind_work=True))
    return next((seat.round for seat in seats if _covers(seat.round, dataset)), None)


def labels_in_project(user: User, project: Project) -> bool:
    """Whether the user has posts left in any blind round of the project."""
    return bool(datasets_being_labelled(user, project.pk))


def datasets_being_labelled(user: User, project_id: int) -> set[int]:
    """The keys of those with such a round. It reads no posts, and so misses other uploads of them."""
    seats = filter(_blinds, _seats(user, project_id).filter(has_blind_work=True))
    return {seat.round.dataset_id for seat in seats}


def record_look(user: User, dataset: Dataset, at_answers: bool = False) -> None:
    """The user is shown labels or topics, so what they answer from now on is not blind.

    A look `at_answers` of other coders also makes what they have answered final.
    """
    now = timezone.now()
    is_news = Q(has_blind_work=True)
    if at_answers:
        is_news |= Q(final_at=None) | Q(final_at__lt=F("unblinded_at"))
    for seat in _seats(user, dataset.project_id).filter(is_news):
        if _covers(seat.round, dataset):
            Seat.objects.filter(pk=seat.pk).update(
                has_blind_work=False,
                unblinded_at=now if seat.has_blind_work else seat.unblinded_at,
                final_at=now if at_answers else seat.final_at,
            )
    seen = Sighting.objects.filter(user=user).values("round")
    sightings = [
        Sighting(round_id=key, user=user)
        for key in dataset.rounds.ready().exclude(pk__in=seen).values_list("pk", flat=True)
        if Slot.objects.filter(seat__round=key, status=Status.LABELLED).exists()
    ]
    Sighting.objects.bulk_create(sightings, ignore_conflicts=True)


def is_blind(seat: Seat, slot: Slot, moment: datetime) -> bool:
    """Whether, until that moment, the site had shown the coder nobody else's label for the slot's post."""
    if any(ended and ended <= moment for ended in (seat.unblinded_at, seat.round.blinding_lifted_at)):
        return False
    sightings = Sighting.objects.filter(
        user=seat.coder.user_id, round__codebook=seat.round.codebook_id, seen_at__lte=moment
    )
    seen = list(sightings.values_list("round", flat=True))
    if not seen or seat.round_id in seen:
        return not seen
    asked_before = Item.objects.filter(round__in=seen, post=slot.item.post_id)
    answered = Slot.objects.filter(item__in=asked_before).values_list("status", "seat__coder")
    return not any(status == Status.LABELLED and coder != seat.coder_id for status, coder in answered)


def _seats(user: User, project_id: int) -> QuerySet[Seat]:
    """Every page of a dataset asks, and mostly finds none, so the query is kept small."""
    return Seat.objects.filter(
        coder__user=user, coder__project=project_id, round__is_drawn=True, round__blinding_lifted_at=None
    ).prefetch_related("round__dataset")


def _blinds(seat: Seat) -> bool:
    round_ = seat.round
    if seat.left_at or round_.closed_at or round_.deleted_at or round_.dataset.deleted_at:
        return False
    slots = Slot.objects.filter(seat=seat)
    return slots.filter(status=Status.OPEN).exists() or slots.incomplete(round_.codebook.latest).exists()


def _covers(round_: Round, dataset: Dataset) -> bool:
    """The same posts may have been uploaded twice, once with their labels, and under any ids."""
    return round_.dataset_id == dataset.pk or _has_twin(round_, dataset.current)


@cached_by_files(1024)
def _has_twin(round_: Round, version: Version) -> bool:
    theirs = wordings(version)
    rows = rows_with(
        round_.version, pl.Series(list(round_.items.values_list("post", flat=True)), dtype=pl.Int64)
    )
    texts = round_.version.frame["text"].gather(rows)
    return bool(np.isin(wordings(round_.version)[rows] if is_much(texts) else _digests(texts), theirs).any())


@stored_by_a_job
def wordings(version: Version) -> Numbers:
    return _digests(version.frame["text"])


def _digests(texts: pl.Series) -> Numbers:
    """Not Polars's own hash, which may change from one of its versions to the next."""
    text = pl.col("text").str.strip_chars()
    wording = text.str.to_lowercase().str.replace_all(NOT_WORDING, "")
    telling = pl.when(wording.str.len_chars() >= LEAST_WORDING).then(wording).otherwise(text)
    size = max(1, int(FEW_BYTES * len(texts) // (texts.estimated_size() + 1)))
    parts = (part.select(telling).to_series() for part in texts.to_frame().iter_slices(size))
    digests = (blake2b(each.encode(), digest_size=8).digest() for part in parts for each in part)
    return np.frombuffer(b"".join(digests), "<i8")
