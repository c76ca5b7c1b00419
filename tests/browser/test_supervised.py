import json
import re

from playwright.sync_api import expect

from annotation.datasets.sample import sample_rows

MARKUP = "<img src=x onerror=alert(1)>"


def test_hashtags_become_a_classifier_whose_errors_and_shares_can_be_read(site_owner, new_page):
    posts = "".join(json.dumps(row) + "\n" for row in sample_rows(per_theme=120)).encode()
    dataset = site_owner.import_posts(site_owner.new_project("Hashtags"), posts, "town.jsonl")
    page = new_page(site_owner)
    page.goto(dataset)
    page.get_by_role("link", name="Label by model", exact=True).click()
    page.get_by_role("link", name="Hashtags as labels").click()
    for tag, group in {"storm": "Weather", "flooding": "Weather", "commute": MARKUP}.items():
        page.get_by_label(f"Group of #{tag}").fill(group)
    page.get_by_role("checkbox", name="#brunch").check()
    page.get_by_role("button", name="Freeze the gold sets").click()

    page.get_by_role("link", name="Train a classifier").click()
    expect(page.get_by_label("Vocabulary")).to_be_hidden()
    page.locator("[name=encoder][value=static]").check()
    page.locator("[name=split][value=random]").check()
    page.get_by_role("button", name="Train").click()
    page.get_by_role("link", name="Coarse labels").click(timeout=180_000)
    matrix = page.locator("#confusion-coarse .chart[data-state=drawn]")
    expect(matrix).to_contain_text(MARKUP)
    expect(page.locator("main img")).to_have_count(0)

    cell = matrix.locator(".heatmap-label text").filter(has_text=re.compile(r"\d")).first
    count = cell.text_content()
    cell.hover(force=True)
    expect(matrix).to_have_class(re.compile("linked"))
    cell.click(force=True)
    expect(page.get_by_role("heading", level=1)).to_contain_text("predicted as “Weather”")
    expect(page.locator("article.post")).to_have_count(int(count))

    page.get_by_role("link", name="Back").click()
    page.get_by_role("combobox", name="Labels").select_option(label="Coarse")
    page.get_by_role("button", name="Label all posts").click()
    expect(page.get_by_text("These shares have no interval.")).to_be_visible()
    page.get_by_role("link", name="Over time").click()
    expect(page.locator("#over-time .chart[data-state=drawn]")).to_contain_text(MARKUP)
    page.get_by_role("link", name="Start a round stratified by time").click()
    expect(page.get_by_label("Labels, one a line")).to_have_value(re.compile("Weather"))
