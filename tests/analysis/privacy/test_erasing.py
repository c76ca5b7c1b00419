import json
import re
import shutil
from urllib.parse import urlencode

import pytest
from django.utils import timezone

from analysis.privacy.models import Erasure, Mark
from analysis.runs.scoring import scores_of
from annotation.datasets.models import Post
from annotation.labelling.models import Slot
from tests.building import import_file, work_off
from tests.labelling import miscounted
from tests.marked_project import (
    AUTHOR,
    POST_ID,
    THEIRS,
    holding,
    marked_file,
    pages_of,
    stored_files,
    stored_rows,
)
from topicsite import files
from topicsite.jobs.models import Job
from topicsite.operations.models import Backup
from topicsite.stored.registry import bins, registry
from topicsite.stored.shapes import Frame, walk


def erase(marked, **target):
    receipt = marked.owner.post(marked.dataset + "erase/", target).url
    assert [job.error for job in work_off() if not job.is_done] == []
    return marked.owner.get(receipt).text


def test_the_marked_project_has_one_of_everything(marked):
    empty = {
        each.model.__name__ for each in registry() if each.to_project and not each.rows(marked.data.project)
    }
    assert empty <= {"Tombstone", "Erasure", "Mark", "Bundle", "Shard"}


def test_the_declarations_describe_every_stored_value(marked):
    for entry in registry():
        for row in entry.rows(marked.data.project).values(*entry.shapes):
            for name, shape in entry.shapes.items():
                walk(row[name], shape, lambda content, leaf: leaf)
                if isinstance(shape, Frame) and row[name]:
                    assert dict(files.load_frame(row[name]).schema).items() <= dict(shape.schema).items(), (
                        name
                    )


def test_no_row_or_file_holds_anything_of_an_erased_author(marked, settings):
    marked.owner.post(marked.project + "bundles/", {"form": "full"})
    work_off()
    assert len(holding(THEIRS, stored_rows())) > 15
    assert len(holding(THEIRS, stored_files(settings.MEDIA_ROOT))) > 7
    erase(marked, author=f"@{AUTHOR.upper()}")
    assert holding(THEIRS, stored_rows()) == {}
    assert holding(THEIRS, stored_files(settings.MEDIA_ROOT)) == {}


def test_an_erasure_reaches_what_is_in_the_bin(marked, settings):
    for stored, kind in bins():
        if kind.address:
            stored.all().update(deleted_at=timezone.now())
    erase(marked, author=AUTHOR)
    assert holding(THEIRS, stored_rows() | stored_files(settings.MEDIA_ROOT)) == {}


def test_a_coders_progress_loses_the_erased_posts(marked):
    round_ = marked.data.rounds.get()
    erase(marked, post=round_.items.earliest("pk").post_id)
    assert miscounted(round_) == []
    assert round_.item_count < 30


def test_every_page_opens_afterwards_and_none_is_served_from_a_cache(marked):
    assert len(holding(THEIRS, pages_of(marked.owner, [marked.project]))) > 20
    erase(marked, author=AUTHOR)
    marked.report()
    assert (
        holding(THEIRS, pages_of(marked.owner, [marked.project, Erasure.objects.get().get_absolute_url()]))
        == {}
    )


def test_others_keep_their_posts_and_labels(marked):
    others = Post.objects.exclude(text__icontains="zq")
    before = (
        list(others.order_by("pk").values()),
        list(Slot.objects.filter(item__post__in=others).order_by("pk").values_list("pk", "answers")),
    )
    erase(marked, author=AUTHOR)
    others = Post.objects.filter(pk__in=[row["id"] for row in before[0]])
    assert (
        list(others.order_by("pk").values()),
        list(Slot.objects.filter(item__post__in=others).order_by("pk").values_list("pk", "answers")),
    ) == before
    assert list(Post.objects.filter(author="bystander_1").order_by("pk").values_list("text", flat=True)) == [
        "So true! [erased]",
        "@erased no way",
        "Look [erased]",
        "A page https://example.org/page",
    ]


def test_one_post_goes_with_its_retweets_and_its_authors_others_stay(marked, settings):
    theirs = Post.objects.filter(author=AUTHOR).count()
    text = Post.objects.get(source_id=f"{POST_ID}000").text
    assert "Erase this post?" in marked.owner.get(f"{marked.dataset}erase/?source_id={POST_ID}000").text
    erase(marked, source_id=f"{POST_ID}000")
    assert Post.objects.filter(author=AUTHOR).count() == theirs - 1
    assert not Post.objects.filter(author="bystander_1", text__startswith="RT @").exists()
    trace = re.compile(f"{POST_ID}000|{re.escape(text)}".encode())
    assert holding(trace, stored_rows() | stored_files(settings.MEDIA_ROOT)) == {}


