"""Where a dataset stands on the way from posts to a result."""

from dataclasses import dataclass

from django.urls import reverse

from annotation.datasets.models import Dataset
from annotation.judging.scoring import counted_answers


@dataclass
class Step:
    name: str
    url: str
    standing: str
    action: str = ""
    """What to do, while the step is not done."""


def chain(dataset: Dataset) -> list[Step]:
    def step(name: str, page: str, count: int, things: tuple[str, str], action: str) -> Step:
        standing = f"{count:,} {things[0 if count == 1 else 1]}" if count else "Not yet"
        return Step(name, reverse(page, args=[dataset.pk]), standing, "" if count else action)

    runs = dataset.runs.done().filter(experiment=None).count()
    return [
        step("Upload", "dataset", dataset.current.post_count, ("post", "posts"), ""),
        step("Derive topics", "runs", runs, ("run", "runs"), "derive topics"),
        _labelling(dataset),
        step("Findings", "findings", dataset.pins.count(), ("pinned", "pinned"), "pin a finding"),
        step(
            "Compare",
            "experiments",
            dataset.experiments.count(),
            ("experiment", "experiments"),
            "compare methods",
        ),
        step(
            "Summarise",
            "stories",
            dataset.stories.count(),
            ("story", "stories"),
            "summarise topics as stories",
        ),
        step(
            "Judge",
            "studies",
            counted_answers(dataset).total(),
            ("judgment", "judgments"),
            "have the summaries judged",
        ),
        Step("Report", reverse("report", args=[dataset.pk]), "At any time", "make the report"),
    ]


def _labelling(dataset: Dataset) -> Step:
    url = reverse("rounds", args=[dataset.pk])
    if gold_sets := dataset.gold_sets.count():
        return Step("Label", url, f"{gold_sets} gold set{'s' * (gold_sets > 1)}")
    round_ = dataset.rounds.main().order_by("pk").last()
    if round_ is None:
        return Step("Label", url, "Not yet", "label a sample")
    if round_.is_under_way:
        return Step("Label", round_.get_absolute_url(), "A round is under way", "finish the round")
    adjudicate = reverse("adjudicate", args=[dataset.pk, "rounds", round_.pk])
    return Step("Label", adjudicate, "Labelled; no gold set yet", "adjudicate, and freeze a gold set")
