import numpy as np
import pytest
from scipy import stats

from annotation.stats.rates import p_above, rate


@pytest.mark.parametrize("found", [0, 3, 10])
def test_equal_weights_give_wilsons_interval_and_the_binomial_test(found):
    ours, theirs = rate([1] * found + [0] * (10 - found)), stats.binomtest(found, 10)
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs.proportion_ci(method="wilson")))
    assert p_above(0.25, found / 10, 10) == pytest.approx(stats.binomtest(found, 10, 0.25, "greater").pvalue)


def test_what_is_certain_widens_no_interval():
    whole = rate([1, 0, 1], [5, 1, 2], True)
    assert (whole.low, whole.value, whole.high) == (0.875, 0.875, 0.875)
    part, rest = rate([1, 1, 0], [8, 1, 1], [True, False, False]), rate([1, 0])
    assert (part.low, part.high) == pytest.approx((0.8 + 0.2 * rest.low, 0.8 + 0.2 * rest.high))


def test_the_interval_of_unequal_strata_holds_the_truth():
    chance, held = np.random.default_rng(0), 0
    for _ in range(500):
        strata, each = chance.integers(2, 20), chance.integers(3, 30)
        sizes, truths = chance.lognormal(0, 1.5, strata), chance.beta(3, 1, strata)
        found = rate(chance.random(strata * each) < truths.repeat(each), sizes.repeat(each))
        held += found.low <= np.average(truths, weights=sizes) <= found.high
    assert held >= 470
