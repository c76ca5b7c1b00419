import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from scipy.stats import norm
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from annotation import InputError, differences, draw_sample, shares
from annotation.stats.clusters import AUTHORS, THREADS, clusters_of
from annotation.stats.comparing import Posts, difference, group_shares
from annotation.stats.jackknife import Means
from annotation.stats.responses import response


def study(seed, authors=24, first=10, gap=0.0, topics=5, most=120):
    """Authors who differ in how much they write and about what. The `first` are on the left."""
    random = np.random.default_rng(seed)
    author = np.repeat(np.arange(authors), random.integers(10, most, authors))
    tastes = random.dirichlet([6] * topics, authors)
    tastes[:first, 0] += gap
    tastes[:first, 1] -= gap
    topic = (random.random(len(author))[:, None] > tastes.cumsum(axis=1)[author, :-1]).sum(axis=1)
    return pd.DataFrame(
        {
            "text": [f"post {row}" for row in range(len(author))],
            "author": author,
            "party": np.where(author < first, "left", "right"),
            "year": (random.random(len(author)) < np.where(author < first, 0.3, 0.7)).astype(int),
            "topic": topic,
            "likes": random.poisson(3 + topic + author % 4).astype(float),
        }
    )


def fitted(formula, table, unit="posts"):
    weights = 1 / table.groupby("author")["author"].transform("size") if unit == "authors" else 1.0
    clustered = {"groups": table["author"], "use_correction": False}
    return smf.wls(formula, table, weights=weights).fit(
        cov_type="cluster-crv3", cov_kwds=clustered, use_t=True
    )


@pytest.mark.parametrize("unit", ["posts", "authors"])
def test_shares_and_their_intervals_are_statsmodels(unit):
    posts = study(0)
    for row in shares(posts, posts["topic"], by="party", unit=unit).itertuples():
        own = posts[posts["party"] == row.group]
        model = fitted("y ~ 1", own.assign(y=(own["topic"] == int(row.label)) * 1.0), unit)
        share = model.params.iloc[0]
        assert row.share == pytest.approx(share)
        # The number of independent posts that would give the clustered interval's width.
        worth = share * (1 - share) * (norm.ppf(0.975) / (model.conf_int().iloc[0, 1] - share)) ** 2
        assert (row.low, row.high) == pytest.approx(proportion_confint(share * worth, worth, method="wilson"))


@pytest.mark.parametrize("by", ["party", "year"])
def test_a_differences_standard_error_is_statsmodels_also_where_authors_are_in_both_groups(by):
    posts = study(1)
    group = pd.factorize(posts[by], sort=True)[0]
    means = Means(posts["author"].to_numpy(), group, posts["topic"].to_numpy(), (2, 5), np.ones(len(posts)))
    errors = np.sqrt(means.variance.sum(axis=0) - 2 * means.covariance())
    found = differences(posts, posts["topic"], by=by)
    for topic, row in enumerate(found.itertuples()):
        model = fitted("y ~ first", posts.assign(y=(posts["topic"] == topic) * 1.0, first=1 - group))
        assert (row.difference, errors[topic]) == pytest.approx((model.params["first"], model.bse["first"]))
        assert row.high - row.low == pytest.approx(np.ptp(model.conf_int().loc["first"]), rel=0.15)
        assert row.p >= model.pvalues["first"] * 0.9999
    assert found["adjusted_p"].to_numpy() == pytest.approx(multipletests(found["p"], method="holm")[1])


def test_holding_a_column_fixed_gives_the_regressions_coefficient():
    posts = study(2)
    posts.loc[(posts["year"] == 1) & (posts.index % 2 == 0), "topic"] = 0
    model = fitted("y ~ party + C(year)", posts.assign(y=(posts["topic"] == 0) * 1.0))
    plain, held = (
        differences(posts, posts["topic"], by="party", fixed=each).iloc[0] for each in (None, "year")
    )
    assert held["difference"] == pytest.approx(-model.params["party[T.right]"])
    assert plain["high"] < 0
    assert held["low"] < 0 < held["high"]
    with pytest.raises(InputError, match="none of its values is found in every group"):
        differences(posts, posts["topic"], by="party", fixed="author")


def test_a_p_value_is_under_five_percent_just_where_the_interval_leaves_out_zero():
    found = pd.concat(differences(p, p["topic"], by="party") for p in (study(s, gap=0.1) for s in range(8)))
    assert ((found["p"] < 0.05) == (found["low"] * found["high"] > 0)).all()
    assert 4 < (found["p"] < 0.05).sum() < 20


def test_a_small_group_that_lacks_a_rare_topic_is_not_called_different():
    """A clustered t-test calls it different nearly every time."""
    random, called = np.random.default_rng(3), 0
    author = np.repeat(np.arange(200), 10)
    for _ in range(60):
        posts = Posts(random.integers(50, size=len(author)), 50, author)
        found = difference(posts, (author >= 8) * 1)
        assert (found.shares.high > 0).all()
        called += found.is_clear.any()
    assert called <= 3


@pytest.mark.parametrize("before", [0, 1, 2])
def test_a_topic_that_emerges_is_a_clear_difference_among_many(before):
    random = np.random.default_rng(0)
    topic, is_before = random.integers(1, 140, 12_000), np.arange(12_000) < 4000
    topic[np.r_[:before, 4000:4200]] = 0
    found = difference(Posts(topic, 140, random.integers(28, size=12_000)), is_before * 1)
    assert np.flatnonzero(found.is_clear).tolist() == [0]


