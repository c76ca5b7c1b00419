"""From the questions and labels that a file spells out to those of a codebook."""

from collections import defaultdict
from collections.abc import Sequence
from copy import deepcopy
from functools import cache

from annotation.formats.vote_lists import holds_lists, split, split_all
from annotation.formats.votes import VoteRow
from annotation.labelling.answers import Value
from annotation.labelling.codebooks import new_id, revise, simple_question
from annotation.labelling.models import Codebook, Draw
from annotation.labelling.scheme import Option, Question, Scheme
from topicsite.errors import InputError
from topicsite.projects.models import User


def scheme_of(rows: Sequence[VoteRow]) -> Scheme:
    given: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        given[row.question].add(row.label)
    questions = []
    for text, cells in given.items():
        is_multiple = holds_lists(cells)
        names = sorted(
            {name for each in split_all(cells).values() for name in each} if is_multiple else cells
        )
        if is_multiple:
            names = sorted({name.casefold(): name for name in reversed(names)}.values())
        kind = "multiple" if is_multiple else "single"
        questions.append(simple_question(text or "Label", [(name, "") for name in names], kind))
    return Scheme(questions)


class Names:
    """Finds a codebook's questions and labels by any name that they have had, today's first."""

    def __init__(self, codebook: Codebook) -> None:
        self.scheme = codebook.latest.scheme
        self._questions: dict[str, str] = {}
        self._labels: dict[str, dict[str, str]] = defaultdict(dict)
        for version in codebook.versions.order_by("number"):
            for question in version.scheme.questions:
                self._questions |= _by_name([(question.text, question.id)])
                options = sorted(question.options, key=lambda option: option.is_offered)
                self._labels[question.id] |= _by_name([(option.name, option.id) for option in options])
        self.answer = cache(self._answer)

    def question(self, text: str) -> Question:
        if not text and len(self.scheme.asked) > 1:
            raise InputError("The codebook has several questions, so the file needs a “question” column.")
        found = self.scheme.question(_find(self._questions, text)) if text else self.scheme.asked[0]
        if found is None:
            raise InputError(f"The codebook has no question “{text}”. Add it, or import with a new codebook.")
        return found

    def unknown(self, text: str, cell: str) -> list[str]:
        question = self.question(text)
        return [name for name in self._names(question, cell) if not _find(self._labels[question.id], name)]

    def knows_a_part(self, text: str, cell: str) -> bool:
        return any(_find(self._labels[self.question(text).id], name) for name in split(cell))

    def _names(self, question: Question, cell: str) -> list[str]:
        return split(cell, self._labels[question.id]) if question.kind == "multiple" else [cell]

    def _answer(self, text: str, cell: str) -> tuple[Question, Value]:
        question = self.question(text)
        if unknown := self.unknown(text, cell):
            raise InputError(
                f"“{question.text}” has no label “{unknown[0]}”. Add it, or import with a new codebook."
            )
        ids = (_find(self._labels[question.id], name) for name in self._names(question, cell))
        return question, tuple(dict.fromkeys(ids))


def extend(codebook: Codebook, rows: Sequence[VoteRow], user: User) -> list[str]:
    """Add the file's new labels to a codebook that only files have used, and give their names.

    One coder's file holds just the labels that they gave, so the next coder's may well have more.
    """
    if set(codebook.rounds.values_list("draw", flat=True)) != {Draw.IMPORTED}:
        return []
    names = Names(codebook)
    unknown = {
        cell: names.unknown(*cell) for cell in dict.fromkeys((row.question, row.label) for row in rows)
    }
    strange = {cell for cell, missing in unknown.items() if missing and not names.knows_a_part(*cell)}
    is_another_scheme = 2 * sum((row.question, row.label) in strange for row in rows) > len(rows)
    if is_another_scheme or not any(unknown.values()):
        return []
    scheme, added = deepcopy(names.scheme), dict[str, None]()
    for (text, cell), missing in unknown.items():
        question = scheme.questions[names.scheme.questions.index(names.question(text))]
        if (
            missing
            and question.kind == "single"
            and holds_lists([cell, *(each.name for each in question.options)])
        ):
            question.kind = "multiple"
        if question.kind == "multiple":
            known = {each.name.casefold() for each in question.options}
            missing = [
                name for each in missing for name in split(each, known) if name.casefold() not in known
            ]
        for name in missing:
            question.options.append(Option(new_id(), name))
            added[name] = None
    codebook.latest = revise(codebook, user, Scheme.from_json(scheme.to_json()), codebook.latest.number)
    return list(added)


def _by_name(pairs: list[tuple[str, str]]) -> dict[str, str]:
    return {name.strip().casefold(): key for name, key in pairs} | dict(pairs)


def _find(keys: dict[str, str], name: str) -> str:
    return keys.get(name) or keys.get(name.casefold(), "")
