"""What every field of every model holds. A test fails on text or JSON that is not stated here.

Numbers, times, switches, choices and foreign keys need no line, unless one holds more than its type tells.
"""

from collections.abc import Iterator
from typing import Any

import polars as pl
from django.db.models import (
    BooleanField,
    CharField,
    DateField,
    Field,
    FloatField,
    ForeignKey,
    IntegerField,
    Model,
    QuerySet,
)

from analysis.bundle.models import Arrival, Bundle
from analysis.engine.registry import METHODS
from analysis.privacy.holds import Arrays, Frame, Holds, Row, Shape
from analysis.privacy.models import Erasure, Mark
from analysis.runs import models as runs
from analysis.stories import models as stories
from analysis.supervised import models as supervised
from annotation.datasets import models as datasets
from annotation.gold.models import GoldSet
from annotation.judging import models as judging
from annotation.labelling import models as labelling
from topicsite.jobs.models import Job, Worker
from topicsite.operations.models import Backup, Site
from topicsite.projects import models as projects
from topicsite.repeats.models import Submission

PLAIN, CODE, KEY, LABEL, PROSE, NOTE, WORDS, POST, PERSON, ENCODER, FULL_ONLY, LEFT_OUT, REMADE = Holds


class Entry:
    """`owner` is the foreign key that leads towards the project. `plain` is for JSON with no text."""

    def __init__(
        self, owner: str, plain: str = "", code: str = "", left_out: str = "", **shapes: Shape
    ) -> None:
        self.owner = owner
        self.shapes: dict[str, Shape] = {
            **dict.fromkeys(plain.split(), PLAIN),
            **dict.fromkeys(code.split(), CODE),
            **shapes,
            **dict.fromkeys(left_out.split(), LEFT_OUT),
        }

    def fit_to(self, model: type[Model]) -> None:
        stated = {field: self.shapes.get(field.name) or _evident(field) for field in model._meta.fields}
        self.shapes = {field.name: shape for field, shape in stated.items() if shape}


def _evident(field: "Field[Any, Any]") -> Holds | None:
    """What a field holds, where its type tells."""
    if field.name == "deleted_at" or field.related_model in SITE_WIDE:
        return LEFT_OUT
    if field.choices and isinstance(field, CharField):
        return CODE
    return PLAIN if isinstance(field, _PLAIN_FIELDS) else None


_PLAIN_FIELDS = (BooleanField, DateField, FloatField, ForeignKey, IntegerField)
_KEY = KEY, pl.Int64
_FILTER = {"q": PROSE, **dict.fromkeys(("kind", "lang", "since", "before"), CODE)}
_CHOICES = [each.name for method in METHODS.values() for each in method.settings if each.choices]
_SETTINGS: dict[Any, Any] = {
    **dict.fromkeys((*_CHOICES, "vocabulary"), CODE),
    "exclude": [PROSE],
    "encoder": ENCODER,
    ...: PLAIN,
}
_LAUNCH: dict[str, Any] = {"filter": _FILTER, "mask": [LABEL]}
_CLASSES = [(LABEL, PLAIN)]
_OPTION = {
    "id": CODE, "name": LABEL, "definition": PROSE, "examples": NOTE, "colour": CODE, "key": CODE,
    "group": LABEL, "merged_into": CODE, "is_retired": PLAIN,
}  # fmt: skip
_QUESTION = {"id": CODE, "text": PROSE, "kind": CODE, "options": [_OPTION], "is_retired": PLAIN}
_POST_COLUMNS = "source_id author text reply_to retweet_of quote_of language mentions hashtags urls extra"

