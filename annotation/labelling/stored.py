import re

import polars as pl
from django.db.models import QuerySet

from annotation.datasets.stored import FILTER, with_new_search
from annotation.labelling import models
from annotation.labelling.coders import blind_again, recount
from annotation.labelling.pseudonyms import adjudicator_pseudonyms, coder_pseudonyms
from annotation.labelling.teaching import mend_job
from topicsite.forgetting import Forgetting
from topicsite.projects.models import Project
from topicsite.stored.registry import Bin, Stored, Table, counted, fields, require, rows_of
from topicsite.stored.shapes import (
    CODE,
    ENCODER,
    FULL_ONLY,
    KEY,
    LABEL,
    NOTE,
    PERSON,
    PLAIN,
    PROSE,
    REMADE,
    RowKey,
)


def _forget(round_: models.Round, erasure: Forgetting) -> None:
    posts = pl.DataFrame({"key": list(round_.items.values_list("post", flat=True))}, {"key": pl.Int64})
    if (left := erasure.left(round_, posts)) is not None:
        erasure.update(round_, item_count=len(left))
    if names := round_.design.get("stratum_names"):
        # A value that only erased posts had, such as an author's town, goes with them.
        used = {
            stratum
            for key, stratum in round_.items.values_list("post", "stratum")
            if key not in erasure.erased
        }
        names = [erasure.scrubbed(name) if str(place) in used else "" for place, name in enumerate(names)]
        erasure.update(round_, design=round_.design | {"stratum_names": names})


def _complete(round_: models.Round) -> None:
    recount(round_)
    mend_job(round_)


def _check_colours(version: models.CodebookVersion) -> None:
    for option in (option for question in version.scheme.questions for option in question.options):
        require(re.fullmatch("#[0-9a-f]{6}", option.colour), "a label's colour must be like #0072b2")


def _noted_labels(project: Project) -> QuerySet[models.Label]:
    return models.Label.objects.exclude(note="").filter(models.about_items_of(rows_of(models.Round, project)))


def _noted_slots(project: Project) -> QuerySet[models.Slot]:
    return models.Slot.objects.filter(item__in=_noted_labels(project).values("item"))


def _labels_in(rounds: QuerySet[models.Round]) -> list[str]:
    labelled = models.Slot.objects.labelled(rounds)
    coders = sorted(labelled.values_list("seat__coder__name", flat=True).distinct())
    by_whom = [f"{labels} by {', '.join(coders)}" for labels in counted(label=labelled.count())]
    return by_whom + counted(
        adjudication=models.Verdict.objects.filter(models.about_items_of(rounds)).count()
    )


# fmt: off
OPTION = {
    "id": CODE, "name": LABEL, "definition": PROSE, "examples": NOTE, "colour": CODE, "key": CODE,
    "group": LABEL, "merged_into": CODE, "is_retired": PLAIN,
}
QUESTION = {"id": CODE, "text": PROSE, "kind": CODE, "options": [OPTION], "is_retired": PLAIN}
STORED = [
    Stored(models.Codebook, fields(name=PROSE), Table("codebooks", "Codebooks.")),
    Stored(
        models.CodebookVersion, fields(content={"questions": [QUESTION], "guidelines": PROSE}),
        Table("codebook_versions", "Their questions, labels and guidelines.", after_import=_check_colours),
    ),
    Stored(
        models.Coder, fields(name=PERSON), Table("coders", "Coders, under pseudonyms."),
        pseudonyms=coder_pseudonyms,
    ),
    Stored(
        models.Round,
        fields(
            name=PROSE, shown_columns=[LABEL], waiting_count=REMADE,
            design={
                "filter": FILTER, "strata": CODE, "stratum_names": FULL_ONLY, "keys": [KEY],
                "description": PROSE, "teaching": {"encoder": ENCODER, "question": CODE, ...: PLAIN},
                "topics": {
                    "run": RowKey("runs.Run"), "title": PROSE, "question": CODE,
                    "labels": [(PLAIN, CODE, PLAIN)], ...: PLAIN,
                },
                ...: PLAIN,
            },
        ),
        Table(
            "rounds", "Labelling rounds and their sampling designs.", job="round",
            from_format_1=with_new_search, after_import=_complete,
        ),
        Bin(
            "round", "round", "labelling/rounds/<int:round_id>/", contents=_labels_in, many="items",
            stays="Gold sets that were frozen from it stay.", after_restoring=blind_again, is_blind_safe=True,
        ),
        forget=_forget, after_erasure=lambda rounds, _: list(map(recount, rounds)),
    ),
    Stored(
        models.Seat, fields(slot_count=REMADE),
        Table("round_seats", "Who took part in a round.", released_names={"coder": "rater"}),
    ),
    Stored(models.Sighting),
    Stored(
        models.Item, fields(stratum=LABEL), Table("round_items", "The posts drawn, with their probabilities.")
    ),
    Stored(
        models.Slot, fields(answers=CODE, note=NOTE),
        Table(
            "answers", "Each coder's current answers to an item, by the codebook's ids.",
            with_prose=_noted_slots,
        ),
    ),
    Stored(
        models.Label, fields(code="token question value", note=NOTE),
        Table(
            "answer_history", "Every answer, skip and undo, in order.", released_names={"coder": "rater"},
            with_prose=_noted_labels,
        ),
    ),
    Stored(
        models.Verdict, fields(code="question value votes", decided_by=PERSON),
        Table("adjudications", "Adjudicators' answers; the latest counts."),
        pseudonyms=adjudicator_pseudonyms,
    ),
]
