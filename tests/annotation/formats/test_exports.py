"""Invented posts in the layouts that real tools write."""

import json
import shutil
from pathlib import Path

import pytest

from annotation.formats import ReadOptions, Report, keep_public, limits, preview, read_posts
from topicsite.errors import InputError

EXPORTS = Path(__file__).with_name("exports")
EXPECTED = json.loads((EXPORTS / "expected.json").read_text(encoding="utf-8"))


def written(post, field):
    value = getattr(post, field)
    return value.strftime("%Y-%m-%dT%H:%M:%SZ") if field == "created_at" and value else value


@pytest.mark.parametrize("name", EXPECTED)
def test_an_export_gives_its_posts_and_rejects_none(name, tmp_path):
    path, report = shutil.copy(EXPORTS / name, tmp_path), Report()
    options, expected = ReadOptions(**EXPECTED[name]["options"]), EXPECTED[name]["posts"]
    keep_public(path)
    posts = list(read_posts(path, options, report))
    assert len(posts) == len(expected)
    assert [
        {key: written(post, key) for key in row} for post, row in zip(posts, expected, strict=True)
    ] == expected
    assert report.rejected == []
    assert preview(path, options).posts == posts


def message(number, text, **more):
    sent = {"date": "2023-03-14T11:05:10", "date_unixtime": "1678784710"}
    return {"id": number, "type": "message", **sent, "from": "Ana", "from_id": "user1", "text": text, **more}


def chat(number, kind, *messages):
    return {"name": f"Chat {number}", "type": kind, "id": number, "messages": list(messages)}


def test_a_chat_is_read_a_message_at_a_time_so_that_its_size_is_no_limit(read, monkeypatch):
    monkeypatch.setattr(limits, "JSON_RECORD_CHARACTERS", 100_000)
    chats = [
        chat(k, "public_channel", *(message(k * 1000 + n, "some news") for n in range(900))) for k in (1, 2)
    ]
    posts, report = read("".join(json.dumps(each, indent=1) for each in chats))
    assert (len(posts), report.format, posts[-1].extra["within.name"]) == (1800, "Telegram", "Chat 2")


def test_a_chat_that_opens_with_many_pictures_loses_no_message(read):
    pictures = [message(n, "", photo=f"(File {n} not included.)") for n in range(1, 70)]
    posts, _ = read(json.dumps(chat(1, "public_channel", *pictures, message(70, "hi")), indent=1))
    assert (len(posts), posts[-1].text) == (70, "hi")


def test_an_old_telegram_export_has_its_zone_asked_about(read):
    old = {key: value for key, value in message(1, "hello there all").items() if key != "date_unixtime"}
    with pytest.raises(InputError, match="which time zone"):
        read([chat(1, "personal_chat", old)])


def test_a_telegram_reply_to_another_chat_does_not_link_within_this_one(read):
    link = {"type": "text_link", "text": "this page", "href": "https://a.example/"}
    reply = message(2, ["See ", link], reply_to_message_id=1, reply_to_peer_id="channel9")
    (_, post), _ = read([chat(1, "public_supergroup", message(1, "hello there all"), reply)])
    assert (post.text, post.urls, post.reply_to) == ("See this page", ("https://a.example/",), "9/1")


def test_of_a_telegram_account_only_public_chats_are_read_or_stored(save):
    chats = [
        chat(1, "public_channel", message(1, "news for all"), message(2, "more", reply_to_message_id=1)),
        chat(2, "public_supergroup", message(1, "other news")),
        chat(3, "personal_chat", message(1, "a secret for you")),
    ]
    export = {
        "about": "Your data.",
        "personal_information": {"phone_number": "secret"},
        "chats": {"list": chats},
    }
    path = save(json.dumps(export, indent=1), "result.json")
    for _ in range(2):
        report = Report()
        posts = list(read_posts(path, report=report))
        assert [(post.id, post.reply_to) for post in posts] == [("1/1", ""), ("1/2", "1/1"), ("2/1", "")]
        assert report.tallies["Messages of private chats in an account's export, left out"] == 1
        keep_public(path)
    assert "secret" not in path.read_text()


