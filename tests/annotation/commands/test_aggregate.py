import csv

import pytest

from tests.shared_data import shared
from topicsite.cli import main


def aggregate(file, method, folder):
    assert main(["aggregate", str(file), "--method", method, "--out", str(folder / "out.csv")]) == 0
    header, *rows = csv.reader((folder / "out.csv").read_text().splitlines())
    assert header == ["item", "label"]
    return dict(rows)


@pytest.mark.parametrize(
    ("name", "accuracies"),
    [
        ("rte/label.csv", (0.8969, 0.9275)),
        ("tweet-sentiment/label.csv", (0.9335, 0.9600)),
        ("weather-tweets-amt/label.csv", (0.8533, 0.8400)),
        ("trec2011/label.csv.gz", (0.6514, 0.7020)),
        ("web-relevance/label.csv", (0.7307, 0.8217)),
    ],
)
def test_accuracy_is_within_a_hundredth_of_the_oracles(tmp_path, name, accuracies):
    file = shared(f"oracles/crowd/{name}")
    _, *truth = csv.reader(file.with_name("truth.csv").read_text().splitlines())
    for method, expected in zip(("majority", "dawid-skene"), accuracies, strict=True):
        labels = aggregate(file, method, tmp_path)
        assert sum(labels[item] == label for item, label in truth) / len(truth) == pytest.approx(
            expected, abs=0.01
        )


@pytest.mark.parametrize("method", ["majority", "dawid-skene"])
def test_ties_favour_no_label_and_no_row_order(tmp_path, method):
    rows = [f"{item},{label}{item},{label}" for item in range(200) for label in "xy"]
    results = []
    for ordered in (rows, rows[::-1]):
        (tmp_path / "votes.csv").write_text("\n".join(["item,worker,label", *ordered]))
        results.append(aggregate(tmp_path / "votes.csv", method, tmp_path))
    assert results[0] == results[1]
    assert 70 < list(results[0].values()).count("x") < 130


def test_the_votes_are_never_overwritten(tmp_path, capsys):
    file = tmp_path / "votes.csv"
    file.write_text("item,worker,label\n1,a,x\n")
    assert main(["aggregate", str(file), "--out", str(file)]) == 1
    assert "overwrite" in capsys.readouterr().err
    assert file.read_text() == "item,worker,label\n1,a,x\n"
