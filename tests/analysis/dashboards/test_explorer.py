import polars as pl
import pytest
from django.urls import reverse

from analysis.runs.topics import Topics, merge
from tests.analysis.runs.launched import finished_run, posts_behind
from tests.building import import_rows

THEMES = ("rain flood river", "goal cup striker")


def explore(client, run, **query):
    return client.get(reverse("run_explore", args=[run.dataset_id, run.pk]), query)


def test_shares_are_of_all_a_bins_posts_even_with_topics_hidden(owner, dataset):
    run = finished_run(owner, dataset)
    merge(run, [1, 2])
    before = explore(owner, run, width="1d").context["over_time"][0].data
    assert before.group_by("start").agg(pl.sum("share"))["share"].to_list() == pytest.approx(
        [1] * before["start"].n_unique(), abs=0.05
    )
    run.topics.filter(number=0).update(is_hidden=True)
    after = explore(owner, run, width="1d").context["over_time"][0].data
    assert after.equals(before.filter(pl.col("topic") != 0))
    for count, url in after.select("posts", "url").head(4).iter_rows():
        assert posts_behind(owner, url) == count


def test_bins_that_the_data_only_partly_covers_are_marked(owner, project):
    rows = [
        {
            "text": f"{THEMES[hour % 2]} {hour}",
            "created_at": f"2024-01-{1 + hour // 24:02}T{hour % 24:02}:00:00Z",
        }
        for hour in range(12, 80)
    ]
    run = finished_run(owner, import_rows(project, rows), k=2, keep_common="yes")
    assert explore(owner, run, width="1d").context["over_time"][1].data["partial"].to_list() == [
        True,
        False,
        False,
        True,
    ]


def test_the_timeline_says_when_time_was_an_input(owner, dataset):
    assert "Time was an input" in explore(owner, finished_run(owner, dataset)).text
    assert "Time was an input" not in explore(owner, finished_run(owner, dataset, about_time="yes")).text


def test_a_topic_keeps_its_number_and_colour_in_every_chart_after_a_merge(owner, dataset):
    run = finished_run(owner, dataset)
    expected = {(topic.number, topic.colour) for topic in Topics(run) if topic.number != 1}
    merge(run, [0, 1])
    context = explore(owner, run).context
    for chart in (context["map"], context["over_time"][0]):
        assert set(chart.data.select("topic", "colour").iter_rows()) == expected


def test_posts_with_no_times_get_a_map_and_a_word_on_the_timeline(owner, project):
    run = finished_run(owner, import_rows(project, [{"text": f"{THEMES[n % 2]} {n}"} for n in range(8)]), k=2)
    page = explore(owner, run)
    assert len(page.context["map"].data) == 2
    assert "no timeline" in page.text


def test_a_draft_codebook_has_the_shown_topics_with_their_names_and_colours(owner, dataset):
    run = finished_run(owner, dataset)
    run.topics.filter(number__in=[0, 1]).update(name="Same")
    run.topics.filter(number=2).update(is_hidden=True)
    assert owner.post(run.organise_url, {"codebook": ""}, follow=True).status_code == 200
    options = dataset.project.codebooks.get().latest.scheme.questions[0].options
    assert [option.name for option in options[:2]] == ["0 · Same", "1 · Same"]
    assert [option.colour for option in options[:-1]] == [topic.colour for topic in Topics(run).shown]
