from math import log2

import pytest

from annotation.stats.study import MEASURES, score_study
from topicsite.errors import InputError

ANSWERS = {"H": "high", "S": "somewhat", "N": "not", "X": "spam"}


def judged(story, **posts):
    return [(story, post, i, ANSWERS[key]) for post, keys in posts.items() for i, key in enumerate(keys)]


LISTS = {"story": {"ours": list("abcd"), "other": list("ce")}}
COMPLETE = judged("story", a="HSN", b="SSH", c="NXH", d="HHS", e="HHH")


def test_the_table_equals_one_worked_by_hand():
    row = {name: score.mean for name, score in score_study(LISTS, COMPLETE).table["ours"].items()}
    gain = 1 + 3 / log2(4)
    everyones, own = gain / (3 + 3 / log2(3) + 1 / log2(4)), gain / (3 + 1 / log2(3))
    expected = [0, 0.2, 0.1, 1, 0.4, 0.2, everyones, everyones, own, own]
    assert row == pytest.approx(dict(zip(MEASURES, expected, strict=True)))


def test_posts_without_a_majority_are_counted_and_bound_the_scores():
    scores = score_study(LISTS, COMPLETE)
    assert (scores.coverage.judged, scores.coverage.no_majority, scores.coverage.share_judged) == (4, 1, 1)
    assert scores.table["ours"]["P@5 lenient"].bounds == (0.4, 0.6)
    assert scores.table["ours"]["P@1 lenient"].bounds == (0, 1)
    assert scores.qrels == {"story": {"b": 1, "c": 0, "d": 3, "e": 3}}


def test_a_story_with_an_unjudged_post_waits():
    lists = {1: {"ours": ["a"]}, 2: {"ours": ["a", "b"]}}
    scores = score_study(lists, judged(1, a="HH") + judged(2, a="HS", b="NNN"))
    assert (scores.scored_stories, scores.waiting_stories) == ([1], [2])
    score = scores.table["ours"]["P@1 strict"]
    assert (score.mean, score.outlook) == (1, (0.5, 1))
    assert scores.coverage.share_judged == pytest.approx(2 / 3)


def test_a_study_without_answers_has_no_scores():
    for method in ("majority", "dawid-skene"):
        scores = score_study(LISTS, [], method=method)
        assert {score.mean for score in scores.table["ours"].values()} == {None}
        assert scores.agreement.kappa.reason


def test_closing_lets_the_answers_so_far_decide_but_scores_no_story_with_an_unjudged_post():
    lists = {story: {"ours": ["a", "b"]} for story in (1, 2)}
    scores = score_study(lists, judged(1, b="H") + judged(2, a="H", b="H"), closed=True)
    score = scores.table["ours"]["P@5 strict"]
    assert (score.by_story, scores.waiting_stories, scores.coverage.unjudged) == ({2: 0.4}, [1], 1)


def test_one_judge_answering_twice_is_no_majority():
    assert score_study({1: {"ours": ["a"]}}, judged(1, a="H") * 2).verdicts[1]["a"].state == "unjudged"


def test_dawid_skene_settles_a_three_way_split_by_the_sound_judges():
    answers = {f"p{i}": truth * 2 + "HSN"[i // 3 % 3] for i, truth in enumerate("HSN" * 9)}
    answers |= {f"q{i}": truth + "N" + truth for i, truth in enumerate("HS" * 4)} | {"split": "HNS"}
    lists = {1: {"ours": list(answers)}}
    assert score_study(lists, judged(1, **answers)).verdicts[1]["split"].grade is None
    assert score_study(lists, judged(1, **answers), method="dawid-skene").verdicts[1]["split"].grade == 3


def test_systems_are_compared_over_stories_with_holms_correction():
    lists = {story: {"good": ["a"], "bad": ["b"], "absent": []} for story in range(6)}
    scores = score_study(lists, [row for story in lists for row in judged(story, a="HHH", b="NNN")])
    first = scores.comparisons[0]
    assert (first.measure, first.first, first.second) == ("P@1 strict", "good", "bad")
    assert (first.difference, first.p, first.p_holm) == (1, 2 / 64, 6 / 64)
    # Wilson's for 6 of 6.
    assert scores.table["good"]["NDCG@10"].interval == pytest.approx((0.6097, 1), abs=1e-4)


def test_an_unknown_answer_is_named():
    with pytest.raises(InputError, match="“maybe”"):
        score_study(LISTS, [("story", "a", 1, "maybe")])
