"""A finding with all that a page or the report says beside it."""

from dataclasses import dataclass

from analysis.figures.words import plural
from analysis.findings.counting import Counted
from analysis.findings.finding import Finding
from analysis.findings.kinds import KINDS
from analysis.findings.models import Pin
from analysis.findings.question import AUTHORS, Question
from analysis.runs.models import Origin
from analysis.runs.topics import Topics
from annotation.datasets.column_types import ColumnType
from annotation.datasets.tombstones import CUT
from topicsite.errors import InputError

LOST = {
    "by": "The column that made its groups is gone.",
    "fixed": "The column that it held fixed is gone.",
    "value": "Its column of numbers is gone.",
    "first": "One of its groups is gone.",
    "second": "One of its groups is gone.",
    "sample": "The coded sample that corrected it is in the bin, or no longer fits its labels.",
    "topic": "The posts that it looks into are gone.",
    "weigh": "Its posts no longer have authors.",
}

EMERGING = (
    "An emerging topic was looked for only among the later posts, so it starts from nothing by construction. "
    "For a fair comparison, derive topics from all posts."
)


@dataclass
class Answer:
    """With no `finding`, `fault` says why there is none."""

    kind: str
    counted: Counted
    finding: Finding | None = None
    fault: str = ""

    @property
    def options(self) -> dict[str, str]:
        return KINDS[self.kind].of(self.counted.question.options, self.counted.question.source)

    @property
    def pin_url(self) -> str:
        """With every default spelt out, so that it pins this very finding."""
        return self.counted.question.url("findings_pin", **self.options)

    @property
    def circular(self) -> list[str]:
        """What the finding is about, and the categories were also found by."""
        question, about = self.counted.question, set(KINDS[self.kind].about)
        if self.options.get("by"):
            about.add("time" if question.types.get(question.by) == ColumnType.DATE else "people")
        profile = question.version.profile
        present = {"people": profile["authors"] or profile["mentions"], "time": profile["timeline"]}
        return [name for name in question.categories.inputs if name in about and present[name]]

    @property
    def covers(self) -> str:
        """What an interval covers, in one line."""
        counted, noun = self.counted, self.counted.noun
        if self.kind == "accounts":
            return ""
        clusters = plural(counted.cluster_count, counted.cluster_noun)
        chance = (
            f"An interval covers the chance of which {counted.cluster_noun}s were collected ({clusters}"
            f"{'' if counted.has_authors else ', each with its copies'}; "
            f"each {'author' if counted.weigh == AUTHORS else counted.unit.removesuffix('s')} counts once)"
        )
        if counted.sample:
            return f"{chance}, and the model's errors, for which gold {counted.sample.gold.number} corrects."
        return f"{chance}, but not posts given the wrong {noun}."


def answer(kind: str, question: Question) -> Answer:
    """Raises an InputError if the question counts no post."""
    counted = KINDS[kind].counted(question)
    try:
        finding = KINDS[kind].answer(counted)
    except InputError as error:
        return Answer(kind, counted, fault=str(error))
    if counted.sample:
        for exhibit in finding.exhibits:
            exhibit.title += f", corrected by gold {counted.sample.gold.number}"
    run = question.source.run
    if "time" in KINDS[kind].about and run and run.origin == Origin.CONTINUED and Topics(run).emerging:
        finding.notes.append(EMERGING)
    if basis := getattr(question.categories, "basis", None):
        basis.mark(finding.exhibits)
    return Answer(kind, counted, finding)


@dataclass
class Pinned:
    """A pin, answered from the posts and categories as they are now. It never takes another default."""

    pin: Pin
    question: Question
    answer: Answer | None = None
    fault: str = ""

    @classmethod
    def of(cls, pin: Pin) -> "Pinned":
        question = Question(pin.source, pin.filter | pin.options)
        if pin.filter.get("q") == CUT:
            return cls(pin, question, fault="Its search named something that has been erased.")
        try:
            found = answer(pin.kind, question)
        except InputError as error:
            return cls(pin, question, fault=str(error))
        lost = (LOST[name] for name in LOST if name in pin.options and name in question.lost)
        fault = next(lost, found.fault)
        return cls(pin, question, None if fault else found, fault)

    @property
    def has_changed(self) -> bool:
        return bool(self.answer and self.answer.finding and self.answer.finding.digest != self.pin.digest)

    @property
    def url(self) -> str:
        return f"{self.question.url(KINDS[self.pin.kind].page)}#finding-{self.pin.kind}"
