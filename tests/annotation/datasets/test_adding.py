"""Files that are added to a dataset, one after another."""

import csv
import io
import random
from datetime import UTC, datetime, timedelta

import pytest
from django.core.files import File
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from annotation.datasets import snapshot, storing, uploading, versioning
from annotation.datasets.browsing import posts_by_key
from annotation.datasets.models import Dataset, Post
from annotation.datasets.selection import Selection
from annotation.formats import ReadOptions
from tests.building import import_file, import_rows, work_off

WORDS = [
    "river",
    "flood",
    "bridge",
    "closed",
    "school",
    "vote",
    "mayor",
    "storm",
    "power",
    "market",
    "train",
    "late",
    "#help",
    "@ana",
]
START = datetime(2024, 3, 1, 8, tzinfo=UTC)
FIRST_ID = 1763474000000000000


def table(rows):
    names = list(dict.fromkeys(name for row in rows for name in row))
    written = io.StringIO()
    writer = csv.DictWriter(written, names)
    writer.writeheader()
    writer.writerows(rows)
    return written.getvalue().encode()


def imported(project, *uploads):
    """A dataset from these uploads, each a list of tables."""
    owner, dataset = project.memberships.get().user, None
    for tables in uploads:
        sent = [File(io.BytesIO(table(rows)), f"part{number}.csv") for number, rows in enumerate(tables)]
        upload = uploading.receive(project, owner, sent, dataset)
        uploading.start_import(upload, "Posts", ReadOptions())
        (job,) = work_off()
        assert job.is_done, job.error
        dataset = Dataset.objects.get(uploads=upload)
    return dataset


def some_posts(chance, count, first=0):
    """With threads, retweets that carry no link, and texts that several people wrote."""
    posts = []
    for number in range(first, first + count):
        post = {
            "id": str(FIRST_ID + 7919 * 1009 * number + 1),
            "created_at": (START + timedelta(seconds=97 * number + 1)).isoformat(),
            "author": f"user{chance.randrange(9)}",
            "text": " ".join(chance.sample(WORDS, 7)) + f" n{number} and that is all",
            "reply_to": "",
            "label": chance.choice("AB"),
            "likes": str(chance.randrange(50)),
        }
        other, kind = chance.choice(posts or [post]), chance.random()
        if posts and kind < 0.25:
            post["reply_to"] = other["id"]
        elif posts and kind < 0.45 and not other["text"].startswith("RT"):
            post["text"] = f"RT @{other['author']}: {other['text']}"
        elif posts and kind < 0.55:
            post["text"] = other["text"]
        posts.append(post)
    return posts


def without(*names):
    return lambda post: {name: value for name, value in post.items() if name not in names}


def rounded(spell):
    return lambda post: post | {name: post[name] and spell(post[name]) for name in ("id", "reply_to")}


SPOILT = {
    "whole": lambda post: post,
    "plain": without("reply_to", "likes"),
    "no authors": without("author", "label"),
    "no ids": without("id", "reply_to"),
    "zeros": rounded(lambda written: written[:15] + "0000"),
    "exponents": rounded(lambda written: f"{int(written):.5E}"),
    "minutes": lambda post: without("id", "reply_to")(post) | {"created_at": post["created_at"][:16] + "Z"},
    "cut": lambda post: post | {"text": post["text"][:-8] + "…"},
}


def contents(dataset):
    """Every post in full. Links go by what they lead to, since made and marked ids depend on the order.

    Where an author posted one text twice, a retweet with no id may lead to either.
    """
    version = dataset.current
    posts = dict(storing.as_records(dataset.posts.filter(pk__in=version.frame["key"].to_list())))
    assert version.frame["id", "text", "reply_to", "retweet_of"].rows() == [
        (posts[key].id, posts[key].text, posts[key].reply_to, posts[key].retweet_of)
        for key in version.frame["key"]
    ]
    names = {post.id: f"{post.created_at} {post.text}" for post in posts.values()}
    writings = {post.id: f"{post.author} {post.text}" for post in posts.values()}
    return sorted(
        (
            (str(post.created_at), post.text, post.author, post.label, post.language),
            post.id if len(post.id) == len(str(FIRST_ID)) else "",
            (names.get(post.reply_to, post.reply_to), writings.get(post.retweet_of, post.retweet_of)),
            (post.mentions, post.hashtags, sorted(post.extra.items())),
        )
        for post in posts.values()
    )


