"""Many texts, worked on a bounded number of bytes at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, overload

import numpy as np
import polars as pl
from numpy.typing import NDArray

from topicsite import batching

BATCH_BYTES = 2_000_000


class Texts(Sequence[str]):
    """Reads like a list, but stays in UTF-8: Python takes four bytes a letter of any text with an emoji.

    >>> Texts(["a", "b"]).take(np.array([1, 1])) + ["c"] == ["b", "b", "c"]
    True
    """

    def __init__(self, texts: Iterable[str]) -> None:
        self.series = as_column(texts)

    def take(self, rows: NDArray[np.integer]) -> "Texts":
        """The bytes are shared, not copied."""
        return Texts(self.series.gather(rows))

    def __len__(self) -> int:
        return len(self.series)

    @overload
    def __getitem__(self, index: int) -> str: ...

    @overload
    def __getitem__(self, index: slice) -> "Texts": ...

    def __getitem__(self, index: int | slice) -> "str | Texts":
        return Texts(self.series[index]) if isinstance(index, slice) else self.series[int(index)]

    def __iter__(self) -> Iterator[str]:
        for batch in batches(self):
            yield from batch.to_list()

    def __add__(self, other: Iterable[str]) -> "Texts":
        return Texts(pl.concat([self.series, as_column(other)], rechunk=True))

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, Texts | list) and list(self) == list(other)

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return f"Texts({self.series.head(3).to_list()}, {len(self):,} in all)"


def as_column(texts: Iterable[str]) -> pl.Series:
    if isinstance(texts, Texts):
        return texts.series
    if isinstance(texts, Iterator):
        return pl.concat(map(as_column, chain([[]], batching.of_texts(texts))), rechunk=True)
    return pl.Series("text", texts, dtype=pl.String)


def spans_of(texts: pl.Series) -> list[slice]:
    """At least one, even if it is empty."""
    ends = np.cumsum(texts.str.len_bytes().fill_null(0).to_numpy() + batching.text_size(""), dtype=np.int64)
    cuts = np.flatnonzero(np.diff(ends // BATCH_BYTES)) + 1
    return [slice(start, end) for start, end in pairwise([0, *cuts.tolist(), len(texts)])]


def batches(texts: Iterable[str]) -> Iterator[pl.Series]:
    column = as_column(texts)
    return (column[span] for span in spans_of(column))


def rewritten(texts: Iterable[str], wording: pl.Expr) -> pl.Series:
    """What an expression over the column `text` makes of each."""
    parts = (batch.to_frame().lazy().select(wording).collect().to_series() for batch in batches(texts))
    return pl.concat(parts, rechunk=True)
