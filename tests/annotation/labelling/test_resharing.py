"""In a large round, a job moves the posts of coders who join or leave."""

import pytest

from annotation.labelling import coders
from annotation.labelling.models import Slot
from tests.annotation.labelling.test_rounds import change_coders, workloads
from tests.building import work_off
from tests.labelling import Desk, new_round


@pytest.fixture
def large(owner, coder, dataset, monkeypatch):
    monkeypatch.setattr(coders, "FEW_ITEMS", 0)
    monkeypatch.setattr(coders, "MOVES_AT_ONCE", 5)
    return new_round(owner, dataset, [owner, coder])


def test_the_request_moves_nothing_and_changes_are_made_in_their_order(large, owner, coder, analyst, member):
    Desk(coder, large).label(["red"] * 8)
    member("third", coder.user.memberships.get().role)
    change_coders(owner, large, joining="analyst", leaving="coder")
    change_coders(owner, large, joining="third")
    assert workloads(large, status="open") == {"owner": 20, "coder": 12}
    assert "being shared out" in owner.get(large.get_absolute_url()).text
    work_off()
    assert "being shared out" not in owner.get(large.get_absolute_url()).text
    assert workloads(large, status="labelled") == {"coder": 8}
    assert sorted(workloads(large, status="open").values()) == [10, 11, 11]


def test_an_answer_that_comes_between_two_batches_stays_with_its_coder(
    large, owner, coder, analyst, monkeypatch
):
    last, move, sizes = Slot.objects.filter(seat__coder__user=coder.user).latest("pk"), coders._move, []

    def move_and_answer(keys, *more, **options):
        move(keys, *more, **options)
        sizes.append(len(keys))
        Slot.objects.filter(pk=last.pk).update(status="skipped")

    monkeypatch.setattr(coders, "_move", move_and_answer)
    change_coders(owner, large, joining="analyst", leaving="coder")
    work_off()
    assert sizes == [5] * 4
    assert workloads(large) == {"owner": 20, "analyst": 19, "coder": 1}
