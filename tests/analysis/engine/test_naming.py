import numpy as np
import pytest

from analysis.engine.corpus import as_corpus
from analysis.engine.naming import names_of
from analysis.engine.registry import METHODS, build
from tests.planted_posts import planted

COURT = [
    "Today the Supreme Court heard a case on abortion rights",
    "We must defend abortion rights at the Supreme Court",
    "What will the Supreme Court do?",
    "Abortion rights are on the line, says @ann https://t.co/x",
    "March for abortion rights outside the Supreme Court",
]
LOANS = [
    "Cancel all the student debt",
    "Student debt is crushing a generation",
    "Millions are buried under student debt",
    "The Department of Education can end student debt",
    "Write to the Department of Education",
    "Thanks to the Department of Education",
    "Nothing from the Department of Education",
]


def named(*groups, themes=(), hidden=()):
    topics = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    return names_of(as_corpus([text for group in groups for text in group]), topics, themes, hidden)


def test_names_are_whole_phrases_in_the_posts_own_case():
    names, _ = named(COURT, LOANS)
    assert [set(name.split(", ")) for name in names] == [
        {"Supreme Court", "abortion rights"},
        {"student debt", "Department of Education"},
    ]


def test_a_flood_of_copies_counts_once_in_a_name():
    assert named(COURT + ["Win a voucher"] * 50, LOANS) == named([*COURT, "Win a voucher"], LOANS)


def test_a_hidden_word_is_in_no_name():
    assert "abortion" not in named(COURT, LOANS, hidden=["abortion"])[0][0].lower()


def test_topics_with_the_same_phrases_get_different_names():
    names, _ = named(COURT, COURT, COURT, LOANS)
    assert len(set(names)) == 4


def test_a_theme_is_named_from_all_of_its_topics():
    names, themes = named(COURT, LOANS, ["Rain again", "Heavy rain"], themes=[0, 0, 1])
    assert all(set(name.split(", ")) & set(themes[0].split(", ")) for name in names[:2])
    assert themes[1] == names[2]


@pytest.mark.parametrize(
    ("texts", "phrase"),
    [
        (["人工智能改变了世界", "我们在学习人工智能", "人工智能很有用", "他说人工智能太贵"], "人工智能"),
        (
            ["緊急事態宣言が出た", "また緊急事態宣言です", "緊急事態宣言はいつまで", "今も緊急事態宣言だ"],
            "緊急事態宣言",
        ),
        (["วันนี้น้ำท่วมหนัก", "ข่าวน้ำท่วมเชียงใหม่", "บ้านผมน้ำท่วม", "น้ำท่วมอีกแล้ว"], "น้ำท่วม"),
    ],
)
def test_scripts_with_no_spaces_get_real_words(texts, phrase):
    assert named(texts, LOANS)[0][0].split(", ")[0] == phrase


def test_posts_with_no_word_give_an_empty_name():
    assert named(["😀", "https://t.co/x"], [""])[0] == ["", ""]


@pytest.mark.parametrize("method", [name for name in METHODS if name != "fusion"])
def test_every_method_names_its_topics(method):
    result = build(method, k=3).fit(planted()).result_
    assert len(set(result.names) - {""}) == len(result.trust) == 3
