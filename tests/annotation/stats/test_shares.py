import numpy as np
import polars as pl
import pytest
from scipy import stats

from annotation.stats.sampling import chances, draw
from annotation.stats.shares import FEWEST_TEXTS, Sample, estimate_shares

TEXTS = 4000
NUMBERS = np.arange(TEXTS)


def world(accuracy=0.85, seed=0):
    """Three labels, one near 4 %, in two strata, with retweets, and a model biased to the first label.

    The model is wrong about the three most copied texts.
    """
    chance = np.random.default_rng(seed)
    stratum = (NUMBERS >= 800).astype(int)
    rare, common = chance.choice(3, TEXTS, p=[0.3, 0.6, 0.1]), chance.choice(3, TEXTS, p=[0.7, 0.27, 0.03])
    coded = np.where(stratum == 0, rare, common)
    given = np.where(chance.random(TEXTS) < accuracy, coded, chance.choice(3, TEXTS, p=[0.8, 0.15, 0.05]))
    copies = np.minimum(chance.zipf(2.6, TEXTS), 40)
    copies[-3:], coded[-3:], given[-3:] = (150, 200, 250), 1, 0
    return pl.DataFrame({"text": NUMBERS, "coded": coded, "copies": copies, "stratum": stratum}), given


def as_sample(drawn):
    return Sample(
        *(column.to_numpy() for column in drawn["text", "coded", "copies", "probability", "stratum"])
    )


def posts_of(texts):
    return np.repeat(texts["text"].to_numpy(), texts["copies"])


def coverage_and_width(texts, counted, given, samples):
    truth = np.bincount(texts["coded"].to_numpy()[counted]) / len(counted)
    found = [estimate_shares(counted, given, 3, sample) for sample in samples]
    return np.mean([[(each.low <= truth) & (truth <= each.high), each.high - each.low] for each in found], 0)


@pytest.mark.parametrize("is_stratified", [False, True])
def test_intervals_cover_the_truth_of_posts_and_of_texts_and_the_model_narrows_them(is_stratified):
    (texts, given), chance = world(), np.random.default_rng(1)
    pool = texts if is_stratified else texts.with_columns(stratum=0)
    samples = [as_sample(draw(pool, 300, chance, equal_strata=True)) for _ in range(800)]
    for counted in (posts_of(texts), NUMBERS):
        coverage, width = coverage_and_width(texts, counted, given[counted], samples)
        assert ((coverage >= 0.93) & (coverage <= 0.98)).all()
        assert (width < 0.8 * coverage_and_width(texts, counted, None, samples[:50])[1]).all()


def test_intervals_allow_for_what_a_thinly_sampled_stratum_hides():
    """The model is right in the small strata, and takes 3 % of the large one for their subject."""
    stratum = np.digitize(NUMBERS, np.arange(1, 6) * 100)
    is_mistaken = (stratum == 5) & (NUMBERS % 33 == 0)
    coded, given = np.select([stratum == 0, is_mistaken], [1, 2]), ((stratum == 0) | is_mistaken).astype(int)
    texts = pl.DataFrame({"text": NUMBERS, "coded": coded, "copies": 1, "stratum": stratum})
    chance = np.random.default_rng(1)
    samples = [as_sample(draw(texts, 300, chance, equal_strata=True)) for _ in range(300)]
    assert (coverage_and_width(texts, NUMBERS, given, samples)[0] >= 0.93).all()


def test_a_sample_with_equal_chances_allows_for_the_much_copied_texts_that_it_missed():
    (texts, given), chance = world(), np.random.default_rng(1)
    alike = texts.with_columns(probability=200 / TEXTS, stratum=0)
    samples = [as_sample(alike[chance.choice(TEXTS, 200, replace=False)]) for _ in range(200)]
    posts = posts_of(texts)
    assert (coverage_and_width(texts, posts, given[posts], samples)[0] >= 0.93).all()
    missed = texts.filter(pl.col("copies") > 20, ~pl.col("text").is_in(samples[0].text))
    assert estimate_shares(posts, given[posts], 3, samples[0]).unreached == missed["copies"].sum() > 0


def test_a_text_taken_for_certain_and_then_skipped_may_have_any_label():
    texts, given = world()
    drawn, posts = draw(texts, 300, np.random.default_rng(1)), posts_of(texts)
    whole, skipped = (
        estimate_shares(posts, given[posts], 3, as_sample(each))
        for each in (drawn, drawn.filter(pl.col("copies") < 250))
    )
    assert (whole.unreached, skipped.unreached) == (0, 250)
    assert skipped.high - skipped.low == pytest.approx(whole.high - whole.low + 250 / len(posts))


