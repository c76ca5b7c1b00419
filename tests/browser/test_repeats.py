"""What a browser does to a form by itself: a second sending, and a value that its field cannot hold."""

from playwright.sync_api import expect


def test_a_second_click_and_a_reload_make_no_second_invitation(new_page, site_owner):
    page = new_page(site_owner)
    page.goto(site_owner.new_project() + "members/")
    button = page.get_by_role("button", name="Make an invitation link")
    # The first click reaches the server, and the page is still there for the second.
    button.evaluate("({form}) => fetch('', {method: 'POST', body: new FormData(form), redirect: 'manual'})")
    button.click()
    expect(page.get_by_label("Invitation link")).to_be_visible()
    page.reload()
    expect(page.get_by_role("button", name="Withdraw")).to_have_count(1)
    button.click()
    expect(page.get_by_role("button", name="Withdraw")).to_have_count(2)


def test_running_again_keeps_both_ends_of_a_time_window(new_page, site_owner):
    posts = "".join(f"post {n} on trains and buses,2024-03-01T10:00:{n:02}Z\n" for n in range(60))
    dataset = site_owner.import_posts(site_owner.new_project(), f"text,created_at\n{posts}".encode())
    window = {"since": "2024-03-01T11:00:10+01:00", "before": "2024-03-01T10:00:40.000001"}
    run = site_owner.post(dataset + "runs/new/", {"method": "time-only", "k": 2, **window}).url
    site_owner.finished(run)
    page = new_page(site_owner)
    page.goto(run)
    page.get_by_text("This run", exact=True).click()
    page.get_by_role("link", name="Change and run again").click()
    with page.expect_navigation():
        page.locator("main form button.primary").click()
    expect(page.locator(".tally > a")).to_have_text("31 posts")
