from playwright.sync_api import expect

POSTS = "id,text\n" + "".join(f"{i},post {i}\n" for i in range(4))
LABELS = "id,coder:ann,coder:bob\n" + "".join(f"{i},red,green\n" for i in range(4))


def adjudicating(site_owner, new_page, posts, labels):
    dataset = site_owner.import_posts(site_owner.new_project(), posts.encode())
    page = new_page(site_owner)
    page.goto(dataset + "labelling/import/")
    file = {"name": "two.csv", "mimeType": "text/csv", "buffer": labels.encode()}
    page.get_by_label("File of labels").set_input_files(file)
    page.get_by_role("button", name="Import labels").click()
    expect(page.get_by_text(f"New labels: {2 * len(labels.splitlines()[1:])}.")).to_be_visible()
    page.goto(page.url + "adjudicate/")
    return page


def test_a_double_click_decides_one_post_and_a_failed_decision_is_told(site_owner, new_page):
    page = adjudicating(site_owner, new_page, POSTS, LABELS)
    red, post = page.get_by_role("button", name="red"), page.locator(".main p")

    red.hover()
    box = red.bounding_box()
    spot = box["x"] + 20, box["y"] + 20
    # The page's clock stands still, so that the second click is early however slow the machine is.
    page.clock.install()
    page.clock.pause_at("2100-01-01")
    page.mouse.click(*spot)
    expect(post).to_have_text("post 1")
    page.clock.run_for(250)
    page.mouse.click(*spot)
    page.clock.resume()
    expect(page.locator(".settling")).to_have_count(0)
    expect(page.get_by_text("1 decided")).to_be_visible()

    page.keyboard.press("Backspace")
    expect(page.get_by_text("0 decided")).to_be_visible()
    expect(post).to_have_text("post 0")

    page.context.set_offline(True)
    red.click()
    expect(page.get_by_role("alert")).to_contain_text("the site did not answer")
    page.context.set_offline(False)
    red.click()
    expect(post).to_have_text("post 1")
    expect(page.locator("#problem")).to_be_hidden()

    page.context.clear_cookies(name="topicsite_session")
    red.click()
    expect(page.get_by_role("alert")).to_contain_text("not saved")
    expect(post).to_have_text("post 1")


def test_a_reply_shows_with_the_whole_of_its_parent(site_owner, new_page):
    posts = f"id,text,reply_to\n0,{'a long question ' * 17},\n1,{'a long answer ' * 10},0\n"
    page = adjudicating(site_owner, new_page, posts, "id,coder:ann,coder:bob\n1,red,green\n")
    expect(page.locator(".parent")).to_be_in_viewport(ratio=1)
    expect(page.locator(".main")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("button", name="red")).to_be_in_viewport(ratio=1)
