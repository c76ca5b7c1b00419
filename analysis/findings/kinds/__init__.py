"""Every kind of finding, by the name that a pin stores."""

from collections.abc import Callable
from dataclasses import dataclass

from analysis.findings.counting import Counted
from analysis.findings.finding import Finding
from analysis.findings.kinds import groups, response, time, words


@dataclass(frozen=True)
class Kind:
    answer: Callable[[Counted], Finding]
    page: str
    options: str
    """Those of a question that bear on it."""
    about: tuple[str, ...] = ()
    """What a method must not have gone by, besides what the groups are made of."""


GROUPS, WORDS, TIME, RESPONSE = "findings", "findings_words", "findings_time", "findings_response"
KINDS = {
    "difference": Kind(groups.difference, GROUPS, "by cuts first second fixed weigh sample rows"),
    "shares": Kind(groups.shares, GROUPS, "by cuts fixed weigh sample rows"),
    "words": Kind(words.words, WORDS, "by cuts first second weigh topic"),
    "over-time": Kind(time.over_time, TIME, "by cuts weigh sample width show date event", ("time",)),
    "event": Kind(time.event, TIME, "weigh sample date event rows", ("time",)),
    "trend": Kind(time.trend, TIME, "weigh sample rows", ("time",)),
    "response": Kind(response.response, RESPONSE, "value weigh rows"),
    "accounts": Kind(response.accounts, RESPONSE, "weigh rows", ("people",)),
}
