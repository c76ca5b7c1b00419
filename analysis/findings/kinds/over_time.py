"""Each group's shares in bins of time."""

from contextlib import suppress

import numpy as np
import plotly.graph_objects as go
import polars as pl

from analysis.figures.words import interval, plural, share
from analysis.findings.counting import Counted
from analysis.findings.finding import ENOUGH_POSTS, Finding
from analysis.findings.moments import Mark, day, marked, times_of, widths_of
from analysis.findings.question import as_query
from annotation.datasets.timeline import binned, width_for
from annotation.stats.comparing import group_shares
from topicsite.errors import InputError
from topicsite.exhibits.chart import URL, Chart, plain
from topicsite.exhibits.palette import GREY
from topicsite.exhibits.series import Series, lines_figure, panels_figure

USUAL_BINS = 30
USUAL_PANELS, MOST_PANELS = 6, 12
MOST_LINES = 4
CODED_A_POINT = 40
COLUMNS = ("name", "group", "start", "end", "total", "value", "low", "high", "posts", URL)


def over_time(counted: Counted) -> Finding:
    lines = _Lines(counted)
    chart, (sentence, links) = lines.chart(), lines.peak()
    notes = []
    if undated := counted.times.null_count():
        notes.append(f"Left out for having no time: {plural(undated, 'post')}.")
    if counted.sample and (thin := int(((lines.found.posts > 0) & ~lines.found.is_corrected).sum())):
        notes.append(f"Too few texts are coded for {plural(thin, 'point')}. Choose wider bins, or code more.")
    figures, first = chart.data["share", "low", "high"].get_columns(), counted.shown[next(iter(lines.panels))]
    return Finding(sentence, links, chart, None, figures, notes, singled_out=[first])


