"""Vectors that a user brings, in place of an encoder's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicsite.errors import InputError

_CHUNK = 20_000


def as_embeddings(given: Any, count: int, width: int | None = None) -> NDArray[np.float32]:
    """A checked copy with rows of length 1. A row of zeros stays so, and stands for a post with no content.

    `width` is that of the vectors that these will be compared with.
    """
    numbers = _numbers(given)
    if len(numbers) != count:
        raise InputError(f"There are {count:,} posts but {len(numbers):,} rows of embeddings.")
    if width not in (None, numbers.shape[1]):
        raise InputError(
            f"The model was fitted on embeddings of {width:,} numbers, but these have {numbers.shape[1]:,}."
        )
    vectors = np.empty(numbers.shape, np.float32)
    for start in range(0, count, _CHUNK):
        rows = numbers[start : start + _CHUNK].astype(np.float64, order="C")
        if len(bad := np.flatnonzero(~np.isfinite(rows).all(axis=1))):
            raise InputError(f"Row {start + bad[0]} of the embeddings, counting from 0, has NaN or infinity.")
        rows /= np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-300)
        vectors[start : start + _CHUNK] = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)
    if width is None and not vectors.any():
        raise InputError("The embeddings are all zeros.")
    return vectors


def _numbers(given: Any) -> NDArray[Any]:
    if hasattr(given, "toarray"):
        raise InputError("The embeddings are a sparse matrix. Give a dense one, as its toarray() does.")
    try:
        numbers = np.asarray(given)
        if numbers.dtype == object:  # A column with a vector in each cell.
            numbers = np.array(numbers.tolist(), np.float64)
    except (TypeError, ValueError):
        numbers = None
    if numbers is None or numbers.dtype.kind not in "fiub":
        raise InputError("The embeddings must be numbers, in rows of one length.")
    if numbers.ndim != 2 or numbers.shape[1] < 2:
        raise InputError(
            f"The embeddings need a row of two or more numbers for each post, not the shape {numbers.shape}."
        )
    return numbers
