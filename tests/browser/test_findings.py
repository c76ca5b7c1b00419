import polars as pl
from playwright.sync_api import expect

from tests.party_posts import party_rows


def test_a_file_becomes_the_figure_of_what_divides_the_parties_in_under_ten_clicks(
    site_owner, new_page, tmp_path
):
    pl.DataFrame(party_rows()).drop("label").write_csv(file := tmp_path / "members.csv")
    page, clicks = new_page(site_owner), 1  # One chooses the file.
    page.goto(site_owner.new_project("Parties"))

    def click(role, name):
        nonlocal clicks
        clicks += 1
        page.get_by_role(role, name=name).first.click(timeout=300_000)

    click("link", "Upload posts")
    page.get_by_label("Files of posts").set_input_files(file)
    click("button", "Upload and preview")
    click("button", "Import")
    click("button", "Derive topics")
    page.wait_for_url("**/runs/*/")
    click("link", "Groups and time")
    click("button", "Rerun without people")
    expect(page.locator("#of option:checked")).to_contain_text("without people", timeout=300_000)
    chart = page.locator("#difference .chart[data-state=drawn]")
    expect(chart).to_contain_text("More in Green")
    assert clicks < 10
    expect(page.get_by_text("partly circular")).to_have_count(0)
    expect(page.locator(".claim").first).to_contain_text("clearly between “Blue” and “Green”")

    wide = page.viewport_size
    for size, letters in (({"width": 390, "height": 760}, "10px"), (wide, "12px")):
        page.set_viewport_size(size)
        expect(chart.locator(".ytick text").first).to_have_css("font-size", letters)

    page.locator("#difference summary").click()
    with page.expect_download() as saved:
        page.get_by_role("button", name="Picture, SVG").click()
    assert "percentage points" in saved.value.path().read_text("utf-8")
    click("button", "Pin to the report")
    expect(page.get_by_role("link", name="✓ Pinned")).to_be_visible()
    page.get_by_label("Groups by").select_option("house")
    expect(page.locator("#difference h2")).to_contain_text("Lower and Upper")
