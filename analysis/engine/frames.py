"""Read a polars or pandas frame into the columns of a Corpus."""

import sys
from collections.abc import Iterator
from datetime import UTC, date, datetime
from numbers import Real
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annotation.frames import ids_and_texts, listed, text_column
from annotation.text import entities
from annotation.text.column import Texts, batches
from annotation.text.language import detect_languages, language_code
from topicsite.errors import InputError


def columns(frame: Any) -> dict[str, Any]:
    """The arguments of `Corpus`. Mentions and languages that the frame lacks are taken from the text."""
    named = ids_and_texts(frame)
    ids, texts = Texts(named["id"]), Texts(named["text"])

    def strings(name: str) -> Texts:
        is_given = name in frame.columns
        return Texts(text_column(name, frame[name]) if is_given else pl.repeat("", len(frame), eager=True))

    if "mentions" in frame.columns:
        mentions = [tuple(map(sys.intern, _names(cell))) for cell in _cells(frame["mentions"])]
    else:
        mentions = [entities.mentions(text) for text in texts]
    has_language = "language" in frame.columns
    return {
        "ids": ids,
        "texts": texts,
        "times": _seconds(frame["created_at"])
        if "created_at" in frame.columns
        else np.full(len(texts), np.nan),
        "authors": strings("author"),
        "mentions": mentions,
        "reply_to": strings("reply_to"),
        "retweet_of": strings("retweet_of"),
        "quote_of": strings("quote_of"),
        "languages": list(map(language_code, strings("language")))
        if has_language
        else [code for batch in batches(texts) for code in detect_languages(batch.to_list())],
    }


def _cells(column: Any) -> Iterator[Any]:
    """Some at a time, since as Python's objects they are several times the size."""
    for start in range(0, len(column), 2000):
        yield from getattr(column, "iloc", column)[start : start + 2000].to_list()


def _names(cell: Any) -> tuple[str, ...]:
    if isinstance(cell, str):
        return entities.folded(cell.replace(",", " ").split())
    return entities.folded(cell) if hasattr(cell, "__len__") else ()


def _seconds(column: Any) -> NDArray[np.float64]:
    if isinstance(column, pl.Series) and column.dtype in (pl.Datetime, pl.Date):
        return np.asarray(column.dt.epoch("us").to_numpy() / 1e6, dtype=np.float64)
    return np.array([_moment(value) for value in listed(column)], dtype=np.float64)


def _moment(value: Any) -> float:
    """Seconds since 1970 of a datetime, an ISO 8601 string or such a number. No zone means UTC."""
    if value is None or value == "":
        return np.nan
    if isinstance(value, Real):
        return float(value)
    try:
        moment = datetime.fromisoformat(value.isoformat() if isinstance(value, date) else value)
    except (TypeError, ValueError):
        raise InputError(f"created_at must hold datetimes or ISO 8601 times, not {value!r}.") from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
