import json

import pytest

from annotation.formats.trec import qrels_text, read_qrels, read_run, run_text
from tests.shared_data import shared
from topicsite.cli import main

NAMES = {"P_5": "P@5", "P_10": "P@10", "ndcg_cut_5": "NDCG@5", "ndcg_cut_10": "NDCG@10"}


@pytest.fixture
def score(tmp_path, capsys):
    def run(qrels, ranking, *options):
        (tmp_path / "qrels").write_bytes(qrels.encode())
        (tmp_path / "run").write_bytes(ranking.encode())
        status = main(["score-ranking", str(tmp_path / "qrels"), str(tmp_path / "run"), "--json", *options])
        out, err = capsys.readouterr()
        return err if status else json.loads(out)

    return run


@pytest.mark.parametrize(
    ("expected", "qrels", "ranking", "options"),
    [
        ("out.test", "qrels.test.with-comments", "results.test", []),
        ("out.test.aq", "qrels.test", "results.test", []),
        ("out.test.aql", "qrels.rel_level", "results.test", ["-l2"]),
        ("out.test.aqc", "qrels.test", "results.trunc", ["-c"]),
    ],
)
def test_scores_match_trec_eval(score, expected, qrels, ranking, options):
    expected, qrels, ranking = (
        shared(f"oracles/trec_eval/{name}").read_text() for name in (expected, qrels, ranking)
    )
    found = score(qrels, ranking, "-q", *options)
    rows = [line.split() for line in expected.splitlines() if line.split()[0] in NAMES]
    assert rows
    for name, topic, value in rows:
        assert f"{found['topics'].get(topic, found)[NAMES[name]]:.4f}" == value


def test_ties_go_to_the_id_that_is_greater_as_a_string(score):
    ranking = "".join(f"1 Q0 {name} 1 0.5 x\n" for name in range(30))
    assert score("1 0 9 1\n", ranking)["P@1"] == 1


def test_a_topic_that_the_run_lacks_counts_only_when_asked(score):
    files = "1 0 a 1\n2 0 a 1\n", "1 Q0 a 1 1 x\n3 Q0 a 1 1 x\n"
    assert (score(*files)["P@1"], score(*files, "-c")["P@1"]) == (1, 0.5)


def test_files_saved_on_windows_read_the_same(score):
    assert score("\ufeff1\t0\ta\t1\r\n\r\n", " 1  Q0 a 1 1e-3 x \r\n")["P@1"] == 1


@pytest.mark.parametrize(
    ("qrels", "ranking", "cause"),
    [
        ("1 0 a 1\n1 0 a 0", "1 Q0 a 1 1 x", "Line 2 of qrels gives document a of topic 1 a second"),
        ("1 0 a 1", "1 Q0 a 1 1\n1 1 Q0 b 2 1 x", "Line 1 of run lacks a field"),
        ("1 0 a inf", "1 Q0 a 1 1 x", "“inf”"),
        ("1 0 a 0.5", "1 Q0 a 1 1 x", "“0.5”"),
        ("1 0 a 1", "1 Q0 a 1 1,5 x", "“1,5”"),
        ("1 0 a 1", "1 Q0 a 1 nan x", "“nan”"),
        ("1 0 a 1", "1 Q0 a 1 2 x\n1 Q0 a 2 1 x", "a second score"),
        ("1 0 a 1", "\n1 Q0 a 1", "Line 2 of run lacks a field"),
        ("1 Q0 a 1 1 x", "1 0 a 1", "qrels first"),
        ("1 0 a 1", "2 Q0 a 1 1 x", "share no topic"),
        ("", "1 Q0 a 1 1 x", "qrels is empty"),
    ],
)
def test_bad_files_are_refused_with_the_cause(score, qrels, ranking, cause):
    assert cause in score(qrels, ranking)


def test_written_files_read_back_in_order_whatever_the_names(tmp_path):
    (tmp_path / "qrels").write_text(qrels_text({"#a story": {"post 1": 3, 2: 0}}))
    (tmp_path / "run").write_text(run_text({"#a story": [2, "post 1"]}, "my system"))
    assert read_qrels(tmp_path / "qrels") == {"%23a%20story": {"post%201": 3, "2": 0}}
    assert read_run(tmp_path / "run", 10) == {"%23a%20story": ["2", "post%201"]}
