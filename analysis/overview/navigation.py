"""The sections of a dataset, in the order in which a researcher works, and the pages of each."""

from dataclasses import dataclass

from django.urls import resolve, reverse

from annotation.datasets.models import Dataset


@dataclass(frozen=True)
class Link:
    name: str
    url: str
    hint: str = ""

    @property
    def path(self) -> str:
        return self.url.partition("?")[0]

    @property
    def is_blind_safe(self) -> bool:
        return getattr(resolve(self.path).func, "is_blind_safe", False)


def sections(dataset: Dataset) -> dict[str, list[Link]]:
    def link(name: str, page: str, hint: str, query: str = "") -> Link:
        return Link(name, reverse(page, args=[dataset.pk]) + query, hint)

    return {
        "Posts": [
            link("Overview", "dataset", "What the dataset holds, its columns and its imports"),
            link("Browse", "posts", "Search, read and download the posts"),
            link("Clean", "clean", "Exclude junk, with a reason"),
        ],
        "Topics": [
            link("Topic runs", "runs", "Read, map and repair the topics"),
            link("Choose a method", "run_new", "Run Fusion, tNMijF or a baseline", "?methods"),
        ],
        "Coding": [
            link("Label by hand", "rounds", "Codebooks, rounds with two or more coders, and their agreement"),
            link("Gold sets", "gold_list", "Frozen labels, which models learn from and are scored against"),
            link("Label by model", "classifiers", "A classifier or a language model labels every post"),
        ],
        "Findings": [
            link("Groups and time", "findings", "Who talks about what, when, and to what response"),
            link("Pinned findings", "findings_pinned", "The findings that the report will hold"),
        ],
        "Evaluation": [
            link("Compare methods", "experiments", "Experiments and their dashboards"),
            link("Summaries", "stories", "The few posts that stand for a topic, kept as stories"),
            link("Judging studies", "studies", "People rate summaries without knowing whose they are"),
        ],
        "Report": [
            link("Report", "report", "One file with the findings and the methods"),
            Link(
                "Replication bundle",
                reverse("bundle", args=[dataset.project_id], query={"dataset": dataset.pk}),
                "The whole project, for others to check",
            ),
        ],
    }
