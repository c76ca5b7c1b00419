"""A gold set's labels, alone and against another set's."""

from functools import cached_property

from django.urls import reverse

from annotation.gold.models import GoldSet
from annotation.stats.agreement import Agreement, measure
from annotation.stats.votes import Votes
from topicsite.exhibits.chart import Chart, count_heatmap
from topicsite.exhibits.table import Cell, Table
from topicsite.filters import percent


def class_table(gold: GoldSet) -> Table:
    rows = [
        [
            label,
            Cell(count, gold.posts_url(label=place)),
            Cell(count / gold.post_count, text=percent(count / gold.post_count, 1)),
            Cell(None, reverse("story_label", args=[gold.dataset_id, gold.number, place]), "Its best posts"),
        ]
        for place, (label, count) in enumerate(gold.classes)
    ]
    return Table(
        "labels",
        "Labels",
        "How many of the set's posts have each.",
        ["Label", "Posts", "Share", "Summary"],
        rows,
    )


class Comparison:
    def __init__(self, first: GoldSet, second: GoldSet) -> None:
        self.first, self.second = first, second
        self.counts = first.categories.crossed(second.categories)[:-1]
        self.count = int(self.counts.sum())
        self.url = first.posts_url(other=second.number)
        self.shares_labels = bool(set(first.labels) & set(second.labels))

    @cached_property
    def agreement(self) -> Agreement:
        shared = self.first.frame["key", "label"].join(self.second.frame["key", "label"], on="key")
        rows = ((key, which, label) for key, *both in shared.iter_rows() for which, label in enumerate(both))
        return measure(Votes.from_rows(rows))

    def chart(self) -> Chart | None:
        if not self.count:
            return None
        first, second = self.first, self.second
        return count_heatmap(
            "label-by-label",
            "Label by label",
            "Each cell counts the posts with that pair of labels.",
            (f"Gold {first.number}", first.labels),
            (f"Gold {second.number}", second.labels),
            self.counts.tolist(),
            lambda i, j: first.posts_url(label=i, other=second.number, other_label=j),
        )
