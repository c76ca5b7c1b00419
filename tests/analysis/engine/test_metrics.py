import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from analysis.engine.metrics import MEASURES, measure_tables, score, score_table
from topicsite.errors import InputError


@pytest.mark.parametrize(
    ("topics", "expected"),
    [([0, 0, 1, 2, 3, 3], [1, 0.8641, 0.6667]), ([0, 0, 1, 0, 2, 2], [0.8333, 0.6853, 0.5])],
)
def test_the_papers_worked_examples(topics, expected):
    scores = score(list("aaabcc"), topics)
    assert [round(scores[name], 4) for name in ("purity", "nmi", "f")] == expected


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(-1, 5)), min_size=1, max_size=60))
def test_scores_equal_scikit_learns_with_the_unassigned_as_one_cluster(pairs):
    gold, topics = zip(*pairs, strict=True)
    scores = score(gold, topics)
    assert scores["nmi"] == pytest.approx(metrics.normalized_mutual_info_score(gold, topics), abs=1e-9)
    assert scores["ari"] == pytest.approx(metrics.adjusted_rand_score(gold, topics), abs=1e-9)
    # With every post alone on both sides, scikit-learn's AMI is 0 / 0 and rounding decides.
    if not len(set(gold)) == len(set(topics)) == len(gold):
        assert scores["ami"] == pytest.approx(metrics.adjusted_mutual_info_score(gold, topics), abs=1e-6)


def test_unassigned_posts_are_wrong_and_pair_with_nobody():
    scores = score(list("aaabbb"), [0, 0, 0, -1, -1, -1])
    assert scores == {name: 1 if name in ("nmi", "ami", "ari", "precision") else 0.5 for name in MEASURES} | {
        "f": pytest.approx(2 / 3)
    }


def test_matched_accuracy_gives_a_label_to_one_topic_only():
    scores = score(list("aaaabb"), [0, 0, 1, 1, 2, 2])
    assert (scores["purity"], scores["accuracy"], scores["inverse_purity"]) == (1, 4 / 6, 4 / 6)


def test_posts_with_no_label_are_skipped():
    assert score(["a", "", None, float("nan"), "b"], [0, 0, 1, -1, 1]) == score(["a", "b"], [0, 1])


def test_nothing_assigned_scores_nothing():
    assert not any(score(list("aab"), [-1, -1, -1]).values())


@pytest.mark.parametrize(("gold", "cause"), [(["a"], "1 labels for 2 posts"), (["", ""], "has a label")])
def test_labels_that_cannot_be_scored_are_refused(gold, cause):
    with pytest.raises(InputError, match=cause):
        score(gold, [0, 1])


@pytest.mark.parametrize("name", [name for name in MEASURES if name != "ami"])
def test_many_tables_score_as_each_does_alone(name):
    tables = np.random.default_rng(0).integers(9, size=(5, 4, 3))
    np.testing.assert_allclose(measure_tables(tables, name), [score_table(table)[name] for table in tables])


@pytest.mark.parametrize("topics", [["a", "b"], [0, -2], [0.5, 1], [0, float("nan")]])
def test_topics_that_are_not_topic_numbers_are_refused(topics):
    with pytest.raises(InputError, match="whole numbers"):
        score(["a", "b"], topics)


def test_a_gap_in_a_pandas_column_is_no_label():
    gold = pytest.importorskip("pandas").Series(["a", None, "b"], dtype="string")
    assert score(gold, [0, 0, 1]) == score(["a", "b"], [0, 1])
