"""The pages' figures, of a model in a notebook."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import plotly.graph_objects as go
import polars as pl

from analysis.engine.fitted.model import Fitted
from analysis.engine.registry import METHODS
from analysis.figures import post_map
from analysis.figures.differences import Differences, DrawnSide
from analysis.figures.shares import GroupShares
from analysis.figures.sizes import sizes_figure
from analysis.figures.standalone import standalone
from analysis.figures.timeline import USUAL_LINES, OverTime, counts_of, widths_of
from analysis.figures.words import UNITS, plural
from annotation.datasets.timeline import WIDTHS
from annotation.estimating import Study
from annotation.frames import ids_and_texts
from annotation.stats.comparing import Estimates
from annotation.text.column import Texts, as_column
from annotation.text.entities import readable
from topicsite.errors import InputError
from topicsite.exhibits.chart import plain
from topicsite.exhibits.palette import colour, topic_colour

LEVELS = ("topic", "theme")
ALWAYS = (None, None)
HOVER_LETTERS = 110


@dataclass
class Drawn:
    """A topic, a theme or a group."""

    number: int
    name: str
    size: int
    colour: str

    def __str__(self) -> str:
        return f"{self.number} · {self.name}"


class Plots:
    """`numbers` has each post's topic or theme, as the `noun` says, and `shown` those with a post."""

    def __init__(self, fitted: Fitted, noun: str) -> None:
        if noun not in LEVELS:
            raise InputError(f"There is no level {noun!r}. Choose {' or '.join(LEVELS)}.")
        self.fitted, self.noun, result = fitted, noun, fitted.result
        table = fitted.topics.filter(pl.col("size") > 0)
        if table.is_empty():
            raise InputError("No post has a topic, so there is nothing to draw.")
        self.of_topics = [
            Drawn(
                number, name, size, topic_colour(number, theme if result.themes else None, len(fitted.topics))
            )
            for number, name, size, theme in table["topic", "name", "size", "theme"].rows()
        ]
        themes = table.group_by("theme", "theme_name").agg(pl.sum("size")).sort("theme")
        self.of_themes = [Drawn(number, name, size, colour(number)) for number, name, size in themes.rows()]
        self.has_themes = 1 < len(self.of_themes) < len(self.of_topics)
        self.shown = self.of_topics if noun == "topic" else self.of_themes
        self.numbers = result.topics if noun == "topic" else result.post_themes

    def topics(self, most: int | None) -> go.Figure:
        if most is not None and not (isinstance(most, Integral) and most > 0):
            raise InputError(f"most must be a number of topics, or None for all, not {most!r}.")
        total, table = len(self.fitted.corpus), self.fitted.topics
        drawn = sorted(self.of_topics, key=lambda each: -each.size)[:most]
        theme_of = dict(table["topic", "theme"].rows()) if self.has_themes else {}
        themes = {each.number: each for each in self.of_themes}
        sections: dict[int | None, list[Drawn]] = {}
        for each in sorted(drawn, key=lambda each: theme_of.get(each.number, 0)):
            sections.setdefault(theme_of.get(each.number), []).append(each)
        parts = [(None if number is None else themes[number], own) for number, own in sections.items()]
        plot = sizes_figure(parts, total, table["words"].to_list())
        how_to_read = f"Each topic's share of all {plural(total, 'post')}."
        how_to_read += " Its theme is named on the right." * self.has_themes
        if len(drawn) < len(self.of_topics):
            how_to_read += f" It shows the {len(drawn)} largest of {len(self.of_topics)} topics."
        return standalone(plot, "Topics by theme" if self.has_themes else "Topics", how_to_read)

    def timeline(self, numbers: Sequence[int] | None, width: str | None) -> go.Figure:
        seconds = pl.Series("created_at", self.fitted.corpus.times, nan_to_null=True)
        times = (seconds * 1e6).round().cast(pl.Int64).cast(pl.Datetime("us"))
        timed = pl.DataFrame([pl.Series(self.noun, self.numbers), times])
        widths, usual = widths_of(timed, ALWAYS)
        if not widths:
            raise InputError("The posts have no times. Fit a frame that has a created_at column.")
        if width not in (None, *widths):
            offered = ", ".join(f"{each} ({WIDTHS[each][0]})" for each in widths)
            raise InputError(f"These posts cannot be drawn in bins of {width!r}. Choose from {offered}.")
        width, span = width or usual, pl.Series([times.min(), times.max()])
        counts = counts_of(timed, self.noun, width, ALWAYS)
        used = METHODS[self.fitted.method].inputs_under(self.fitted.settings)
        over_time = OverTime(self.noun, counts, width, span, times.null_count(), used)
        if numbers is None:
            chart = over_time.overview(self.shown)
        elif len(chosen := self._chosen(numbers)) <= USUAL_LINES:
            chart = over_time.lines(chosen)
        else:
            chart = over_time.panels(chosen, columns=3)
        return standalone(chart.figure, chart.title, chart.how_to_read)

    def map(self, threads: int) -> go.Figure:
        fitted, order = self.fitted, self.fitted.order
        points = fitted.points(threads)
        kept = np.random.default_rng(0).permutation(len(order))[: post_map.MOST_DOTS]
        rows, names = order[kept], {each.number: plain(each) for each in self.of_topics}
        numbers, texts = fitted.result.topics[rows], Texts(fitted.corpus.texts).take(rows)
        hover = [
            f"<b>{names.get(number, 'Unassigned')}</b><br>{plain(readable(text), HOVER_LETTERS)}"
            for number, text in zip(numbers.tolist(), texts, strict=True)
        ]
        posts = pl.DataFrame({"x": points[kept, 0], "y": points[kept, 1], "number": numbers, "hover": hover})

        def placed(every: list[Drawn], own: pl.DataFrame) -> list[dict[str, Any]]:
            return post_map.placed_names(own, sorted(every, key=lambda each: -each.size), every)

        by_theme = posts.with_columns(number=fitted.result.post_themes[rows])
        themes = placed(self.of_themes, by_theme) if self.has_themes else []
        plot = post_map.dots_on_map(posts, placed(self.of_topics, posts), themes)
        note = post_map.sample_note(len(posts), len(order))
        return standalone(plot, "Map of the posts", f"{post_map.HOW_TO_READ} {note}")

    def shares(
        self, posts: Any, by: str, unit: str = "posts", cluster: str | bool = True, fixed: str | None = None
    ) -> go.Figure:
        found, values = self._study(posts, unit, cluster).shares(by, fixed)
        if not (kept := [n for n, value in enumerate(values) if value]):
            raise InputError(f"None of these posts has a value for {by!r}.")
        found = Estimates(**{name: each[kept] for name, each in vars(found).items()})
        groups = [Drawn(n, values[place], int(found.posts[n]), colour(n)) for n, place in enumerate(kept)]
        figure = GroupShares(found, [each.name for each in self.shown], groups)
        plot, note = figure.drawn(self.noun, UNITS[unit], shows_all=False)
        if len(figure.drawn_groups) < len(groups):
            note += f" It shows the {len(figure.drawn_groups)} largest of {len(groups):,} groups."
        how_to_read = f"The share of {UNITS[unit]} in each {self.noun}, by group. {note}"
        return standalone(plot, f"Shares of {self.noun}s by {by}{_held(fixed)}", how_to_read)

    def differences(
        self,
        posts: Any,
        by: str,
        between: Sequence[Any] | None = None,
        unit: str = "posts",
        cluster: str | bool = True,
        fixed: str | None = None,
    ) -> go.Figure:
        found, (first, second) = self._study(posts, unit, cluster).difference(by, between, fixed)
        sides = [
            DrawnSide(name, f"More in {name}", colour(int(name != min(first, second))))
            for name in (first, second)
        ]
        figure = Differences(found, [each.name for each in self.shown], sides)
        plot, how_to_read = figure.drawn(self.noun, UNITS[unit], shows_all=False)
        return standalone(plot, f"Which {self.noun}s divide {first} and {second}{_held(fixed)}", how_to_read)

    def _study(self, posts: Any, unit: str, cluster: str | bool) -> Study:
        """Its labels are the numbers of those `shown`, in their order."""
        if not hasattr(posts, "columns"):
            raise InputError(
                "Give the frame of posts that the model was fitted on, with the column of groups."
            )
        if not ids_and_texts(posts)["text"].equals(as_column(self.fitted.corpus.texts)):
            raise InputError("These are not the posts that the model was fitted on, in the same order.")
        return Study(posts, pl.Series(self.numbers).replace(-1, None), None, unit, cluster)

    def _chosen(self, numbers: Any) -> list[Drawn]:
        known = {each.number: each for each in self.shown}
        asked = list(dict.fromkeys(np.ravel(numbers).tolist()))
        if not asked or not set(asked) <= known.keys():
            raise InputError(
                f"Give the numbers of {self.noun}s that have posts, from {min(known)} to {max(known)}."
            )
        return [known[number] for number in asked]


def _held(fixed: str | None) -> str:
    return f", with {fixed} held fixed" if fixed else ""
