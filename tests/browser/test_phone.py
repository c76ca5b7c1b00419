"""What users name can be longer than a phone is wide."""

import re


def test_a_long_name_wraps(new_page, site_owner):
    name, project = "W" * 100, site_owner.new_project()
    posts = f"text,author,label\nhello there,{name},{name}\n"
    dataset = site_owner.import_posts(project, posts.encode())
    post = re.search(r"/datasets/\d+/posts/\d+/", site_owner.get(dataset + "posts/").text)[0]
    site_owner.post(project + "members/", {"role": 1, "note": name[:80]})
    page = new_page(site_owner, viewport={"width": 390, "height": 800})
    for url in (dataset + "posts/", post, f"{dataset}erase/?author={name}", project + "members/"):
        assert name[:80] in page.goto(url).text()
        assert page.evaluate("document.documentElement.scrollWidth") == 390, url
    withdraw = page.get_by_role("button", name="Withdraw").bounding_box()
    assert withdraw["x"] + withdraw["width"] < 390
