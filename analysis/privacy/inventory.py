"""What every field of every model holds. A test fails on a field that is not here."""

from collections.abc import Iterator
from typing import Any

import polars as pl
from django.db.models import Model, QuerySet

from analysis.bundle.models import Arrival, Bundle
from analysis.engine.registry import METHODS
from analysis.privacy.holds import Arrays, Frame, Holds, Row, Shape
from analysis.privacy.models import RESULTS, Erasure, Mark
from analysis.runs import models as runs
from analysis.stories import models as stories
from analysis.supervised import models as supervised
from annotation.datasets import models as datasets
from annotation.gold.models import GoldSet
from annotation.judging import models as judging
from annotation.labelling import models as labelling
from topicsite.jobs.models import Job, Worker
from topicsite.operations.models import Backup
from topicsite.projects import models as projects

PLAIN, CODE, KEY, LABEL, PROSE, NOTE, WORDS, POST, PERSON, ENCODER, FULL_ONLY, LEFT_OUT, REMADE = Holds


class Entry:
    """`owner` is the foreign key that leads towards the project."""

    def __init__(
        self, owner: str, plain: str = "", code: str = "", left_out: str = "", **shapes: Shape
    ) -> None:
        self.owner = owner
        self.shapes: dict[str, Shape] = {
            **dict.fromkeys(f"id {owner} {plain}".split(), PLAIN),
            **dict.fromkeys(code.split(), CODE),
            **shapes,
            **dict.fromkeys(left_out.split(), LEFT_OUT),
        }


_KEY = KEY, pl.Int64
_FILTER = {"q": PROSE, **dict.fromkeys(("kind", "lang", "since", "before"), CODE)}
_CHOICES = [each.name for method in METHODS.values() for each in method.settings if each.choices]
_SETTINGS: dict[Any, Any] = {
    **dict.fromkeys((*_CHOICES, "vocabulary"), CODE),
    "exclude": [PROSE],
    "encoder": ENCODER,
    ...: PLAIN,
}
_LAUNCH: dict[str, Any] = {"filter": _FILTER, "mask": [LABEL], "left_out": "created_by"}
_CLASSES = [(LABEL, PLAIN)]
_OPTION = {
    "id": CODE, "name": LABEL, "definition": PROSE, "examples": NOTE, "colour": CODE, "key": CODE,
    "group": LABEL, "merged_into": CODE, "is_retired": PLAIN,
}  # fmt: skip
_QUESTION = {"id": CODE, "text": PROSE, "kind": CODE, "options": [_OPTION], "is_retired": PLAIN}
_POST_COLUMNS = "source_id author text reply_to retweet_of quote_of language mentions hashtags urls extra"

