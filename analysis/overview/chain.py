"""Where a dataset stands on the way from posts to a report: one step for each section of the navigation."""

from dataclasses import dataclass

from django.db.models import Max
from django.urls import reverse
from django.utils.formats import date_format

from annotation.datasets.models import Dataset
from annotation.judging.scoring import counted_answers
from topicsite.jobs.models import ACTIVE

NOT_YET = "Not yet"


@dataclass
class Step:
    name: str
    url: str
    standing: str
    action: str = ""
    """What to do, while the step is not done."""


def chain(dataset: Dataset) -> list[Step]:
    def step(name: str, page: str, standing: str, action: str) -> Step:
        return Step(name, reverse(page, args=[dataset.pk]), standing or NOT_YET, "" if standing else action)

    return [
        step("Posts", "dataset", f"{dataset.current.post_count:,} imported", ""),
        _topics(dataset),
        _coding(dataset),
        step("Findings", "findings", _counted(dataset.pins.count(), "pinned", "pinned"), "pin a finding"),
        _evaluation(dataset),
        _report(dataset),
    ]


def _topics(dataset: Dataset) -> Step:
    url, runs = reverse("runs", args=[dataset.pk]), dataset.runs.filter(experiment=None)
    if done := runs.done().count():
        return Step("Topics", url, _counted(done, "run", "runs"))
    if runs.filter(job__state__in=ACTIVE).exists():
        return Step("Topics", url, "A run is under way", "wait for its topics")
    return Step("Topics", url, NOT_YET, "derive topics")


def _coding(dataset: Dataset) -> Step:
    url = reverse("rounds", args=[dataset.pk])
    if gold_sets := dataset.gold_sets.count():
        return Step("Coding", url, _counted(gold_sets, "gold set", "gold sets"))
    round_ = dataset.rounds.main().order_by("pk").last()
    if round_ is None:
        return Step("Coding", url, NOT_YET, "label a sample")
    if round_.is_under_way:
        return Step("Coding", round_.get_absolute_url(), "A round is under way", "finish the round")
    adjudicate = reverse("adjudicate", args=[dataset.pk, "rounds", round_.pk])
    return Step("Coding", adjudicate, "Labelled; no gold set yet", "adjudicate, and freeze a gold set")


def _evaluation(dataset: Dataset) -> Step:
    parts = [
        (
            "experiments",
            _counted(dataset.experiments.count(), "experiment", "experiments"),
            "compare methods",
        ),
        ("stories", _counted(dataset.stories.count(), "story", "stories"), "summarise topics as stories"),
        (
            "studies",
            _counted(counted_answers(dataset).total(), "judgment", "judgments"),
            "have the summaries judged",
        ),
    ]
    left = [(page, action) for page, done, action in parts if not done]
    page, action = left[0] if left else ("experiments", "")
    standing = ", ".join(done for _, done, _ in parts if done)
    return Step("Evaluation", reverse(page, args=[dataset.pk]), standing or NOT_YET, action)


def _report(dataset: Dataset) -> Step:
    url = reverse("report", args=[dataset.pk])
    if made := dataset.reports.exclude(file="").aggregate(last=Max("job__finished_at"))["last"]:
        return Step("Report", url, f"Made on {date_format(made, 'j M Y')}")
    return Step("Report", url, "At any time", "make the report")


def _counted(count: int, one: str, many: str) -> str:
    return f"{count:,}\N{NO-BREAK SPACE}{one if count == 1 else many}" if count else ""
