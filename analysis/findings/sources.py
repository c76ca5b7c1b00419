"""What a finding can be about: a run's topics or themes, a model's labels or a gold set."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.http import Http404

from analysis.runs.models import Edit, Run
from analysis.runs.themes import Themes
from analysis.runs.topics import Topics
from analysis.supervised.models import ModelLabels
from annotation.datasets.categories import Categories
from annotation.datasets.models import Dataset
from annotation.gold.models import GoldSet
from topicsite.jobs.models import ACTIVE

RUNS_OFFERED = 30
FITTED = "-fitted"


@dataclass(unsafe_hash=True)
class Source:
    row: Run | ModelLabels | GoldSet
    is_themes: bool = False
    is_fitted: bool = False
    """Whether a run is taken without its edits."""

    def __post_init__(self) -> None:
        if self.is_fitted and self.run:
            self.row = run = copy(self.run)
            run.is_shown_as_fitted = True

    def __str__(self) -> str:
        if not self.run:
            return str(self.row)
        title = f"{'Themes' if self.is_themes else 'Topics'} of run {self.run.pk}: {self.run.title}"
        return title + ", as fitted" * self.is_fitted

    @property
    def run(self) -> Run | None:
        return self.row if isinstance(self.row, Run) else None

    @property
    def gold(self) -> GoldSet | None:
        return self.row if isinstance(self.row, GoldSet) else None

    @property
    def key(self) -> str:
        """How an address names it."""
        if self.gold:
            return f"gold-{self.gold.number}"
        kind = "themes" if self.is_themes else "topics" if self.run else "labels"
        return f"{kind}-{self.row.pk}" + FITTED * self.is_fitted

    @property
    def is_ready(self) -> bool:
        return not self.run or self.run.job.is_done

    @cached_property
    def categories(self) -> Categories[Any]:
        if not isinstance(self.row, Run):
            return self.row.categories
        topics = Topics(self.row)
        return Themes(topics) if self.is_themes else topics


def finished_labels(dataset: Dataset) -> list[ModelLabels]:
    return list(dataset.model_labels.exclude(posts_file="").select_related("version"))


def offered(dataset: Dataset) -> list[Source]:
    """The usual one first: the newest run, even one under way if none has finished."""
    own = dataset.runs.filter(experiment=None).select_related("job", "version")
    runs = list(own.done()[:RUNS_OFFERED]) or list(own.filter(job__state__in=ACTIVE)[:1])
    edited = set(Edit.objects.filter(run__in=runs, undone_at=None).values_list("run", flat=True))
    sources = []
    for run in runs:
        themes = Themes(Topics(run)) if run.pk in edited else run.details.get("theme_phrases", ())
        sources += [Source(run), Source(run, True)] if 0 < len(themes) < run.topic_count else [Source(run)]
        sources += [Source(run, is_fitted=True)] * (run.pk in edited)
    rows: list[Any] = [*finished_labels(dataset), *dataset.gold_sets.select_related("version")]
    return sources + [Source(row) for row in rows]


def named_or_usual(dataset: Dataset, key: str | None) -> Source | None:
    return named(dataset, key) if key else next(iter(offered(dataset)), None)


def named(dataset: Dataset, key: str) -> Source:
    kind, _, number = key.removesuffix(FITTED).partition("-")
    rows: Any = {
        "topics": dataset.runs,
        "themes": dataset.runs,
        "labels": dataset.model_labels.exclude(posts_file=""),
        "gold": dataset.gold_sets,
    }.get(kind)
    if rows is None or not number.isdecimal() or len(number) > 9:
        raise Http404
    if not (row := rows.filter(**{"number" if kind == "gold" else "pk": number}).first()):
        raise Http404
    return Source(row, kind == "themes", isinstance(row, Run) and key.endswith(FITTED))
