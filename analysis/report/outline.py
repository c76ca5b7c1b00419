"""What a report would hold now, and what is still missing."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count
from django.urls import reverse

from analysis.report.contents import Contents, named_runs
from annotation.datasets.selection import Selection
from annotation.labelling.models import Slot
from topicsite.jobs.models import ACTIVE


@dataclass
class Part:
    """`missing` is what to do next, at `url`; it is empty once the part is whole."""

    name: str
    holds: str
    missing: str
    url: str


def parts_of(contents: Contents) -> list[Part]:
    dataset = contents.dataset

    def part(name: str, things: Sequence[object], page: str, start: str, finish: str = "") -> Part:
        holds = "; ".join(map(str, things))
        return Part(name, holds, finish if things else start, reverse(page, args=[dataset.pk]))

    stories = len(contents.stories)
    is_named = named_runs(dataset).exists()
    is_running = dataset.runs.filter(experiment__isnull=False, job__state__in=ACTIVE).exists()
    is_judging = any(study.closed_at is None for study in contents.studies)
    return [
        part("Findings", [f"{len(contents.pins)} pinned"] * bool(contents.pins), "findings", "Pin a finding"),
        part("Data", [f"{Selection(dataset.current).count:,} posts"], "dataset", ""),
        part("Codebook and agreement", contents.rounds, "rounds", "Label a sample", _to_label(contents)),
        part("Gold sets", contents.gold_sets, "rounds", "Freeze a round's labels"),
        part(
            "Comparison of methods",
            contents.experiments,
            "experiments",
            "Run an experiment",
            "Wait for the remaining runs" if is_running else "",
        ),
        part("Topics", contents.runs, "runs", "Derive topics", "" if is_named else "Name the topics"),
        part(
            "Classifiers and shares",
            [*contents.classifiers, *contents.model_labels],
            "classifiers",
            "Train a classifier",
            "" if contents.model_labels else "Label all posts, for shares",
        ),
        part(
            "Stories",
            [f"{stories:,} {'story' if stories == 1 else 'stories'}"] if stories else [],
            "stories",
            "Summarise topics as stories",
        ),
        part(
            "Judging",
            contents.studies,
            "studies",
            "Have the summaries judged",
            "Close the study when it is judged" if is_judging else "",
        ),
    ]


def _to_label(contents: Contents) -> str:
    if any(round_.is_under_way for round_ in contents.rounds):
        return "Finish the labelling"
    coders = Slot.objects.labelled(contents.rounds).values("item").annotate(coders=Count("pk"))
    return "" if coders.filter(coders__gt=1).exists() else "Have a second coder label the same posts"
