import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from analysis.engine.corpus import Corpus
from analysis.engine.features import features_of
from analysis.engine.joint.factorise import Factorisation
from analysis.engine.joint.relations import BUDGET, DRAWS, Relations
from analysis.engine.methods.tnmijf import NMijF, TNMijF
from analysis.engine.metrics import score
from benchmarks import corpora
from tests import literal_tnmijf as literal
from tests.planted_posts import planted
from tests.shared_data import shared
from topicsite.errors import InputError

DECAY = 1320.0


@pytest.fixture
def table_1():
    """The people, actions, times and shared words of the paper's table 1, in other words."""
    pizza = "Pizza for dinner, fetched on the way home"
    texts = [pizza, "@user1 Which topping?", f"RT @user1: {pizza}", "Your own label, @user5? #polo"]
    return Corpus.from_frame(
        pl.DataFrame(
            {
                "id": ["t1", "t2", "t3", "t4", "t5", "t6"],
                "author": ["user1", "user2", "user3", "user4", "user6", "user7"],
                "created_at": [f"2015-01-12T{time}" for time in ("17:45", "17:50", "18:32", "18:39")]
                + ["2015-01-13T11:39", "2015-01-13T11:58"],
                "text": [*texts, "Pictures of the mussel festival @user5", "@user5 a great success"],
                "reply_to": ["", "t1", "", "", "", ""],
                "retweet_of": ["", "", "t1", "", "", ""],
            }
        )
    )


def dense(rows, n):
    return sparse.csr_array((rows.values, rows.columns.astype(int), rows.bounds), shape=(n, n)).toarray()


def exact_a(corpus, decay=DECAY, parts=(True, True, True)):
    relations = Relations.of(corpus, features_of(corpus), *parts)
    return dense(relations.whole(slice(0, len(corpus)), decay).draws[0], len(corpus))


def literal_r(corpus, decay=DECAY, parts=(True, True, True)):
    return literal.relation(corpus, features_of(corpus).counts.toarray().astype(float), decay, *parts)


def factorisation(corpus, w, alpha, pool):
    features = features_of(corpus)
    relations = Relations.of(corpus, features, True, True, True)
    return Factorisation(partial(relations.whole, decay=DECAY), features.tfidf, alpha, w, pool)


def test_the_relations_of_table_1_are_those_worked_by_hand(table_1):
    r = np.zeros((6, 6))
    r[0, 1] = math.exp(-300 / DECAY) / 2 + 1
    r[0, 2] = math.exp(-2820 / DECAY) / 2 + 1 + 1
    r[1, 2] = math.exp(-2520 / DECAY) / 3 + 1
    r[3, 4] = math.exp(-61_200 / DECAY) / 3
    r[3, 5] = math.exp(-62_340 / DECAY) / 3
    r[4, 5] = math.exp(-1140 / DECAY) / 3
    r += r.T + np.diag([2, 3, 3, 2, 2, 2])
    np.testing.assert_allclose(literal_r(table_1), r)
    np.testing.assert_allclose(exact_a(table_1), literal.affinity(r), rtol=1e-6)


def test_a_link_that_has_faded_to_nothing_is_still_a_link(table_1):
    assert exact_a(table_1, decay=1.0)[3, 4] == 0.5


@pytest.mark.parametrize("decay", [DECAY, math.inf])
@pytest.mark.parametrize("parts", [(1, 1, 1), (1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 0, 0)])
def test_a_equals_the_oracle_with_any_part_switched_off(parts, decay):
    untimed = pl.when(pl.int_range(pl.len()) % 7 > 0).then("created_at")
    corpus = Corpus.from_frame(planted(60).with_columns(untimed))
    expected = literal.affinity(literal_r(corpus, decay, parts))
    np.testing.assert_allclose(exact_a(corpus, decay, parts), expected, rtol=1e-5)


@pytest.mark.parametrize("alpha", [0, 0.1, 1])
def test_the_exact_path_equals_the_oracle(alpha):
    corpus = Corpus.from_frame(planted(80))
    start = np.random.default_rng(1).random((80, 3)) + 0.1
    a, v = literal.affinity(literal_r(corpus)), features_of(corpus).tfidf.toarray().astype(float)
    w, y, loss = literal.factorise(a, v, start, alpha, 15)
    with ThreadPoolExecutor(2) as pool:
        factors = factorisation(corpus, start, alpha, pool)
        np.testing.assert_allclose(list(factors.iterate(15)), loss, rtol=1e-5)
    np.testing.assert_allclose(factors.post_weights, w, atol=1e-4)
    np.testing.assert_allclose(factors.term_weights, y, atol=1e-4)
    assert factors.density == (a > 0).mean()


