import re

import pytest
from django.test import Client
from django.utils import timezone

from annotation.datasets.models import Dataset
from annotation.judging.forms import StudyForm
from annotation.judging.members import open_studies
from annotation.judging.models import Judgment, Study
from annotation.judging.views import entry, tasks
from tests.judging import Guest, link_of, make_study
from tests.labelling import new_round
from tests.live_judging import STUDY_FORM, texts_on
from topicsite.projects.models import Project
from topicsite.projects.throttle import Limit

PROLIFIC = {"PROLIFIC_PID": "a" * 24, "STUDY_ID": "b" * 24, "SESSION_ID": "c" * 24}
ONWARD = "https://app.prolific.com/submissions/complete?cc=C0DE"


def test_no_post_is_shown_before_consent(study):
    client = Client()
    for page in (client.get(link_of(study)).text, client.post(link_of(study), {"agrees": ""}).text):
        assert study.consent in page
        assert "post 0" not in page
    assert not study.judges.exists()


def test_a_judge_by_link_learns_no_name_and_can_open_nothing_else(study, posts):
    guest, other = Guest(study), make_study(posts)
    assert not any(name in guest.page() for name in ("Pilot", "Alpha", "/datasets/", "/projects/"))
    assert guest.client.get(study.url("study_results")).url.startswith("/login/")
    assert not texts_on(guest.client.get(link_of(other)).text)


def test_a_revoked_link_shuts_out_even_those_at_work_and_a_new_one_lets_them_resume(study, analyst):
    guest = Guest(study)
    page = guest.page()
    analyst.post(study.url("study_change"), {"action": "revoke"})
    assert guest.send(page).status_code == 404
    analyst.post(study.url("study_change"), {"action": "link"})
    assert guest.client.get(guest.url).status_code == 404
    study.refresh_from_db()
    assert texts_on(guest.client.get(link_of(study)).text) == texts_on(page)


@pytest.mark.parametrize("field", ["link_expires_at", "deleted_at"])
def test_an_expired_or_binned_study_has_no_link(study, field):
    Study.objects.update(**{field: timezone.now()})
    assert Client().get(link_of(study)).status_code == 404


@pytest.mark.parametrize("model", [Project, Dataset, Study])
def test_nothing_in_the_bin_shows_or_takes_anything_by_either_way_in(posts, coder, model):
    study = make_study(posts, posts_per_task=2)
    guests = [Guest(study), Guest(study, coder)]
    for guest in guests:
        guest.send(guest.page())
    pages = [guest.page() for guest in guests]
    model.objects.update(deleted_at=timezone.now())
    for guest, page in zip(guests, pages, strict=True):
        assert (guest.client.get(guest.url).status_code, guest.send(page).status_code) == (404, 404)
    assert Client().post(link_of(study), {"agrees": "on"}).status_code == 404
    assert (study.judges.count(), Judgment.objects.given().count()) == (2, 4)
    model.objects.update(deleted_at=None)
    assert [texts_on(guest.page()) for guest in guests] == [texts_on(page) for page in pages]


@pytest.mark.parametrize("actions", [["revoke"], ["revoke", "link"], []])
def test_a_judge_keeps_the_code_when_the_link_is_revoked_or_replaced_or_expires(posts, analyst, actions):
    study = make_study(posts, posts_per_task=2)
    guest = Guest(study)
    guest.send(guest.page())
    page = guest.page()
    Study.objects.update(link_expires_at=timezone.now())
    for action in actions:
        analyst.post(study.url("study_change"), {"action": action})
    assert "just sent were not saved" in guest.send(page).text
    assert guest.judge.code in guest.page()
    assert not texts_on(guest.page())
    assert guest.judge.judgments.given().count() == 2
    assert guest.client.get("/judge/another/").status_code == 404


def test_declining_records_nothing_even_with_the_box_ticked(posts, coder):
    study = make_study(posts, completion_url=ONWARD)
    assert 'name="decline"' in Client().get(link_of(study, **PROLIFIC)).text
    declined = {"agrees": "on", "decline": ""}
    assert "return your submission" in Client().post(link_of(study, **PROLIFIC), declined).text
    assert "not taking part" in coder.post(study.url("study_judge"), declined).text
    assert not study.judges.exists()


@pytest.mark.parametrize("tasks_done", [0, 1])
def test_a_recruited_judge_can_stop_at_any_task_and_is_not_sent_on_as_complete(posts, tasks_done):
    guest = Guest(make_study(posts, completion_url=ONWARD, posts_per_task=2), **PROLIFIC)
    for _ in range(tasks_done):
        guest.send(guest.page())
    assert "Stop here" in guest.page()
    page = guest.client.post(guest.url, {"stop": ""}, follow=True).text
    assert ("return your submission" in page, "C0DE" in page) == (True, False)
    assert (guest.judge.code in page) == bool(tasks_done)


def test_nobody_consents_to_a_text_that_they_were_not_shown(study):
    def agree(page):
        wording = re.search(r'name="wording" value="(\w+)"', page)[1]
        return Client().post(link_of(study), {"agrees": "on", "wording": wording})

    page = Client().get(link_of(study)).text
    Study.objects.update(consent="New terms.")
    again = agree(page).text
    assert ("New terms." in again, "has changed" in again, study.judges.count()) == (True, True, 0)
    assert agree(again).status_code == 302


def test_a_binned_study_is_hidden_and_says_what_it_holds(study, owner):
    Guest(study).finish()
    Study.objects.update(deleted_at=timezone.now())
    assert owner.get(study.get_absolute_url()).status_code == 404
    assert open_studies(owner.user, study.dataset.project) == []
    assert study.contents() == "4 judgments by 1 judge, and the ranked lists of 1 story"


