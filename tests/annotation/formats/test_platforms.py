import json

import pytest

SENT = "Tue Jan 03 19:11:19 +0000 2017"


def tweet(number, text, **more):
    return {"id_str": str(number), "text": text, "created_at": SENT, "user": {"screen_name": "ana"}, **more}


def status(number, html, **more):
    return {
        "id": str(number),
        "uri": f"https://m.example/{number}",
        "content": html,
        "account": {"acct": "ana"},
        **more,
    }


def view(key, text, **record):
    uri = f"at://did:plc:a/app.bsky.feed.post/{key}"
    return {"uri": uri, "author": {"handle": "ana.example"}, "record": {"text": text, **record}}


def test_a_retweet_takes_its_originals_whole_text_and_entities(read):
    whole = {"full_text": "Fish &amp; chips ?a&copy=1 #Tea", "entities": {"hashtags": [{"text": "Tea"}]}}
    original = tweet(1, "Fish…", extended_tweet=whole, quoted_status_id_str="9")
    (post, context), report = read(
        [tweet(2, "RT @ana: Fi…", retweeted_status=original, quoted_status_id_str="9")], context=True
    )
    assert (post.text, post.hashtags) == ("Fish & chips ?a&copy=1 #Tea", ("tea",))
    assert (post.retweet_of, post.quote_of, context.quote_of, context.is_context) == ("1", "", "9", True)
    assert report.posts == 1


def test_an_original_that_is_also_a_post_is_not_context(read):
    posts, _ = read([tweet(2, "So", quoted_status=tweet(1, "Hi")), tweet(1, "Hi")], context=True)
    assert [(post.id, post.quote_of, post.is_context) for post in posts] == [
        ("2", "1", False),
        ("1", "", False),
    ]


def test_a_search_page_is_unwrapped_and_a_code_that_is_no_language_dropped(read):
    posts, _ = read([{"statuses": [tweet(1, "?", lang="und"), tweet(2, "?", lang="in")]}])
    assert [post.language for post in posts] == ["", "id"]


def test_a_record_with_missing_keys_costs_only_itself(read):
    posts, report = read([tweet(1, "a"), {"id_str": "2", "user": {"screen_name": "b"}}, [7], tweet(3, "c")])
    assert [post.id for post in posts] == ["1", "3"]
    assert [(row.line, row.cause) for row in report.rejected] == [
        (2, "The record has no text."),
        (3, "The record is not a JSON object."),
    ]


def test_a_v2_page_resolves_authors_and_long_posts(read):
    data = [{"id": "1", "text": "Cut…", "author_id": "7", "note_tweet": {"text": "Cut no more"}}]
    posts, _ = read(
        [
            {"data": data, "includes": {"users": [{"id": "7", "username": "ana"}]}},
            {"meta": {"result_count": 0}},
        ]
    )
    assert [(post.author, post.text) for post in posts] == [("ana", "Cut no more")]


def test_a_users_own_json_is_not_mistaken_for_the_api(read):
    posts, report = read([{"id": "1", "text": "a &amp; b", "author_id": "7", "topic": "x"}])
    assert (report.format, posts[0].text, posts[0].label) == ("JSON table", "a &amp; b", "x")


def test_web_objects_use_the_exact_id_and_skip_other_platforms(read):
    item = {"rest_id": "906000000000456789", "id": 906000000000456800, "legacy": {"full_text": "hi"}}
    posts, report = read(
        [{"source_platform": site, "data": {"tweet": item}} for site in ("twitter.com", "tiktok.com")]
    )
    assert [post.id for post in posts] == ["906000000000456789"]
    assert "other than X" in report.notes[0]


def test_mastodon_html_becomes_text(read):
    link = '<a href="https://a.example/long"><span>https://</span><span>a.example/long</span></a>'
    tag = '<a href="https://m.example/tags/x" class="mention hashtag">#<span>x</span></a>'
    html = f'<p class="quote-inline">RE: <a href="q">q</a></p><p>1 &lt;b&gt;<br>{tag}</p><p>{link}</p>'
    (post,), _ = read([status(1, html, spoiler_text="CW")])
    assert (post.text, post.urls) == (
        "CW\n\n1 <b>\n#x\n\nhttps://a.example/long",
        ("https://a.example/long",),
    )


