"""The manual in the site, and each page's link to its part."""

import re
from functools import cache
from urllib.parse import urljoin, urlsplit

import pytest
from django.template.loader import render_to_string
from django.test import Client
from django.urls import reverse
from lxml import html

from tests.whole_project import routes
from topicsite.manual import pages
from topicsite.manual.places import PLACES, place_of
from topicsite.projects.membership import first_account_path

OWN = ("topicsite.", "annotation.", "analysis.")
WITHOUT_A_PART = ("topicsite.views", "topicsite.manual.views")


@cache
def shown(path):
    """As someone with no account gets it."""
    response = Client().get(path)
    assert response.status_code == 200, path
    return html.fromstring(response.text) if "html" in response["Content-Type"] else response.content


def leads_somewhere(url):
    parts = urlsplit(url)
    page = shown(parts.path)
    return not parts.fragment or len(page.xpath("//*[@id=$id]", id=parts.fragment)) == 1


def views():
    own = [view for _, view in routes() if view.__module__.startswith(OWN)]
    return [view for view in own if view.__module__ not in WITHOUT_A_PART]


def test_every_view_has_a_part_of_the_manual_that_exists():
    assert len(views()) > 150
    assert [view for view in views() if not place_of(view)] == []
    assert [place for place in map(place_of, views()) if not leads_somewhere(pages.address(place))] == []


def test_every_declared_place_belongs_to_a_view():
    names = [f"{view.__module__}.{view.__name__}." for view in views()]
    assert [key for key in PLACES if not any(name.startswith(f"{key}.") for name in names)] == []


def test_every_link_and_picture_in_the_manual_leads_somewhere():
    links = {
        urljoin(path, link)
        for path in map(pages.address, ["", *pages.contents()])
        for link in shown(path).xpath("//main//@href | //main//@src")
        if not link.startswith("https://")
    }
    assert [link for link in links if not leads_somewhere(link)] == []
    assert "/manual/bundle/#your-teams-names" in links
    [picture] = shown("/manual/").xpath("//article//img/@src")
    assert shown(picture).startswith(b"\x89PNG")


def test_the_contents_are_every_page_in_the_order_of_the_readme():
    table = (pages.ROOT / "README.md").read_text("utf-8").partition("## Manual")[2]
    listed = list(dict.fromkeys(re.findall(r"\(docs/([\w-]+)\.md\)", table)))
    assert sorted(listed) == sorted(path.stem for path in pages.DOCS.glob("*.md"))
    contents = shown("/manual/").xpath("//nav[@id='manual-contents']//@href")
    assert contents == [f"/manual/{name}/" for name in listed]
    assert shown(contents[1]).xpath("//a[@rel='prev' or @rel='next']/@href") == [contents[0], contents[2]]


def test_tables_and_code_are_rendered():
    assert "Coder" in shown("/manual/datasets/").xpath("//article//td/text()")
    assert any(">>> " in code for code in shown("/manual/python/").xpath("//pre/code/text()"))


@pytest.mark.parametrize("path", ["/manual/nothing/", "/manual/nothing.png", "/manual/README/"])
def test_what_the_manual_lacks_is_not_found(client, path):
    assert client.get(path).status_code == 404


def test_a_search_puts_a_heading_first_needs_every_word_and_stays_text(client):
    def hits(query):
        return html.fromstring(client.get("/manual/", {"q": query}).text).find_class("hit")

    assert hits("BLINDING")[0].xpath(".//@href") == ["/manual/labelling/#blinding"]
    assert hits("kappa")[0].xpath(".//mark/text()")[0].lower() == "kappa"
    assert hits("blinding zzzz") == hits("(.*[") == []
    assert "<img src=x" not in client.get("/manual/", {"q": "<img src=x>"}).text


def test_a_page_links_to_its_own_part(analyst, dataset):
    for name, place in [("posts", "datasets/#search"), ("run_new", "runs/#the-form")]:
        page = html.fromstring(analyst.get(reverse(name, args=[dataset.pk])).text)
        assert page.xpath("//a[@rel='help']/@href") == [f"/manual/{place}"]


def test_nothing_that_a_judge_or_an_invited_person_is_shown_asks_them_to_sign_in(db, client):
    for path in (first_account_path(), reverse("judge", args=["unknown"]), "/manual/judging/", "/nowhere/"):
        page = html.fromstring(client.get(path).text)
        assert page.xpath("//a[@rel='help']"), path
        links = page.xpath("//a[starts-with(@href, '/')]/@href")
        assert [link for link in set(links) if client.get(link).status_code != 200] == [], path


def test_the_page_of_a_server_error_links_to_the_manual_without_a_request():
    assert html.fromstring(render_to_string("500.html")).xpath("//a[@rel='help']/@href") == ["/manual/"]
