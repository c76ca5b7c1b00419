from typing import Any

from analysis.prompting.models import Asking, Consent, Naming, Prompt, Reply, Suggestion
from annotation.datasets.stored import FILTER
from topicsite.forgetting import Forgetting
from topicsite.stored.registry import Stored, Table, fields, require
from topicsite.stored.shapes import CODE, KEY, NOTE, PROSE, WORDS

SPENDER: dict[str, Any] = {"currency": CODE, "served_as": PROSE}


def _check_question(prompt: Prompt) -> None:
    question = prompt.codebook_version.scheme.question(prompt.question_id)
    require(question, "a prompt's question is not in its codebook")
    given = {
        each for value in prompt.replies.values_list("value", flat=True).distinct() for each in value.split()
    }
    require(given <= prompt.question.by_id.keys(), "a prompt's reply has a label that its question lacks")


def _forget_suggestion(suggestion: Suggestion, erasure: Forgetting) -> None:
    """It may say in other words what the post said."""
    if any(key in erasure.erased or key in erasure.cleaned for key in suggestion.keys):
        suggestion.delete()


# fmt: off
STORED = [
    Stored(Consent, fields(left_out="address")),
    Stored(
        Prompt, fields(question_id=CODE, instructions=PROSE, text=NOTE, model=CODE, seen=[KEY]),
        Table("prompts", "Prompts for a language model.", first_format=2, after_import=_check_question),
    ),
    Stored(
        Reply, fields(value=CODE, said=WORDS),
        Table("prompt_replies", "Its answer to each text.", first_format=2),
    ),
    Stored(
        Asking, fields(plain="figures", keys=[KEY], filter=FILTER, **SPENDER),
        Table("prompt_jobs", "Its trials, tests and labellings.", job="asking", first_format=2),
    ),
    Stored(
        Naming, fields(plain="numbers", model=CODE, **SPENDER),
        Table("naming_jobs", "Its jobs of naming topics.", job="naming", first_format=2),
    ),
    Stored(
        Suggestion, fields(name=WORDS, description=WORDS, keys=[KEY]),
        Table("suggested_names", "The names and descriptions that it suggested.", first_format=2),
        forget=_forget_suggestion,
    ),
]
