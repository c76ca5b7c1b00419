import gzip
import json
import zipfile

import pytest

from annotation.formats import Report, keep_public, read_posts
from topicsite.errors import InputError

PUBLIC = ["https://www.w3.org/ns/activitystreams#Public"]


def part(kind, *records):
    return f"window.YTD.{kind}.part0 = {json.dumps(records, indent=2)}"


def note(text):
    return {
        "noteTweet": {"noteTweetId": "9", "createdAt": "2023-05-02T10:00:00.000Z", "core": {"text": text}}
    }


def activity(number, text, to):
    return {
        "type": "Create",
        "to": to,
        "object": {"id": f"https://m.example/{number}", "content": text, "to": to},
    }


TWEET = {
    "id_str": "1",
    "full_text": "A long post… https://t.co/x",
    "created_at": "Tue May 02 10:00:00 +0000 2023",
}
X_ARCHIVE = {
    "data/tweets.js": part("tweets", {"tweet": TWEET}),
    "data/note-tweet.js": part("note_tweet", note("SECRET for my circle"), note("A long post in full")),
    "data/account.js": part("account", {"account": {"username": "ana", "email": "SECRET"}}),
    "data/direct-messages.js": part("direct_messages", {"text": "SECRET"}),
    "data/deleted-tweets.js": part(
        "deleted_tweets", {"tweet": {**TWEET, "id_str": "2", "full_text": "SECRET"}}
    ),
    "data/contacts.csv": "text\nSECRET\n",
}
OUTBOX = json.dumps(
    {"orderedItems": [activity(1, "SECRET", ["followers"]), activity(2, "A long post in full", PUBLIC)]}
)
MASTODON_ARCHIVE = {
    "outbox.json": OUTBOX,
    "actor.json": json.dumps({"preferredUsername": "ana", "inbox": "SECRET"}),
    "likes.json": '{"orderedItems": ["SECRET"]}',
    "media_attachments/1.png": "SECRET",
}


@pytest.mark.parametrize("files", [X_ARCHIVE, MASTODON_ARCHIVE])
def test_an_archive_is_kept_without_its_private_parts(tmp_path, files):
    path = tmp_path / "archive.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    before = list(read_posts(path))
    keep_public(path)
    with zipfile.ZipFile(path) as archive:
        assert not any(b"SECRET" in archive.read(name) for name in archive.namelist())
    assert list(read_posts(path)) == before
    assert [(post.author.removesuffix("@m.example"), post.text) for post in before] == [
        ("ana", "A long post in full")
    ]
    assert list(tmp_path.iterdir()) == [path]


def test_a_loose_outbox_loses_its_private_posts_but_not_their_count(save):
    path, report = save(gzip.compress(OUTBOX.encode()), "outbox.json.gz"), Report()
    keep_public(path)
    assert b"SECRET" not in path.read_bytes()
    assert len(list(read_posts(path, report=report))) == 1
    assert report.notes == ["Followers-only posts and direct messages, left out: 1."]


def test_a_damaged_private_post_is_not_kept_either(save):
    path = save(OUTBOX.replace('"SECRET"', '"SECRET" oops'))
    keep_public(path)
    report = Report()
    assert len(list(read_posts(path, report=report))) == report.rejected_count == 1
    assert b"SECRET" not in path.read_bytes()


def test_an_archives_files_may_come_loose(save):
    paths = [save(X_ARCHIVE[f"data/{name}"], name) for name in ("account.js", "tweets.js", "note-tweet.js")]
    keep_public(paths[0])
    assert b"SECRET" not in paths[0].read_bytes()
    assert [(post.author, post.text) for post in read_posts(paths)] == [("ana", "A long post in full")]


def test_a_file_of_messages_is_refused_and_deleted(save):
    path = save(X_ARCHIVE["data/direct-messages.js"], "direct-messages.js")
    with pytest.raises(InputError, match="private"):
        keep_public(path)
    assert not path.exists()


def test_an_ordinary_file_is_untouched(save):
    content = gzip.compress(b"text\nhello\n")
    path = save(content)
    keep_public(path)
    assert path.read_bytes() == content
