import json
import re

import pytest
from playwright.sync_api import expect

from annotation.datasets.sample import sample_rows
from tests.live_labelling import LiveDesk, start_round

MARKUP = "<i>weather</i> & <script>alert(1)</script>"
EXPERIMENT = {"method": ["tnmijf", "nmf"], "k": "3 6", "seeds": 2, "gold": 1, "iterations": 5}


@pytest.fixture(scope="module")
def dataset_path(site_owner):
    rows = [row | {"label": row["label"].replace("weather", MARKUP)} for row in sample_rows(per_theme=40)]
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    return site_owner.import_posts(site_owner.new_project("Dashboards"), lines.encode(), "posts.jsonl")


def launched(visitor, dataset_path, **fields):
    url = visitor.post(dataset_path + "experiments/new/", EXPERIMENT | fields).url
    visitor.finished(url + "runs/")
    return url


@pytest.fixture(scope="module")
def experiment_url(site_owner, dataset_path):
    return launched(site_owner, dataset_path, ablation="on", seeds=2)


def drawn(page, *slugs):
    for slug in slugs:
        expect(page.locator(f"#{slug} .chart[data-state=drawn] .trace, #{slug} td").first).to_be_attached()


def test_an_experiment_from_the_form_fills_its_leaderboard_with_no_reload(new_page, site_owner, dataset_path):
    page = new_page(site_owner)
    page.goto(dataset_path + "experiments/new/")
    for box in page.locator("[name=method]").all():
        box.set_checked(box.get_attribute("value") in ("nmf", "kmeans", "time-only"))
    page.fill("[name=k]", "6")
    page.get_by_role("button", name="Launch").click()
    expect(page.locator("#leaderboard tbody tr")).to_have_count(3)
    expect(page.get_by_label("Progress")).to_be_hidden()
    expect(page.locator("#leaderboard tbody tr").last).to_contain_text("Behind, beyond noise")
    drawn(page, "ranking")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 390)])
def test_every_dashboard_draws_and_fits_the_window(
    new_page, site_owner, dataset_path, experiment_url, scheme, width
):
    page = new_page(site_owner, color_scheme=scheme, viewport={"width": width, "height": 800})
    pages = {
        experiment_url: ("leaderboard", "ranking"),
        experiment_url + "paper-scores/": ("purity", "nmi", "pairwise"),
        experiment_url + "ablation/": ("ablation",),
        experiment_url + "top-terms/": ("matched-terms", "density"),
        experiment_url + "without-labels/": ("suggested-k", "coherence", "stability"),
        dataset_path + "experiments/interactions/": ("mentions", "same-label", "delays"),
        dataset_path + "experiments/gold/1/1/": ("two-golds",),
    }
    for url, slugs in pages.items():
        page.goto(url)
        drawn(page, *slugs)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, url


def test_a_figure_saves_as_svg_png_and_csv(new_page, site_owner, experiment_url):
    page = new_page(site_owner)
    page.goto(experiment_url + "paper-scores/")
    drawn(page, "nmi")
    for entry, start in (
        ("Picture, SVG", b"<svg"),
        ("Picture, PNG", b"\x89PNG"),
        ("Data, CSV", b"\xef\xbb\xbfmethod"),
    ):
        page.locator("#nmi summary").click()
        with page.expect_download() as saving:
            page.locator("#nmi").get_by_text(entry).click()
        assert saving.value.path().read_bytes().startswith(start)


def test_choosing_another_k_keeps_it_across_the_tabs(new_page, site_owner, experiment_url):
    page = new_page(site_owner)
    page.goto(experiment_url)
    page.get_by_label("Number of topics").select_option("3")
    expect(page.locator("#leaderboard h2")).to_contain_text("k = 3")
    page.get_by_role("link", name="Scores").click()
    expect(page.locator("#pairwise h2")).to_contain_text("k = 3")


def test_a_windows_bar_opens_its_posts_and_labels_stay_text(new_page, site_owner, dataset_path):
    page = new_page(site_owner)
    page.goto(launched(site_owner, dataset_path, windows="count", window_size=100, k="3", seeds=1))
    drawn(page, "label-counts", "window-purity", "true-and-found")
    expect(page.locator("#label-counts .legend")).to_contain_text(MARKUP[:20])
    bars = page.locator("#label-counts .point").all()
    max(bars, key=lambda bar: (bar.bounding_box() or {"height": 0})["height"]).click(force=True)
    expect(page).to_have_url(re.compile(r"/gold/1/posts/\?since="))
    expect(page.locator(".post").first).to_be_visible()


def test_a_long_first_name_under_a_heatmap_with_short_row_names_is_shown(site_owner, new_page):
    names = ["Fox News or the moderators", *(f"Subject {number}" for number in range(10))]
    posts = "text,label\n" + "".join(
        f"Post {number},{name}\n" for number, name in enumerate(names[:1] + names)
    )
    dataset = site_owner.import_posts(site_owner.new_project("Names"), posts.encode())
    round_ = start_round(site_owner, dataset, labels="a\nb", draw="all", coders_a_post=1)
    desk = LiveDesk(site_owner, round_)
    desk.exchange([desk.save(card, place) for place, card in enumerate(desk.exchange(count=20)["cards"])])
    site_owner.post(round_ + "freeze/", {"name": "Short", "rule": "majority"})
    page = new_page(site_owner)
    page.goto(dataset + "gold/2/against/1/")
    expect(page.locator(".xtick text").first).to_have_text(names[0])
    page.locator(".chart[data-state=drawn]").wait_for()
    assert page.locator(".xtick text").first.evaluate("name => name.checkVisibility({opacityProperty: true})")