def the_same_every_way(project, one, other):
    ways = [[[one, other]], [[other, one]], [[one], [other]], [[other], [one]]]
    together, *others = (imported(project, *way) for way in ways)
    for dataset in others:
        assert contents(dataset) == contents(together)
        assert set(dataset.current.extra_columns) == set(together.current.extra_columns)
    return others[-1]


@pytest.mark.parametrize("seed", range(len(SPOILT)))
def test_adding_a_file_gives_what_uploading_both_gives_in_either_order(project, seed):
    chance, ways = random.Random(seed), list(SPOILT.values())
    posts = some_posts(chance, 60)
    parts = [chance.sample(posts, 40) for _ in range(2)]
    spoil = ways[seed % len(ways)], chance.choice(ways[:3])
    one, other = ([*map(way, part)] for way, part in zip(spoil, parts, strict=True))
    dataset = the_same_every_way(project, one, other)
    assert dataset.current.post_count == len({post["id"] for part in parts for post in part})


def numbered(posts):
    numbers = {post["id"]: str(number) for number, post in enumerate(posts, 1)}
    return [
        post | {"id": numbers[post["id"]], "reply_to": numbers.get(post["reply_to"], "")} for post in posts
    ]


def test_other_posts_under_the_same_ids_are_kept_with_their_own_threads(project):
    chance = random.Random(0)
    weeks = some_posts(chance, 100), some_posts(chance, 150, first=100)
    dataset = the_same_every_way(project, *map(numbered, weeks))
    assert dataset.current.post_count == 250
    whole = imported(project, [weeks[0] + weeks[1]])
    assert [post[2] for post in contents(dataset)] == [post[2] for post in contents(whole)]
    for week in weeks:
        assert import_file(project, table(numbered(week)), dataset=dataset).report["skipped"] == len(week)
    assert Dataset.objects.get(pk=dataset.pk).version == 2


def test_the_same_posts_numbered_anew_are_not_added_again(project):
    posts = [post | {"reply_to": ""} for post in some_posts(random.Random(1), 30)]
    assert the_same_every_way(project, numbered(posts[:20]), numbered(posts[5:])).current.post_count == 30


def test_identical_rows_with_no_ids_are_matched_one_to_one(project):
    with_ids = [{"id": str(number), "text": "Same here"} for number in (1, 2)]
    assert the_same_every_way(project, with_ids, [{"text": "Same here"}] * 3).current.post_count == 3


def tweet(number, text, **more):
    user = {"screen_name": "ana"}
    return {
        "id_str": str(FIRST_ID + number),
        "text": text,
        "user": user,
        "created_at": "Fri Mar 01 08:00:00 +0000 2024",
        **more,
    }


def texts(dataset):
    return sorted(Dataset.objects.get(pk=dataset.pk).current.frame["text"])


def test_a_deletion_removes_its_post_whichever_file_comes_first(project):
    posts = [tweet(1, "Regretted"), tweet(2, "Meant")]
    later = [tweet(3, "Later"), {"delete": {"status": {"id_str": str(FIRST_ID + 1)}}}]
    one = import_rows(project, later, import_rows(project, posts))
    other = import_rows(project, posts, import_rows(project, later))
    assert texts(one) == texts(other) == texts(import_rows(project, posts, one)) == ["Later", "Meant"]
    assert one.versions.get(number=1).post_count == 2
    assert Selection(one.current, {"q": "regretted"}).count == 0


def test_an_edit_under_a_new_id_replaces_the_post_whichever_file_comes_first(project):
    old, new, reply = (str(FIRST_ID + number) for number in range(1, 4))
    first = [
        {"id": old, "text": "Teh bridge", "edit_history_tweet_ids": [old]},
        {
            "id": reply,
            "text": "Which?",
            "edit_history_tweet_ids": [reply],
            "referenced_tweets": [{"type": "replied_to", "id": old}],
        },
    ]
    second = [{"id": new, "text": "The bridge", "edit_history_tweet_ids": [old, new]}]
    for one, other in ((first, second), (second, first)):
        dataset = import_rows(project, [{"data": other}], import_rows(project, [{"data": one}]))
        assert sorted(dataset.current.frame["id", "reply_to"].rows()) == [(new, ""), (reply, new)]


