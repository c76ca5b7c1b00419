import pytest
from django.urls import reverse
from django.utils import timezone

from tests.analysis.report.reading import Downloaded
from tests.labelling import Desk, new_round, results_url
from topicsite.projects.models import Role

FIRST = ["red"] * 10 + ["green"] * 10
SECOND = ["red"] * 8 + ["green"] * 12


@pytest.fixture
def coders(member):
    return member("zelda", Role.CODER), member("quentin", Role.CODER)


def coded(owner, dataset, coders, answers=(FIRST, SECOND), **form):
    round_ = new_round(owner, dataset, coders, **form)
    for coder, names in zip(coders, answers, strict=True):
        desk = Desk(coder, round_)
        cards = sorted(desk.cards(), key=lambda card: desk.seat.slots.get(pk=card["slot"]).item_id)
        desk.send(*(desk.save(card, name) for card, name in zip(cards, names, strict=False)))
    return round_


def test_the_methods_state_the_design_and_the_kappa_worked_by_hand(owner, dataset, coders):
    coded(owner, dataset, coders, seed=41)
    words = Downloaded(owner, dataset).words
    assert "20 distinct texts of version 1: a random sample (seed 41)" in words
    assert "in proportion to its number of copies" in words
    # They agree on 18 of 20, and chance gives half.
    assert "Cohen's kappa (Cohen 1960) was 0.800" in words
    assert "Coders differed on 2 finished texts, of which 0 were adjudicated" in words
    assert "Cohen, J. (1960)" in words
    assert "Fleiss" not in words


def test_coders_and_adjudicators_go_by_pseudonyms_in_charts_too(owner, dataset, coders, member):
    third, adjudicator = member("xavier", Role.CODER), member("ursula", Role.ANALYST)
    round_ = coded(owner, dataset, [*coders, third], (FIRST, SECOND, FIRST), coders_a_post=3)
    item = adjudicator.get(results_url("adjudicate", round_)).context["item"]
    label = round_.codebook.latest.scheme.asked[0].options[0].id
    adjudicator.post(results_url("adjudicate", round_), {"item": item.pk, "label": label})
    report = Downloaded(owner, dataset)
    assert [name for name in ("zelda", "quentin", "xavier", "ursula", "owner") if name in report.body] == []
    assert "1 was adjudicated, by Adjudicator 1" in report.words
    assert "Fleiss, J. L. (1971)" in report.words
    titles = [figure["layout"]["yaxis"].get("title", {}).get("text", "") for figure in report.figures]
    assert any(title.startswith("Coder ") for title in titles)


@pytest.mark.parametrize("change", [{"is_pilot": True}, {"deleted_at": timezone.now()}])
def test_a_pilot_or_a_round_in_the_bin_counts_for_nothing(owner, dataset, coders, change):
    main = coded(owner, dataset, coders)
    other = coded(
        owner, dataset, coders, (FIRST, FIRST[::-1]), name="Tryout", codebook=main.codebook_id, seed=5
    )
    assert "was 0.800" not in Downloaded(owner, dataset).words
    dataset.rounds.filter(pk=other.pk).update(**change)
    words = Downloaded(owner, dataset).words
    assert "was 0.800" in words
    assert "Tryout" not in words


def test_it_says_when_blinding_was_lifted_but_not_by_whom(owner, dataset, coders):
    round_ = coded(owner, dataset, coders, (FIRST, SECOND[:15]))
    assert "no one else's labels" in Downloaded(owner, dataset).words
    owner.post(reverse("round_lift", args=[dataset.pk, round_.pk]))
    Desk(coders[1], round_).label(["red"] * 3)
    words = Downloaded(owner, dataset).words
    assert "Blinding was lifted on" in words
    assert "could have seen others': 3." in words
    assert "unfinished, with 2 labels not given" in words
    assert "no one else's labels" not in words
    assert "owner" not in words


def test_a_round_with_no_label_yet_claims_no_agreement(owner, dataset, coders):
    new_round(owner, dataset, coders, draw="first")
    words = Downloaded(owner, dataset).words
    assert "agreement is unknown" in words
    assert "the first by time, not a random sample" in words
    assert "Finish the labelling" in owner.get(reverse("report", args=[dataset.pk])).text
