"""The rows that a bundle has, and the limits of one that is imported. docs/bundle.md describes it."""

from typing import Any

from django.db.models import QuerySet

from topicsite.projects.models import Project
from topicsite.stored.registry import Stored

NAME = "topicsite-bundle"
FORMAT = 2
MANIFEST = "manifest.json"

MOST_BYTES = 16 * 1024**3
MOST_VERSIONS = 1000
MOST_MEMBERS = 50_000
MOST_LINE_BYTES = 32 * 1024**2
MOST_ARRAY_BYTES = 2 * 1024**3
# Tables of repeated numbers pack to about a thirtieth.
MOST_PACKING = 200


def bundled_rows(stored: Stored, project: Project) -> QuerySet[Any]:
    """None that is in the bin."""
    assert stored.table
    rows = stored.rows(project).filter(**stored.table.only)
    for path in getattr(stored.model, "hidden_by", ["deleted_at"] if stored.bin else []):
        rows = rows.exclude(**{f"{path}__isnull": False})
    return rows
