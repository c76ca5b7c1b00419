import csv
import io
import json
from collections import Counter
from statistics import fmean

import pytest
import pytrec_eval
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.formats.votes import read_votes
from annotation.judging.scoring import Results
from annotation.judging.studies import close
from tests.building import import_rows
from tests.judging import Guest, make_study
from tests.shared_data import shared
from topicsite.cli import main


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


def test_work_approved_after_its_rejection_counts_again_until_that_file_is_taken_back(study, analyst):
    batch = exported(analyst, study, "batch")
    unreviewed = results_of(batch, "AB").replace(b"Approved", b"Submitted")
    bring_in(analyst, study, unreviewed)
    bring_in(analyst, study, results_of(batch, "AB", rejected="A"))
    assert "nothing new" in bring_in(analyst, study, unreviewed).text
    assert "approved since, restored: 1" in bring_in(analyst, study, results_of(batch, "AB")).text
    assert Counter(str(given.judge) for given in Results(study).counted) == {"A": 4, "B": 4}
    analyst.post(study.url("study_batch", study.batches.first().pk), {"action": "take back"})
    assert {str(given.judge) for given in Results(study).counted} == {"B"}


def test_a_worker_is_one_judge_whatever_the_case_of_the_id(two_stories, analyst):
    batch, guest = exported(analyst, two_stories, "batch"), Guest(two_stories, PROLIFIC_PID="a")
    guest.send(guest.page())
    bring_in(analyst, two_stories, results_of(batch, "ABb"))
    assert Counter(str(given.judge) for given in Results(two_stories).answers) == {"a": 7, "B": 7}


def test_each_batch_asks_for_as_many_workers_as_its_posts_still_need(two_stories, analyst):
    for guest in (Guest(two_stories), Guest(two_stories)):
        guest.send(guest.page())
    page = analyst.get(two_stories.url("study_exchange")).text
    assert "Ask for 1 worker a row for 4 posts" in page
    assert "Ask for 3 workers a row for 3 posts" in page
    for workers, names in ((1, "A"), (3, "BCD")):
        batch = exported(analyst, two_stories, "batch", workers=workers)
        bring_in(analyst, two_stories, results_of(batch, names))
    assert Counter(given.standing for given in Results(two_stories).answers) == {"counted": 21}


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


@pytest.mark.parametrize("method", ["majority", "dawid-skene"])
def test_the_trec_files_give_the_pages_scores_here_and_in_trec_eval(posts, analyst, tmp_path, capsys, method):
    """The stories have posts with no majority, an empty list, no grade at all, and an unjudged post."""
    lists = [(range(12), range(14, 4, -1)), ([0, 5], []), ([0], [4]), (range(20, 30), [1])]
    study = make_study(posts, lists, tasks_per_judge=7)
    for place in range(3):

        def answer(text, place=place):
            number = int(text.split()[1])
            return ("high", "somewhat", "not")[place if number % 4 == 0 else number % 3]

        Guest(study).finish(answer)
    close(study)
    scores = analyst.get(study.url("study_results", by=method)).context["scores"]
    assert (scores.scored_stories, scores.waiting_stories) == ([1, 2, 3], [4])
    assert scores.coverage.no_majority or method != "majority"
    qrels, run = tmp_path / "qrels", tmp_path / "run"
    qrels.write_text(exported(analyst, study, "qrels", by=method))
    for place, row in enumerate(scores.table.values(), 1):
        run.write_text(exported(analyst, study, f"run{place}", by=method))
        for level, kind in ((1, "lenient"), (3, "strict")):
            assert not main(["score-ranking", str(qrels), str(run), "--json", f"-l{level}"])
            ours = json.loads(capsys.readouterr().out)
            grades = pytrec_eval.parse_qrel(qrels.read_text().splitlines())
            evaluator = pytrec_eval.RelevanceEvaluator(grades, {"P.1,5,10", "ndcg_cut.5,10"}, level)
            theirs = evaluator.evaluate(pytrec_eval.parse_run(run.read_text().splitlines())).values()
            for name, found in ours.items():
                shown = row[name if name.startswith("NDCG") else f"{name} {kind}"].mean
                their_name = name.replace("NDCG@", "ndcg_cut_").replace("@", "_")
                assert [found, fmean(each[their_name] for each in theirs)] == pytest.approx([shown, shown])


def test_a_study_with_no_scored_story_says_why_it_has_no_qrels(study, analyst):
    assert "there are no qrels" in analyst.get(study.url("study_export", file="qrels"), follow=True).text


def test_the_agreement_command_reads_the_exported_answers(study, analyst, tmp_path):
    for _ in range(3):
        Guest(study).finish()
    (tmp_path / "answers.csv").write_text(exported(analyst, study, "counted", format="csv"))
    votes = read_votes(tmp_path / "answers.csv").votes()
    assert (len(votes.items), len(votes.coders)) == (4, 3)
