"""What exclusions do to runs, classifiers, shares, erasures and bundles."""

import io
import re

import numpy as np
import polars as pl
import pytest
from django.urls import reverse

from analysis.bundle.rerunning import MATCH, rerun
from analysis.privacy.erasing import start_erasure
from analysis.runs.topics import Topics
from analysis.supervised.shares import share_report
from annotation.datasets.exclusions import Excluded
from annotation.datasets.sample import sample_rows
from annotation.datasets.selection import Selection
from annotation.gold.comparing import class_table
from tests.analysis.report.reading import Downloaded
from tests.analysis.runs.launched import finished_run
from tests.annotation.datasets.test_cleaning import exclude
from tests.annotation.datasets.test_columns import fresh
from tests.building import import_rows, work_off
from tests.classifying import apply, coded_sample, train
from tests.labelling import new_round
from tests.marked_project import bundle_of, holding, members_of, stored_files, stored_rows
from topicsite.projects.models import Project


def downloaded(client, url):
    return pl.read_ndjson(io.BytesIO(client.get(url).getvalue()))


def lift(client, exclusion):
    client.post(exclusion.get_absolute_url(), {"action": "lift"})


def test_runs_and_classifiers_keep_their_posts_and_count_only_those_left(owner, project):
    dataset = import_rows(project, sample_rows(per_theme=12))
    transport = exclude(owner, dataset, q="label:transport")
    kept = Selection(dataset.current).count
    run, classifier = finished_run(owner, dataset, method="nmf", k=3), train(owner, dataset, split="random")
    assert run.post_count == len(classifier.levels.get().frame) == kept < dataset.current.post_count

    junk = Topics(run).get(0).size
    url = reverse("run_exclude", args=[dataset.pk, run.pk], query={"topic": 0})
    assert url in owner.get(run.topic_url(0)).text
    assert owner.post(url, {"reason": "Junk"}).url == run.get_absolute_url()
    lift(owner, transport)
    topics = Topics(run)
    assert (topics.sizes[0], topics.excluded_count, run.selection.count) == (0, junk, kept)
    assert [topic.number for topic in topics.shown] == [1, 2]
    table = downloaded(owner, run.posts_url(format="jsonl"))
    assert (len(table), 0 in table["topic"]) == (kept - junk, False)
    assert f"{junk} excluded posts are left out" in owner.get(run.get_absolute_url()).text
    assert [outcome.verdict for outcome in rerun(project)] == [MATCH, MATCH]


def test_a_sample_stands_for_what_is_left_and_not_for_what_came_back(owner, project, dataset):
    applied = apply(owner, train(owner, import_rows(project, sample_rows(per_theme=6, seed=1))), dataset)
    replies = exclude(owner, dataset, kind="reply")
    gold = coded_sample(owner, dataset, size=150)
    exclude(owner, dataset, q="label:transport")
    left = Selection(dataset.current).posts
    truth = dict(left["label"].value_counts(normalize=True).rows())
    report = share_report(applied, gold)
    true, found = np.array([truth.get(label, 0) for label in report.labels]), report.overall.corrected
    assert (report.overall.size, report.unsampled) == (len(left), 0)
    assert ((found.low <= true + 1e-9) & (true <= found.high)).sum() >= len(true) - 1
    assert found.share[report.labels.index("transport")] == 0
    assert class_table(gold).data.filter(Label="transport")["Posts", "Estimated share"].row(0) == (0, 0)

    lift(owner, replies)
    again = share_report(applied, gold)
    assert np.array_equal(again.overall.corrected.share, found.share)
    assert again.unsampled == Selection(dataset.current).count - len(left) > 0
    assert "no chance to be drawn" in owner.get(applied.get_absolute_url()).text


@pytest.fixture
def cleaned(owner, project):
    texts = {"zqa": "zqword on the zqferry", "ben_2": "hello there", "cy_3": "a bridge", "di_4": "the end"}
    rows = [{"id": name, "author": name, "text": text, "town": name + "ton"} for name, text in texts.items()]
    dataset = import_rows(project, [row | {"id": str(place)} for place, row in enumerate(rows)])
    for query in (
        {"authors": "zqa"},
        {"q": "zqword OR hello"},
        {"q": "author:zqa OR from:ben_2"},
        {"q": "town:cy*"},
    ):
        exclude(owner, dataset, "Said @zqa", **query)
    return dataset


def test_an_erasure_leaves_no_name_or_phrase_in_an_exclusion_and_the_rest_hold(owner, cleaned, settings):
    start_erasure(cleaned.project, owner.user, author="zqa")
    assert [job.error for job in work_off()] == [""]
    marks = re.compile(rb"zq(?:word|ferry|aton)|[@:]zqa\b")
    assert holding(marks, stored_rows() | stored_files(settings.MEDIA_ROOT)) == {}
    assert [each.is_rule for each in cleaned.exclusions.all()] == [False, False, False, True]
    assert Selection(fresh(cleaned)).posts["author"].to_list() == ["di_4"]
    for url in (
        reverse("clean", args=[cleaned.pk]),
        *(each.get_absolute_url() for each in cleaned.exclusions.all()),
    ):
        assert owner.get(url).status_code == 200


@pytest.mark.parametrize("form", ["full", "pseudonymised", "ids-only"])
def test_every_bundle_keeps_the_exclusions_and_only_a_full_one_their_rules(owner, coder, cleaned, form):
    new_round(owner, cleaned, [coder], draw="all", coders_a_post=1, q="town:di* OR town:cy*")
    bundle = bundle_of(cleaned.project, form)
    assert bool(holding(re.compile(rb"[@:]zqa\b|ben_2"), members_of(bundle))) == (form == "full")
    assert len(members_of(bundle)["tables/post_lists.jsonl"].splitlines()) == 5
    if form == "ids-only":  # It cannot be imported.
        return
    file = io.BytesIO(bundle)
    file.name = "bundle.zip"
    owner.post(reverse("bundle_import"), {"file": file})
    assert [job.error for job in work_off()] == [""]
    dataset = Project.objects.latest("pk").datasets.get()
    assert Excluded.today(dataset.current).mask.tolist() == [True, True, True, False]
    drawn_from = dataset.rounds.get().selection
    assert (drawn_from.posts["text"].to_list(), drawn_from.excluded_count) == (["the end"], 1)
    assert {each.is_rule for each in dataset.exclusions.all()} == {form == "full"}
    assert "What was left out, and why" in Downloaded(owner, dataset).words
