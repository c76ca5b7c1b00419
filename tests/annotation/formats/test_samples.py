import shutil
from dataclasses import replace

import pytest

from annotation.formats import Report, keep_public, read_posts
from annotation.formats.post_frames import posts_frame
from annotation.formats.retweets import comparable
from tests.shared_data import shared
from topicsite.errors import InputError
from topicsite.tables.writing import write_file

# Posts, retweets, replies, quotes and embedded originals, where the samples' own list gives them.
EXPECTED = {
    "twitter-v1/stream-extended.jsonl": (25, 3, 4, 8, 4),
    "twitter-v1/rest-full-text-array.json": (3, 1, 1, 1, 2),
    "twitter-v1/sample-stream-deletes.jsonl": (15, 6, 1, 0, 6),
    "twitter-v2/page-brexit.jsonl": (100, 67, 10, 11, 55),
    "twitter-v2/flattened.jsonl": (43, 21, 11, 3, 28),
    "twitter-v2/stream-broken-line.jsonl": (7, 0, 3, 1, 4),
    "twitter-v2/quoted-edit.jsonl": (1, 0, 1, 1, 2),
    "twarc-csv/early-layout-2021.csv": (4, 0, 0, 1),
    "twarc-csv/generated-0.7.2-brexit.csv": (100, 67, 10, 11),
    "x-archive/tweets.js": (125, 5, 80),
    "x-archive/archive.zip": (125, 5, 80),
    "snscrape/rawcontent.jsonl": (89, 0, 7, 0, 0),
    "snscrape/content-2021.jsonl": (100, 0, 5, 3, 3),
    "zeeschuimer/x-2026.ndjson": (39, 0, 0, 2, 2),
    "zeeschuimer/derived-retweets-notes.ndjson": (9, 5, 0, 0, 6),
    "4cat/derived-x.ndjson": (15, 0, 0, 1, 1),
    "4cat/generated-x.csv": (39, 0, 0, 2),
    "dmi-tcat/early-export-no-id.csv": (9,),
    "rtweet/write_as_csv.csv": (177, 80, 16, 7),
    "rtweet/plain-ids.csv": (122, 90, 10, 12),
    "mastodon-api/account-statuses.json": (20, 0, 8, 0, 0),
    "mastodon-api/account-statuses-boost.json": (20, 1, 7, 0, 1),
    "mastodon-outbox/outbox.json": (66, 0, 37, 2),
    "bluesky/postviews.json": (89, 0, 11, 17),
    "bluesky/feed.json": (13, 0, 5, 3),
    "bluesky-jetstream/capture-2026-07.jsonl": (17, 0, 8, 0),
    "reddit/comments.ndjson": (27, 0, 27),
    "reddit/submissions.ndjson": (25, 0, 0),
}
TWO_BREXITS = ("twitter-v2/page-brexit.jsonl", "twarc-csv/generated-0.7.2-brexit.csv")


def sample(name):
    return shared(f"formats/{name}")


def without_extras(posts):
    return [replace(post, extra={}, position="") for post in posts]


@pytest.mark.parametrize(("name", "expected"), EXPECTED.items())
def test_each_sample_gives_its_counts(name, expected):
    report = Report()
    posts = list(read_posts(sample(name), report=report, context=True))
    counts = (report.posts, report.retweets, report.replies, report.quotes, len(posts) - report.posts)
    assert counts[: len(expected)] == expected
    assert len({post.id for post in posts}) == len(posts)
    assert all(post.created_at for post in posts[: report.posts])


@pytest.mark.parametrize("name", EXPECTED)
def test_each_sample_survives_being_kept_and_exported(name, tmp_path):
    posts = list(read_posts(sample(name)))
    kept = shutil.copyfile(sample(name), tmp_path / "upload")
    keep_public(kept)
    assert list(read_posts(kept)) == posts
    write_file(posts_frame(posts), tmp_path / "out.csv")
    again = list(read_posts(tmp_path / "out.csv"))
    assert [(p.id, p.text, p.created_at, p.reply_to) for p in again] == [
        (p.id, p.text, p.created_at, p.reply_to) for p in posts
    ]


def test_a_file_of_notices_says_that_it_has_no_posts():
    with pytest.raises(InputError, match=r"No posts.*notices.*: 3. Deletion notices: 1"):
        list(read_posts(sample("twitter-v1/notices-only.jsonl")))


def test_the_two_brexit_files_give_the_same_posts():
    page, table = (without_extras(read_posts(sample(name))) for name in TWO_BREXITS)
    assert page == table


def test_the_two_brexit_files_merge_without_a_clash():
    report = Report()
    list(read_posts([sample(name) for name in TWO_BREXITS], report=report))
    assert (report.posts, report.duplicates, report.rejected) == (100, 100, [])


def test_a_cut_copy_gives_way_to_the_long_post():
    report = Report()
    whole = {post.id: post.text for post in read_posts(sample("x-archive/archive.zip"))}
    cut = {post.id: post.text for post in read_posts(sample("x-archive/tweets.js"))}
    both = read_posts([sample("x-archive/tweets.js"), sample("x-archive/archive.zip")], report=report)
    assert sum(whole[key] != cut[key] for key in whole) >= 40
    assert {p.id: comparable(p.text) for p in both} == {key: comparable(text) for key, text in whole.items()}
    assert report.rejected == []


def test_4cats_table_merges_with_the_capture_it_came_from():
    report = Report()
    list(read_posts([sample("4cat/generated-x.csv"), sample("zeeschuimer/x-2026.ndjson")], report=report))
    assert (report.posts, report.rejected) == (39, [])
