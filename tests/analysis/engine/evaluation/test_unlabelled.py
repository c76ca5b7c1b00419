import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from analysis.engine.corpus import as_corpus
from analysis.engine.evaluation.coherence import coherence, diversity
from analysis.engine.evaluation.matching import crossed, likeness, matches, suggested_k
from analysis.engine.features import features_of

FEATURES = features_of(as_corpus(["rain flood", "rain flood flood", "rain goal", "goal cup"]))


def test_npmi_worked_by_hand():
    expected = np.log(0.5 / (0.75 * 0.5)) / -np.log(0.5)
    assert coherence(FEATURES, [["rain", "flood"]]) == pytest.approx(expected)
    assert coherence(FEATURES, [["rain", "flood"], ["flood", "cup"]]) == pytest.approx((expected - 1) / 2)
    assert coherence(FEATURES, [["rain"], []]) is None


def test_diversity_is_the_share_of_distinct_words():
    assert diversity([["rain", "flood"], ["rain", "goal"]]) == 0.75


def test_likeness_is_the_adjusted_rand_index():
    first, second = np.random.default_rng(0).integers(-1, 3, (2, 200))
    assert likeness(first, np.maximum(first, second)) == pytest.approx(
        adjusted_rand_score(first, np.maximum(first, second))
    )


def test_renumbered_topics_are_matched_back():
    topics = np.array([0, 0, 1, 1, 2, -1])
    assert matches(crossed(np.array([2, 2, 0, 0, 1, -1]), topics)[:-1, :-1]) == {0: 2, 1: 0, 2: 1}


def test_the_suggested_k_balances_the_measures():
    evidence = {4: {"a": 0.9, "b": 0.2}, 8: {"a": 0.8, "b": 0.3}, 16: {"a": 0.1, "b": 0.1}}
    assert suggested_k(evidence) == (8, ["b"])
