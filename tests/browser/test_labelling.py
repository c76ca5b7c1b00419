import json
import random

import pytest
from playwright.sync_api import expect
from sklearn.metrics import cohen_kappa_score

from tests.live_labelling import start_round
from tests.live_site import PASSWORD, LiveSite, Visitor

NAMES = ["red", "green", "blue"]
POSTS = "id,text\n" + "".join(f"{i},post {i} on {['rain', 'wind', 'sun'][i % 3]}\n" for i in range(40))


def own_round(owner, **form):
    dataset = owner.import_posts(owner.new_project(), POSTS.encode())
    return start_round(owner, dataset, draw="first", coders_a_post=1, **form)


def labels(owner, round_):
    lines = owner.get(round_ + "export/?format=jsonl").text.splitlines()
    return [json.loads(line)["label"] for line in lines]


def type_in(page, name, *passwords):
    page.get_by_label("Username").press_sequentially(name)
    for password in passwords:
        page.keyboard.press("Tab")
        page.keyboard.type(password)
    page.keyboard.press("Enter")


def shown(page):
    return page.locator("#post .main p")


def saved(page):
    expect(page.locator("#saving")).to_have_text("Saved")


def test_two_invited_coders_label_by_keyboard_and_a_run_is_scored_against_the_result(site_owner, new_page):
    project = site_owner.new_project()
    dataset = site_owner.import_posts(project, POSTS.encode())
    run = site_owner.post(dataset + "runs/new/", {"method": "nmijf", "k": 3}).url
    owner, coders = new_page(site_owner), [new_page(), new_page()]
    for name, page in zip(("first_coder", "second_coder"), coders, strict=True):
        owner.goto(project + "members/")
        owner.get_by_role("button", name="Make an invitation link").click()
        page.goto(owner.get_by_label("Invitation link").input_value())
        type_in(page, name, PASSWORD, PASSWORD)
        expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    owner.goto(dataset + "labelling/rounds/new/")
    owner.get_by_label("Labels, one a line").fill("\n".join(NAMES))
    owner.get_by_label("How many posts").fill("24")
    owner.get_by_label("owner").uncheck()
    owner.get_by_role("button", name="Start the round").click()
    results = owner.get_by_role("link", name="Agreement and gold")
    results.wait_for()

    given = []
    for seed, page in enumerate(coders):
        chance, answers = random.Random(seed), {}
        page.reload()
        page.get_by_role("link", name="Label posts").press("Enter")
        for _ in range(24):
            number = int(shown(page).inner_text().split()[1])
            answers[number] = chance.choice([number % 3] * 4 + [0, 1, 2])
            page.keyboard.press(str(answers[number] + 1))
        expect(page.get_by_text("You have no posts left")).to_be_visible()
        saved(page)
        given.append([answers[number] for number in sorted(answers)])
    results.click()
    expect(owner.locator(".figures dd").first).to_contain_text(f"{cohen_kappa_score(*given):.3f}")
    expect(owner.locator("#confusion .chart")).to_have_attribute("data-state", "drawn")

    owner.get_by_role("link", name="Adjudicate").click()
    owner.wait_for_url(lambda url: "/adjudicate/" in url)
    disputes = sum(a != b for a, b in zip(*given, strict=True))
    for done in range(disputes):
        expect(owner.get_by_text(f"{done} decided")).to_be_visible()
        owner.keyboard.press(str(int(owner.locator(".main p").inner_text().split()[1]) % 3 + 1))
    owner.get_by_role("link", name="freeze a gold set").click()
    owner.get_by_role("button", name="Freeze").click()
    expect(owner.get_by_role("link", name="24 posts")).to_be_visible()
    site_owner.finished(run)
    owner.goto(run + "?gold=1")
    expect(owner.get_by_text("Purity").first).to_be_visible()


