"""Each page of a whole project whose every name and text holds markup, in Chromium."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.live_site import LiveSite, Visitor
from tests.whole_project import MARKUP, WholeProject, crawl, marked_up_posts

# Points at the first point of each chart's first trace, and gives whatever elements the hover label holds.
HOVER = """() => [...document.querySelectorAll('.chart')].flatMap(chart => {
    const [first] = chart.data;
    if (first.type === 'heatmap') Plotly.Fx.hover(chart, {xval: 0, yval: 0});
    if (['bar', 'scatter'].includes(first.type)) Plotly.Fx.hover(chart, [{curveNumber: 0, pointNumber: 0}]);
    return [...chart.querySelectorAll('text a, text [style*="font-style"]')].map(each => each.outerHTML);
})"""
# The rest of axe's answer is long, and slow to bring out of the browser.
VIOLATIONS = "axe.run({resultTypes: ['violations']}).then(answer => answer.violations)"


def is_page(headers):
    return "html" in headers["Content-Type"] and "Content-Disposition" not in headers


@pytest.fixture(scope="module")
def site_owner(tmp_path_factory):
    """On a site of its own, so that the crawl meets no other test's project."""
    with LiveSite(tmp_path_factory.mktemp("pages"), "--run-workers", "1").migrated() as site:
        yield Visitor(site).join(site.first_link, "owner")


@pytest.fixture(scope="module")
def pages(site_owner):
    whole = WholeProject(site_owner, marked_up_posts(), "<b>posts.jsonl", MARKUP)
    found = crawl(site_owner, whole.paths, lambda url: "format=" not in url)
    shown = {
        route: url for (route, _), (url, response) in reversed(found.items()) if response.status_code == 200
    }
    return sorted(url for url in shown.values() if is_page(site_owner.get(url).headers))


def test_markup_stays_text_nothing_overflows_a_phone_and_axe_finds_no_fault(pages, site_owner, new_page):
    assert len(pages) > 40
    page, faults, axe = new_page(site_owner), [], Axe().axe_script
    for number, url in enumerate(pages):
        page.emulate_media(color_scheme=("light", "dark")[number % 2])
        page.set_viewport_size({"width": 390, "height": 800})
        page.goto(url)
        page.locator(".chart:not([data-state=drawn])").first.wait_for(state="detached")
        if page.locator(".injected").count() or page.evaluate(HOVER):
            faults.append(f"{url}: markup")
        if page.evaluate("document.documentElement.scrollWidth") > 390:
            faults.append(f"{url}: wider than a phone")
        page.evaluate(axe)
        for found in page.evaluate(VIOLATIONS):
            faults.append(f"{url}: {found['id']} {[node['target'] for node in found['nodes'][:2]]}")
    assert not faults, "\n".join(faults)
