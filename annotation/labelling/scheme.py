"""What a version of a codebook says.

Answers name questions and labels by id. An id is never dropped or reused, so every stored answer
resolves in every later version, whatever was renamed, merged or retired since.
"""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from annotation.formats.vote_lists import NO_LABEL
from annotation.formats.votes import SEPARATOR

KINDS = {"single": "Single choice", "multiple": "Multiple choice", "ordinal": "Ordinal scale"}


@dataclass
class Option:
    """One label of a question."""

    id: str
    name: str
    definition: str = ""
    examples: str = ""
    colour: str = ""
    key: str = ""
    group: str = ""
    merged_into: str = ""
    is_retired: bool = False

    @property
    def is_offered(self) -> bool:
        return not (self.is_retired or self.merged_into)


@dataclass
class Question:
    id: str
    text: str
    kind: str = "single"
    options: list[Option] = field(default_factory=list)
    is_retired: bool = False

    @cached_property
    def by_id(self) -> dict[str, Option]:
        return {option.id: option for option in self.options}

    @property
    def offered(self) -> list[Option]:
        return [option for option in self.options if option.is_offered]

    def merged(self, option_ids: Iterable[str]) -> tuple[str, ...]:
        """An answer as it counts today: merges followed, in the codebook's order."""
        ids = {self.by_id[each].merged_into or each for each in option_ids}
        return tuple(ids) if len(ids) < 2 else tuple(each for each in self.by_id if each in ids)

    def named(self, option_ids: Iterable[str], coarse: bool = False) -> str:
        """An answer in words. With `coarse`, a label that has a group goes by the group's name."""
        options = [self.by_id[each] for each in option_ids]
        names = dict.fromkeys((coarse and option.group) or option.name for option in options)
        return SEPARATOR.join(sorted(names) if coarse else names) or NO_LABEL


@dataclass
class Scheme:
    questions: list[Question]
    guidelines: str = ""

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Scheme":
        questions = [
            Question(**{**question, "options": [Option(**option) for option in question["options"]]})
            for question in content["questions"]
        ]
        return cls(questions, content["guidelines"])

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def asked(self) -> list[Question]:
        return [question for question in self.questions if not question.is_retired]

    def question(self, question_id: str | None) -> Question | None:
        return next((question for question in self.questions if question.id == question_id), None)
