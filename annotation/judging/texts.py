"""A post's text as judges read it, and which posts read alike."""

import html
import re
from collections.abc import Mapping, Sequence
from html.entities import html5

from annotation.text.copies import copy_keys
from annotation.text.entities import split_retweet

# Only with its semicolon, which spares `&copy=1` in a URL. Some collections were escaped twice.
_ESCAPE = re.compile(r"&(?:amp;)*(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z0-9]+;)")


def readable(text: str) -> str:
    """The text with the signs that its author typed, where a collection holds `&amp;` and the like."""
    return _ESCAPE.sub(lambda found: _sign(found[1]), text)


def wordings(texts: Sequence[str]) -> list[str]:
    """A key for each text, equal for those that a judge would take for one."""
    return copy_keys([readable(text) for text in texts])


def stand_ins(texts: Mapping[int, str]) -> dict[int, int]:
    """For each post's key, that of the one post judged for all its copies: an original, if there is one."""
    keys = sorted(texts, key=lambda key: (split_retweet(texts[key]) is not None, key))
    first: dict[str, int] = {}
    return {
        key: first.setdefault(wording, key)
        for key, wording in zip(keys, wordings([texts[key] for key in keys]), strict=True)
    }


def _sign(name: str) -> str:
    return html.unescape(f"&{name}") if name.startswith("#") else html5.get(name, f"&{name}")
