"""Work that was done on a post stays with what it was done on, when a later import completes the post."""

import json

import pytest
from django.urls import reverse

from analysis.stories.editing import create_story
from annotation.datasets.models import Dataset
from tests.building import import_rows
from tests.judging import Guest, make_study
from tests.labelling import Desk, new_round, results_url
from tests.live_judging import texts_on

CUT, WHOLE = "The bridge is clo…", "The bridge is closed"


@pytest.fixture
def dataset(project):
    return import_rows(project, [{"id": str(n), "text": CUT, "label": "A"} for n in (1, 2)])


def complete(dataset):
    rows = [{"id": "1", "text": WHOLE}, {"id": "3", "text": "Another", "label": "B"}]
    return import_rows(dataset.project, rows, Dataset.objects.get(pk=dataset.pk))


def test_a_round_shows_and_freezes_the_texts_that_it_drew(owner, dataset):
    round_ = new_round(owner, dataset, [owner], draw="all", coders_a_post=1)
    complete(dataset)
    desk = Desk(owner, round_)
    assert [card["post"]["text"] for card in desk.cards()] == [CUT]
    desk.label(["red"])
    owner.post(results_url("freeze", round_), {"name": "Coded", "rule": "adjudicated"})
    assert [(gold.name, gold.post_count) for gold in dataset.gold_sets.all()] == [
        ("Coded", 2),
        ("Imported labels, version 2", 3),
        ("Imported labels", 2),
    ]
    exported = owner.get(results_url("label_export", round_, shape="long", format="jsonl")).getvalue()
    assert json.loads(exported)["text"] == CUT


def test_a_studys_judges_all_read_the_same_text(dataset):
    study = make_study(dataset, [([0], [0])])
    assert complete(dataset).posts.get(source_id="1").text == WHOLE
    assert texts_on(Guest(study).page()) == [CUT]


def test_an_import_is_not_undone_while_a_story_holds_one_of_its_posts(owner, dataset):
    grown = complete(dataset)
    create_story(grown, grown.current.frame["key"], "All")
    address = reverse("upload_undo", args=[grown.pk, grown.uploads.latest("pk").pk])
    assert "work rests on it: stories" in owner.post(address, follow=True).text
    assert (Dataset.objects.get().version, grown.gold_sets.get().post_count) == (2, 3)
