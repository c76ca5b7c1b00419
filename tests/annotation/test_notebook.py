import pandas as pd
import polars as pl
import pytest

from annotation import InputError, aggregate, agreement, read_frame, read_votes

ANSWERS = {"label": ["x", "x", "y", "y", "x", None], "item": [1, 1, 2, 2, 3, 3], "worker": list("ababab")}
GRADES = [
    (n, coder, grade) for n, pair in enumerate(["mm", "ll", "hh", "lm"]) for coder, grade in enumerate(pair)
]


@pytest.mark.parametrize(
    "frame", [pl.DataFrame(ANSWERS), pd.DataFrame(ANSWERS), pd.DataFrame(ANSWERS).convert_dtypes()]
)
def test_a_missing_label_is_no_answer_in_any_kind_of_frame(frame):
    found = agreement(frame)
    assert (found.items, list(found.labels), found.kappa.value) == (2, ["x", "y"], 1)
    assert aggregate(frame, "dawid-skene") == {1: "x", 2: "y", 3: "x"}


def test_three_coders_columns_are_not_mistaken_for_item_coder_and_label():
    with pytest.raises(InputError, match="It has ann, bo, cy"):
        agreement(pl.DataFrame({"ann": ["x"], "bo": ["x"], "cy": ["y"]}))


def test_a_label_with_no_coder_is_refused():
    with pytest.raises(InputError, match="no item or no coder"):
        agreement([(1, None, "x")])


def test_a_repeated_answer_is_left_out_with_a_warning():
    with pytest.warns(UserWarning, match="Repeated answers left out: 1"):
        assert aggregate([(1, "a", "x"), (1, "a", "y")]) == {1: "x"}


def test_a_scale_orders_the_labels_of_rows_and_of_a_file_alike(tmp_path):
    pl.DataFrame(GRADES, ["item", "coder", "label"], orient="row").write_csv(tmp_path / "votes.csv")
    for answers in (GRADES, read_votes(tmp_path / "votes.csv").votes()):
        # One step apart in four pairs, against 14 steps in the 16 pairings of chance.
        assert agreement(answers, scale="lmh").weighted_kappa.value == pytest.approx(1 - (1 / 4) / (14 / 16))


def test_reading_warns_of_rows_that_were_left_out(tmp_path):
    (tmp_path / "posts.jsonl").write_text('{"id": "1", "body": "Rain today"}\n{broken\n')
    with pytest.warns(UserWarning, match="Rows left out: 1.*line 2"):
        frame = read_frame(tmp_path / "posts.jsonl", columns={"text": "body"})
    assert frame["id", "text"].rows() == [("1", "Rain today")]