@pytest.fixture
def grown(project):
    """Its second version completes a post, gives one its lost id, and adds two."""
    time = START.isoformat()
    plain = [
        {"text": "The bridge is clo…", "created_at": time, "label": "A"},
        {"text": "Unchanged", "label": "B"},
    ]
    fuller = [
        {
            "id": "7",
            "text": "The bridge is closed #flood",
            "created_at": time,
            "author": "ana",
            "place": "Bridge",
        },
        {
            "id": "8",
            "text": "Which bridge?",
            "created_at": "2024-02-01T00:00:01Z",
            "reply_to": "7",
            "label": "B",
        },
        {"id": "9", "text": "RT @ana: The bridge is closed #flood", "author": "ben"},
    ]
    return imported(project, [plain], [fuller])


def test_a_fuller_copy_completes_a_post_and_the_earlier_version_stays_as_it_was(owner, grown):
    first, second = grown.versions.order_by("number")
    key = first.frame["key"][0]
    assert [posts_by_key(each, [key])[0].text for each in (first, second)] == [
        "The bridge is clo…",
        "The bridge is closed #flood",
    ]
    found = {
        search: [Selection(each, {"q": search}).posts["id"].to_list() for each in (first, second)]
        for search in ("clo", '"bridge is closed"', "from:ana", "which")
    }
    assert found == {
        "clo": [[first.frame["id"][0]], []],
        '"bridge is closed"': [[], ["7", "9"]],
        "from:ana": [[], ["7"]],
        "which": [[], ["8"]],
    }
    assert second.frame.filter(key=key).select("id", "label").row(0) == ("7", "A")


def test_versions_are_the_same_when_they_are_made_again_from_the_rows(grown):
    versions = list(grown.versions.order_by("number"))
    frames = [version.frame for version in versions]
    stored = []
    for rows, key, numbers in (
        (grown.posts, "id", ("version", "removed_in")),
        (grown.earlier_copies, "post_id", ("replaced_in",)),
    ):
        values = list(rows.values())
        columns = {name: [row[name] for row in values] for name in (*storing.COLUMNS, key, *numbers)}
        columns["created_at"] = [time and storing.utc(time) for time in columns["created_at"]]
        stored.append(snapshot.of_columns(columns, columns[key], *numbers))
    versioning.store_from_rows(versions, *stored)
    type(versions[0]).objects.bulk_update(versions, versioning.STORED_FIELDS)
    assert [each.frame.rows() for each in grown.versions.order_by("number")] == [
        each.rows() for each in frames
    ]


def test_a_retweet_has_a_thread_when_its_original_came_in_another_import(owner, project):
    original = [{"id": "1", "author": "a", "text": "the river is rising fast tonight"}]
    retweet = [{"id": "2", "author": "b", "text": "RT @a: the river is rising fast tonight"}]
    for one, other in ((original, retweet), (retweet, original)):
        post = import_rows(project, other, import_rows(project, one)).posts.get(source_id="2")
        assert post.retweet_of == "1"
        assert [each.source_id for each in owner.get(post.get_absolute_url()).context["above"]] == ["1"]


def preview_of(client, dataset, content):
    sent = {"file": SimpleUploadedFile("more.csv", content)}
    return client.post(reverse("upload_more", args=[dataset.pk]), sent).url