def test_corrected_differences_cover_when_the_model_is_worse_for_one_group():
    covered = {"corrected": 0, "uncorrected": 0}
    for seed in range(60):
        posts = study(seed, authors=40, first=20, gap=0.04)
        is_wrong = (posts["party"] == "left") & (np.random.default_rng(seed).random(len(posts)) < 0.3)
        guessed = posts["topic"].where(~is_wrong, 0)
        coded = draw_sample(posts.assign(label=posts["topic"]), 300, seed)
        for kind, sample in (("corrected", coded), ("uncorrected", None)):
            found = differences(posts, guessed, sample, by="party").iloc[0]
            covered[kind] += found["low"] <= 0.04 <= found["high"]
    assert covered["corrected"] >= 54
    assert covered["uncorrected"] == 0


def test_with_every_post_coded_the_model_does_not_matter():
    posts = study(4, most=40)
    coded = draw_sample(posts.assign(label=posts["topic"]), len(posts))
    guessed = posts["topic"].where(posts.index % 2 == 0, 0)
    found, true = shares(posts, guessed, coded, by="party"), shares(posts, posts["topic"], by="party")
    assert found["share"].to_numpy() == pytest.approx(true["share"])
    assert (found["high"] - found["low"]).sum() == pytest.approx((true["high"] - true["low"]).sum(), rel=0.05)


def test_a_group_with_too_few_coded_texts_or_one_author_has_no_interval():
    posts = study(5, first=1)
    assert shares(posts, posts["topic"], by="party").groupby("group")["low"].count().to_list() == [0, 5]
    posts = study(5, first=3)
    coded = draw_sample(posts.assign(label=posts["topic"]), 100)
    assert differences(posts, posts["topic"], coded, by="party")[["low", "p"]].isna().all(axis=None)


def test_an_empty_group_and_posts_in_no_group_or_category_are_allowed():
    posts = Posts(np.array([0, -1, 0, 1, 1]), 3, np.arange(5))
    found = group_shares(posts, np.array([0, 0, 0, 0, -1]), 2)
    assert found.value[0].tolist() == [0.5, 0.25, 0]
    assert np.isnan(found.value[1]).all()
    assert found.posts.tolist() == found.clusters.tolist() == [4, 0]
    assert not difference(posts, np.full(5, -1)).is_clear.any()


def test_two_groups_must_be_named_where_there_are_more():
    posts = study(6)
    with pytest.raises(InputError, match="Name two different values of 'author'"):
        differences(posts, posts["topic"], by="author")
    one, other = (differences(posts, posts["topic"], by="year", between=pair) for pair in ((0, 1), (1, 0)))
    assert one["low"].to_numpy() == pytest.approx(-other["high"])


def responses(posts):
    return response(
        Posts(posts["topic"].to_numpy(), 6, posts["author"].to_numpy()), posts["likes"].to_numpy()
    )


def test_a_response_has_each_topics_mean_and_median_and_leaves_out_missing_values():
    posts = study(7)
    posts.loc[::9, "likes"] = np.nan
    mean, median = responses(posts)
    by_topic = posts.groupby("topic")["likes"]
    assert mean.value[:5] == pytest.approx(by_topic.mean())
    assert median.value[:5].tolist() == by_topic.median().to_list()
    assert ((median.low <= median.value) & (median.value <= median.high) & (median.low < median.high))[
        :5
    ].all()
    assert np.isnan([mean.value[5], median.value[5], median.high[5]]).all()


def test_a_means_interval_is_statsmodels_unless_the_values_are_skewed():
    posts = study(8)
    mirrored = pd.concat([posts, posts.assign(author=posts["author"] + 24, likes=-posts["likes"])])
    mean, _ = responses(mirrored)
    expected = fitted("likes ~ 1", mirrored[mirrored["topic"] == 0]).conf_int().iloc[0].to_list()
    assert [mean.low[0], mean.high[0]] == pytest.approx(expected)
    mean, _ = responses(posts.assign(likes=2 ** posts["likes"]))
    assert (mean.high - mean.value > mean.value - mean.low)[:5].all()


def test_posts_with_no_author_are_clustered_by_thread_and_copies():
    rows = [
        ("1", "Ana", "one", "", ""),
        ("2", "@ana", "two", "", ""),
        ("3", "ben", "three", "1", ""),
        ("4", "", "four", "99", ""),
        ("5", "[deleted]", "five", "99", ""),
        ("6", "", "RT @x: Five", "", ""),
        ("7", "", "seven", "", ""),
    ]
    posts = pl.DataFrame(rows, ["id", "author", "text", "reply_to", "retweet_of"], orient="row")
    assert (clusters_of(posts)[0].tolist(), clusters_of(posts)[1]) == ([0, 0, 1, 2, 2, 2, 3], THREADS)
    assert clusters_of(posts[:4])[1] == AUTHORS
    assert clusters_of(posts[:2])[0].tolist() == [0, 1]
    assert clusters_of(posts, by_author=False)[0].tolist() == [0, 1, 0, 2, 2, 2, 3]
