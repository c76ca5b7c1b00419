"""A codebook's labels, as `linear` takes them and as its results record them."""

from typing import Any

from analysis.runs.forms.guides import questions_of
from annotation.gold.models import GoldSet
from annotation.labelling.scheme import Question

MOST_EXAMPLES = 20


def names_of(question: Question) -> dict[str, list[str]]:
    """Each label on offer, with its definition and its examples, which stand one a line."""
    return {
        option.name: [
            text
            for text in (option.definition, *option.examples.splitlines()[:MOST_EXAMPLES])
            if text.strip()
        ]
        for option in question.offered
    }


def recorded(title: str, question: Question) -> dict[str, Any]:
    """A copy, so that a later edit of the codebook changes no result."""
    return {"title": title, "labels": [list(each) for each in names_of(question).items()]}


def question_behind(gold: GoldSet) -> tuple[str, Question] | None:
    """Of the project's questions, the newest of those that have most of the set's labels, and over half."""

    def shared(each: tuple[str, Question]) -> int:
        return len({option.name for option in each[1].offered}.intersection(gold.labels))

    best = max(reversed(questions_of(gold.dataset.project).values()), key=shared, default=None)
    return best if best and 2 * shared(best) > len(gold.labels) else None
