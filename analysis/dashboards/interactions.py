"""How mentions, replies and retweets behave over time (the paper's section 3, and figure 8)."""

from typing import Any

import numpy as np
import plotly.graph_objects as go
import polars as pl

from analysis.engine.evaluation.bursts import BIN_SECONDS, Bursts, summed_bursts
from analysis.engine.evaluation.pairs import GAPS, mention_pairs, pairs_by_gap
from annotation.datasets.caching import cached_by_files
from annotation.datasets.charts import bin_link, volume_figure
from annotation.datasets.models import Version
from annotation.datasets.preparing import Numbers, stored_by_a_job
from annotation.datasets.profile import commonest
from annotation.datasets.query import naming
from annotation.datasets.selection import Selection
from annotation.datasets.timeline import WIDTHS, binned, width_for
from annotation.gold.models import GoldSet
from topicsite.errors import InputError
from topicsite.exhibits.chart import OPENS_BAR, Chart, axis, figure, named_axis
from topicsite.exhibits.palette import ACCENT, GREY, colour
from topicsite.formatting import duration

MOST_BARS = 3000
FEWEST_PAIRS = 10
SECOND = pl.col("created_at").dt.epoch("s").alias("second")


@cached_by_files(2)
def _mentions(selection: Selection) -> pl.DataFrame:
    dated = selection.posts.select("created_at", person=pl.col("mentions").list.unique())
    return dated.explode("person").drop_nulls()


@cached_by_files(32)
def most_mentioned(selection: Selection) -> list[tuple[Any, ...]]:
    return commonest(_mentions(selection)["person"], 50)


def mentions_over_time(selection: Selection, person: str, width: str) -> Chart | None:
    times = _mentions(selection).filter(pl.col("person") == person)
    if times.is_empty():
        return None
    how_to_read = "A peak is usually one topic. Drag to zoom, and double-click to go back."
    url = selection.narrowed(naming("@", person)).url
    return counts_over_time("mentions", f"Mentions of @{person}", how_to_read, times, width, url)


def counts_over_time(
    slug: str, title: str, how_to_read: str, posts: pl.DataFrame, width: str, url: str
) -> Chart:
    """Bars of posts a bin, each a link to `url` with the bin's times added."""
    if width not in WIDTHS:
        width = width_for(posts["created_at"], 150)
    elif posts["created_at"].dt.truncate(width).n_unique() > MOST_BARS:
        width = width_for(posts["created_at"], MOST_BARS)
        how_to_read += " The chosen bins would be too many to draw, so these are wider."
    bins = posts.group_by(binned(width)).len("posts").sort("start").with_columns(bin_link(url))
    plot = volume_figure(bins, ACCENT, 280)
    plot.update_traces(marker_line={"width": 0.7, "color": ACCENT})  # A bin can be narrower than a pixel.
    return Chart(slug, f"{title}, by {WIDTHS[width][0]}", how_to_read, plot, bins, on_click=OPENS_BAR)


def bursts_of(selection: Selection) -> Bursts:
    """Of a selection with no filter, as is `same_label_by_gap`."""
    numbers = _bursts(selection.version, *_lists(selection))
    return Bursts(int(numbers[0]), numbers[1:].astype(np.int64))


@stored_by_a_job
def _bursts(version: Version, *without: int) -> Numbers:
    mentions = _mentions(Selection.recorded(version, {"without": list(without)})).select("person", SECOND)
    bursts = summed_bursts(mentions["person"], mentions["second"].to_numpy())
    return np.append(bursts.count, bursts.total)


def _lists(selection: Selection) -> list[int]:
    return [each.pk for each in selection.excluded.lists]


def burst_chart(bursts: Bursts) -> Chart:
    minutes = np.arange(len(bursts.total)) * BIN_SECONDS / 60
    traces = [
        go.Scatter(
            x=minutes.tolist(),
            y=bursts.total.tolist(),
            name="Summed bursts",
            mode="lines+markers",
            line={"color": ACCENT},
            hovertemplate="%{y:,} mentions at %{x} min<extra></extra>",
        )
    ]
    xaxis = axis("Minutes since the burst began")
    if half_life := bursts.half_life:
        peak, life = bursts.peak_seconds / 60, half_life / 60
        after = np.linspace(0, min(minutes[-1] - peak, 8 * life), 60)
        traces.append(
            go.Scatter(
                x=(peak + after).tolist(),
                y=(bursts.total.max() * 0.5 ** (after / life)).tolist(),
                name=f"Halving every {duration(half_life)}",
                mode="lines",
                line={"color": colour(1), "dash": "dash"},
                hoverinfo="skip",
            )
        )
        xaxis["range"] = [0, min(minutes[-1], max(60, peak + 8 * life))]
    return Chart(
        "bursts",
        "All bursts of mentions, summed",
        f"{bursts.count:,} bursts in 5-minute bins, each laid from the low point before its peak. "
        "The half-life is the time from the sum's peak to half of it.",
        figure(*traces, xaxis=xaxis, yaxis=axis("Mentions", rangemode="tozero"), showlegend=True),
        pl.DataFrame({"minute": minutes, "mentions": bursts.total}),
    )


def same_label_by_gap(selection: Selection, gold: GoldSet) -> Chart | None:
    linked, alike, every, every_alike = _pairs(selection.version, gold.pk, *_lists(selection))
    if linked.max() < FEWEST_PAIRS:
        return None

    def shares(same: Any, pairs: Any) -> list[float | None]:
        return [
            a / b if b >= FEWEST_PAIRS else None for a, b in zip(same.tolist(), pairs.tolist(), strict=True)
        ]

    lines = [
        go.Scatter(
            x=list(range(len(GAPS))),
            y=shares(same, pairs),
            text=[f"{a:,} of {b:,} pairs" for a, b in zip(same, pairs, strict=True)],
            name=name,
            mode="lines+markers",
            line=line,
            hovertemplate="%{y:.1%}: %{text}",
        )
        for name, same, pairs, line in (
            ("Linked by a mention", alike, linked, {"color": ACCENT}),
            ("Any two posts", every_alike, every, {"color": GREY, "dash": "dash"}),
        )
    ]
    data = {
        "gap": list(GAPS),
        "linked pairs": linked,
        "with the same label": alike,
        "share": shares(alike, linked),
        "share among any two posts": shares(every_alike, every),
    }
    yaxis = axis("Pairs with the same label", tickformat=".0%", range=[0, 1.03])
    return Chart(
        "same-label",
        f"Does a mention tell the topic? Gold {gold.number}",
        "Two posts are linked if both name a person, or one names the other's author. Mentions help "
        "where the solid line is above the dashed one, and time helps if it falls. "
        f"A point needs {FEWEST_PAIRS} pairs.",
        figure(*lines, xaxis=named_axis("Time between the two posts", list(GAPS)), yaxis=yaxis),
        pl.DataFrame(data),
    )


@stored_by_a_job
def _pairs(version: Version, gold_key: int, *without: int) -> Numbers:
    selection = Selection.recorded(version, {"without": list(without)})
    if (gold := version.dataset.gold_sets.filter(pk=gold_key).first()) is None:
        raise InputError("The gold set has been deleted.")
    author = pl.col("author").str.strip_prefix("@").str.to_lowercase()
    posts = selection.posts.select("key", SECOND, author, "mentions").drop_nulls("second")
    posts = gold.categories.added_to(posts)
    return np.stack([*mention_pairs(posts), pairs_by_gap(posts), pairs_by_gap(posts, "label")])
