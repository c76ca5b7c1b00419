"""An answer to a question."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import isfinite
from typing import Any

import numpy as np
import polars as pl

from annotation.datasets.categories import Category
from annotation.datasets.models import Post
from topicsite.exhibits.chart import Chart
from topicsite.exhibits.page import Exhibit
from topicsite.exhibits.table import Cell, Table

ENOUGH_POSTS = 20
"""A category or a point with fewer does not make a sentence, since its figures say little."""


@dataclass
class Finding:
    """`links` lead to the posts that the sentence is about. `figures` are all its estimates."""

    sentence: str
    links: list[tuple[str, str]]
    chart: Chart
    table: Table | None
    figures: Sequence[Any]
    notes: list[str] = field(default_factory=list)
    examples: list[tuple[str, list[Post]]] = field(default_factory=list)
    has_more_rows: bool = False
    records: pl.DataFrame | None = None
    """For programs, where the table's headings would not do."""
    singled_out: list[Category] = field(default_factory=list)
    """Those that the sentence names or counts as clear, the foremost first."""

    @property
    def data(self) -> pl.DataFrame:
        return (self.table or self.chart).data if self.records is None else self.records

    @property
    def exhibits(self) -> list[Exhibit]:
        return [self.chart, self.table] if self.table else [self.chart]

    @property
    def digest(self) -> str:
        """Machines differ in a number's last bits, so these are left out."""
        numbers = np.concatenate([np.ravel(each) for each in self.figures]).astype(float)
        return hashlib.sha256((np.nan_to_num(numbers).round(5) + 0.0).tobytes()).hexdigest()[:16]


def cell(value: float, written: Any, url: str = "", strong: bool = False) -> Cell:
    """A file has the number itself, and a share as a fraction."""
    return Cell(float(value), url, written(value), strong=strong) if isfinite(value) else Cell(None)
