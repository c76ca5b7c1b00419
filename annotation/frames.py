"""Columns of the frames that a notebook has at hand, polars' or pandas'."""

from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from topicsite.errors import InputError

_LARGEST_EXACT_FLOAT = 2**53


def like(given: Any, frame: pl.DataFrame) -> Any:
    """The frame in pandas, for someone who gave a pandas frame."""
    if not hasattr(given, "iloc") or not hasattr(given, "columns"):
        return frame
    return type(given)({column.name: column.to_numpy() for column in frame})


def ids_and_texts(frame: Any) -> pl.DataFrame:
    """`id` and `text` as strings. With no `id` column, a post is known by its row."""
    if "text" not in frame.columns:
        raise InputError(f"The table needs a column named text. It has {', '.join(map(str, frame.columns))}.")
    texts = text_column("text", frame["text"]).to_frame()
    by_row = pl.format("row {}", pl.int_range(1, pl.len() + 1)).alias("id")
    return texts.select(text_column("id", frame["id"]) if "id" in frame.columns else by_row, "text")


def text_column(name: str, values: Any) -> pl.Series:
    """A column as strings, with "" where a value is missing."""
    if isinstance(values, pl.Series) and not values.dtype.is_float() and not values.dtype.is_nested():
        return values.cast(pl.String).fill_null("").alias(name)
    if isinstance(dtype := getattr(values, "dtype", None), np.dtype) and dtype.kind in "iu":
        return pl.Series(name, np.asarray(values)).cast(pl.String)
    cells = listed(values)
    if not set(map(type, cells)) <= {str, type(None)}:
        cells = [_text(name, value) for value in cells]
    return pl.Series(name, cells, dtype=pl.String).fill_null("")


def listed(values: Any) -> list[Any]:
    """A column as a list of Python values, with None for those that pandas marks as missing."""
    if hasattr(values, "notna"):
        return values.astype(object).where(values.notna(), None).to_list()
    return values.tolist() if isinstance(values, np.ndarray) else list(values)


def _text(name: str, value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and np.isnan(value)):
        return ""
    if not isinstance(value, Real):
        raise InputError(f"Each {name} must be a string, but one is a {type(value).__name__}.")
    if isinstance(value, float) and value.is_integer():
        if abs(value) >= _LARGEST_EXACT_FLOAT:
            raise InputError(
                f"The column {name} was read as floats, which rounds long ids. Read it as strings."
            )
        return str(int(value))
    return str(value)
