from playwright.sync_api import expect

POSTS = b"text\nhello there\nhello again\n"


def test_every_section_is_in_view_on_a_desktop_and_the_keyboard_reaches_each_on_a_phone(site_owner, new_page):
    dataset = site_owner.import_posts(site_owner.new_project(), POSTS)
    page = new_page(site_owner)
    page.goto(dataset + "studies/")
    links = page.get_by_role("navigation", name="Dataset").get_by_role("link")
    expect(links).to_have_count(15)
    for width in (1280, 800):
        page.set_viewport_size({"width": width, "height": 720})
        for link in links.all():
            expect(link).to_be_in_viewport(ratio=1)

    page.set_viewport_size({"width": 360, "height": 700})
    page.reload()
    expect(links.and_(page.locator("[aria-current]"))).to_be_in_viewport(ratio=0.9)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    links.first.focus()
    for link in links.all():
        expect(link).to_be_focused()
        expect(link).to_be_in_viewport()
        page.keyboard.press("Tab")

    page.get_by_role("link", name="Manual").click()
    expect(page.get_by_role("heading", name="Making a study")).to_be_in_viewport()
