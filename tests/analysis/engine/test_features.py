import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from analysis.engine import correlation
from analysis.engine.corpus import as_corpus
from analysis.engine.features import features_of
from tests.planted_posts import planted


@pytest.fixture
def collected():
    return as_corpus(planted().with_columns(pl.col("text") + " #News @Desk"))


def test_tfidf_is_scikit_learns_default(collected):
    features = features_of(collected)
    expected = TfidfTransformer().fit_transform(features.counts)
    np.testing.assert_allclose(features.tfidf.toarray(), expected.toarray(), rtol=1e-5)


def test_a_term_or_a_person_in_most_posts_is_left_out_and_reported(collected):
    features = features_of(collected)
    assert features.excluded == ["#news", "@desk"]
    assert "#news" not in features.words
    assert "desk" not in features.handles


def test_keywords_can_be_kept_and_are_still_pointed_out(collected):
    features = features_of(collected, keep_common=True)
    assert (features.excluded, features.common) == ([], {"#news": 1, "@desk": 1})


def test_a_user_can_exclude_words_in_any_inflection_and_people(collected):
    features = features_of(collected, exclude=("FLOODS", "boat", "@Vote1", "unseen"), keep_common=True)
    assert features.excluded == ["boats", "flooding", "@vote1"]


def test_fits_with_the_same_settings_share_their_features(collected):
    assert features_of(collected, exclude=("a", "b")) is features_of(collected, exclude=("b", "a"))


def test_ppmi_equals_its_formula_however_it_is_cut_into_blocks(collected, monkeypatch):
    monkeypatch.setattr(correlation, "_PAIRS_A_BLOCK", 100)
    counts = features_of(collected).counts
    used = counts.toarray() > 0
    together = used.T.astype(float) @ used
    np.fill_diagonal(together, 0)
    lift = together * together.sum() / np.outer(together.sum(axis=0), together.sum(axis=0))
    expected = np.log(np.maximum(lift, 1))
    np.testing.assert_allclose(
        sparse.vstack(list(correlation.ppmi_blocks(counts))).toarray(), expected, rtol=1e-5
    )
    assert correlation.term_density(counts) == ((expected > 0).mean(), False)


def test_the_density_of_too_many_pairs_is_estimated_from_some_terms(monkeypatch):
    chance = np.random.default_rng(0)
    counts = sparse.csr_array(chance.random((200, 3000)) < 20 / np.arange(20, 3020), dtype=np.float32)
    counted, _ = correlation.term_density(counts)
    monkeypatch.setattr(correlation, "MOST_PAIRS_COUNTED", 100_000)
    assert correlation.term_density(counts) == (pytest.approx(counted, rel=0.03), True)
