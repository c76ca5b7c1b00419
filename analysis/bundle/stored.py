from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from analysis.bundle.models import Bundle, BundleImport, Form
from topicsite.stored.registry import Stored, fields, project_of
from topicsite.stored.shapes import REMADE


def bundles_with(thing: Any) -> QuerySet[Bundle]:
    """The stored bundles that were written between its making and its deleting."""
    bundles = Bundle.objects.filter(
        project=project_of(thing), created_at__lt=thing.deleted_at or timezone.now()
    )
    since = {"job__finished_at__gte": thing.created_at} if hasattr(thing, "created_at") else {}
    return bundles.filter(**since).exclude(file="")


def _downloads(bundles: QuerySet[Bundle]) -> list[tuple[str, datetime]]:
    return [
        (f"A downloaded replication bundle ({Form(bundle.form).label.lower()})", bundle.created_at)
        for bundle in bundles.exclude(downloaded_at=None)
    ]


# fmt: off
STORED = [
    Stored(
        Bundle, fields(code="sha256", left_out="replaced", file=REMADE),
        folder="bundles", copies_of=bundles_with, downloads=_downloads,
        after_erasure=lambda bundles, _: bundles.update(file="", replaced=[]),
    ),
    Stored(BundleImport, fields(left_out="file"), folder="bundles", is_expendable=True),
]
