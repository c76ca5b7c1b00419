from collections import Counter

import pytest
from django.db.models.signals import post_init
from django.urls import reverse

from annotation.labelling.models import Round, Slot
from tests.building import import_rows, work_off
from tests.labelling import ROUND_FORM, Desk, miscounted, new_round
from topicsite.projects.models import Role


def texts(round_):
    return [item.post.text for item in round_.items.order_by("pk")]


def workloads(round_, **where):
    assert miscounted(round_) == []
    return Counter(
        Slot.objects.filter(item__round=round_, **where).values_list("seat__coder__name", flat=True)
    )


def change_coders(client, round_, **who):
    client.post(reverse("round_coders", args=[round_.dataset_id, round_.pk]), who)


@pytest.fixture
def uneven(project):
    """Ninety posts on one day and ten on the next."""
    days = ["2024-01-01"] * 90 + ["2024-01-02"] * 10
    rows = [
        {"id": f"p{i}", "text": f"post {i}", "created_at": f"{day}T00:{i % 60:02}:00Z"}
        for i, day in enumerate(days)
    ]
    return import_rows(project, rows)


def test_a_seed_fixes_the_sample_and_each_post_records_its_probability(owner, uneven):
    first, again, other = (new_round(owner, uneven, [owner], seed=seed) for seed in (1, 1, 2))
    assert texts(first) == texts(again) != texts(other)
    assert [item.probability for item in first.items.all()] == [0.2] * 20


@pytest.mark.parametrize(("equal", "counts"), [("", (18, 2)), ("on", (10, 10))])
def test_strata_get_their_share_and_their_own_probability(owner, uneven, equal, counts):
    round_ = new_round(owner, uneven, [owner], draw="stratified", equal_strata=equal)
    drawn = Counter((item.stratum, item.probability) for item in round_.items.all())
    assert drawn == {("2024-01-01", counts[0] / 90): counts[0], ("2024-01-02", counts[1] / 10): counts[1]}


def test_a_sample_too_small_for_its_strata_fails_with_the_cause(owner, uneven):
    form = ROUND_FORM | {"coders": [owner.user.pk], "draw": "stratified", "size": 3}
    assert "at least 4 posts" in owner.post(reverse("round_new", args=[uneven.pk]), form).text
    assert not uneven.rounds.exists()


def test_the_first_posts_go_by_time_and_claim_no_probability(owner, project):
    rows = [{"text": f"hour {hour}", "created_at": f"2024-01-01T{hour:02}:00:00Z"} for hour in (9, 3, 7, 1)]
    round_ = new_round(owner, import_rows(project, rows), [owner], draw="first", size=3)
    assert texts(round_) == ["hour 1", "hour 3", "hour 7"]
    assert {item.probability for item in round_.items.all()} == {None}


def test_a_search_result_is_asked_with_identical_texts_once(owner, project):
    dataset = import_rows(project, [{"text": text} for text in ("a cat", "a cat ", "a dog", "cat food")])
    round_ = new_round(owner, dataset, [owner], draw="all", q="cat")
    assert {item.post.text.strip(): item.copies for item in round_.items.all()} == {"a cat": 2, "cat food": 1}


def test_a_search_that_matches_nothing_is_refused_on_the_form(owner, dataset):
    data = {**ROUND_FORM, "coders": [owner.user.pk], "q": "zzzz"}
    assert "No post matches" in owner.post(reverse("round_new", args=[dataset.pk]), data).text


def test_texts_asked_before_can_be_left_out(owner, uneven):
    pilot = new_round(owner, uneven, [owner], is_pilot="on")
    main = new_round(owner, uneven, [owner], codebook=pilot.codebook_id, draw="all", skip_asked="on")
    assert main.item_count == 80
    assert not set(texts(main)) & set(texts(pilot))


def test_work_is_shared_evenly_and_only_the_overlap_is_coded_twice(owner, analyst, coder, uneven):
    round_ = new_round(owner, uneven, [owner, analyst, coder], size=60, overlap=50)
    assert Counter(item.slots.count() for item in round_.items.all()) == {2: 30, 1: 30}
    assert workloads(round_) == {"owner": 30, "analyst": 30, "coder": 30}


def test_slots_wait_for_a_coder_who_joins_later(owner, coder, dataset):
    round_ = new_round(owner, dataset, [owner])
    assert workloads(round_) == {"owner": 20, None: 20}
    change_coders(owner, round_, joining="coder")
    assert workloads(round_) == {"owner": 20, "coder": 20}


def test_a_newcomer_takes_a_share_but_no_post_that_a_browser_holds(round_, owner, coder, analyst):
    held = [card["slot"] for card in Desk(coder, round_).cards(5)]
    change_coders(owner, round_, joining="analyst")
    assert sorted(workloads(round_).values()) == [13, 13, 14]
    assert workloads(round_, pk__in=held) == {"coder": 5}


def test_a_replacement_takes_the_open_posts_and_the_labels_stay(round_, owner, coder, analyst):
    Desk(coder, round_).label(["red"] * 8)
    change_coders(owner, round_, joining="analyst", leaving="coder")
    assert workloads(round_, status="open") == {"owner": 20, "analyst": 12}
    assert workloads(round_, status="labelled") == {"coder": 8}


def test_removing_a_member_frees_their_posts(round_, owner, coder, project, member):
    Desk(coder, round_).label(["red"] * 8)
    place = project.memberships.get(user=coder.user)
    owner.post(reverse("member_change", args=[project.pk, place.pk]), {"remove": ""})
    assert workloads(round_) == {"owner": 20, "coder": 8, None: 12}
    member("third", Role.CODER)
    change_coders(owner, round_, joining="third")
    assert workloads(round_) == {"owner": 16, "coder": 8, "third": 16}


def test_a_draw_that_ends_while_its_page_is_being_made_leaves_the_page_polling(owner, dataset):
    url = owner.post(reverse("round_new", args=[dataset.pk]), {**ROUND_FORM, "coders": [owner.user.pk]}).url

    def finish_the_draw(**signal):
        post_init.disconnect(finish_the_draw, Round)
        work_off()

    post_init.connect(finish_the_draw, Round)
    page = owner.get(url).text
    assert dataset.rounds.get().is_drawn
    assert "hx-trigger" in page
