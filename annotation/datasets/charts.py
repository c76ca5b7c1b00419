"""The exhibits of a dataset's page."""

from datetime import datetime
from urllib.parse import urlencode

import plotly.graph_objects as go
import polars as pl
from django.urls import reverse

from annotation.datasets.models import Version
from annotation.datasets.profile import TOP
from annotation.datasets.query import naming
from annotation.datasets.timeline import WIDTHS
from annotation.text.language import language_name
from topicsite.exhibits.chart import URL, Chart, figure
from topicsite.exhibits.palette import ACCENT
from topicsite.exhibits.table import Cell, Table


def posts_url(version: Version, **filters: str) -> str:
    return f"{reverse('posts', args=[version.dataset_id])}?{urlencode(filters)}"


def posts_over_time(version: Version) -> Chart | None:
    timeline = version.profile["timeline"]
    if not timeline:
        return None
    starts, ends, counts = zip(*timeline["bins"], strict=True)
    spans = [(start, end) for start, end, _ in timeline["bins"]]
    urls = [posts_url(version, since=start, before=end) for start, end in spans]
    milliseconds = [
        1000 * (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()
        for start, end in spans
    ]
    bars = go.Bar(
        x=starts,
        y=counts,
        width=[0.92 * each for each in milliseconds],
        offset=0,
        customdata=urls,
        marker={"color": ACCENT, "line": {"width": 0}},
        hovertemplate="%{y:,} posts from %{x}<extra></extra>",
    )
    return Chart(
        "posts-over-time",
        "Posts over time",
        f"Each bar counts the posts of one bin ({WIDTHS[timeline['width']][0]}, UTC). Click it to read them.",
        figure(bars, height=240, xaxis={"type": "date"}, yaxis={"title": {"text": "Posts"}}),
        pl.DataFrame({"from": starts, "before": ends, "posts": counts, URL: urls}),
    )


def top_lists(version: Version) -> list[Table]:
    def searched(prefix: str, name: str) -> str:
        return posts_url(version, q=naming(prefix, name))

    profile = version.profile
    lists = {
        ("Hashtag", "Posts that carry each."): [
            (f"#{tag}", n, searched("#", tag)) for tag, n in profile["hashtags"]
        ],
        ("Author", "Posts that each wrote."): [
            (name, n, searched("from:", name)) for name, n in profile["authors"]
        ],
        ("Mention", "Posts that name each."): [
            (f"@{name}", n, searched("@", name)) for name, n in profile["mentions"]
        ],
        ("Language", "From the source, or detected where clear."): [
            (language_name(code), n, posts_url(version, lang=code)) for code, n in profile["languages"][:TOP]
        ],
    }
    return [
        Table(
            f"{what.lower()}s",
            f"Top {what.lower()}s",
            how_to_read,
            [what, "Posts"],
            [[name, Cell(count, url)] for name, count, url in rows],
        )
        for (what, how_to_read), rows in lists.items()
        if rows
    ]
