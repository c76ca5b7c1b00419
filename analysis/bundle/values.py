"""Turns a bundle's values into the site's: checked, and with the site's keys for the bundle's ids."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

import numpy as np
import polars as pl
from django.core.exceptions import ValidationError
from django.db import DEFAULT_DB_ALIAS, DataError, IntegrityError, connections
from django.db.models import Field
from django.utils import timezone

from analysis.bundle.keys import UNKNOWN, Keys
from annotation.datasets import storing
from annotation.datasets.models import Post
from topicsite.errors import InputError
from topicsite.stored.shapes import GONE, KEY, PERSON, Arrays, Frame, RowKey, Shape, walk

FAULTS = (
    ValueError,
    TypeError,
    LookupError,
    ValidationError,
    IntegrityError,
    DataError,
    pl.exceptions.PolarsError,
)


Columns = dict[str, Sequence[Any]]
Column = Callable[[Columns, int], Sequence[Any]]


class ValueReader:
    """`keys` has, for each model, the site's key for each of the bundle's ids."""

    def __init__(self) -> None:
        self.keys: dict[Any, Keys] = defaultdict(Keys)

    def column(self, field: "Field[Any, Any]", shape: Shape | None) -> Column:
        """What gives the field's values, as the database takes them, from so many rows' columns."""
        database, name = connections[DEFAULT_DB_ALIAS], field.name
        is_account = field.is_relation and shape is PERSON
        is_given = not (shape is None or is_account or isinstance(shape, Frame | Arrays))
        is_text, is_time = (field.get_internal_type() == kind for kind in ("TextField", "DateTimeField"))

        def prepared(value: Any) -> Any:
            try:
                checked = None if value is None else self._checked(field, shape, value)
            except FAULTS as error:
                raise ValueError(f"{name}: {_in_words(error)}") from error
            if isinstance(checked, datetime):
                return storing.utc(checked)
            return checked if field.is_relation else field.get_db_prep_save(checked, database)

        def of(given: Columns, count: int) -> Sequence[Any]:
            if not is_given or name not in given:
                # A default that is a function may give each row a token of its own.
                made = range(count if callable(field.default) else 1)
                return [field.get_db_prep_save(_default(field), database) for _ in made] * (
                    count // len(made)
                )
            values = given[name]
            kinds = set(map(type, values)) - {type(None)}
            if not kinds or (is_text and kinds == {str}):
                return values
            # In a set, 1, 1.0 and true would be one value.
            if len(kinds) > 1 or kinds & {dict, list}:
                return list(map(prepared, values))
            if field.is_relation and kinds == {int}:
                with suppress(TypeError, OverflowError):
                    keys = self.keys[field.related_model].of(np.array(array("q", values)))
                    if UNKNOWN not in keys:
                        return list(keys.tolist())
            # Most columns of a long table repeat a few values.
            distinct = {value: (is_time and _utc(value)) or prepared(value) for value in set(values)}
            return [*distinct.values()] * count if len(distinct) == 1 else list(map(distinct.get, values))

        return of

    def _checked(self, field: "Field[Any, Any]", shape: Any, value: Any) -> Any:
        if field.is_relation:
            return self._key(field.related_model, value)
        if field.get_internal_type() == "JSONField":
            return _without_downloads(walk(value, shape, self._visit))
        value = cleaned(field, value)
        return self.keys[shape.model].get(value) if isinstance(shape, RowKey) else value

    def _visit(self, content: Any, value: Any) -> Any:
        if isinstance(content, RowKey) and not content.is_needed:
            return self.keys[content.model].get(value, GONE)
        is_key = content is KEY or isinstance(content, RowKey)
        return self._key(getattr(content, "model", Post), value) if is_key else value

    def _key(self, model: Any, value: Any) -> int:
        if not isinstance(value, int) or value not in self.keys[model]:
            raise ValueError(f"the bundle has no {model._meta.verbose_name} {str(value)[:40]} before it")
        return self.keys[model][value]


def cleaned(field: "Field[Any, Any]", value: Any) -> Any:
    if type(value) is str and field.get_internal_type() == "TextField":
        return value
    value = field.clean(value, None) if value != "" else field.to_python(value)
    if isinstance(value, datetime) and timezone.is_naive(value):
        raise ValueError("the time names no zone")
    return value


def _utc(value: Any) -> str:
    """A time in UTC as both databases take it, or else nothing. Its field is far slower."""
    try:
        time = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return ""
    return storing.utc(time) if time.tzinfo is UTC else ""


def _default(field: "Field[Any, Any]") -> Any:
    if field.has_db_default():
        return field.db_default
    return {} if field.name == "profile" else field.get_default()


def _without_downloads(value: Any) -> Any:
    """Consent to fetch a model is not the bundle's to give."""
    if not isinstance(value, dict):
        return value
    return {key: False if key == "download" else _without_downloads(each) for key, each in value.items()}


@contextmanager
def refusing_faults_in(where: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except FAULTS as error:
        raise refusal(where, error) from error


def refusal(where: str, error: Exception) -> InputError:
    return InputError(f"{where} cannot be used: {_in_words(error).rstrip('.')}.")


def _in_words(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return " ".join(error.messages)[:300]
    return (f"it lacks {error}" if isinstance(error, KeyError) else str(error))[:300]
