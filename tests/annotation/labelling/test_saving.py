import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections
from django.urls import reverse

from annotation.labelling.codebooks import revise
from annotation.labelling.models import Label, Slot
from tests.building import import_rows
from tests.labelling import Desk, a_save, add_question, new_round, results_url
from topicsite.projects.models import Role


def stored(desk, card):
    slot = Slot.objects.get(pk=card["slot"])
    question = desk.version.scheme.asked[0]
    return question.named(slot.answers[question.id]) if slot.answers else slot.status


def history(card):
    return list(Slot.objects.get(pk=card["slot"]).item.labels.values_list("coder__name", "status"))


def test_a_save_sent_twice_counts_once_and_does_not_undo_a_later_one(round_, coder):
    desk = Desk(coder, round_)
    card = desk.cards()[0]
    first = desk.save(card, "red")
    desk.send(first, desk.save(card, "blue"))
    assert desk.send(first)["saved"] == [first["token"]]
    assert stored(desk, card) == "blue"
    assert Label.objects.count() == 2


def test_an_undo_reopens_the_post_and_keeps_the_history(round_, coder):
    desk = Desk(coder, round_)
    card = desk.cards()[0]
    desk.send(desk.save(card, "red"), desk.save(card, status="open"))
    assert desk.cards()[0]["slot"] == card["slot"]
    assert list(Label.objects.order_by("pk").values_list("status", flat=True)) == ["labelled", "open"]


def test_a_save_that_waited_offline_does_not_replace_a_later_one(round_, coder):
    desk = Desk(coder, round_)
    card = desk.cards()[0]
    desk.send(desk.save(card, "green"))
    desk.send(desk.save(card, "red", made_at=time.time() - 60))
    assert stored(desk, card) == "green"
    assert Label.objects.count() == 2


@pytest.mark.parametrize("answers", [None, [], {}, {"other": ["x"]}, "red", ["unknown"], 3, [{}]])
def test_a_bad_answer_is_refused_and_the_saves_beside_it_count(round_, coder, answers):
    desk = Desk(coder, round_)
    first, second = desk.cards(2)
    question = desk.version.scheme.asked[0].id
    reply = desk.send(
        a_save(first["slot"], answers), a_save(first["slot"], {question: answers}), desk.save(second, "red")
    )
    assert (len(reply["refused"]), len(reply["saved"])) == (2, 1)
    assert (stored(desk, first), stored(desk, second)) == ("open", "red")


def test_nobody_can_answer_in_another_coders_slot(round_, owner, coder):
    theirs = Desk(owner, round_).cards()[0]
    desk = Desk(coder, round_)
    assert "another coder" in desk.send(desk.save(theirs, "red"))["refused"][0]["cause"]


def test_saves_wait_while_signed_out_or_signed_in_as_someone_else(round_, owner, coder):
    desk = Desk(coder, round_)
    save = desk.save(desk.cards()[0], "red")
    coder.logout()
    assert desk.post(saves=[save]).status_code == 401
    coder.force_login(owner.user)
    assert desk.post(saves=[save]).status_code == 401
    assert not Label.objects.exists()


def test_a_closed_round_takes_only_what_was_answered_before_it_closed(round_, owner, coder):
    desk = Desk(coder, round_)
    first, second = desk.cards(2)
    in_time = desk.save(first, "red")
    owner.post(reverse("round_close", args=[round_.dataset_id, round_.pk]))
    reply = desk.send(in_time, desk.save(second, "red"))
    assert reply["saved"] == [in_time["token"]]
    assert reply["isClosed"]
    assert stored(desk, second) == "open"
    assert history(second) == [("coder", "late")]


def test_a_replaced_coders_waiting_labels_reach_the_history_once_and_count_for_nothing(
    round_, owner, coder, analyst
):
    desk = Desk(coder, round_)
    card = desk.cards()[0]
    offline = desk.save(card, "red")
    change = reverse("round_coders", args=[round_.dataset_id, round_.pk])
    owner.post(change, {"joining": "analyst", "leaving": "coder"})
    for _ in range(2):
        assert [each["isInHistory"] for each in desk.send(offline)["refused"]] == [True]
    assert (history(card), stored(desk, card)) == ([("coder", "late")], "open")
    Desk(analyst, round_).label(["blue"] * 20)
    assert stored(desk, card) == "blue"
    exported = analyst.get(results_url("label_export", round_, shape="history", format="jsonl")).getvalue()
    first = json.loads(exported.splitlines()[0])
    assert (first["coder"], first["label"], first["status"]) == ("coder", "red", "late")


