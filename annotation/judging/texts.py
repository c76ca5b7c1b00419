"""A post's text as judges read it, and which posts read alike."""

import html
import re
from collections.abc import Iterable
from html.entities import html5

from annotation.datasets.models import Post
from annotation.text.copies import copy_keys
from annotation.text.entities import split_retweet

# Only with its semicolon, which spares `&copy=1` in a URL. Some collections were escaped twice.
_ESCAPE = re.compile(r"&(?:amp;)*(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z0-9]+;)")


def readable(text: str) -> str:
    """The text with the signs that its author typed, where a collection holds `&amp;` and the like."""
    return _ESCAPE.sub(lambda found: _sign(found[1]), text)


def stand_ins(posts: Iterable[Post]) -> dict[int, int]:
    """For each post's key, that of the one post judged for all its copies: an original, if there is one.

    A retweet that was cut short is a copy too, known by the post that it repeats.
    """
    ordered = sorted(posts, key=lambda post: (bool(post.retweet_of or split_retweet(post.text)), post.pk))
    by_wording: dict[str, int] = {}
    by_source: dict[str, int] = {}
    found = {}
    for post, wording in zip(ordered, copy_keys([readable(post.text) for post in ordered]), strict=True):
        key = by_source.setdefault(post.retweet_of or post.source_id, by_wording.get(wording, post.pk))
        by_wording.setdefault(wording, key)
        found[post.pk] = key
    return found


def _sign(name: str) -> str:
    return html.unescape(f"&{name}") if name.startswith("#") else html5.get(name, f"&{name}")
