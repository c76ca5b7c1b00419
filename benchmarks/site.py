"""The site beside Label Studio: `python -m benchmarks.site [--label-studio VENV]`.

Label Studio runs from an environment of its own, through ../shared/label_studio_timing.py.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import psutil
import requests

from benchmarks import corpora
from tests.live_labelling import LiveDesk, start_round
from tests.live_site import LiveSite, Visitor, wait_until

LABELS = "support\ndeny\nquery\ncomment\nunrelated"
SAVES = 200
# Our figure, Label Studio's step and field, and how many times faster we mean to be.
AGAINST_PEER = {
    "Upload to searchable": ("import", "wall_s", 5),
    "Full export, CSV": ("export_all_rows", "wall_s", 50),
    "Save and next": ("save_and_next", "p50_ms", 10),
    "Post list": ("list_first_page", "p50_ms", 4),
    "Search": ("text_search", "p50_ms", 4),
}


def table(corpus: str, rows: int) -> bytes:
    return corpora.frame(corpus).head(rows).write_csv().encode()


def seconds(action: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return median(times)


@contextmanager
def fresh_site() -> Iterator[tuple[Visitor, str]]:
    """An owner and their project, once the workers have loaded their libraries."""
    with tempfile.TemporaryDirectory() as home, LiveSite(Path(home)) as site:
        owner = Visitor(site).join(site.first_link, "owner")
        project = owner.new_project()
        dataset = owner.import_posts(project, table("gop_debate", 500))
        owner.finished(owner.post(dataset + "runs/new/", {"method": "kmeans", "k": 2}).url)
        yield owner, project


@contextmanager
def peak_megabytes(site: LiveSite, of_workers: bool = True) -> Iterator[list[float]]:
    """The most memory that any one of the site's processes held, and the most that they held together."""
    peak, is_done = [0.0, 0.0], threading.Event()

    def listed() -> list[psutil.Process]:
        return [psutil.Process(site.process.pid), *(site.descendants() if of_workers else ())]

    def watch(processes: list[psutil.Process]) -> None:
        while not is_done.wait(0.05):
            try:
                held = [process.memory_info().rss / 1e6 for process in processes]
            except psutil.NoSuchProcess:
                is_done.wait(0.2)  # for the process that takes its place
                processes = listed()
            else:
                peak[:] = max(peak[0], *held), max(peak[1], sum(held))

    threading.Thread(target=watch, args=[listed()]).start()
    try:
        yield peak
    finally:
        is_done.set()


def save_and_next(desk: LiveDesk, count: int) -> tuple[float, list[str]]:
    """Median seconds to commit a label and get the next post, and the saves that were acknowledged."""
    cards, saved = desk.exchange()["cards"], []

    def step() -> None:
        reply = desk.exchange([desk.save(cards[0], len(saved))])
        saved.extend(reply["saved"])
        cards[:] = reply["cards"]

    return seconds(step, count), saved


def measure(content: bytes) -> dict[str, float]:
    with fresh_site() as (owner, project):
        with peak_megabytes(owner.site) as peak:
            began = time.perf_counter()
            dataset = owner.import_posts(project, content)
            assert "police" in owner.get(dataset + "posts/?q=police").text
            figures = {"Upload to searchable": time.perf_counter() - began}
        figures["Peak MB"] = peak[0]
        figures["Full export, CSV"] = seconds(
            lambda: owner.get(dataset + "posts/?format=csv").raise_for_status()
        )
        figures["Post list"] = seconds(lambda: owner.get(dataset + "posts/").raise_for_status(), 10)
        figures["Search"] = seconds(lambda: owner.get(dataset + "posts/?q=police").raise_for_status(), 10)
        desk = LiveDesk(owner, start_round(owner, dataset, draw="all", labels=LABELS, coders_a_post=1))
        figures["Save and next"] = save_and_next(desk, SAVES)[0]
        return figures


def under_load(content: bytes) -> None:
    with fresh_site() as (owner, project):
        dataset = owner.import_posts(project, content)
        coders = [owner.invite(project, f"coder{number}") for number in range(20)]
        form = owner.get(dataset + "labelling/rounds/new/").text
        ids = re.findall(r'name="coders" value="(\d+)"', form)[: len(coders)]
        round_ = start_round(owner, dataset, size=20_000, labels=LABELS, coders=ids)
        desks = [LiveDesk(coder, round_) for coder in coders]
        idle = save_and_next(desks[0], SAVES)[0]

        run = owner.post(dataset + "runs/new/", {"method": "lda", "k": 100}).url
        wait_until(lambda: re.search(r"Running</b> [^,]+, [1-9]", owner.get(run).text))
        busy = save_and_next(desks[0], SAVES)[0]
        owner.post(re.findall(r'action="([^"]+/cancel/)"', owner.get(run).text)[0])
        print(f"\nSave and next: {1000 * idle:.1f} ms idle, {1000 * busy:.1f} ms during a large run.")

        importing = owner.start_import(project, table("scale_500k", 500_000), "more.csv")
        wait_until(lambda: "Collecting" in owner.get(importing).text)
        with ThreadPoolExecutor(len(desks)) as pool:
            results = list(pool.map(lambda desk: save_and_next(desk, 25), desks))
        overlapped = "/cancel/" in owner.get(importing).text
        owner.finished(importing, 600)
        stored = {token for (token,) in owner.site.query("SELECT token FROM labelling_label")}
        saved = [token for _, tokens in results for token in tokens]
        print(
            f"Twenty coders with no pause during an import{'' if overlapped else ' (which ended first)'}: "
            f"{len(saved)} of 500 saves acknowledged, {len(set(saved) - stored)} lost, "
            f"median {1000 * median(time for time, _ in results):.0f} ms."
        )


def label_studio(environment: Path, content: bytes, with_export: bool) -> dict[str, dict[str, float]]:
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        file.write(content)
        file.flush()
        script = corpora.FOLDER.parent / "label_studio_timing.py"
        command = [sys.executable, script, environment, file.name, "--labels", "100"]
        command += ["--export-all"] if with_export else []
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)  # type: ignore[arg-type]


def opened(owner: Visitor, url: str) -> requests.Response:
    """A page, after any job that it waits for."""
    return wait_until(lambda: (page := owner.get(url)).status_code != 202 and [page], 600)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--label-studio", type=Path, metavar="VENV")
    parser.add_argument("--brief", action="store_true", help="skip the peer's export and the load tests")
    args = parser.parse_args()
    usual = table("pheme", 100_000)
    small, middle, large = map(measure, (table("pheme", 5000), usual, table("scale_500k", 500_000)))
    peer = label_studio(args.label_studio, usual, not args.brief) if args.label_studio else None
    print("| Step, in ms | 5,000 posts | 100,000 | 500,000 | Label Studio, 100,000 | Times faster | Target |")
    print("|---|---|---|---|---|---|---|")
    for name, (step, field, target) in AGAINST_PEER.items():
        ours = " | ".join(f"{1000 * size[name]:,.1f}" for size in (small, middle, large))
        theirs = peer and step in peer and peer[step][field] * (1000 if field == "wall_s" else 1)
        against = f"{theirs:,.0f} | {theirs / (1000 * middle[name]):.1f}" if theirs else "not run |"
        print(f"| {name} | {ours} | {against} | {target} |")
    print(
        "\nPeak memory of an import, MB:",
        ", ".join(f"{size['Peak MB']:.0f}" for size in (small, middle, large)),
    )
    if not args.brief:
        under_load(usual)


if __name__ == "__main__":
    main()
