"""Every page, export and command at three sizes: `python -m benchmarks.pages [POSTS ...]`.

The baseline is the first size. With TEST_DATABASE_URL set, the sites run on PostgreSQL.
"""

import os
import re
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

from django.urls import resolve

from benchmarks import corpora
from benchmarks.site import seconds
from tests.live_site import LiveSite, Visitor
from tests.processes.lab import run_command
from tests.whole_project import WholeProject, crawl
from topicsite.startup import start_django

SIZES = (5000, 50_000, 500_000)
MOST_SLOWDOWN = 3
LISTED = 12
# Of a chart's or a table's own downloads, which cost what its page does, none is timed.
PASSED_OVER = r"exhibit=|format=(?!csv)|format=csv.*&|&.*format=csv|/judge/|/join/"

Times = dict[str, float]


def measure(size: int) -> tuple[Times, Times]:
    """Seconds for each kind of page, and for each export and command."""
    posts = corpora.frame("scale_500k")
    # Every so-many-th post, so that each size has the same span of time and the same labels.
    content = posts.gather_every(len(posts) // size).write_csv().encode()
    with tempfile.TemporaryDirectory() as home, LiveSite(Path(home)) as site:
        owner = Visitor(site).join(site.first_link, "owner")
        whole = WholeProject(owner, content, "posts.csv", labels=1000, k=8)
        start = [*whole.paths, whole.dataset + "posts/?q=police"]
        pages, bulk = {}, {}
        for (_, query), (url, response) in crawl(
            owner, start, lambda url: not re.search(PASSED_OVER, url)
        ).items():
            if response.status_code == 200:
                name = f"{resolve(urlsplit(url).path).url_name} {query}".strip()
                if "attachment" in response.headers.get("Content-Disposition", ""):
                    bulk[name] = response.elapsed.total_seconds()
                else:
                    pages[name] = seconds(partial(owner.get, url), 5)
        Path(home, "posts.csv").write_bytes(content)
        for words in ("--help", "doctor", "backup site.zip", "convert posts.csv --out clean.csv"):
            bulk[f"topicsite {words.split()[0]}"] = seconds(partial(_command, site, words))
        return pages, bulk


def _command(site: LiveSite, words: str) -> None:
    code, printed = run_command(site, *words.split())
    if code:
        raise SystemExit(printed)


def show(what: str, sizes: list[int], by_size: list[Times], most: int) -> list[float]:
    """Print the rows that grow most, and give every row's growth."""
    names = [name for name in by_size[0] if all(name in times for times in by_size)]
    growth = {name: by_size[-1][name] / by_size[0][name] for name in names}
    print(f"\n| {what}, ms | {' | '.join(f'{size:,}' for size in sizes)} | Growth |")
    print("|---" * (len(sizes) + 2) + "|")
    for name in sorted(names, key=growth.__getitem__, reverse=True)[:most]:
        cells = " | ".join(f"{1000 * times[name]:,.0f}" for times in by_size)
        print(f"| {name} | {cells} | {growth[name]:.1f} |")
    return sorted(growth.values())


def main() -> None:
    sizes = [int(word) for word in sys.argv[1:]] or list(SIZES)
    with tempfile.TemporaryDirectory() as home:
        os.environ["TOPICSITE_HOME"] = home
        start_django()  # only to tell the site's routes apart
        pages, bulk = map(list, zip(*map(measure, sizes), strict=True))
    growth = show("Page", sizes, pages, LISTED)
    within = sum(each <= MOST_SLOWDOWN for each in growth)
    print(
        f"\n{within} of {len(growth)} pages grow {MOST_SLOWDOWN} times or less; median {median(growth):.1f}."
    )
    show("Export or command", sizes, bulk, len(bulk[0]))


if __name__ == "__main__":
    main()
