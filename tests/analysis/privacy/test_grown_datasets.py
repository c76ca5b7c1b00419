"""Erasures and bundles of a dataset with several versions, kept columns and a table about authors."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from analysis.privacy.erasing import start_erasure
from annotation.datasets.columns import column, columns_of
from annotation.datasets.models import Dataset
from annotation.datasets.selection import Selection
from tests.building import import_file, work_off
from tests.marked_project import bundle_of, holding, members_of, stored_files, stored_rows

FIRST = b"""id,author,text,town,edited_at
1,zqana_1,zqold words that were edited away before long,Zqtown,
2,ben_2,Thanks @zqana_1 for the tip,Hull,
3,cy_3,The bridge is clo\xe2\x80\xa6,York,
"""
SECOND = b"""id,author,text,side,edited_at
1,zqana_1,zqnew words that stand in their place,Left,2024-03-02T10:00:00Z
2,ben_2,Thanks for the tip,Right,2024-03-02T10:00:00Z
3,cy_3,The bridge is closed,Left,
4,di_4,Hello @zqana_1,Right,
"""
PEOPLE = b"account,party,town\nzqana_1,Zqparty,Zqtown\nben_2,Green,Leeds\n"
# Spelt out, since a random token or a packed file often holds "zq".
MARKED = rb"(?i)zq(?:ana|old|new|town|party)"


@pytest.fixture
def grown(owner, project):
    dataset = import_file(project, FIRST).dataset
    import_file(project, SECOND, dataset=dataset)
    sent = {"join": "", "file": SimpleUploadedFile("people.csv", PEOPLE)}
    owner.post(reverse("columns", args=[dataset.pk]), sent)
    return Dataset.objects.get(pk=dataset.pk)


def texts(dataset):
    return [version.frame["text"].to_list() for version in dataset.versions.order_by("number")]


def test_an_erasure_reaches_every_version_and_the_table_about_authors(owner, project, grown, settings):
    start_erasure(project, owner.user, author="zqana_1")
    assert [job.error for job in work_off()] == [""]
    assert holding(re.compile(MARKED), stored_rows() | stored_files(settings.MEDIA_ROOT)) == {}
    assert texts(grown) == [
        ["Thanks @erased for the tip", "The bridge is clo…"],
        ["Thanks for the tip", "The bridge is closed", "Hello @erased"],
    ]
    version = Dataset.objects.get().current
    assert Selection(version, {"q": "closed"}).posts["id"].to_list() == ["3"]
    assert column(version, "party").to_list() == ["Green", None, None]
    sent = {"join": "", "file": SimpleUploadedFile("people.csv", PEOPLE)}
    owner.post(reverse("columns", args=[grown.pk]), sent)
    assert [author.name for author in grown.authors.all()] == ["ben_2"]


def through_a_bundle(owner, project, form):
    bundle = bundle_of(project, form)
    owner.post("/bundles/import/", {"file": SimpleUploadedFile("b.zip", bundle)})
    assert [job.error for job in work_off()] == [""]
    return members_of(bundle), Dataset.objects.latest("pk")


def test_a_full_bundle_keeps_each_version_and_the_columns_with_their_types(owner, project, grown):
    owner.post(reverse("columns", args=[grown.pk]), {"type_side": "text"})
    _, copy = through_a_bundle(owner, project, "full")
    assert texts(copy) == texts(grown)
    assert columns_of(copy.current) == columns_of(Dataset.objects.get(pk=grown.pk).current)
    assert column(copy.current, "author_town").to_list() == ["Zqtown", "Leeds", None, None]


def test_a_pseudonymised_bundle_has_only_the_chosen_columns(owner, project, grown):
    chosen = {
        f"{field}_{name}": value
        for name in ("side", "author_town")
        for field, value in (("type", "category"), ("keep", "on"))
    }
    owner.post(reverse("columns", args=[grown.pk]), chosen)
    members, copy = through_a_bundle(owner, project, "pseudonymised")
    assert holding(re.compile(rb"zqana|ben_2|Hull|York|party|Green"), members) == {}
    assert {name: column(copy.current, name).to_list() for name in columns_of(copy.current)} == {
        "side": ["Left", "Right", "Left", "Right"],
        "town": ["Zqtown", "Leeds", None, None],
    }
    members = members_of(bundle_of(project, "ids-only"))
    assert holding(re.compile(MARKED + rb"|Leeds|Left\"|town|bridge"), members) == {}