def test_fast_typing_with_undo_skip_flag_and_going_back_lands_on_the_right_posts(site_owner, new_page):
    round_ = own_round(site_owner, size=25)
    page = new_page(site_owner)
    page.goto(round_ + "label/")
    expect(shown(page)).to_contain_text("post 0 on")
    page.keyboard.type("12")
    page.keyboard.press("Backspace")
    page.keyboard.type("3-!odd one\n")
    page.keyboard.down("1")
    page.keyboard.down("1")
    page.keyboard.up("1")
    page.keyboard.type("123" * 6 + "1")
    saved(page)
    page.reload()
    expect(shown(page)).to_contain_text("post 23 on")
    page.keyboard.press("Backspace")
    expect(shown(page)).to_contain_text("post 22 on")
    saved(page)
    page.reload()
    expect(shown(page)).to_contain_text("post 22 on")
    page.evaluate("() => { const now = Date.now; Date.now = () => now() - 3600e3; }")  # the clock is set back
    page.keyboard.press("ArrowLeft")
    expect(shown(page)).to_contain_text("post 21 on")
    page.keyboard.type("1222")
    page.get_by_role("button", name="Go through the skipped").click()
    expect(shown(page)).to_contain_text("post 2 on")
    page.keyboard.type("2")
    saved(page)
    assert labels(site_owner, round_) == [
        "red",
        "blue",
        "green",
        "red",
        *(NAMES * 6)[:-1],
        "red",
        *["green"] * 3,
    ]
    assert "odd one" in site_owner.get(round_ + "flags/").text


def test_many_labels_are_picked_by_typing_and_a_phone_by_tapping(site_owner, new_page):
    round_ = own_round(site_owner, size=3, labels="Écologie" + "".join(f"\ntopic {i}" for i in range(30)))
    page = new_page(site_owner, viewport={"width": 360, "height": 700}, has_touch=True, is_mobile=True)
    page.goto(round_ + "label/")
    expect(page.get_by_label("Find a label")).to_be_focused()
    page.keyboard.type("ecol\nx")
    for key in ("Backspace", "Backspace", "y", "Escape"):
        page.keyboard.press(key)
    expect(page.get_by_label("Find a label")).not_to_be_focused()
    page.keyboard.type("topic 2\n")
    page.get_by_role("button", name="topic 11").tap()
    saved(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.locator("[data-do=skip]")).to_be_disabled()
    assert labels(site_owner, round_) == ["Écologie", "topic 2", "topic 11"]


@pytest.fixture
def own_site(tmp_path):
    with LiveSite(tmp_path, "--run-workers", "0").migrated() as site:
        yield site


def test_labels_outlast_a_lost_connection_a_killed_server_a_closed_tab_and_an_expired_login(
    own_site, new_page
):
    owner = Visitor(own_site).join(own_site.first_link, "owner")
    round_ = own_round(owner, size=9)
    page = new_page(owner)
    page.goto(round_ + "label/")
    expect(shown(page)).to_be_visible()

    page.context.set_offline(True)
    page.keyboard.type("111")
    expect(page.locator("#saving")).to_contain_text("Not saved yet: 3")
    page.context.set_offline(False)
    saved(page)

    own_site.process.kill()
    own_site.process.wait()
    page.keyboard.type("222")
    expect(page.locator("#saving")).to_contain_text("Not saved yet: 3")
    page.close()
    own_site.start()
    page = page.context.new_page()
    page.goto(round_ + "label/")
    expect(shown(page)).to_contain_text("post 6 on")

    page.context.clear_cookies()
    page.keyboard.type("333")
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Sign in in a new tab").click()
    type_in(opened.value, "owner", PASSWORD)
    saved(page)
    assert labels(owner, round_) == [name for name in NAMES for _ in range(3)]


def add_ticking_question(page, round_):
    """In the codebook's editor. Its labels are “rude” and “funny”."""
    page.goto(round_)
    page.get_by_role("link", name="Topics of Main").click()
    page.get_by_role("button", name="Add a question").click()
    section = page.get_by_role("region", name="Question 2")
    section.get_by_label("Question 2").fill("What else?")
    section.get_by_label("Kind").select_option("multiple")
    for place, name in enumerate(("rude", "funny")):
        section.get_by_label("Label", exact=True).nth(place).fill(name)
    page.get_by_role("button", name="Save and start a round").click()
    expect(page.get_by_text("The codebook is at version 2")).to_be_visible()


def click_twice(page, button):
    button.hover()
    box = button.bounding_box()
    spot = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    # The page's timers wait, so the second click comes after 300 ms however busy the machine is.
    page.evaluate("() => { held = []; real = setTimeout; setTimeout = (...timer) => held.push(timer); }")
    page.mouse.click(*spot)
    page.evaluate("held.filter(([, wait]) => wait <= 300).forEach(([action]) => action())")
    page.mouse.click(*spot)
    page.evaluate("() => { setTimeout = real; held.forEach(([action]) => action()); }")