def test_guessing_links_is_rate_limited(study):
    codes = [Client().get(f"/judge/guess{n}/").status_code for n in range(entry.GUESSES.attempts + 1)]
    assert set(codes[:-1]) == {404}
    assert codes[-1] == 429


def test_newcomers_from_one_address_are_rate_limited(study, monkeypatch):
    monkeypatch.setattr(entry, "NEWCOMERS", Limit("newcomers", 2, 60))
    assert [Client().post(link_of(study), {"agrees": "on"}).status_code for _ in range(3)] == [302, 302, 429]


def test_the_rate_limit_holds_back_new_tasks_but_never_a_save(posts):
    guest = Guest(make_study(posts, [([n], []) for n in range(40)], tasks_per_judge=40))
    assert "Too many attempts" in guest.finish()
    assert guest.judge.judgments.given().count() == tasks.NEW_TASKS.attempts


def test_the_completion_code_shows_only_after_work_and_the_owner_can_check_it(study, owner):
    guest = Guest(study)
    code = guest.judge.code
    assert code not in guest.page() + guest.client.get(guest.url + "?stopped").text
    assert code in guest.finish()
    assert "who has done 1 task" in owner.get(study.url("study_judges", code=f" {code.lower()}")).text
    assert "Nobody who has done a task" in owner.get(study.url("study_judges", code="WRONG")).text


def test_stopping_early_gives_the_code_and_frees_the_open_task(posts):
    study = make_study(posts, judges_per_post=1, posts_per_task=2)
    guest = Guest(study)
    guest.send(guest.page())
    abandoned = texts_on(guest.page())
    assert guest.judge.code in guest.client.post(guest.url, {"stop": ""}, follow=True).text
    assert sorted(texts_on(Guest(study).page())) == sorted(abandoned)


def test_prolifics_ids_are_kept_and_its_address_shows_only_at_the_end(posts):
    guest = Guest(make_study(posts, completion_url=ONWARD, posts_per_task=2), **PROLIFIC)
    judge = guest.judge
    assert [judge.outside_id, judge.outside_study, judge.outside_session] == list(PROLIFIC.values())
    guest.send(guest.page())
    assert "C0DE" not in guest.page() + guest.client.get(guest.url + "?stopped").text
    assert f'content="3; url={ONWARD}"' in guest.finish()


def test_the_same_session_resumes_in_another_browser_and_another_session_is_refused(study):
    page = Guest(study, **PROLIFIC).page()
    assert texts_on(Client().get(link_of(study, **PROLIFIC), follow=True).text) == texts_on(page)
    assert Client().get(link_of(study, **PROLIFIC | {"SESSION_ID": "d"})).status_code == 409
    assert study.judges.count() == 1


def test_an_unfilled_placeholder_is_refused(study):
    assert Client().get(link_of(study, PROLIFIC_PID="{{%PROLIFIC_PID%}}")).status_code == 400


def test_the_id_parameter_can_be_renamed(posts):
    assert Guest(make_study(posts, id_parameter="pid"), pid="someone").judge.outside_id == "someone"


def test_a_prolific_study_asks_for_the_id_if_the_link_lacks_it(posts):
    study = make_study(posts, completion_url=ONWARD)
    assert Guest(study).judge is None
    Client().post(link_of(study), {"agrees": "on", "participant": " typed "})
    assert study.judges.get().outside_id == "typed"


@pytest.mark.parametrize(("given", "kept"), [("C0DE", ONWARD), (ONWARD, ONWARD), ("javascript:go()", None)])
def test_the_completion_setting_takes_a_code_or_a_web_address(given, kept):
    form = StudyForm({**STUDY_FORM, "completion_url": given})
    assert (form.cleaned_data["completion_url"] if form.is_valid() else None) == kept


def test_what_judges_agreed_to_cannot_change_once_one_has(study, analyst):
    Guest(study)
    analyst.post(study.url("study_settings"), {**STUDY_FORM, "judges_per_post": 1, "tasks_per_judge": 7})
    changed = Study.objects.get()
    assert (changed.consent, changed.judges_per_post, changed.tasks_per_judge) == (study.consent, 3, 7)


def test_a_change_that_a_new_judge_forestalled_is_handed_back_and_not_called_saved(study, analyst):
    Guest(study)
    form = {**STUDY_FORM, "instructions": study.instructions + "\r\n"}
    response = analyst.post(study.url("study_settings"), form, follow=True)
    assert response.context["form"].refused_changes == [("Consent text", STUDY_FORM["consent"])]
    assert STUDY_FORM["consent"] in response.text
    assert "settings are saved" not in response.text
    del form["consent"]
    assert "settings are saved" in analyst.post(study.url("study_settings"), form, follow=True).text


def test_a_trial_by_a_member_leaves_the_wording_open(study, analyst):
    Guest(study, analyst)
    analyst.post(study.url("study_settings"), {**STUDY_FORM, "judges_per_post": 1})
    assert Study.objects.values_list("consent", "judges_per_post").get() == (STUDY_FORM["consent"], 3)


def test_a_coder_judges_until_the_study_leaves_their_list_but_sees_no_scores(study, coder, project):
    assert [each.study for each in open_studies(coder.user, project)] == [study]
    Guest(study, coder).finish()
    assert open_studies(coder.user, project) == []
    assert coder.get(study.url("study_results")).status_code == 403


def test_a_member_with_posts_left_to_label_is_kept_out_by_either_way_in(study, owner, coder):
    new_round(owner, study.dataset, [owner, coder], size=10)
    for url in (study.url("study_judge"), link_of(study)):
        response = coder.get(url, follow=True)
        assert (response.status_code, "Hidden while you label" in response.text) == (403, True)
