import json
import re
from pathlib import Path
from xml.etree import ElementTree

from playwright.sync_api import expect

from tests.fusion_posts import on_subjects
from tests.whole_project import MARKUP


def test_the_map_is_read_searched_lassoed_and_saved_and_markup_stays_text(new_page, site_owner):
    posts = "".join(json.dumps({"text": f"{post.text} {MARKUP}"}) + "\n" for post in on_subjects())
    dataset = site_owner.import_posts(site_owner.new_project("Map"), posts.encode(), "posts.jsonl")
    run = site_owner.post(dataset + "runs/new/", {"method": "kmeans", "k": 3}).url
    site_owner.finished(run)
    site_owner.post(run + "organise/", {"name_0": "<b>First</b>"})
    page = new_page(site_owner, viewport={"width": 1280, "height": 1000})
    page.goto(run + "explore/")
    canvas, heading = page.locator("#post-map[data-state=drawn] canvas"), page.locator("#map-selected h2")

    canvas.press("Enter")
    expect(heading).to_have_text("1 post")
    expect(page.locator(".map-tip")).to_contain_text(MARKUP)
    assert page.locator(".injected").count() == 0
    canvas.press("Escape")
    expect(heading).to_have_count(0)

    box = canvas.bounding_box()
    page.get_by_role("button", name="Lasso").click()
    for step, (across, down) in enumerate([(0.99, 0.01), (0.01, 0.01), (0.01, 0.99), (0.99, 0.99)]):
        page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"])
        if not step:
            page.mouse.down()
    page.mouse.up()
    expect(heading).to_have_text("120 posts")
    page.get_by_label("Search the map").fill("storm")
    stormy = sum("storm" in post.text for post in on_subjects())
    expect(heading).to_have_text(f"{stormy} posts")

    page.get_by_label("Save the map").click()
    with page.expect_download() as saving:
        page.get_by_role("button", name="Picture, SVG").click()
    picture = ElementTree.fromstring(Path(saving.value.path()).read_bytes())
    assert sum(path.get("d").count("M") for path in picture.findall("{*}path")) == 120
    assert "<b>First</b>" in picture.itertext()

    page.get_by_role("link", name="Read all").click()
    expect(page).to_have_url(re.compile("explore/posts/"))
    expect(page.locator(".post")).to_have_count(stormy)

    page.get_by_role("link", name="Back", exact=True).click()
    page.get_by_label("Move to").select_option("new")
    page.get_by_label("Name of the new topic").fill("Storms")
    page.get_by_role("button", name="Move", exact=True).click()
    expect(page.locator(".map-legend button", has_text="Storms").locator("small")).to_have_text(str(stormy))
