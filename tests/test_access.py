"""Every route of the site, as every kind of visitor."""

import re
from urllib.parse import urlsplit

import pytest
from django.test import Client
from django.urls import resolve

from tests.api_client import Caller
from tests.in_process import LocalVisitor
from tests.live_labelling import start_round
from tests.stand_in import stand_in
from tests.whole_project import MARKUP, WholeProject, crawl, kind_of, marked_up_posts, routes
from topicsite.jobs.models import Job
from topicsite.projects.membership import first_account_path, password_reset_path
from topicsite.projects.models import Membership, Role, User

OPEN_TO_ALL = {"healthz", "login", "logout", "manual", "manual_page", "manual_picture", "openapi"}
BY_LINK = {"join", "password_reset", "judge"}
FOR_CODERS = {"project", "label", "label_exchange", "study_judge"}
ENDPOINTS_FOR_THE_BLINDED = {"project", "upload", "append", "posts", "jobs", "job", "cancel"}


def test_every_route_states_its_rule_and_those_of_a_project_need_a_role():
    rules = {route: getattr(view, "access_rule", None) for route, view in routes()}
    assert [route for route, rule in rules.items() if rule is None] == []
    scoped = [
        route
        for route, rule in rules.items()
        if re.search(r"_id>|^api/(?!.*json$)", route) and not isinstance(rule, Role)
    ]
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
    keys = {"job_id": Job.objects.earliest("pk").pk, "finding": "shares"}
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
    endpoints = [by_route.pop(route) for route in list(by_route) if is_endpoint(by_route[route])]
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

    calls = list(calls_of(owner, endpoints))
    analyst, outsider, coder = (
        Caller(Membership.objects.get(user__username__startswith=name))
        for name in ("analyst", "outsider", "coder")
    )
    for method, url in calls:
        has_keys = bool(re.search(r"/\d", url))
        assert owner.client.generic(method, url).status_code == 401, url
        assert coder.client.generic(method, url).status_code == 403, url
        assert (outsider.client.generic(method, url).status_code == 404) == has_keys, url
        # With no body, a POST is admitted and then refused for that.
        assert analyst.client.generic(method, url).status_code in {200, 400 if method == "POST" else 200}, url
        if len(re.findall(r"/\d", url)) > 1:
            assert outsider.client.generic(method, url.replace(whole.dataset, other)).status_code == 404, url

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
    blinded, answered = Client(headers={"Authorization": f"Bearer {whole.token}"}), set()
    for method, url in calls:
        response = blinded.generic(method, url)
        leaks += [(url, secret) for secret in secrets if secret.encode() in response.getvalue()]
        if response.status_code != 403:
            answered.add(response.resolver_match.url_name)
    assert not leaks, leaks
    assert answered == ENDPOINTS_FOR_THE_BLINDED


def is_endpoint(url):
    return resolve(urlsplit(url).path).namespace == "api"


def calls_of(visitor, endpoints):
    """Each method of each endpoint, with the query that it needs. The description must have them all."""
    described = visitor.get("/api/v1/openapi.json").json()["paths"]
    for url in endpoints:
        for method, operation in described[
            re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", "/" + resolve(url).route)
        ].items():
            has_format = any(each["name"] == "format" for each in operation["parameters"])
            yield method.upper(), url + "?format=jsonl" * has_format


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