# fmt: off
INVENTORY: dict[type[Model], Entry] = {
    projects.Project: Entry("", "created_at", left_out="deleted_at", name=PROSE, description=PROSE),
    projects.Invitation: Entry("project", left_out="token_digest role invited_by expires_at", note=PROSE),
    Job: Entry(
        "project", "progress attempts queued_at started_at heartbeat_at finished_at", "kind queue state url",
        "created_by token worker", title=PROSE, stage=PROSE, error=PROSE,
    ),
    datasets.Dataset: Entry(
        "project", "is_synthetic is_pseudonymised erased_from_at created_at", left_out="deleted_at",
        name=PROSE, version=REMADE,
    ),
    datasets.Version: Entry(
        "dataset", "number post_count created_at",
        extra_columns=[FULL_ONLY], profile=REMADE, posts_file=REMADE, index_file=REMADE,
    ),
    datasets.Post: Entry(
        "dataset", "version is_context", label=LABEL, created_at=POST, time_is_from_id=POST,
        **dict.fromkeys(_POST_COLUMNS.split(), POST),  # type: ignore[arg-type]
    ),
    datasets.Upload: Entry(
        "project", "dataset job created_at", left_out="uploaded_by", files=[PROSE], rejected_file=REMADE,
        options={"columns": {...: PROSE}, "sheet": PROSE, "timezone": CODE, "encoding": CODE, ...: PLAIN},
        report={"format": CODE, "first_rejected": [(PROSE, PLAIN, PROSE)], "notes": [PROSE], ...: PLAIN},
    ),
    datasets.HashKey: Entry("project", left_out="secret"),
    datasets.Tombstone: Entry("project", left_out="digest"),
    GoldSet: Entry(
        "dataset", "version number post_count created_at", "source", "created_by",
        name=PROSE, description=PROSE, classes=_CLASSES, masked_hashtags=[LABEL],
        sample={"filter": _FILTER, ...: PLAIN},
        file=Frame(
            "asked probability stratum", key=_KEY, label=(LABEL, pl.String), asked=_KEY,
            probability=(PLAIN, pl.Float64), stratum=(LABEL, pl.String),
        ),
    ),
    labelling.Codebook: Entry("project", name=PROSE),
    labelling.CodebookVersion: Entry(
        "codebook", "number created_at", left_out="created_by",
        content={"questions": [_QUESTION], "guidelines": PROSE},
    ),
    labelling.Rater: Entry("project", left_out="user", name=PERSON),
    labelling.Round: Entry(
        "dataset", "version codebook is_pilot job is_drawn item_count created_at closed_at "
        "blinding_lifted_at", "draw", "created_by blinding_lifted_by deleted_at",
        name=PROSE, shown_columns=[FULL_ONLY], waiting_count=REMADE,
        design={"filter": _FILTER, "strata": CODE, "keys": [KEY], "description": PROSE, ...: PLAIN},
    ),
    labelling.Seat: Entry("round", "rater left_at unblinded_at has_blind_work", slot_count=REMADE),
    labelling.Item: Entry("round", "post copies probability", stratum=LABEL),
    labelling.Slot: Entry(
        "item", "seat was_shown is_flagged codebook_version answered_at seconds was_blind", "status answers",
        note=NOTE,
    ),
    labelling.Label: Entry(
        "item", "rater is_flagged codebook_version answered_at", "token status question value", note=NOTE
    ),
    labelling.Verdict: Entry("item", "codebook_version decided_at", "question value", decided_by=PERSON),
    judging.Study: Entry(
        "dataset", "judges_per_post posts_per_task tasks_per_judge lease_minutes created_at closed_at",
        "id_parameter", "token link_expires_at created_by deleted_at",
        name=PROSE, systems=[(LABEL, PROSE)], instructions=PROSE, consent=PROSE, completion_url=FULL_ONLY,
    ),
    judging.Story: Entry("study", "number", description=NOTE),
    judging.Item: Entry("study", "story post ranks", "gold"),
    judging.Judge: Entry(
        "study", "created_at rejected_at", "entry", "user outside_study outside_session code",
        outside_id=PERSON,
    ),
    judging.Batch: Entry("study", "imported_at", name=PROSE, report=[PROSE], file=REMADE),
    judging.Task: Entry(
        "judge", "leased_at expires_at submitted_at seconds batch withdrawn_by", left_out="assignment"
    ),
    judging.Judgment: Entry("task", "item judge", "answer"),
    runs.Experiment: Entry(
        "dataset", "version gold created_at", name=PROSE, **_LAUNCH,
        plan={"methods": {...: _SETTINGS}, "windows": [{"posts": PLAIN, **_FILTER}], ...: PLAIN},
    ),
    runs.Run: Entry(
        "dataset", "version gold created_at job source experiment window post_count topic_count seconds "
        "loss", "method origin ablated input_hash libraries", settings=_SETTINGS, **_LAUNCH,
        details={**_SETTINGS, "excluded": WORDS, "common": WORDS,
                 "term_settings": {**_SETTINGS, "exclude": WORDS}},
        file=Arrays(("key", "topic", "confidence", "overlap", "method_merges", "method_post_leaves",
                     "method_post_vote_leaves", "method_post_vote_shares")),
    ),
    runs.Topic: Entry("run", "number size is_emerging merged_into is_hidden", name=PROSE, terms=WORDS),
    runs.Score: Entry("run", "gold post_count values"),
    runs.CachedArray: Entry("dataset", code="name", file=REMADE),
    stories.Story: Entry(
        "dataset", "post_count", description=NOTE, origin=WORDS,
        file=Frame(key=_KEY, is_in=(PLAIN, pl.Boolean)),
    ),
    stories.Split: Entry(
        "dataset", "job k", origin=WORDS, file=Frame("part", key=_KEY, part=(PLAIN, pl.Int64)),
        parts=[{"size": PLAIN, "terms": WORDS, "lead": KEY, "story": Row(stories.Story)}],
    ),
    supervised.HashtagLabels: Entry("dataset", "fine coarse several", groups=[(LABEL, LABEL)]),
    supervised.LinkedPages: Entry(
        "dataset", "job page_count created_at", name=PROSE, failures=[(NOTE, PLAIN)],
        file=Frame(link=(FULL_ONLY, pl.String), text=(FULL_ONLY, pl.String)),
    ),
    supervised.Classifier: Entry(
        "dataset", "version job test_share seed compares_links created_at",
        "method split input_hash libraries", "created_by", settings=_SETTINGS, mask=[LABEL],
    ),
    supervised.Level: Entry(
        "classifier", "gold", "name", model_file=Arrays(),
        results={"terms": [WORDS], "vocabularies": [{"name": CODE, ...: PLAIN}], ...: PLAIN},
        posts_file=Frame(
            key=_KEY, gold=(PLAIN, pl.Int32), is_test=(PLAIN, pl.Boolean), predicted=(PLAIN, pl.Int64),
            confidence=(PLAIN, pl.Float32), slice=(PLAIN, pl.Int64),
        ),
    ),
    supervised.ModelLabels: Entry(
        "dataset", "version job level created_at", "source method", classes=_CLASSES,
        shares_file=Arrays(("shares",)),
        posts_file=Frame(
            key=_KEY, created_at=(POST, pl.Datetime("us", "UTC")), text=(PLAIN, pl.UInt32),
            trained=(PLAIN, pl.Boolean), place=(PLAIN, pl.Int32), confidence=(PLAIN, pl.Float32),
        ),
    ),
    Erasure: Entry(
        "project", "job is_of_author created_at erased_at", "counts", "created_by post_key author unreached"
    ),
    Mark: Entry("dataset", f"posts made_at {' '.join(RESULTS.values())}", left_out="erasure"),
    Bundle: Entry("project", "job size created_at downloaded_at", "form sha256", file=REMADE),
}
# fmt: on

SITE_WIDE = {
    projects.User: "password last_login is_superuser username first_name last_name email is_staff is_active "
    "date_joined",
    projects.Membership: "project user role",
    projects.Attempts: "key count ends_at",
    Worker: "name host queue seen_at",
    Backup: "place made_at",
    Arrival: "user job file project",
}
"""The fields of the models that hold nothing of any post, and that no bundle has."""


def rows_of(model: type[Model], project: projects.Project) -> QuerySet[Any]:
    path, owner = [], model
    while name := INVENTORY[owner].owner:
        path.append(name)
        owner = owner._meta.get_field(name).related_model  # type: ignore[assignment]
    return model._default_manager.filter(**{"__".join([*path, "pk"]): project.pk}).order_by("pk")


def stored_names(project: projects.Project) -> Iterator[str]:
    """Every file that a row of the project names, but for uploads."""
    for model, entry in INVENTORY.items():
        for name in entry.shapes:
            if name == "file" or name.endswith("_file"):
                yield from filter(None, rows_of(model, project).values_list(name, flat=True))
