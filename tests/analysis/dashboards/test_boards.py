from statistics import fmean

import pytest
from django.urls import reverse

from analysis.dashboards.comparison import Comparison
from analysis.dashboards.views.boards import TABS
from analysis.engine.metrics import score
from analysis.runs.corpora import groups_of
from analysis.runs.topics import Topics
from annotation.gold.freezing import freeze
from annotation.gold.models import Source
from tests.analysis.runs.launched import (
    exhibits,
    finished_experiment,
    finished_run,
    hashtag_gold,
    posts_behind,
    submit_experiment,
)
from tests.building import import_rows, work_off


def mean_score(runs, labels, measure):
    both = [labels.join(Topics(run).frame, on="key") for run in runs]
    return fmean(score(each["label"].to_list(), each["topic"])[measure] for each in both)


def test_the_leaderboard_has_means_over_seeds_and_says_which_gaps_are_noise(owner, dataset):
    experiment = finished_experiment(owner, dataset, method=["tnmijf", "nmijf", "time-only"], use_time="no")
    at_one_k = exhibits(owner, experiment, "paper_scores")
    assert ("purity" in at_one_k, "nmi" in at_one_k) == (True, False)
    rows = exhibits(owner, experiment, "ranking", measure="ari")["leaderboard"].data
    assert rows["Against the leader"].to_list() == [
        "Leader",
        "The difference is within noise",
        "Behind, beyond noise",
    ]
    expected = mean_score(experiment.runs.filter(method="time-only"), dataset.gold_sets.get().frame, "ari")
    assert rows["ARI"][2] == pytest.approx(expected)
    assert rows["95 % from"][2] < expected < rows["to"][2]


def test_a_page_leaves_the_grouping_of_posts_to_the_runs(owner, dataset):
    submit_experiment(owner, dataset)
    assert owner.get(dataset.experiments.get().get_absolute_url()).status_code == 200
    assert not dataset.cached_arrays.exists()


def test_a_sweeps_winner_is_chosen_on_one_half_and_everyone_is_reported_on_the_other(owner, dataset):
    experiment, gold = finished_experiment(owner, dataset, alpha="0 1", seeds=1), dataset.gold_sets.get()
    comparison = Comparison(experiment, gold, 6)
    halves = [each.posts.select("key") for each in (comparison.choosing, comparison.sample)]
    groups = [set(half.join(groups_of(dataset.current), on="key")["group"]) for half in halves]
    assert not groups[0] & groups[1]
    assert sum(map(len, halves)) == gold.post_count

    choosing, reporting = (gold.frame.join(half, on="key") for half in halves)
    winner = max(
        experiment.runs.filter(method="tnmijf").order_by("pk"),
        key=lambda run: mean_score([run], choosing, "nmi"),
    )
    expected = [
        mean_score([run], reporting, "nmi") for run in (winner, experiment.runs.get(method="time-only"))
    ]
    assert exhibits(owner, experiment, "ranking")["leaderboard"].data["NMI"].to_list() == pytest.approx(
        expected
    )


def test_purity_ranks_only_runs_of_equal_k(owner, dataset):
    experiment = finished_experiment(owner, dataset, k="3 6", seeds=1)
    assert set(exhibits(owner, experiment, "ranking", measure="purity")["leaderboard"].data["k"]) == {6}
    assert (
        "Purity"
        not in exhibits(owner, experiment, "ranking", measure="purity", k="best")["leaderboard"].columns
    )
    assert "Purity" not in exhibits(owner, experiment, "paper_scores", k="best")["measures"].columns


def test_every_exhibit_of_every_page_saves_as_csv_and_latex(owner, dataset):
    experiment = finished_experiment(owner, dataset, k="3 6", ablation="on", iterations=3)
    slugs = set()
    for tab in TABS:
        url = reverse(f"experiment_{tab}", args=[dataset.pk, experiment.pk])
        for slug in exhibits(owner, experiment, tab):
            slugs.add(slug)
            assert (
                b"".join(owner.get(url, {"exhibit": slug, "format": "csv"}).streaming_content).count(b"\n")
                > 1
            )
            assert r"\midrule" in owner.get(url, {"exhibit": slug, "format": "tex"}).text
    assert slugs >= {
        "leaderboard",
        "purity",
        "nmi",
        "pairwise",
        "ablation",
        "matched-terms",
        "density",
        "suggested-k",
    }


def test_matched_topics_stand_beside_their_labels(owner, dataset):
    experiment = finished_experiment(owner, dataset, method=["tnmijf", "nmf"], seeds=1)
    shown = exhibits(owner, experiment, "top_terms")
    topics = Topics(experiment.runs.get(method="nmf"))
    posts = dataset.gold_sets.get().frame.join(topics.frame, on="key")
    home = topics.get(posts.filter(label="football")["topic"].mode()[0])
    (cell,) = (row[2] for row in shown["matched-terms"].cells if row[0].value == "football")
    assert (cell.value, cell.url) == (", ".join(home.words[:5]), home.get_absolute_url())
    assert [name[0] for name in shown["density"].data["Matrix"]] == ["A", "V", "T"]


