import io

import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import LinearSVC

from analysis.engine.classifiers.linear import Linear
from analysis.engine.classifiers.margins import COST, fit_margins, margins
from analysis.engine.classifiers.rocchio import Rocchio
from annotation.datasets.sample import sample_rows

ROWS = sample_rows(per_theme=120)
TEXTS, LABELS = [row["text"] for row in ROWS], np.array([row["label"] for row in ROWS])


@pytest.fixture(scope="module")
def linear():
    return Linear("static").fit(TEXTS[::3], LABELS[::3])


def test_its_margins_are_those_of_scikit_learns_machine():
    chance = np.random.default_rng(0)
    words = sparse.random_array((80, 30), density=0.2, rng=chance, format="csr", dtype=np.float32)
    vectors, places = chance.normal(size=(80, 5)).astype(np.float32), chance.integers(3, size=80)
    worth = chance.uniform(0.5, 2, 80)
    both = np.hstack([words.toarray(), vectors])
    expected = LinearSVC(C=COST, tol=1e-8).fit(both, places, worth).decision_function(both)
    assert margins(words, vectors, fit_margins(words, vectors, places, worth, 3)) == pytest.approx(
        expected, abs=0.02
    )


def test_it_knows_words_that_training_never_showed(linear):
    assert linear.predict(["hurricane and blizzard", "pizza with pasta"]) == ["weather", "food"]


def test_its_confidence_follows_its_accuracy_when_labels_are_noisy():
    chance = np.random.default_rng(0)
    noisy = np.where(chance.random(len(LABELS)) < 0.4, chance.permutation(LABELS), LABELS)
    model = Linear("static").fit(TEXTS[::2], noisy[::2])
    found = model.prediction(TEXTS[1::2])
    accuracy = (np.array(model.classes_)[found.places] == noisy[1::2]).mean()
    assert 0.4 < accuracy < 0.7
    assert found.confidence.mean() == pytest.approx(accuracy, abs=0.07)
    assert found.shares.sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_the_order_of_the_training_posts_changes_no_label(linear):
    backwards = Linear("static", calibrate=False).fit(TEXTS[::3][::-1], LABELS[::3][::-1])
    assert backwards.predict(TEXTS) == linear.predict(TEXTS)


def test_a_thousand_retweets_weigh_as_one_post():
    texts, labels = ["rain today", "rain and wind", "heavy rain", "the bus", "a tram"], list("wwwtt")
    texts += [f"RT @user{n}: rain on the bus" for n in range(1000)]
    assert Linear("static").fit(texts, labels + ["t"] * 1000).predict(["rain"]) == ["w"]


@pytest.mark.parametrize("texts", [["", ""], ["same", "same"], ["雨が降っています", "電車が遅れています"]])
def test_two_posts_of_any_kind_are_enough_to_fit(texts):
    assert np.isfinite(Linear("static").fit(texts, ["a", "b"]).prediction(texts).shares).all()


@pytest.mark.parametrize("make", [lambda: Linear("static"), lambda: Rocchio("V3")])
def test_a_model_stored_without_pickle_predicts_the_same(make):
    model, file = make().fit(TEXTS[::3], LABELS[::3]), io.BytesIO()
    np.savez(file, allow_pickle=False, **model.to_arrays())
    restored = make().restore(dict(np.load(io.BytesIO(file.getvalue()))))
    assert restored.classes_ == model.classes_
    assert (restored.prediction(TEXTS).shares == model.prediction(TEXTS).shares).all()
