import html
import re

import polars as pl
import pytest
from playwright.sync_api import expect

from tests.analysis.report.reading import body_of, figures_in
from tests.whole_project import MARKUP, WholeProject, marked_up_posts

# Charts whose drawing is not as wide as their place, or not on white, and tables that stick out of theirs.
UNFIT_FOR_PAPER = """() => [
  ...[...document.querySelectorAll(".chart")].filter((chart) => {
    const drawing = chart.querySelector(".main-svg");
    const gap = Math.abs(drawing.clientWidth - chart.clientWidth);
    return gap > 2 || drawing.style.background !== "rgb(255, 255, 255)";
  }),
  ...[...document.querySelectorAll(".scroll")].filter((place) => place.scrollWidth > place.clientWidth),
].map((each) => each.ariaLabel)"""

COUNT_FOLDED_IN_PRINT = """addEventListener("beforeprint", () => {
  window.foldedInPrint = document.querySelectorAll("details:not([open])").length;
})"""


@pytest.fixture(scope="module")
def whole(site_owner):
    return WholeProject(site_owner, marked_up_posts(), "posts.jsonl", MARKUP)


def unlinked(figure):
    return figure | {
        "data": [{k: v for k, v in trace.items() if k != "customdata"} for trace in figure["data"]]
    }


def test_every_chapter_is_there_with_the_sites_own_figures_and_no_way_back(whole):
    owner = whole.owner
    body = body_of(owner.get(whole.dataset + "report/file/").text)

    chapters = ["findings", "validity", "methods", "appendix"]
    folded = "tables topics data labelling gold comparison classifiers stories judging settings"
    assert re.findall(r' id="(\w[^"]*)"', body) == [*chapters[:3], "references", "appendix", *folded.split()]
    assert re.findall(r' (?:href|src)="([^"]*)"', body) == [f"#{name}" for name in chapters]
    assert "datasets" not in body
    assert re.findall(r"Click (?!the legend).{20}", body) == []
    assert "<img" not in body

    figures = figures_in(body)
    for page in (whole.dataset, whole.experiment, whole.study + "scores/"):
        shown = figures_in(owner.get(page).text)
        assert shown, page
        assert [each for each in map(unlinked, shown) if each not in figures] == [], page

    # The report draws every label, the largest first.
    of = f"?of=labels-{whole.model_labels.split('/')[-2]}&by="
    shares = owner.get(f"{whole.dataset}findings/{of}&exhibit=shares-table&format=csv").content
    sizes = dict(pl.read_csv(shares)["Label", "Posts"].rows())
    over_time = f"{whole.dataset}findings/time/{of}"
    offered = re.findall(r'name="show" value="(\d+)"> (.*?)</label>', owner.get(over_time).text)
    show = ",".join(number for number, _ in sorted(offered, key=lambda each: -sizes[html.unescape(each[1])]))
    assert unlinked(figures_in(owner.get(f"{over_time}&show={show}").text)[0]) in figures


def test_the_page_gives_a_file_that_draws_offline_keeps_markup_as_text_and_prints(
    whole, new_page, browser, tmp_path
):
    page = new_page(whole.owner)
    page.goto(whole.dataset)
    page.get_by_role("list", name="Steps").get_by_role("link", name="Report").click()
    page.get_by_role("button", name="Make it again").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the report").click()
    file = tmp_path / "report.html"
    download.value.save_as(file)

    phone = {"color_scheme": "dark", "viewport": {"width": 390, "height": 760}}
    with browser.new_context(offline=True, **phone) as context:
        reader, requests, faults = context.new_page(), [], []
        reader.on("request", lambda request: requests.append(request.url))
        reader.on("pageerror", lambda error: faults.append(str(error)))
        reader.on("console", lambda line: line.type == "error" and faults.append(line.text))
        reader.goto(file.as_uri(), timeout=120_000)
        expect(reader.locator(".chart:not([data-state=drawn])")).to_have_count(0)
        assert reader.locator(".chart").count() > 10
        expect(reader.locator("h1")).to_have_text(f"Posts {MARKUP}")
        expect(reader.locator("blockquote").first).to_contain_text(MARKUP)
        expect(reader.locator(".injected")).to_have_count(0)
        expect(reader.locator(".chart text", has_text="Coder 2")).to_have_count(1)
        assert reader.evaluate("document.documentElement.scrollWidth") == 390

        first_topic = reader.locator("#topics .topic").first
        expect(first_topic).to_be_hidden()
        reader.locator("#topics > summary").press("Enter")
        expect(first_topic).to_be_visible()
        assert reader.evaluate("document.documentElement.scrollWidth") == 390

        reader.evaluate(COUNT_FOLDED_IN_PRINT)
        reader.emulate_media(media="print")
        reader.wait_for_timeout(100)
        expect(reader.locator(".chart:not([data-state=drawn])")).to_have_count(0)
        assert reader.evaluate(UNFIT_FOR_PAPER) == []
        assert len(re.findall(rb"/Type /Page\b", reader.pdf(format="A4"))) > 10
        assert reader.evaluate("[foldedInPrint, document.querySelectorAll('[open]').length]") == [0, 1]
    assert (requests, faults) == ([file.as_uri()], [])
