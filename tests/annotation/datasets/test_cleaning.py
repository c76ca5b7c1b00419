import io
import random

import numpy as np
import polars as pl
import pytest
from django.urls import reverse

from annotation.datasets.exclusions import Excluded
from annotation.datasets.left_out import left_out_table
from annotation.datasets.models import Dataset
from annotation.datasets.selection import Selection
from annotation.datasets.undoing import last_import, undo
from annotation.text.near_copies import near_copy_groups
from tests.analysis.report.reading import Downloaded
from tests.annotation.datasets.test_columns import fresh, join
from tests.building import import_rows, work_off
from tests.labelling import new_round

SPAM = "Claim your free voucher prize now before the big offer ends"
ROWS = [
    {"id": "a", "author": "ana", "text": "The ferry is late", "language": "en", "votes": "5"},
    {"id": "b", "author": "Ben", "text": "Seed swap today", "language": "en", "votes": "-3"},
    {"id": "c", "author": "cy", "text": "Die Fähre ist spät", "language": "de", "votes": "1"},
    {"id": "d", "author": "ana", "text": "RT @Ben: Seed swap today", "language": "en"},
    *(
        {"id": str(n), "author": "bot", "text": f"@user{n} {SPAM} {n} http://x.org/{n}", "language": "en"}
        for n in range(5)
    ),
]
LATER = [
    {"id": "e", "author": "ben", "text": "More seeds", "language": "en", "votes": "2"},
    {"id": "f", "author": "new", "text": SPAM.replace("big", "huge"), "language": "en", "votes": "-1"},
    {"id": "g", "author": "new", "text": "Le bac est en retard", "language": "fr"},
]


@pytest.fixture
def dataset(project):
    return import_rows(project, ROWS)


def exclude(client, dataset, reason="Junk", **query):
    response = client.post(reverse("exclusion_new", args=[dataset.pk], query=query), {"reason": reason})
    assert response.status_code == 302, response.text
    return dataset.exclusions.latest("pk")


def left(dataset):
    return "".join(Selection(fresh(dataset)).posts["id"])


def key_of(dataset, source_id):
    return dataset.posts.get(source_id=source_id).pk


@pytest.mark.parametrize(
    ("query", "now", "later"),
    [
        ({"q": "votes<0"}, "acd01234", "eg"),
        ({"q": "language!=en"}, "abd01234", "ef"),
        ({"kind": "retweet"}, "abc01234", "efg"),
        ({"authors": "@BEN, cy"}, "ad01234", "fg"),
        ({"copies_of": "2"}, "abcd", "eg"),
        ({"flooding": "1"}, "abcd", "efg"),
        ({"repeats": "1"}, "abc0", "eg"),
        ({"keys": "b"}, "acd01234", "efg"),
    ],
)
def test_an_exclusion_is_previewed_holds_for_later_posts_and_is_reversible(owner, dataset, query, now, later):
    query = {
        name: key_of(dataset, text) if name in ("keys", "copies_of") else text for name, text in query.items()
    }
    preview = owner.get(reverse("exclusion_new", args=[dataset.pk]), query).context
    assert ({post.source_id for post in preview["posts"]}, left(dataset)) == (
        set("abcd01234") - set(now),
        "abcd01234",
    )
    exclusion = exclude(owner, dataset, **query)
    assert left(dataset) == now
    import_rows(dataset.project, LATER, dataset)
    download = owner.get(reverse("posts", args=[dataset.pk]), {"format": "jsonl"}).getvalue()
    assert "".join(pl.read_ndjson(io.BytesIO(download))["id"]) == now + later
    owner.post(exclusion.get_absolute_url(), {"action": "lift"})
    assert left(dataset) == "abcd01234efg"
    owner.post(exclusion.get_absolute_url(), {"action": "restore"})
    assert left(dataset) == now + later


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"q": "nothing"}, "nothing to exclude"),
        ({"q": "-nothing"}, "leave no post"),
        ({"q": "vots>1"}, "Did you mean votes"),
        ({"authors": "ana zed"}, "no post by zed"),
        ({}, "Type a search"),
    ],
)
def test_a_mistaken_exclusion_is_refused_with_its_cause(owner, dataset, query, cause):
    assert cause in owner.post(reverse("exclusion_new", args=[dataset.pk], query=query), {"reason": "x"}).text
    assert not dataset.exclusions.exists()


