import json
import subprocess
import sys

import pytest

from tests.shared_data import shared
from topicsite.cli import main


@pytest.fixture
def agreement(tmp_path, capsys):
    def run(file, *options):
        if isinstance(file, str):
            (tmp_path / "votes.csv").write_text(file)
            file = tmp_path / "votes.csv"
        status = main(["agreement", str(file), "--json", *options])
        out, err = capsys.readouterr()
        return err if status else json.loads(out) | {"said": err}

    return run


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("french-tweets-two-annotators.csv", [760, 0.864474, 0.798709, 0.798501]),
        ("ross2016-labels.csv", [469, 0.786780, 0.382830, 0.382903]),
        ("artstein-poesio.tsv", [100, 0.88, 0.801325, 0.800535]),
    ],
)
def test_figures_match_the_oracles(agreement, name, expected):
    found = agreement(shared(f"oracles/agreement/{name}"))
    figures = [found[key] for key in ("items", "agreement", "cohen_kappa", "krippendorff_alpha")]
    assert figures == pytest.approx(expected, abs=1e-6)


def test_of_repeated_ids_the_first_row_counts_and_it_says_so(agreement):
    found = agreement(shared("oracles/agreement/french-tweets-two-annotators.csv"), "--item", "tweet_id")
    assert (found["items"], found["cohen_kappa"]) == (747, pytest.approx(0.794645, abs=1e-6))
    assert "first answer counts" in found["said"]


def test_an_undefined_figure_is_null_with_its_reason(agreement):
    found = agreement("item,worker,label\n1,a,x\n1,b,x\n")
    assert (found["agreement"], found["cohen_kappa"], found["krippendorff_alpha"]) == (1, None, None)
    assert "same" in found["undefined"]["cohen_kappa"]


def test_numbers_are_ordered_by_value(agreement):
    file = "id,ann,bob\na,2,9\nb,9,10\nc,10,10\nd,2,2\n"
    assert agreement(file, "--ordinal")["weighted_kappa"] == 0.5
    assert agreement(file, "--order", "2,9,10")["weighted_kappa"] == 0.5


def test_a_scale_must_cover_the_labels(agreement):
    file = "id,ann,bob\n1,low,high\n2,high,low\n"
    assert "“low” is not a number" in agreement(file, "--ordinal")
    assert "lacks these labels of the file: high" in agreement(file, "--order", "low,middle")


def test_multiple_choice_ignores_the_order_of_ticks(agreement):
    found = agreement("item,coder,label\n1,a,x|y\n1,b,y|x\n2,a,y\n2,b,z\n", "--multiple")
    assert (found["agreement"], found["kappa_by_label"]) == (0.5, {"x": 1, "y": 0, "z": 0})


def test_the_plain_report_needs_neither_django_nor_scikit_learn(tmp_path):
    (tmp_path / "votes.csv").write_text("id,ann,bob,cy\n1,x,x,x\n2,y,y,x\n3,y,y,\n")
    script = (
        "import sys; from topicsite.cli import main; main(sys.argv[1:]);"
        "sys.exit(bool({'django', 'sklearn', 'scipy'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", script, "agreement", str(tmp_path / "votes.csv")]
    assert "ann and bob, n = 3  1.0000" in subprocess.check_output(command, text=True)