def test_academictwitters_two_files_give_handles_and_whole_retweets(save):
    retweet = {"id": "2", "text": "RT @ben: Rain…", "author_id": "7"}
    retweet["referenced_tweets"] = [{"type": "retweeted", "id": "1"}]
    includes = {"users": [{"id": "7", "username": "ana"}], "tweets": [{"id": "1", "text": "Rain all day"}]}
    files = [save(json.dumps([retweet]), "data_2.json"), save(json.dumps(includes), "users_2.json")]
    assert [(post.author, post.text) for post in read_posts(files)] == [("ana", "Rain all day")]


def captured(site, **data):
    return [{"source_platform": site, "data": data}]


SENT, TEXT = 1678784710, "Late again, as ever"
ISO = "2023-03-14T09:05:10Z"
COMMENT = {
    "textDisplay": "Late again&#44; as ever",
    "authorDisplayName": "@ana",
    "publishedAt": ISO,
    "likeCount": 1,
}
THREAD = {"snippet": {"topLevelComment": {"id": "a", "snippet": COMMENT}, "totalReplyCount": 3}}
LAYOUTS = {
    "YouTube Data API": ([{"items": [THREAD]}], "13"),
    "TikTok": (
        captured(
            "tiktok.com",
            id="a",
            desc=TEXT,
            createTime=SENT,
            author={"uniqueId": "ana"},
            stats={"diggCount": 1, "shareCount": 2, "commentCount": 3},
        ),
        "123",
    ),
    "TikTok comments": (
        captured(
            "tiktok-comments",
            cid="a",
            aweme_id="9",
            text=TEXT,
            create_time=SENT,
            user={"unique_id": "ana"},
            reply_id="0",
            digg_count=1,
            reply_comment_total=3,
        ),
        "13",
    ),
    "Threads": (
        captured(
            "threads.net",
            pk="9",
            code="a",
            caption={"text": TEXT},
            taken_at=SENT,
            user={"username": "ana"},
            like_count=1,
            text_post_app_info={"repost_count": 2, "direct_reply_count": 3},
        ),
        "123",
    ),
    "Instagram": (
        captured(
            "instagram.com",
            __typename="GraphImage",
            shortcode="a",
            edge_media_to_caption={"edges": [{"node": {"text": TEXT}}]},
            taken_at_timestamp=SENT,
            owner={"username": "ana"},
            edge_media_preview_like={"count": 1},
            edge_media_to_comment={"count": 3},
        ),
        "13",
    ),
    "Meta Content Library": (
        "id,creation_time,post_owner.name,post_owner.username,statistics.like_count,statistics.share_count,"
        f'statistics.comment_count,text\na,{ISO},Ana B,ana,1,2,3,"{TEXT}"\n',
        "123",
    ),
    "CrowdTangle": (
        "Account,User Name,Followers at Posting,Post Created,Likes,Comments,URL,Title,Description\n"
        f'Ana B,ana,70,2023-03-14 05:05:10 EDT,1,3,a,,"{TEXT}"\n',
        "13",
    ),
    "Weibo": (
        f'id,正文,点赞数,转发数,评论数,用户昵称,完整日期\na\t,"{TEXT}",1,2,3,ana,2023-03-14 17:05:10\n',
        "123",
    ),
    "Brandwatch": (
        "Query Id,Date,Url,Author,Full Text,Sentiment,X Likes,Facebook Likes,X Reposts,X Replies\n"
        f'5,{ISO},a,ana,"{TEXT}",neutral,0,1,2,3\n',
        "123",
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_platform_gives_the_same_post_with_the_same_names_for_its_counts(read, name):
    content, counts = LAYOUTS[name]
    (post,), report = read(content)
    assert (report.format, post.id, post.text, post.author) == (name, "a", TEXT, "ana")
    assert (written(post, "created_at"), post.reply_to, post.label) == (ISO, "", "")
    assert "".join(post.extra.get(count, "") for count in ("likes", "reposts", "replies")) == counts


def test_a_picture_with_no_caption_is_still_a_post(read):
    posts = [
        {"pk": n, "code": f"c{n}", "taken_at": SENT, "caption": caption}
        for n, caption in enumerate([{"text": TEXT}, None])
    ]
    assert [post.text for post in read([captured("instagram.com", **post)[0] for post in posts])[0]] == [
        TEXT,
        "",
    ]


def test_a_reddit_table_of_submissions_has_titles_and_bodies(read):
    posts, _ = read("id,title,selftext,score\na,Ferry,Late \\*again\\*,4\nb,Seeds,[removed],1\n")
    assert [(post.id, post.text) for post in posts] == [("t3_a", "Ferry\n\nLate *again*"), ("t3_b", "Seeds")]
