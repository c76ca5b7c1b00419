import numpy as np
import pytest
from scipy import stats

from annotation.stats.inference import bootstrap_interval, holm, paired_test


def test_the_bootstrap_interval_is_seeded_and_near_students():
    values = np.random.default_rng(0).normal(size=300)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert bootstrap_interval(values) == bootstrap_interval(values[::-1]) == pytest.approx(expected, abs=0.01)


def test_one_value_has_no_interval_and_no_test():
    assert bootstrap_interval([1]) is None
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
