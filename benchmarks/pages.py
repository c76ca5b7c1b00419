"""Every page, export, action and command at three sizes: `python -m benchmarks.pages [POSTS ...]`.

The baseline is the first size. With `--postgres URL`, it all runs again on that server.
"""

import argparse
import os
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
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
LABELS = 1000
MOST_SLOWDOWN = 3
LISTED = 10
# Of a chart's or a table's own downloads, which cost what its page does, none is timed.
PASSED_OVER = r"exhibit=|format=(?!csv)|format=csv.*&|&.*format=csv|/judge/|/join/"
# The costliest things to ask of a dataset's pages, which no link leads to.
ASKED = (
    "posts/?q=police",
    'posts/?q="of+the"',
    "posts/?q=a*+-the",
    "posts/?kind=reply-found",
    "posts/?order=newest&page=150",
    "stories/search/?q=police",
    "classifiers/labels/1/posts/?sure=least&unit=texts",
    "erase/?author=cnn",
)
COMMANDS = (
    "--help",
    "doctor",
    "backup site.zip",
    "convert posts.csv --out clean.csv",
    "derive posts.csv --method kmeans -k 8 --out topics.csv",
    "classify posts.csv posts.csv --method rocchio --out labels.csv",
)

Times = dict[str, float]


@dataclass
class Measured:
    """Seconds. A page's `first` view, just after the work that it shows, finds nothing cached."""

    pages: Times = field(default_factory=dict)
    first: Times = field(default_factory=dict)
    bulk: Times = field(default_factory=dict)


def measure(size: int, is_sqlite: bool) -> Measured:
    posts = corpora.frame("scale_500k")
    # Every so-many-th post, so that each size has the same span of time and the same labels.
    posts = posts.gather_every(len(posts) // size)
    content, measured = posts.write_csv().encode(), Measured()
    with tempfile.TemporaryDirectory() as home, LiveSite(Path(home), sqlite=is_sqlite) as site:
        owner = Visitor(site).join(site.first_link, "owner")
        whole = WholeProject(owner, content, "posts.csv", labels=LABELS, k=8)
        round_ = whole.open_round_of_all(LABELS)
        _time_pages(owner, [round_, round_ + "agreement/", *whole.paths], measured)
        for asked in ASKED:
            _time_page(owner, asked, whole.dataset + asked, measured)
        Path(home, "posts.csv").write_bytes(content)
        for words in COMMANDS:
            measured.bulk[f"topicsite {words.split()[0]}"] = seconds(partial(_command, site, words))
        author = posts["author"].drop_nulls()[0]
        for name, action in _actions(whole, round_, author).items():
            measured.bulk[name] = seconds(action)
    return measured


def _time_pages(owner: Visitor, start: list[str], measured: Measured) -> None:
    for (_, query), (url, response) in crawl(
        owner, start, lambda url: not re.search(PASSED_OVER, url)
    ).items():
        name = f"{resolve(urlsplit(url).path).url_name} {query}".strip()
        if "attachment" in response.headers.get("Content-Disposition", ""):
            measured.bulk[name] = response.elapsed.total_seconds()
        elif response.status_code == 200:
            _time_page(owner, name, url, measured)
            measured.first[name] = response.elapsed.total_seconds()


def _time_page(owner: Visitor, name: str, url: str, measured: Measured) -> None:
    def view() -> None:
        owner.get(url).raise_for_status()

    measured.first[name], measured.pages[name] = seconds(view), seconds(view, 5)


def _actions(whole: WholeProject, round_: str, author: str) -> dict[str, Callable[[], object]]:
    owner, bundles = whole.owner, whole.project + "bundles/"

    def job(path: str, **sent: object) -> None:
        if "Failed</b>" in (page := owner.finished(owner.post(path, **sent).url, 1800)):
            raise SystemExit(page)

    def import_bundle() -> None:
        link = re.findall(r'href="([^"]+/download/)"', owner.get(bundles).text)[0]
        job("/bundles/import/", files={"file": ("bundle.zip", owner.get(link).content)})

    leaving = f"second{whole.project.split('/')[2]}"
    return {
        "a coder leaves": lambda: owner.post(round_ + "coders/", {"leaving": leaving}).raise_for_status(),
        "make a full bundle": partial(job, bundles, data={"form": "full"}),
        "import it": import_bundle,
        "make a pseudonymised bundle": partial(job, bundles, data={"form": "pseudonymised"}),
        "erase an author": partial(job, whole.dataset + "erase/", data={"author": author}),
    }


def _command(site: LiveSite, words: str) -> None:
    code, printed = run_command(site, *words.split())
    if code:
        raise SystemExit(printed)


def show(what: str, sizes: list[int], by_size: list[Times], most: int | None = None) -> list[float]:
    """Print the rows that grow most, and give every row's growth."""
    names = [name for name in by_size[0] if all(name in times for times in by_size)]
    growth = {name: by_size[-1][name] / by_size[0][name] for name in names}
    print(f"\n| {what}, ms | {' | '.join(f'{size:,}' for size in sizes)} | Growth |")
    print("|---" * (len(sizes) + 2) + "|")
    for name in sorted(names, key=growth.__getitem__, reverse=True)[:most]:
        cells = " | ".join(f"{1000 * times[name]:,.0f}" for times in by_size)
        print(f"| {name} | {cells} | {growth[name]:.1f} |")
    return sorted(growth.values())


def report(database: str, sizes: list[int]) -> None:
    measured = [measure(size, database == "SQLite") for size in sizes]
    for what, by_size in (("page", [m.pages for m in measured]), ("first view", [m.first for m in measured])):
        growth = show(f"{database}: {what}", sizes, by_size, LISTED)
        within = sum(each <= MOST_SLOWDOWN for each in growth)
        print(f"\n{within} of {len(growth)} grow {MOST_SLOWDOWN} times or less; median {median(growth):.1f}.")
        print(
            f"The slowest at the largest size takes {1000 * max(by_size[-1].values()):,.0f} ms.", flush=True
        )
    show(f"{database}: export, action or command", sizes, [m.bulk for m in measured])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=list(SIZES), metavar="POSTS")
    parser.add_argument("--postgres", metavar="URL", help="such as postgres:///postgres")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["TOPICSITE_HOME"] = home
        start_django()  # only to tell the site's routes apart
        report("SQLite", args.sizes)
        if args.postgres:
            os.environ["TEST_DATABASE_URL"] = args.postgres
            report("PostgreSQL", args.sizes)


if __name__ == "__main__":
    main()
