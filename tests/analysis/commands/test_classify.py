import os
import subprocess
import sys

import polars as pl
import pytest

from annotation.datasets.sample import sample_rows
from topicsite.cli import main

POSTS = pl.DataFrame(sample_rows(per_theme=60))
TRAIN, TEST = POSTS[::2], POSTS[1::2]


@pytest.fixture
def classify(tmp_path, capsys):
    def run(*options, train=TRAIN, test=TEST):
        train.write_csv(tmp_path / "train.csv")
        test.write_csv(tmp_path / "test.csv")
        out = tmp_path / "out.csv"
        code = main(
            [
                "classify",
                *(str(tmp_path / name) for name in ("train.csv", "test.csv")),
                "--out",
                str(out),
                *options,
            ]
        )
        printed = capsys.readouterr()
        return printed.err if code else (pl.read_csv(out, infer_schema=False), printed.out)

    return run


@pytest.mark.parametrize("options", [("--method", "rocchio"), ("--method", "linear", "--encoder", "static")])
def test_it_writes_an_id_and_a_label_for_each_test_post(classify, options):
    written, printed = classify(*options)
    assert written.columns == ["id", "label"]
    assert written["id"].to_list() == TEST["id"].to_list()
    assert (written["label"] == TEST["label"]).mean() > 0.75
    assert "(macro)" in printed


def test_the_test_files_own_labels_change_nothing(classify):
    with_labels, _ = classify("--method", "rocchio")
    without, printed = classify("--method", "rocchio", test=TEST.drop("label"))
    assert without.equals(with_labels)
    assert "(macro)" not in printed


def test_a_named_label_column_may_be_absent_from_the_test_file(classify):
    options = "--method", "rocchio", "--label-column", "verdict"
    written, _ = classify(*options, train=TRAIN.rename({"label": "verdict"}), test=TEST.select("text"))
    assert written["id"].to_list() == [str(row + 1) for row in range(len(TEST))]


def test_masked_hashtags_cannot_give_the_label_away(classify):
    posts = pl.DataFrame({"text": [f"post {n} #{'AB'[n % 2]}x" for n in range(20)], "label": list("ab") * 10})
    plain, _ = classify("--method", "rocchio", train=posts, test=posts)
    masked, _ = classify("--method", "rocchio", "--mask", "#ax,bx", train=posts, test=posts)
    assert (plain["label"].n_unique(), masked["label"].n_unique()) == (2, 1)


def test_confidence_is_a_third_column_on_request(classify):
    written, _ = classify("--encoder", "static", "--confidence")
    assert written["confidence"].cast(float).is_between(0, 1).all()


def test_a_training_file_with_no_labels_names_the_option(classify):
    assert "--label-column" in classify("--method", "rocchio", train=TRAIN.drop("label"))


def test_with_no_model_on_disk_it_asks_nothing_and_names_the_static_encoder(tmp_path):
    TRAIN.write_csv(tmp_path / "posts.csv")
    empty = {name: str(tmp_path / "hub") for name in ("HF_HOME", "HF_HUB_CACHE")} | {"HF_HUB_OFFLINE": "1"}
    ended = subprocess.run(
        [sys.executable, "-m", "topicsite", "classify", "posts.csv", "posts.csv", "--out", "out.csv"],
        cwd=tmp_path,
        env=os.environ | empty,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert ended.returncode == 1
    assert "is not on this computer" in ended.stderr
    assert "`static`" in ended.stderr
    assert not (tmp_path / "out.csv").exists()


def test_a_file_of_names_labels_posts_that_have_none(classify, tmp_path):
    names = tmp_path / "names.txt"
    names.write_text("".join(f"{name}: posts about {name}\n" for name in POSTS["label"].unique().sort()))
    written, printed = classify("--encoder", "static", "--names", str(names), train=TRAIN.drop("label"))
    assert (written["label"] == TEST["label"]).mean() > 0.75
    assert "poor" not in printed
    names.write_text("Astronomy\nGeology")
    assert "is poor" in classify("--encoder", "static", "--names", str(names), train=TRAIN.drop("label"))[1]
