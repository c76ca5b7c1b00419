"""How the layout of a tool's table is described."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import orjson

from annotation.formats.names import name_key
from annotation.formats.platforms.values import strings
from annotation.formats.record import Post

Cell = Callable[[str], str]
"""Gives the row's value in the named column, or the empty string."""


@dataclass(frozen=True)
class Tool:
    """Lists of columns have spaces between them. Within a name, case and punctuation do not count."""

    name: str
    signature: str
    """Columns that, together, only this tool writes. `a|b` is either."""
    columns: dict[str, str] = field(default_factory=dict)
    """Field, count or `edited_at` -> its columns, where a guess could miss. A row's first value is taken."""
    refine: Callable[[Post, Cell], list[Post] | None] | None = None
    """Mends the post, and gives any originals that its row embeds. It may raise `NotAPostError`."""
    absorbs: str = ""
    """Columns that `refine` uses up, and that are not kept beside the post."""
    decode: Callable[[str], str] | None = None
    """Applied to every cell first."""
    zone: str | None = "UTC"
    """Of its times that name none, whatever the user says of their other files. None if that varies."""
    unguessed: str = "labels"
    """Columns whose names mislead, as a platform's moderation labels are not the user's."""
    keeps: str = ""
    """The only further columns worth keeping, where a record has hundreds."""
    derives: str = ""
    """Fields that `refine` fills though no column holds them as such."""
    is_twitter: bool = False

    def fits(self, keys: set[str]) -> bool:
        return all(not keys.isdisjoint(map(name_key, names.split("|"))) for names in self.signature.split())


def from_json(cell: str) -> Any:
    with suppress(ValueError):
        return orjson.loads(cell.replace("\\u0000", "\\u0020"))
    return None


def split(cell: str, separator: str) -> list[str]:
    return strings([item.strip() for item in re.split(separator, cell)])
