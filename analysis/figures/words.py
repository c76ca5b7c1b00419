"""Estimates as sentences, tables and figures write them."""

from math import isfinite
from typing import Any

from topicsite.formatting import MISSING, percent

MINUS = "−"
POINTS = "(percentage\xa0points)"
UNITS = {"posts": "posts", "authors": "an author's posts", "texts": "distinct texts"}
"""What a share is of, for each way of counting."""


def share(value: Any) -> str:
    return percent(float(value), 1) if isfinite(value) else MISSING


def points(value: float) -> str:
    """A difference of shares. A small one keeps a second decimal, so that its sign has a meaning."""
    if not isfinite(value):
        return MISSING
    return f"{100 * value:z.{2 if 0 < abs(value) < 0.001 else 1}f}".replace("-", MINUS)


def amount(value: float) -> str:
    if not isfinite(value):
        return MISSING
    written = f"{value:,.0f}" if abs(value) >= 100 else f"{value:z.3g}"
    return written.replace("-", MINUS)


def interval(low: float, high: float, written: Any) -> str:
    return f"95\u202f% interval {written(low)} to {written(high)}" if isfinite(low + high) else "no interval"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
