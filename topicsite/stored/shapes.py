"""What a stored value can hold. That alone decides what a bundle and an erasure do with it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import polars as pl
from django.apps import apps


class Content(Enum):
    """
    =========  ===================  ===================  ================================
    content    pseudonymised        ids only             erasure
    =========  ===================  ===================  ================================
    PLAIN      kept                 kept                 kept; counts are taken again
    CODE       kept                 kept                 kept
    KEY        kept                 kept                 removed with its post
    LABEL      handles rewritten    and quotes renamed   kept
    PROSE      handles rewritten    and quotes cut       handles and quotes cut
    NOTE       handles rewritten    left out             handles and quotes cut
    WORDS      handles rewritten    left out             less words that no post has now
    POST       pseudonymised        the id alone         removed, or cleaned
    COLUMN     only if chosen       left out             kept
    PERSON     a pseudonym          a pseudonym          kept
    ENCODER    a folder's name      a folder's name      kept
    FULL_ONLY  left out             left out             kept
    LEFT_OUT   left out             left out             kept
    REMADE     left out             left out             made again, or deleted
    =========  ===================  ===================  ================================
    """

    PLAIN = auto()
    """Numbers, times, switches and references to rows: never a string."""
    CODE = auto()
    """Strings that the program chose."""
    KEY = auto()
    """A post's primary key, outside a foreign key."""
    LABEL = auto()
    PROSE = auto()
    """What researchers wrote about their study, which may quote a post."""
    NOTE = auto()
    """What they wrote about particular posts."""
    WORDS = auto()
    """Words that the program took from posts, in a sentence, a list, or the keys of an object."""
    POST = auto()
    COLUMN = auto()
    """The name of a further column, in a list."""
    PERSON = auto()
    """A coder, adjudicator or judge."""
    ENCODER = auto()
    FULL_ONLY = auto()
    LEFT_OUT = auto()
    """Accounts, secrets and the site's own affairs."""
    REMADE = auto()
    """A file, or a figure, that is no more than a copy or a count of rows."""


PLAIN, CODE, KEY, LABEL, PROSE, NOTE, WORDS, POST, COLUMN, PERSON, ENCODER, FULL_ONLY, LEFT_OUT, REMADE = (
    Content
)
KEY_COLUMN = KEY, pl.Int64


@dataclass(frozen=True)
class RowKey:
    """A primary key that is no foreign key. A bundle without its row has None, or, if `is_needed`, no row."""

    label: str
    is_needed: bool = False

    @property
    def model(self) -> Any:
        return apps.get_model(self.label)


class Frame:
    """The name of a stored table. `optional` columns may be absent."""

    def __init__(self, optional: str = "", **columns: tuple[Content, Any]) -> None:
        self.contents = {name: content for name, (content, _) in columns.items()}
        self.schema = pl.Schema({name: dtype for name, (_, dtype) in columns.items()})
        self.required = columns.keys() - set(optional.split())


@dataclass(frozen=True)
class Arrays:
    """The name of stored arrays. Only a full bundle has any but the `shared` ones."""

    shared: tuple[str, ...] = ()


Shape = Content | RowKey | Frame | Arrays | dict[Any, Any] | list[Any] | tuple[Any, ...]
"""JSON is described in kind: `[shape]`, `(first, second)`, or `{key: shape}` with `...` for other keys."""

GONE = object()
"""What a visitor gives for a value that should leave its list."""
_TEXTS = (LABEL, PROSE, NOTE, COLUMN, ENCODER)


class ShapeError(ValueError):
    pass


def walk(value: Any, shape: Shape, visit: Callable[[Any, Any], Any]) -> Any:
    """A copy with `visit(content, value)` in place of each leaf. It refuses what the shape does not state."""
    if value is None:
        return None
    if isinstance(shape, dict):
        _require(isinstance(value, dict), "an object")
        if unknown := [key for key in value if key not in shape and ... not in shape]:
            raise ShapeError(f"has the unknown part {unknown[0][:40]!r}")
        walked = {key: walk(each, shape.get(key) or shape[...], visit) for key, each in value.items()}
        return {key: None if each is GONE else each for key, each in walked.items()}
    if isinstance(shape, list):
        _require(isinstance(value, list | tuple), "a list")
        return [kept for each in value if (kept := walk(each, shape[0], visit)) is not GONE]
    if isinstance(shape, tuple):
        _require(isinstance(value, list | tuple) and len(value) == len(shape), f"a list of {len(shape)}")
        return [walk(each, inner, visit) for each, inner in zip(value, shape, strict=True)]
    if shape is PLAIN:
        _require(not _has_text(value), "free of text")
    elif shape is KEY or isinstance(shape, RowKey):
        _require(isinstance(value, int), "a whole number")
    elif shape in _TEXTS:
        _require(isinstance(value, str), "text")
    return visit(shape, value)


def leaves(shape: Shape) -> set[Any]:
    if isinstance(shape, dict | list | tuple):
        return {
            leaf for each in (shape.values() if isinstance(shape, dict) else shape) for leaf in leaves(each)
        }
    return {shape}


def with_strings(value: Any, change: Callable[[str], str]) -> Any:
    """Any JSON, with each of its strings changed, the keys of objects too."""
    if isinstance(value, dict):
        return {change(key): with_strings(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [with_strings(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def _has_text(value: Any) -> bool:
    if isinstance(value, dict):
        return any(not key.isidentifier() or _has_text(each) for key, each in value.items())
    return any(map(_has_text, value)) if isinstance(value, list) else isinstance(value, str)


def _require(condition: bool, wanted: str) -> None:
    if not condition:
        raise ShapeError(f"must be {wanted}")
