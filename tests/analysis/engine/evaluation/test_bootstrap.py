import numpy as np
import pytest

from analysis.engine.evaluation.bootstrap import (
    DRAWS,
    MOST_BLOCKS,
    blocks_of,
    estimate,
    first_half,
    resampled,
    within_seed_noise,
)
from analysis.engine.metrics import MEASURES, score


def threads(random, count, size, right):
    """Threads with one label each, which a method gets right or wrong as a whole."""
    labels = random.integers(4, size=count)
    found = [np.where(random.random(count) < share, labels, (labels + 1) % 4) for share in right]
    return np.repeat(np.arange(count), size), *(np.repeat(each, size) for each in (labels, *found))


@pytest.mark.parametrize("measure", MEASURES)
def test_the_first_value_is_the_score_itself(measure):
    random = np.random.default_rng(0)
    topics, labels = random.integers(-1, 90, 300), random.integers(70, size=300)
    values = resampled(topics, labels, blocks_of(np.arange(300)), measure)
    assert len(values) == DRAWS + 1
    assert values[0] == pytest.approx(score(labels, topics)[measure])


def test_intervals_cover_the_truth_when_threads_are_kept_together_and_not_otherwise():
    random, covered = np.random.default_rng(0), []
    for _ in range(200):
        groups, labels, topics = threads(random, 120, 8, [0.75])
        intervals = (
            estimate(resampled(topics, labels, blocks, "purity"), blocks.max() + 1)
            for blocks in (blocks_of(groups), blocks_of(np.arange(len(groups))))
        )
        covered.append([each.low <= 0.75 <= each.high for each in intervals])
    together, apart = np.mean(covered, axis=0)
    assert 0.91 <= together <= 0.985
    assert apart < 0.65


@pytest.mark.parametrize(("right", "least", "most"), [([0.8, 0.8], 0, 0.09), ([0.9, 0.65], 0.9, 1)])
def test_the_paired_test_finds_real_gaps_and_few_others(right, least, most):
    random, found = np.random.default_rng(1), []
    for _ in range(150):
        groups, labels, first, second = threads(random, 200, 3, right)
        draws = [resampled(topics, labels, blocks_of(groups), "nmi") for topics in (first, second)]
        found.append(estimate(draws[0] - draws[1], 200).p < 0.05)
    assert least <= np.mean(found) <= most


def test_bundling_many_groups_keeps_the_intervals_width():
    groups, labels, topics = threads(np.random.default_rng(2), 20_000, 1, [0.75])
    found = estimate(resampled(topics, labels, blocks_of(groups), "purity"), MOST_BLOCKS)
    assert found.high - found.value == pytest.approx(1.96 * (0.75 * 0.25 / 20_000) ** 0.5, rel=0.12)


def test_a_few_threads_give_no_interval():
    groups, labels, topics = threads(np.random.default_rng(3), 5, 100, [0.7])
    assert estimate(resampled(topics, labels, blocks_of(groups), "nmi"), 5).low is None


def test_equal_runs_do_not_differ():
    assert estimate(np.zeros(DRAWS + 1), 100).p == 1


def test_the_halves_are_even_and_cut_no_group():
    groups = np.random.default_rng(4).integers(300, size=2000)
    half = first_half(groups)
    assert not set(groups[half]) & set(groups[~half])
    assert abs(half.sum() - 1000) < 15


def test_a_gap_smaller_than_the_seeds_spread_is_within_it():
    assert within_seed_noise([0.5, 0.7, 0.6], [0.55, 0.75, 0.65])
    assert not within_seed_noise([0.50, 0.51, 0.52], [0.60, 0.61, 0.62])