@pytest.mark.parametrize("version", [1, 2])
def test_a_flag_keeps_its_note_and_leaves_the_answer_alone_after_a_question_is_added(round_, coder, version):
    desk = Desk(coder, round_)
    card = desk.cards()[0]
    answer = desk.save(card, "red")
    desk.send(answer)
    before = Slot.objects.get(pk=card["slot"])
    add_question(round_)
    flag = a_save(card["slot"], answer["answers"], codebook_version=version, is_flagged=True, note="odd")
    assert desk.send(flag)["refused"] == []
    after = Slot.objects.get(pk=card["slot"])
    assert (after.is_flagged, after.note) == (True, "odd")
    assert (after.answers, after.answered_at, after.codebook_version) == (
        before.answers,
        before.answered_at,
        1,
    )


def test_posts_come_back_for_an_added_question_until_it_is_answered_or_passed_over(round_, coder, project):
    old_page = Desk(coder, round_)
    old_page.label(["red"] * 19)
    add_question(round_)
    assert len(old_page.post(fetch="upcoming", count=30, codebook_version=1).json()["cards"]) == 1
    desk = Desk(coder, round_)
    fresh, first, second, *others = desk.cards()
    assert (fresh["state"]["status"], len(others)) == ("open", 17)
    passed_over = a_save(second["slot"], second["state"]["answers"], codebook_version=2)
    assert desk.send(desk.save(first, "red", "yes"), passed_over)["refused"] == []
    assert (len(desk.cards()), stored(desk, second)) == (18, "red")
    assert "18 of 20 posts left" in coder.get(project.get_absolute_url()).text


def test_an_answer_can_stay_though_its_label_is_no_longer_offered(round_, coder):
    desk = Desk(coder, round_)
    labelled, other = desk.cards(2)
    answer = desk.save(labelled, "red")
    desk.send(answer)
    scheme = desk.version.scheme
    scheme.asked[0].options[0].is_retired = True
    revise(round_.codebook, coder.user, scheme, 1)
    again, anew = (a_save(card["slot"], answer["answers"], codebook_version=2) for card in (labelled, other))
    assert desk.send(again, anew)["saved"] == [again["token"]]


def test_earlier_and_skipped_posts_come_back_with_their_state(round_, coder):
    desk = Desk(coder, round_)
    first, second, third = desk.cards(3)
    desk.send(desk.save(first, "red"), desk.save(second, status="skipped", is_flagged=True, note="unclear"))
    earlier = desk.post(fetch="earlier", count=9, before=third["slot"]).json()["cards"]
    assert [card["state"]["status"] for card in earlier] == ["labelled", "skipped"]
    assert [card["state"]["note"] for card in desk.post(fetch="skipped").json()["cards"]] == ["unclear"]


def test_coders_get_only_the_columns_that_the_round_names(owner, coder, project):
    rows = [
        {"id": "1", "text": "first", "author": "ann", "city": "Oslo", "guess": "secret", "label": "secret"},
        {
            "id": "2",
            "text": "second",
            "author": "bob",
            "city": "Rome",
            "guess": "secret",
            "label": "secret",
            "reply_to": "1",
        },
    ]
    round_ = new_round(
        owner, import_rows(project, rows), [coder], draw="first", shown_columns=["thread", "column:city"]
    )
    response = Desk(coder, round_).post(fetch="upcoming", count=2)
    assert not any(hidden in response.text for hidden in ("secret", "ann", "bob"))
    reply = response.json()["cards"][1]["post"]
    assert (reply["columns"], reply["thread"][0]["text"]) == ([["city", "Rome"]], "first")


def test_the_columns_of_a_wide_table_are_offered_as_a_list(owner, coder, project):
    dataset = import_rows(project, [{"text": "first", **{f"item {n}": str(n) for n in range(40)}}])
    form = owner.get(reverse("round_new", args=[dataset.pk])).text
    assert '<option value="column:item 39">' in form.partition('name="shown_columns"')[2]
    round_ = new_round(owner, dataset, [coder], draw="first", shown_columns=["column:item 39"])
    assert Desk(coder, round_).cards()[0]["post"]["columns"] == [["item 39", "39"]]


def test_fetching_thirty_posts_takes_no_query_a_post(owner, coder, dataset, django_assert_max_num_queries):
    desk = Desk(coder, new_round(owner, dataset, [coder], size=60))
    save = desk.save(desk.cards()[0], "red")
    with django_assert_max_num_queries(21):
        desk.post(saves=[save], fetch="upcoming", count=30)


@pytest.mark.django_db(transaction=True)
def test_many_coders_in_two_tabs_each_never_exceed_the_coders_a_post(owner, member, dataset):
    tabs = [member(f"coder{number % 4}", Role.CODER) for number in range(8)]
    round_ = new_round(owner, dataset, tabs[:4], size=12)

    def work(client):
        desk = Desk(client, round_)
        while cards := desk.cards(1):
            assert desk.send(desk.save(cards[0], "red"))["refused"] == []
        connections.close_all()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, tabs))
    assert {item.labels.values("coder").distinct().count() for item in round_.items.all()} == {2}
