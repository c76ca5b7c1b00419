"""Model labels against a gold set, a run's topics or another model's labels."""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from django.urls import reverse
from numpy.typing import NDArray

from analysis.runs.exhibits import MEANINGS, MOST_LABELS_SHOWN, measure_titles
from analysis.runs.models import Run
from analysis.runs.topics import topics_of
from analysis.supervised.models import NO_LABEL, ModelLabels
from analysis.supervised.samples import matched
from annotation.datasets.caching import cached_by_files
from annotation.datasets.categories import Categories
from annotation.datasets.keys import ABSENT
from annotation.gold.models import GoldSet
from annotation.stats.coefficients import Confusion, Figure, cohen_kappa
from topicsite.exhibits.chart import Chart, count_heatmap
from topicsite.exhibits.table import Cell, Table

MOST_OFFERED = 50
MOST_RIVALS = 12
RIVAL_MEASURES = ("nmi", "ari", "purity", "f", "coverage")
Other = GoldSet | Run | ModelLabels


def others_of(applied: ModelLabels) -> dict[str, Other]:
    """By the word that stands for each in an address."""
    dataset = applied.dataset
    runs = dataset.runs.done().with_edits().filter(experiment=None).order_by("-pk")
    models = dataset.model_labels.exclude(posts_file="").exclude(pk=applied.pk)
    return {
        **{f"gold-{each.number}": each for each in dataset.gold_sets.all()},
        **{f"run-{each.pk}": each for each in runs[:MOST_OFFERED]},
        **{f"labels-{each.pk}": each for each in models[:MOST_OFFERED]},
    }


