import json

import numpy as np
import pytest

from analysis import Corpus, Fusion, assign, k_range, recut
from analysis.engine.corpus import as_corpus
from analysis.engine.guides import Guide, as_guides, parse_guides, read_guides
from topicsite.errors import InputError

SUBJECTS = {
    "weather": "rain storm flood wind thunder cloud snow forecast hail drizzle",
    "football": "goal striker penalty league referee match keeper stadium soccer football",
    "cooking": "recipe oven garlic pasta sauce butter bake onion flour soup",
    "money": "bank loan interest stock market investor debt mortgage shares profit",
}
EACH = 40
TWO = [Guide("Immigration", "border, asylum, DACA"), Guide("Guns")]
NOTHING = {"Quantum physics": "quarks, gluons"}


@pytest.fixture(scope="module")
def corpus() -> Corpus:
    rng = np.random.default_rng(0)
    words = [each.split() for each in SUBJECTS.values() for _ in range(EACH)]
    return as_corpus([" ".join(rng.choice(each, 5, replace=False)) for each in words])


def fit(corpus, guides, **settings):
    return Fusion(guides=guides, encoder="static", **settings).fit(corpus).result_


def by_subject(result):
    return [set(each.tolist()) for each in result.topics.reshape(len(SUBJECTS), EACH)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.txt", "Immigration: border, asylum, DACA\nGuns\n"),
        ("g.txt", "\ufeff# Mine\r\n\r\n1. Immigration - border, asylum, DACA\r\n* Guns:\r\n"),
        ("g.txt", "Immigration\tborder, asylum, DACA\nGuns"),
        ("g.txt", 'name,description\nImmigration,"border, asylum, DACA"\nGuns,'),
        ("g.csv", 'id;Definition;Label\n1;"border, asylum, DACA";Immigration\n2;;Guns\n;;\n'),
        ("g.csv", "Topic,Keywords\nImmigration,border, asylum, DACA\nGuns\n"),
        ("g.csv", "Immigration,border,asylum,DACA\nGuns,,,\n"),
        ("g.csv", "Immigration: border, asylum, DACA\nGuns:\n"),
        ("g.json", json.dumps({"Immigration": "border, asylum, DACA", "Guns": None})),
        ("g.json", json.dumps({"guides": {"Immigration": ["border", "asylum", "DACA"], "Guns": []}})),
        ("g.json", json.dumps([{"name": "Immigration", "description": "border, asylum, DACA"}, "Guns"])),
        ("g.jsonl", '{"label": "Immigration", "words": ["border", "asylum", "DACA"]}\n{"label": "Guns"}'),
    ],
)
def test_a_file_is_read_as_people_write_it(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert read_guides(tmp_path / name) == TWO


@pytest.mark.parametrize("encoding", ["utf-16", "windows-1252"])
def test_a_file_may_come_from_windows(tmp_path, encoding):
    (tmp_path / "g.txt").write_bytes("Cafés: coffee and tea\n".encode(encoding))
    assert read_guides(tmp_path / "g.txt") == [Guide("Cafés", "coffee and tea")]


@pytest.mark.parametrize(
    "name", ["Law: crime", "1. Tax", "A - B", '"So" true', "# 1", "{x}", "name,words", "#MeToo"]
)
def test_any_guide_is_written_as_a_line_that_reads_back(name):
    for guides in ([Guide(name, "a: b - c"), Guide("Last")], [Guide(name)]):
        assert parse_guides("\n".join(map(str, guides))) == guides


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("Guns\nguns: rifles", "stands twice"),
        (": border", "has no name"),
        ("word " * 30, "over 80 characters"),
        ('{"Guns": ', "begin like JSON"),
        ({"Guns": 3}, "text or a list of words"),
        ([3], "a name with a description"),
        (3, "must be given as"),
        ([f"Guide {n}" for n in range(201)], "the most is 200"),
    ],
)
def test_bad_guides_are_refused_by_their_cause(given, cause):
    with pytest.raises(InputError, match=cause):
        as_guides(given)


def test_guides_come_first_in_their_order_and_take_their_subjects_only(corpus):
    result = fit(corpus, {"Food": "recipe, oven", **NOTHING, "Sport": "football"})
    weather, football, cooking, money = by_subject(result)
    assert (cooking, football) == ({0}, {2})
    assert min(weather | money) > 2
    assert not weather & money
    assert result.names[:3] == result.theme_names[:3] == result.guides == ["Food", "Quantum physics", "Sport"]
    assert result.themes[:3] == [0, 1, 2]
    assert min(result.themes[3:]) == 3
    assert result.details["empty_guides"] == ["Quantum physics"]
    assert (result.terms[1], result.trust[1].stability, result.trust[1].cautions) == ([], None, [])
    assert result.trust[0].stability > 0.9
    assert result.confidence[result.topics == 0].min() > 0.5


def test_k_counts_the_guides_and_a_recut_leaves_them_alone(corpus):
    result = fit(corpus, {"Sport": "football", **NOTHING}, k=5)
    assert by_subject(result)[1] == {0}
    assert (len(result.names), k_range(result)[0]) == (5, 3)
    for k in (3, 7):
        again = recut(corpus, result, k)
        assert (len(again.names), again.names[:2]) == (k, result.guides)
        assert ((again.topics == 0) == (result.topics == 0)).all()
    with pytest.raises(InputError, match="3 to"):
        recut(corpus, result, 2)


def test_with_k_guides_every_post_is_placed_or_the_rest_are_left(corpus):
    guides = dict.fromkeys(SUBJECTS, "") | NOTHING
    placed = fit(corpus, guides, k=5, strays="place")
    assert by_subject(placed) == [{0}, {1}, {2}, {3}]
    assert len(placed.names) == len(placed.terms) == len(placed.trust) == 5
    assert not k_range(placed)
    assert by_subject(fit(corpus, ["football", "weather"], k=2, strays="leave")) == [{1}, {0}, {-1}, {-1}]
    assert fit([*corpus.texts, "", "?"], ["football", "weather"], k=2, strays="place").topics.min() == 0


def test_new_posts_join_guided_topics_and_none_takes_an_empty_ones_number(corpus):
    result = fit(corpus, {"Sport": "football", "Weather": "rain", **NOTHING}, k=3, strays="leave")
    new = assign(corpus, result, as_corpus(["striker goal penalty", "storm rain wind"]))
    assert (new.topics.tolist(), new.names, new.guides) == ([0, 1], result.names, result.guides)


@pytest.mark.parametrize("count", [1, 2, 3, 5])
@pytest.mark.parametrize("guides", [["rain"], list(NOTHING), ["rain", "goal"]])
def test_a_few_posts_are_enough(count, guides):
    posts = ["Rain floods the city", "What a goal!", "Floods after rain", "A late goal", "Bake a cake"]
    result = fit(posts[:count], guides)
    assert result.names[: len(guides)] == guides
    assert (result.topics[0] == 0) == (guides[0] == "rain")


def test_row_order_and_threads_change_nothing(corpus):
    order, guides = np.random.default_rng(1).permutation(len(corpus)), {"Sport": "football"}
    first, second = fit(corpus, guides, n_jobs=1), fit(corpus.subset(order), guides, n_jobs=2)
    assert (first.topics[order] == second.topics).all()


@pytest.mark.parametrize(
    ("chosen", "cause"), [({"k": 2}, "cannot be 2"), ({"use_content": False}, "content")]
)
def test_settings_that_cannot_work_with_guides_are_refused(corpus, chosen, cause):
    with pytest.raises(InputError, match=cause):
        fit(corpus, list(SUBJECTS), **chosen)
