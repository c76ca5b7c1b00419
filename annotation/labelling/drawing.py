"""Starting a round: the job draws its posts and makes every coder's slots."""

from collections.abc import Iterable

import polars as pl
from django.db import connection, transaction

from annotation.labelling.coders import active_seats, coder_of, recount, share_out
from annotation.labelling.models import Item, Round, Slot
from annotation.labelling.sampling import Design, draw_items
from annotation.labelling.sharing import Workloads
from topicsite import bulk
from topicsite.jobs.lifecycle import submit
from topicsite.jobs.models import Job
from topicsite.jobs.work import Work
from topicsite.projects.models import User

ITEM_COLUMNS = ("round_id", "post_id", "copies", "stratum", "probability")


@transaction.atomic
def start_round(round_: Round, coders: Iterable[User]) -> None:
    """Save a new round and queue its draw."""
    round_.job = submit("round", round_.dataset.project, round_.created_by, f"Draw the round “{round_}”")
    _save(round_, coders)


@transaction.atomic
def start_drawn(round_: Round, coders: Iterable[User], items: pl.DataFrame) -> None:
    """Save a small round that can begin at once. `items` are as `draw_items` gives them."""
    round_.is_drawn = True
    _save(round_, coders)
    append(round_, items)


def append(round_: Round, items: pl.DataFrame) -> None:
    _add(round_, items, Workloads(active_seats(round_), Design(**round_.design).seed))
    round_.item_count = round_.items.count()
    round_.save(update_fields=["item_count"])
    recount(round_)


def _save(round_: Round, coders: Iterable[User]) -> None:
    round_.save()
    for user in coders:
        round_.seats.create(coder=coder_of(round_.dataset.project, user))


def _add(round_: Round, items: pl.DataFrame, workloads: Workloads) -> None:
    item_ids = add_items(round_, items.drop("coders").rows())
    slots = []
    for post, coders in items.select("key", "coders").rows():
        holders: list[int | None] = []
        for _ in range(coders):
            holders.append(workloads.take(holders))
        slots += [(item_ids[post], holder) for holder in holders]
    bulk.insert(Slot, ("item_id", "seat_id"), slots)


def perform(work: Work) -> None:
    round_ = work.job.round
    with work.writing():
        clean_up(work.job)
    items = draw_items(round_)
    workloads = Workloads(active_seats(round_), Design(**round_.design).seed)
    for start in range(0, len(items), bulk.BATCH):
        work.progress("Sharing the posts out", start / len(items))
        with work.writing():
            _add(round_, items.slice(start, bulk.BATCH), workloads)
    with work.finishing():
        Round.objects.filter(pk=round_.pk).update(is_drawn=True, item_count=len(items), design=round_.design)
        if round_.seats.exclude(left_at=None).exists():
            share_out(round_)
        recount(round_)


def add_items(round_: Round, rows: list[bulk.Row]) -> dict[int, int]:
    """Insert (post, copies, stratum, probability) rows, and give each post's item."""
    keys = bulk.insert(Item, ITEM_COLUMNS, [(round_.pk, *row) for row in rows])
    return {row[0]: key for row, key in zip(rows, keys, strict=True)}


def clean_up(job: Job) -> None:
    items, slots = Item._meta.db_table, Slot._meta.db_table
    with connection.cursor() as cursor:
        cursor.execute(
            f"DELETE FROM {slots} WHERE item_id IN (SELECT id FROM {items} WHERE round_id = %s)",
            [job.round.pk],
        )
        cursor.execute(f"DELETE FROM {items} WHERE round_id = %s", [job.round.pk])
