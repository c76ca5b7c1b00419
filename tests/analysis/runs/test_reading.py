import re

import polars as pl
from django.urls import reverse

from analysis.engine.encoders import catalogue
from analysis.runs import outline
from analysis.runs.models import Run
from analysis.runs.topics import Topics
from tests.analysis.runs.launched import finished_run, posts_behind
from tests.building import import_rows
from topicsite.jobs.models import Job, State

FUSION = {"method": "fusion", "encoder": "static", "k": ""}


def keys(posts):
    return [post.pk for post in posts]


def test_one_button_derives_topics_and_names_the_download_that_it_allows(owner, dataset, monkeypatch):
    monkeypatch.setattr(catalogue, "is_on_disk", lambda name: name == "static")
    for url in (reverse("runs", args=[dataset.pk]), dataset.get_absolute_url()):
        action, form = re.search(r'(?s)action="([^"]+/runs/new/)"(.*?)</form>', owner.get(url).text).groups()
        assert "Derive topics, after downloading the sentence model (92 MB)" in form
    owner.post(action, dict(re.findall(r'name="(\w+)" value="([^"]*)"', form)))
    run = Run.objects.get()
    assert (run.method, run.settings["k"], run.settings["download"]) == ("fusion", None, True)
    waiting = owner.get(dataset.get_absolute_url()).text
    assert f'href="{run.get_absolute_url()}">Follow the run' in waiting
    assert "A run is under way" in waiting
    Job.objects.filter(pk=run.job_id).update(state=State.CANCELLED)
    done = finished_run(owner, dataset, method="kmeans")
    assert f'href="{done.get_absolute_url()}">Read the topics' in owner.get(dataset.get_absolute_url()).text


def test_themes_lead_with_posts_of_their_own_and_next_visits_each_topic_in_that_order(
    owner, dataset, monkeypatch
):
    run = finished_run(owner, dataset, **FUSION)
    page, topics = owner.get(run.get_absolute_url()), Topics(run)
    sections = page.context["sections"]
    rows = [row for section in sections for row in (*section.rows, *section.folded)]
    assert sorted(row.category.number for row in rows) == [topic.number for topic in topics]
    assert page.text.index('id="theme-0"') < page.text.index('id="quality"')
    for row in rows:
        assert row.post.pk in topics.posts(row.category)["key"]
        assert row.trend.points in page.text
    turned = [owner.get(row.url).context["next"] for row in rows]
    assert [each and each.number for each in turned] == [row.category.number for row in rows[1:]] + [None]

    theme = owner.get(sections[0].url).context
    own = page.context["themes"].posts(sections[0].category)["key"]
    assert {sections[0].post.pk, *keys(theme["summary"] + theme["drawn"] + theme["borderline"])} <= set(own)
    assert posts_behind(owner, theme["posts_url"]) == len(own)

    found = owner.get(run.get_absolute_url(), {"find": rows[-1].category.words[0].upper()}).context["rows"]
    assert rows[-1].url in [row.url for row in found]
    assert len(found) < len(rows)

    for limit in ("FEWEST_OPEN", "USUAL_ROWS", "MOST_ROWS"):
        monkeypatch.setattr(outline, limit, 1)
    short = owner.get(run.get_absolute_url()).context["sections"]
    assert [(len(each.rows), each.more) for each in short] == [
        (1, len(each.category.topics) - 1) for each in sections
    ]


def test_a_topic_shows_its_least_sure_posts_and_draws_others_on_request(owner, dataset):
    run = finished_run(owner, dataset)
    posts = Topics(run).frame.filter(topic=0)
    first, again, other = (owner.get(run.topic_url(0, draw=draw)).context for draw in (0, 0, 1))
    assert keys(first["drawn"]) == keys(again["drawn"]) != keys(other["drawn"])
    least = posts.filter(pl.col("key").is_in(keys(first["borderline"])))["confidence"]
    assert len(least) == 5
    assert least.min() == posts["confidence"].min()
    assert least.max() <= posts["confidence"].median()
    word = first["terms"][0][0]
    assert owner.get(run.topic_url(0, q=word)).url == run.posts_url(q=word, topic=0)


def test_a_burst_is_named_as_a_peak_and_a_steady_topic_is_not(owner, project):
    steady = [("rain flood river", day) for day in range(1, 29) for _ in range(3)]
    rows = [
        {"text": f"{words} {n}", "created_at": f"2024-02-{day:02}T12:00:00Z"}
        for n, (words, day) in enumerate(steady + [("goal cup striker", 9)] * 40)
    ]
    run = finished_run(owner, import_rows(project, rows), k=2, keep_common="yes")
    assert [row.trend.peak for row in owner.get(run.get_absolute_url()).context["rows"]] == ["", "9 Feb 2024"]


def test_posts_with_no_times_are_read_with_no_trend(owner, project):
    texts = [{"text": f"{('rain flood river', 'goal cup striker')[n % 2]} {n}"} for n in range(8)]
    run = finished_run(owner, import_rows(project, texts), k=2)
    assert [row.trend for row in owner.get(run.get_absolute_url()).context["rows"]] == [None, None]
    assert owner.get(run.topic_url(0)).context["trend"] is None
    assert "no timeline" in owner.get(reverse("run_timeline", args=[run.dataset_id, run.pk])).text
