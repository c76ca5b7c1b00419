from playwright.sync_api import expect

POSTS = "text\n" + "".join(
    f"{what} {when}\n"
    for what in ("Heavy rain floods <b>the street</b>", "A late goal wins the match", "Bake garlic bread")
    for when in ("today", "again", "in town", "at night", "on Sunday")
)


def test_posts_show_as_guides_are_typed_or_picked_and_the_run_marks_them(new_page, site_owner):
    project = site_owner.new_project("Guides")
    dataset = site_owner.import_posts(project, POSTS.encode())
    site_owner.post(dataset + "labelling/codebooks/new/", {"name": "Subjects", "labels": "Goals\nBaking"})
    page = new_page(site_owner)
    page.goto(dataset + "runs/new/")
    typed, matches = page.get_by_label("Topics that you expect"), page.locator("#guide-matches")
    typed.fill("Weather: rain")
    expect(matches).to_contain_text("5 posts have its words")
    expect(matches).to_contain_text("<b>the street</b>")
    expect(typed).to_be_focused()
    page.get_by_label("Add a codebook's labels").select_option(label="Subjects")
    expect(typed).to_have_value("Weather: rain\nGoals\nBaking")
    expect(matches.locator("h3")).to_have_count(3)
    page.get_by_label("The other posts").select_option("place")
    page.get_by_text("Method, number of topics and encoder").click()
    page.check("[name=encoder][value=static]")
    page.get_by_role("button", name="Derive topics").click()
    expect(page.get_by_text("Guided", exact=True)).to_have_count(3)
