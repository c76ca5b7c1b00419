from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from django.urls import reverse

from analysis.engine.registry import METHODS
from analysis.runs.models import Experiment
from analysis.runs.windows import by_calendar, by_count
from tests.analysis.runs.launched import finished_experiment, submit_experiment
from tests.building import import_rows, work_off
from topicsite.jobs import lifecycle, work


def act(client, experiment, action):
    return client.post(reverse(f"experiment_{action}", args=[experiment.dataset_id, experiment.pk]))


def hours(*numbers):
    return pl.Series(
        [None if n is None else datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=n) for n in numbers]
    )


def test_a_sweep_multiplies_only_the_methods_that_have_the_setting(owner, dataset):
    submit_experiment(
        owner, dataset, method=["tnmijf", "nmijf", "nmf"], k="3, 6", alpha="0.1, 0.5", decay="60 600"
    )
    counts = {name: dataset.runs.filter(method=name).count() for name in ("tnmijf", "nmijf", "nmf")}
    assert counts == {"tnmijf": 2 * 2 * 4, "nmijf": 2 * 2 * 2, "nmf": 2 * 2}
    assert len({(run.method, str(run.settings)) for run in dataset.runs.all()}) == 28


def test_an_ablation_turns_off_one_kind_of_evidence_at_a_time(owner, dataset):
    submit_experiment(owner, dataset, method=["tnmijf"], seeds=1, ablation="on")
    off = [
        [name for name, on in run.settings.items() if name[:4] == "use_" and not on]
        for run in dataset.runs.all()
    ]
    assert sorted(off) == [[], ["use_action"], ["use_content"], ["use_people"], ["use_time"]]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"method": []}, "Choose at least one method"),
        ({"k": "4 x"}, "a whole number"),
        ({"k": ","}, "at least one value"),
        ({"alpha": "0,1"}, "write decimals with a point"),
        ({"k": "2 3 4 5 6 7", "seeds": 100, "ablation": "on"}, "That makes 3,600 runs"),
        ({"windows": "count", "window_size": 5000}, "Choose a size that makes 2 to 100"),
        ({"windows": "1d", "ablation": "on"}, "take no sweep and no ablation"),
        ({"seed": 2**31 - 1}, "Seed must be"),
    ],
)
def test_an_impossible_plan_gets_a_message_on_the_form(owner, dataset, fields, message):
    assert message in submit_experiment(owner, dataset, **fields).text
    assert not Experiment.objects.exists()


def test_faults_in_fields_that_are_out_of_sight_do_not_stop_the_form(owner, dataset):
    assert submit_experiment(owner, dataset, method=["nmf"], alpha="x", window_size=1).status_code == 302


def test_time_alone_is_not_preselected_for_posts_with_no_times(owner, project):
    undated = import_rows(project, [{"text": "hello"}])
    ticked = owner.get(reverse("experiment_new", args=[undated.pk])).context["form"]["method"].value()
    assert set(METHODS) - set(ticked) == {"time-only"}


def test_the_runs_cancel_and_resume_together_and_finished_ones_stay(owner, dataset):
    page = submit_experiment(owner, dataset).url
    experiment = dataset.experiments.get()
    work.attempt(lifecycle.claim("runs", "test"))
    act(owner, experiment, "cancel")
    assert work_off() == []
    assert "1 of 4 runs are done" in owner.get(page).text
    act(owner, experiment, "retry")
    assert len(work_off()) == 3


def test_a_page_that_polls_is_sent_again_only_after_a_run_has_ended(owner, dataset):
    page = submit_experiment(owner, dataset).url
    seen = {"X-Seen": owner.get(page).context["progress"]["mark"]}
    assert owner.get(page, headers=seen).status_code == 204
    work.attempt(lifecycle.claim("runs", "test"))
    assert "Leader" in owner.get(page, headers=seen).context["exhibits"][0].data.row(0)


def test_an_experiment_is_deleted_only_whole(owner, dataset):
    experiment = finished_experiment(owner, dataset, seeds=1)
    run = experiment.runs.first()
    assert owner.post(reverse("bin_run", args=[dataset.pk, run.pk])).status_code == 404
    owner.post(experiment.get_absolute_url() + "delete/")
    assert not dataset.runs.exists()


def test_windows_by_count_keep_an_instant_together_and_absorb_a_short_rest():
    assert [window.posts for window in by_count(hours(*range(9), None), 4)] == [4, 5]
    assert [window.posts for window in by_count(hours(*range(10)), 4)] == [4, 4, 2]
    assert [window.posts for window in by_count(hours(0, 1, 2, 3, 3, 5, 6, 7), 4)] == [3, 5]


def test_windows_by_calendar_skip_empty_days():
    assert [window.posts for window in by_calendar(hours(1, 23, 24, 100, 101, 102), "1d")] == [2, 1, 3]


def test_each_windows_runs_hold_just_its_posts_within_the_filter(owner, dataset):
    fields = {"method": ["time-only"], "k": "2", "seeds": 1, "since": "2024-05-07T12:00", "kind": "original"}
    experiment = finished_experiment(owner, dataset, windows="count", window_size=40, **fields)
    sizes = [run.post_count for run in experiment.runs.order_by("window")]
    assert sizes == [window["posts"] for window in experiment.plan["windows"]]
    assert (
        sum(sizes) == owner.get(reverse("posts", args=[dataset.pk]), fields).context["page"].paginator.count
    )


def test_the_form_counts_the_runs_that_it_would_launch(owner, dataset):
    form = {"method": ["tnmijf", "nmf"], "k": "3 6", "alpha": "0.1 0.5"}
    assert "That makes 12 runs." in submit_experiment(owner, dataset, preview="runs", **form).text
    assert "Choose at least one method" in submit_experiment(owner, dataset, preview="runs", method=[]).text
    assert not dataset.runs.exists()
    submit_experiment(owner, dataset, **form)
    assert dataset.runs.count() == 12
