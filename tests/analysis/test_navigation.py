"""A dataset's sections, and the steps that the project's page offers."""

import pytest
from django.urls import reverse
from lxml import html

from tests.labelling import Desk, new_round


def page(client, url):
    return html.fromstring(client.get(url).text)


def links(client, url):
    return {each.text: each.get("href") for each in page(client, url).xpath("//nav[@class='sections']//a")}


def test_the_sections_follow_the_work_and_each_of_their_pages_opens_as_the_current_one(analyst, dataset):
    overview = page(analyst, dataset.get_absolute_url())
    order = ["Posts", "Topics", "Coding", "Findings", "Evaluation", "Report"]
    assert overview.xpath("//nav[@class='sections']//b/text()") == order
    assert overview.xpath("//ol[@class='chain']//a/text()") == order
    every = links(analyst, dataset.get_absolute_url())
    assert {"Choose a method", "Label by hand", "Compare methods", "Judging studies"} < every.keys()
    assert analyst.post(every["Replication bundle"], {"form": "full"}).url == every["Replication bundle"]
    assert not links(analyst, every["Replication bundle"] + "x")
    for name, url in every.items():
        assert page(analyst, url).xpath("//nav[@class='sections']//a[@aria-current]/text()") == [name]
    assert page(analyst, every["Choose a method"]).xpath("//details[@open]//input[@value='tnmijf']")


def test_an_inner_page_marks_the_page_that_it_belongs_to(analyst, dataset):
    inner = page(analyst, reverse("round_new", args=[dataset.pk]))
    assert inner.xpath("//nav[@class='sections']//a[@aria-current]/text()") == ["Label by hand"]


def test_someone_with_posts_left_to_label_is_offered_only_what_opens(analyst, coder, dataset):
    posts = reverse("posts", args=[dataset.pk])
    every = links(analyst, posts)
    round_ = new_round(analyst, dataset, [analyst, coder], size=2)
    opening = {name: url for name, url in every.items() if analyst.get(url).status_code == 200}
    assert links(analyst, posts) == opening
    assert list(opening) == ["Overview", "Browse", "Label by hand"]
    assert "Derive topics" not in analyst.get(dataset.project.get_absolute_url()).text
    assert links(coder, reverse("label", args=[dataset.pk, round_.pk])) == {}

    desk = Desk(analyst, round_)
    desk.label([desk.version.scheme.asked[0].offered[0].name] * 2)
    assert links(analyst, posts) == every


@pytest.mark.parametrize("place", ["project", "overview", "import"])
def test_topics_are_offered_first(analyst, dataset, place):
    thing = {"project": dataset.project, "overview": dataset, "import": dataset.uploads.get()}[place]
    shown = page(analyst, thing.get_absolute_url())
    [button] = shown.xpath("//main//*[contains(@class, 'primary')]")
    assert button.text.startswith("Derive topics")
    assert button.getparent().action == reverse("run_new", args=[dataset.pk])
    assert button.getparent().fields["csrfmiddlewaretoken"]
    assert shown.xpath("//ol[@class='chain']/li[@class='next']/a/text()") == ["Topics"]
