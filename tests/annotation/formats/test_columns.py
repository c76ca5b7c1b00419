"""Columns are chosen by their values as well as their names, and nothing is left out uncounted."""

import csv
import io
import json

import pytest

from annotation.formats import ReadOptions, Report, preview, read_posts
from topicsite.errors import InputError

COUNT = 40
KINDS = {
    "number": lambda n: n,
    "id": lambda n: 7210325426475756505 + n * 1237,
    "code": lambda n: f"Ugx{n}aB",
    "shared": lambda n: 7210303951638369711 + n // 10,
    "parent": lambda n: 7210325426475756505 + (n - 1) * 1237 if n % 3 else "",
    "text": lambda n: f"Post number {n} says a few things to @user_{n % 5} about the ferry",
    "title": lambda n: f"The video called {n // 10}",
    "bio": lambda n: f"I am person {n % 30} and I live by the sea with my two dogs and a cat",
    "time": lambda n: f"2023-03-14T09:{n:02}:00Z",
    "local": lambda n: f"2023-03-14 11:{n:02}:00",
    "unix": lambda n: 1678784400 + 60 * n,
    "day": lambda n: "2023-03-14",
    "older": lambda n: f"2023-03-0{1 + n // 10}T07:00:00Z",
    "handle": lambda n: f"user_{n % 25}",
    "name": lambda n: f"Ana Number{n % 25}",
    "host": lambda n: f"host_{n // 20}",
    "count": lambda n: n * 7 % 11,
    "flag": lambda n: n % 2 == 0,
    "word": lambda n: ("photo", "video")[n % 2],
    "address": lambda n: f"https://twitter.com/user_{n % 25}/status/{1635567735263989761 + n}",
    "rounded": lambda n: "1.63557E+18",
}


def table(layout, has_header=True):
    """A CSV file from `name:kind` pairs."""
    names, kinds = zip(*(column.split(":") for column in layout.split()), strict=True)
    stream = io.StringIO()
    csv.writer(stream).writerows(
        [*[names] * has_header, *([KINDS[k](n) for k in kinds] for n in range(COUNT))]
    )
    return stream.getvalue()


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ("post_id:shared id:id text:text", {"id": "id"}),
        ("id:shared text:text", {"id": ""}),
        ("video_id:shared cid:code text:text", {"id": "cid"}),
        ("user_id:id text:text", {"id": "", "author": "user_id"}),
        ("id:rounded permalink:address text:text", {"id": "permalink"}),
        ("id:number post_text:title reply_body:text", {"text": "reply_body"}),
        ("content:word caption:flag description:text", {"text": "description"}),
        (
            "user_description:bio user_created:older user_name:name date:time text:text",
            {"created_at": "date"},
        ),
        ("user_description:bio user_created:older opmerking:text", {"text": "opmerking", "created_at": ""}),
        ("post_date:older comment_date:time comment:text", {"created_at": "comment_date"}),
        ("scraped_at:time date_posted:older text:text", {"created_at": "date_posted"}),
        ("date:local date_unix:unix text:text", {"created_at": "date_unix"}),
        ("date:day posted:time text:text", {"created_at": "posted"}),
        ("time:count text:text", {"created_at": ""}),
        ("post_user:host comment_user:handle comment:text", {"author": "comment_user"}),
        ("user.name:name user.handle:handle text:text", {"author": "user.handle"}),
        ("user_posted:handle name:name description:text", {"author": "user_posted"}),
        ("user_verified:flag user_location:name user_followers:count text:text", {"author": ""}),
        ("id:id in_reply_to:handle reply_count:count text:text", {"reply_to": ""}),
        ("id:number replies_to_it:count reply_total:count text:text", {"reply_to": ""}),
        ("id:id replyToId:parent text:text", {"reply_to": "replyToId"}),
        ("id:id conversation_id:parent text:text", {"reply_to": ""}),
        (
            "id:id kto:handle kiedy:time treść:text odpowiedź:parent rodzaj:word",
            {"author": "kto", "created_at": "kiedy", "text": "treść", "reply_to": "odpowiedź"},
        ),
        (
            "id:code snippet.textOriginal:text snippet.authorDisplayName:handle snippet.publishedAt:time",
            {"text": "snippet.textOriginal", "author": "snippet.authorDisplayName"},
        ),
        ("authorMeta/name:handle musicMeta/musicAuthor:name text:text", {"author": "authorMeta/name"}),
    ],
)
def test_values_decide_between_columns(save, layout, expected):
    shown = preview(save(table(layout)))
    assert {field: shown.mapping[field] for field in expected} == expected
    assert (shown.rejected, shown.problem) == ([], "")


def test_a_table_with_no_header_is_mapped_by_values_alone(save):
    mapping = preview(save(table("a:count b:id c:time d:word e:handle f:text", has_header=False))).mapping
    assert [mapping[field][-1] for field in ("id", "created_at", "author", "text")] == ["2", "3", "5", "6"]


def test_two_columns_of_prose_are_asked_about(read):
    with pytest.raises(InputError, match="no column that is clearly the text"):
        read(table("premise:text hypothesis:bio"))


def test_posts_that_share_an_id_column_are_all_kept_and_the_user_told(read):
    posts, report = read(table("post_id:shared text:text"))
    assert (len(posts), "“post_id” of posts.csv is not taken for the id" in report.notes[0]) == (COUNT, True)


def test_the_report_says_which_column_became_what_and_what_was_not_found(read):
    _, report = read(table("cid:code body:text when:time digg_count:count"))
    assert list(report.columns.values()) == [
        "Columns of posts.csv: “cid” as id, “body” as text, “when” as date and time, “digg_count” as likes. "
        "Not found: author, reply to, retweet of, quote of, label, language."
    ]


