"""Erasure on a few posts at a time."""

import numpy as np
import pytest
from django.urls import reverse

from analysis.privacy.quotes import Quotes
from analysis.runs.launching import launch_run
from analysis.stories.editing import create_story
from annotation.datasets.models import Dataset, Post
from annotation.labelling.pseudonyms import coder_pseudonyms
from tests.building import import_file, import_rows, work_off
from topicsite import files
from topicsite.jobs import lifecycle, work
from topicsite.jobs.models import State
from topicsite.projects.membership import create_project

LONG = "The night bus left early again and nobody at the depot would say why it keeps happening"


def erase(client, dataset, **target):
    assert client.post(reverse("erase", args=[dataset.pk]), target).status_code == 302
    assert [job.error for job in work_off() if not job.is_done] == []


def texts(dataset):
    return Dataset.objects.get(pk=dataset.pk).current.frame["text"].to_list()


def rows(*posts):
    return [{"id": str(id), "author": author, "text": text} for id, author, text in posts]


def test_the_same_post_goes_from_the_projects_other_datasets_but_not_another_with_its_number(project, owner):
    first = import_rows(project, rows((1, "ann", LONG), (2, "bo", "Rain")))
    second = import_rows(project, rows((1, "ann", "Snow"), (9, "ann", LONG), (3, "di", LONG)))
    erase(owner, first, source_id="1")
    assert (texts(first), texts(second)) == (["Rain"], ["Snow", "[erased]"])


@pytest.mark.parametrize("author", ["news", "2024"])
def test_a_handle_that_is_also_a_word_or_a_number_goes_only_where_it_is_a_handle(project, owner, author):
    plain = f"The {author} is at https://example.org/{author}/today"
    dataset = import_rows(project, rows((1, author, LONG), (2, "bo", f"@{author} {plain}")))
    erase(owner, dataset, author=author)
    assert texts(dataset) == [f"@erased {plain}"]


def test_another_project_is_left_alone(project, owner):
    posts = rows((1, "ann", LONG), (2, "bo", "Rain"))
    elsewhere = import_rows(create_project(owner.user, "Other"), posts)
    erase(owner, import_rows(project, posts), author="ann")
    assert texts(elsewhere) == texts(import_rows(elsewhere.project, posts)) == [LONG, "Rain"]


def test_erasing_a_retweet_leaves_its_original_and_the_other_retweets(project, owner):
    dataset = import_rows(
        project, rows((1, "ann", LONG), (2, "bo", f"RT @ann: {LONG}"), (3, "cy", f"RT @ann: {LONG}"))
    )
    erase(owner, dataset, author="bo")
    assert list(dataset.posts.order_by("pk").values_list("author", flat=True)) == ["ann", "cy"]


def test_replies_that_differ_only_in_their_addressee_are_different_posts(project, owner):
    dataset = import_rows(
        project, rows((1, "ann", "@bo thank you so much"), (2, "ann", "@cy thank you so much"))
    )
    erase(owner, dataset, source_id="1")
    assert texts(dataset) == ["@cy thank you so much"]


def test_a_retweet_that_comes_later_is_kept_out_even_if_cut_short(project, owner):
    dataset = import_rows(project, rows((1, "ann", LONG), (2, "bo", "Rain")))
    erase(owner, dataset, source_id="1")
    later = rows((1, "ann", "Edited"), (3, "cy", f"RT @Ann: {LONG[:70]}…"), (4, "ann", "New"))
    assert texts(import_rows(project, later, dataset)) == ["Rain", "New"]


def test_every_version_loses_it_even_one_that_is_left_empty(project, owner):
    dataset = import_rows(project, rows((1, "ann", LONG)))
    import_rows(project, rows((2, "bo", "Rain"), (3, "cy", f"RT @ann: {LONG[:30]}…")), dataset)
    erase(owner, dataset, source_id="1")
    assert [len(version.frame) for version in dataset.versions.order_by("number")] == [0, 1]


