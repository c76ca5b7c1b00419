import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.live_site import LiveSite, Visitor

expect.set_options(timeout=60_000)
# The headless shell builds no window around a page, and so opens one three times as fast.
NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    """One live site for the tests that leave it running. Each makes a project of its own there."""
    with LiveSite(tmp_path_factory.mktemp("site"), "--run-workers", "1").migrated() as live:
        yield live
    assert "Traceback" not in live.log, live.log


@pytest.fixture(scope="package")
def site_owner(site):
    return Visitor(site).join(site.first_link, "owner")


@pytest.fixture(scope="module")
def browser():
    """For one module only: while Playwright's event loop runs, Django refuses to query."""
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)
    if not path:
        pytest.skip("Chromium is not on the PATH, and CHROMIUM does not name it")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])
        yield launched
        launched.close()


@pytest.fixture
def new_page(browser):
    """Opens a page in a profile of its own, signed in as a Visitor if one is given.

    The test fails on any script error, policy violation or request to another host.
    """
    faults, contexts = [], []

    def watch(page):
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))

    def stay_local(request):
        if not request.url.startswith(("http://127.0.0.1:", "blob:", "data:")):
            faults.append(f"request to {request.url}")

    def open_page(visitor=None, **options):
        context = browser.new_context(base_url=visitor and visitor.site.url, **options)
        context.set_default_timeout(60_000)
        context.on("page", watch)
        context.on("request", stay_local)
        if visitor:
            cookies = visitor.session.cookies.items()
            context.add_cookies(
                [{"name": name, "value": value, "url": visitor.site.url} for name, value in cookies]
            )
        contexts.append(context)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
