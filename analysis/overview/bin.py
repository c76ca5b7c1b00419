"""Deleting what holds people's work. It is hidden at once, and gone only after a while."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from topicsite import files
from topicsite.deleting import jobs_of
from topicsite.errors import InputError
from topicsite.jobs import lifecycle
from topicsite.projects.models import Role, User
from topicsite.stored.registry import Stored, bin_of, bins, registry, stored_as

KEPT = timedelta(days=30)
NAMES_SHOWN = 5


def owned_by(user: User, stored: Stored) -> QuerySet[Any]:
    projects = user.memberships.filter(role=Role.OWNER).values("project")
    return stored.all().filter(**{f"{stored.to_project}__in": projects})


def restorable(things: QuerySet[Any]) -> QuerySet[Any]:
    return things.filter(deleted_at__gt=timezone.now() - KEPT)


def expired(things: QuerySet[Any]) -> QuerySet[Any]:
    return things.filter(deleted_at__lte=timezone.now() - KEPT)


def binned_parent(thing: Any) -> Any:
    """The outermost thing in the bin that this one cannot be used without."""
    paths = stored_as(type(thing)).parents
    parents = (
        stored.all().filter(pk__in=_row(thing).values(paths[stored.model])).exclude(deleted_at=None).first()
        for stored, _ in bins()
        if stored.model in paths
    )
    return next(filter(None, parents), None)


def contents(thing: Any) -> list[str]:
    """What would go with it, in words."""
    lines = bin_of(thing).contents(_row(thing))
    for stored, kind in bins():
        parts = stored.rows_with(thing).filter(deleted_at=None)
        if not isinstance(thing, stored.model) and (count := parts.count()):
            noun = kind.noun if count == 1 else kind.plural or f"{kind.noun}s"
            names = ", ".join(f"“{kind.safe_title(each)}”" for each in parts) if count <= NAMES_SHOWN else ""
            line = f"{count:,} {noun}" + (f" ({names})" if names else "")
            lines.append(": ".join(filter(None, [line, "; ".join(kind.contents(parts))])))
    return lines


@transaction.atomic
def put_in_bin(thing: Any) -> None:
    _row(thing).filter(deleted_at=None).update(deleted_at=timezone.now())
    lifecycle.cancel(jobs_of(thing))


@transaction.atomic
def take_out(thing: Any) -> None:
    if parent := binned_parent(thing):
        raise InputError(f"Restore the {bin_of(parent).noun} “{parent}” first. It is in the bin too.")
    restorable(_row(thing)).update(deleted_at=None)
    for stored, kind in bins():
        if kind.after_restoring:
            kind.after_restoring(stored.rows_with(thing))


def expire_now(thing: Any) -> None:
    """End its time in the bin now."""
    delete_copies_of(thing)
    restorable(_row(thing)).update(deleted_at=timezone.now() - KEPT)


def copies_of(thing: Any) -> list[Any]:
    return [copy for stored in registry() if stored.copies_of for copy in stored.copies_of(thing)]


def delete_copies_of(thing: Any) -> None:
    for copy in copies_of(thing):
        files.delete(copy.file)
        _row(copy).update(file="")


def _row(thing: Any) -> QuerySet[Any]:
    return stored_as(type(thing)).all().filter(pk=thing.pk)
