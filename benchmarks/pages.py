"""Every page, export, action and command at three sizes: `python -m benchmarks.pages [POSTS ...]`.

The baseline is the first size. Long posts and a wide table follow, in a site each. `--shape` takes one of the
three alone. With `--postgres URL`, it all runs again on that server.
"""

import argparse
import os
import re
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

from django.urls import resolve

from benchmarks.shapes import SHAPES
from benchmarks.site import opened, peak_megabytes, seconds
from tests.live_site import LiveSite, Visitor
from tests.processes.lab import run_command
from tests.whole_project import WholeProject, crawl
from topicsite.startup import start_django

SIZES = {"short": [5000, 50_000, 500_000], "long": [5000], "wide": [2000]}
LABELS = 1000
MOST_SLOWDOWN, SLOW_SECONDS = 3, 0.5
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
# The long posts do not fit in a cell, so theirs is a refusal.
EXCEL = dict.fromkeys(SIZES, "posts/?format=xlsx") | {"short": "posts/?format=xlsx&q=the"}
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
    megabytes: float = 0
    """The web server's peak, from its start."""


def measure(shape: str, size: int, is_sqlite: bool, with_actions: bool) -> Measured:
    posts, labels = SHAPES[shape](size), min(LABELS, size // 5)
    content, measured = posts.write_csv().encode(), Measured()
    with (
        tempfile.TemporaryDirectory() as home,
        LiveSite(Path(home), sqlite=is_sqlite) as site,
        peak_megabytes(site, of_workers=False) as peak,
    ):
        owner = Visitor(site).join(site.first_link, "owner")
        whole = WholeProject(owner, content, "posts.csv", labels=labels, k=8)
        round_ = whole.open_round_of_all(labels)
        sent = owner.post(
            whole.dataset + "add/", files={"file": ("again.csv", content)}, allow_redirects=False
        )
        _time_page(owner, "a preview of the whole file", sent.headers["Location"], measured)
        time_pages(owner, [round_, round_ + "agreement/", *whole.paths], measured)
        for asked in ASKED:
            _time_page(owner, asked, whole.dataset + asked, measured)
        measured.bulk["posts as Excel"] = seconds(partial(owner.get, whole.dataset + EXCEL[shape]))
        Path(home, "posts.csv").write_bytes(content)
        for words in COMMANDS if with_actions else ():
            measured.bulk[f"topicsite {words.split()[0]}"] = seconds(partial(_command, site, words))
        author = posts["author"].drop_nulls()[0]
        for name, action in _actions(whole, round_, author).items() if with_actions else ():
            measured.bulk[name] = seconds(action)
    measured.megabytes = peak[0]
    return measured


def time_pages(owner: Visitor, start: list[str], measured: Measured) -> None:
    for (_, query), (url, response) in crawl(
        owner, start, lambda url: not re.search(PASSED_OVER, url)
    ).items():
        name = f"{resolve(urlsplit(url).path).url_name} {query}".strip()
        if "attachment" in response.headers.get("Content-Disposition", ""):
            measured.bulk[name] = response.elapsed.total_seconds()
        elif response.status_code in (200, 202):
            _time_page(owner, name, url, measured)
            measured.first[name] = max(measured.first[name], response.elapsed.total_seconds())


def _time_page(owner: Visitor, name: str, url: str, measured: Measured) -> None:
    def view() -> None:
        owner.get(url).raise_for_status()

    began = time.perf_counter()
    is_waiting = owner.get(url).status_code == 202
    measured.first[name] = time.perf_counter() - began
    if is_waiting:  # for a job, after which it has a first view again
        measured.first[name] = max(measured.first[name], opened(owner, url).elapsed.total_seconds())
        measured.bulk[f"{name}, waiting for its job"] = time.perf_counter() - began
    measured.pages[name] = seconds(view, 5)


def _actions(whole: WholeProject, round_: str, author: str) -> dict[str, Callable[[], object]]:
    owner, bundles = whole.owner, whole.project + "bundles/"

    def job(path: str, **sent: object) -> None:
        if "Failed</b>" in (page := owner.finished(owner.post(path, **sent).url, 1800)):
            raise SystemExit(page)

    def import_bundle() -> None:
        link = re.findall(r'href="([^"]+/download/)"', owner.get(bundles).text)[0]
        job("/bundles/import/", files={"file": ("bundle.zip", owner.get(link).content)})

    def leave() -> None:
        owner.post(round_ + "coders/", {"leaving": f"second{whole.project.split('/')[2]}"}).raise_for_status()
        owner.finished(whole.project + "jobs/", 1800)

    return {
        "a coder leaves": leave,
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


def report(database: str, shape: str, sizes: list[int], with_actions: bool) -> None:
    measured = [measure(shape, size, database == "SQLite", with_actions) for size in sizes]
    title = f"{database}, {shape}"
    for what, by_size in (("page", [m.pages for m in measured]), ("first view", [m.first for m in measured])):
        if len(sizes) > 1:
            growth = show(f"{title}: {what}", sizes, by_size, LISTED)
            within = sum(each <= MOST_SLOWDOWN for each in growth)
            print(
                f"\n{within} of {len(growth)} grow {MOST_SLOWDOWN} times at most; median {median(growth):.1f}"
            )
        slow = sum(each > SLOW_SECONDS for each in by_size[-1].values())
        print(f"\n{title}, {sizes[-1]:,}: {slow} of {len(by_size[-1])} {what}s take over {SLOW_SECONDS} s.")
        for name in sorted(by_size[-1], key=by_size[-1].__getitem__, reverse=True)[:LISTED]:
            print(f"{1000 * by_size[-1][name]:8,.0f} ms  {name}")
    show(f"{title}: export, action or command", sizes, [m.bulk for m in measured])
    print("\nThe web server's peak, MB:", ", ".join(f"{m.megabytes:,.0f}" for m in measured), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sizes", nargs="*", type=int, metavar="POSTS", help="of short posts, or of the --shape"
    )
    parser.add_argument("--shape", choices=SIZES)
    parser.add_argument("--brief", action="store_true", help="skip the commands, bundles and erasure")
    parser.add_argument("--postgres", metavar="URL", help="such as postgres:///postgres")
    args = parser.parse_args()
    sizes = SIZES | ({args.shape or "short": args.sizes} if args.sizes else {})
    with tempfile.TemporaryDirectory() as home:
        os.environ["TOPICSITE_HOME"] = home
        start_django()  # only to tell the site's routes apart
        os.environ["TEST_DATABASE_URL"] = args.postgres or ""
        for database in ("SQLite", "PostgreSQL") if args.postgres else ("SQLite",):
            for shape in [args.shape] if args.shape else sizes:
                report(database, shape, sizes[shape], not args.brief)


if __name__ == "__main__":
    main()
