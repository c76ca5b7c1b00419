"""How long replies and retweets take (the paper's figures 5 and 6)."""

import plotly.graph_objects as go
import polars as pl
from django.urls import reverse

from analysis.dashboards.interactions import counts_over_time
from analysis.engine.evaluation.pairs import EDGES, GAPS
from annotation.datasets.caching import cached_by_files
from annotation.datasets.selection import Selection
from annotation.text.entities import readable
from topicsite.exhibits.chart import URL, Chart, axis, figure, named_axis
from topicsite.exhibits.palette import colour
from topicsite.exhibits.table import Cell, Table

KINDS = {"reply": ("reply_to", "Replies"), "retweet": ("retweet_of", "Retweets")}
TOP = 5


@cached_by_files(8)
def responses(selection: Selection, kind: str) -> pl.DataFrame:
    """`key`, `created_at`, `parent` (a key), `delay` in seconds and its place in `GAPS` as `gap`.

    Only those whose parent is in the data, with both times known and in order.
    """
    parents = selection.posts.select("id", parent="key", began="created_at")
    posts = selection.posts.select("key", "created_at", id=KINDS[kind][0]).join(
        parents, on="id", maintain_order="left"
    )
    posts = posts.with_columns(delay=(pl.col("created_at") - pl.col("began")).dt.total_seconds())
    gap = pl.sum_horizontal(pl.col("delay") >= edge for edge in EDGES)
    return posts.filter(pl.col("delay") >= 0).select("key", "created_at", "parent", "delay", gap=gap)


def responses_url(selection: Selection, kind: str, **query: int) -> str:
    return reverse("responses", args=[selection.version.dataset_id], query={"of": kind, **query})


def delays(selection: Selection) -> Chart | None:
    bars, rows = [], []
    for place, (kind, (_, title)) in enumerate(KINDS.items()):
        found = responses(selection, kind)
        if found.is_empty():
            continue
        counted = dict(found["gap"].value_counts().iter_rows())
        counts = [counted.get(gap, 0) for gap in range(len(GAPS))]
        urls = [responses_url(selection, kind, gap=gap) for gap in range(len(GAPS))]
        rows += [(kind, *each) for each in zip(GAPS, counts, urls, strict=True)]
        bars.append(
            go.Bar(
                y=[count / len(found) for count in counts],
                name=f"{title} ({len(found):,})",
                marker={"color": colour(place), "line": {"width": 0}},
                hovertext=[f"{count:,} posts" for count in counts],
                hovertemplate="%{y:.1%}: %{hovertext}",
                customdata=urls,
            )
        )
    if not bars:
        return None
    axes = {
        "xaxis": named_axis("Time since the original", list(GAPS)),
        "yaxis": axis("Share", tickformat=".0%"),
    }
    return Chart(
        "delays",
        "Delays of replies and retweets",
        "Those whose original is in the data.",
        figure(*bars, **axes, showlegend=True),
        pl.DataFrame(rows, schema=["kind", "delay", "posts", URL], orient="row"),
        on_click="Click a bar to see whether late ones keep to the topic.",
    )


def most_answered(selection: Selection, kind: str) -> Table | None:
    top = responses(selection, kind).group_by("parent").len().top_k(TOP, by=["len", "parent"])
    if top.is_empty():
        return None
    top = top.join(selection.posts.select("text", parent="key"), on="parent").sort(
        "len", "parent", descending=True
    )
    title = KINDS[kind][1]
    rows = [
        [readable(text)[:140], Cell(count, responses_url(selection, kind, parent=parent))]
        for parent, count, text in top.iter_rows()
    ]
    name, on_click = title.lower(), "Click a number to see when they came."
    return Table(f"most-{name}", f"Posts with the most {name}", "", ["Post", title], rows, on_click)


def one_posts_responses(selection: Selection, kind: str, parent: int) -> Chart | None:
    found = responses(selection, kind).filter(pl.col("parent") == parent)
    if found.is_empty():
        return None
    how_to_read = "Each bar counts those of one bin (UTC)."
    return counts_over_time(
        "responses", KINDS[kind][1], how_to_read, found, "", responses_url(selection, kind, parent=parent)
    )
