from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from django.urls import reverse

from analysis import Fusion, KMeans
from analysis.dashboards.map_figure import map_figure
from analysis.runs.timeline import Timeline
from analysis.runs.topics import Topics
from annotation import shares
from tests.analysis.runs.launched import FUSION, finished_run
from tests.building import import_rows
from tests.party_posts import party_rows
from tests.planted_posts import planted
from topicsite.errors import InputError

POSTS = planted().with_columns(side=pl.Series(["a", "b", None] * 50))


def drawn(figure):
    """All but links and hovers, which differ where there is no page."""
    traces = [
        {name: value for name, value in trace.items() if name not in ("customdata", "hovertext")}
        for trace in figure.to_dict()["data"]
    ]
    return traces, figure.layout.annotations, figure.layout.xaxis, figure.layout.yaxis


def test_the_figures_are_those_of_the_site(project, owner):
    dataset = import_rows(project, party_rows())
    run = finished_run(owner, dataset, **FUSION, k=4)
    party = {row["id"]: row["party"] for row in party_rows()}
    posts = run.version.frame.with_columns(party=pl.col("id").replace_strict(party))
    model = Fusion(k=4, encoder="static").fit(posts)
    answers = owner.get(reverse("findings", args=[dataset.pk]), {"of": f"topics-{run.pk}"}).context["answers"]
    findings = {each.kind: each.finding.chart.figure for each, _ in answers}
    topics = Topics(run)
    assert drawn(model.plot_timeline()) == drawn(Timeline(topics).overview(topics.shown).figure)
    assert drawn(model.plot_map()) == drawn(map_figure(topics).figure)
    assert drawn(model.plot_shares(posts, "party")) == drawn(findings["shares"])
    assert drawn(model.plot_differences(posts, "party")) == drawn(findings["difference"])


def test_every_method_draws_its_own_topics(model):
    sizes = model.topics_["size"].to_list()
    shown = sorted((x for trace in model.plot_topics().data for x in trace.x), reverse=True)
    assert shown == pytest.approx([100 * size / len(POSTS) for size in sizes])
    assert sorted((len(trace.x) for trace in model.plot_map().data), reverse=True)[:3] == sizes
    for trace in model.plot_timeline([2], width="1d").data:
        day = (POSTS["created_at"] // 86_400).to_numpy()
        assert trace.y == pytest.approx([(model.labels_[day == n] == 2).mean() for n in range(3)])


def test_groups_have_the_figures_of_shares_and_posts_with_none_are_left_out():
    table = pd.DataFrame(POSTS.to_dict(as_series=False))
    model = KMeans(k=3).fit(table)
    found, plot = (
        shares(POSTS, model.labels_, by="side", unit="authors"),
        model.plot_shares(table, "side", unit="authors"),
    )
    assert [trace.name for trace in plot.data] == ["a", "b"]
    for trace in plot.data:
        assert sorted(trace.x) == pytest.approx(sorted(100 * found.filter(group=trace.name)["share"]))


def test_themes_gather_their_topics():
    model = Fusion(k=8, encoder="static").fit(POSTS)
    themes = model.topics_.group_by("theme", "theme_name").agg(pl.sum("share")).sort("theme")
    assert 1 < len(themes) < 8
    plot = model.plot_topics()
    assert [sum(trace.x) for trace in plot.data] == pytest.approx(list(100 * themes["share"]))
    assert len(plot.layout.annotations) == len(model.plot_timeline(level="theme").data) == len(themes)
    assert "2 largest of 8" in model.plot_topics(2).layout.title.subtitle.text


def test_the_order_of_the_posts_moves_nothing(fusion):
    again = replace(fusion).fit(POSTS[np.random.default_rng(0).permutation(len(POSTS))])
    assert again.topics_.equals(fusion.topics_)
    assert again.plot_map() == fusion.plot_map()


def test_users_text_is_no_markup_in_a_figure():
    posts = POSTS.with_columns(pl.col("text") + " <a href=x>", ("<i>" + pl.col("side")).alias("<u>"))
    model = KMeans(k=3).fit(posts)
    for plot in (model.plot_map(), model.plot_shares(posts, "<u>"), model.plot_differences(posts, "<u>")):
        written = str(plot.to_dict())
        assert "&lt;" in written
        assert not [tag for tag in ("<a ", "<i>", "<u>") if tag in written]


@pytest.mark.parametrize(
    ("plot", "cause"),
    [
        (lambda model: model.plot_topics(0), "most must be"),
        (lambda model: model.plot_timeline([3]), "from 0 to 2"),
        (lambda model: model.plot_timeline(width="fortnight"), r"Choose from .*1d \(day\)"),
        (lambda model: model.plot_timeline(level="story"), "Choose topic or theme"),
        (lambda model: KMeans(k=3).fit(POSTS["text"]).plot_timeline(), "no times"),
        (lambda model: model.plot_shares(POSTS["side"], "side"), "Give the frame"),
        (lambda model: model.plot_shares(POSTS.reverse(), "side"), "in the same order"),
        (lambda model: model.plot_shares(POSTS, "party"), "no column named 'party'"),
        (lambda model: model.plot_shares(POSTS.with_columns(side=None), "side"), "has a value for 'side'"),
        (lambda model: model.plot_differences(POSTS, "label"), "with between="),
    ],
)
def test_what_cannot_be_drawn_is_refused_with_the_cause(fusion, plot, cause):
    with pytest.raises(InputError, match=cause):
        plot(fusion)
