import io
import random

import numpy as np
import polars as pl
import pytest
from django.urls import reverse

from annotation.datasets import columns
from annotation.datasets.first_syntax import rewritten
from annotation.datasets.groups import groupable, grouped
from annotation.datasets.models import Version
from annotation.datasets.selection import Selection
from tests.annotation.datasets.test_columns import fresh, join
from tests.building import import_file, import_rows
from tests.labelling import new_round
from tests.live_labelling import ROUND_FORM

POSTS = """id,created_at,author,text,label,side,up votes,seen,note
0,2024-02-01T10:00:00Z,ana,side left <3,a,Left,3,2024-03-01,It rained all day and the bridge was closed
1,2024-02-02T10:00:00Z,ben,Breaking: flood,a,Far Right,NA,2024-03-31T10:00:00Z,
2,2024-02-03T10:00:00Z,ana,see http://x.org,b,LÉFT,120,,Nothing much happened here on that day
3,,cy,at 10:30,b,,-5,2024-04-01,
""".encode()


@pytest.fixture
def dataset(owner, project):
    dataset = import_file(project, POSTS).dataset
    join(owner, dataset, b"user,party,seats\nana,Green,3\ncy,Red,1\n")
    return dataset


def found(version, search):
    selection = Selection(version, {"q": search})
    return selection.form.errors["q"][0] if selection.form.errors else "".join(selection.posts["id"])


def test_columns_are_searched_as_the_manual_says_and_a_fault_is_named(dataset):
    version = fresh(dataset)
    searches = {
        "side:left": "02",
        "side=Left": "0",
        "side!=Left": "12",
        'SIDE:"far right"': "1",
        "side:far": "",
        "side:far*": "1",
        "side:*": "012",
        "-side:*": "3",
        "NOT side:left": "13",
        '"up votes">3': "2",
        "up_votes >= 3": "02",
        "up_votes<-1 OR party:green": "023",
        "up_votes:-5..3": "03",
        "(up_votes:4.. OR seats<=1)": "23",
        "seen:2024-03": "01",
        "seen>2024-03-31": "3",
        "seen>2024-03-31T09:00": "13",
        "seen<=2024": "013",
        "note:BRIDGE": "0",
        "label:b -created_at:*": "3",
        "left <3": "0",
        "Breaking: flood": "1",
        "http://x.org": "2",
        "10:30": "3",
        rewritten("side:left"): "0",
        rewritten("left<3 side = left"): "0",
    }
    assert {search: found(version, search) for search in searches} == searches
    faults = {
        "prty:Green": "no column “prty”. Did you mean party?",
        "up_vote > 3": 'Did you mean "up votes"?',
        "side>3": "no column of numbers or dates",
        "seats:many": "“many” is none",
        "seen:2024-13": "“2024-13” is none",
        "seats:3..1": "runs backwards",
        "side: left": "needs a value",
        'side:"far': "never closed",
    }
    assert [search for search, cause in faults.items() if cause not in found(version, search)] == []


def test_a_selection_follows_the_table_about_authors(owner, dataset):
    before = Selection(fresh(dataset), {"q": "party:Green"})
    assert {before: before.count}[before] == 2
    join(owner, dataset, b"user,party\nben,Green\n")
    after = Selection(fresh(dataset), {"q": "party:Green"})
    assert (after != before, after.count) == (True, 3)


def test_each_group_has_the_search_for_just_its_posts_and_stored_columns_equal_the_rows(project):
    chance = random.Random(0)
    makers = {
        "*": lambda: chance.choice(["a", "A", 'b "c"', "x*", "(d)", " e", "1..2", "OR", "“q”", "é,"]),
        "from": lambda: str(chance.choice([0] * 9 + [1, 2, 3, 50, 700])),
        'a "b"\\': lambda: repr(chance.gauss(0, 1e-4)),
        "cell": lambda: f"202{chance.randrange(2)}-0{chance.randint(1, 9)}-1{chance.randrange(9)}",
        "^.*$": lambda: "7",
    }

    def rows(ids):
        cells = ({name: make() for name, make in makers.items() if chance.random() < 0.9} for _ in ids)
        return [
            {"id": f"p{n}", "text": f"post {n}", "created_at": "2024-01-01", **own}
            for n, own in zip(ids, cells, strict=True)
        ]

    dataset = import_rows(project, rows(range(50, 80)), import_rows(project, rows(range(60))))
    version = dataset.current
    assert set(makers) <= set(groupable(version))
    for name, edges in [*((name, ()) for name in groupable(version)), ("from", (1, 2.5, 9000))]:
        split = grouped(version, name, edges=edges)
        for place, group in enumerate(split.groups):
            mask = Selection(version, {"q": group.term}).mask
            assert np.array_equal(mask, split.numbers == place), group
            assert group.size == mask.sum()
    assert grouped(version, "from").groups[0].name == "0"
    for _ in range(2):
        for each in dataset.versions.all():
            wanted = list(columns.columns_of(each).values())
            for cells in columns.cells_of(each, each.frame, wanted):
                assert columns.as_written(each, cells.name).equals(cells)
        assert not Version.objects.filter(columns_file="").exists()
        Version.objects.update(columns_file="")


def test_posts_are_sorted_by_a_column_with_the_missing_last(owner, dataset):
    def order(name):
        page = owner.get(reverse("posts", args=[dataset.pk]), {"order": name})
        return "".join(post.source_id for post, _ in page.context["posts"])

    orders = {"newest": "2103", "down:up votes": "2031", "up:up votes": "3021", "down:party": "3021"}
    assert {name: order(name) for name in orders} == orders


def test_a_column_makes_strata_and_a_blinded_coder_reaches_no_column(owner, dataset):
    form = {"draw": "stratified", "strata": "column:party", "coders_a_post": 1, "q": "label:a OR label:b"}
    sent = ROUND_FORM | form | {"coders": [owner.user.pk], "size": 3}
    assert "3 strata, which need" in owner.post(reverse("round_new", args=[dataset.pk]), sent).text
    assert not dataset.rounds.exists()
    round_ = new_round(owner, dataset, [owner], size=4, **form)
    strata = {item.post.source_id: round_.stratum_name(item.stratum) for item in round_.items.all()}
    assert strata == {"0": "Green", "1": "(no value)", "2": "Green", "3": "Red"}

    assert "label:a" not in owner.get(round_.get_absolute_url()).text
    posts = reverse("posts", args=[dataset.pk])
    for search in ("label:a", "-side:left", "flood OR seats>1"):
        for page in (posts, reverse("round_new", args=[dataset.pk])):
            assert "hidden until you finish" in str(
                owner.get(page, {"q": search}).context["selection"].form.errors
            )
    table = pl.read_ndjson(io.BytesIO(owner.get(posts, {"order": "down:side", "format": "jsonl"}).getvalue()))
    assert "".join(table["id"]) == "0123"
