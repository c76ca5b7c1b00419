import random
import re
from collections import Counter

from django.utils import timezone

from annotation.judging.leasing import lease, save
from annotation.judging.models import Entry, Judgment, Task
from annotation.judging.scoring import Results
from annotation.judging.studies import close, reopen, set_rejected
from tests.judging import Guest, make_study
from tests.live_judging import filled, texts_on


def expire_leases():
    Task.objects.filter(submitted_at=None).update(expires_at=timezone.now())


def standings(study):
    study.refresh_from_db()
    return Counter(given.standing for given in Results(study).answers)


def test_a_post_in_two_lists_is_asked_once(study):
    assert sorted(texts_on(Guest(study).page())) == ["post 0", "post 1", "post 2", "post 3"]


def test_the_pool_is_shuffled_before_it_is_cut_into_tasks(posts):
    study = make_study(posts, [(range(20), range(20, 40))], posts_per_task=20)
    numbers = [int(text.split()[1]) for text in texts_on(Guest(study).page())]
    assert min(numbers) < 20 <= max(numbers)


def test_a_task_holds_one_story(posts):
    guest = Guest(make_study(posts, [([0], [1]), ([2], [3])]))
    assert sorted(texts_on(guest.page())) == ["post 0", "post 1"]


def test_a_page_is_the_same_whichever_system_rank_or_gold_answer_is_behind_it(posts):
    def page(lists, gold):
        study = make_study(posts, [lists])
        study.items.create(story=study.stories.get(), post=posts.posts.get(source_id="p9"), gold=gold)
        shown = Guest(study).page()
        assert "post 9" in texts_on(shown)
        return re.sub(r'post \d|name="(task|csrfmiddlewaretoken)" value="\w+"', "", shown)

    assert page(([0, 1, 2], [2]), "relevant") == page(([1], [2, 1, 0]), "irrelevant")


def test_a_reload_resumes_the_same_task(study):
    guest = Guest(study)
    assert filled(guest.page(), str) == filled(guest.page(), str)


def test_leased_posts_go_to_no_fourth_judge_until_a_lease_expires(study):
    guests = [Guest(study) for _ in range(4)]
    assert [len(texts_on(guest.page())) for guest in guests] == [4, 4, 4, 0]
    expire_leases()
    assert len(texts_on(guests[3].page())) == 4


def test_an_expired_task_that_nobody_took_is_resumed(study):
    guest = Guest(study)
    before = filled(guest.page(), str)
    expire_leases()
    assert filled(guest.page(), str) == before
    assert Task.objects.get().expires_at > timezone.now()


def test_late_answers_are_kept_as_spares_and_step_in_after_a_rejection(posts):
    study = make_study(posts, judges_per_post=1)
    slow, quick = Guest(study), Guest(study)
    page = slow.page()
    expire_leases()
    quick.finish("high")
    slow.send(page, "not")
    assert standings(study) == {"counted": 4, "spare": 4}
    set_rejected(quick.judge, True)
    assert {given.answer for given in Results(study).counted} == {"not"}


def test_a_judge_is_told_when_a_task_that_went_to_others_was_not_saved(posts):
    study = make_study(posts, judges_per_post=1)
    slow, quick = Guest(study), Guest(study)
    page = slow.page()
    expire_leases()
    quick.finish()
    assert not texts_on(slow.page())
    slow.send(page)
    assert "were not saved" in slow.page()


def test_sending_a_task_twice_stores_it_once_and_the_first_answers_stand(study):
    guest = Guest(study)
    page = guest.page()
    assert [guest.send(page, answer).status_code for answer in ("high", "high", "not")] == [302] * 3
    assert list(Judgment.objects.values_list("answer", flat=True)) == ["high"] * 4
    assert "Your first answers stand" in guest.page()


def test_an_incomplete_task_comes_back_with_its_answers_and_stores_nothing(study):
    guest = Guest(study)
    response = guest.send(guest.page(), lambda text: "nonsense" if text == "post 1" else "not")
    assert (response.status_code, response.text.count(" checked>")) == (400, 3)
    assert not Judgment.objects.given().exists()


def test_a_judge_cannot_send_another_judges_task(study):
    page = Guest(study).page()
    Guest(study).send(page)
    assert not Judgment.objects.given().exists()


def test_the_cap_stops_a_judge_by_link_but_not_a_member(posts, coder):
    study = make_study(posts, [(range(10), [])], posts_per_task=2, tasks_per_judge=2)
    guests = [Guest(study), Guest(study, coder)]
    for guest in guests:
        guest.finish()
    assert [guest.judge.tasks.count() for guest in guests] == [2, 5]


def test_rejecting_reopens_the_posts_and_undoing_restores_the_scores(posts):
    study = make_study(posts, judges_per_post=1)
    first, second = Guest(study), Guest(study)
    first.finish("high")
    before = Results(study).scores.table
    set_rejected(first.judge, True)
    assert Results(study).scores.scored_stories == []
    assert not texts_on(first.page())
    second.finish("not")
    assert Results(study).scores.table["Alpha"]["P@1 strict"].mean == 0
    set_rejected(first.judge, False)
    assert Results(study).scores.table == before


def test_answers_sent_after_closing_are_kept_but_count_only_once_reopened(study):
    guest = Guest(study)
    page = guest.page()
    close(study)
    guest.send(page)
    assert standings(study) == {"after closing": 4}
    reopen(study)
    assert standings(study) == {"counted": 4}


def test_whatever_happens_every_post_ends_with_three_distinct_judges(posts):
    study = make_study(posts, [(range(6), range(4, 9)), (range(7, 12), [20])], posts_per_task=4)
    lots = random.Random(0)
    judges = [study.judges.create(entry=Entry.LINK) for _ in range(8)]

    def work(judge):
        task = lease(judge)
        return task and save(task, ["high"] * task.judgments.count())

    for _ in range(120):
        judge = lots.choice(judges)
        event = lots.choice([work, lease, lease, lambda _: expire_leases()])
        event(judge)
        if lots.random() < 0.1:
            set_rejected(lots.choice(judges[:4]), lots.random() < 0.5)
    for judge in judges:
        while work(judge):
            pass
    counted = Results(study).counted
    assert set(Counter(given.item.pk for given in counted).values()) == {3}
    assert len({(given.item.pk, given.judge.pk) for given in counted}) == 15 * 3
    assert not any(given.judge.rejected_at for given in counted)
