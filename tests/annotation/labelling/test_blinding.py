import json

import pytest
from django.urls import reverse

from annotation.datasets.sample import sample_rows
from annotation.labelling.models import Slot
from tests.building import import_rows
from tests.labelling import Desk, add_question, new_round, results_url


def is_hidden(client, url):
    response = client.get(url)
    return response.status_code == 403 and "Hidden while you label" in response.text


def not_blind(round_):
    return Slot.objects.labelled([round_]).filter(was_blind=False).count()


def test_an_owner_with_posts_left_is_kept_from_labels_and_an_analyst_without_is_not(
    round_, owner, analyst, dataset
):
    pages = [results_url(name, round_) for name in ("agreement", "adjudicate", "flags", "label_export")]
    for url in [*pages, reverse("gold_posts", args=[dataset.pk, 1])]:
        assert is_hidden(owner, url)
        assert analyst.get(url).status_code == 200


def test_posts_show_without_imported_labels_or_further_columns(owner, analyst, project):
    dataset = import_rows(
        project, [{"text": f"post {i}", "label": "secret", "guess": "hunch"} for i in range(3)]
    )
    new_round(owner, dataset, [owner])
    posts = reverse("posts", args=[dataset.pk])
    for url in (posts, dataset.posts.first().get_absolute_url(), posts + "?format=jsonl"):
        hidden, shown = (client.get(url).getvalue() for client in (owner, analyst))
        assert b"post 0" in hidden
        assert b"secret" in shown
        assert b"secret" not in hidden
        assert b"hunch" not in hidden


def test_a_second_copy_of_the_posts_is_hidden_too_but_other_datasets_are_not(round_, owner, project):
    copy = import_rows(project, sample_rows(per_theme=40))
    unrelated = import_rows(project, [{"text": "something else", "label": "x"}])
    assert is_hidden(owner, reverse("gold", args=[copy.pk, 1]))
    assert not is_hidden(owner, reverse("gold", args=[unrelated.pk, 1]))


def test_finishing_opens_the_results_and_seeing_them_makes_ones_labels_final(round_, owner):
    desk = Desk(owner, round_)
    card = desk.cards()[0]
    desk.label(["red"] * 20)
    assert desk.send(desk.save(card, "green"))["refused"] == []
    assert not is_hidden(owner, results_url("agreement", round_))
    assert "final" in desk.send(desk.save(card, "blue"))["refused"][0]["cause"]


def test_new_posts_blind_a_coder_again_and_their_labels_are_marked(owner, analyst, coder, dataset):
    round_ = new_round(owner, dataset, [owner, coder], coders_a_post=1)
    Desk(owner, round_).label(["red"] * 10)
    owner.get(results_url("agreement", round_))
    owner.post(reverse("round_coders", args=[dataset.pk, round_.pk]), {"leaving": "coder"})
    assert is_hidden(owner, results_url("agreement", round_))
    Desk(owner, round_).label(["red"] * 3)
    assert analyst.get(results_url("agreement", round_)).context["report"].not_blind == 3


def test_only_an_owner_lifts_the_blinding_and_it_is_recorded(round_, owner, analyst):
    lift = reverse("round_lift", args=[round_.dataset_id, round_.pk])
    assert analyst.post(lift).status_code == 403
    owner.post(lift)
    assert not is_hidden(owner, results_url("agreement", round_))
    assert "Lifted by owner" in analyst.get(round_.get_absolute_url()).text


@pytest.mark.parametrize(("page", "data"), [("round_close", {}), ("round_coders", {"leaving": "analyst"})])
def test_labels_given_after_stepping_out_to_look_are_marked_as_not_blind(owner, analyst, dataset, page, data):
    round_ = new_round(owner, dataset, [owner, analyst])
    owner.post(reverse(page, args=[dataset.pk, round_.pk]), data)
    assert not is_hidden(analyst, results_url("agreement", round_))
    owner.post(reverse(page, args=[dataset.pk, round_.pk]), {"reopen": "", "joining": "analyst"})
    Desk(analyst, round_).label(["red"] * 2)
    assert analyst.user.coders.get().seats.get().slots.filter(was_blind=False).count() == 2


def test_a_coders_own_requests_never_carry_anothers_answer(round_, owner, coder):
    Desk(owner, round_).label(["red"] * 20)
    cards = Desk(coder, round_).cards()
    assert {json.dumps(card["state"]["answers"]) for card in cards} == {"{}"}


