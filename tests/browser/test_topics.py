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
    page.get_by_text("Method, number of topics and encoder").click()
    page.get_by_text("More settings").click()
    expect(page.locator("[name=encoder][value=static]")).to_be_visible()
    expect(page.locator("[name=alpha]")).to_be_hidden()
    page.check("[name=method][value=tnmijf]")
    expect(page.locator("[name=alpha]")).to_be_visible()
    expect(page.locator("[name=encoder][value=static]")).to_be_hidden()


def test_fusion_runs_from_the_form_and_is_cut_into_coarser_topics(new_page, site_owner, dataset_path):
    page = new_page(site_owner)
    page.goto(dataset_path + "runs/new/")
    page.get_by_text("Method, number of topics and encoder").click()
    page.check("[name=encoder][value=static]")
    page.fill("[name=k]", "6")
    page.get_by_role("button", name="Derive topics").click()
    expect(page.locator("#evidence .chart[data-state=drawn]")).to_contain_text(
        "Conversation", timeout=180_000
    )
    page.get_by_label("Coarser or finer").fill("3")
    page.get_by_role("button", name="Cut again").click()
    expect(page.locator(".topic")).to_have_count(3)


def test_topics_are_merged_and_posts_moved_by_keyboard_and_that_is_undone(new_page, site_owner, run_url):
    page = new_page(site_owner)
    page.goto(run_url + "organise/")
    for number in (1, 2):
        page.get_by_label(f"Tick topic {number}").press("Space")
    page.get_by_role("button", name="Merge the ticked topics").press("Enter")
    expect(page.locator("li[id^=topic-]")).to_have_count(5)
    page.get_by_role("button", name="Undo").press("Enter")
    expect(page.locator("li[id^=topic-]")).to_have_count(6)

    page.goto(run_url + "posts/?topic=0")
    expect(page.get_by_role("button", name="Move", exact=True)).to_be_disabled()
    page.get_by_label("All here").press("Space")
    page.get_by_label("Move 30 posts to").select_option("new")
    page.get_by_label("Name of the new topic").fill(MARKUP)
    page.get_by_label("Name of the new topic").press("Enter")
    expect(page.locator(".repairs")).to_contain_text(f"to the new topic 6 ({MARKUP})")


def test_a_topic_is_named_and_left_by_key_and_its_name_stays_text_on_the_timeline(
    new_page, site_owner, run_url
):
    page = new_page(site_owner)
    page.goto(run_url + "topics/0/")
    expect(page.locator("#summary .post")).to_have_count(5)
    page.keyboard.press("r")
    page.keyboard.type(MARKUP)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text(MARKUP)
    with page.expect_navigation(url=re.compile("/topics/1/$")):
        page.keyboard.press("ArrowRight")

    page.get_by_role("link", name="Open the timeline").click()
    names = page.locator("#shares .chart[data-state=drawn] .legendtext")
    expect(names).to_have_count(1)
    page.get_by_label(MARKUP).check()
    expect(names).to_have_count(2)
    expect(names.first).to_contain_text("<b>bold</b>")
    page.get_by_label("Save Topics over time").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Picture, SVG").first.click()
    assert "&lt;b&gt;bold" in download.value.path().read_text().replace("&#60;", "&lt;").replace(
        "&#62;", "&gt;"
    )
