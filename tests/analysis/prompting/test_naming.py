"""A language model's names for topics."""

import json

import pytest

from analysis.prompting.models import Suggestion
from analysis.runs import editing
from analysis.runs.launching import launch_run
from analysis.runs.topics import topics_of
from annotation.datasets.excluding import exclude, of_keys
from tests.analysis.report.reading import Downloaded
from tests.building import import_rows, work_off
from tests.marked_project import AUTHOR, QUOTING, TEXT, THEIRS, holding, stored_rows
from tests.stand_in import first_label


@pytest.fixture
def run(bench, dataset, server):
    launch_run(dataset.current, bench.client.user, "nmf", {"k": 3})
    server.answer = first_label
    return work_off()[0].run


def names(run):
    return [topic.head.name for topic in topics_of(run.dataset.runs.get())]


def test_a_name_is_the_models_until_a_person_accepts_it(bench, server, dataset, run):
    topics = topics_of(run)
    unwanted = topics.posts(topics.get(0))["key"][2:]
    exclude(of_keys(dataset.current, unwanted), "Spam", None)
    editing.rename(run, 2, "Mine")
    bench.post("topic_names", run.pk, suggest="")
    assert work_off()[0].is_done
    first, second = Suggestion.objects.order_by("number")
    assert len(server.calls) == 2
    assert set(first.keys) <= set(topics.posts(topics.get(0), with_excluded=True)["key"][:2])
    assert "Suggested by small" in bench.client.get(run.topic_url(0)).text
    assert names(run) == ["", "", "Mine"]

    editing.rename(run, 1, "Given meanwhile")
    bench.post("topic_names", run.pk, accept="all", **{f"was_{each.pk}": "" for each in (first, second)})
    assert names(run) == ["Ferry delays", "Given meanwhile", "Mine"]
    page = bench.client.get(run.topic_url(0)).text
    assert "People say" in page
    assert "Suggested by small" not in page
    report = Downloaded(bench.client, dataset).body
    assert "as suggested by small" in report


def test_nonsense_gives_no_name_and_nothing_is_asked_without_consent(bench, server, run):
    replies = iter(["Sure! {name}", json.dumps({"name": "long " * 99}), json.dumps({"name": ["a"]})])
    server.answer = lambda call: next(replies)
    bench.post("topic_names", run.pk, suggest="")
    assert work_off()[0].is_done
    assert list(Suggestion.objects.values_list("name", flat=True)) == ["", "", ""]
    bench.post("llm_consent", withdraw="")
    bench.post("topic_names", run.pk, suggest="", topic=0)
    assert work_off() == []


def test_an_erasure_takes_a_post_out_of_prompts_answers_and_suggestions(bench, server, dataset):
    import_rows(dataset.project, [{"id": "a", "author": AUTHOR, "text": f"{TEXT} on the bus"}], dataset)
    dataset.refresh_from_db()
    launch_run(dataset.current, bench.client.user, "nmf", {"k": 3})
    run = work_off()[0].run
    server.answer = lambda call: json.dumps({"name": "On the zqferry", "description": QUOTING})
    bench.post("topic_names", run.pk, suggest="")
    work_off()
    prompt = bench.write(instructions=QUOTING)
    bench.ask(prompt, "all")

    def traces():
        return {name for name in holding(THEIRS, stored_rows()) if name.startswith("prompting.")}

    assert len(traces()) == 5
    bench.post("erase", author=AUTHOR)
    assert work_off()[0].is_done
    assert traces() == set()
    assert prompt.replies.count() == len(server.truth)
