import csv
import io

import numpy as np
import polars as pl
import pytest
from django.urls import reverse

from analysis.dashboards import post_map
from analysis.dashboards.map_figure import map_figure
from analysis.runs import vectors
from analysis.runs.models import Space
from analysis.runs.topics import Topics
from tests.analysis.runs.launched import finished_run
from tests.building import import_rows, work_off
from tests.fusion_posts import on_subjects

EVERYWHERE = "-1_-1_70000_-1_70000_70000_-1_70000"


@pytest.fixture
def run(project, owner):
    rows = [{"id": post.id, "text": post.text, "label": post.label} for post in on_subjects()]
    return finished_run(owner, import_rows(project, rows), method="kmeans", k=3)


@pytest.fixture
def get(owner, run):
    return lambda name, **query: owner.get(reverse(name, args=[run.dataset_id, run.pk]), query)


def keys_in(text):
    return sorted(map(int, text.split(",")))


def test_every_post_has_a_dot_and_each_name_stands_among_its_own(run, get):
    drawn = get("map_points").json()
    assert sorted(zip(drawn["key"], drawn["number"], strict=True)) == sorted(
        Topics(run).frame.select("key", "topic").rows()
    )
    xy = np.array([drawn["x"], drawn["y"]]).T
    nearest = [drawn["number"][np.linalg.norm(xy - each["at"], axis=1).argmin()] for each in drawn["names"]]
    assert nearest == [each["number"] for each in drawn["names"]]
    assert len(nearest) == 3
    assert "all 120 posts" in get("run_explore").text
    assert not Space.objects.exists()


def test_a_job_draws_the_same_map_while_the_page_waits(run, get, monkeypatch):
    at_once = get("map_points").json()
    monkeypatch.setattr(vectors, "FEW", 10)
    assert 'aria-label="Progress"' in get("run_explore").text
    assert get("map_points").status_code == 404
    assert [job.is_done for job in work_off()] == [True]
    assert get("map_points").json() == at_once


def test_a_sample_says_so_and_a_lasso_selects_what_it_does_not_draw(get, monkeypatch):
    whole = pl.DataFrame({name: get("map_points").json()[name] for name in ("key", "x", "y")})
    monkeypatch.setattr(post_map.map_of, "__defaults__", (30,))
    assert get("map_points").json()["key"] == whole["key"].head(30).to_list()
    assert "30 of the 120 posts" in get("run_explore").text
    triangle, is_in = "-1_-1_60002_-1_-1_60002", pl.col("x") + pl.col("y") <= 60000
    panel = get("map_selected", area=triangle).context
    assert 0 < panel["count"] < 120
    assert keys_in(panel["keys"]) == sorted(whole.filter(is_in)["key"])
    assert keys_in(panel["drawn"]) == sorted(whole.head(30).filter(is_in)["key"])
    assert get("map_posts", area=triangle).context["page"].paginator.count == panel["count"]


def test_a_lasso_may_have_a_hollow():
    posts = pl.DataFrame({"x": [1, 5, 9, 5, 20], "y": [5, 5, 5, 1, 5]})
    cup = np.array([[0, 0], [10, 0], [10, 10], [8, 10], [8, 2], [2, 2], [2, 10], [0, 10]])
    assert post_map.inside(posts, cup).tolist() == [True, False, True, True, False]


def test_a_search_a_topic_and_a_label_select_their_posts(run, get):
    posts = run.version.frame
    stormy = posts.filter(pl.col("text").str.contains("storm"))["key"]
    assert keys_in(get("map_selected", q="storm", area=EVERYWHERE).context["drawn"]) == sorted(stormy)
    assert get("map_selected", topic=1).context["count"] == Topics(run).get(1).size
    cooking = [each.name for each in run.dataset.gold_sets.get().categories].index("cooking")
    found = get("map_selected", gold=1, label=cooking).context["keys"]
    assert keys_in(found) == sorted(posts.filter(label="cooking")["key"])
    assert get("map_selected", q="(storm OR").context["count"] == 0


@pytest.mark.parametrize("query", [{"area": "1_2"}, {"area": "1_2_3_4_5"}, {"area": "nan"}, {"topic": "x"}])
def test_a_malformed_selection_is_not_found(get, query):
    assert get("map_selected", **query).status_code == 404


def test_a_card_is_given_only_for_the_datasets_own_posts(run, get):
    key, text = run.version.frame.select("key", "text").row(0)
    assert text in get("map_post", post=key).text
    other = import_rows(run.dataset.project, [{"text": "Another dataset's"}])
    for name in ("map_post", "run_similar"):
        for asked in (other.posts.get().pk, 10**17):
            assert get(name, post=asked).status_code == 404


def test_the_download_and_the_reports_figure_have_the_same_points(run, get):
    drawn = get("map_points").json()
    points = sorted(zip(drawn["x"], drawn["y"], strict=True))
    rows = csv.DictReader(io.StringIO(get("map_posts", format="csv").getvalue().decode("utf-8-sig")))
    assert sorted((int(row["x"]), int(row["y"])) for row in rows) == points
    chart = map_figure(Topics(run))
    assert (
        sorted(each for trace in chart.figure.data for each in zip(trace.x, trace.y, strict=True)) == points
    )


def dots(get, **query):
    drawn = get("map_points", **query).json()
    return {
        key: rest for key, *rest in zip(*(drawn[name] for name in ("key", "x", "y", "number")), strict=True)
    }


def test_excluded_posts_leave_the_map_and_the_rest_stay_put(owner, run, get):
    before, keys = dots(get), get("map_selected", topic=0).context["keys"]
    form = {"keys": keys, "reason": "Off the subject"}
    assert owner.post(reverse("exclusion_new", args=[run.dataset_id]), form).status_code == 302
    gone = keys_in(keys)
    assert dots(get) == {key: dot for key, dot in before.items() if key not in gone}
    assert f"leaves out {len(gone)} excluded posts" in get("run_explore").text
    assert get("map_selected", area=EVERYWHERE).context["count"] == 120 - len(gone)
    assert not {post.pk for post, _ in get("run_similar", post=gone[0]).context["posts"]} & set(gone)


def test_moved_posts_only_change_colour_even_if_the_map_is_made_again(owner, run, get, monkeypatch):
    before, keys = dots(get), get("map_selected", q="storm").context["keys"]
    owner.post(reverse("run_move", args=[run.dataset_id, run.pk]), {"posts": keys, "to": "new"})
    monkeypatch.setattr(vectors, "FEW", 10)
    get("run_explore")
    work_off()
    assert dots(get) == {key: [*dot[:2], 3] if key in keys_in(keys) else dot for key, dot in before.items()}
    assert dots(get, topics="fitted") == before
    assert 'id="move-posts"' not in get("map_selected", q="storm", topics="fitted").text
