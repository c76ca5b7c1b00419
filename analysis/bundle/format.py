"""The tables of a bundle, and the limits of one that is imported. docs/bundle.md describes them.

A column has the name of its model's field. Released names stay: a later version that renames a field
or needs more of it translates as it reads, and tests/analysis/bundle/format-1.zip holds it to that.
"""

from dataclasses import dataclass, field
from typing import Any

from django.db.models import F, Model, QuerySet

from analysis.privacy.holds import Holds, Shape
from analysis.privacy.inventory import INVENTORY, rows_of
from analysis.privacy.models import Mark
from analysis.runs import models as runs
from analysis.stories import models as stories
from analysis.supervised import models as supervised
from annotation.datasets.models import Dataset, Post, Version
from annotation.gold.models import GoldSet
from annotation.judging import models as judging
from annotation.labelling import models as labelling
from topicsite.bin import OutsideTheBin
from topicsite.projects.models import Project

NAME = "topicsite-bundle"
FORMAT = 2
MANIFEST = "manifest.json"

MOST_BYTES = 16 * 1024**3
MOST_MEMBERS = 50_000
MOST_LINE_BYTES = 32 * 1024**2
MOST_ARRAY_BYTES = 2 * 1024**3
# Tables of repeated numbers pack to about a thirtieth.
MOST_PACKING = 200


@dataclass(frozen=True)
class Table:
    """`job` is the kind of job behind each row, which a bundle does not get to choose."""

    name: str
    model: type[Model]
    about: str
    job: str = ""
    only: dict[str, Any] = field(default_factory=dict, compare=False)

    @property
    def path(self) -> str:
        return f"tables/{self.name}.jsonl"

    def rows(self, project: Project) -> QuerySet[Any]:
        """Those that a bundle may have: none that is in the bin."""
        rows = rows_of(self.model, project).filter(**self.only)
        if isinstance(shown := self.model._default_manager, OutsideTheBin):
            return rows.filter(pk__in=shown.values("pk"))
        return rows.filter(deleted_at=None) if hasattr(self.model, "deleted_at") else rows

    @property
    def columns(self) -> dict[str, Shape]:
        shapes = INVENTORY[self.model].shapes
        return {name: shape for name, shape in shapes.items() if shape not in (Holds.LEFT_OUT, Holds.REMADE)}


# A row refers only to rows before it.
TABLES = (
    Table("project", Project, "The project."),
    Table("datasets", Dataset, "Its datasets.", only={"version__gt": 0}),
    Table("versions", Version, "A dataset as each import left it."),
    Table(
        "posts",
        Post,
        "Each post; `source_id` is the platform's.",
        only={"version__lte": F("dataset__version")},
    ),
    Table("codebooks", labelling.Codebook, "Codebooks."),
    Table("codebook_versions", labelling.CodebookVersion, "Their questions, labels and guidelines."),
    Table("coders", labelling.Rater, "Coders, under pseudonyms."),
    Table("rounds", labelling.Round, "Labelling rounds and their sampling designs.", "round"),
    Table("round_seats", labelling.Seat, "Who took part in a round."),
    Table("round_items", labelling.Item, "The posts drawn, with their probabilities."),
    Table("answers", labelling.Slot, "Each coder's current answers to an item, by the codebook's ids."),
    Table("answer_history", labelling.Label, "Every answer, skip and undo, in order."),
    Table("adjudications", labelling.Verdict, "Adjudicators' answers; the latest counts."),
    Table("gold_sets", GoldSet, "Frozen label sets; `file` has each post's label."),
    Table("hashtag_labels", supervised.HashtagLabels, "Which gold sets came from which hashtags."),
    Table("experiments", runs.Experiment, "Runs that were launched together."),
    Table(
        "runs", runs.Run, "Settings, seeds, versions and input hashes; `file` has each post's topic.", "run"
    ),
    Table("topics", runs.Topic, "Each run's topics, with their names and merges."),
    Table("scores", runs.Score, "Each run's scores against each gold set, as fitted, before any merge."),
    Table("linked_pages", supervised.LinkedPages, "The text of linked pages.", "linked_pages"),
    Table(
        "classifiers",
        supervised.Classifier,
        "Classifiers and their settings.",
        "classifier",
    ),
    Table("classifier_results", supervised.Level, "Their scores, and their predictions for test posts."),
    Table("model_labels", supervised.ModelLabels, "A classifier's label for every post.", "model_labels"),
    Table("stories", stories.Story, "Stories; `file` has their posts."),
    Table("splits", stories.Split, "Proposed stories.", "split"),
    Table("studies", judging.Study, "Relevance studies."),
    Table("study_stories", judging.Story, "The stories as judges read them."),
    Table("study_items", judging.Item, "The pool, with each system's rank, and the gold questions."),
    Table("judges", judging.Judge, "Judges, under pseudonyms."),
    Table(
        "judging_files", judging.Batch, "Imports from crowd platforms.", only={"imported_at__isnull": False}
    ),
    Table("judging_tasks", judging.Task, "Tasks and their times.", only={"submitted_at__isnull": False}),
    Table("judgments", judging.Judgment, "Each judge's answer to each item."),
    Table("erasure_marks", Mark, "The results that an erasure changed."),
)
