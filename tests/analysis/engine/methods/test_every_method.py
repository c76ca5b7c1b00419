import json
import subprocess
import sys
from importlib import import_module

import numpy as np
import polars as pl
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from analysis.engine.metrics import score
from analysis.engine.registry import METHODS, build
from tests.planted_posts import WORDS, planted
from topicsite.errors import InputError

# Fusion needs an encoder, and has tests of its own.
NAMES = [name for name in METHODS if name != "fusion"]
each_method = pytest.mark.parametrize("name", NAMES)


@each_method
def test_planted_topics_are_found_largest_first_and_named(name):
    posts = planted()
    result = build(name, k=3).fit(posts).result_
    assert score(posts["label"], result.topics)["accuracy"] > 0.9
    assert (np.diff(np.bincount(result.topics)) <= 0).all()
    for topic, terms in enumerate(result.terms):
        label = posts["label"].filter(result.topics == topic).mode()[0]
        assert {word for word, _ in terms[:4]} <= set(WORDS[label])
    assert 0.4 < result.confidence.mean() <= 1
    json.dumps([result.details, result.loss, result.terms], allow_nan=False)


@each_method
@pytest.mark.parametrize("columns", [pl.all(), pl.col("text", "created_at")], ids=["ids", "row numbers"])
def test_neither_row_order_nor_threads_change_the_result(name, columns):
    posts = planted(noise=0.8).select(columns)
    if "id" not in posts:
        posts = pl.concat([posts, posts[:30]])
    order = np.random.default_rng(0).permutation(len(posts))
    first = build(name, k=6, seed=3, n_jobs=1).fit(posts).result_
    second = build(name, k=6, seed=3, n_jobs=2).fit(posts[order]).result_
    assert (first.topics[order] == second.topics).all()
    assert (first.confidence[order] == second.confidence).all()
    assert first.terms == second.terms


@each_method
def test_progress_only_moves_forward(name):
    shares = []
    build(name, k=3).fit(planted(), progress=lambda stage, done: shares.append(done))
    assert shares == sorted(shares)
    assert 0.9 < shares[-1] <= 1


@each_method
def test_a_post_with_nothing_to_go_on_is_unassigned(name):
    posts = pl.concat([planted(), pl.DataFrame({"id": "last", "text": "http://t.co/x :)"})], how="diagonal")
    result = build(name, k=3).fit(posts).result_
    assert (result.topics[-1], result.confidence[-1], result.details["unassigned"]) == (-1, 0, 1)


@each_method
@pytest.mark.parametrize(
    ("texts", "cause"), [([], "no posts"), (["one"], "at least 2"), (["", "a"], "are no")]
)
def test_too_little_input_is_refused_in_plain_words(name, texts, cause):
    with pytest.raises(InputError, match=cause):
        build(name, k=2).fit(texts)


@each_method
@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=20, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(st.sampled_from(["river", "goal", "vote", "#tag", "@ann"]), max_size=4), min_size=2),
    st.integers(2, 4),
)
def test_any_tiny_corpus_gives_a_sound_result_or_a_plain_refusal(name, posts, k):
    frame = pl.DataFrame({"text": map(" ".join, posts), "created_at": map(len, posts)})
    try:
        result = build(name, k=k).fit(frame).result_
    except InputError:
        reject()
    assert set(result.topics) - {-1} == set(range(len(result.terms)))
    assert 1 <= len(result.terms) <= k
    assert np.isfinite([*result.confidence, *result.loss]).all()


@pytest.mark.parametrize("name", METHODS)
def test_python_has_the_defaults_of_the_registry(name):
    module, _, estimator = METHODS[name].estimator.rpartition(".")
    model = getattr(import_module(module), estimator)()
    assert clone(model).get_params() == METHODS[name].defaults | {"n_jobs": None}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"k": 1}, "whole number from 2 to 500"),
        ({"k": 2.5}, "whole number"),
        ({"alpha": float("nan")}, "from 0 to 1"),
        ({"decay": 0}, "at least 1"),
        ({"language": "klingon"}, "one of auto"),
        ({"exclude": [3]}, "list of words"),
        ({"colour": "red"}, "no setting colour"),
    ],
)
def test_an_impossible_setting_is_named(given, message):
    with pytest.raises(InputError, match=message):
        build("tnmijf", **given)


def test_settings_are_checked_at_the_fit_too():
    with pytest.raises(InputError, match="Seed"):
        build("lda").set_params(seed=-1).fit(planted())


def test_the_registry_loads_no_numerical_library():
    check = (
        "import sys, analysis.engine.registry; sys.exit('numpy' in sys.modules or 'polars' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


def test_nmf_finds_the_topics_by_either_divergence():
    posts = planted()
    assert score(posts["label"], build("nmf", k=3, divergence="kl").fit(posts).labels_)["accuracy"] > 0.9


def test_what_is_given_as_y_is_never_read():
    def labels(*anything):
        raise AssertionError

    model = build("kmeans", k=3)
    assert (model.fit_predict(planted(), labels) == model.fit(planted(), y=labels).labels_).all()


def test_a_method_works_in_a_scikit_learn_pipeline():
    texts, model = planted()["text"].to_list(), build("kmeans", k=3)
    assert (
        make_pipeline(clone(model)).fit_predict(texts, planted()["label"]) == model.fit(texts).labels_
    ).all()
    assert repr(model) == "KMeans(k=3)"
