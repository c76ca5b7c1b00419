"""Which posts read alike to a judge."""

from collections.abc import Iterable

from annotation.datasets.models import Post
from annotation.text.copies import copy_keys
from annotation.text.entities import split_retweet


def stand_ins(posts: Iterable[Post]) -> dict[int, int]:
    """For each post's key, that of the one post judged for all its copies: an original, if there is one.

    A retweet that was cut short is a copy too, known by the post that it repeats.
    """
    ordered = sorted(posts, key=lambda post: (bool(post.retweet_of or split_retweet(post.text)), post.pk))
    by_wording: dict[str, int] = {}
    by_source: dict[str, int] = {}
    found = {}
    for post, wording in zip(ordered, copy_keys([post.readable for post in ordered]), strict=True):
        key = by_source.setdefault(post.retweet_of or post.source_id, by_wording.get(wording, post.pk))
        by_wording.setdefault(wording, key)
        found[post.pk] = key
    return found
