"""After merges, a run has one score wherever it is shown."""

import io

import polars as pl
import pytest
from django.urls import reverse
from sklearn.metrics import normalized_mutual_info_score

from analysis.runs.editing import merge, undo
from annotation.gold.freezing import freeze
from annotation.gold.models import Source
from tests.analysis.report.reading import Downloaded
from tests.analysis.runs.launched import exhibits, finished_experiment, finished_run


def downloaded_nmi(client, run):
    posts = pl.read_csv(io.BytesIO(client.get(run.posts_url(gold=1, format="csv")).getvalue()))
    return normalized_mutual_info_score(posts["gold_1"], posts["topic"])


def test_a_runs_page_the_list_two_gold_sets_and_the_report_score_what_its_download_holds(owner, dataset):
    run = finished_run(owner, dataset, gold=1)
    freeze(dataset.current, dataset.gold_sets.get().frame, "The same", Source.CODERS)

    def figures():
        ((_, listed, _),) = owner.get(reverse("runs", args=[dataset.pk])).context["rows"]
        both = owner.get(reverse("gold_scores", args=[dataset.pk, 1, 2])).context["exhibits"][1].data
        page = owner.get(run.get_absolute_url()).context["score"]
        return [page.values["nmi"], listed.values["nmi"], both["Gold 1"][0]]

    fitted = downloaded_nmi(owner, run)
    assert figures() == pytest.approx([fitted] * 3)
    merge(run, [1, 2])
    merge(run, [0, 1])
    merged = downloaded_nmi(owner, run)
    assert merged < fitted - 0.05
    assert figures() == pytest.approx([merged] * 3)
    assert "These score the 4 repaired topics" in owner.get(run.get_absolute_url()).text
    assert "Show all as fitted" in owner.get(reverse("runs", args=[dataset.pk])).text
    report = Downloaded(owner, dataset).words
    assert f"NMI {merged:.3f} {fitted:.3f}" in report
    assert "has 4 topics, repaired from 6," in report

    undo(run, 2)
    assert figures() == pytest.approx([downloaded_nmi(owner, run)] * 3)


def test_the_boards_score_a_merged_run_as_its_own_page_does_and_say_so(owner, dataset):
    experiment = finished_experiment(owner, dataset, method=["tnmijf"], seeds=1)
    run = experiment.runs.get()
    assert "are as fitted" in exhibits(owner, experiment, "ranking")["leaderboard"].how_to_read
    fitted = downloaded_nmi(owner, run)
    merge(run, [0, 1, 2])
    alone = exhibits(owner, experiment, "ranking", topics="fitted")["leaderboard"]
    assert (alone.data["NMI"][0], alone.basis) == (pytest.approx(fitted), "as fitted")

    board = exhibits(owner, experiment, "ranking")["leaderboard"]
    (row,) = board.data.to_dicts()
    assert row["95 % from"] < row["NMI"] == pytest.approx(downloaded_nmi(owner, run))
    assert row["NMI"] < row["to"]
    assert row["Method"] == "tNMijF (repaired)"
    assert f"Run {run.pk} is shown as repaired" in board.how_to_read
    unlabelled = exhibits(owner, experiment, "without_labels")["evidence"].data
    assert unlabelled["Largest topic"][0] == pytest.approx(row["Largest topic"])
    assert len(exhibits(owner, experiment, "top_terms")["matched-terms"].rows) == 4
    assert "repaired the topics of 1 of the runs" in Downloaded(owner, dataset).words
