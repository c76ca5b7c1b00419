from itertools import permutations

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, confusion_matrix

from annotation.stats.agreement import choice_sets, measure, over_time, per_choice, per_label
from annotation.stats.coefficients import Figure
from annotation.stats.votes import Votes
from topicsite.errors import InputError


def columns(*coders, labels=None):
    rows = enumerate(zip(*coders, strict=True))
    return Votes.from_rows(
        ((item, coder, label) for item, row in rows for coder, label in enumerate(row) if label != "."),
        labels,
    )


def noisy(seed, coders=2, items=80, labels=4, accuracy=0.7):
    random = np.random.default_rng(seed)
    truth = random.integers(labels, size=items)
    guesses = random.integers(labels, size=(coders, items))
    return np.where(random.random((coders, items)) < accuracy, truth, guesses).tolist()


@pytest.mark.parametrize("seed", range(5))
def test_two_coders_match_scikit_learn(seed):
    a, b = noisy(seed)
    votes = columns(a, b, labels=range(4))
    found = measure(votes, ordinal=True)
    assert found.cohen_kappa.value == pytest.approx(cohen_kappa_score(a, b))
    assert found.weighted_kappa.value == pytest.approx(cohen_kappa_score(a, b, weights="linear"))
    assert found.pairs[0].quadratic_kappa.value == pytest.approx(cohen_kappa_score(a, b, weights="quadratic"))
    assert found.pairs[0].confusion.tolist() == confusion_matrix(a, b).tolist()
    for label, figure in per_label(votes).items():
        assert figure.value == pytest.approx(cohen_kappa_score(np.equal(a, label), np.equal(b, label)))


def test_krippendorffs_worked_example_with_missing_labels():
    votes = columns("123321412...", "1233224125.3", ".3332342251.", "12332441251.", labels="12345")
    assert measure(votes).krippendorff_alpha.value == pytest.approx(0.743, abs=5e-4)
    assert measure(votes, ordinal=True).krippendorff_alpha.value == pytest.approx(0.815, abs=5e-4)
    assert measure(votes).items == 11


def test_fleiss_kappa_follows_its_definition():
    table = np.array(noisy(1, coders=5))
    agreeing = np.mean([a == b for a, b in permutations(table, 2)])
    chance = ((np.bincount(table.ravel()) / table.size) ** 2).sum()
    found = measure(columns(*table.tolist()))
    assert found.agreement.value == pytest.approx(agreeing)
    assert found.kappa.value == pytest.approx((agreeing - chance) / (1 - chance))
    assert len(found.pairs) == 10
    assert found.cohen_kappa.reason == "Cohen's kappa compares two coders, and there are 5."


@pytest.mark.parametrize(
    ("coders", "name", "ordinal"),
    [
        (2, "cohen_kappa", False),
        (2, "weighted_kappa", True),
        (3, "fleiss_kappa", False),
        (3, "krippendorff_alpha", False),
        (3, "krippendorff_alpha", True),
    ],
)
def test_intervals_cover_the_true_kappa_about_95_times_in_100(coders, name, ordinal):
    samples = (columns(*noisy(seed, coders, items=150), labels=range(4)) for seed in range(300))
    figures = [getattr(measure(votes, ordinal), name) for votes in samples]
    assert 0.91 <= np.mean([figure.low <= 0.7**2 <= figure.high for figure in figures]) <= 0.98


def test_kappa_of_a_label_among_many_coders_is_that_of_the_label_against_the_rest():
    table = np.array(noisy(2, coders=4))
    found = per_label(columns(*table.tolist()))[1]
    expected = measure(columns(*(table == 1).tolist())).fleiss_kappa
    assert (found.value, found.low) == pytest.approx((expected.value, expected.low))


def test_perfect_agreement_on_few_items_has_a_wide_interval():
    few, many = (measure(columns("ab" * n, "ab" * n)).kappa for n in (5, 500))
    assert few.value == many.value == 1
    assert few.low < 0.5 < 0.99 < many.low


@pytest.mark.parametrize(
    ("coders", "reason"),
    [(("", ""), "two answers"), (("a.", ".b"), "two answers"), (("aa", "aa"), "the same")],
)
def test_undefined_figures_say_why(coders, reason):
    found = measure(columns(*coders), ordinal=True)
    for figure in (found.cohen_kappa, found.weighted_kappa, found.fleiss_kappa, found.krippendorff_alpha):
        assert figure.value is None
        assert reason in figure.reason


def test_tiny_tables_never_give_nan_or_an_exception():
    random = np.random.default_rng(0)
    for _ in range(300):
        table = random.choice(list("abc."), size=random.integers(1, 5, size=2))
        votes = columns(*table.tolist(), labels="abc")
        found = measure(votes, ordinal=True)
        figures = [found.agreement, found.kappa, found.weighted_kappa, found.krippendorff_alpha]
        figures += [*per_label(votes).values(), *(stretch.kappa for stretch in over_time(votes))]
        for figure in figures:
            assert figure.reason if figure.value is None else np.isfinite(figure.value)
            assert figure.low is None or figure.low - 1e-9 <= figure.value <= figure.high + 1e-9


def test_the_first_of_repeated_answers_counts():
    votes = Votes.from_rows([(1, "a", "x"), (1, "b", "x"), (1, "a", "y")])
    assert (votes.repeats, measure(votes).agreement.value) == (1, 1)


def test_a_coder_who_shares_no_item_does_not_hide_cohens_kappa():
    assert measure(columns("ab.", "ab.", "..a")).cohen_kappa.value == 1


def test_a_label_outside_the_codebook_is_named():
    with pytest.raises(InputError, match="“z”"):
        columns("az", "ab", labels="ab")


def test_merging_confused_labels_raises_kappa():
    votes = columns("abcc", "bacc", labels="abc")
    assert measure(votes).kappa.value < measure(votes.relabelled([0, 0, 1], ["ab", "c"])).kappa.value == 1


def test_multiple_choice_has_a_kappa_for_each_label():
    votes = choice_sets([(1, "a", "xy"), (1, "b", "x"), (2, "a", ""), (2, "b", "y")])
    found = per_choice(votes, "xyz")
    assert [figure.value for figure in found.values()] == [1, -1, None]


def test_thousands_of_different_sets_of_ticks_are_no_error():
    votes = choice_sets((item, coder, {item, "x"}) for item in range(1500) for coder in "ab")
    assert measure(votes).kappa.value == 1
    with pytest.raises(InputError, match="free text"):
        per_label(votes)


def test_drift_shows_in_the_late_stretch():
    early, late = over_time(columns("ab" * 20, "ab" * 10 + "ba" * 10))
    assert (early.start, early.end, early.kappa.value) == (1, 20, 1)
    assert (late.end, late.agreement.value, late.kappa.value, late.kappa_so_far.value) == (40, 0, -1, 0)


def test_bands_follow_landis_and_koch():
    bands = [Figure(value).band for value in (-0.1, 0, 0.2, 0.21, 0.6, 0.8, 0.81, None)]
    assert bands == ["poor", "slight", "slight", "fair", "moderate", "substantial", "almost perfect", ""]
