"""Topics derived window by window (the paper's figure 12)."""

from datetime import datetime
from functools import cached_property
from statistics import fmean
from typing import Any
from urllib.parse import urlencode

import numpy as np
import plotly.graph_objects as go
import polars as pl
from numpy.typing import NDArray

from analysis.dashboards.drawing import method_line
from analysis.dashboards.entries import Entry, by_method, entries_of
from analysis.dashboards.terms import top_words
from analysis.engine.evaluation.matching import matches
from analysis.engine.metrics import score_table
from analysis.runs.experiments import Plan
from analysis.runs.models import Experiment, Run
from analysis.runs.scoring import count_table
from analysis.runs.topics import topics_of
from annotation.gold.models import GoldSet
from topicsite.exhibits.chart import OPENS_BAR, URL, Chart, axis, figure, plain
from topicsite.exhibits.palette import BASE, GREY, colour
from topicsite.exhibits.table import Cell, Table

TOPICS_LISTED = 4


class Windows:
    """An experiment with time windows, at one k."""

    def __init__(self, experiment: Experiment, k: int) -> None:
        self.experiment, self.k = experiment, k
        self.plan = Plan.of(experiment)
        self.windows = self.plan.windows
        self.entries = [entry for entry in entries_of(experiment) if entry.k == k]

    def table(self) -> Table:
        first = by_method(self.entries)[0]
        runs = {entry.window: entry.runs[0] for entry in first}
        words = top_words(list(runs.values()), 3)
        rows: list[list[Any]] = []
        spans = self._posts.group_by("window").agg(
            pl.col("created_at").min(), pl.col("created_at").max().alias("last"), pl.len()
        )
        for place, since, last, posts in spans.sort("window").iter_rows():
            run = runs.get(place)
            topics = [words.get((run.pk, n), "") if run else "" for n in range(min(self.k, TOPICS_LISTED))]
            if place not in self.plan.fitted_windows:
                topics[0] = "Too few posts for a run"
            rows.append([_name(place), since, last, Cell(posts, run.posts_url() if run else ""), *topics])
        return Table(
            "windows",
            "The windows",
            f"The largest topics are {first[0].title}'s, from its first seed. Each window has its own.",
            ["Window", "First post", "Last post", "Posts", *(f"Topic {n}" for n in range(len(rows[0]) - 4))],
            rows,
        )

    def label_counts(self, gold: GoldSet) -> Chart:
        counts, places = self._counts(gold), range(len(self.windows))
        order = [
            int(label) for label in np.argsort(-counts.sum(axis=0), kind="stable") if counts[:, label].any()
        ]
        series = [
            (
                gold.labels[label],
                colour(label),
                counts[:, label],
                [self._url(gold, p, label=label) for p in places],
            )
            for label in order
        ]
        shown = series[: len(BASE)]
        if rest := order[len(BASE) :]:
            urls = [self._url(gold, place) for place in places]
            shown.append((f"{len(rest)} other labels", GREY, counts[:, rest].sum(axis=1), urls))
        bars = [
            go.Bar(
                x=list(places),
                y=values.tolist(),
                name=plain(name, 28),
                marker={"color": shade, "line": {"width": 0}},
                customdata=urls,
                hovertemplate="%{y:,} posts",
            )
            for name, shade, values, urls in shown
        ]
        rows = [(_name(p), name, int(values[p]), urls[p]) for name, _, values, urls in series for p in places]
        return Chart(
            "label-counts",
            "Labels in each window",
            "Each part of a bar counts the gold posts with one label.",
            figure(*bars, barmode="stack", xaxis=self._axis(), yaxis=axis("Gold posts"), height=360),
            pl.DataFrame(rows, schema=["window", "label", "posts", URL], orient="row"),
            on_click=OPENS_BAR,
        )

    def purity(self, gold: GoldSet) -> Chart:
        def of(run: Run) -> float:
            return score_table(count_table(topics_of(run), gold), with_ami=False)["purity"]

        points = [(entry, fmean(map(of, entry.runs)), entry.url) for entry in self._scored(gold)]
        return self._lines(
            "window-purity",
            f"Purity in each window, k = {self.k}",
            "Means over seeds. A window that one label fills is easy for every method.",
            axis("Purity", range=[0, 1.03]),
            points,
        )

    def true_and_found(self, gold: GoldSet, label: int) -> Chart:
        def found(run: Run) -> tuple[int, str]:
            table = count_table(topics_of(run), gold)[:-1]
            topic = matches(table).get(label)
            if topic is None:
                return 0, run.get_absolute_url()
            return int(table[topic].sum()), run.posts_url(topic=topic, gold=gold.number)

        points = [
            (entry, fmean(found(run)[0] for run in entry.runs), found(entry.runs[0])[1])
            for entry in self._scored(gold)
        ]
        chart = self._lines(
            "true-and-found",
            f"True and found size of “{gold.labels[label]}”",
            "Bars count the label's posts. Lines count the gold posts in the topic that was matched with it: "
            "the nearer the bar's top, the better.",
            axis("Gold posts", rangemode="tozero"),
            points,
        )
        true, places = self._counts(gold)[:, label].tolist(), list(range(len(self.windows)))
        urls = [self._url(gold, place, label=label) for place in places]
        marker = {"color": GREY, "opacity": 0.45}
        chart.figure.add_bar(
            x=places, y=true, name="True", marker=marker, customdata=urls, hovertemplate="%{y:,}"
        )
        rows = [(_name(place), "True", float(true[place]), urls[place]) for place in places]
        chart.data = pl.concat([pl.DataFrame(rows, schema=chart.data.schema, orient="row"), chart.data])
        return chart

    def _lines(
        self,
        slug: str,
        title: str,
        how_to_read: str,
        yaxis: dict[str, Any],
        points: list[tuple[Entry, float, str]],
    ) -> Chart:
        lines, places = [], range(len(self.windows))
        for own in by_method([entry for entry, _, _ in points]):
            known = {entry.window: (v, url) for entry, v, url in points if entry.method == own[0].method}
            # The line breaks at a window with no value.
            values, urls = zip(*(known.get(place, (None, "")) for place in places), strict=True)
            lines.append(method_line(own, list(places), values, customdata=urls))
        rows = [(_name(entry.window or 0), entry.title, value, url) for entry, value, url in points]
        schema = {
            "window": pl.String,
            "method": pl.String,
            yaxis["title"]["text"].lower(): pl.Float64,
            URL: pl.String,
        }
        plot = figure(*lines, xaxis=self._axis(), yaxis=yaxis, showlegend=True, height=360)
        return Chart(slug, title, how_to_read, plot, pl.DataFrame(rows, schema=schema, orient="row"))

    def _scored(self, gold: GoldSet) -> list[Entry]:
        return [entry for entry in self.entries if count_table(topics_of(entry.runs[0]), gold).any()]

    def _counts(self, gold: GoldSet) -> NDArray[np.int64]:
        """Gold posts by window and label."""
        posts, shape = gold.categories.added_to(self._posts), (len(self.windows), len(gold.classes))
        cells = posts["window"].to_numpy() * shape[1] + posts["label"].to_numpy()
        return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)

    @cached_property
    def _posts(self) -> pl.DataFrame:
        """Each post's `key`, `created_at` and `window`. The plan's counts are from before any erasure."""
        posts = self.experiment.selection.posts.select("key", "created_at")
        posts = posts.drop_nulls().with_columns(pl.col("created_at").dt.replace_time_zone(None))
        starts = np.array([window.since for window in self.windows], "datetime64[us]")
        return posts.with_columns(window=np.searchsorted(starts, posts["created_at"].to_numpy(), "right") - 1)

    def _url(self, gold: GoldSet, place: int, **query: int) -> str:
        filter = self.experiment.selection.filter | self.windows[place].filter
        return f"{gold.posts_url()}?{urlencode(filter | query)}"

    def _axis(self) -> dict[str, Any]:
        places = list(range(0, len(self.windows), 1 + len(self.windows) // 15))
        starts = [datetime.fromisoformat(self.windows[place].since) for place in places]
        is_brief = (starts[-1] - starts[0]).days < 2 * len(starts)
        names = [
            f"{_name(place)}<br>{start.day} {start:%b}<br>{start:{'%H:%M' if is_brief else '%Y'}}"
            for place, start in zip(places, starts, strict=True)
        ]
        return axis(
            "Window, and its start (UTC)", tickvals=places, ticktext=names, showgrid=False, zeroline=False
        )


def _name(place: int) -> str:
    return f"T{place + 1}"
