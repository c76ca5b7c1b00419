"""An answer to a question, and the words that every answer uses."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import isfinite
from typing import Any

import numpy as np

from annotation.datasets.models import Post
from topicsite.exhibits.chart import Chart
from topicsite.exhibits.page import Exhibit
from topicsite.exhibits.table import Cell, Table
from topicsite.filters import MISSING, percent

MINUS = "−"
POINTS = "(percentage\xa0points)"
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

    @property
    def exhibits(self) -> list[Exhibit]:
        return [self.chart, self.table] if self.table else [self.chart]

    @property
    def digest(self) -> str:
        """Machines differ in a number's last bits, so these are left out."""
        numbers = np.concatenate([np.ravel(each) for each in self.figures]).astype(float)
        return hashlib.sha256((np.nan_to_num(numbers).round(5) + 0.0).tobytes()).hexdigest()[:16]


def share(value: Any) -> str:
    return percent(float(value), 1) if isfinite(value) else MISSING


def points(value: float) -> str:
    """A difference of shares. A small one keeps a second decimal, so that its sign has a meaning."""
    if not isfinite(value):
        return MISSING
    return f"{100 * value:.{2 if 0 < abs(value) < 0.001 else 1}f}".replace("-", MINUS)


def amount(value: float) -> str:
    if not isfinite(value):
        return MISSING
    written = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return written.replace("-", MINUS)


def interval(low: float, high: float, written: Any) -> str:
    return f"95\u202f% interval {written(low)} to {written(high)}" if isfinite(low + high) else "no interval"


def cell(value: float, written: Any, url: str = "", strong: bool = False) -> Cell:
    """A file has the number itself, and a share as a fraction."""
    return Cell(float(value), url, written(value), strong=strong) if isfinite(value) else Cell(None)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
