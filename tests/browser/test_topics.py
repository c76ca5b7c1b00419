import csv
import io
import re

import pytest
from playwright.sync_api import expect

from annotation.datasets.sample import sample_rows

MARKUP = '<img src=x onerror="alert(1)"><b>bold</b> %{y}'


@pytest.fixture(scope="module")
def dataset_path(site_owner):
    rows = list(sample_rows(per_theme=40))
    content = io.StringIO()
    writer = csv.DictWriter(content, list(dict.fromkeys(name for row in rows for name in row)))
    writer.writeheader()
    writer.writerows(rows)
    return site_owner.import_posts(site_owner.new_project("Topics"), content.getvalue().encode())


@pytest.fixture
def run_url(site_owner, dataset_path):
    url = site_owner.post(dataset_path + "runs/new/", {"method": "tnmijf", "k": 6}).url
    site_owner.finished(url)
    return url


def test_the_form_shows_only_what_the_chosen_method_takes(new_page, site_owner, dataset_path):
    page = new_page(site_owner)
    page.goto(dataset_path + "runs/new/")
    page.get_by_text("More settings").click()
    expect(page.locator("[name=encoder][value=static]")).to_be_visible()
    expect(page.locator("[name=alpha]")).to_be_hidden()
    page.check("[name=method][value=tnmijf]")
    expect(page.locator("[name=alpha]")).to_be_visible()
    expect(page.locator("[name=encoder][value=static]")).to_be_hidden()


def test_fusion_runs_from_the_form_and_is_cut_into_coarser_topics(new_page, site_owner, dataset_path):
    page = new_page(site_owner)
    page.goto(dataset_path + "runs/new/")
    page.check("[name=encoder][value=static]")
    page.fill("[name=k]", "6")
    page.get_by_role("button", name="Derive topics").click()
    expect(page.locator("#evidence .chart[data-state=drawn]")).to_contain_text(
        "Conversation", timeout=180_000
    )
    page.get_by_label("Coarser or finer").fill("3")
    page.get_by_role("button", name="Cut again").click()
    expect(page.locator(".topic")).to_have_count(3)


def test_topics_are_merged_and_taken_apart_by_keyboard(new_page, site_owner, run_url):
    page = new_page(site_owner)
    page.goto(run_url + "organise/")
    for number in (1, 2):
        page.get_by_label(f"Merge topic {number}").press("Space")
    page.get_by_role("button", name="Merge the ticked topics").press("Enter")
    expect(page.locator("tr[id^=topic-]")).to_have_count(5)
    page.get_by_role("button", name="Take it out").press("Enter")
    expect(page.locator("tr[id^=topic-]")).to_have_count(6)


def test_markup_in_a_name_stays_text_on_the_map_and_its_bubble_opens_the_topic(new_page, site_owner, run_url):
    page = new_page(site_owner)
    page.goto(run_url + "organise/")
    page.get_by_label("Name of topic 0").fill(MARKUP)
    page.get_by_label("Name of topic 0").press("Enter")
    page.get_by_role("link", name="Map and timeline").click()
    bubble = page.locator("#topic-map .chart[data-state=drawn] .point").first
    bubble.hover(force=True)
    expect(page.locator("#topic-map .hovertext")).to_contain_text(MARKUP)
    bubble.click(force=True)
    expect(page).to_have_url(re.compile("/topics/0/$"))
    expect(page.locator("h1")).to_contain_text(MARKUP)
    expect(page.locator("#summary .post")).to_have_count(5)
