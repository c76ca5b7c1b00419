"""The same runs under two gold sets (the paper's figure 11)."""

from dataclasses import dataclass
from statistics import fmean

import polars as pl

from analysis.dashboards.drawing import k_axis, method_line
from analysis.dashboards.entries import Entry, by_method, repair_note
from analysis.engine.metrics import MEASURES, score_table
from analysis.runs.scoring import count_table
from analysis.runs.topics import Topics, topics_of
from annotation.datasets.caching import cached_by_files
from annotation.gold.models import GoldSet
from topicsite.exhibits.chart import URL, Chart, axis, figure
from topicsite.exhibits.table import Cell, Table, distinct_names


@dataclass
class Scored:
    entry: Entry
    posts: tuple[int, int]
    means: tuple[float, float]


class TwoGolds:
    """Scores on the posts that both sets hold, so that only the labels differ; with none, on each set's."""

    def __init__(self, entries: list[Entry], first: GoldSet, second: GoldSet, measure: str) -> None:
        self.golds, self.measure = (first, second), measure
        self.shared = len(_shared(first, second))
        self.rows = []
        for entry in entries:
            scores = [_scores(topics_of(run), first, second, measure) for run in entry.runs]
            if all(scores):
                posts, other_posts, values, others = zip(*scores, strict=True)
                self.rows.append(Scored(entry, (posts[0], other_posts[0]), (fmean(values), fmean(others))))

    def table(self) -> Table:
        first, second = (f"Gold {gold.number}" for gold in self.golds)
        rows = [
            [
                row.entry.cell if len(row.entry.runs) > 1 else _single(row.entry),
                row.entry.k,
                len(row.entry.runs),
                *row.posts,
                *row.means,
                Cell(row.means[1] - row.means[0], text=f"{row.means[1] - row.means[0]:+z.3f}"),
            ]
            for row in self.rows
        ]
        basis = (
            "the posts that both sets hold" if self.shared else "each set's own posts, since they share none"
        )
        columns = [
            "Run",
            "k",
            "Seeds",
            f"Posts, {first.lower()}",
            f"Posts, {second.lower()}",
            first,
            second,
            "Difference",
        ]
        return Table(
            "two-golds-table", f"{MEASURES[self.measure]} under both", f"Scored on {basis}.", columns, rows
        )

    def chart(self, joined: bool) -> Chart:
        """With `joined`, a method's entries differ only in k, so a line may run through them."""
        lines = []
        for own in by_method([row.entry for row in self.rows]):
            rows = sorted(
                (row for row in self.rows if row.entry.method == own[0].method), key=lambda row: row.entry.k
            )
            for which, gold in enumerate(self.golds):
                entries = [row.entry for row in rows]
                line = method_line(
                    entries, [entry.k for entry in entries], [row.means[which] for row in rows]
                )
                line.update(
                    name=f"{own[0].title}, gold {gold.number}", mode="lines+markers" if joined else "markers"
                )
                if which:
                    line.update(line_dash="dash", marker={"symbol": f"{line.marker.symbol}-open", "size": 13})
                lines.append(line)
        title, ks = MEASURES[self.measure], sorted({row.entry.k for row in self.rows})
        names = [f"gold {gold.number}" for gold in self.golds]
        data = [(row.entry.name, row.entry.k, *row.means, row.entry.url) for row in self.rows]
        return Chart(
            "two-golds",
            f"{title} against k, under both gold sets",
            f"Filled marks are {names[0]} and hollow ones {names[1]}. Where they meet, the result does not "
            "depend on who labelled.",
            figure(*lines, xaxis=k_axis(ks), yaxis=axis(title, rangemode="tozero"), height=420),
            pl.DataFrame(data, schema=distinct_names(["method", "k", *names, URL]), orient="row"),
        )


def _single(entry: Entry) -> Cell:
    name = ", ".join(filter(None, (str(entry.runs[0]), repair_note(entry.runs))))
    return Cell(name, entry.url, colour=entry.colour)


@cached_by_files(4)
def _shared(first: GoldSet, second: GoldSet) -> pl.Series:
    return second.categories.added_to(first.frame)["key"]


@cached_by_files(4096)
def _scores(topics: Topics, first: GoldSet, second: GoldSet, measure: str) -> tuple[float, ...]:
    """The posts scored under each set and the two values, or nothing if it has no post of one of them."""
    shared = _shared(first, second)
    tables = [count_table(topics, gold, shared if len(shared) else None) for gold in (first, second)]
    if not all(table.any() for table in tables):
        return ()
    values = [score_table(table, with_ami=measure == "ami")[measure] for table in tables]
    return (*(int(table.sum()) for table in tables), *values)
