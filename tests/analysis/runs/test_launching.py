import polars as pl
import pytest
from django.urls import reverse

from analysis.engine.corpus import Corpus
from analysis.engine.registry import METHODS, build
from analysis.runs import memory
from analysis.runs.memory import estimated_bytes
from analysis.runs.models import Run
from analysis.runs.topics import Topics
from tests.analysis.runs.launched import finished_run, submit
from tests.building import import_rows, work_off
from topicsite.jobs import lifecycle
from topicsite.jobs.models import Job


def test_a_run_gives_the_estimators_topics_and_records_how(owner, dataset):
    run = finished_run(owner, dataset, seed=3, alpha="0.2")
    posts = dataset.current.frame
    corpus = Corpus.from_frame(posts.drop("label"))
    expected = build("tnmijf", k=6, seed=3, alpha=0.2).fit(corpus).labels_
    assignments = Topics(run).frame
    assert assignments["key"].to_list() == posts["key"].to_list()
    assert assignments["topic"].to_list() == expected.tolist()
    assert (run.version, run.input_hash) == (dataset.current, corpus.fingerprint())
    assert {"python", "numpy", "scikit-learn"} <= run.libraries.keys()


@pytest.mark.parametrize("method", METHODS)
def test_the_form_as_it_opens_launches_each_method_at_its_defaults(owner, dataset, method):
    form = owner.get(reverse("run_new", args=[dataset.pk])).context["form"]
    shown = {field.name: field.value() or "" for field in form}
    submit(owner, dataset, **shown | {"method": method, "encoder": "static"})
    expected = METHODS[method].defaults | {"exclude": []}
    assert dataset.runs.get().settings | {"encoder": None} == expected | {"encoder": None}


def test_settings_that_are_not_sent_keep_their_defaults(owner, dataset):
    submit(owner, dataset)
    assert dataset.runs.get().settings == METHODS["tnmijf"].defaults | {"k": 6, "exclude": []}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"k": 1}, "from 2 to 500"),
        ({"k": "four"}, "a whole number"),
        ({"k": 499}, "499 topics need at least as many posts"),
        ({"alpha": "nan"}, "must be a number"),
        ({"q": "nosuchword"}, "No post matches"),
        ({"since": "soon"}, "filter on the posts has a fault"),
        ({"mask": "a/b"}, "is not a hashtag"),
        ({"alpha": 0, "use_people": "no", "use_action": "no", "use_content": "no"}, "no evidence left"),
        ({"method": "time-only", "about_time": "yes"}, "cannot do without time"),
    ],
)
def test_impossible_settings_get_a_message_on_the_form(owner, dataset, fields, message):
    assert message in submit(owner, dataset, **fields).text
    assert not Run.objects.exists()


def test_a_fault_in_another_methods_setting_does_not_stop_the_form(owner, dataset):
    assert submit(owner, dataset, restarts="-1").status_code == 302


@pytest.mark.parametrize("method", ["fusion", "tnmijf", "nmijf"])
def test_one_field_switches_people_off_for_every_method(owner, dataset, method):
    submit(owner, dataset, method=method, encoder="static", use_people="no")
    assert "people" not in dataset.runs.get().inputs


def test_a_yes_to_a_question_switches_that_evidence_off(owner, dataset):
    submit(owner, dataset, about_time="yes")
    submit(owner, dataset, about_people="yes")
    assert [run.inputs for run in dataset.runs.order_by("pk")] == [
        ["text", "conversation", "people"],
        ["text", "conversation", "time"],
    ]


def test_the_form_points_out_a_collection_keyword_and_the_run_leaves_it_out(owner, project):
    texts = [
        f"#debate {words} number{n}" for n in range(15) for words in ("rain flood", "goal cup", "bus fare")
    ]
    dataset = import_rows(project, [{"text": text} for text in texts])
    assert "<b>#debate</b>" in owner.get(reverse("run_new", args=[dataset.pk])).text
    assert finished_run(owner, dataset, k=3).details["excluded"] == ["#debate"]
    assert finished_run(owner, dataset, k=3, keep_common="yes").details["excluded"] == []


def test_a_filtered_run_holds_only_those_posts(owner, dataset):
    run = finished_run(owner, dataset, kind="reply", k=2)
    assert run.filter == {"kind": "reply"}
    assert run.post_count == (dataset.current.frame["reply_to"] != "").sum()


def test_running_again_starts_from_the_same_settings(owner, dataset):
    submit(
        owner, dataset, alpha="0.3", exclude="rain, #storm", use_people="no", mask="#rovers", kind="original"
    )
    first = dataset.runs.get()
    form = owner.get(reverse("run_new", args=[dataset.pk]), {"like": first.pk}).context["form"]
    submit(owner, dataset, **{field.name: field.value() or "" for field in [*form, *form.selection.form]})
    second = dataset.runs.exclude(pk=first.pk).get()
    assert (second.settings, second.mask, second.filter) == (first.settings, first.mask, first.filter)


def test_a_run_too_large_for_the_machine_is_refused_with_its_estimate(owner, dataset, monkeypatch, tmp_path):
    assert submit(owner, dataset).status_code == 302
    (tmp_path / "limit").write_text("100000000\n")
    monkeypatch.setattr(memory, "CONTAINER_LIMIT", tmp_path / "limit")
    assert "GB of memory, and the machine has 0.1 GB" in submit(owner, dataset).text
    assert "GB of memory" in work_off()[0].error


def test_a_cancelled_run_can_be_retried(owner, dataset):
    page = submit(owner, dataset).url
    lifecycle.cancel(Job.objects.all())
    assert "Retry" in owner.get(page).text
    lifecycle.retry(Job.objects.all())
    work_off()
    assert "Topic by label" in owner.get(page).text


def test_a_run_is_not_found_through_another_dataset(owner, project, dataset):
    submit(owner, dataset)
    other = import_rows(project, [{"text": "one post"}])
    assert owner.get(reverse("run", args=[other.pk, dataset.runs.get().pk])).status_code == 404


def test_the_guard_admits_the_most_posts_with_static_on_8_gb_but_not_with_a_transformer():
    tweets = pl.Series(["x" * 145])
    static, sentence = (
        estimated_bytes(2_000_000, tweets, {"encoder": each}) for each in ("static", "sentence")
    )
    assert static < 8e9 < sentence
