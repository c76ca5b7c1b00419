"""Readers and statistics in the shapes that a notebook has at hand: frames and lists of rows."""

import warnings
from collections.abc import Sequence
from typing import Any

import polars as pl

from annotation.formats.files import Paths
from annotation.formats.options import ReadOptions
from annotation.formats.post_frames import posts_frame
from annotation.formats.reading import read_posts
from annotation.formats.report import Report
from annotation.stats.aggregation import dawid_skene, majority
from annotation.stats.agreement import Agreement, measure
from annotation.stats.votes import Votes
from topicsite.errors import InputError

AGGREGATORS = {"majority": majority, "dawid-skene": dawid_skene}


def read_frame(paths: Paths, **options: Any) -> pl.DataFrame:
    """The posts of one file or several, in the columns of `topicsite convert`.

    The options are the fields of `ReadOptions`. Rows that cannot be read are left out, with a warning.
    """
    report = Report()
    frame = posts_frame(list(read_posts(paths, ReadOptions(**options), report)))
    if report.rejected:
        first = report.rejected[0]
        where = f"{first.file}, line {first.line}: {first.cause}"
        warnings.warn(f"Rows left out: {report.rejected_count:,}. The first is {where}", stacklevel=2)
    return frame


def agreement(answers: Any, scale: Sequence[Any] | None = None) -> Agreement:
    """Kappas, Krippendorff's alpha and observed agreement, each with its interval.

    Parameters
    ----------
    answers : (item, coder, label) rows, a frame with those three columns, or `Votes`.
        A missing label is no answer. Of a coder's repeated answers to an item, the first counts.
    scale : for an ordinal question, its labels from lowest to highest.

    >>> agreement([(1, "a", "x"), (1, "b", "x"), (2, "a", "y"), (2, "b", "y")]).kappa.value
    1.0
    """
    return measure(_votes(answers, scale), ordinal=scale is not None)


def aggregate(answers: Any, method: str = "majority") -> dict[Any, Any]:
    """Each item's label, by "majority" (ties by lot) or "dawid-skene". `answers` is as for `agreement`."""
    if method not in AGGREGATORS:
        raise InputError(f"There is no method {method!r}. Choose {' or '.join(AGGREGATORS)}.")
    votes = _votes(answers)
    settled = AGGREGATORS[method](votes)
    return {item: votes.labels[place] for item, place in zip(votes.items, settled.label, strict=True)}


def _votes(answers: Any, scale: Sequence[Any] | None = None) -> Votes:
    if isinstance(answers, Votes):
        if scale is None:
            return answers
        codes = zip(answers.item, answers.coder, answers.label, strict=True)
        answers = [(answers.items[i], answers.coders[c], answers.labels[k]) for i, c, k in codes]
    elif hasattr(answers, "columns"):
        answers = _rows(answers)
    given = [row for row in answers if not _is_missing(row[2])]
    if any(_is_missing(row[0]) or _is_missing(row[1]) for row in given):
        raise InputError("A label has no item or no coder. Fill it in or remove the row.")
    votes = Votes.from_rows(given, None if scale is None else list(scale))
    if votes.repeats:
        warnings.warn(f"Repeated answers left out: {votes.repeats:,}. The first counts.", stacklevel=3)
    return votes


def _rows(frame: Any) -> Any:
    # By name only: three columns could as well be three coders.
    names = ("item", "worker" if "worker" in frame.columns else "coder", "label")
    if not set(names) <= set(frame.columns):
        found = ", ".join(map(str, frame.columns))
        raise InputError(f"The table needs the columns item, coder (or worker) and label. It has {found}.")
    return zip(*(frame[name].to_list() for name in names), strict=True)


def _is_missing(value: Any) -> bool:
    try:
        return bool(value is None or value == "" or value != value)
    except TypeError:  # pandas' NA has no truth value.
        return True