def test_results_are_counted_again_and_marked(marked):
    erase(marked, author=AUTHOR)
    dataset = marked.data
    left = dataset.versions.latest("number").post_count
    gold, run = dataset.gold_sets.get(number=1), dataset.runs.earliest("pk")
    assert left == dataset.posts.count() == gold.post_count == sum(count for _, count in gold.classes)
    assert left == run.post_count == sum(topic.size for topic in run.topics.all())
    assert left == scores_of([run], gold)[run.pk].post_count == len(dataset.model_labels.earliest("pk").frame)
    firsts = {type(mark.result): mark.result for mark in Mark.objects.all()}
    assert {model.__name__ for model in firsts} == {
        "GoldSet", "Round", "Study", "Run", "Experiment", "Story", "Classifier", "ModelLabels"
    }  # fmt: skip
    for result in firsts.values():
        assert "Changed by an erasure" in marked.owner.get(result.get_absolute_url()).text, result
    assert "Changed by an erasure" not in marked.owner.get(marked.dataset + "runs/").text


def test_a_later_import_does_not_bring_them_back(marked, settings, django_capture_on_commit_callbacks):
    erase(marked, author=AUTHOR)
    count = marked.data.posts.count()
    with django_capture_on_commit_callbacks(execute=True):
        added = import_file(marked.data.project, marked_file(), "more.jsonl", marked.data)
        apart = import_file(marked.data.project, marked_file(), "apart.jsonl")
    assert (added.report["added"], apart.report["added"]) == (0, count)
    assert "kept out" in json.dumps(apart.report)
    assert holding(THEIRS, stored_rows() | stored_files(settings.MEDIA_ROOT)) == {}


def test_the_receipt_lists_backups_and_downloaded_bundles(marked):
    Backup.objects.create(place="/vault/monday.zip on host")
    marked.owner.post(marked.project + "bundles/", {"form": "pseudonymised"})
    marked.owner.get(
        re.search(r'href="([^"]+/download/)', marked.owner.finished(marked.project + "bundles/"))[1]
    )
    receipt = erase(marked, author=AUTHOR)
    assert "/vault/monday.zip on host" in receipt
    assert "downloaded replication bundle (pseudonymised)" in receipt


def test_a_retry_deletes_the_files_that_a_fault_left(marked, settings):
    receipt = marked.owner.post(marked.dataset + "erase/", {"author": AUTHOR}).url
    locked, remove = marked.data.current.posts_file.split("/")[-2], shutil.rmtree

    def remove_unless_locked(path):
        if path.name == locked:
            raise PermissionError(13, "It is in use")
        remove(path)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shutil, "rmtree", remove_unless_locked)
        work_off()
    assert [locked in name for name in holding(THEIRS, stored_files(settings.MEDIA_ROOT))] == [True]
    page = marked.owner.get(receipt).text
    assert "It is in use" in page
    assert "Erased on" not in page
    job = Job.objects.get(kind="erase")
    marked.owner.post(f"{marked.project}jobs/{job.pk}/retry/")
    work_off()
    assert holding(THEIRS, stored_files(settings.MEDIA_ROOT)) == {}
    assert Erasure.objects.get().counts[0][1] > 30


def test_every_page_opens_when_almost_nothing_is_left(marked):
    Post.objects.exclude(pk__in=Post.objects.filter(author__startswith="sample").values("pk")[:1]).update(
        author=AUTHOR
    )
    marked.owner.post(marked.dataset + "erase/", {"author": AUTHOR})
    work_off()
    assert Erasure.objects.get().job.is_done
    assert Post.objects.count() == 1
    assert len(pages_of(marked.owner, [marked.project, Erasure.objects.get().get_absolute_url()])) > 20


def counted(page):
    return [int(count.replace(",", "")) for count in re.findall(r'<td class="number">([\d,]+)', page)]


def confirmation(marked, **target):
    page = f"{marked.dataset}erase/?{urlencode(target)}"
    assert "Erase for good" not in marked.owner.get(page).text
    posts, look_up = Post.objects.count(), marked.owner.post(page, {**target, "count": ""}).url
    work_off()
    assert Post.objects.count() == posts
    return marked.owner.get(marked.owner.get(look_up).url).text


@pytest.mark.parametrize("target", [{"author": f"@{AUTHOR.upper()}"}, {"source_id": f"{POST_ID}000"}])
def test_the_confirmation_and_the_receipt_count_what_goes_and_what_changes(marked, target):
    asked, copies, deleted, changed = counted(confirmation(marked, **target))
    before = {post["id"]: post for post in Post.objects.values()}
    assert asked == (Post.objects.filter(author=AUTHOR).count() if "author" in target else 1)
    assert counted(erase(marked, **target))[:2] == [deleted, changed]
    assert asked + copies == deleted == len(before) - Post.objects.count() > asked
    assert changed == sum(post != before[post["id"]] for post in Post.objects.values()) > 0
    assert list(Erasure.objects.values_list("author", "post_key")) == [("", None)]


def test_the_confirmation_says_when_an_author_is_unknown(marked):
    assert "Check the spelling" in confirmation(marked, author="nobody_at_all")