def test_the_usual_junk_is_suggested_until_it_is_excluded(owner, dataset):
    def found():
        return owner.get(reverse("clean_suggestions", args=[dataset.pk])).context["found"]

    assert (found().floods["posts"].to_list(), found().accounts["author"].to_list()) == ([5], ["bot"])
    assert (found().languages, found().repeats) == ([("en", 8), ("de", 1)], 5)
    exclude(owner, dataset, authors="bot")
    assert (len(found().floods), len(found().accounts), found().repeats) == (0, 0, 1)


def test_the_table_adds_up_where_exclusions_overlap_and_the_report_names_nobody(owner, dataset):
    exclude(owner, dataset, "Bots", authors="bot")
    exclude(owner, dataset, "Repeats", repeats=1)
    table = left_out_table(Excluded.today(dataset.current)).data
    assert table[:, 2:].rows() == [(None, None, 9), (5, 5, 4), (5, 1, 3), (None, 6, 3)]
    report = Downloaded(owner, dataset).body
    assert ("Posts by 1 account" in report, "Posts by bot" in report) == (True, False)


def test_a_stored_selection_keeps_its_posts_whatever_changes(owner, dataset):
    join(owner, dataset, b"user,party\nana,Green\nbot,Green\n")
    first = exclude(owner, dataset, authors="bot")
    record = Selection(fresh(dataset), {"q": "party:Green"}).record()
    version = dataset.current
    owner.post(first.get_absolute_url(), {"action": "lift"})
    exclude(owner, dataset, q="ferry")
    owner.post(reverse("authors_remove", args=[dataset.pk]))
    import_rows(dataset.project, LATER, dataset)
    stored = Selection.recorded(Dataset.objects.get(pk=dataset.pk).versions.get(pk=version.pk), record)
    assert ("".join(stored.posts["id"]), stored.excluded_count, stored.returned_count) == ("ad", 5, 5)
    assert "".join(stored.today().posts["id"]) == "d01234"


def test_exclusions_outlast_the_undoing_of_an_import(owner, dataset):
    exclude(owner, dataset, q="language!=en")
    dataset = import_rows(dataset.project, LATER, dataset)
    exclude(owner, dataset, authors="ben")
    undo(last_import(dataset), owner.user)
    work_off()
    assert left(dataset) == "ad01234"
    assert all(
        each.keys.is_in(fresh(dataset).frame["key"].implode()).all() for each in dataset.post_lists.all()
    )
    import_rows(dataset.project, LATER[::-1], Dataset.objects.get(pk=dataset.pk))
    assert left(dataset) == "ad01234f"


def test_a_round_draws_no_excluded_post_and_its_coder_cannot_see_which_they_are(owner, dataset):
    exclude(owner, dataset, "Zebra", authors="bot")
    round_ = new_round(owner, dataset, [owner], draw="all", coders_a_post=1)
    assert sorted(item.post.source_id for item in round_.items.all()) == list("abcd")
    page = owner.get(reverse("posts", args=[dataset.pk]), {"excluded": "shown"})
    assert (len(page.context["posts"]), "5 excluded posts are left out" in page.text) == (4, True)
    assert "Zebra" not in owner.get(reverse("post", args=[dataset.pk, key_of(dataset, "0")])).text
    assert owner.get(reverse("clean", args=[dataset.pk])).status_code == 403


def test_near_copies_are_found_and_other_texts_are_not():
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefgh", k=6)) for _ in range(400)]
    originals = [chance.sample(words, chance.randint(12, 30)) for _ in range(200)]
    copies = [[*text[1:], chance.choice(words), "@someone", "12"] for text in originals]
    texts = pl.Series([" ".join(text) for text in originals + copies] + ["", "", "yes", "no"])
    groups = near_copy_groups(texts, (np.zeros(0, int), np.zeros(0, int)))
    assert len({*groups[:200], *groups[400:]}) == 204
    assert (groups[:200] == groups[200:400]).mean() > 0.98


def test_near_copies_are_found_across_batches(monkeypatch):
    monkeypatch.setattr("annotation.text.column.BATCH_BYTES", 200)
    monkeypatch.setattr("annotation.text.near_copies.PAIRS_AT_ONCE", 2)
    other = "The ferry to the island was cancelled again after strong winds this morning"
    texts = [f"{text} {ending}" for ending in ("folks", "people", "friends") for text in (SPAM, other)]
    groups = near_copy_groups(pl.Series([*texts, "12"]), (np.zeros(0, int), np.zeros(0, int)))
    assert groups.tolist() == [0, 1, 0, 1, 0, 1, 2]
