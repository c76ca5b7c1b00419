import pytest
from django.http import HttpResponse
from django.test import Client

from annotation.judging.models import Judgment
from annotation.judging.studies import revoke_link
from tests.judging import Guest, link_of, make_study
from tests.live_judging import texts_on

PROLIFIC = {"PROLIFIC_PID": "5f3aé", "STUDY_ID": "b", "SESSION_ID": "c"}
ONWARD = "https://app.prolific.com/submissions/complete?cc=C0DE"


def come_back(client, url):
    """Open a way in, agree if asked, and give the page that follows."""
    client.get(url, follow=True)
    return client.post(url, {"agrees": "on"}, follow=True)


def sign_out(client):
    client.post("/logout/")


def test_a_judge_by_link_who_signs_in_goes_on_as_the_same_judge(posts, coder):
    study = make_study(posts, posts_per_task=2)
    guest = Guest(study)
    guest.send(guest.page())
    rest = texts_on(guest.page())
    guest.client.force_login(coder.user)
    for client, url in (
        (guest.client, study.url("study_judge")),
        (guest.client, guest.url),
        (coder, guest.url),
    ):
        assert texts_on(come_back(client, url).text) == rest
    assert study.judges.get().user == coder.user


def test_a_member_who_signs_out_is_not_a_second_judge_by_link(study, coder):
    Guest(study, coder).finish()
    sign_out(coder)
    for url in (link_of(study), link_of(study, **PROLIFIC)):
        assert "Sign in to go on" in come_back(coder, url).text
    assert study.judges.count() == 1


def test_a_second_account_in_one_browser_is_refused_but_not_in_its_own(study, coder, analyst):
    Guest(study, coder).finish()
    sign_out(coder)
    coder.force_login(analyst.user)
    assert come_back(coder, study.url("study_judge")).status_code == 409
    assert texts_on(Guest(study, analyst).page())


def test_a_member_who_judged_elsewhere_cannot_make_this_browser_two_judges(study, coder):
    Guest(study, coder)
    guest = Guest(study)
    guest.finish()
    guest.client.force_login(coder.user)
    assert come_back(guest.client, study.url("study_judge")).status_code == 409


def test_a_judge_by_the_plain_link_takes_the_first_id_and_no_second(study):
    guest = Guest(study)
    guest.finish()
    assert guest.judge.code in come_back(guest.client, link_of(study, **PROLIFIC)).text
    assert come_back(guest.client, link_of(study, PROLIFIC_PID="other")).status_code == 409
    assert study.judges.values_list("outside_id", "outside_session").get() == ("5f3aé", "c")


def test_a_browser_cannot_take_over_the_id_of_another_judge(study):
    Guest(study, **PROLIFIC)
    assert come_back(Guest(study).client, link_of(study, **PROLIFIC)).status_code == 409


def test_an_id_in_capitals_is_the_same_judge_in_any_browser(study):
    guest = Guest(study, **PROLIFIC)
    guest.finish()
    for client in (guest.client, Client()):
        assert (
            guest.judge.code in come_back(client, link_of(study, **PROLIFIC | {"PROLIFIC_PID": "5F3AÉ"})).text
        )
    assert study.judges.count() == 1


@pytest.mark.parametrize("ids", [PROLIFIC | {"SESSION_ID": "new"}, {"SESSION_ID": "new"}])
def test_a_new_session_in_the_same_browser_is_not_sent_on_as_complete(posts, ids):
    study = make_study(posts, completion_url=ONWARD)
    guest = Guest(study, **PROLIFIC)
    guest.finish()
    response = guest.client.get(link_of(study, **ids), follow=True)
    assert (response.status_code, "C0DE" in response.text) == (409, False)
    assert "C0DE" in guest.client.get(link_of(study, **PROLIFIC), follow=True).text


def test_a_cookie_that_holds_only_the_code_still_names_its_judge(study):
    guest, name, earlier = Guest(study), f"topicsite_judge_{study.pk}", HttpResponse()
    earlier.set_signed_cookie(name, guest.judge.code)
    guest.client.cookies.update(earlier.cookies)
    guest.finish()
    assert Judgment.objects.filter(judge=guest.judge).count() == 4
    guest.client.cookies.update(earlier.cookies)
    revoke_link(study)
    assert guest.judge.code in guest.page()