def test_the_preview_counts_new_known_and_conflicting_posts_as_the_import_does(owner, project):
    dataset = import_rows(project, [{"id": str(n), "text": f"Post {n}", "label": "A"} for n in range(4)])
    more = (
        b"id,text,label,author\n0,Post 0,A,\n1,Post 1,,ana\n2,Post 2,B,\n3,Something else,A,\n4,Post 4,A,\n"
    )
    url = preview_of(owner, dataset, more)
    counts = owner.get(url).context["forecast"].counts
    assert (counts.new, counts.reused, counts.known, counts.completed, counts.in_conflict) == (2, 1, 2, 1, 1)
    assert dataset.posts.count() == 4
    owner.post(url, {"start": ""})
    work_off()
    report = owner.get(url).context["upload"].report
    assert [report[name] for name in ("added", "skipped", "completed", "in_conflict")] == [2, 2, 1, 1]
    assert "id 2 with a different label" in report["first_rejected"][0][2]
    assert dataset.posts.get(source_id="2").label == "A"


def test_the_next_import_starts_from_the_last_ones_choices(owner, project):
    def lines(text, encoding):
        return f"text,body,created_at\nwrong,{text},01/02/2024 10:00\n".encode(encoding)

    sent = {"file": SimpleUploadedFile("one.csv", lines("Żółw idzie", "cp1250"))}
    chosen = {"column_text": "body", "day_first": "day", "timezone": "Europe/Athens", "encoding": "cp1250"}
    owner.post(
        owner.post(reverse("upload_new", args=[project.pk]), sent).url, {"name": "M", "start": "", **chosen}
    )
    work_off()
    for encoding in ("cp1250", "utf-8"):
        found = owner.get(preview_of(owner, project.datasets.get(), lines("Łódź śpi", encoding))).context[
            "preview"
        ]
        assert [(post.text, post.created_at) for post in found.posts] == [
            ("Łódź śpi", START.replace(month=2))
        ]
        assert not found.questions


def undo(client, dataset):
    upload = dataset.uploads.filter(job__kind="import").latest("pk")
    page = client.post(reverse("upload_undo", args=[dataset.pk, upload.pk]), follow=True)
    work_off()
    dataset.refresh_from_db()
    return page.text


def test_the_last_import_can_be_undone(owner, project, grown):
    first = grown.versions.get(number=1)
    assert "was undone" in undo(owner, grown)
    assert (grown.version, grown.earlier_copies.count()) == (1, 0)
    assert sorted(grown.posts.values_list("pk", "source_id", "text", "author", "extra")) == sorted(
        (*row, "") for row in first.frame["key", "id", "text", "author"].rows()
    )
    assert grown.gold_sets.get().frame.rows() == first.frame["key", "label"].rows()
    assert "not its first" in undo(owner, grown)
    assert texts(import_rows(project, [{"id": "7", "text": "Again"}], grown))[0] == "Again"


def test_an_import_that_work_rests_on_is_not_undone(owner, grown):
    owner.post(reverse("run_new", args=[grown.pk]), {"method": "kmeans", "k": 2, "encoder": "tfidf"})
    run = grown.runs.model.objects.filter(dataset=grown).first()
    assert run
    assert "work rests on it: runs" in undo(owner, grown)
    assert (grown.version, grown.gold_sets.get().post_count) == (2, 3)


def test_a_failed_import_leaves_the_posts_that_it_was_completing_as_they_were(project, monkeypatch):
    dataset = import_rows(project, [{"id": "1", "text": "Hello"}])
    monkeypatch.setattr(versioning, "build_index", lambda posts: 1 / 0)
    assert import_file(project, b"id,text,author\n1,Hello,ana\n2,Bye,ben\n", dataset=dataset).job.has_stopped
    assert list(Post.objects.values_list("source_id", "author")) == [("1", "")]


def test_small_imports_store_little_and_keep_one_gold_set(
    project, settings, django_capture_on_commit_callbacks
):
    def stored_bytes():
        return sum(path.stat().st_size for path in settings.MEDIA_ROOT.rglob("*.arrow"))

    posts = some_posts(random.Random(2), 3030)
    dataset = imported(project, [posts[:3000]])
    first = stored_bytes()
    with django_capture_on_commit_callbacks(execute=True):
        for start in range(3000, 3030, 10):
            import_file(project, table(posts[start : start + 10]), dataset=dataset)
    assert stored_bytes() - first < first / 20
    assert [(gold.name, gold.post_count) for gold in dataset.gold_sets.all()] == [("Imported labels", 3030)]
