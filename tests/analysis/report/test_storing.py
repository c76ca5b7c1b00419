"""A job writes the report, and the stored file never passes for more than it is."""

import pytest
from django.urls import reverse

from analysis.overview.bin import expire_now, put_in_bin, take_out
from analysis.overview.chain import chain
from analysis.privacy.erasing import start_erasure
from analysis.report import document, freshness
from analysis.runs.editing import rename
from analysis.runs.topic_posts import summary_of
from analysis.runs.topics import Topics
from annotation.datasets.sample import sample_rows
from tests.analysis.report.reading import Downloaded, make
from tests.analysis.runs.launched import finished_run
from tests.building import import_rows, work_off
from tests.judging import Guest, make_study
from tests.labelling import Desk, new_round
from topicsite import files


@pytest.fixture
def run(owner, dataset):
    return finished_run(owner, dataset, method="kmeans")


def page(client, dataset):
    return client.get(reverse("report", args=[dataset.pk]))


def file_name(client, dataset, **query):
    """Empty where no file is given."""
    response = client.get(reverse("report_file", args=[dataset.pk]), query)
    response.getvalue()
    return response.headers.get("Content-Disposition", "").partition("=")[2].strip('"')


def stored(dataset):
    return list(files.names_under(f"{dataset.folder}/reports"))


def test_no_request_writes_a_report(owner, dataset, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(document, "document")
        assert file_name(owner, dataset) == ""
        waiting = owner.post(reverse("report", args=[dataset.pk]), follow=True).text
        assert ("Queued" in waiting, "Download the report" in waiting) == (True, False)
        assert file_name(owner, dataset) == ""
    work_off()
    monkeypatch.delattr(document, "document")
    assert "Download the report" in page(owner, dataset).text
    assert file_name(owner, dataset) == "posts-report.html"


def test_any_change_makes_it_outdated_and_it_is_then_given_only_as_such(owner, coder, project, dataset, run):
    round_, study = (
        new_round(owner, dataset, [coder], coders_a_post=1),
        make_study(dataset, judges_per_post=1),
    )
    changes = {
        "a name": lambda: rename(run, 0, "Trains"),
        "a pin": lambda: owner.post(reverse("findings_pin", args=[dataset.pk]), {"kind": "shares"}),
        "a label": lambda: Desk(coder, round_).label(["red"]),
        "a judgment": lambda: Guest(study).finish(),
        "an exclusion": lambda: owner.post(f"{dataset.get_absolute_url()}clean/new/?q=the", {"reason": "No"}),
        "more posts": lambda: import_rows(project, [{"text": "One more"}], dataset),
    }
    for name, change in changes.items():
        make(owner, dataset)
        owner.get(run.get_absolute_url())
        assert file_name(owner, dataset) == "posts-report.html", name
        change()
        assert file_name(owner, dataset) == "", name
    assert "Your report is outdated" in page(owner, dataset).text
    assert file_name(owner, dataset, outdated="") == "posts-report-outdated.html"


def test_what_changes_while_it_is_written_counts_too(owner, dataset, run, monkeypatch):
    def written_during(change):
        monkeypatch.setattr(document, "document", lambda *_: change() or "As it was")
        owner.post(reverse("report", args=[dataset.pk]))
        return work_off()[-1]

    assert written_during(lambda: rename(run, 0, "Trains") and None).is_done
    assert page(owner, dataset).context["standing"] == "outdated"
    assert "deleted while the report was being made" in written_during(lambda: put_in_bin(run)).error
    assert file_name(owner, dataset, outdated="") == ""


def test_an_erasure_deletes_it(owner, project, dataset, run):
    post = summary_of(Topics(run).shown[0], n=1)[0]
    assert post.text in Downloaded(owner, dataset).words
    assert stored(dataset)
    start_erasure(project, owner.user, post)
    work_off()
    assert (stored(dataset), file_name(owner, dataset, outdated="")) == ([], "")
    assert "was withdrawn" in page(owner, dataset).text


def test_it_is_withheld_while_its_work_is_in_the_bin_and_goes_when_that_does(owner, dataset, run):
    make(owner, dataset)
    put_in_bin(run)
    assert file_name(owner, dataset, outdated="") == ""
    take_out(run)
    assert file_name(owner, dataset) == "posts-report.html"
    put_in_bin(run)
    expire_now(run)
    assert stored(dataset) == []


def test_it_is_withheld_from_someone_who_has_since_been_given_posts_to_label(owner, analyst, dataset, run):
    make(analyst, dataset)
    new_round(owner, dataset, [analyst], coders_a_post=1)
    assert analyst.get(reverse("report_file", args=[dataset.pk]), {"outdated": ""}).status_code == 403


def test_each_person_keeps_one_with_their_own_choices(
    owner, analyst, dataset, run, django_capture_on_commit_callbacks
):
    make(owner, dataset, chosen=True, runs=run.pk)
    assert file_name(analyst, dataset) == ""
    make(analyst, dataset, chosen=True, runs=run.pk, quotes_posts="on")
    assert not page(analyst, dataset).context["form"].is_bound
    put_in_bin(run)
    form = page(owner, dataset).context["form"]
    assert (form.errors, form["quotes_posts"].value()) == ({}, False)
    with django_capture_on_commit_callbacks(execute=True):
        make(owner, dataset)
    assert len(stored(dataset)) == dataset.reports.count() == 2


def test_a_report_stays_theirs_when_someone_else_retries_its_job(owner, analyst, project, dataset):
    owner.post(reverse("report", args=[dataset.pk]))
    for action in ("job_cancel", "job_retry"):
        analyst.post(reverse(action, args=[project.pk, dataset.reports.get().job_id]))
    assert work_off()[-1].created_by == analyst.user
    assert (file_name(owner, dataset), file_name(analyst, dataset)) == ("posts-report.html", "")


def test_a_lost_file_is_offered_no_more(owner, dataset):
    make(owner, dataset)
    files.delete(dataset.reports.get().file)
    assert file_name(owner, dataset) == ""
    assert "Download the report" not in page(owner, dataset).text


def test_telling_whether_it_is_current_reads_no_post(owner, project, django_assert_max_num_queries):
    dataset = import_rows(project, sample_rows(per_theme=5))
    make(owner, dataset)
    with django_assert_max_num_queries(70) as made:
        assert freshness.standing_of(dataset.reports.get()) == "current"
    assert not [each for each in made.captured_queries if '"datasets_post"' in each["sql"]]


def test_the_projects_page_stops_asking_for_a_report_once_one_is_made(owner, dataset):
    assert chain(dataset)[-1].action == "make the report"
    make(owner, dataset)
    assert (chain(dataset)[-1].action, chain(dataset)[-1].standing[:7]) == ("", "Made on")
