"""Every route of the site, as every kind of visitor."""

import re
from urllib.parse import urlsplit

import pytest
from django.urls import resolve

from tests.in_process import LocalVisitor
from tests.live_labelling import start_round
from tests.stand_in import stand_in
from tests.whole_project import MARKUP, WholeProject, crawl, kind_of, marked_up_posts, routes
from topicsite.jobs.models import Job
from topicsite.projects.membership import first_account_path, password_reset_path
from topicsite.projects.models import Role, User

OPEN_TO_ALL = {"healthz", "login", "logout"}
BY_LINK = {"join", "password_reset", "judge"}
FOR_CODERS = {"project", "label", "label_exchange", "study_judge"}


def test_every_route_states_its_rule_and_those_of_a_project_need_a_role():
    rules = {route: getattr(view, "access_rule", None) for route, view in routes()}
    assert [route for route, rule in rules.items() if rule is None] == []
    scoped = [route for route, rule in rules.items() if "_id>" in route and not isinstance(rule, Role)]
    assert scoped == []


@pytest.fixture
def whole(db, settings):
    owner = LocalVisitor().join(first_account_path(), "owner")
    whole = WholeProject(owner, marked_up_posts(), "posts.jsonl", MARKUP)
    with stand_in() as server:
        whole.ask_a_model(server)
        yield whole


def addresses(whole, follow=lambda url: True):
    """Addresses of every route: those that links lead to, and the rest filled in with their keys."""
    owner = whole.owner
    owner.post(start_round(owner, whole.dataset) + "delete/")
    found = crawl(owner, [*whole.paths, password_reset_path(User.objects.get(username="owner"))], follow)
    keys = {"job_id": Job.objects.earliest("pk").pk}
    for url, _ in reversed(found.values()):
        keys |= resolve(urlsplit(url).path).kwargs
    for route in {route for route, _ in routes()} - {route for route, _ in found}:
        url = "/" + re.sub(r"<(?:\w+:)?(\w+)>", lambda name: str(keys.get(name[1], 1)), route)
        found[kind_of(url)] = url, owner.get(url)
    return found


def refusal(response):
    location = response.headers.get("Location", "")
    return "login" if location.startswith("/login/") else response.status_code


def test_each_route_admits_whom_its_rule_names_and_nobody_else(whole):
    found = addresses(whole)
    assert {route for route, _ in routes()} - {route for route, _ in found} == set()
    assert [url for url, response in found.values() if response.status_code >= 500] == []
    assert [
        url
        for url, response in found.values()
        if "<img src=x" in response.text and "html" in response.headers["Content-Type"]
    ] == []

    owner = whole.owner
    judge = owner.stranger()
    judge.post(whole.link, {"agrees": "on"})
    elsewhere = owner.new_project()
    visitors = {
        "anonymous": owner.stranger(),
        "judge": judge,
        "outsider": owner.invite(elsewhere, "outsider", Role.OWNER),
        Role.CODER: whole.coder,
        Role.ANALYST: owner.invite(whole.project, "analyst", Role.ANALYST),
    }
    by_route = {route: url for (route, _), (url, _) in reversed(found.items())}
    for url in by_route.values():
        match = resolve(urlsplit(url).path)
        rule = match.func.access_rule
        assert (rule == "public", rule == "link", rule == Role.CODER) == tuple(
            match.url_name in names for names in (OPEN_TO_ALL, BY_LINK, FOR_CODERS)
        ), url
        for who, visitor in visitors.items():
            expected = expected_refusal(rule, who)
            if match.url_name == "bin_restore" and not expected:
                assert visitor.post(url).status_code == 404
            elif expected:
                for send in (visitor.get, visitor.post):
                    assert refusal(send(url, allow_redirects=False)) == expected, (who, url)
            else:
                assert refusal(visitor.get(url, allow_redirects=False)) not in ("login", 403, 500), (who, url)

    # Objects are reached only through their own dataset and project.
    other = visitors["outsider"].import_posts(elsewhere, b"text\nhello there\n")
    reached = []
    for url in by_route.values():
        swapped = url.replace(whole.dataset, other).replace(whole.project, elsewhere)
        if swapped != url and len(re.findall(r"/\d+", urlsplit(url).path)) > 1:
            for send in (visitors["outsider"].get, visitors["outsider"].post):
                if send(swapped, allow_redirects=False).status_code not in (404, 405):
                    reached.append(swapped)
    assert not reached, reached

    # Someone with posts left to label gets no label and no topic from any of these addresses.
    start_round(owner, whole.dataset, labels="yes\nno")
    secrets = [
        f"{theme}{mark}"
        for theme in ("transport", "weather", "football", "First ")
        for mark in ("<img", "&lt;img")
    ]
    leaks = []
    for url, _ in found.values():
        # A form that is prefilled from its address only repeats what the visitor sent.
        if url.startswith((whole.dataset, whole.project)) and "%3Cimg" not in url:
            text = owner.get(url).text
            leaks += [(url, secret) for secret in secrets if secret in text]
    assert not leaks, leaks


def expected_refusal(rule, who):
    if rule in ("public", "link"):
        return None
    if who in ("anonymous", "judge"):
        return "login"
    if rule == "administrator":
        return 403
    if rule == "signed in":
        return None
    if who == "outsider":
        return 404
    return 403 if who < rule else None
