import csv
import html
import io
from datetime import UTC, datetime

import pytest

from annotation.formats.crowd import Mapping, Task, batch_csv, read_batch, relevance_of
from annotation.formats.votes import read_votes
from tests.shared_data import shared
from topicsite.errors import InputError


@pytest.fixture
def results(tmp_path):
    def run(*rows):
        with (tmp_path / "results.csv").open("w", newline="") as stream:
            writer = csv.DictWriter(stream, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        return read_batch(tmp_path / "results.csv")

    return run


def test_rejected_work_is_left_out_of_a_real_batch():
    file = shared("oracles/mturk/weibo-sentiment-batch-results.csv")
    batch = read_batch(file)
    answers = batch.answers(batch.suggest())
    assert (len(answers), batch.rejected, len(read_votes(file).votes().item)) == (167, 133, 167)
    first = answers[0]
    assert (first.outside_id, first.value, first.seconds) == ("AWORKER000001", "无关Irrelevant", 2)
    assert first.submitted_at == datetime(2020, 3, 9, 0, 31, 11, tzinfo=UTC)


def test_a_real_batch_with_fifty_items_a_task_names_its_answers_by_id():
    file = shared("oracles/mturk/tweets-many-per-hit-batch-results.csv")
    batch = read_batch(file)
    assert batch.suggest() == Mapping("Input.docID{n}", "Answer.{item}")
    with file.open(encoding="utf-8") as stream:
        cells = [cell for row in csv.DictReader(stream) for cell in row.items()]
    expected = {(name[7:], value) for name, value in cells if name.startswith("Answer.") and value}
    assert {(answer.item, answer.value) for answer in batch.answers(batch.suggest())} == expected


@pytest.mark.parametrize(
    "shape",
    [
        {"Answer.rel1": "high"},
        {"Answer.rel1.label": "high"},
        {"Answer.rel1.not": "false", "Answer.rel1.high": "TRUE"},
        {"Answer.taskAnswers": '[{"rel1": {"not": false, "high": true}}]'},
        {"Answer.taskAnswers": '[{"rel1": {"label": "high"}, "note": "fine"}]'},
    ],
)
def test_every_shape_of_answer_reads_the_same(results, shape):
    batch = results({"WorkerId": "w", "Input.story_id": "s", "Input.post_id1": "p", **shape})
    assert batch.suggest() == Mapping("Input.post_id{n}", "Answer.rel{n}", "Input.story_id")
    assert [(a.story, a.item, a.value) for a in batch.answers(batch.suggest())] == [("s", "p", "high")]


def test_work_marked_for_rejection_is_left_out(results):
    assert results({"WorkerId": "w", "HITId": "h", "Answer.a": "x", "Reject": "careless"}).rejected == 1


@pytest.mark.parametrize(
    ("mapping", "cause"),
    [
        (Mapping("Input.nothing", "Answer.a"), "no column “Input.nothing”"),
        (Mapping("Input.id1", "Answer.b"), "no answers under “Answer.b”"),
        (Mapping("Input.id{n}", "Answer.a"), "several items a task"),
    ],
)
def test_a_wrong_mapping_is_refused(results, mapping, cause):
    with pytest.raises(InputError, match=cause):
        results({"WorkerId": "w", "Input.id1": "p", "Answer.a": "x"}).answers(mapping)


def test_another_kind_of_table_is_refused(results):
    with pytest.raises(InputError, match="not a file of batch results"):
        results({"id": "1", "text": "hello"})


def test_a_batch_is_ascii_html_that_no_spreadsheet_runs():
    text = '@you <b>"é" 😀 & ${story}'
    tasks = [Task("s", "A\nstory", [("1", text), ("2", "=1")]), Task("t", "B", [("3", "c")])]
    written = b"".join(batch_csv(tasks, 2)).decode()
    first, second = csv.DictReader(io.StringIO(written))
    assert written.isascii()
    assert "<" not in written
    assert (html.unescape(first["post1"]), first["post2"], first["story"]) == (text, "&#61;1", "A story")
    assert second["post_id2"] == ""


def test_a_batch_comes_back_with_its_ids(results):
    written = b"".join(batch_csv([Task("s&1", "A story", [("-é", "text")])], 1))
    (task,) = csv.DictReader(io.StringIO(written.decode()))
    inputs = {f"Input.{name}": value for name, value in task.items()}
    batch = results({"WorkerId": "w", **inputs, "Answer.relevance1": "Spam/unreadable"})
    (answer,) = batch.answers(batch.suggest())
    assert (answer.story, answer.item, relevance_of(answer.value)) == ("s&1", "-é", "spam")