def test_with_no_gold_set_it_opens_on_the_measures_that_need_none(owner, dataset):
    dataset.gold_sets.all().delete()
    experiment = finished_experiment(owner, dataset, method=["tnmijf"], k="2 6 30", seeds=3)
    assert owner.get(experiment.get_absolute_url()).context["tab"].name == "without_labels"
    assert exhibits(owner, experiment, "without_labels")["suggested-k"].data["k"].to_list() == [6]
    assert len(exhibits(owner, experiment, "top_terms")["matched-terms"].rows) == 6


def test_every_page_opens_before_any_run_has_finished(owner, dataset):
    submit_experiment(owner, dataset, ablation="on")
    assert [exhibits(owner, dataset.experiments.get(), tab) for tab in TABS] == [{}] * len(TABS)


def test_an_unmasked_experiment_is_scored_only_after_a_rerun_with_the_mask(owner, dataset):
    experiment, gold = finished_experiment(owner, dataset, seeds=1), hashtag_gold(dataset)
    assert exhibits(owner, experiment, "ranking", gold=gold.number) == {}
    assert "Label" not in exhibits(owner, experiment, "top_terms", gold=gold.number)["matched-terms"].columns
    assert owner.get(reverse("gold_scores", args=[dataset.pk, 1, gold.number])).context["exhibits"] == []
    owner.post(reverse("experiment_rerun", args=[dataset.pk, experiment.pk, gold.number]))
    assert {tuple(job.run.mask) for job in work_off()} == {("cupfinal", "storm")}
    assert "leaderboard" in exhibits(owner, dataset.experiments.first(), "ranking")


def test_a_gold_set_of_one_post_breaks_no_page(owner, dataset):
    experiment = finished_experiment(owner, dataset, k="3 6", seeds=1)
    freeze(dataset.current, dataset.gold_sets.get().frame.head(1), "One", Source.CODERS)
    verdicts = exhibits(owner, experiment, "ranking")["leaderboard"].data["Against the leader"]
    assert verdicts[1] == "Too few independent posts to tell"
    assert exhibits(owner, experiment, "paper_scores")
    assert exhibits(owner, experiment, "ranking", k="best") == {}


def test_the_counts_of_the_windows_open_their_posts(owner, dataset):
    experiment = finished_experiment(owner, dataset, windows="count", window_size=100, seeds=1, k="4")
    shown = exhibits(owner, experiment, "windows", label=1)
    assert shown["label-counts"].data["posts"].sum() == dataset.gold_sets.get().post_count
    for slug in ("label-counts", "true-and-found"):
        for *_, count, url in shown[slug].data.gather_every(3).iter_rows():
            assert not count or posts_behind(owner, url) == count
    first = experiment.runs.get(window=0, method="tnmijf")
    expected = mean_score([first], dataset.gold_sets.get().frame, "purity")
    assert shown["window-purity"].data["purity"][0] == pytest.approx(expected)


def test_two_gold_sets_are_compared_on_the_posts_that_both_hold(owner, dataset):
    run, first = finished_run(owner, dataset), dataset.gold_sets.get().frame
    coarse = first.gather_every(2).with_columns(first["label"].gather_every(2).str.slice(0, 1))
    freeze(dataset.current, coarse, "Coarse", Source.CODERS)
    _, table = owner.get(reverse("gold_scores", args=[dataset.pk, 1, 2])).context["exhibits"]
    expected = [mean_score([run], labels, "nmi") for labels in (first.gather_every(2), coarse)]
    assert table.data.select("Gold 1", "Gold 2").row(0) == pytest.approx(expected)


def test_a_line_breaks_at_a_window_with_no_run(owner, project):
    days = [1] * 8 + [2] * 3 + [3] * 8
    rows = [
        {"text": f"post {n}", "created_at": f"2024-01-0{day}T{n:02}:00:00Z", "label": "ab"[n % 2]}
        for n, day in enumerate(days)
    ]
    form = {"method": ["time-only"], "windows": "1d", "seeds": 1, "k": "2 4", "gold": 1}
    experiment = finished_experiment(owner, import_rows(project, rows), **form)
    shown = exhibits(owner, experiment, "windows", k=2)
    for slug in ("window-purity", "true-and-found"):
        line = shown[slug].figure.data[0]
        assert (line.x, [y is None for y in line.y]) == ((0, 1, 2), [False, True, False])
    assert shown["windows"].data["Topic 0"][1] == "Too few posts for a run"