def test_a_dataset_with_no_post_left_is_deleted(project, owner, settings):
    erase(owner, import_rows(project, rows((1, "ann", LONG), (2, "ann", "Rain"))), author="ann")
    assert not project.datasets.exists()
    assert [path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()] == []
    assert "has been erased" in import_file(project, b"author,text\nann,Back again\n").job.error


def test_an_embedded_original_goes_with_its_author(project, owner):
    dataset = import_rows(project, rows((1, "bo", "Rain")))
    dataset.posts.create(version=1, source_id="7", author="ann", text=LONG, is_context=True)
    erase(owner, dataset, author="ann")
    assert [post.text for post in Post.objects.all()] == ["Rain"]


def test_a_running_job_cannot_commit_what_it_read_before(dataset, owner):
    run = launch_run(dataset.current, owner.user, "nmf", {"k": 3})
    before = lifecycle.claim("runs", "slow")
    owner.post(reverse("erase", args=[dataset.pk]), {"post": dataset.posts.first().pk})
    work.attempt(lifecycle.claim("imports", "quick"))
    work.attempt(before)
    run.refresh_from_db()
    assert (run.job.state, run.file) == (State.QUEUED, "")


def test_looking_erases_nothing(dataset, owner):
    page = owner.get(reverse("erase", args=[dataset.pk]), {"author": dataset.posts.first().author})
    assert "Count what would go" in page.text
    assert not dataset.project.erasures.exists()


def test_a_file_that_no_row_names_any_more_goes_and_a_gold_sets_number_stays(project, owner):
    dataset = import_rows(project, [{"text": "ferry 17 sank"}, {"text": "buses are late"}])
    stale = files.save_arrays(f"{dataset.folder}/model-labels/1", {"shares": np.ones(2)})
    story = create_story(dataset, dataset.current.frame["key"], "“ferry” in gold 1")
    owner.post(reverse("erase", args=[dataset.pk]), {"post": dataset.posts.get(text__contains="ferry").pk})
    work_off()
    assert not files.local_path(stale).exists()
    assert dataset.stories.get(pk=story.pk).origin == "“[erased]” in gold 1"


@pytest.mark.parametrize("target", [{"author": "@"}, {"post": "x"}, {"post": 10**30}, {"source_id": "none"}])
def test_a_target_that_names_nothing_is_refused(dataset, owner, target):
    assert "errorlist" in owner.post(reverse("erase", args=[dataset.pk]), target).text
    assert not dataset.project.erasures.exists()


def test_a_post_of_another_dataset_cannot_be_named(project, dataset, owner):
    other = import_rows(project, rows((1, "ann", LONG)))
    assert (
        "no such post" in owner.post(reverse("erase", args=[dataset.pk]), {"post": other.posts.get().pk}).text
    )


@pytest.mark.parametrize(
    ("post", "written", "left"),
    [
        (LONG, "See “NOBODY at the dépôt would say”.", "See “…”."),
        (LONG, "The night bus left", "The night bus left"),
        ("@ann @bo utterly dreadful service https://t.co/x", "Say: utterly dreadful service!", "Say: …!"),
        ("so true", "That is so true", "That is so true"),
        ("rock &amp; roll is here to stay", "rock & roll is here to stay", "…"),
        ("今日は電車がとても遅れています", "例：電車がとても遅れ", "例：…"),
    ],
)
def test_a_quotation_is_five_words_or_a_whole_post(post, written, left):
    assert Quotes([post]).cut(written, "…") == left


def test_a_newcomer_changes_nobodys_pseudonym(project):
    first = project.coders.create(name="zoe")
    before = coder_pseudonyms(project)
    later = project.coders.create(name="abe")
    assert (
        coder_pseudonyms(project)
        == before | {later.pk: "Coder 2"}
        == {first.pk: "Coder 1", later.pk: "Coder 2"}
    )
