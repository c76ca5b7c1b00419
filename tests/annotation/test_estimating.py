import numpy as np
import pandas as pd
import polars as pl
import pytest

from annotation import InputError, draw_sample, shares

NUMBERS = np.r_[np.arange(1000), [0] * 500]
POSTS = pl.DataFrame(
    {
        "id": [str(2**60 + row) for row in range(len(NUMBERS))],
        "text": [f"text {number}" for number in NUMBERS],
        "party": np.where(NUMBERS < 20, "small", np.where(NUMBERS % 2, "left", "right")),
        "label": np.where(NUMBERS % 4 == 0, "a", "b"),
    }
)
# Wrong about the text with 501 copies, and about a tenth of the others.
MODEL = np.where((NUMBERS % 4 == 0) != (NUMBERS % 11 == 0), "a", "b")


def test_a_sample_has_distinct_texts_and_the_much_copied_one_for_certain():
    sample = draw_sample(POSTS, 100)
    assert sample.columns == [*POSTS.columns, "probability"]
    assert sample["text"].n_unique() == len(sample) == 100
    assert sample.filter(text="text 0")["id", "probability"].rows() == [(POSTS["id"][0], 1)]
    assert sample.equals(draw_sample(POSTS, 100))
    assert not sample.equals(draw_sample(POSTS, 100, seed=1))
    assert draw_sample(POSTS, 5000)["probability"].to_list() == [1] * 1000


@pytest.mark.parametrize(("unit", "truth"), [("posts", 0.5), ("texts", 0.25)])
def test_a_coded_sample_corrects_the_models_shares(unit, truth):
    own = shares(POSTS, MODEL, unit=unit).row(0, named=True)
    found = shares(POSTS, MODEL, draw_sample(POSTS, 500), unit=unit).row(0, named=True)
    assert (own["label"], own["low"], own["high"]) == ("a", None, None)
    assert own["share"] == pytest.approx(np.mean(MODEL[: 1500 if unit == "posts" else 1000] == "a"))
    assert found["low"] < truth < found["high"]
    assert not found["low"] < own["share"] < found["high"]


def test_a_samples_strata_count_unless_they_are_a_column_of_the_posts():
    def width(posts, sample):
        return shares(posts, ["a"] * len(posts), sample).select(pl.col("high") - pl.col("low")).item(0, 0)

    sample, by_label = draw_sample(POSTS, 200), {"stratum": pl.col("label")}
    stratified = sample.with_columns(**by_label)
    assert width(POSTS, stratified) < 0.5 * width(POSTS, sample)
    assert width(POSTS.with_columns(**by_label), stratified) == width(POSTS, sample)


def test_each_group_is_corrected_by_its_own_coded_texts_if_it_has_enough():
    found = shares(POSTS, MODEL, draw_sample(POSTS, 300), by="party")
    assert found.columns == ["group", "label", "share", "low", "high"]
    left, right, small = found.filter(label="a").rows(named=True)
    assert left["share"] == 0 < left["high"]
    assert right["low"] < 0.5 < right["high"]
    assert (small["group"], small["low"]) == ("small", None)


def test_pandas_in_gives_pandas_out_with_the_same_figures():
    table = pd.DataFrame(POSTS.to_dict(as_series=False), index=np.arange(len(POSTS))[::-1])
    coded = draw_sample(table, 100)
    coded.iloc[:3, coded.columns.get_loc("label")] = None
    found = shares(table, pd.Series(MODEL), coded)
    assert found.to_dict("list") == shares(POSTS, MODEL, draw_sample(POSTS, 100)[3:]).to_dict(as_series=False)


def test_texts_with_no_ids_and_numbered_topics_will_do():
    texts, topics = POSTS["text"].to_list(), NUMBERS % 2
    sample = draw_sample(texts, 100)
    coded = sample.with_columns(label=pl.col("text").str.slice(5).cast(int) % 2)
    assert shares(texts, topics, coded)["label", "share"].rows() == [
        ("0", pytest.approx(2 / 3)),
        ("1", pytest.approx(1 / 3)),
    ]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda coded: coded.drop("probability"), "no probability column"),
        (lambda coded: coded.with_columns(probability=0), "above 0"),
        (lambda coded: coded.with_columns(pl.col("id").cast(float)), "rounds long ids"),
        (lambda coded: coded.with_columns(pl.col("id") + "0"), "No post has"),
        (lambda coded: pl.concat([coded, coded[:1]]), "twice"),
    ],
)
def test_a_spoilt_sample_is_refused_with_its_cause(spoil, cause):
    with pytest.raises(InputError, match=cause):
        shares(POSTS, MODEL, spoil(draw_sample(POSTS, 50)))


def test_posts_and_labels_that_do_not_fit_are_refused():
    with pytest.raises(InputError, match="1,500 posts but 1,499 labels"):
        shares(POSTS, MODEL[1:])
    with pytest.raises(InputError, match="no column named 'side'"):
        shares(POSTS, MODEL, by="side")
    with pytest.raises(InputError, match="different texts have the id"):
        draw_sample(POSTS.with_columns(id=1), 10)
