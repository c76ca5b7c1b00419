"""A coder's posts as their browser gets them: only what the round says that coders may see."""

from collections.abc import Sequence
from typing import Any

from annotation.datasets.history import as_of
from annotation.datasets.models import Post
from annotation.datasets.threads import ancestors
from annotation.labelling.models import CodebookVersion, Round, Seat, Slot, Slots, Status
from annotation.labelling.saving import is_final
from annotation.labelling.teaching import AHEAD
from topicsite.formatting import moment

BUILT_IN = {"author": "Author", "time": "Time", "thread": "The posts that it replies to"}
COLUMN = "column:"
THREAD_DEPTH = 5


def upcoming(seat: Seat, count: int, holding: Sequence[int], version: CodebookVersion) -> list[Slot]:
    """The next slots that the browser does not hold yet: open ones, then those that lack an answer."""
    if seat.round.is_teaching:
        count = min(count, max(AHEAD - len(holding), 0))
    slots = list(_slots(seat, Status.OPEN).exclude(pk__in=holding).order_by("pk")[:count])
    if fresh := [slot.pk for slot in slots if not slot.was_shown]:
        Slot.objects.filter(pk__in=fresh).update(was_shown=True)
        if seat.round.is_teaching:  # Until now, its job could give them other posts.
            slots = list(_slots(seat, Status.OPEN).filter(pk__in=[each.pk for each in slots]).order_by("pk"))
    incomplete = _slots(seat, Status.LABELLED).incomplete(version)
    return [*slots, *incomplete.exclude(pk__in=holding).order_by("pk")[: count - len(slots)]]


def earlier(seat: Seat, count: int, before: int | None) -> list[Slot]:
    """The last finished slots before one, in the order of asking."""
    slots: list[Slot] = []
    for status in (Status.LABELLED, Status.SKIPPED):
        slots += _slots(seat, status).filter(**{"pk__lt": before} if before else {}).order_by("-pk")[:count]
    return sorted(slots, key=lambda slot: slot.pk)[-count:]


def skipped(seat: Seat, count: int) -> list[Slot]:
    return list(_slots(seat, Status.SKIPPED).order_by("answered_at")[:count])


def cards(seat: Seat, slots: Sequence[Slot]) -> list[dict[str, Any]]:
    shown = as_shown(seat.round, [slot.item.post for slot in slots])
    return [
        {
            "slot": slot.pk,
            "post": post,
            "answered_at": slot.answered_at.timestamp() if slot.answered_at else 0,
            "is_final": is_final(slot, seat),
            "state": {
                "status": slot.status,
                "answers": slot.answers or {},
                "is_flagged": slot.is_flagged,
                "note": slot.note,
                "codebook_version": slot.codebook_version,
            },
        }
        for slot, post in zip(slots, shown, strict=True)
    ]


def as_shown(round_: Round, posts: Sequence[Post]) -> list[dict[str, Any]]:
    shown, posts = round_.shown_columns, as_of(posts, round_.version.number)
    above = ancestors(posts, round_.version.number, THREAD_DEPTH) if "thread" in shown else {}

    def bare(post: Post) -> dict[str, str]:
        return {
            "text": post.readable,
            "author": post.author if "author" in shown else "",
            "time": moment(post.created_at) if "time" in shown else "",
        }

    return [
        {
            **bare(post),
            "thread": [bare(parent) for parent in above.get(post.pk, [])],
            "columns": [(name, value) for name, value in post.columns.items() if COLUMN + name in shown],
        }
        for post in posts
    ]


def _slots(seat: Seat, status: Status) -> Slots:
    return Slot.objects.filter(seat=seat, status=status).select_related("item__post")
