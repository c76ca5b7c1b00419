import numpy as np
import pytest

from annotation.stats.shares import FEWEST_TEXTS, Population, Sample, estimate_shares

TEXTS = 20_000


def world(accuracy=0.85, seed=0):
    """Three labels, one at 3 %, that differ between two strata, and a classifier biased to the first."""
    chance = np.random.default_rng(seed)
    stratum = (np.arange(TEXTS) >= 4000).astype(int)
    rare, common = chance.choice(3, TEXTS, p=[0.3, 0.63, 0.07]), chance.choice(3, TEXTS, p=[0.7, 0.28, 0.02])
    coded = np.where(stratum == 0, rare, common)
    guess = np.where(chance.random(TEXTS) < accuracy, coded, chance.choice(3, TEXTS, p=[0.8, 0.15, 0.05]))
    return coded, np.eye(3)[guess], stratum


def draws(coded, predicted, stratum, copies, count, size=300):
    chance, population = np.random.default_rng(1), Population.of(predicted, copies)
    members = [np.flatnonzero(stratum == each) for each in (0, 1)]
    for _ in range(count):
        at = np.concatenate([chance.choice(own, size, replace=False) for own in members])
        probability = size / np.array([len(own) for own in members])[stratum[at]]
        yield population, Sample(coded[at], predicted[at], copies[at], probability, stratum[at])


@pytest.mark.parametrize("most_copies", [1, 3])
def test_intervals_cover_the_truth_and_are_narrower_than_the_samples_alone(most_copies):
    coded, predicted, stratum = world()
    copies = np.random.default_rng(2).integers(1, most_copies + 1, TEXTS).astype(float)
    truth, found = np.bincount(coded, copies) / copies.sum(), []
    for population, sample in draws(coded, predicted, stratum, copies, 2000):
        both, alone = estimate_shares(population, sample), estimate_shares(population, sample, False)
        found.append(
            [(both.low <= truth) & (truth <= both.high), both.high - both.low, alone.high - alone.low]
        )
    coverage, width, width_alone = np.mean(found, axis=0)
    assert truth[2] == pytest.approx(0.03, abs=0.003)
    assert ((coverage >= 0.93) & (coverage <= 0.97)).all()
    assert (width < 0.8 * width_alone).all()


def test_a_viral_text_that_the_classifier_gets_wrong_and_nobody_coded_widens_the_interval():
    coded, predicted, stratum = world()
    copies = np.ones(TEXTS)
    ((population, sample),) = draws(coded, predicted, stratum, copies, 1)
    before = estimate_shares(population, sample)
    after = estimate_shares(Population.of(np.vstack([predicted, [1, 0, 0]]), np.append(copies, 3000)), sample)
    assert after.high[0] - after.low[0] > 2 * (before.high[0] - before.low[0])


def test_a_classifier_that_guesses_gets_no_weight():
    ((population, sample),) = draws(*world(accuracy=0), np.ones(TEXTS), 1)
    assert (estimate_shares(population, sample).trust < 0.15).all()


def test_the_sample_alone_weighs_each_text_by_its_copies_and_its_chance():
    coded, stratum = np.repeat([0, 1], 20), np.repeat([0, 1], 20)
    sample = Sample(coded, np.zeros((40, 2)), np.repeat([3.0, 1], 20), np.repeat([0.5, 0.1], 20), stratum)
    population = Population.of(np.zeros((240, 2)), np.repeat([3, 1], [40, 200]))
    assert estimate_shares(population, sample).share == pytest.approx([120 / 320, 200 / 320])


def test_coding_every_text_gives_the_exact_shares():
    coded, predicted, stratum = (each[:100] for each in world())
    copies = np.arange(1.0, 101)
    found = estimate_shares(
        Population.of(predicted, copies), Sample(coded, predicted, copies, np.ones(100), stratum)
    )
    for figure in (found.low, found.share, found.high):
        assert figure == pytest.approx(np.bincount(coded, copies) / copies.sum(), abs=1e-7)


def test_a_label_that_no_coded_text_has_still_has_an_upper_limit():
    sample = Sample(
        np.zeros(100, int), np.eye(2)[[0] * 100], np.ones(100), np.full(100, 0.01), np.zeros(100, int)
    )
    found = estimate_shares(Population.of(np.eye(2)[[0] * 10_000], np.ones(10_000)), sample)
    assert (found.share[1], found.low[1]) == (0, 0)
    assert 0.03 < found.high[1] < 0.05


def test_too_few_coded_texts_in_a_part_of_the_posts_give_no_interval():
    ((population, sample),) = draws(*world(), np.ones(TEXTS), 1)
    sample.copies[FEWEST_TEXTS:] = 0
    assert estimate_shares(population, sample) is not None
    sample.copies[0] = 0
    assert estimate_shares(population, sample) is None
