import importlib
import random
import re

import polars as pl
import pytest
from django.apps import apps
from django.urls import reverse

from analysis.runs.models import Run
from annotation.datasets import search
from annotation.datasets.first_syntax import rewritten
from annotation.datasets.layers import Index
from annotation.datasets.query import naming, parse
from annotation.datasets.selection import Selection
from annotation.text import entities
from tests.building import import_rows
from topicsite.errors import InputError

TEXTS = [
    "bus and tram, not late #android",
    "late bus #android… @ann",
    "tram (full) #Android, @ann…",
    "android bus or tram #androids",
    "@ann's bus http://x.org/#android",
    "#andr…",
]
AUTHORS = ["ann", "[deleted]", 'Bo "B" (x)', "ann.", "ann", "OR"]


def searcher(texts, authors):
    posts = pl.DataFrame(
        {
            "text": texts,
            "author": authors,
            "language": "en",
            "hashtags": pl.Series(
                [list(entities.hashtags(text)) for text in texts], dtype=pl.List(pl.String)
            ),
            "mentions": pl.Series(
                [list(entities.mentions(text)) for text in texts], dtype=pl.List(pl.String)
            ),
        }
    )
    built = search.build_index(posts)
    index = Index([(built.lazy(), built["token"], None)])
    return lambda query: search.matching(parse(query), posts["text"], index, None).nonzero()[0].tolist()


@pytest.fixture(scope="module")
def find():
    rows = searcher(TEXTS, AUTHORS)
    return lambda query: "".join(map(str, rows(query)))


def test_operators_brackets_and_names_mean_what_the_manual_says(find):
    searches = {
        "bus AND tram": "03",
        "bus and tram": "0",
        "bus NOT tram": "14",
        "NOT NOT late": "01",
        "-(bus OR tram)": "5",
        "late bus OR tram": "01",
        "late AND bus OR full": "012",
        "full OR late AND NOT tram": "12",
        "(full OR late)AND(NOT tram)": "1",
        "bus - tram": "03",
        '"OR"': "3",
        **dict.fromkeys(
            ("#android", "#android,", "(#ANDROID)", "'#android'", "#android…", "＃android"), "012"
        ),
        "#android*": "0123",
        "#android,@ann": "12",
        "listed:#android": "02",
        **dict.fromkeys(("@ann", ".@ann:", "@an*"), "124"),
        "@ann's": "4",
        "from:ann,": "04",
        "from:ann.": "3",
        "(from:[deleted], OR lang:xx)": "1",
    }
    assert {query: find(query) for query in searches} == searches


def test_any_name_has_a_search_for_just_its_posts(find):
    assert [find(naming("from:", author)) for author in AUTHORS] == ["04", "1", "2", "3", "04", "5"]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("(bus OR tram", "opening bracket is never closed"),
        ("bus) tram", "no opening bracket"),
        ("bus ()", "brackets holds no word"),
        ("bus AND", "AND needs something to search for after"),
        ("(bus OR) tram", "OR needs something to search for after"),
        ("bus OR ?", "OR needs something to search for after"),
        ("OR bus", "OR needs something to search for before"),
        ("NOT", "NOT needs something"),
        ('"late bus', "quotation mark"),
        ("bus | tram", "Write OR"),
        ("from: ann", "needs a name"),
        ("from:(ann OR bo)", "needs a name"),
        ("listed:android", "needs a hashtag or a mention"),
        ("(" * 900 + "a" + ")" * 900, "20 deep"),
        ("a " * 51, "50 parts"),
    ],
    ids=lambda value: value[:20],
)
def test_a_search_that_cannot_be_read_says_why(find, query, cause):
    with pytest.raises(InputError, match=cause):
        find(query)


def test_random_searches_find_what_a_naive_matcher_finds():
    chance = random.Random(0)
    names = ["ab", "abc", "ba", "not", "or"]
    marks = ["", "", ",", "…", "...", "!", ":", "”"]

    def word():
        return (
            chance.choice(["", "", "#", "@", "“#", ".@", "@@", "##"])
            + chance.choice(names)
            + chance.choice(marks)
        )

    texts = [" ".join(word() for _ in range(4)) for _ in range(150)]
    rows = searcher(texts, [""] * len(texts))

    def having(pattern):
        return {row for row, text in enumerate(texts) if re.search(pattern, text)}

    def expression(depth):
        """A search, the posts that it should find, and how tightly its outermost operator binds."""
        kind = chance.choice(["word", "prefix", "phrase", "name"] + ["NOT", "AND", "OR", " "] * depth)
        first, second = chance.choices(names, k=2)
        if kind in ("word", "prefix"):
            return (
                (first, having(rf"\b{first}\b"), 4)
                if kind == "word"
                else (f"{first}*", having(rf"\b{first}"), 4)
            )
        if kind == "phrase":
            return f'"{first} {second}"', having(rf"\b{first}\W+{second}\b"), 4
        if kind == "name":
            name = chance.choice("#@") + first
            return name + chance.choice(marks), having(rf"{name}\b"), 4
        binds = [" ", "OR", "AND", "NOT"].index(kind)
        (left, a), (right, b) = (operand(depth - 1, binds) for _ in range(2))
        if kind == "NOT":
            sign = "NOT " if left.startswith(("-", "NOT")) else chance.choice(["-", "NOT "])
            return sign + left, having("") - a, binds
        return f"{left} {kind} {right}", a | b if kind == "OR" else a & b, binds

    def operand(depth, within):
        query, found, binds = expression(depth)
        return f"({query})" if binds < within or chance.random() < 0.1 else query, found

    for _ in range(200):
        query, found, _ = expression(3)
        assert rows(query) == sorted(found), query


def test_a_search_stored_by_the_first_release_keeps_its_posts(find):
    then = {
        "bus AND tram": "0",
        "NOT late": "0",
        "(late OR full) tram": "02",
        "tram (late bus OR full)": "0",
        "OR bus": "3",
        "late OR ? tram": "0",
        '"late bus': "1",
        "#android": "02",
        "-#android*": "145",
        "#android,": "",
        "(#android)": "01234",
        "@ann": "14",
        "from:ann,": "",
        "from:[deleted]": "1",
        "listed:#android": "",
        "bus | tram": "03",
    }
    assert {query: find(rewritten(query)) for query in then} == then
    plain = 'bus OR tram -late* "a phrase" from:ann lang:en'
    assert rewritten(plain) == plain


@pytest.fixture
def posts(project):
    return import_rows(project, [{"id": str(place), "text": text} for place, text in enumerate(TEXTS)])


def test_the_upgrade_rewrites_the_searches_in_the_database(posts):
    stored = {"q": "#android", "kind": "original"}
    job = posts.project.jobs.create(kind="run")
    run = Run.objects.create(dataset=posts, version=posts.current, job=job, settings={}, filter=stored)
    migration = importlib.import_module("analysis.overview.migrations.0001_stored_searches_keep_their_posts")
    migration.rewrite_searches(apps, None)
    run.refresh_from_db()
    assert run.filter == {"q": "listed:#android", "kind": "original"}
    assert Selection(run.version, run.filter).posts["id"].to_list() == ["0", "2"]


@pytest.mark.parametrize("page", ["posts", "story_search", "round_new", "run_new", "experiment_new"])
def test_every_form_that_takes_a_search_explains_a_bad_one(owner, posts, page):
    for send in (owner.get, owner.post)[: 2 if page.endswith("new") else 1]:
        assert "opening bracket is never closed" in send(reverse(page, args=[posts.pk]), {"q": "(bus"}).text