def test_a_mastodon_reply_reaches_its_parent_by_local_id(read):
    posts, _ = read([status(2, "b", in_reply_to_id="1"), status(1, "a"), status(3, "c", visibility="direct")])
    assert [post.reply_to for post in posts] == [posts[1].id, ""]


def test_bluesky_facets_count_bytes(read):
    facet = {"index": {"byteStart": 5, "byteEnd": 17}, "features": [{"did": "did:plc:b"}]}
    assert read([view(1, "🙂 @ben.example!", facets=[facet])])[0][0].mentions == ("ben.example",)


def test_a_bluesky_thread_gives_every_post(read):
    replies = [
        {"post": view(3, "c"), "replies": [{"post": view(4, "d")}]},
        {"uri": "at://x", "notFound": True},
    ]
    posts, report = read(
        [{"thread": {"post": view(2, "b"), "parent": {"post": view(1, "a")}, "replies": replies}}]
    )
    assert ("".join(post.text for post in posts), report.rejected) == ("abcd", [])


def test_a_bluesky_list_is_not_a_quote(read):
    assert (
        read([view(1, "a", embed={"record": {"uri": "at://d/app.bsky.graph.list/1"}})])[0][0].quote_of == ""
    )


def test_a_reddit_listing_gives_the_whole_thread(read):
    def listing(kind, **data):
        children = [
            {"kind": kind, "data": {"id": "a", "created_utc": 1.6e9, **data}},
            {"kind": "more", "data": {}},
        ]
        return {"kind": "Listing", "data": {"children": children}}

    inner = listing("t1", id="b", body="thanks u/Ana_1", parent_id="t1_a", replies="", author="[deleted]")
    thread = [
        listing("t3", title="Title", selftext="Body"),
        listing("t1", body="hi", parent_id="t3_a", replies=inner),
    ]
    posts, _ = read(json.dumps(thread))
    assert [(post.id, post.reply_to) for post in posts] == [("t3_a", ""), ("t1_a", "t3_a"), ("t1_b", "t1_a")]
    assert (posts[0].text, posts[2].mentions, posts[2].author) == ("Title\n\nBody", ("ana_1",), "")


def test_tcat_uses_unix_time_and_completes_a_retweet(read):
    header = "id,time,created_at,from_user_name,text,lang,in_reply_to_status_id,quoted_status_id\n"
    rows = "1,1600000000,2020-09-13 14:26:40,ana,Rain all day,en,,\n"
    rows += "2,1600000060,,ben,RT @ana: Rain all day,en,,\n"
    (first, second), _ = read(header + rows)
    assert (first.created_at.hour, second.retweet_of, second.text) == (12, "1", "Rain all day")


def test_rtweet_as_r_writes_it(read):
    header = "user_id,status_id,created_at,screen_name,text,is_retweet,reply_to_status_id,hashtags\n"
    (post,), _ = read(
        header
        + 'x1,x906000000000456789,2017-09-08 03:00:00,ana,Hi <U+0001F600>,FALSE,xNA,"c(""A"", ""b"")"\n'
    )
    assert (post.id, post.text, post.reply_to, post.hashtags) == (
        "906000000000456789",
        "Hi 😀",
        "",
        ("a", "b"),
    )


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("tweet_id,in_reply_to_status_id,timestamp,text", "5,4,2017-10-11 22:18:59 +0000,hi"),
        ("id_str,id,full_text,text,user.screen_name,in_reply_to_status_id_str", "5,5.0,,hi,ana,4"),
        (",Tweet Id,Text,Username,in_reply_to_tweet_id", "0,5,hi,ana,4"),
    ],
)
def test_common_homemade_tables_are_mapped(read, header, row):
    (post,), _ = read(f"{header}\n{row}\n")
    assert (post.id, post.text, post.reply_to) == ("5", "hi", "4")


def test_4cats_bluesky_table_links_by_web_address(read):
    header = "id,thread_id,author,body,link,replied_to_post,quoted_post,labels,languages,timestamp\n"
    rows = 'at://d/p/2,t,ben,b,https://b.example/2,https://b.example/1,DELETED,spam,"el,en",1600000000\n'
    (reply, _), _ = read(header + rows + "at://d/p/1,t,ana,a,https://b.example/1,,,,N/A,1600000000\n")
    assert (reply.reply_to, reply.quote_of, reply.label, reply.language) == ("at://d/p/1", "", "", "el")
