"""A gold set's labels, alone and against another set's."""

from functools import cached_property

from django.urls import reverse

from annotation.datasets.categories import Labels
from annotation.datasets.selection import Selection
from annotation.gold.estimating import estimated_shares
from annotation.gold.models import GoldSet, Source
from annotation.stats.agreement import Agreement, measure
from annotation.stats.votes import Votes
from topicsite.exhibits.chart import Chart, count_heatmap
from topicsite.exhibits.table import Cell, Table
from topicsite.formatting import percent


def class_table(gold: GoldSet) -> Table:
    labels = gold.categories
    how, shares = _shares(gold, labels)
    if excluded := labels.excluded_count:
        how += f" Excluded posts are left out: {excluded:,} of the set's."
    rows = [
        [
            label,
            Cell(count, gold.posts_url(label=place)),
            *(Cell(column[place], text=percent(column[place], 1)) for column in shares.values()),
            Cell(None, reverse("story_label", args=[gold.dataset_id, gold.number, place]), "Its best posts"),
        ]
        for place, (label, count) in enumerate(zip(gold.labels, labels.sizes.tolist(), strict=True))
    ]
    columns = ["Label", "Posts", *shares, "Summary"]
    return Table("labels", "Labels", f"How many of the set's posts have each. {how}".strip(), columns, rows)


def _shares(gold: GoldSet, labels: Labels) -> tuple[str, dict[str, list[float]]]:
    """A sentence, and columns. A sample holds all copies of its texts, so its own shares would mislead."""
    if gold.sample:
        drawn_from = Selection.recorded(gold.version, gold.sample["filter"])
        if found := estimated_shares(gold, drawn_from, labels.excluded):
            search = drawn_from.description
            posts = f"the posts that match “{search}”" if search else "all of the dataset's posts"
            posts += " but the excluded" * bool(labels.excluded.lists)
            columns = {"Estimated share": found.share, "95 % from": found.low, "95 % to": found.high}
            how = f"The share is that of {posts}, allowing for each text's chance of being drawn."
            if returned := drawn_from.returned_count:
                how += f" It leaves out {returned:,} posts that were excluded at the draw, and so had none."
            return how, {name: column.tolist() for name, column in columns.items()}
    own = (labels.sizes / max(labels.sizes.sum(), 1)).tolist()
    if gold.source == Source.CODERS:
        return "Its shares are no estimate of the dataset's.", {"Share of the set": own}
    return "", {"Share": own}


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