def test_each_text_is_drawn_as_often_as_its_probability_says():
    copies = np.array([400, 90, 30, 12, 5, 5, 3, 2, *[1] * 292])
    texts, chance = pl.DataFrame({"copies": copies, "stratum": 0}).with_row_index(), np.random.default_rng(0)
    expected = chances(copies, 30)
    assert expected[:3].tolist() == [1, 1, 1]
    assert expected[4:] == pytest.approx(copies[4:] * 26 / copies[4:].sum())
    drawn = pl.concat(draw(texts, 30, chance) for _ in range(1500))
    assert (drawn["probability"] == expected[drawn["index"]]).all()
    assert np.bincount(drawn["index"]) / 1500 == pytest.approx(expected, abs=0.035)


def test_strata_get_places_by_their_posts():
    texts = pl.DataFrame({"copies": np.repeat([3, 1], 100), "stratum": np.repeat(["a", "b"], 100)})
    assert dict(draw(texts, 40, np.random.default_rng(0))["stratum"].value_counts().rows()) == {
        "a": 30,
        "b": 10,
    }


def a_simple_sample(coded, probability):
    size = len(coded)
    return Sample(np.arange(size), coded, np.ones(size), np.full(size, probability), np.zeros(size, int))


@pytest.mark.parametrize("found", [0, 7, 500, 1000])
def test_the_sample_alone_gives_wilsons_interval(found):
    sample = a_simple_sample((np.arange(1000) < found).astype(int), 0.001)
    ours = estimate_shares(np.arange(10**6), None, 2, sample)
    theirs = stats.binomtest(found, 1000).proportion_ci(method="wilson")
    assert (ours.low[1], ours.share[1], ours.high[1]) == pytest.approx(
        (theirs.low, found / 1000, theirs.high), abs=1e-4
    )


def test_a_share_is_each_cells_size_times_its_rate():
    given, coded = np.r_[[1] * 10, [0] * 30, [1] * 290, [0] * 670], np.r_[[1] * 8, [0] * 29, [1] * 3]
    found = estimate_shares(np.arange(1000), given, 2, a_simple_sample(coded, 0.04))
    assert found.share[1] == pytest.approx(0.3 * 8 / 10 + 0.7 * 3 / 30)


def test_a_model_that_guesses_costs_nothing():
    texts, given = world(accuracy=0)
    sample = as_sample(draw(texts, 400, np.random.default_rng(1)))
    both, alone = (estimate_shares(NUMBERS, each, 3, sample) for each in (given, None))
    assert both.high - both.low == pytest.approx(alone.high - alone.low, rel=0.1)


def test_the_sample_alone_weighs_each_text_by_its_copies_and_its_chance():
    halves = np.repeat([0, 1], 20)
    sample = Sample(np.arange(20, 60), halves, 3 - 2 * halves, np.repeat([0.5, 0.1], 20), halves)
    posts = np.repeat(np.arange(240), np.repeat([3, 1], [40, 200]))
    assert estimate_shares(posts, None, 2, sample).share == pytest.approx([120 / 320, 200 / 320])


def test_coding_every_text_gives_the_exact_shares():
    texts, given = world()
    posts = posts_of(texts)
    found = estimate_shares(posts, given[posts], 3, as_sample(draw(texts, TEXTS, np.random.default_rng(0))))
    for figure in (found.low, found.share, found.high):
        assert figure == pytest.approx(np.bincount(texts["coded"], texts["copies"]) / len(posts), abs=1e-7)


def test_a_label_that_no_coded_text_has_still_has_an_upper_limit():
    found = estimate_shares(
        np.arange(10_000), np.zeros(10_000, int), 2, a_simple_sample(np.zeros(100, int), 0.01)
    )
    assert (found.share[1], found.low[1]) == (0, 0)
    assert 0.03 < found.high[1] < 0.05


def test_too_few_coded_texts_in_a_part_of_the_posts_give_no_interval():
    sample = a_simple_sample(np.arange(100) % 2, 0.1)
    assert estimate_shares(np.arange(100 - FEWEST_TEXTS, 1000), None, 2, sample) is not None
    assert estimate_shares(np.arange(101 - FEWEST_TEXTS, 1000), None, 2, sample) is None
