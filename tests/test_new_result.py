"""A kind of result that only its own app, `tests.toy`, knows of."""

import importlib

import polars as pl
import pytest
from django.apps import apps
from django.core.files.storage import default_storage
from django.db import connection
from django.test import modify_settings
from django.urls import clear_url_caches, reverse

from analysis.privacy.erasing import start_erasure
from tests.analysis.bundle.test_importing import send
from tests.building import import_rows, work_off
from tests.marked_project import bundle_of, members_of
from topicsite import files
from topicsite.jobs import lifecycle
from topicsite.jobs.models import Job
from topicsite.operations import integrity
from topicsite.stored import registry

TEXTS = ["The zqferry sank off the northern pier today", "Buses are late again", "Rain all week"]


def start_afresh():
    """What a process works out once, from the apps that it starts with."""
    apps.clear_cache()
    registry.declared.cache_clear()
    registry.registry.cache_clear()
    for stored in registry.declared().values():
        vars(stored).pop("shapes", None)
        vars(stored).pop("columns", None)
    for urls in ("analysis.overview.urls", "topicsite.urls"):
        importlib.reload(importlib.import_module(urls))
    clear_url_caches()


@pytest.fixture
def shortlist(project):
    with modify_settings(INSTALLED_APPS={"append": "tests.toy"}):
        start_afresh()
        model = apps.get_model("toy.Shortlist")
        editor = connection.schema_editor()
        editor.deferred_sql = []
        with connection.cursor() as cursor:
            cursor.execute(editor.table_sql(model)[0])
        dataset = import_rows(project, [{"id": f"p{n}", "text": text} for n, text in enumerate(TEXTS)])
        keys = pl.DataFrame({"key": dataset.posts.exclude(source_id="p2").values_list("pk", flat=True)[::1]})
        yield model.objects.create(
            dataset=dataset,
            job=lifecycle.record("shortlist", project, "Choose the posts", is_done=True),
            remark=f"Best: {TEXTS[0]}",
            post_count=2,
            file=files.save_frame(dataset.folder, keys),
        )
    start_afresh()


def ids_in(shortlist):
    posts = shortlist.dataset.posts.filter(pk__in=files.load_frame(shortlist.file)["key"].to_list())
    return sorted(posts.values_list("source_id", flat=True))


def erase(project, owner, source_id):
    erasure = start_erasure(project, owner.user, project.datasets.get().posts.get(source_id=source_id))
    assert [job.error for job in work_off()] == [""]
    return owner.get(erasure.get_absolute_url()).text


def test_an_erasure_trims_scrubs_and_marks_it_and_deletes_it_once_empty(shortlist, project, owner):
    first_file = shortlist.file
    assert f'href="{shortlist.get_absolute_url()}">{shortlist}<' in erase(project, owner, "p0")
    shortlist.refresh_from_db()
    assert (ids_in(shortlist), shortlist.post_count) == (["p1"], 1)
    assert "zqferry" not in shortlist.remark
    assert not default_storage.exists(first_file)
    assert shortlist.file in integrity.named_in_database(apps)
    assert "Changed by an erasure" in owner.get(shortlist.get_absolute_url() + "delete/").text

    erase(project, owner, "p1")
    assert not type(shortlist).objects.exists()
    assert not Job.objects.filter(kind="shortlist").exists()
    assert not shortlist.dataset.marks.exists()
    assert not default_storage.exists(shortlist.file)


def test_a_bundle_carries_it_with_its_mark(shortlist, project, owner):
    assert b"zqferry" not in members_of(bundle_of(project, "ids-only"))["tables/shortlists.jsonl"]
    erase(project, owner, "p1")
    assert "The bundle is imported" in send(owner, bundle_of(project, "full"))
    copy = type(shortlist).objects.exclude(pk=shortlist.pk).get()
    assert (ids_in(copy), copy.remark) == (["p0"], shortlist.remark)
    assert (copy.job.is_done, copy.job.get_absolute_url()) == (True, copy.get_absolute_url())
    assert copy.dataset.marks.get().result == copy


def test_the_bin_hides_restores_and_purges_it(shortlist, project, owner):
    def is_shown():
        bundled = members_of(bundle_of(project, "full"))["tables/shortlists.jsonl"]
        return bool(bundled), "Choose the posts" in owner.get(reverse("jobs", args=[project.pk])).text

    assert (
        f"1 shortlist (“{shortlist}”)" in owner.get(reverse("bin_dataset", args=[shortlist.dataset_id])).text
    )
    delete, entry = shortlist.get_absolute_url() + "delete/", f"/bin/shortlist/{shortlist.pk}/"
    assert entry in owner.post(delete, follow=True).text
    assert is_shown() == (False, False)
    owner.post(entry)
    assert is_shown() == (True, True)

    owner.post(delete)
    owner.post(entry, {"purge": ""})
    assert [job.error for job in work_off()] == [""]
    assert not type(shortlist).objects.exists()
    assert not Job.objects.filter(kind="shortlist").exists()
    assert not default_storage.exists(shortlist.file)
