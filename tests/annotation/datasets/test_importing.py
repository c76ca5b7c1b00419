import gzip
import json
from datetime import UTC, datetime

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from annotation.datasets import versioning
from annotation.datasets.models import Dataset, Post
from tests.building import import_file, import_rows, work_off
from topicsite.jobs import lifecycle
from topicsite.jobs.models import Job

LONG = "1234567890123456789"


def upload(client, project, content, name="posts.csv"):
    return client.post(reverse("upload_new", args=[project.pk]), {"file": SimpleUploadedFile(name, content)})


def stored_files(settings):
    return [path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()]


def test_a_table_keeps_its_ids_times_columns_and_labels(project):
    table = "id\tcreated_at\ttext\treply_to\tlabel\tzip\n"
    table += f"{LONG}\t2024-03-01T12:00:00.25+02:00\thi\t\tA\t007\n2\t\tho\t{LONG}\t\t\n"
    dataset = Dataset.objects.get(uploads=import_file(project, gzip.compress(table.encode()), "posts.tsv.gz"))
    time = datetime(2024, 3, 1, 10, 0, 0, 250_000, UTC)
    assert dataset.current.frame.select("id", "reply_to", "created_at").rows() == [
        (LONG, "", time),
        ("2", LONG, None),
    ]
    first = dataset.posts.get(source_id=LONG)
    assert (first.created_at, first.columns) == (time, {"zip": "007"})
    assert dataset.gold_sets.get().frame.rows() == [(first.pk, "A")]


def test_the_previews_guess_can_be_corrected(owner, project):
    url = upload(owner, project, b"text,body\nwrong,right\n").url
    assert owner.get(url).context["preview"].mapping["text"] == "text"
    owner.post(url, {"name": "Mine", "column_text": "body", "start": ""})
    work_off()
    assert project.datasets.ready().get(name="Mine").posts.get().text == "right"


def test_ambiguous_dates_are_asked_about_before_anything_is_imported(owner, project):
    url = upload(owner, project, b"text,created_at\nhi,01/02/2024 10:00\n").url
    asked = owner.post(url, {"name": "Mine", "start": ""}).context["preview"].questions
    assert {question.option for question in asked} == {"day_first", "timezone"}
    assert (
        "Mars"
        in owner.post(url, {"name": "Mine", "start": "", "day_first": "day", "timezone": "Mars"}).context[
            "problem"
        ]
    )
    assert not Job.objects.exists()
    owner.post(url, {"name": "Mine", "start": "", "day_first": "day", "timezone": "Europe/Athens"})
    work_off()
    assert Post.objects.get().created_at == datetime(2024, 2, 1, 8, tzinfo=UTC)


def test_an_empty_or_unreadable_file_gets_a_message(owner, project):
    assert "empty" in upload(owner, project, b"").text
    response = upload(owner, project, b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "photo.png")
    assert "photo.png" in (
        owner.get(response.url).context["problem"] if response.status_code == 302 else response.text
    )


def test_bad_rows_are_listed_by_line_and_the_rest_are_kept(owner, project):
    done = import_file(project, b'{"text": "one"}\n{"text": "tw\n{"text": "three"}\n', "posts.jsonl")
    assert (done.report["added"], [line for _, line, _ in done.report["first_rejected"]]) == (2, [2])
    rejected = owner.get(reverse("upload_rejected", args=[done.dataset_id, done.pk]), {"format": "jsonl"})
    assert json.loads(rejected.getvalue())["raw"].strip() == '{"text": "tw'


def test_more_rows_skip_the_known_posts_and_leave_the_old_version_alone(project):
    rows = [{"id": str(i), "text": f"post {i}", "label": "A"} for i in range(5)]
    dataset = import_rows(project, rows[2:], import_rows(project, rows[:3]))
    assert [len(version.frame) for version in dataset.versions.order_by("number")] == [3, 5]
    assert [(gold.number, gold.post_count) for gold in dataset.gold_sets.all()] == [(2, 5)]
    assert import_rows(project, rows, dataset).version == 2


def test_posts_with_no_id_are_known_by_their_content(project):
    dataset = import_rows(project, [{"text": "same"}, {"text": "same"}])
    dataset = import_rows(project, [{"text": "new"}, {"text": "same"}], dataset)
    assert dataset.current.frame["text"].to_list() == ["same", "same", "new"]


def test_a_failed_import_leaves_no_half_dataset_and_can_be_retried(project, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(versioning, "build_index", lambda posts: 1 / 0)
        failed = import_file(project, b"text\nhello there\n")
    assert failed.job.state == "failed"
    assert not project.datasets.ready().exists()
    assert not Post.objects.exists()
    lifecycle.retry(Job.objects.all())
    work_off()
    assert project.datasets.ready().get().current.post_count == 1


def test_discarding_a_failed_upload_leaves_nothing(
    owner, project, settings, django_capture_on_commit_callbacks
):
    failed = import_file(project, b"text\n")
    with django_capture_on_commit_callbacks(execute=True):
        owner.post(reverse("upload_discard", args=[project.pk, failed.pk]))
    assert (Dataset.objects.count(), Job.objects.count(), stored_files(settings)) == (0, 0, [])


def test_the_sample_is_marked_synthetic_and_has_threads_and_labels(owner, project):
    owner.post(reverse("upload_sample", args=[project.pk]))
    work_off()
    dataset = project.datasets.ready().get()
    assert "Synthetic data" in owner.get(reverse("posts", args=[dataset.pk])).text
    replies = dataset.current.profile["links"]["reply"]
    assert replies["found"] == replies["count"] > 100
    assert len(dataset.gold_sets.get().classes) == 6


@pytest.mark.parametrize("how", ["retry", "other options"])
def test_jobs_names_whoever_started_an_import_again(analyst, project, monkeypatch, how):
    with monkeypatch.context() as patch:
        patch.setattr(versioning, "build_index", lambda posts: 1 / 0)
        failed = import_file(project, b"text\nhello there\n")
    if how == "retry":
        analyst.post(reverse("job_retry", args=[project.pk, failed.job_id]))
    else:
        analyst.post(f"{failed.get_absolute_url()}?change", {"name": "Again", "start": ""})
    page = analyst.get(reverse("jobs", args=[project.pk])).text
    assert ("by analyst" in page, "by owner" in page) == (True, False)
