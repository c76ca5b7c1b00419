"""The times of the counted posts, and the date that a user marks among them."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

import polars as pl

from analysis.findings.counting import Counted
from analysis.findings.question import Question, as_query
from annotation.datasets.timeline import widths_for
from topicsite.errors import InputError

MOST_BINS = 130
LONGEST_NAME = 60


class Mark(NamedTuple):
    moment: datetime
    name: str

    def __str__(self) -> str:
        return f"“{self.name}” ({day(self.moment)})" if self.name else day(self.moment)


def times_of(counted: Counted) -> pl.Series:
    """Oldest first, and then the nulls."""
    if counted.times.min() == counted.times.max():
        raise InputError("These posts have no times, or all have the same one.")
    return counted.times


def widths_of(counted: Counted) -> dict[str, str]:
    return widths_for(times_of(counted).drop_nulls(), MOST_BINS)


def marked(question: Question) -> Mark | None:
    if not (typed := question.given.get("date", "").strip()):
        return None
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(typed)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        name = " ".join(question.given.get("event", "").split())[:LONGEST_NAME]
        question.options |= {"date": as_query(moment).removesuffix("T00:00"), "event": name}
        return Mark(moment, name)
    raise InputError(f"“{typed}” is not a date. Write it as 2020-03-11, or 2020-03-11 14:00.")


def day(moment: Any) -> str:
    clock = f", {moment:%H:%M} UTC" if (moment.hour, moment.minute) != (0, 0) else ""
    return f"{moment.day} {moment:%b %Y}{clock}"
