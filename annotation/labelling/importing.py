"""Labels made elsewhere, brought in as a closed round."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime

import polars as pl
from django.db import transaction
from django.utils import timezone

from annotation.formats.votes import SEPARATOR, Row, VotesFile
from annotation.labelling.codebooks import create_codebook, simple_question
from annotation.labelling.drawing import BATCH, add_items
from annotation.labelling.models import Codebook, Draw, Label, Round, Seat, Slot, Status
from annotation.labelling.scheme import NO_LABEL, Question, Scheme
from annotation.labelling.seating import new_rater, recount
from topicsite.errors import InputError

MOST_ANSWERS = 200_000


@transaction.atomic
def import_labels(round_: Round, file: VotesFile, codebook: Codebook | None) -> list[str]:
    """Save a new round with the file's answers, matched to posts by id. Gives notes for the user."""
    rows = list(file.rows())
    if len(rows) > MOST_ANSWERS:
        raise InputError(
            f"{file.name} has {len(rows):,} labels, and one import takes {MOST_ANSWERS:,}. Split it."
        )
    if not file.columns.item:
        raise InputError(f"{file.name} has no column of post ids. Name it under “Columns”.")
    wanted = pl.col("id").is_in({row.item for row in rows})
    key_of = dict(round_.version.frame.filter(wanted).select("id", "key").rows())
    unknown = [row.item for row in rows if row.item not in key_of]
    rows = [row for row in rows if row.item in key_of]
    if not rows:
        raise InputError(f"No id in {file.name}, such as “{unknown[0]}”, belongs to a post of this dataset.")

    project = round_.dataset.project
    round_.codebook = codebook or create_codebook(project, round_.created_by, round_.name, _scheme_of(rows))
    round_.draw, round_.is_drawn, round_.item_count = Draw.IMPORTED, True, len(key_of)
    round_.closed_at = timezone.now()
    round_.save()
    keys = list(dict.fromkeys(key_of[row.item] for row in rows))
    item_of: dict[int, int] = {}
    for start in range(0, len(keys), BATCH):
        item_of |= add_items(round_, [(key, 1, "", None) for key in keys[start : start + BATCH]])
    _store(round_, rows, {source_id: item_of[key] for source_id, key in key_of.items()})
    notes = [f"Imported {len(rows):,} labels of {len(keys):,} posts.", *file.notes]
    if unknown:
        notes.append(
            f"Left out {len(unknown):,} labels of posts that are not in the dataset, such as “{unknown[0]}”."
        )
    return notes


def _scheme_of(rows: Sequence[Row]) -> Scheme:
    given: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        given[row.question].add(row.label)
    questions = []
    for text, labels in given.items():
        is_multiple = any(SEPARATOR in label for label in labels)
        names = {name for label in labels for name in _names(label, is_multiple)}
        kind = "multiple" if is_multiple else "single"
        questions.append(simple_question(text or "Label", [(name, "") for name in sorted(names)], kind))
    return Scheme(questions)


def _names(label: str, is_multiple: bool) -> list[str]:
    if not is_multiple:
        return [label]
    return [name.strip() for name in label.split(SEPARATOR) if name.strip() not in ("", NO_LABEL)]


def _store(round_: Round, rows: Sequence[Row], item_of: dict[str, int]) -> None:
    version, project = round_.codebook.latest, round_.dataset.project
    seats: dict[str, Seat] = {}
    for name in dict.fromkeys(row.coder for row in rows):
        rater = project.raters.filter(name=name).first() or new_rater(project, name)
        seats[name] = round_.seats.create(rater=rater)
    slots: dict[tuple[str, str], Slot] = {}
    history = []
    for row in rows:
        question = _question(version.scheme, row.question)
        value = _value(question, row.label)
        seat = seats[row.coder]
        record = {
            "item_id": item_of[row.item],
            "status": Status.LABELLED,
            "note": row.note,
            "codebook_version": version.number,
            "answered_at": _time(row.time) or round_.closed_at,
        }
        if (row.item, row.coder) not in slots:
            slots[row.item, row.coder] = Slot(seat=seat, answers={}, **record)
        slots[row.item, row.coder].answers[question.id] = value  # type: ignore[index]
        history.append(
            Label(
                rater_id=seat.rater_id, token=f"import-{seat.pk}", question=question.id, value=value, **record
            )
        )
    Slot.objects.bulk_create(slots.values(), BATCH)
    Label.objects.bulk_create(history, BATCH)
    recount(round_)


def _question(scheme: Scheme, text: str) -> Question:
    matching = [question for question in scheme.questions if question.text == text] if text else scheme.asked
    if len(matching) != 1:
        raise InputError(
            f"The codebook has no question “{text}”."
            if text
            else "The codebook has several questions, so the file needs a “question” column."
        )
    return matching[0]


def _value(question: Question, label: str) -> list[str]:
    value = []
    for name in _names(label, question.kind == "multiple"):
        alike = [option for option in question.options if option.name.casefold() == name.casefold()]
        if not alike:
            raise InputError(
                f"“{question.text}” has no label “{name}”. Add it, or import with a new codebook."
            )
        value.append(min(alike, key=lambda option: (option.name != name, not option.is_offered)).id)
    return value


def _time(written: str) -> datetime | None:
    try:
        time = datetime.fromisoformat(written)
    except ValueError:
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)
