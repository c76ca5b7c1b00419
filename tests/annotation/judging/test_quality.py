import pytest

from annotation.judging.models import Task
from annotation.judging.progress import StudyProgress
from annotation.judging.quality import records
from annotation.judging.scoring import Results
from tests.judging import Guest, make_study
from tests.live_judging import texts_on


def set_gold(client, study, number, gold):
    post = study.dataset.posts.get(source_id=f"p{number}")
    return client.post(study.url("study_gold", 1), {"post": post.pk, "gold": gold}, follow=True)


def test_each_task_holds_one_new_gold_question_in_place_of_a_post(posts, analyst):
    study = make_study(posts, [(range(9), [])], posts_per_task=4)
    for number in (30, 31):
        set_gold(analyst, study, number, "relevant")
    guest, pages = Guest(study), []
    while texts := texts_on(page := guest.page()):
        pages.append((len(texts), len({"post 30", "post 31"} & set(texts))))
        guest.send(page)
    assert pages == [(4, 1), (4, 1), (3, 0)]
    assert len(Results(study).counted) == 9


def test_a_judge_whose_stories_have_no_gold_gets_one_task_of_anothers(posts, analyst):
    study = make_study(posts, [([0], []), (range(1, 7), [])], judges_per_post=1, posts_per_task=2)
    for number in (30, 31):
        set_gold(analyst, study, number, "relevant")
    first = Guest(study)
    first.send(first.page())
    Guest(study).finish()
    second = records(Results(study))[1]
    assert (second.tasks, second.gold_marks) == (4, [True, True])


def test_a_pooled_post_cannot_be_gold(study, analyst):
    assert "Pick another" in set_gold(analyst, study, 0, "relevant").text
    assert not study.items.exclude(gold="").exists()


def test_gold_is_marked_by_side_and_a_retired_question_stops_counting(posts, analyst):
    study = make_study(posts, posts_per_task=2)
    for number, gold in ((30, "relevant"), (31, "irrelevant"), (32, "irrelevant")):
        set_gold(analyst, study, number, gold)
    Guest(study).finish("somewhat")
    (record,) = records(Results(study))
    assert (sorted(record.gold_marks), record.warnings) == ([False, False, True], ["Misses gold", "Hasty"])
    set_gold(analyst, study, 32, "retired")
    assert sorted(records(Results(study))[0].gold_marks) == [False, True]


def test_agreement_leaves_out_rejected_judges_but_still_rates_them(study, analyst):
    guests = [Guest(study) for _ in range(3)]
    for guest, answer in zip(guests, ("not", "spam", "high"), strict=True):
        guest.finish(answer)
    assert [record.agreement for record in records(Results(study))] == [0.5, 0.5, 0]
    analyst.post(study.url("study_one_judge", guests[2].judge.pk), {"action": "reject"})
    assert [record.agreement for record in records(Results(study))] == [1, 1, 0]
    analyst.post(study.url("study_one_judge", guests[2].judge.pk), {"action": "accept"})
    assert len(Results(study).counted) == 12


def test_the_cost_rests_on_an_assumed_pace_and_then_on_the_measured_one(posts):
    study = make_study(posts, [(range(10), [])], posts_per_task=2)
    assert StudyProgress(Results(study)).cost(36, 50).total == pytest.approx(30 * 10 / 3600 * 36 * 1.5)
    Guest(study).finish()
    assert not StudyProgress(Results(study)).is_pace_measured
    Task.objects.update(seconds=40)
    progress = StudyProgress(Results(study))
    cost = progress.cost(18, 0)
    assert (progress.given, progress.tasks_left, progress.judges_left) == (10, 10, 2)
    assert (cost.so_far, cost.to_come, cost.a_judge) == pytest.approx((1, 2, 1))
