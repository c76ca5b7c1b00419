from itertools import pairwise

import numpy as np
import pytest

from analysis.engine.corpus import Corpus
from analysis.engine.graph.levels import k_range, recut
from analysis.engine.metrics import score
from analysis.engine.registry import build
from tests.fusion_posts import SUBJECTS, labels, on_subjects
from topicsite.errors import InputError

POSTS = on_subjects(SUBJECTS)
CORPUS = Corpus.from_posts(POSTS)


@pytest.fixture(scope="module")
def result():
    return build("fusion", k=3, encoder="static").fit(CORPUS).result_


def test_the_fitted_level_is_the_result_itself(result):
    again = recut(CORPUS, result, 3)
    assert np.array_equal(again.topics, result.topics)
    assert np.array_equal(again.confidence, result.confidence)
    assert (again.terms, again.names, again.trust) == (result.terms, result.names, result.trust)


def test_every_level_has_k_topics_inside_those_of_the_level_above(result):
    levels = [recut(CORPUS, result, k).topics for k in k_range(result)]
    assert [len(set(topics)) for topics in levels] == list(k_range(result))
    assert len(levels) > 10
    assert all(score(coarse, fine)["purity"] == 1 for coarse, fine in pairwise(levels))


def test_a_finer_level_finds_the_subjects_that_the_fit_had_to_join(result):
    finer = recut(CORPUS, result, 5)
    assert score(labels(POSTS), finer.topics)["nmi"] == pytest.approx(1)
    for post, topic in zip(POSTS, finer.topics, strict=True):
        assert finer.terms[topic][0][0] in SUBJECTS[post.label]


def test_a_result_can_be_cut_again(result):
    assert np.array_equal(recut(CORPUS, recut(CORPUS, result, 9), 3).topics, result.topics)


@pytest.mark.parametrize("k", [0, 1, 999])
def test_a_k_outside_the_tree_is_refused(result, k):
    with pytest.raises(InputError, match="can be cut into 2 to"):
        recut(CORPUS, result, k)


def test_other_methods_have_no_levels():
    other = build("kmeans", k=3).fit(CORPUS).result_
    assert not k_range(other)
    with pytest.raises(InputError, match="Only a Fusion run"):
        recut(CORPUS, other, 2)
