import csv
import html
import io

import pytest

from annotation.judging.exporting import batch_file
from annotation.judging.scoring import Results
from annotation.text.entities import readable
from tests.building import import_rows
from tests.judging import Guest, make_study
from tests.live_judging import texts_on

TEXTS = [
    "RT @ana: Bridge &amp; tunnel shut http://t.co/a",
    "Bridge & tunnel shut http://t.co/b",
    "Ferries &lt;b&gt;run&lt;/b&gt; &amp; so do trams",
    "bridge & tunnel  SHUT",
]


@pytest.fixture
def copied(project):
    dataset = import_rows(project, ({"id": f"p{n}", "text": text} for n, text in enumerate(TEXTS)))
    return make_study(dataset, [([0, 2], [2, 1])], judges_per_post=1)


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("Q&amp;A &lt;3 &quot;it&#39;s&#x27;", "Q&A <3 \"it's'"),
        ("twice &amp;amp; &amp;gt; &amp;#039;", "twice & > '"),
        ("R&D; &notit; http://a.example/?b&copy=1", "R&D; &notit; http://a.example/?b&copy=1"),
    ],
)
def test_escapes_become_their_signs_and_nothing_else_changes(stored, shown):
    assert readable(stored) == shown


def test_judges_here_and_on_a_platform_read_each_text_once_and_with_its_signs(copied):
    expected = ["Bridge & tunnel shut http://t.co/b", "Ferries <b>run</b> & so do trams"]
    (row,) = csv.DictReader(io.StringIO(b"".join(batch_file(copied)).decode()))
    assert sorted(html.unescape(row[name]) for name in ("post1", "post2")) == expected
    page = Guest(copied).page()
    assert sorted(texts_on(page)) == expected
    assert "<b>run" not in page


def test_every_system_that_chose_a_copy_gets_its_grade_at_its_own_rank(copied):
    Guest(copied).finish(lambda text: "high" if "Bridge" in text else "not")
    results = Results(copied)
    assert results.rankings == {1: {"Alpha": ["p1", "p2"], "Beta": ["p2", "p1"]}}
    assert [row["P@1 strict"].mean for row in results.scores.table.values()] == [1, 0]


def test_a_retweet_that_was_cut_short_is_judged_as_its_original(project):
    rows = [
        {"id": "2", "text": "RT @ana: Bridge and tunnel are sh…", "retweet_of": "1"},
        {"id": "1", "text": "Bridge and tunnel are shut until noon", "retweet_of": ""},
    ]
    study = make_study(import_rows(project, rows), [([0], [1])])
    assert texts_on(Guest(study).page()) == [rows[1]["text"]]


def test_a_copy_of_a_pooled_text_cannot_be_a_gold_question(copied, analyst):
    form = {"post": copied.dataset.posts.get(source_id="p3").pk, "gold": "relevant"}
    assert "already get that text" in analyst.post(copied.url("study_gold", 1), form, follow=True).text
    assert copied.items.count() == 2


def test_lists_of_posts_show_the_signs_and_a_posts_own_page_also_what_is_stored(owner, copied):
    post = copied.dataset.posts.get(source_id="p2")
    shown, stored = html.escape("Ferries <b>run</b> & so do trams"), html.escape(post.text)
    listed = owner.get(f"{copied.dataset.get_absolute_url()}posts/").text
    assert shown in listed
    assert stored not in listed
    own = owner.get(post.get_absolute_url()).text
    assert shown in own
    assert stored in own
