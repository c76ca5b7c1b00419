"""What goes into a dataset's report. Pilots, unfinished work and whatever is in the bin never do."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Q, QuerySet

from analysis.findings.answers import Answer, Pinned
from analysis.findings.models import Pin
from analysis.runs.models import Edit, Experiment, Launch, Run, Topic
from analysis.stories.models import Story
from analysis.supervised.models import Classifier, ModelLabels
from annotation.datasets.models import Dataset
from annotation.gold.models import GoldSet
from annotation.judging.models import Judgment, Study
from annotation.labelling.models import Codebook, Round
from topicsite.jobs.models import State

ONE_AND_MANY = {
    "runs": ("run", "runs"),
    "experiments": ("experiment", "experiments"),
    "classifiers": ("classifier", "classifiers"),
    "model_labels": ("set of model labels", "sets of model labels"),
    "studies": ("study", "studies"),
}


def finished_work(dataset: Dataset) -> dict[str, QuerySet[Any]]:
    """All that a user may put in or leave out, oldest first, by the fields of `Contents`."""
    judged = Judgment.objects.filter(item__study__dataset=dataset).exclude(answer="")
    work: dict[str, QuerySet[Any]] = {
        "runs": dataset.runs.done().filter(experiment=None),
        "experiments": dataset.experiments.filter(pk__in=dataset.runs.done().values("experiment")),
        "classifiers": dataset.classifiers.filter(job__state=State.DONE),
        "model_labels": dataset.model_labels.filter(job__state=State.DONE),
        "studies": dataset.studies.shown().filter(pk__in=judged.values("item__study")),
    }
    return {name: each.order_by("pk") for name, each in work.items()}


def named_runs(dataset: Dataset) -> QuerySet[Run]:
    """Single runs with a topic that a guide or a person has named."""
    named = Edit.objects.filter(kind__in=(Edit.Kind.NAME, Edit.Kind.CARRY), undone_at=None).values("run")
    guided = Topic.objects.exclude(name="").values("run")
    return dataset.runs.done().filter(Q(pk__in=named) | Q(pk__in=guided), experiment=None)


@dataclass
class Contents:
    dataset: Dataset
    runs: list[Run]
    experiments: list[Experiment]
    classifiers: list[Classifier]
    model_labels: list[ModelLabels]
    studies: list[Study]
    # The set that scores every run. With None, each has its own.
    gold: GoldSet | None = None
    quotes_posts: bool = True

    @classmethod
    def usual(cls, dataset: Dataset) -> "Contents":
        """Everything, but of the runs only those with a named topic or a pin, or else the newest."""
        work = finished_work(dataset)
        runs = work.pop("runs")
        named = named_runs(dataset)
        pinned = runs.filter(pk__in=dataset.pins.values("run"))
        chosen = sorted({*named, *pinned}, key=lambda run: run.pk) or list(runs.reverse()[:1])
        rest: dict[str, Any] = {name: list(each) for name, each in work.items()}
        return cls(dataset, chosen, **rest)

    @cached_property
    def pins(self) -> list[Pin]:
        return list(self.dataset.pins.all())

    @cached_property
    def pinned_answers(self) -> list[Answer | None]:
        """None for a pin that can no longer be answered."""
        return [Pinned.of(pin).answer for pin in self.pins]

    @cached_property
    def rounds(self) -> list[Round]:
        return list(self.dataset.rounds.main().select_related("codebook", "version").order_by("pk"))

    @cached_property
    def all_rounds(self) -> list[Round]:
        """With the teaching rounds, which are described but enter no figure."""
        return [*self.rounds, *self.dataset.rounds.teaching().order_by("pk")]

    @property
    def codebooks(self) -> list[Codebook]:
        return list(dict.fromkeys(round_.codebook for round_ in self.all_rounds))

    @cached_property
    def gold_sets(self) -> list[GoldSet]:
        return list(self.dataset.gold_sets.select_related("version").order_by("number"))

    @cached_property
    def stories(self) -> list[Story]:
        return list(self.dataset.stories.all())

    @cached_property
    def classifiers_used(self) -> list[Classifier]:
        """Those shown, and those behind the labels shown, which may have learned from another dataset."""
        behind = Classifier.shown.filter(levels__applied__in=self.model_labels, dataset__deleted_at=None)
        return list(dict.fromkeys([*self.classifiers, *behind.order_by("pk")]))

    def gold_for(self, launch: Launch) -> GoldSet | None:
        """The chosen set, else the launch's own, else the newest; never one whose hashtags it saw."""
        offered = [self.gold] if self.gold else self.gold_sets
        allowed = [gold for gold in offered if not launch.unmasked(gold)]
        return max(allowed, key=lambda gold: (gold.pk == launch.gold_id, gold.number), default=None)

    def left_out(self) -> list[str]:
        """How much finished work of each kind is not shown: a reader should know what else was tried."""
        counts = {
            name: work.count() - len(getattr(self, name))
            for name, work in finished_work(self.dataset).items()
        }
        return [f"{n:,} {ONE_AND_MANY[name][n > 1]}" for name, n in counts.items() if n > 0]
