import html
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from django.urls import reverse

from analysis.runs.topics import Topics
from tests.analysis.runs.launched import finished_run, posts_behind
from tests.building import import_rows
from topicsite.exhibits.series import Series, lines_figure, panels_figure

SUBJECTS = ("rain flood river", "goal cup striker")
START = datetime(2024, 1, 1, tzinfo=UTC)


def timeline(client, run, **query):
    return client.get(reverse("run_timeline", args=[run.dataset_id, run.pk]), query)


def run_at(client, project, hours):
    rows = [
        {"text": f"{SUBJECTS[hour % 2]} {hour}", "created_at": (START + timedelta(hours=hour)).isoformat()}
        for hour in hours
    ]
    return finished_run(client, import_rows(project, rows), k=2, keep_common="yes", about_time="yes")


def test_chosen_topics_are_lines_whose_shares_are_of_all_posts_and_open_them(owner, dataset):
    run = finished_run(owner, dataset)
    page = timeline(owner, run, width="1d", view="scaled")
    every = page.context["over_time"][0]
    assert every.figure.layout.annotations[0].text.startswith("0 · ")
    assert every.data["posts"].sum() == sum(topic.size for topic in Topics(run))
    assert every.figure.layout.yaxis.range == every.figure.layout.yaxis6.range is not None
    assert "Time was an input" in page.text

    chart = timeline(owner, run, width="1d", topic=[1, 3]).context["over_time"][0]
    assert [line.line.color for line in chart.figure.data] == [Topics(run).get(n).colour for n in (1, 3)]
    assert chart.data.equals(every.data.filter(pl.col("topic").is_in([1, 3])))
    for count, url in chart.data.select("posts", "url").head(3).iter_rows():
        assert posts_behind(owner, url) == count
    table = pl.read_csv(timeline(owner, run, width="1d", topic=[1, 3], format="csv").getvalue())
    assert table["posts"].to_list() == chart.data["posts"].to_list()


def test_bins_that_the_data_only_partly_covers_are_marked(owner, project):
    page = timeline(owner, run_at(owner, project, range(12, 80)), width="1d")
    assert page.context["over_time"][1].data["partial"].to_list() == [True, False, False, True]
    assert "Time was an input" not in page.text


def test_bursts_years_apart_have_hourly_bins_a_broken_line_and_a_period(owner, project):
    run = run_at(owner, project, [*range(30), *range(20_000, 20_030)])
    chart, volume = timeline(owner, run, width="1h").context["over_time"]
    assert volume.data["posts"].to_list() == [1] * 60
    assert chart.figure.data[0].y.index(None) == 30
    assert len(chart.data) == 2 * 60

    first_day = timeline(owner, run, last="2024-01-01").context["over_time"][1]
    assert first_day.data["posts"].to_list() == [1] * 24
    assert "No post is of that period" in timeline(owner, run, first="2030-01-01").text
    for period in ({"first": "2024-02-01", "last": "2024-01-01"}, {"first": "soon"}, {"last": "9999-12-31"}):
        assert timeline(owner, run, **period).context["form"].errors


@pytest.mark.parametrize("name", ["Word " * 15 + "<b>end", "長" * 80])
def test_figures_keep_whole_names_as_text_and_tell_lines_of_one_colour_apart(name):
    bins = pl.DataFrame({"start": [START], "end": [START + timedelta(1)], "value": [0.5]})
    series = Series(name, "#0072b2", bins)
    first, second = lines_figure([series, series], "Share").data
    assert series.colour == first.line.color != second.line.color
    layout = panels_figure([(name, [series])] * 4, "Share").layout
    phone = layout.meta["phone"]
    assert phone["xaxis3"]["domain"] == phone["xaxis"]["domain"]
    for drawn in (first.name, layout.annotations[0].text, phone["annotations"][0]["text"]):
        assert "<b>" not in drawn
        assert html.unescape(drawn.replace("<br>", "")).replace(" ", "") == name.replace(" ", "")
