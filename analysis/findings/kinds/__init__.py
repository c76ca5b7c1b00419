"""Every kind of finding, by the name that a pin stores."""

from collections.abc import Callable
from dataclasses import dataclass

from analysis.findings.counting import Counted
from analysis.findings.finding import Finding
from analysis.findings.kinds import accounts, groups, over_time, periods, response, words
from analysis.findings.question import Question
from analysis.findings.sources import Source
from analysis.runs.models import AS_FITTED


@dataclass(frozen=True)
class Kind:
    answer: Callable[[Counted], Finding]
    page: str
    options: str
    """Those of a question that bear on it."""
    about: tuple[str, ...] = ()
    """What a method must not have gone by, besides what the groups are made of."""

    def uses(self, option: str) -> bool:
        return option in self.options.split()

    def of(self, options: dict[str, str], source: Source) -> dict[str, str]:
        """What a pin stores."""
        own = {name: value for name, value in options.items() if self.uses(name)}
        return own | (AS_FITTED if source.is_fitted else {})

    def counted(self, question: Question) -> Counted:
        return Counted(question, self.uses("by"), self.uses("sample"))


GROUPS, WORDS, TIME, RESPONSE = "findings", "findings_words", "findings_time", "findings_response"
KINDS = {
    "difference": Kind(groups.difference, GROUPS, "by cuts first second fixed weigh sample rows"),
    "shares": Kind(groups.shares, GROUPS, "by cuts fixed weigh sample rows"),
    "words": Kind(words.words, WORDS, "by cuts first second weigh topic"),
    "event": Kind(periods.event, TIME, "weigh sample date event rows", ("time",)),
    "over-time": Kind(over_time.over_time, TIME, "by cuts weigh sample width show date event", ("time",)),
    "trend": Kind(periods.trend, TIME, "weigh sample rows", ("time",)),
    "response": Kind(response.response, RESPONSE, "value weigh rows"),
    "accounts": Kind(accounts.accounts, RESPONSE, "weigh rows", ("people",)),
}
