import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import normalize

from analysis.engine.classifiers.rocchio import Rocchio
from annotation.datasets.sample import sample_rows
from topicsite.errors import InputError

POST = "Wow!!  (@Ann) likes #Tea-time, http://t.co/X1 don't\tसमय ?"


def words_of(vocabulary, repeats=5):
    texts = [POST] * repeats + ["rare"] + ["other"] * 5
    labels = ["a"] * repeats + ["b"] * 6
    return set(Rocchio(vocabulary).fit(texts, labels).weighting_.words) - {"other"}


def test_v0_splits_on_whitespace_and_lowers_the_case():
    assert words_of("V0") == {*POST.lower().split(), "rare"}


def test_v1_drops_words_in_fewer_than_five_posts():
    assert words_of("V1") == set(POST.lower().split())
    assert words_of("V1", repeats=4) == set()


def test_v2_keeps_only_letters_digits_and_twitters_signs():
    assert words_of("V2") == {"wow", "@ann", "likes", "#tea-time", "httptcox1", "dont", "समय"}


def test_v3_makes_one_word_of_all_links_and_another_of_all_users():
    assert words_of("V3") == {"wow", "USER", "likes", "#tea-time", "URL", "dont", "समय"}


def test_v2_counts_a_words_posts_after_its_spellings_have_merged():
    texts = ["tea!", "tea?", "(tea)", "tea.", "tea"]
    assert Rocchio("V2").fit(texts, list("aabbb")).weighting_.words.to_list() == ["tea"]


def test_it_gives_the_labels_that_scikit_learns_tfidf_and_class_means_give():
    rows = sample_rows(per_theme=60)
    texts, labels = [row["text"] for row in rows], np.array([row["label"] for row in rows])
    vectoriser = TfidfVectorizer(tokenizer=str.split, token_pattern=None, min_df=5)
    train, classes = vectoriser.fit_transform(texts[::2]).toarray(), np.unique(labels)
    centroids = normalize([train[labels[::2] == label].mean(axis=0) for label in classes])
    cosines = vectoriser.transform(texts[1::2]) @ centroids.T
    rocchio = Rocchio().fit(texts[::2], labels[::2])
    known = cosines.max(axis=1) > 0
    assert sorted(rocchio.weighting_.words) == vectoriser.get_feature_names_out().tolist()
    assert (np.array(rocchio.predict(texts[1::2])) == classes[cosines.argmax(axis=1)])[known].all()


def test_a_post_with_no_known_word_gets_the_commonest_label_with_no_confidence():
    rocchio = Rocchio("V0").fit(["rain", "bus", "tram"], ["a", "b", "b"])
    found = rocchio.prediction(["unheard", "", "rain"])
    assert found.places.tolist() == [1, 1, 0]
    assert found.confidence.tolist() == [0, 0, 1]


def test_a_gap_in_a_column_of_labels_is_no_label():
    assert Rocchio("V0").fit(["rain", "what", "bus"], [1.0, float("nan"), 2.0]).classes_ == ["1", "2"]


def test_scikit_learn_can_search_its_settings():
    texts, labels = [f"{word}{'!' * n}" for n in range(12) for word in ("rain", "bus")], ["a", "b"] * 12
    search = GridSearchCV(Rocchio(), {"vocabulary": ["V0", "V2"]}, cv=2).fit(texts, labels)
    assert (search.best_params_, search.best_score_) == ({"vocabulary": "V2"}, 1)


@pytest.mark.parametrize(
    ("texts", "labels", "cause"),
    [
        (["rain", "bus"], ["a", "b"], "choose V0"),
        (["", " "], ["a", "b"], "no word"),
        (["rain", "bus"], ["a", "a"], "two labels or more"),
        (["rain", "bus"], [None, ""], "none has a label"),
        (["rain"], ["a", "b"], "1 posts, but 2 labels"),
    ],
)
def test_training_data_that_cannot_work_names_the_cause(texts, labels, cause):
    with pytest.raises(InputError, match=cause):
        Rocchio().fit(texts, labels)
