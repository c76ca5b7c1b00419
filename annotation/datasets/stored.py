from typing import Any

from django.db.models import F, QuerySet

from annotation.datasets import uploading
from annotation.datasets.column_types import ColumnType
from annotation.datasets.first_syntax import with_search_rewritten
from annotation.datasets.models import (
    Author,
    Dataset,
    DeletionNotice,
    EarlierCopy,
    HashKey,
    Post,
    Tombstone,
    Upload,
    Version,
)
from topicsite.jobs.models import ACTIVE, State
from topicsite.stored.registry import Bin, Stored, Table, counted, fields
from topicsite.stored.shapes import CODE, COLUMN, LABEL, LEFT_OUT, PLAIN, POST, PROSE, REMADE

FILTER = {"q": PROSE, **dict.fromkeys(("kind", "lang", "since", "before"), CODE)}
POST_FIELDS = (
    "source_id created_at time_is_from_id author text reply_to retweet_of quote_of language mentions "
    "hashtags urls extra"
)
_POST = {"label": LABEL, **dict.fromkeys(POST_FIELDS.split(), POST)}


def with_new_search(row: dict[str, Any]) -> dict[str, Any]:
    """Format 1 has searches in an earlier language."""
    return row | {
        name: with_search_rewritten(row[name]) for name in row.keys() & {"filter", "design", "sample"}
    }


def _posts_in(datasets: QuerySet[Dataset]) -> list[str]:
    return counted(post=sum(each.current.post_count for each in datasets if each.version))


def _discard_files(uploads: QuerySet[Upload], _: object) -> None:
    """Any of them may hold the post, in a row that was never read."""
    for upload in uploads.exclude(job__state__in=[*ACTIVE, State.DONE]):
        uploading.discard(upload)
    uploads.update(rejected_file="")


# fmt: off
STORED = [
    Stored(
        Dataset,
        fields(
            name=PROSE, version=REMADE, author_columns=[COLUMN], guessed_author_types=REMADE,
            chosen_types={kind.value: [COLUMN] for kind in ColumnType}, kept_columns=[COLUMN],
        ),
        Table("datasets", "Its datasets.", only={"version__gt": 0}),
        Bin("dataset", "dataset", contents=_posts_in, many="posts"),
    ),
    Stored(
        Version,
        fields(
            extra_columns=[COLUMN], guessed_types=REMADE, profile=REMADE, posts_file=REMADE,
            index_file=REMADE, columns_file=REMADE,
        ),
        Table("versions", "A dataset as each import left it."),
    ),
    Stored(
        Post, _POST,
        Table(
            "posts", "Each post; `source_id` is the platform's.", only={"version__lte": F("dataset__version")}
        ),
    ),
    Stored(
        EarlierCopy, _POST,
        Table(
            "earlier_copies", "Each completed `post` as it was before the version `replaced_in`.",
            first_format=2,
        ),
    ),
    Stored(
        Author, fields(name=POST, extra=POST), Table("authors", "The table about authors.", first_format=2)
    ),
    Stored(DeletionNotice, fields(left_out="digest")),
    Stored(
        Upload,
        fields(
            files=[PROSE], rejected_file=REMADE,
            options={
                "columns": {...: PROSE}, "corrections": {...: {...: PROSE}}, "header_row": LEFT_OUT,
                "sheet": PROSE, "timezone": CODE, "encoding": CODE, ...: PLAIN,
            },
            report={"format": CODE, "first_rejected": [(PROSE, PLAIN, PROSE)], "notes": [PROSE], ...: PLAIN},
        ),
        after_erasure=_discard_files, folder="rejected",
    ),
    Stored(HashKey, fields(left_out="secret")),
    Stored(Tombstone, fields(left_out="digest")),
]
