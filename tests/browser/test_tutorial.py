"""docs/tutorial.md, step by step, pressing what it says to press."""

import re
from pathlib import Path

from playwright.sync_api import expect

from tests.live_site import PASSWORD, LiveSite

TUTORIAL = " ".join((Path(__file__).parents[2] / "docs/tutorial.md").read_text().split())


def control(page, name):
    return page.get_by_role("link", name=name, exact=True).or_(
        page.get_by_role("button", name=name, exact=True)
    )


def press(page, name):
    control(page, name).first.click(timeout=180_000)


def follow(page, *names):
    for name in names:
        assert f"**{name}**" in TUTORIAL
        press(page, name)


def join(page, link, name):
    page.goto(link)
    page.get_by_label("Username").fill(name)
    for field in page.get_by_label("Password").all():
        field.fill(PASSWORD)
    press(page, "Create account")


def start(page):
    page.get_by_label("Project name").fill("Town")
    press(page, "Create project")
    follow(page, "Try with sample data")
    page.get_by_role("link", name=re.compile("^Open ")).click()


def derive(page):
    follow(page, "Choose the settings")
    page.get_by_text("Method, number of topics and encoder").click()
    page.locator("[name=encoder][value=static]").check()
    page.get_by_role("button", name="Derive topics").click()
    expect(page.locator(".topic").first).to_be_visible(timeout=300_000)
    expect(page.get_by_text("6 themes").first).to_be_visible()


def find(page):
    follow(page, "Groups and time")
    expect(page.get_by_text("partly circular").first).to_be_visible()
    follow(page, "Rerun without people")
    expect(page.locator("#of option:checked")).to_contain_text("without people", timeout=300_000)
    themes = page.locator("#of option").filter(has_text=re.compile("^Themes.*without people"))
    with page.expect_navigation():
        page.locator("#of").select_option(themes.get_attribute("value"))
    expect(page.locator(".claim").first).to_contain_text(re.compile("Of .*6 .*, 2 differ clearly"))
    follow(page, "Pin to the report")
    expect(page.get_by_role("link", name="✓ Pinned")).to_be_visible()
    follow(page, "Response")
    press(page, "Pin to the report")
    expect(page.get_by_role("link", name="✓ Pinned")).to_be_visible()


def report_of(page):
    follow(page, "Report")
    page.get_by_role("button", name=re.compile("Make (the report|it again)")).click()
    with page.expect_download(timeout=180_000) as download:
        follow(page, "Download the report")
    return download.value.path().read_text()


def label(page, second):
    dataset = page.url.partition("report/")[0]
    follow(page, "Members", "Make an invitation link")
    join(second, page.get_by_label("Invitation link").input_value(), "second")
    page.goto(dataset)
    follow(page, "Label by hand", "New round")
    page.get_by_label("Labels, one a line").fill("transport\nweather\nfootball\nfood\nelection\nhealth")
    page.get_by_label("How many posts").fill("20")
    press(page, "Start the round")
    control(page, "Label posts").wait_for()
    second.reload()
    for coder, keys in ((second, "123456" * 3 + "12"), (page, "123456" * 3 + "34")):
        press(coder, "Label posts")
        expect(coder.locator("#post .main p")).not_to_be_empty()
        coder.keyboard.type(keys, delay=30)
        expect(coder.locator("#finished")).to_be_visible()
        expect(coder.locator("#saving")).to_have_text("Saved")
    press(page, "Back to the round")
    follow(page, "Agreement and gold")
    expect(page.get_by_text("Cohen's kappa").first).to_be_visible()
    follow(page, "Adjudicate")
    page.wait_for_url(lambda url: "/adjudicate/" in url)
    for done in range(int(re.search(r"of (\d+)", page.locator("#queue span").first.inner_text())[1])):
        expect(page.get_by_text(f"{done} decided")).to_be_visible()
        page.keyboard.press("1")
    expect(page.get_by_text("disagreements are decided")).to_be_visible()
    follow(page, "Freeze gold")
    press(page, "Freeze")


def compare(page):
    follow(page, "Compare methods", "New experiment")
    for method in page.locator("[name=method]").all():
        method.set_checked(method.get_attribute("value") in ("kmeans", "time-only"))
    page.locator("[name=k]").fill("6")
    page.locator("[name=seeds]").fill("3")
    page.locator("[name=gold]").select_option("1")
    press(page, "Launch")
    expect(page.locator("#leaderboard tbody tr")).to_have_count(2, timeout=180_000)


def classify(page):
    follow(page, "Label by model", "Train a classifier")
    page.locator("[name=gold]").select_option("1")
    page.locator("[name=encoder][value=static]").check()
    press(page, "Train")
    follow(page, "Label all posts")
    page.get_by_role("link", name="Over time").click()
    expect(page.locator("#over-time .chart[data-state=drawn]")).to_contain_text("weather")


def judge(page, judges):
    follow(page, "Topic runs")
    page.get_by_role("link", name=re.compile("Fusion")).first.click()
    page.locator(".topic .name a").first.click()
    follow(page, "Make stories of it")
    page.locator("[name=description]").fill("What happened in town this week.")
    follow(page, "Make a story", "Judging studies", "New study")
    press(page, "Make the study")
    follow(page, "Make a link")
    for each in judges:
        each.goto(page.get_by_label("The study's link").input_value())
        each.get_by_label("I have read this").check()
        press(each, "Start")
        expect(each.locator("#task")).to_be_visible()
        each.wait_for_load_state()
        while count := each.locator("fieldset.judged").count():
            each.keyboard.type("1" * count)
            with each.expect_navigation():
                each.keyboard.press("Enter")
    follow(page, "Scores")
    expect(page.locator("#scores td.number").first).to_have_text("1.000")


def test_the_tutorial_leads_from_the_printed_link_to_a_report_of_every_step(tmp_path, new_page):
    with LiveSite(tmp_path) as site:
        page = new_page()
        join(page, site.first_link, "researcher")
        start(page)
        derive(page)
        find(page)
        assert "Finding 2" in report_of(page)
        label(page, new_page())
        compare(page)
        classify(page)
        judge(page, [new_page() for _ in range(3)])
        report = report_of(page)
    for figure in ("Cohen", "Leaderboard", "Macro F1", "NDCG", "What happened in town this week."):
        assert figure in report
    assert "Traceback" not in site.log
