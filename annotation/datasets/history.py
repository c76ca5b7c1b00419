"""Posts as earlier versions had them. A completed post keeps its key, and so its labels."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeVar

from django.db import connection

from annotation.datasets import storing
from annotation.datasets.models import DeletionNotice, EarlierCopy, Post
from annotation.formats import record
from topicsite.bulk import Row

Posts = TypeVar("Posts", bound=Iterable[Post])

_CONTENT = storing.COLUMNS[2:]
_POSTS, _COPIES = Post._meta.db_table, EarlierCopy._meta.db_table


def as_of(posts: Posts, version: int) -> Posts:
    """Change these objects to what that version had, and give them back."""
    changed = [post for post in posts if post.has_earlier_copies]
    copies = earlier_copies([post.pk for post in changed], version)
    for post in changed:
        for name in _CONTENT if post.pk in copies else ():
            setattr(post, name, getattr(copies[post.pk], name))
    return posts


def earlier_copies(keys: Sequence[int], version: int) -> dict[int, EarlierCopy]:
    """For each of the posts that has changed since that version, what it was then."""
    copies = EarlierCopy.objects.filter(post__in=keys, replaced_in__gt=version).order_by("-replaced_in")
    return {copy.post_id: copy for copy in copies}


def named(dataset_id: int, ids: Collection[str], version: int) -> list[Post]:
    """The version's posts with these ids, context included."""
    posts = list(Post.objects.filter(dataset=dataset_id, version__lte=version, source_id__in=ids))
    if lost := set(ids) - {post.source_id for post in posts}:
        renamed = EarlierCopy.objects.filter(dataset=dataset_id, source_id__in=lost, replaced_in__gt=version)
        posts += Post.objects.filter(pk__in=renamed.values("post"), version__lte=version)
    there = [post for post in posts if post.removed_in is None or post.removed_in > version]
    return [post for post in as_of(there, version) if post.source_id in ids]


def replace(keys: Sequence[int], rows: Sequence[Row], version: int) -> None:
    """Give the posts these rows' content from that version on."""
    if not keys:
        return
    names, settings = ", ".join(storing.COLUMNS), ", ".join(f"{name} = %s" for name in _CONTENT)
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {_COPIES} ({names}, post_id, replaced_in) SELECT {names}, id, %s FROM {_POSTS} "
            f"WHERE id IN ({', '.join(['%s'] * len(keys))})",
            [version, *keys],
        )
        cursor.executemany(
            f"UPDATE {_POSTS} SET has_earlier_copies = TRUE, {settings} WHERE id = %s",
            [(*row[2:], key) for key, row in zip(keys, rows, strict=True)],
        )


def overwrite(posts: Mapping[int, record.Post]) -> None:
    """Give the posts with these keys this content, and keep no copy of what they had."""
    settings = ", ".join(f"{name} = %s" for name in _CONTENT)
    rows = [(*storing.as_row(0, 0, post)[2:], key) for key, post in posts.items()]
    with connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {_POSTS} SET {settings} WHERE id = %s", rows)


def roll_back(dataset_id: int, version: int) -> None:
    """Take back what unfinished or undone imports wrote after that version. Nothing refers to it."""
    content = ", ".join(_CONTENT)
    later = {"dataset": dataset_id, "version": version}
    copies = f"FROM {_COPIES} WHERE dataset_id = %(dataset)s AND replaced_in > %(version)s"
    added = f"FROM {_POSTS} WHERE dataset_id = %(dataset)s AND version > %(version)s"
    with connection.cursor() as cursor:
        cursor.execute(
            f"UPDATE {_POSTS} SET ({content}) = (SELECT {content} FROM {_COPIES} WHERE post_id = {_POSTS}.id "
            f"AND replaced_in > %(version)s ORDER BY replaced_in LIMIT 1) "
            f"WHERE id IN (SELECT post_id {copies})",
            later,
        )
        cursor.execute(f"DELETE {copies}", later)
        # SQLite uses a partial index only if the query repeats its condition.
        cursor.execute(f"DELETE {added}" + (" AND version > 1" if version else ""), later)
        cursor.execute(
            f"UPDATE {_POSTS} SET removed_in = NULL "
            "WHERE dataset_id = %(dataset)s AND removed_in > %(version)s AND removed_in > 0",
            later,
        )
    DeletionNotice.objects.filter(dataset=dataset_id, version__gt=version).delete()
