import csv
import io
from collections import Counter

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.formats.trec import read_qrels, read_run
from annotation.formats.votes import read_votes
from annotation.judging.scoring import Results
from annotation.stats.ranking import score_run
from tests.building import import_rows
from tests.judging import Guest, make_study
from tests.shared_data import shared


def exported(client, study, file, **query):
    return client.get(study.url("study_export", file=file, **query)).getvalue().decode("utf-8-sig")


def results_of(batch, workers, rejected=()):
    """What a platform would send back, had each worker found every post highly relevant."""
    rows = []
    for worker in workers:
        for line, task in enumerate(csv.DictReader(io.StringIO(batch))):
            status = "Rejected" if worker in rejected else "Approved"
            rows.append(
                {"WorkerId": worker, "AssignmentId": f"{worker}{line}", "AssignmentStatus": status}
                | {f"Input.{name}": cell for name, cell in task.items()}
                | {f"Answer.relevance{name[7:]}": "Highly relevant" for name in task if "post_id" in name}
            )
    stream = io.StringIO()
    writer = csv.DictWriter(stream, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return stream.getvalue().encode()


def bring_in(client, study, content, meanings=None, **columns):
    """Upload, preview with these columns if any, choose meanings, and import."""
    url = client.post(study.url("study_exchange"), {"file": SimpleUploadedFile("results.csv", content)}).url
    form = (client.post(url, columns) if columns else client.get(url)).context["form"]
    chosen = {form.values[value]: meaning for value, meaning in (meanings or {}).items()}
    return client.post(url, {**form.data, **chosen, "action": "import"}, follow=True)


@pytest.fixture
def two_stories(posts):
    return make_study(posts, [([0, 1, 2], [2, 3]), ([3, 4], [5])])


def test_a_batch_comes_back_as_a_finished_study_without_its_rejected_work(two_stories, analyst):
    content = results_of(exported(analyst, two_stories, "batch"), "ABCD", rejected="B")
    assert "Rejected assignments left out: 2" in bring_in(analyst, two_stories, content).text
    results = Results(two_stories)
    assert Counter(str(given.judge) for given in results.answers) == {"A": 7, "C": 7, "D": 7}
    assert results.scores.scored_stories == [1, 2]
    assert exported(analyst, two_stories, "batch").count("\n") == 1


def test_gold_travels_unmarked_in_a_batch(study, analyst, posts):
    study.items.create(story=study.stories.get(), post=posts.posts.get(source_id="p9"), gold="irrelevant")
    batch = exported(analyst, study, "batch")
    assert "post 9" in batch
    assert not any(word in batch for word in ("Alpha", "relevant", "gold"))
    bring_in(analyst, study, results_of(batch, "A"))
    assert Counter(given.standing for given in Results(study).answers) == {"counted": 4, "gold question": 1}


def test_importing_twice_adds_nothing(study, analyst):
    content = results_of(exported(analyst, study, "batch"), "AB")
    bring_in(analyst, study, content)
    assert "nothing new" in bring_in(analyst, study, content).text
    assert len(Results(study).answers) == 8


def test_work_rejected_since_an_import_is_withdrawn_until_that_file_is_taken_back(study, analyst):
    batch = exported(analyst, study, "batch")
    bring_in(analyst, study, results_of(batch, "AB"))
    bring_in(analyst, study, results_of(batch, "ABC", rejected="A"))
    assert {str(given.judge) for given in Results(study).counted} == {"B", "C"}
    analyst.post(study.url("study_batch", study.batches.first().pk), {"action": "take back"})
    assert {str(given.judge) for given in Results(study).counted} == {"A", "B"}


def test_results_of_another_study_are_refused(study, posts, analyst):
    content = results_of(exported(analyst, make_study(posts), "batch"), "A")
    assert "nothing new" in bring_in(analyst, study, content).text


def test_a_post_of_two_stories_is_left_out_when_no_story_is_named(two_stories, analyst):
    content = results_of(exported(analyst, two_stories, "batch"), "A")
    page = bring_in(analyst, two_stories, content, item="Input.post_id{n}", answer="Answer.relevance{n}").text
    assert "fit several posts or stories" in page
    assert len(Results(two_stories).answers) == 5


def test_a_file_of_another_kind_is_refused_by_name(study, analyst):
    response = analyst.post(study.url("study_exchange"), {"file": SimpleUploadedFile("a.csv", b"x,y\n1,2\n")})
    assert "a.csv is not a file of batch results" in response.text
    assert not study.batches.exists()


def test_a_real_file_with_many_posts_a_task_and_numbered_grades(project, analyst):
    content = shared("oracles/mturk/tweets-many-per-hit-batch-results.csv").read_bytes()
    rows = list(csv.DictReader(io.StringIO(content.decode())))
    answers = [
        (row["WorkerId"], name[7:], cell)
        for row in rows
        for name, cell in row.items()
        if name.startswith("Answer.") and cell
    ]
    ids = sorted({post for _, post, _ in answers})
    dataset = import_rows(project, ({"id": post, "text": f"post {post}"} for post in ids))
    study = make_study(dataset, [(range(len(ids)), [])])
    meanings = {"1": "not", "2": "not", "3": "somewhat", "4": "somewhat", "5": "high"}
    bring_in(analyst, study, content, meanings)
    stored = [(str(each.judge), each.item.post.source_id, each.answer) for each in Results(study).answers]
    assert sorted(stored) == sorted((worker, post, meanings[cell]) for worker, post, cell in answers)


def test_a_real_file_with_short_rows_rejected_work_and_no_ids(project, analyst):
    content = shared("oracles/mturk/weibo-sentiment-batch-results.csv").read_bytes()
    rows = list(csv.DictReader(io.StringIO(content.decode())))
    column = next(name for name in rows[0] if name.startswith("Answer."))
    texts = sorted({" ".join(row["Input.text"].split()) for row in rows})
    dataset = import_rows(project, ({"id": f"w{n}", "text": text} for n, text in enumerate(texts)))
    study = make_study(dataset, [(range(len(texts)), [])])
    kept = [row for row in rows if row["AssignmentStatus"] != "Rejected"]
    meanings = {row[column]: "not" if "Irrelevant" in row[column] else "high" for row in kept}
    page = bring_in(
        analyst, study, content, meanings, item="Input.text", answer=column.removesuffix(".label")
    )
    assert "Rejected assignments left out: 133" in page.text
    stored = {(str(each.judge), each.item.post.text) for each in Results(study).answers}
    assert stored == {(row["WorkerId"], " ".join(row["Input.text"].split())) for row in kept}


def test_the_trec_files_give_the_pages_scores(two_stories, analyst, tmp_path):
    for _ in range(3):
        Guest(two_stories).finish(lambda text: ("not", "high", "somewhat")[int(text[-1]) % 3])
    for name in ("qrels", "run1"):
        (tmp_path / name).write_text(exported(analyst, two_stories, name))
    qrels = read_qrels(tmp_path / "qrels")
    assert qrels["2"] == {"p3": 0, "p4": 3, "p5": 1}
    by_topic = score_run(qrels, read_run(tmp_path / "run1", 10))
    expected = Results(two_stories).scores.table["Alpha"]["NDCG@10"].by_story
    assert {int(topic): row["NDCG@10"] for topic, row in by_topic.items()} == pytest.approx(expected)


def test_the_agreement_command_reads_the_exported_answers(study, analyst, tmp_path):
    for _ in range(3):
        Guest(study).finish()
    (tmp_path / "answers.csv").write_text(exported(analyst, study, "counted", format="csv"))
    votes = read_votes(tmp_path / "answers.csv").votes()
    assert (len(votes.items), len(votes.coders)) == (4, 3)