class _Lines:
    """A cell is one group in one bin. `panels` has, for each place that is drawn, a Series for each group."""

    def __init__(self, counted: Counted) -> None:
        self.counted, self.question = counted, counted.question
        split = counted.split.largest(MOST_LINES)
        self.groups = split.groups
        width, self.period = self._width()
        starts = times_of(counted).dt.truncate(width)
        self.bins = starts.drop_nulls().unique().sort().to_frame().select(binned(width))
        bins, count = self.bins["start"].search_sorted(starts).to_numpy(), len(self.groups) * len(self.bins)
        is_counted = starts.is_not_null().to_numpy() & (split.numbers >= 0)
        if not is_counted.any():
            raise InputError("No post of these groups has a time.")
        cells = np.where(is_counted, split.numbers * len(self.bins) + bins, -1)
        self.found = group_shares(counted.posts(cells), cells, count)
        self.counts = counted.counts(cells, count)
        asked = map(counted.numbered.get, self.question.given.get("show", "").split(","))
        self.asked = [place for place in dict.fromkeys(asked) if place is not None][:MOST_PANELS]
        drawn = self.asked or self._most_changing()
        self.question.options["show"] = ",".join(str(counted.shown[place].number) for place in drawn)
        self.panels = {place: [self._series(place, n) for n in range(len(self.groups))] for place in drawn}

    def chart(self) -> Chart:
        counted, question = self.counted, self.question
        panels = [(counted.shown[place].name, series) for place, series in self.panels.items()]
        y_title = f"Share of {counted.unit} by {self.period}"
        if len(panels) == 1:
            plot = lines_figure(panels[0][1], y_title).update_layout(showlegend=len(self.groups) > 1)
        else:
            plot = panels_figure(panels, y_title, columns=2, plot_height=120)
        hollow = "is the model's own, with" if counted.sample else "has"
        said = [
            f"One point a {self.period} (UTC), with its 95\u202f% band. A hollow point {hollow} no interval."
        ]
        if not self.asked and len(panels) < len(counted.shown):
            said.append(f"These {len(panels)} of {len(counted.shown)} {counted.noun}s change most.")
        elif 1 < len(panels) < len(counted.shown):
            said.append(f"It shows {len(panels)} of the {len(counted.shown)} {counted.noun}s.")
        if len(self.groups) < len(counted.split.groups):
            said.append(f"It shows the {len(self.groups)} largest groups.")
        with suppress(InputError):  # The comparison around the date says what is wrong with it.
            if (mark := marked(question)) and self.bins["start"][0] <= mark.moment <= self.bins["end"][-1]:
                said.append(f"The dotted line marks {mark}.")
                _draw_mark(plot, len(panels), mark)
        what = f"“{panels[0][0]}”" if len(panels) == 1 else f"{counted.noun}s"
        title = f"Shares of {what} over time" + (f", by {question.by}" if question.by else "")
        data = pl.concat(each.bins[list(COLUMNS)] for _, series in panels for each in series)
        data = data.rename({"name": counted.noun, "value": "share"})
        return Chart("over-time", title, " ".join(said), plot, data, 260, "Click a point to read its posts.")

    def peak(self) -> tuple[str, list[tuple[str, str]]]:
        """The sentence on the first panel's highest point, and its link."""
        points = pl.concat(each.bins for each in next(iter(self.panels.values())))
        by = pl.col("total") >= ENOUGH_POSTS, "value"
        peak = points.sort(by, descending=True, maintain_order=True).row(0, named=True)
        median = points.filter(group=peak["group"])["value"].median()
        where = f" in “{peak['group']}”" if self.question.by else ""
        start = peak["start"]
        named = {"day": f"on {day(start)}", "month": f"in {start:%B %Y}", "year": f"in {start.year}"}
        when = named.get(self.period, f"in the {self.period} from {day(start)}")
        sentence = (
            f"“{peak['name']}” peaked {when}, at {share(peak['value'])} "
            f"of {self.counted.unit}{where} ({peak['limits']}), against a median of {share(median)}."
        )
        return sentence, [(peak["name"], peak[URL])] if peak[URL] else []

    def _width(self) -> tuple[str, str]:
        counted, most = self.counted, USUAL_BINS
        if not (widths := widths_of(counted)):
            raise InputError("These posts were all written within one minute.")
        if counted.sample:
            most = max(2, min(most, counted.sample.gold.sample_size // CODED_A_POINT // len(self.groups)))
        usual = width_for(counted.times.drop_nulls(), most)
        width = self.question.chosen("width", widths, usual if usual in widths else [*widths][-1])
        return width, widths[width]

    def _most_changing(self) -> list[int]:
        """By how many posts would have to move for each group's share to be the same in every bin."""
        counts = self.counts.reshape(len(self.groups), len(self.bins), -1)
        totals = self.found.posts.reshape(*counts.shape[:2], 1)
        even = totals * counts.sum(axis=1, keepdims=True) / totals.sum(axis=1, keepdims=True).clip(1)
        return np.argsort(-np.abs(counts - even).sum(axis=(0, 1)), kind="stable")[:USUAL_PANELS].tolist()

    def _series(self, place: int, number: int) -> Series:
        category, group, found = self.counted.shown[place], self.groups[number], self.found
        cells = slice(number * len(self.bins), (number + 1) * len(self.bins))
        figures = {name: getattr(found, name)[cells, place] for name in ("value", "low", "high")}
        own = self.bins.with_columns(**figures, posts=self.counts[cells, place], total=found.posts[cells])
        own, rows = own.filter(pl.col("total") > 0), []
        for start, end, value, low, high, posts, total in own.rows():
            url = self.question.posts_url(category, group.term, since=as_query(start), before=as_query(end))
            limits = interval(low, high, share)
            words = (
                f"{group}, from {day(start)}",
                f"{share(value)} ({limits})",
                f"{posts:,} of {total:,} posts",
            )
            rows.append(
                (category.name, group.name, limits, url * bool(posts), "<br>".join(map(plain, words)))
            )
        said = pl.DataFrame(
            rows, dict.fromkeys(("name", "group", "limits", URL, "hover"), pl.String), orient="row"
        )
        own = own.fill_nan(None).with_columns(*said).with_columns(partial=pl.col("low").is_null())
        return Series(group.name, group.colour, own)


def _draw_mark(plot: go.Figure, panels: int, mark: Mark) -> None:
    at = f"{mark.moment:%Y-%m-%d %H:%M:%S}"
    line = {"x0": at, "x1": at, "y0": 0, "y1": 1, "line": {"color": GREY, "dash": "dot", "width": 1.5}}
    axes = ["", *map(str, range(2, panels + 1))]
    plot.update_layout(
        shapes=[{"type": "line", "xref": f"x{n}", "yref": f"y{n} domain", **line} for n in axes]
    )
    place = {"x": at, "y": 1, "yref": "y domain", "xanchor": "left", "yanchor": "top"}
    plot.add_annotation(text=plain(mark.name or day(mark.moment), 30), showarrow=False, font_size=10, **place)
