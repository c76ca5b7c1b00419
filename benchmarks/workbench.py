"""How long a run's map and edits take to answer: `python -m benchmarks.workbench [--posts N]`.

An edit is timed from its form being sent until the page that it leads to has arrived, on a real site. Beside
it stands the fit, which is what the user would otherwise wait for.
The map is timed in Chromium, with an empty cache.
"""

import argparse
import re
import shutil
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.site import fresh_site, seconds, table
from tests.browser.conftest import NAMES
from tests.live_site import Visitor, wait_until

ROUNDS, TICKED, LASSOED = 3, 10, 5000


def field(page: str, name: str) -> str:
    return re.findall(rf'name="{name}" value="([^"]*)"', page)[0]


def edit_times(owner: Visitor, run: str) -> dict[str, list[float]]:
    times = defaultdict(list)

    def timed(name: str, action: Callable[..., object], *given: object) -> str:
        pages = []
        times[name].append(seconds(lambda: pages.append(action(*given))))
        text: str = pages[0].text  # type: ignore[attr-defined]
        assert "notice error" not in text, (name, re.findall(r'notice error"[^>]*>([^<]*)', text))
        return text

    wait_until(lambda: 'name="seen"' in owner.get(run + "topics/0/split/").text, 600)
    organise = run + "organise/"
    for turn in range(ROUNDS):
        timed("Rename", owner.post, organise, {f"name_{turn}": f"Topic {turn}"})
        timed("Merge", owner.post, organise, {"merge": "", "topic": [turn, ROUNDS + turn]})
        split = f"{run}topics/{turn}/split/?parts=3"
        seen = field(timed("Look at a topic's parts", owner.get, split), "seen")
        timed("Split", owner.post, split, {"seen": seen, "part": [1, 2]})
        timed("Move a topic to a theme", owner.post, organise, {"regroup": "", "topic": turn, "theme": "new"})

        listed = f"{run}posts/?topic={turn}"
        ticked = re.findall(r'name="post" value="(\d+)"', owner.get(listed).text)[:TICKED]
        page = timed(
            f"Move {TICKED} posts", owner.post, run + "move/", {"post": ticked, "to": "new", "next": listed}
        )
        follow = f"{run}edits/{field(page, 'undo')}/follow/?count=500&anywhere=on"
        page = timed("Preview the posts that follow", owner.get, follow)
        timed("Let them follow", owner.post, follow, {name: field(page, name) for name in ("seen", "count")})

        keys = ",".join(str(int(ticked[0]) + step) for step in range(LASSOED))
        page = timed(
            f"Move {LASSOED:,} posts of many topics", owner.post, run + "move/", {"posts": keys, "to": "new"}
        )
        timed("Undo", owner.post, run + "edits/", {"undo": field(page, "undo")})
    return times


def map_times(owner: Visitor, run: str) -> dict[str, list[float]]:
    times = defaultdict(list)
    times["Wait for the map's job, once"].append(seconds(lambda: owner.finished(run + "explore/")))
    cookies = [{"name": name, "value": value} for name, value in owner.session.cookies.items()]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=next(filter(None, map(shutil.which, NAMES))))
        for _ in range(ROUNDS):
            page = browser.new_page()
            page.context.add_cookies([each | {"url": owner.site.url} for each in cookies])
            steps = {
                "Open the map": (partial(page.goto, run + "explore/"), "[data-state=drawn]"),
                "Select all in view": (partial(page.press, "canvas", "a"), "#map-selected h2"),
                "More like this": (page.get_by_text("More like this").first.click, ".focus"),
            }
            for name, (action, result) in steps.items():
                times[name].append(seconds(action) + seconds(partial(page.wait_for_selector, result)))
            page.close()
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=100_000)
    count = parser.parse_args().posts
    with fresh_site() as (owner, project):
        dataset = owner.import_posts(project, table("pheme", count))
        run = owner.post(dataset + "runs/new/", {"method": "fusion", "encoder": "static", "k": 30}).url
        fit = seconds(lambda: owner.finished(run))
        times = map_times(owner, run) | edit_times(owner, run)
    print(f"{count:,} posts, whose fit took {fit:.1f} s.\n")
    print("| Action | Median, s | Slowest, s | Fit ÷ slowest |\n|---|---|---|---|")
    for name, each in times.items():
        print(f"| {name} | {median(each):.2f} | {max(each):.2f} | {fit / max(each):.0f} |")


if __name__ == "__main__":
    main()
