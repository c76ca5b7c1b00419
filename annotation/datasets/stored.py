from typing import Any

import polars as pl
from django.db.models import F, QuerySet

from annotation.datasets import uploading
from annotation.datasets.column_types import ColumnType
from annotation.datasets.first_syntax import with_search_rewritten
from annotation.datasets.models import (
    Author,
    Dataset,
    DeletionNotice,
    EarlierCopy,
    Errand,
    Exclusion,
    HashKey,
    Post,
    PostList,
    Tombstone,
    Upload,
    Version,
)
from annotation.datasets.selection import Selection
from topicsite.forgetting import Forgetting
from topicsite.jobs.models import ACTIVE, State
from topicsite.stored.registry import Bin, Stored, Table, counted, fields, require
from topicsite.stored.shapes import (
    CODE,
    COLUMN,
    FULL_ONLY,
    KEY_COLUMN,
    LABEL,
    LEFT_OUT,
    PLAIN,
    POST,
    PROSE,
    REMADE,
    WORDS,
    Frame,
    RowKey,
)

SEARCH = {"q": PROSE, **dict.fromkeys(("kind", "lang", "since", "before"), CODE)}
FILTER = {**SEARCH, "without": [RowKey("datasets.PostList")], "found": RowKey("datasets.PostList")}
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


def _forget_search(exclusion: Exclusion, erasure: Forgetting) -> None:
    """A search that names or quotes what is erased goes whole. With a part cut, it would take others."""
    touched = pl.Series([*erasure.erased, *erasure.cleaned], dtype=pl.Int64).implode()
    search, listed = exclusion.filter.get("q", ""), pl.concat(each.keys for each in exclusion.lists.all())
    parts = Selection.recorded(exclusion.dataset.current, exclusion.filter).keys_by_part()
    if (
        (len(listed) and erasure.is_erased(listed).all())
        or erasure.scrubbed(search) != search
        or any(len(keys) and keys.is_in(touched).all() for keys in parts)
    ):
        erasure.update(exclusion, filter={}, subject="", is_rule=False)


def _forget_posts(posts: PostList, erasure: Forgetting) -> None:
    if (is_erased := erasure.is_erased(posts.keys)).any():
        erasure.update(posts, file=posts.keys.filter(~is_erased).to_frame())


def _check_exclusion(exclusion: Exclusion) -> None:
    is_text = isinstance(exclusion.filter, dict) and all(
        isinstance(each, str) for each in exclusion.filter.values()
    )
    require(is_text, "an exclusion's filter must hold text")
    require(exclusion.lists.exists(), "an exclusion needs a list of posts")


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
    Stored(
        # A search may single people out, and where names and texts have changed a rule takes the wrong posts.
        Exclusion, fields(filter=FULL_ONLY, subject=WORDS, reason=PROSE, is_rule=FULL_ONLY),
        Table("exclusions", "Why posts are left out.", first_format=2, after_import=_check_exclusion),
        forget=_forget_search,
    ),
    Stored(
        PostList, fields(file=Frame(key=KEY_COLUMN)),
        Table(
            "post_lists", "The posts of an `exclusion` in a version, or those that a stored search found.",
            first_format=2,
        ),
        forget=_forget_posts,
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
    Stored(
        Errand, fields(code="name made_from", options={...: PLAIN}, file=REMADE),
        folder="errands", is_expendable=True,
        after_erasure=lambda errands, erasure: errands.filter(dataset__in=erasure.datasets).update(file=""),
    ),
    Stored(HashKey, fields(left_out="secret")),
    Stored(Tombstone, fields(left_out="digest")),
]
