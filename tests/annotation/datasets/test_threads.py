"""A post's page, with the conversation around it."""

import random

from tests.building import import_rows


def thread(project, parents):
    """Post n replies to `parents[n]`."""
    rows = [{"id": f"p{n}", "text": f"Post {n}", "reply_to": f"p{to}"} for n, to in enumerate(parents)]
    return import_rows(project, rows).posts


def test_the_pages_of_a_long_thread_hold_every_reply_once_in_reading_order(owner, project):
    chance = random.Random(0)
    # The first post replies to the last, which makes a circle.
    parents = [450, *(chance.choice([0, chance.randrange(n)]) for n in range(1, 451))]

    def below(post, depth):
        for n in range(1, len(parents)):
            if parents[n] == post:
                yield 18 * min(depth, 6), f"p{n}"
                yield from below(n, depth + 1)

    url = thread(project, parents).get(source_id="p0").get_absolute_url()
    pages = [owner.get(url, {"page": page}) for page in ("x", 2, 3)]
    shown = [(indent, post.source_id) for page in pages for indent, post in page.context["below"]]
    assert shown == list(below(0, 1))
    assert ['rel="next"' in page.text for page in pages] == [True, True, False]
    assert "Replies 401 to 450" in pages[2].text


def test_a_long_chain_links_further_back_and_a_full_page_to_no_empty_one(owner, project):
    posts = thread(project, range(-1, 200))
    first, last = (owner.get(posts.get(source_id=id).get_absolute_url()) for id in ("p0", "p200"))
    assert (len(first.context["below"]), 'rel="next"' in first.text) == (200, False)
    assert f'href="{posts.get(source_id="p150").get_absolute_url()}">further back' in last.text
