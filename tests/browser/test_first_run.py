import csv
import re

from playwright.sync_api import expect

from tests.live_site import PASSWORD, LiveSite
from tests.shared_data import shared


def test_the_first_user_goes_from_the_printed_link_to_scored_topics(tmp_path, new_page):
    corpus = shared("corpora/sanders.csv")
    with LiveSite(tmp_path, "--run-workers", "1") as site:
        page = new_page()
        policy = page.goto(site.first_link).headers["content-security-policy"]
        assert policy.startswith("default-src 'self';")
        page.get_by_label("Username").fill("researcher")
        for field in page.get_by_label("Password").all():
            field.fill(PASSWORD)
        page.get_by_role("button", name="Create account").click()
        page.get_by_label("Project name").fill("Launch week")
        page.get_by_role("button", name="Create project").click()

        page.get_by_role("link", name="Upload posts").click()
        page.get_by_label("Files of posts").set_input_files(corpus)
        page.get_by_role("button", name="Upload and preview").click()
        expect(page.get_by_label("Reply to")).to_have_value("reply_to")
        page.get_by_role("button", name="Import").click()
        page.get_by_role("link", name="Open sanders").click()
        expect(page.locator(".figures dd").first).to_have_text("5,113")

        page.get_by_role("link", name="Choose the settings").click()
        page.get_by_text("Method, number of topics and encoder").click()
        page.locator("[name=method][value=tnmijf]").check()
        page.locator("[name=k]").fill("4")
        page.get_by_role("button", name="Derive topics").click()
        expect(page.get_by_role("button", name="Cancel")).to_be_visible()
        # The first fit after an install also compiles the kernels.
        expect(page.locator(".chart[data-state=drawn]").first).to_be_visible(timeout=300_000)
        purity = page.locator(".figures div", has_text=re.compile(r"^\s*Purity")).locator("dd").inner_text()
        assert float(purity.split()[0]) > 0.9
        for word in ("apple", "google", "microsoft", "twitter"):
            expect(page.locator(".topic .name").get_by_text(word).first).to_be_visible()

        page.locator(".heading summary", has_text=re.compile("Download|Assignments")).first.click()
        with page.expect_download() as download:
            page.get_by_role("link", name="CSV (safe").first.click()
        with download.value.path().open(encoding="utf-8-sig", newline="") as file:
            assert len(list(csv.DictReader(file))) == 5113
    assert "Traceback" not in site.log
