"""The exhibits of a dataset's page."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import urlencode

import plotly.graph_objects as go
import polars as pl

from annotation.datasets.exclusions import Excluded
from annotation.datasets.profile import TOP, profile_of
from annotation.datasets.query import naming
from annotation.datasets.selection import Selection
from annotation.datasets.timeline import WIDTHS
from annotation.text.language import language_name
from topicsite.exhibits.chart import OPENS_BAR, URL, Chart, axis, figure
from topicsite.exhibits.palette import ACCENT
from topicsite.exhibits.table import Cell, Table

# What a search for each kind of name starts with, and how to read its table.
NAMES = {
    "hashtags": ("#", "Posts that carry each."),
    "authors": ("from:", "Posts that each wrote."),
    "mentions": ("@", "Posts that name each."),
    "languages": ("lang:", "From the source, or detected where clear."),
}


def bin_link(url: str) -> pl.Expr:
    """The address of a page of posts, narrowed to each row's `start` and `end`, if it has `posts`."""
    times = (pl.col(name).dt.strftime("%Y-%m-%dT%H:%M") for name in ("start", "end"))
    link = pl.format("{}since={}&before={}", pl.lit(_open_to_more(url)), *times)
    return pl.when(pl.col("posts") > 0).then(link).alias(URL)


def bin_bars(bins: pl.DataFrame, height: str, shade: str, **more: Any) -> go.Bar:
    """A bar from each `start` to its `end`, hatched if the bin is `partial`."""
    marker: dict[str, Any] = {"color": shade, "line": {"width": 0}}
    if "partial" in bins.columns:
        marker["pattern"] = {
            "shape": ["/" if each else "" for each in bins["partial"]],
            "fillmode": "overlay",
        }
    return go.Bar(
        x=bins["start"].to_list(),
        y=bins[height].to_list(),
        width=(0.94 * (bins["end"] - bins["start"]).dt.total_milliseconds()).to_list(),
        offset=0,
        marker=marker,
        customdata=bins[URL].to_list(),
        **more,
    )


def volume_figure(bins: pl.DataFrame, shade: str, height: int) -> go.Figure:
    """A bar for the `posts` of each bin."""
    bars = bin_bars(bins, "posts", shade, hovertemplate="%{y:,} posts from %{x}<extra></extra>")
    return figure(bars, xaxis={"type": "date"}, yaxis=axis("Posts"), height=height)


@lru_cache(maxsize=16)
def profile_without(excluded: Excluded) -> dict[str, Any]:
    version = excluded.version
    return profile_of(excluded.without(version.frame)) if excluded.lists else version.profile


def posts_over_time(excluded: Excluded) -> Chart | None:
    version, timeline = excluded.version, profile_without(excluded)["timeline"]
    if not timeline:
        return None
    stored = pl.DataFrame(timeline["bins"], ["from", "before", "posts"], orient="row")
    start, end = (pl.col(name).str.to_datetime("%Y-%m-%dT%H:%M") for name in ("from", "before"))
    bins = stored.with_columns(start=start, end=end).with_columns(bin_link(Selection(version).url))
    return Chart(
        "posts-over-time",
        "Posts over time",
        f"Each bar counts the posts of one bin ({WIDTHS[timeline['width']][0]}, UTC).",
        volume_figure(bins, ACCENT, 240),
        bins.drop("start", "end"),
        on_click=OPENS_BAR,
    )


def name_tables(counts: Mapping[str, Any], url: str, title: str, on_people: str = "") -> list[Table]:
    """Of those `NAMES` that `counts` has, each name with a link to its posts among those at `url`."""
    tables = []
    for slug, (prefix, how_to_read) in NAMES.items():
        rows = []
        for name, count in counts.get(slug, ())[:TOP]:
            shown = language_name(name) if slug == "languages" else prefix.removeprefix("from:") + name
            rows.append([shown, Cell(count, _open_to_more(url) + urlencode({"q": naming(prefix, name)}))])
        if rows:
            how_to_read += on_people if slug in ("authors", "mentions") else ""
            columns = [slug[:-1].title(), "Posts"]
            tables.append(Table(slug, title.format(slug).capitalize(), how_to_read, columns, rows))
    return tables


def top_lists(excluded: Excluded) -> list[Table]:
    return name_tables(profile_without(excluded), Selection(excluded.version).url, "Top {}")


def _open_to_more(url: str) -> str:
    return url + ("&" if "?" in url else "?")
