"""Coders joining and leaving a round. Answers stay with who gave them; only open slots move."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.labelling.models import Coder, Round, Seat, Slot, Status, about_items_of
from annotation.labelling.sharing import Workloads
from topicsite import bulk
from topicsite.jobs.lifecycle import submit
from topicsite.jobs.models import Job
from topicsite.progress import Progress, silent
from topicsite.projects.models import Project, User

FEW_ITEMS, MOVES_AT_ONCE = 3000, 1000
UNTOUCHED = {"was_shown": False, "answers": None, "is_flagged": False, "note": "", "answered_at": None}


def coder_of(project: Project, user: User) -> Coder:
    return project.coders.filter(user=user).first() or new_coder(project, user.username, user)


def new_coder(project: Project, name: str, user: User | None = None) -> Coder:
    """Names stay apart in a project, since exports tell coders apart by them."""
    candidate, number = name, 1
    while project.coders.filter(name=candidate).exists():
        number += 1
        candidate = f"{name} ({number})"
    return project.coders.create(name=candidate, user=user)


@transaction.atomic
def change_coders(round_: Round, joining: User | None = None, leaving: Seat | None = None) -> None:
    """With both, the newcomer takes over the leaver's open posts. In a large round, a job moves them."""
    Round.objects.select_for_update().get(pk=round_.pk)
    heir = None
    if leaving:
        Seat.objects.filter(pk=leaving.pk).update(left_at=timezone.now())
    if joining:
        coder = coder_of(round_.dataset.project, joining)
        heir, _ = round_.seats.update_or_create(coder=coder, defaults={"left_at": None})
    options: dict[str, Any] = {"heir": heir.pk if heir and leaving else None, "level": leaving is None}
    if round_.item_count <= FEW_ITEMS:
        return share_out(round_, **options)
    job = submit("reshare", round_.dataset.project, None, f"Share out the round “{round_}”")
    round_.dataset.errands.create(job=job, name=f"reshare-{job.pk}", number=round_.pk, options=options)


def resharing_jobs(round_: Round) -> QuerySet[Job]:
    return Job.objects.filter(kind="reshare", errand__dataset=round_.dataset_id, errand__number=round_.pk)


def unfinished_resharing(round_: Round) -> Job | None:
    """The last one also moves whatever an earlier one left with no coder."""
    last = resharing_jobs(round_).order_by("pk").last() if round_.item_count > FEW_ITEMS else None
    return None if last is None or last.is_done else last


@transaction.atomic
def set_closed(round_: Round, is_closed: bool) -> None:
    Round.objects.filter(pk=round_.pk).update(closed_at=timezone.now() if is_closed else None)
    if not is_closed:
        blind_again([round_])


def blind_again(rounds: Iterable[Round]) -> None:
    """For rounds that go on after a pause or with a new question, when their coders were free to look."""
    Seat.objects.filter(round__in=rounds).update(has_blind_work=True)


def leave_rounds(project: Project, user: User, **signal: Any) -> None:
    for seat in Seat.objects.filter(coder__project=project, coder__user=user, left_at=None):
        change_coders(seat.round, leaving=seat)


def active_seats(round_: Round) -> list[int]:
    return list(round_.seats.filter(left_at=None).order_by("pk").values_list("pk", flat=True))


def share_out(
    round_: Round,
    heir: int | None = None,
    level: bool = False,
    writing: Callable[[], AbstractContextManager[None]] = nullcontext,
    progress: Progress = silent,
) -> None:
    """Find coders for the open slots that have none; with `level`, also even out what is left to do.

    Outside a transaction, give `writing`, which makes one for each batch of moves.
    """
    workloads = Workloads(active_seats(round_), round_.pk)
    heir = heir if heir in workloads.load else None
    holders: dict[int, set[int | None]] = defaultdict(set)
    orphans, movable = [], []
    slots = Slot.objects.filter(item__round=round_).order_by("pk")
    for slot, item, seat, status, was_shown in slots.values_list("pk", "item", "seat", "status", "was_shown"):
        holders[item].add(seat)
        if status == Status.OPEN and seat not in workloads.load:
            orphans.append((slot, item, seat))
        elif status == Status.OPEN:
            workloads.load[seat] += 1
            # A slot that a browser has loaded stays put: its answer may be on the way.
            if level and not was_shown:
                movable.append((slot, item, seat))

    moves: dict[tuple[int | None, int | None], list[int]] = defaultdict(list)
    for slot, item, seat in orphans:
        taker = heir if heir and heir not in holders[item] else workloads.take(holders[item])
        holders[item].add(taker)
        moves[seat, taker].append(slot)
    random.Random(round_.pk).shuffle(movable)
    for slot, item, seat in movable:
        taker = workloads.relieve(seat, holders[item])
        holders[item].add(taker)
        moves[seat, taker].append(slot)
    batches = [
        (batch, giver, taker)
        for (giver, taker), keys in moves.items()
        if giver != taker
        for batch in bulk.batches(sorted(keys), MOVES_AT_ONCE)
    ]
    for done, (batch, giver, taker) in enumerate(batches):
        progress("Sharing the posts out", done / len(batches))
        with writing():
            _move(batch, giver, taker, even_if_shown=giver not in workloads.load)
    with writing():
        recount(round_)


def recount(round_: Round) -> None:
    """Call it in every transaction that makes, moves or deletes a round's slots."""
    for seat in round_.seats.all():
        Seat.objects.filter(pk=seat.pk).update(slot_count=seat.slots.count())
    waiting = Slot.objects.filter(about_items_of([round_]), seat=None)
    Round.objects.filter(pk=round_.pk).update(waiting_count=waiting.count())


def _move(keys: list[int], giver: int | None, taker: int | None, even_if_shown: bool) -> None:
    still_open = Slot.objects.filter(pk__in=keys, seat=giver, status=Status.OPEN)
    if not even_if_shown:
        still_open = still_open.filter(was_shown=False)
    still_open.update(seat=taker, **UNTOUCHED)
    Seat.objects.filter(pk=taker or 0).update(has_blind_work=True)
