"""The choices that a page of findings offers. They show what its findings really used."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.urls import reverse

from analysis.findings.counting import NO_SAMPLE, Counted
from analysis.findings.kinds.response import numeric_columns
from analysis.findings.moments import widths_of
from analysis.findings.question import REST
from annotation.datasets.timeline import width_for
from annotation.labelling.sampling import COLUMN

LONGEST_ADDRESS = 7500
"""Proxies refuse a longer one."""


@dataclass
class Choice:
    name: str
    label: str
    choices: Iterable[tuple[str, str]]
    chosen: str


def choices_for(counted: Counted) -> list[Choice]:
    question, used = counted.question, counted.question.options
    columns = list(question.columns.items())

    def groups() -> list[tuple[str, str]]:
        return [(each.term, each.name) for each in counted.split.groups]

    def samples() -> list[tuple[str, str]]:
        usable = [each.gold for each in counted.candidates if not each.objection]
        return [*((str(gold.number), str(gold)) for gold in usable), (NO_SAMPLE, "No sample")]

    offers = {
        "by": ("Groups by", lambda: [("", "No groups"), *columns]),
        "first": ("Compare", groups),
        "second": (
            "With",
            lambda: [*(each for each in groups() if each[0] != used["first"]), (REST, "All others")],
        ),
        "topic": (
            f"Within the {counted.noun}",
            lambda: [(str(each.number), each.name) for each in counted.shown],
        ),
        "fixed": (
            "Holding fixed",
            lambda: [("", "Nothing"), *(each for each in columns if each[0] != question.by)],
        ),
        "value": ("Response", lambda: [(name, name) for name in numeric_columns(question)]),
        "width": (
            "Time bins",
            lambda: [(name, words.capitalize()) for name, words in widths_of(counted).items()],
        ),
        "weigh": ("Count once", lambda: list(counted.weighings.items())),
        "sample": ("Corrected by", samples),
    }
    found = (
        Choice(name, label, make(), used[name]) for name, (label, make) in offers.items() if name in used
    )
    return [each for each in found if len(list(each.choices)) > 1]


def round_url(counted: Counted, is_over_time: bool) -> str:
    """The form of a round that would correct these findings. Empty where there can be none."""
    question, names = counted.question, [each.name for each in counted.question.categories.shown]
    if question.source.gold:
        return ""
    strata = ""
    if question.by:
        strata = COLUMN + question.by if question.by in question.types else question.by
    elif is_over_time and len(times := counted.times.drop_nulls()):
        strata = "month" if width_for(times, 31) in ("1w", "1mo", "1y") else "day"
    design = (
        {"draw": "stratified", "strata": strata, "equal_strata": "on"} if strata not in ("", "author") else {}
    )
    query = {**question.selection.filter, **design, "label": names}
    url = reverse("round_new", args=[counted.version.dataset_id], query=query)
    return url if len(url) <= LONGEST_ADDRESS else ""
