"""Edits give the latest text and deletions remove the post, in whatever order the records come."""

import json
from datetime import UTC, datetime
from itertools import permutations

import pytest

from annotation.datasets.tombstones import Tombstones
from annotation.text.pseudonyms import Pseudonymiser
from tests.annotation.formats.test_platforms import status, tweet, view
from topicsite.errors import InputError


def version(number, text, history, **more):
    return {"id": str(number), "text": text, "edit_history_tweet_ids": list(map(str, history)), **more}


def comment(key, body, **more):
    return {"id": key, "body": body, "parent_id": "t3_a", "created_utc": 1.6e9, "author": "ana", **more}


def test_a_reply_to_any_version_reaches_the_latest(read):
    reply = version(9, "reply", [9], referenced_tweets=[{"type": "replied_to", "id": "1"}])
    for records in permutations([version(1, "one", [1]), version(3, "three", [1, 2, 3]), reply]):
        posts, report = read(list(records))
        assert {post.id: post.reply_to for post in posts} == {"3": "", "9": "3"}
        assert list(report.tallies.values()) == [1]


def test_an_archives_versions_are_one_post(read):
    history = {"editTweetIds": ["1", "2"]}
    records = [
        {"tweet": tweet(2, "new", edit_info={"edit": {"editControlInitial": history}})},
        {"tweet": tweet(1, "old", edit_info={"initial": history})},
    ]
    assert [post.text for post in read(records)[0]] == ["new"]


def test_the_copy_that_was_edited_last_wins_and_brings_its_own_tags(read):
    copies = [
        status(1, "#first", tags=[{"name": "first"}]),
        status(1, "second", edited_at="2024-01-01T10:00:00Z"),
        status(1, "third", edited_at="2024-01-02T10:00:00Z"),
    ]
    for records in permutations(copies):
        (post,), report = read(list(records))
        assert (post.text, post.hashtags, post.extra["edited_at"][:10]) == ("third", (), "2024-01-02")
        assert report.rejected == []


def test_another_authors_post_under_the_same_id_is_no_edit(read):
    posts, report = read([comment("b", "mine"), comment("b", "theirs", author="ben", edited=1.7e9)])
    assert ([post.text for post in posts], report.rejected_count) == (["mine"], 1)


def test_a_deleted_tweet_goes_with_its_retweets_and_its_embedded_copies(read):
    gone = tweet(1, "regret")
    notices = [{"delete": {"status": {"id_str": key}}} for key in ("1", "77")]
    records = [gone, tweet(2, "RT @ana: regret", retweeted_status=gone), tweet(3, "So", quoted_status=gone)]
    for ordered in (records + notices, notices + records):
        posts, report = read(ordered, context=True)
        assert ([post.text for post in posts], report.deleted_ids) == (["So"], {"1", "77"})
        assert sorted(report.tallies.values()) == [1, 1, 2]


@pytest.mark.parametrize(
    "records",
    [
        [version(2, "x", [1, 2]), {"data": {"delete": {"tweet": {"id": "1"}}}}],
        [version(1, "x", [1]), {"id": "1", "action": "delete", "redacted_at": "2024-01-01T10:00:00Z"}],
        [{"event": "update", "payload": json.dumps(status(1, "x"))}, {"event": "delete", "payload": "1"}],
    ],
)
def test_a_file_whose_every_post_was_deleted_says_so(read, records):
    with pytest.raises(InputError, match=r"No posts.*deleted later, left out: 1"):
        read(records)


@pytest.mark.parametrize(
    "body",
    ["[deleted]", "[removed]", "[ Removed by Reddit ]", "[ Removed by Reddit for the [policy](/help). ]"],
)
def test_a_removed_reddit_comment_keeps_its_place_but_has_no_words(read, body):
    for content in ([comment("b", body)], f"id,text\n1,{body}\n"):
        (post,), report = read(content)
        assert (post.text, report.notes) == ("", ["Posts whose text was removed: 1."])


def test_reddits_escapes_are_undone(read):
    (post,), _ = read([comment("b", "2 \\* 3 in C:\\dir\n\n&amp;#x200B;\n\nhttps://a.example/x\\_y")])
    assert (post.text, post.urls) == ("2 * 3 in C:\\dir\n\nhttps://a.example/x_y", ("https://a.example/x_y",))


@pytest.mark.parametrize(("claimed", "year"), [(2099, 2024), (2012, 2012)])
def test_a_bluesky_post_is_never_later_than_its_arrival(read, claimed, year):
    record = view(1, "a", createdAt=f"{claimed}-01-01T00:00:00Z") | {"indexedAt": "2024-01-01T00:00:00Z"}
    assert read([record])[0][0].created_at == datetime(year, 1, 1, tzinfo=UTC)


def test_a_mastodon_mention_names_its_account_as_an_author_is_named(read):
    mention = {"acct": "ana", "url": "https://m.example/@ana"}
    (post,), _ = read([status(1, "@ana", mentions=[mention])])
    assert (post.author, post.mentions) == ("ana@m.example", ("ana@m.example",))


def test_a_mastodon_author_who_was_erased_under_the_bare_name_stays_erased(read):
    erased = Tombstones(Pseudonymiser(b"key"))
    erased.add_author("ana")
    posts, _ = read([status(1, "a"), status(2, "b", account={"acct": "ben"})])
    assert [erased.blocks(1, post) for post in posts] == [True, False]
