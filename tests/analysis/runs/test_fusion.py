import polars as pl
import pytest
from django.urls import reverse
from django.utils.html import escape

from analysis.engine.encoders import catalogue, static
from analysis.runs import corpora
from analysis.runs.models import Run
from analysis.runs.topics import Topics
from tests.analysis.runs.launched import FUSION, PLANETS, act, finished_run, posts_behind, submit
from tests.building import import_rows, work_off
from topicsite.projects.membership import create_project


@pytest.fixture
def no_models(monkeypatch):
    """A server that has fetched nothing."""
    monkeypatch.setattr(catalogue, "is_on_disk", lambda name: name == "static")


def test_fusion_is_preselected_and_picks_its_own_k(owner, dataset):
    form = owner.get(reverse("run_new", args=[dataset.pk])).context["form"]
    assert (form["method"].value(), form["k"].value()) == ("fusion", "")
    run = finished_run(owner, dataset, k="", **FUSION)
    assert run.settings["k"] is None
    assert run.topic_count > 1


@pytest.mark.usefixtures("no_models")
def test_nothing_is_downloaded_without_consent(owner, dataset):
    page = submit(owner, dataset, method="fusion", encoder="sentence").text
    assert "after a download of 92 MB" in page
    assert "choose the static encoder" in page
    assert not Run.objects.exists()
    submit(owner, dataset, method="fusion", encoder="sentence", download="on")
    assert Run.objects.get().settings["download"] is True


@pytest.mark.usefixtures("no_models")
def test_the_first_launch_with_all_defaults_asks_for_the_download_on_its_button(owner, dataset):
    page = owner.get(reverse("run_new", args=[dataset.pk])).text
    assert "downloading the sentence model (92 MB)" in page.rpartition('<button class="primary"')[2]
    assert '<input type="hidden" name="download_named" value="on">' in page
    for encoder in ("sentence", "static"):
        submit(owner, dataset, method="fusion", k="", encoder=encoder, download_named="on")
    assert [run.settings["download"] for run in Run.objects.order_by("pk")] == [True, False]


def test_a_k_that_is_no_number_reaches_the_server_and_is_refused(owner, dataset):
    form = submit(owner, dataset, k="4-6").context["form"]
    assert "not '4-6'" in form.errors["k"][0]
    assert 'type="text"' in str(form["k"])


def test_a_default_run_shows_its_topics_by_name_under_their_themes(owner, dataset):
    run = finished_run(owner, dataset, k="", **FUSION)
    response = owner.get(run.get_absolute_url())
    themes = response.context["themes"]
    assert 1 < len(themes) < run.topic_count
    assert sum(theme.size for theme in themes) == run.post_count - run.details["unassigned"]
    for theme in themes:
        assert posts_behind(owner, themes.url(theme)) == theme.size
        assert all(escape(topic.name) in response.text and topic.head.phrases for topic in theme.topics)
    assert f"{themes.get(0).topics[0].trust.stability:.2f}" in response.text
    table = pl.read_csv(owner.get(run.posts_url(format="csv")).getvalue())
    sizes = dict(table.filter(pl.col("theme") >= 0)["theme_name"].value_counts().rows())
    assert sizes == {theme.name: theme.size for theme in themes}


def test_only_the_administrator_may_name_a_folder(owner, dataset, tmp_path):
    folder = {"method": "fusion", "download": "on"}
    assert submit(owner, dataset, encoder=str(tmp_path), **folder).status_code == 200
    submit(owner, dataset, encoder="static", other_encoder=str(tmp_path), **folder)
    owner.user.is_superuser = True
    owner.user.save()
    submit(owner, dataset, encoder="static", other_encoder=str(tmp_path), **folder)
    assert [run.settings["encoder"] for run in Run.objects.order_by("pk")] == ["static", str(tmp_path)]


def test_a_second_run_in_another_process_embeds_nothing(owner, dataset, monkeypatch):
    first = finished_run(owner, dataset, **FUSION)
    corpora._corpus.cache_clear()
    monkeypatch.delattr(static, "encode")
    assert Topics(finished_run(owner, dataset, **FUSION)).frame.equals(Topics(first).frame)


def test_the_page_shows_each_evidences_part_and_the_confidence(owner, dataset):
    run = finished_run(owner, dataset, about_time="yes", **FUSION)
    evidence, confidence = owner.get(run.get_absolute_url()).context["about_the_fit"][:2]
    shares = dict(evidence.data.select("evidence", "share").iter_rows())
    assert (shares["time"], sum(shares.values())) == (0, pytest.approx(1, abs=0.01))
    assert confidence.data["posts"].sum() == run.post_count
    for count, url in confidence.data.select("posts", "url").tail(3).iter_rows():
        assert posts_behind(owner, url) == count


def test_coarser_topics_are_unions_of_the_stored_ones_and_are_made_once(owner, dataset):
    run = finished_run(owner, dataset, **FUSION)
    act(owner, run, "recut", k=3)
    coarse = work_off()[0].run
    pairs = Topics(run).frame.join(Topics(coarse).frame, on="key").select("topic", "topic_right")
    assert (coarse.topic_count, len(pairs.unique())) == (3, 6)
    assert act(owner, run, "recut", k=3).context["run"] == coarse
    assert act(owner, coarse, "recut", k=6).context["run"] == run
    assert "can be cut into 2 to" in act(owner, run, "recut", k=499).text


def test_a_run_whose_source_was_deleted_fails_with_that_cause(owner, dataset):
    run = finished_run(owner, dataset, **FUSION)
    act(owner, run, "recut", k=3)
    owner.post(run.get_absolute_url() + "delete/")
    assert "has been deleted" in work_off()[0].error


def test_posts_are_assigned_only_from_datasets_of_the_same_project(owner, project, dataset, outsider):
    run = finished_run(owner, dataset)
    foreign = import_rows(create_project(outsider.user, "Theirs"), PLANETS)
    ours = import_rows(project, PLANETS)
    act(owner, run, "assign", target=foreign.pk, encoder="static")
    assert work_off() == []
    act(owner, run, "assign", target=ours.pk, encoder="static")
    assert work_off()[0].run.dataset == ours


def test_topics_that_got_no_new_post_still_have_their_pages(owner, project, dataset):
    run = finished_run(owner, dataset)
    dated = import_rows(project, [row | {"created_at": "2024-06-01T10:00:00Z"} for row in PLANETS])
    act(owner, run, "assign", target=dated.pk, encoder="static")
    assigned = work_off()[0].run
    empty = next(topic for topic in Topics(assigned) if not topic.size)
    assert posts_behind(owner, Topics(assigned).url(empty)) == 0
    for url in (empty.get_absolute_url(), reverse("run_timeline", args=[dated.pk, assigned.pk])):
        assert owner.get(url).status_code == 200
