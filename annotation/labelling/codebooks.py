"""Making and revising codebooks."""

import re
import secrets
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from django.db import transaction

from annotation.formats.votes import SEPARATOR
from annotation.labelling.coders import blind_again
from annotation.labelling.models import Codebook, CodebookVersion
from annotation.labelling.scheme import KINDS, Option, Question, Scheme
from topicsite.errors import InputError
from topicsite.exhibits.palette import colour
from topicsite.projects.models import Project, User

KEYS = "1234567890qwertyuiop"
MOST_LABELS = 500
LONGEST_NAME = 200


def new_id() -> str:
    return secrets.token_hex(4)


def simple_question(text: str, labels: Iterable[tuple[str, str]], kind: str = "single") -> Question:
    """From (name, definition) pairs."""
    return Question(new_id(), text, kind, [Option(new_id(), name, definition) for name, definition in labels])


def simple_scheme(labels: Iterable[tuple[str, str]]) -> Scheme:
    return Scheme([simple_question("What is this post about?", labels)])


@transaction.atomic
def create_codebook(project: Project, user: User | None, name: str, scheme: Scheme) -> Codebook:
    codebook = project.codebooks.create(name=name[:120])
    codebook.versions.create(number=1, content=_completed(scheme).to_json(), created_by=user)
    return codebook


@transaction.atomic
def revise(codebook: Codebook, user: User, scheme: Scheme, based_on: int) -> CodebookVersion:
    """Save an edit of version `based_on` as the next version, unless it changes nothing."""
    latest = Codebook.objects.select_for_update().get(pk=codebook.pk).latest
    if latest.number != based_on:
        raise InputError(
            f"Someone saved version {latest.number} while you were editing. "
            "Open the codebook in another tab, and make your changes there."
        )
    content = _completed(_keeping_ids(scheme, latest.scheme)).to_json()
    if content == latest.content:
        return latest
    if {each.id for each in scheme.asked} - {each.id for each in latest.scheme.asked}:
        blind_again(codebook.rounds.filter(closed_at=None))
    return codebook.versions.create(number=latest.number + 1, content=content, created_by=user)


def _keeping_ids(scheme: Scheme, earlier: Scheme) -> Scheme:
    """Whatever an edit leaves out is retired, since answers may name it."""
    for old in earlier.questions:
        question = scheme.question(old.id)
        if question is None:
            scheme.questions.append(replace(old, is_retired=True))
            continue
        if old.kind == "multiple" and question.kind != "multiple":
            raise InputError(
                f"“{old.text}” may have answers with several labels. Add a new question instead."
            )
        kept = {option.id for option in question.options}
        question.options += [
            replace(option, is_retired=True) for option in old.options if option.id not in kept
        ]
    return scheme


def _completed(scheme: Scheme) -> Scheme:
    """Check a scheme, and give its labels the colours and keys that they lack."""
    if not scheme.asked:
        raise InputError("A codebook needs a question.")
    _require_distinct("question", [question.text for question in scheme.questions])
    for question in scheme.questions:
        _check(question)
        _follow_merges(question)
        free = [key for key in KEYS if key not in {option.key for option in question.offered}]
        for place, option in enumerate(question.options):
            if not re.fullmatch("#[0-9a-f]{6}", option.colour):
                option.colour = colour(place)
            if not option.is_offered:
                option.key = ""
            elif not option.key and len(question.offered) <= len(KEYS):
                option.key = free.pop(0)
    return scheme


def _check(question: Question) -> None:
    if not question.text or question.kind not in KINDS:
        raise InputError("Every question needs its wording and its kind.")
    if len(question.offered) < 2 and not question.is_retired:
        raise InputError(f"“{question.text}” needs at least two labels.")
    if len(question.options) > MOST_LABELS:
        raise InputError(
            f"“{question.text}” has {len(question.options):,} labels; the most is {MOST_LABELS}."
        )
    for option in question.options:
        if not 0 < len(option.name) <= LONGEST_NAME:
            raise InputError(
                f"Each label of “{question.text}” needs a name of up to {LONGEST_NAME} characters."
            )
        if question.kind == "multiple" and SEPARATOR in option.name:
            raise InputError(
                f"“{option.name}”: exports put {SEPARATOR} between labels, so a name cannot hold it."
            )
        if option.key and not (len(option.key) == 1 and option.key.isalnum()):
            raise InputError(f"The key of “{option.name}” must be one letter or digit.")
    _require_distinct("label", [option.name for option in question.options if not option.merged_into])
    _require_distinct("key", [option.key for option in question.offered if option.key])


def _require_distinct(what: str, values: list[str]) -> None:
    for value, count in Counter(values).most_common(1):
        if count > 1:
            raise InputError(f"The {what} “{value}” stands twice.")


def _follow_merges(question: Question) -> None:
    """Point each merged label straight at the one that it ends up in."""
    targets = {option.id: option.merged_into for option in question.options}
    for option in question.options:
        passed = {option.id}
        while option.merged_into and targets.get(option.merged_into) != "":
            if option.merged_into in passed or option.merged_into not in targets:
                raise InputError(f"“{option.name}” must be merged into a label that stays.")
            passed.add(option.merged_into)
            option.merged_into = targets[option.merged_into]