def test_counts_get_the_same_names_whatever_the_source_calls_them(read):
    row = "text,user.likes_count,favorite_count,shares,comments\nhi,9,1,2,3\n"
    assert read(row)[0][0].extra == {"user.likes_count": "9", "likes": "1", "reposts": "2", "replies": "3"}
    assert read("text,comments\nhi,unsure of this\n")[0][0].extra == {"comments": "unsure of this"}


def test_each_choice_is_for_the_tables_that_have_its_column(save):
    files = [save("said,by\nhello,ana\n", "a.csv"), save("said,author\nhi,ben\n", "b.csv")]
    posts = read_posts(files, ReadOptions({"text": "said", "author": "by"}))
    assert [(post.text, post.author) for post in posts] == [("hello", "ana"), ("hi", "ben")]


@pytest.mark.parametrize(
    "title",
    [
        "Ferry study,Wave 2,Confidential\n",
        "Ferry study,Exported 14 March 2023 by the office of the harbour master,2023-03-14\n",
        "Ferry study\nWave,2,\n\n",
    ],
)
@pytest.mark.parametrize("layout", ["nr:number tweet:text wer:handle", "nr:number inhalt:text wer:handle"])
def test_a_title_of_several_cells_is_counted_and_its_header_found(read, title, layout):
    posts, report = read(title + table(layout))
    assert [post.text for post in posts] == [KINDS["text"](n) for n in range(COUNT)]
    assert report.tallies == {"Rows above the table, left out as its title": len(title.strip().splitlines())}


def test_posts_far_above_their_header_are_kept(read):
    header, *rows = table("id:id text:text label:word").splitlines(keepends=True)
    posts, _ = read("".join([*rows[:20], "7,lol,photo\n", header, *rows[20:]]))
    assert (len(posts), posts[0].label) == (COUNT + 1, "photo")


def test_a_post_that_is_the_word_comment_is_no_header(read):
    assert len(read("1,the first of the posts\n2,comment\n3,the third of the posts\n")[0]) == 3


def test_a_repeated_header_is_counted(read):
    assert read("id,text\n1,a\nid,text\n2,b\n")[1].tallies == {"Repeats of the header, left out": 1}


def test_the_user_can_give_the_header_row_or_say_that_there_is_none(read):
    content = "id;text\nNr,Was,Wer\n1,Die Fähre kommt heute nicht,ana\n"
    assert read(content, header_row=2)[0][0].extra == {"Nr": "1", "Wer": "ana"}
    assert len(read("text\nsecond post\n", header_row=0)[0]) == 2
    with pytest.raises(InputError, match="no row of column names on line 9"):
        read(content, header_row=9)


@pytest.mark.parametrize(
    ("content", "raw"),
    [
        ('id;text\n1;a\n2;"b;\n""c""";d\n', '2;"b;\n""c""";d'),
        ('text\tlabel\na\tx\n""\t"y"\n', '""\t"y"'),
        ('id;text\n1;a\n1;"b"\n', '1;"b"'),
        ('{"id": 1, "text": "a"}\n{"id":2,  "note": null}\n', '{"id":2,  "note": null}'),
        (
            '{"id_str":"1","text":"a","user":{"id_str":"1"}}\n{"id_str":"2",  "user":{"id_str":"1"}}',
            '{"id_str":"2",  "user":{"id_str":"1"}}',
        ),
    ],
)
def test_a_rejected_row_is_quoted_as_the_file_has_it(read, content, raw):
    assert [row.raw for row in read(content)[1].rejected] == [raw]


def test_a_row_beyond_a_limit_has_one_number(read):
    assert [post.position for post in read(f"text\na\n{'b' * 100_001}\nc\n")[0]] == ["1", "3"]


POSTS = [{"id": f"p{n}", "body": f"this is post {n}", "by": {"username": "ana"}} for n in range(3)]


@pytest.mark.parametrize(
    "document",
    [
        {"message": "The request was successful", "result": {"page": {"entries": POSTS}}},
        {"users": [{"bio": "a much longer story of my life " * 9}], "found": POSTS},
        {"threads": [{"topic": "ferry", "list": POSTS[:2]}, {"topic": "seeds", "list": POSTS[2:]}]},
        {"train": POSTS[:1], "test": POSTS[1:]},
        {"edges": [{"node": post} for post in POSTS]},
        {post["id"]: {"body": post["body"], "by": post["by"]} for post in POSTS},
        [{"cursor": 1, "hits": POSTS[:2]}, {"cursor": 2, "hits": POSTS[2:]}, {"cursor": 3, "hits": []}],
        [{**post, "hashtags": [{"text": "a"}, {"text": "b"}]} for post in POSTS],
        [{**POSTS[0], "replies": [{**POSTS[1], "replies": [POSTS[2]]}]}],
    ],
)
def test_posts_are_found_wherever_json_nests_them(read, document):
    posts, report = read(json.dumps(document), "posts.json")
    assert [(post.id, post.text, post.author) for post in posts] == [
        (p["id"], p["body"], "ana") for p in POSTS
    ]
    assert report.rejected == []


def test_nested_replies_are_linked_to_the_post_that_holds_them(read):
    posts, _ = read([{**POSTS[0], "comments": POSTS[1:]}])
    assert [post.reply_to for post in posts] == ["", "p0", "p0"]


def test_what_is_not_read_of_a_json_file_is_told(save):
    report = Report()
    document = {
        "users": [{"n": 1}, {"n": 2}],
        "posts": [{**POSTS[0], "notes": [{"text": "a coder's note"}]}, POSTS[1]],
    }
    list(read_posts(save(json.dumps(document)), report=report))
    assert report.notes == [
        "The texts listed under “notes” in posts.csv were not read as posts.",
        "Records in a file's other lists, left out: 2 (first: users).",
    ]