# fmt: off
INVENTORY: dict[type[Model], Entry] = {
    projects.Project: Entry("", name=PROSE, description=PROSE),
    projects.Invitation: Entry("project", left_out="token_digest role expires_at", note=PROSE),
    Job: Entry(
        "project", code="kind queue state url", left_out="token worker",
        title=PROSE, stage=PROSE, error=PROSE,
    ),
    datasets.Dataset: Entry("project", name=PROSE, version=REMADE),
    datasets.Version: Entry(
        "dataset",
        extra_columns=[FULL_ONLY], profile=REMADE, posts_file=REMADE, index_file=REMADE,
    ),
    datasets.Post: Entry(
        "dataset", label=LABEL, created_at=POST, time_is_from_id=POST,
        **dict.fromkeys(_POST_COLUMNS.split(), POST),  # type: ignore[arg-type]
    ),
    datasets.Upload: Entry(
        "project", files=[PROSE], rejected_file=REMADE,
        options={
            "columns": {...: PROSE}, "corrections": {...: {...: PROSE}}, "header_row": LEFT_OUT,
            "sheet": PROSE, "timezone": CODE, "encoding": CODE, ...: PLAIN,
        },
        report={"format": CODE, "first_rejected": [(PROSE, PLAIN, PROSE)], "notes": [PROSE], ...: PLAIN},
    ),
    datasets.HashKey: Entry("project", left_out="secret"),
    datasets.Tombstone: Entry("project", left_out="digest"),
    GoldSet: Entry(
        "dataset", code="source",
        name=PROSE, description=PROSE, classes=_CLASSES, masked_hashtags=[LABEL],
        sample={"filter": _FILTER, ...: PLAIN}, sample_objection=PROSE,
        file=Frame(
            "asked probability stratum", key=_KEY, label=(LABEL, pl.String), asked=_KEY,
            probability=(PLAIN, pl.Float64), stratum=(LABEL, pl.String),
        ),
    ),
    labelling.Codebook: Entry("project", name=PROSE),
    labelling.CodebookVersion: Entry("codebook", content={"questions": [_QUESTION], "guidelines": PROSE}),
    labelling.Rater: Entry("project", name=PERSON),
    labelling.Round: Entry(
        "dataset", code="draw",
        name=PROSE, shown_columns=[LABEL], waiting_count=REMADE,
        design={"filter": _FILTER, "strata": CODE, "keys": [KEY], "description": PROSE, ...: PLAIN},
    ),
    labelling.Seat: Entry("round", slot_count=REMADE),
    labelling.Item: Entry("round", stratum=LABEL),
    labelling.Slot: Entry("item", code="status answers", note=NOTE),
    labelling.Label: Entry("item", code="token status question value", note=NOTE),
    labelling.Verdict: Entry("item", code="question value votes", decided_by=PERSON),
    judging.Study: Entry(
        "dataset", code="id_parameter", left_out="token link_expires_at",
        name=PROSE, systems=[(LABEL, PROSE)], instructions=PROSE, consent=PROSE, completion_url=FULL_ONLY,
    ),
    judging.Story: Entry("study", description=NOTE),
    judging.Item: Entry("study", plain="ranks", code="gold"),
    judging.Judge: Entry(
        "study", code="entry", left_out="outside_study outside_session code",
        outside_id=PERSON,
    ),
    judging.Batch: Entry("study", name=PROSE, report=[PROSE], file=REMADE),
    judging.Task: Entry("judge", left_out="assignment"),
    judging.Judgment: Entry("task", code="answer"),
    runs.Experiment: Entry(
        "dataset", name=PROSE, **_LAUNCH,
        plan={"methods": {...: _SETTINGS}, "windows": [{"posts": PLAIN, **_FILTER}], ...: PLAIN},
    ),
    runs.Run: Entry(
        "dataset", plain="loss", code="method origin ablated input_hash libraries",
        settings=_SETTINGS, **_LAUNCH,
        details={**_SETTINGS, "excluded": WORDS, "common": WORDS,
                 "term_settings": {**_SETTINGS, "exclude": WORDS}},
        file=Arrays(("key", "topic", "confidence", "overlap", "method_merges", "method_post_leaves",
                     "method_post_vote_leaves", "method_post_vote_shares")),
    ),
    runs.Topic: Entry("run", name=PROSE, terms=WORDS),
    runs.Score: Entry("run", plain="values"),
    runs.CachedArray: Entry("dataset", code="name", file=REMADE),
    stories.Story: Entry(
        "dataset", description=NOTE, origin=WORDS,
        file=Frame(key=_KEY, is_in=(PLAIN, pl.Boolean)),
    ),
    stories.Split: Entry(
        "dataset", origin=WORDS, file=Frame("part", key=_KEY, part=(PLAIN, pl.Int64)),
        parts=[{"size": PLAIN, "terms": WORDS, "lead": KEY, "story": Row(stories.Story)}],
    ),
    supervised.HashtagLabels: Entry("dataset", groups=[(LABEL, LABEL)]),
    supervised.LinkedPages: Entry(
        "dataset", name=PROSE, failures=[(NOTE, PLAIN)],
        file=Frame(link=(FULL_ONLY, pl.String), text=(FULL_ONLY, pl.String)),
    ),
    supervised.Classifier: Entry(
        "dataset", code="method split input_hash libraries", settings=_SETTINGS, mask=[LABEL],
    ),
    supervised.Level: Entry(
        "classifier", code="name", model_file=Arrays(),
        results={"terms": [WORDS], "vocabularies": [{"name": CODE, ...: PLAIN}], ...: PLAIN},
        posts_file=Frame(
            key=_KEY, gold=(PLAIN, pl.Int32), is_test=(PLAIN, pl.Boolean), predicted=(PLAIN, pl.Int64),
            confidence=(PLAIN, pl.Float32), slice=(PLAIN, pl.Int64),
        ),
    ),
    supervised.ModelLabels: Entry(
        "dataset", code="source method", classes=_CLASSES,
        shares_file=Arrays(("shares",)),
        posts_file=Frame(
            key=_KEY, created_at=(POST, pl.Datetime("us", "UTC")), text=(PLAIN, pl.UInt32),
            trained=(PLAIN, pl.Boolean), place=(PLAIN, pl.Int32), confidence=(PLAIN, pl.Float32),
        ),
    ),
    Erasure: Entry("project", code="counts", left_out="post_key author unreached"),
    Mark: Entry("dataset", left_out="erasure"),
    Bundle: Entry("project", code="form sha256", left_out="replaced", file=REMADE),
}
# fmt: on

SITE_WIDE = {
    projects.User: "password last_login is_superuser username first_name last_name email is_staff is_active "
    "date_joined",
    projects.Membership: "project user role",
    projects.Attempts: "key count ends_at",
    Submission: "form browser content sealed_answer has_created expires_at",
    Worker: "name host queue seen_at",
    Backup: "place made_at",
    Site: "mark",
    Arrival: "user job file project",
    labelling.Sighting: "round user seen_at",
}
"""The fields of the models that hold nothing of any post, and that no bundle has."""

for _model, _entry in INVENTORY.items():
    _entry.fit_to(_model)


def rows_of(model: type[Model], project: projects.Project) -> QuerySet[Any]:
    path, owner = [], model
    while name := INVENTORY[owner].owner:
        path.append(name)
        owner = owner._meta.get_field(name).related_model  # type: ignore[assignment]
    return model._base_manager.filter(**{"__".join([*path, "pk"]): project.pk}).order_by("pk")


def stored_names(project: projects.Project) -> Iterator[str]:
    """Every file that a row of the project names, but for uploads."""
    for model, entry in INVENTORY.items():
        for name in entry.shapes:
            if name == "file" or name.endswith("_file"):
                yield from filter(None, rows_of(model, project).values_list(name, flat=True))
