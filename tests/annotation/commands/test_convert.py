import csv
import json

import pytest

from topicsite.cli import main


@pytest.fixture
def convert(tmp_path):
    def convert(content, *options, out="out.csv"):
        (tmp_path / "in.csv").write_text(content, encoding="utf-8")
        return main(["convert", str(tmp_path / "in.csv"), "--out", str(tmp_path / out), *options])

    return convert


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def test_the_output_has_the_fixed_columns_first_and_is_safe(convert, tmp_path):
    assert convert("likes,text,id,date\n3,@ana hi,1,2020-01-02 05:00\n", "--timezone", "UTC+2") == 0
    (row,) = rows_of(tmp_path / "out.csv")
    assert list(row)[:7] == ["id", "created_at", "author", "text", "reply_to", "retweet_of", "label"]
    assert (row["text"], row["created_at"], row["likes"]) == ("'@ana hi", "2020-01-02T03:00:00Z", "3")


def test_json_lines_is_exact_and_numbers_the_rows_of_a_file_without_ids(convert, tmp_path):
    convert("said,other\n@ana hi,x\n", "--text-column", "said", out="out.jsonl")
    row = json.loads((tmp_path / "out.jsonl").read_text())
    assert (row["text"], row["source_row"]) == ("@ana hi", "1")


def test_rejected_rows_are_shown_and_written(convert, tmp_path, capsys):
    convert("id,text\n1,a\n2,b,c\n", "--rejected", str(tmp_path / "bad.csv"))
    assert "in.csv, line 3" in capsys.readouterr().err
    assert [(row["line"], row["raw"]) for row in rows_of(tmp_path / "bad.csv")] == [("3", "2,b,c")]


def test_an_open_question_names_its_option_and_writes_nothing(convert, tmp_path, capsys):
    assert convert("text,date\nhi,01/02/2021\n") == 1
    assert "--day-first" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_the_input_is_never_overwritten(convert, tmp_path):
    assert convert("text\nhi\n", out="in.csv") == 1
    assert (tmp_path / "in.csv").read_text() == "text\nhi\n"