def test_the_fit_ends_at_a_fixed_point_of_equation_14():
    corpus = Corpus.from_frame(planted(60))
    with ThreadPoolExecutor(1) as pool:
        factors = factorisation(corpus, np.random.default_rng(1).random((60, 3)), 0.1, pool)
        list(factors.iterate(300))
    w, y = factors.post_weights.astype(float), factors.term_weights.astype(float)
    v = features_of(corpus).tfidf.toarray()
    above, below = literal.equation_14(literal.affinity(literal_r(corpus)), v, w, y, 0.1)
    np.testing.assert_allclose(w * above / below, w, atol=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_the_loss_never_rises(seed):
    model = TNMijF(k=2 + 3 * seed, seed=seed, alpha=seed / 3).fit(planted(120, seed, noise=0.6))
    loss = np.array(model.result_.loss)
    assert (np.diff(loss) <= 1e-6 * loss[1:]).all()
    assert loss[-1] < loss[0]


def test_the_draws_average_to_a():
    corpus = Corpus.from_frame(planted(120, noise=0.5))
    relations = Relations.of(corpus, features_of(corpus), True, True, True)
    draws = [rows for seed in range(300) for rows in relations.sampled(slice(0, 120), DECAY, seed).draws]
    mean, exact = np.mean([dense(rows, 120) for rows in draws], axis=0), exact_a(corpus)
    assert np.abs(mean - exact).max() < 0.2
    np.testing.assert_allclose(mean.sum(axis=1), exact.sum(axis=1), rtol=0.02)
    assert not mean[exact == 0].any()


def test_a_sample_grows_with_the_posts_and_not_with_their_pairs():
    corpus = Corpus.from_frame(planted(1500))
    part = Relations.of(corpus, features_of(corpus), True, True, True).sampled(slice(0, 1500), DECAY, 0)
    assert sum(len(rows.values) for rows in part.draws) <= 1500 * DRAWS * (BUDGET + 1.1)


def test_the_sampled_path_estimates_the_loss_and_the_density_and_says_so():
    posts = planted(600)
    exact, sampled = (TNMijF(k=3, relations=path).fit(posts).result_ for path in ("auto", "sampled"))
    assert (exact.details["estimated"], sampled.details["estimated"]) == (False, True)
    assert sampled.details["density_a"] == pytest.approx(exact.details["density_a"], rel=0.01)
    assert sampled.loss[-1] == pytest.approx(exact.loss[-1], rel=0.05)
    assert score(exact.topics, sampled.topics)["nmi"] > 0.9


def test_sampled_results_do_not_depend_on_the_threads():
    posts = Corpus.from_frame(planted(1500, noise=0.7))
    one, three = (TNMijF(k=5, relations="sampled", n_jobs=n).fit(posts).result_ for n in (1, 3))
    assert one.loss == three.loss
    assert (one.confidence == three.confidence).all()


def test_many_related_posts_are_sampled_and_cannot_be_forced_exact():
    corpus = Corpus.from_frame(pl.DataFrame({"text": ["river flood", "river rain"] * 8500, "language": "en"}))
    assert TNMijF(k=2, keep_common=True, iterations=1).fit(corpus).result_.details["relations"] == "sampled"
    with pytest.raises(InputError, match="GB"):
        TNMijF(k=2, keep_common=True, relations="exact").fit(corpus)


def test_nmijf_is_tnmijf_with_time_switched_off():
    posts = planted()
    loss = NMijF(k=3).fit(posts).result_.loss
    assert TNMijF(k=3, use_time=False).fit(posts).result_.loss == loss
    assert TNMijF(k=3).fit(posts).result_.loss != loss


def test_a_post_with_no_term_follows_its_link_or_is_left_unassigned():
    bare = pl.DataFrame(
        {"id": ["reply", "alone"], "text": ["so?", "!!"], "reply_to": ["p0", ""], "author": "x"}
    )
    bare = bare.with_columns(author=pl.col("id"))
    topics = TNMijF(k=3).fit(pl.concat([planted(), bare], how="diagonal")).labels_
    assert topics[-2:].tolist() == [topics[0], -1]


def test_terms_alone_still_give_topics_when_every_relation_is_off():
    posts = planted()
    model = TNMijF(k=3, use_people=False, use_action=False, use_content=False).fit(posts)
    assert score(posts["label"], model.labels_)["purity"] > 0.9
    with pytest.raises(InputError, match="nothing to fit"):
        model.set_params(alpha=0).fit(posts)


def test_sanders_is_separated_by_its_search_terms():
    shared("corpora/sanders.csv")
    corpus, labels = corpora.load("sanders")
    scores = score(labels, TNMijF(k=4, keep_common=True, relations="sampled").fit(corpus).labels_)
    assert scores["purity"] >= 0.95
    assert scores["f"] >= 0.93
