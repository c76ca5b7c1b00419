from analysis.prompting.models import Asking, Consent, Prompt, Reply
from annotation.datasets.stored import FILTER
from topicsite.stored.registry import Stored, Table, fields, require
from topicsite.stored.shapes import CODE, KEY, NOTE, PROSE

SPENDER = {"currency": CODE, "served_as": PROSE}


def _check_question(prompt: Prompt) -> None:
    question = prompt.codebook_version.scheme.question(prompt.question_id)
    require(question, "a prompt's question is not in its codebook")
    given = {
        each for value in prompt.replies.values_list("value", flat=True).distinct() for each in value.split()
    }
    require(given <= prompt.question.by_id.keys(), "a prompt's reply has a label that its question lacks")


# fmt: off
STORED = [
    Stored(Consent, fields(left_out="address")),
    Stored(
        Prompt, fields(question_id=CODE, instructions=PROSE, text=NOTE, model=CODE, seen=[KEY]),
        Table("prompts", "Prompts for a language model.", first_format=2, after_import=_check_question),
    ),
    Stored(
        Reply, fields(value=CODE, said=NOTE),
        Table("prompt_replies", "Its answer to each text.", first_format=2),
    ),
    Stored(
        Asking, fields(plain="figures", keys=[KEY], filter=FILTER, **SPENDER),
        Table("prompt_jobs", "Its trials, tests and labellings.", job="asking", first_format=2),
    ),
]