def test_with_an_added_question_no_change_is_lost_and_no_second_click_answers(site_owner, new_page):
    round_ = own_round(site_owner, size=5)
    page = new_page(site_owner)
    page.goto(round_ + "label/")
    expect(shown(page)).to_contain_text("post 0 on")
    click_twice(page, page.get_by_role("button", name="red"))
    click_twice(page, page.get_by_role("button", name="Skip"))
    expect(shown(page)).to_contain_text("post 2 on")
    saved(page)
    add_ticking_question(page, round_)

    page.goto(round_ + "label/")
    expect(shown(page)).to_contain_text("post 2 on")
    page.keyboard.type("21")
    expect(page.locator("#saving")).to_have_text("Post not finished")
    page.reload()
    expect(page.get_by_role("button", name="rude")).to_have_attribute("aria-pressed", "true")
    page.keyboard.press("Enter")
    page.keyboard.press("ArrowLeft")
    page.keyboard.type("32")
    page.keyboard.press("ArrowRight")
    saved(page)
    page.keyboard.type("1\n1")
    click_twice(page, page.get_by_role("button", name="Done with this question"))

    expect(shown(page)).to_contain_text("post 0 on")
    expect(page.locator("#question")).to_contain_text("What else?")
    page.keyboard.type("!odd one\n2\n")
    expect(page.get_by_text("You have no posts left")).to_be_visible()
    saved(page)
    given = [label for label in labels(site_owner, round_) if label]
    assert given == ["red", "funny", "blue", "rude|funny", "red", "(none)", "red", "(none)"]
    assert "odd one" in site_owner.get(round_ + "flags/").text


def test_on_a_phone_the_labels_keep_their_place_and_the_save_state_stays_in_view(site_owner, new_page):
    round_ = own_round(site_owner, size=30, labels="\n".join(f"topic {i}" for i in range(12)))
    page = new_page(site_owner, viewport={"width": 390, "height": 664}, has_touch=True, is_mobile=True)
    page.goto(round_ + "label/")
    last = page.get_by_role("button", name="topic 11")
    last.wait_for()
    page.get_by_role("button", name="Guidelines").scroll_into_view_if_needed()
    last.tap()
    place = last.bounding_box()
    for is_offline, state in ((False, "Saved"), (True, "Not saved yet")):
        page.context.set_offline(is_offline)
        page.keyboard.type("123")
        expect(page.locator("#saving")).to_contain_text(state)
        expect(page.locator("#saving")).to_be_in_viewport(ratio=1)
        expect(shown(page)).to_be_in_viewport(ratio=1)
        assert last.bounding_box() == place
    page.context.clear_cookies()
    page.context.set_offline(False)
    expect(page.get_by_text("You are signed out")).to_be_visible()
    assert last.bounding_box() == place


def test_an_open_page_gets_new_posts_and_any_page_sends_what_waited_for_a_closed_round(site_owner, new_page):
    round_ = own_round(site_owner, size=4)
    site_owner.post(round_ + "coders/", {"leaving": "owner"})
    page = new_page(site_owner)
    page.goto(round_ + "label/")
    expect(page.get_by_text("takes no more labels")).to_be_visible()
    site_owner.post(round_ + "coders/", {"joining": "owner"})
    expect(shown(page)).to_contain_text("post 0 on")
    expect(page.locator("#progress")).to_have_text("0 of 4")

    page.context.set_offline(True)
    page.keyboard.type("1")
    site_owner.post(round_ + "close/", {})
    page.wait_for_timeout(500)  # more than the page's clock can be behind the server's
    page.keyboard.type("2")
    expect(page.locator("#saving")).to_contain_text("Not saved yet: 2")
    page.close()
    page.context.set_offline(False)
    page = page.context.new_page()
    page.goto("/")
    expect(page.get_by_text("Kept in the round's history, but not counted: 1 answer")).to_be_visible()
    assert labels(site_owner, round_) == ["red"]
    history = site_owner.get(round_ + "export/?format=jsonl&shape=history").text.splitlines()
    assert [json.loads(line)["label"] for line in history] == ["red", "green"]