@pytest.mark.parametrize(("labels_when_looking", "marked"), [(0, 0), (5, 3)])
def test_someone_who_read_a_rounds_labels_and_then_joins_it_is_not_blind(
    owner, analyst, coder, dataset, labels_when_looking, marked
):
    round_ = new_round(owner, dataset, [analyst, coder])
    if labels_when_looking:
        Desk(coder, round_).label(["red"] * labels_when_looking)
    assert not is_hidden(owner, results_url("agreement", round_))
    owner.post(
        reverse("round_coders", args=[dataset.pk, round_.pk]), {"joining": "owner", "leaving": "analyst"}
    )
    Desk(owner, round_).label(["red"] * 3)
    assert not_blind(round_) == marked


def test_posts_whose_labels_a_coder_read_in_an_earlier_round_are_not_blind(owner, coder, dataset):
    first = new_round(owner, dataset, [coder], draw="first", size=4)
    Desk(coder, first).label(["red"] * 4)
    owner.get(results_url("agreement", first))
    second = new_round(owner, dataset, [owner, coder], draw="first", size=9, codebook=first.codebook_id)
    for each in (owner, coder):
        Desk(each, second).label(["red"] * 9)
    assert not_blind(second) == 4


@pytest.mark.parametrize(
    ("text", "is_twin"),
    [
        ("@ann The ferry & the bridge are both shut https://t.co/a ", True),
        ("RT @bob: @user_3f2a the ferry &amp; the bridge are both shut https://t.co/b", True),
        ("@ann thanks!", True),
        ("@bob thanks!", False),
        ("@ann The ferry and the tunnel are both open", False),
    ],
)
def test_the_same_post_is_hidden_under_another_id_and_as_another_export_words_it(
    owner, project, text, is_twin
):
    texts = ["@ann The ferry & the bridge are both shut https://t.co/a", "@ann thanks!"]
    new_round(owner, import_rows(project, [{"id": i, "text": each} for i, each in enumerate(texts)]), [owner])
    other = import_rows(project, [{"id": "x", "text": text, "label": "secret"}])
    assert is_hidden(owner, reverse("gold", args=[other.pk, 1])) == is_twin
    assert ("secret" not in owner.get(reverse("posts", args=[other.pk])).text) == is_twin


def test_pages_without_coders_answers_make_nothing_final(owner, project):
    dataset = import_rows(project, [{"text": f"post {i}"} for i in range(3)])
    round_ = new_round(owner, dataset, [owner])
    desk = Desk(owner, round_)
    card = desk.cards()[0]
    desk.label(["red"] * 3)
    posts = reverse("posts", args=[dataset.pk])
    for url in (posts, posts + "?format=jsonl", dataset.posts.first().get_absolute_url()):
        assert owner.get(url).status_code == 200
    assert desk.send(desk.save(card, "green"))["refused"] == []
    assert not_blind(round_) == 0
    assert owner.get(reverse("runs", args=[dataset.pk])).status_code == 200
    assert desk.send(desk.save(card, "blue"))["refused"] == []
    assert not_blind(round_) == 1
    owner.get(results_url("agreement", round_))
    assert "final" in desk.send(desk.save(card, "red"))["refused"][0]["cause"]


def test_a_skipped_post_and_a_flag_are_never_final(round_, owner):
    desk = Desk(owner, round_)
    skipped, flagged = desk.cards(2)
    desk.send(desk.save(skipped, status="skipped"))
    desk.label(["red"] * 19)
    owner.get(results_url("agreement", round_))
    reply = desk.send(desk.save(skipped, "red"), desk.save(flagged, "red", is_flagged=True))
    assert (reply["refused"], not_blind(round_)) == ([], 1)


def test_an_added_question_blinds_anew_and_can_be_answered_though_the_first_is_final(round_, owner):
    Desk(owner, round_).label(["red"] * 20)
    owner.get(results_url("agreement", round_))
    add_question(round_)
    assert is_hidden(owner, results_url("agreement", round_))
    desk = Desk(owner, round_)
    cards = desk.cards()
    assert desk.send(*(desk.save(card, "red", "yes") for card in cards))["refused"] == []
    corrected, changed = desk.save(cards[0], "red", "no"), desk.save(cards[1], "blue", "yes")
    assert desk.send(corrected, changed)["saved"] == [corrected["token"]]
    assert not is_hidden(owner, results_url("agreement", round_))
    assert not_blind(round_) == 0
    assert "final" in desk.send(desk.save(cards[0], "red", "yes"))["refused"][0]["cause"]
