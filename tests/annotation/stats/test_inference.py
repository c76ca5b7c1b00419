import numpy as np
import pytest
from scipy import stats

from annotation.stats.inference import holm, mean_interval, paired_test


def test_the_interval_of_many_values_is_near_students_in_any_order():
    values = np.random.default_rng(0).uniform(-1, 1, size=300)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean_interval(values, -1) == mean_interval(values[::-1], -1) == pytest.approx(expected, abs=0.001)


SCORES = {
    "P@1 of a good system": (lambda chance, size: chance.random(size) < 0.9, 0.9),
    "P@10": (lambda chance, size: chance.binomial(10, chance.beta(2, 1, size)) / 10, 2 / 3),
    "NDCG near the top": (lambda chance, size: chance.beta(9, 1, size), 0.9),
}


@pytest.mark.parametrize("stories", [2, 4, 8, 30])
@pytest.mark.parametrize(("draw", "truth"), SCORES.values(), ids=SCORES)
def test_the_interval_holds_the_mean_with_few_stories(draw, truth, stories):
    low, high = np.transpose(
        [mean_interval(each) for each in draw(np.random.default_rng(0), (1500, stories))]
    )
    assert np.mean((low <= truth) & (truth <= high)) >= 0.92
    assert np.mean(high - low) < 2.2 / stories**0.5


def test_one_value_has_no_interval_and_no_test():
    assert mean_interval([1]) is None
    assert paired_test([1], [0]) is None


@pytest.mark.parametrize(("n", "tolerance"), [(9, 1e-12), (15, 0.015)])
def test_the_paired_test_matches_scipys_exact_one(n, tolerance):
    a, b = np.random.default_rng(n).normal(size=(2, n))
    exact = stats.permutation_test((a - b,), np.mean, permutation_type="samples", n_resamples=np.inf)
    assert paired_test(a, b) == pytest.approx(exact.pvalue, abs=tolerance)


def test_equal_systems_do_not_differ():
    assert paired_test([0.1, 0.5], [0.1, 0.5]) == 1


def test_holm_keeps_the_order_of_p_values():
    assert holm([0.04, None, 0.01, 0.03, 0.9]) == pytest.approx([0.09, None, 0.04, 0.09, 0.9])
