"""A relevance study in Chromium."""

import json
import re
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from math import log2
from statistics import fmean

import pytest
from playwright.sync_api import expect

from tests.live_judging import live_study

PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}
POSTS = "".join(
    json.dumps({"id": n, "text": f"n{n} topic{n % 2} word{n % 5} more{n % 7}", "label": f"Story {n % 2}"})
    + "\n"
    for n in range(1, 61)
).encode()
LABELS = ("Highly relevant", "Somewhat relevant", "Not relevant", "Spam or unreadable")
GAINS = (3, 1, 0, 0)
# The three judges' answers, by a post's number: majorities of each kind, and a three-way split.
PATTERNS = ((0, 0, 0), (0, 1, 0), (1, 1, 2), (2, 3, 0), (0, 1, 2))


def votes(text):
    return PATTERNS[int(text.split()[0][1:]) % len(PATTERNS)]


def grade(text):
    gain, count = Counter(GAINS[vote] for vote in votes(text)).most_common(1)[0]
    return gain if count > 1 else None


def worked_out(texts, pool):
    """One list's row of the table, from the definitions alone."""

    def dcg(gains, k):
        return sum(gain / log2(rank + 2) for rank, gain in enumerate(gains[:k]))

    own, every = ([grade(text) for text in each if grade(text) is not None] for each in (texts, pool))
    precisions = [sum(gain >= least for gain in own[:k]) / k for least in (3, 1) for k in (1, 5, 10)]
    return precisions + [dcg(own, k) / dcg(sorted(ideal)[::-1], k) for ideal in (every, own) for k in (5, 10)]


@pytest.fixture
def dataset(site_owner):
    return site_owner.import_posts(site_owner.new_project(), POSTS, "posts.jsonl")


def consent(page, link):
    page.goto(link)
    page.get_by_label("I have read this").check()
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#task")).to_be_visible()


def judge_all(page, place, by_keys):
    while True:
        page.wait_for_load_state()
        if not (posts := page.locator("fieldset.judged").all()):
            return
        for post in posts:
            vote = votes(post.locator("legend").inner_text())[place]
            if by_keys:
                page.keyboard.press(str(vote + 1))
            else:
                post.get_by_text(LABELS[vote]).tap()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        with page.expect_navigation():
            page.keyboard.press("Enter") if by_keys else page.get_by_role("button", name="Send").tap()


def test_three_judges_finish_by_link_and_the_table_is_the_one_worked_out_here(new_page, site_owner, dataset):
    owner = new_page(site_owner)
    owner.goto(dataset + "stories/")
    owner.get_by_role("button", name="Make a story of each").click()
    lists = []
    for story in [link.get_attribute("href") for link in owner.get_by_role("link", name="in gold 1").all()]:
        lists.append([])
        for selector in ("consensus", "centroid", "random"):
            owner.goto(f"{story}?n=10&selector={selector}")
            lists[-1].append(owner.locator("#summary .post p").all_inner_texts())
    owner.goto(dataset + "studies/new/")
    owner.get_by_role("button", name="Make the study").click()
    owner.get_by_role("button", name="Make a link").click()
    link = owner.get_by_label("The study's link").input_value()

    for place, options in enumerate(({}, {}, PHONE)):
        page = new_page(**options)
        consent(page, link)
        judge_all(page, place, by_keys=not options)
        code = page.get_by_label("Completion code").input_value()

    owner.get_by_role("link", name="Judges", exact=True).click()
    owner.get_by_label("Completion code").fill(code)
    owner.get_by_role("button", name="Check").click()
    expect(owner.get_by_role("status")).to_contain_text("belongs to")
    owner.get_by_role("link", name="Scores", exact=True).click()
    expect(owner.locator(".chart[data-state=drawn]")).to_have_count(2)
    pools = [{text for texts in story for text in texts} for story in lists]
    for system, row in zip(range(3), owner.locator("#scores tbody tr").all(), strict=True):
        by_story = [worked_out(story[system], pool) for story, pool in zip(lists, pools, strict=True)]
        shown = [float(cell) for cell in row.locator("td.number").all_inner_texts()]
        assert shown == pytest.approx([fmean(each) for each in zip(*by_story, strict=True)], abs=0.00051)
    dropped = sum(grade(text) is None for pool in pools for text in pool)
    assert dropped > 0
    expect(owner.locator(".figures div", has_text="No majority").locator("a")).to_have_text(str(dropped))
    owner.locator("#by-story .point").first.click(force=True)
    expect(owner.locator(".post")).to_have_count(sum(map(len, lists[0])))


def test_unsent_answers_survive_a_reload_and_backspace_goes_back(new_page, site_owner, dataset):
    page = new_page()
    consent(page, live_study(site_owner, dataset)[1])
    page.wait_for_load_state()
    for key in ("1", "2", "Backspace", "4"):
        page.keyboard.press(key)
    page.reload()
    page.keyboard.press("3")
    assert [box.input_value() for box in page.locator("#task :checked").all()] == ["high", "spam", "not"]


def test_the_second_click_of_a_double_click_answers_nothing_on_the_next_task(new_page, site_owner, dataset):
    page = new_page()
    consent(page, live_study(site_owner, dataset)[1])
    page.wait_for_load_state()
    for _ in page.locator("fieldset.judged").all():
        page.keyboard.press("1")
    # Time stands still, so the click falls within the moment however slow the machine is.
    page.clock.install(time=0)
    page.clock.pause_at(10_000)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    spot = page.get_by_text(LABELS[0]).first.bounding_box()
    for answered in (0, 1):
        page.mouse.click(spot["x"] + 5, spot["y"] + 5)
        assert page.locator("#task :checked").count() == answered
        page.clock.run_for(1000)


def test_a_typed_description_goes_into_the_study_and_is_not_left_unasked(new_page, site_owner, dataset):
    site_owner.post(dataset + "stories/gold/1/")
    page = new_page(site_owner)
    page.goto(dataset + "stories/")
    page.get_by_label("Description").first.fill("Kept by Enter.")
    with page.expect_navigation(url=dataset + "stories/"):
        page.keyboard.press("Enter")
    page.get_by_label("Description").last.fill("Typed last.")
    page.once("dialog", lambda dialog: dialog.dismiss())
    page.get_by_role("link", name="in gold 1").first.click(no_wait_after=True)
    page.get_by_role("button", name="Have them judged").click()
    expect(page.get_by_role("group", name="Stories")).to_contain_text("Kept by Enter. Typed last.")


class Platform(BaseHTTPRequestHandler):
    """Stands in for Prolific, on a port of its own and so at another origin."""

    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        self.wfile.write(f"Completed, from {self.headers['Referer']}".encode())


def test_a_recruited_judge_is_sent_on_to_the_completion_address(new_page, site_owner, dataset):
    with ThreadingHTTPServer(("127.0.0.1", 0), Platform) as platform:
        threading.Thread(target=platform.serve_forever, daemon=True).start()
        onward = f"http://127.0.0.1:{platform.server_port}/complete?cc=C0DE&x=1"
        study, _ = live_study(site_owner, dataset, completion_url=onward, tasks_per_judge=1)
        owner, page = new_page(site_owner), new_page()
        owner.goto(study)
        consent(page, re.sub(r"\{\{%(\w+)%}}", r"my\1", owner.get_by_label("The study's link").input_value()))
        judge_all(page, 0, by_keys=True)
        expect(page).to_have_url(onward)
        expect(page.locator("body")).to_have_text("Completed, from None")
        platform.shutdown()
    assert "myPROLIFIC_PID" in site_owner.get(study + "judges/").text
