import json
import random

import pytest
from django.urls import reverse

from annotation.datasets.selection import Selection
from tests.building import import_rows

POSTS = [
    {"text": "Café prices rise #Food", "author": "Ann", "created_at": "2024-01-01T10:00:00Z", "lang": "en"},
    {
        "text": "@ann prices rise, cafes close",
        "author": "bob",
        "created_at": "2024-01-02T10:00:00Z",
        "reply_to": "0",
        "lang": "en",
    },
    {
        "text": "rise prices? 100% food 🍕",
        "author": "Cy Di",
        "created_at": "2024-01-03T10:00:00Z",
        "reply_to": "99",
        "lang": "en",
    },
    {"text": "東京の天気は晴れです", "reply_to": "1", "lang": "ja"},
    {"text": "ΚΑΛΌΣ καιρός", "lang": "el"},
]


@pytest.fixture
def small(project):
    return import_rows(project, [{"id": str(place), **post} for place, post in enumerate(POSTS)])


def test_searches_and_filters_mean_what_the_manual_says(small):
    searches = {
        "cafe": "0",
        "CAF*": "01",
        "prices rise": "012",
        '"prices rise"': "01",
        "“rise pri”*": "2",
        "prices -food": "1",
        "cafe OR cafes": "01",
        "food": "02",
        "#food": "0",
        "@Ann": "1",
        "from:@ann": "0",
        'from:"cy di"': "2",
        "lang:ja": "3",
        "天気": "3",
        "気天": "",
        "καλος": "4",
        "🍕": "2",
        "100%": "2",
        "'; DROP TABLE": "",
        "-rise": "34",
        "zebra": "",
    }
    found = {query: "".join(Selection(small.current, {"q": query}).posts["id"]) for query in searches}
    assert found == searches
    for wanted, ids in [
        ({"kind": "reply"}, "123"),
        ({"kind": "reply-found"}, "13"),
        ({"kind": "original", "lang": "en"}, "0"),
        ({"kind": "undated"}, "34"),
        ({"since": "2024-01-02T10:00", "before": "2024-01-03T10:00"}, "1"),
        ({"since": "2024-01-02", "since_time": "", "before": "2024-01-02", "before_time": "10:01"}, "1"),
    ]:
        assert "".join(Selection(small.current, wanted).posts["id"]) == ids


def test_a_retweet_whose_original_is_missing_still_counts_as_one(project):
    texts = [("ann", "The bridge is shut"), ("bob", "RT @ann: The bridge is shut"), ("cy", "RT @di: Rain")]
    version = import_rows(project, [{"author": author, "text": text} for author, text in texts]).current
    assert version.profile["links"]["retweet"] == {"count": 2, "found": 1}
    found = [Selection(version, {"kind": kind}).posts["author"].to_list() for kind in ("original", "retweet")]
    assert found == [["ann"], ["bob", "cy"]]


def test_a_search_finds_what_a_scan_finds(project, monkeypatch):
    monkeypatch.setattr("annotation.text.column.BATCH_BYTES", 7000)
    chance = random.Random(0)
    words = ["ab", "abc", "b", "ba", "c", "é", "ü1"]
    texts = [chance.choices(words, k=4) for _ in range(200)]
    version = import_rows(
        project, [{"id": str(i), "text": " ".join(text)} for i, text in enumerate(texts)]
    ).current
    for _ in range(30):
        a, b, c = chance.choices(words, k=3)
        scanned = [
            str(i) for i, text in enumerate(texts) if f" {a} {b} " in f" {' '.join(text)} " and c not in text
        ]
        assert Selection(version, {"q": f'"{a} {b}" -{c}'}).posts["id"].to_list() == scanned
        scanned = [str(i) for i, text in enumerate(texts) if f" {a} {b} {c}" in f" {' '.join(text)}"]
        assert Selection(version, {"q": f'"{a} {b} {c}"*'}).posts["id"].to_list() == scanned


@pytest.mark.parametrize(("query", "cause"), [({"q": "?!"}, "no word"), ({"since": "soon"}, "valid date")])
def test_a_bad_filter_is_named_and_matches_nothing(owner, small, query, cause):
    page = owner.get(reverse("posts", args=[small.pk]), query).text
    assert cause in page
    assert "0 posts" in page


def test_every_number_on_the_datasets_page_opens_as_many_posts(owner, dataset):
    context = owner.get(dataset.get_absolute_url()).context
    links = [(row[1].value, row[1].url) for table in context["top_lists"] for row in table.rows[:3]]
    links += context["timeline"].data.select("posts", "url").rows()[:5]
    assert len(links) > 12
    for count, url in links:
        assert owner.get(url).context["page"].paginator.count == count


def test_a_post_shows_what_it_replies_to_and_its_replies(owner, small):
    context = owner.get(small.posts.get(source_id="1").get_absolute_url()).context
    assert (
        [post.source_id for post in context["above"]],
        [post.source_id for _, post in context["below"]],
    ) == (["0"], ["3"])


def test_posts_that_reply_to_each_other_do_not_loop(owner, project):
    dataset = import_rows(
        project, [{"id": "a", "text": "x", "reply_to": "b"}, {"id": "b", "text": "y", "reply_to": "a"}]
    )
    context = owner.get(dataset.posts.first().get_absolute_url()).context
    assert (len(context["above"]), len(context["below"])) == (1, 1)


def test_a_download_holds_the_filtered_posts_and_imports_as_they_were(owner, small, project):
    def lines(dataset):
        response = owner.get(reverse("posts", args=[dataset.pk]), {"q": "prices", "format": "jsonl"})
        return [json.loads(line) for line in response.getvalue().splitlines()]

    exported = lines(small)
    assert [row["text"] for row in exported] == [post["text"] for post in POSTS[:3]]
    assert lines(import_rows(project, exported)) == exported


def test_a_selection_is_its_filter_and_holds_nothing_if_that_has_an_error(small):
    selection = Selection(small.current, {"page": "2", "kind": "reply", "lang": "", "q": "rain"})
    assert selection.description == "search: rain; kind: Replies"
    assert selection == Selection(small.current, selection.filter) != Selection(small.current)
    for faulty in ({"q": '"open'}, {"since": "yesterday"}, {"kind": "other"}):
        assert Selection(small.current, faulty).count == 0