class Comparison:
    """On the posts to which the other gave a category. A gold set scores none that the model learned from."""

    def __init__(self, applied: ModelLabels, word: str, other: Other) -> None:
        self.applied, self.word, self.other = applied, word, other
        self.is_gold, self.theirs = isinstance(other, GoldSet), _categories(other)
        self.posts = _shared(applied, self.theirs, self.is_gold)
        self.counts = _crossed(applied.categories, applied, self.theirs, self.is_gold)
        self.count = len(self.posts)

    def url(self, **query: Any) -> str:
        args = [self.applied.dataset_id, self.applied.pk]
        return reverse("model_labels_compared", args=args, query={"against": self.word, **query})

    @property
    def counts_texts(self) -> bool:
        return "asked" in self.theirs.frame.columns

    @cached_property
    def _square(self) -> NDArray[np.int64] | None:
        """Their categories by the model's of the same name, then one for the rest. None with no such name."""
        names = matched([each.name for each in self.theirs], self.applied.labels)
        if not names:
            return None
        number = {names[each.name]: each.number for each in self.theirs if each.name in names}
        width = self.theirs.count + 1
        square = np.zeros((width, width), np.int64)
        np.add.at(square[:, :-1], [number.get(name, -1) for name in (*self.applied.labels, "")], self.counts)
        return square.T

    @property
    def kappa(self) -> Figure | None:
        if self._square is None:
            return None
        first, second = self._square.nonzero()
        return cohen_kappa(Confusion(first, second, self._square[first, second], len(self._square)))

    @property
    def same(self) -> float | None:
        return None if self._square is None else float(self._square.trace() / self.count)

    def by_label(self) -> Table | None:
        from analysis.engine.classifiers.scores import MEASURES, class_scores

        if self._square is None or not self.is_gold:
            return None
        scores, sizes = class_scores(self._square).per_class[:-1], self._square.sum(axis=1)
        rows: list[list[Any]] = [
            [each.name, Cell(int(sizes[each.number]), self.url(other=each.number)), *figures.tolist()]
            for each, figures in zip(self.theirs, scores, strict=True)
            if not np.isnan(figures).any()
        ]
        means = (Cell(each, strong=True) for each in np.nanmean(scores, axis=0).tolist())
        rows.append([Cell("Macro mean", strong=True), Cell(self.count, self.url()), *means])
        how = "A post with no label, or with one that the gold set lacks, counts as missed."
        return Table("by-label", "Scores by label", how, ["Label", "Posts", *map(str.title, MEASURES)], rows)

    def scores(self) -> Table:
        from analysis.engine.metrics import score_table

        values = score_table(self.counts, with_ami=self.counts.size < 10_000)
        rows = [
            [title, values[name], MEANINGS[name]]
            for name, title in measure_titles().items()
            if name in values
        ]
        how = (
            "These need no common names. The model's labels are the topics, and the other side is the labels."
        )
        return Table("scores", "Scores as topics", how, ["Measure", "Score", "Meaning"], rows)

    def rivals(self, others: dict[str, Other]) -> Table | None:
        from analysis.engine.metrics import measure_tables

        if not isinstance(gold := self.other, GoldSet):
            return None
        runs = [each for each in others.values() if isinstance(each, Run) and not each.unmasked(gold)]
        models = [each for each in others.values() if isinstance(each, ModelLabels) and each.origin]
        listed: list[Other] = [self.applied, *models[:MOST_RIVALS], *runs[:MOST_RIVALS]]
        rows = []
        for each in listed:
            theirs = _categories(each)
            table = _crossed(theirs, self.applied, self.theirs, True)
            if table.any():
                figures = (float(measure_tables(table[None], name)[0]) for name in RIVAL_MEASURES)
                name = Cell(str(each), each.get_absolute_url(), strong=each is self.applied)
                rows.append([name, len(theirs), int(table.sum()), *figures])
        how = "Each is scored on those of these posts that it has, so compare rows with as many posts."
        columns = ["Model", "Topics", "Posts", *(measure_titles()[name] for name in RIVAL_MEASURES)]
        return Table("rivals", "Beside the newest runs and models", how, columns, rows) if rows[1:] else None

    def chart(self) -> Chart:
        rows, columns = (_largest(self.counts.sum(axis=axis)) for axis in (1, 0))
        # Each column under the row that holds most of it, so that a good fit shows as a diagonal.
        columns = columns[np.argsort(self.counts[rows][:, columns].argmax(axis=0), kind="stable")]
        names, table = [*self.applied.labels, NO_LABEL], self.counts[rows][:, columns]
        cut = f" Only the {MOST_LABELS_SHOWN} largest of each show." if table.sum() < self.count else ""
        return count_heatmap(
            "label-by-label",
            "Label by label",
            f"Each cell counts the posts with that pair.{cut}",
            ("The model's label", [names[row] for row in rows]),
            ("Gold label" if self.is_gold else "The other's", [str(self.theirs.get(n)) for n in columns]),
            table.tolist(),
            lambda i, j: self.url(label=rows[i], other=columns[j]),
        )


def _categories(source: Other) -> Categories[Any]:
    return topics_of(source) if isinstance(source, Run) else source.categories


def _largest(sizes: NDArray[np.int64]) -> NDArray[np.intp]:
    return np.sort(np.argsort(-sizes, kind="stable")[: min(MOST_LABELS_SHOWN, np.count_nonzero(sizes))])


@cached_by_files(4)
def _shared(applied: ModelLabels, theirs: Categories[Any], is_gold: bool) -> pl.DataFrame:
    """Rows of the model's frame, with the `other` number. People coded a text once, so it counts once."""
    posts = applied.categories.frame
    posts = posts.with_columns(other=theirs.numbers(posts["key"])).filter(pl.col("other") != ABSENT)
    if "asked" in theirs.frame.columns:
        posts = posts.filter(pl.col("text").is_first_distinct())
    return posts.filter(~pl.col("trained")) if is_gold else posts


@cached_by_files(128)
def _crossed(
    first: Categories[Any], applied: ModelLabels, theirs: Categories[Any], is_gold: bool
) -> NDArray[np.int64]:
    return first.crossed(theirs, _shared(applied, theirs, is_gold)["key"])
