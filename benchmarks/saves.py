"""How long a coder's saves take while others do heavy things: `python -m benchmarks.saves [POSTS]`.

The baseline is the same coder on the idle site. The heavy things happen in another project.
"""

import argparse
import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from benchmarks import shapes
from benchmarks.site import LABELS, fresh_site, peak_megabytes, seconds, table
from tests.live_labelling import LiveDesk, start_round
from tests.live_site import Visitor

CODERS = 30
PAUSE_SECONDS = 0.05
SEARCHES = ("police", "the", "love", "news", "people", "time", "good", "day")

Action = Callable[[], object]


def saving(desk: LiveDesk, is_over: Callable[[], bool], pause: float) -> list[float]:
    """The seconds that each save took, with the fetch of the next post."""
    cards, times = desk.exchange()["cards"], list[float]()

    def save() -> None:
        reply = desk.exchange([desk.save(cards[0], len(times))])
        assert reply["saved"], reply
        cards[:] = reply["cards"]

    while cards and not (times and is_over()):
        times.append(seconds(save))
        time.sleep(pause)
    return times


def report(name: str, desks: Sequence[LiveDesk], actions: Sequence[Action], pause: float) -> None:
    began = time.perf_counter()
    with peak_megabytes(desks[0].visitor.site, of_workers=False) as peak, ThreadPoolExecutor(64) as pool:
        heavy = [pool.submit(action) for action in actions]
        savers = [
            pool.submit(saving, desk, lambda: all(each.done() for each in heavy), pause) for desk in desks
        ]
        times = [1000 * each for saver in savers for each in saver.result()]
        for each in heavy:
            each.result()
    cells = [time.perf_counter() - began, len(times), *np.percentile(times, (50, 99, 100)), peak[0]]
    print(f"| {name} | {' | '.join(f'{cell:,.0f}' for cell in cells)} |", flush=True)


def round_of_all(owner: Visitor, dataset: str) -> str:
    """Without the owner, whom it would blind."""
    form = owner.get(dataset + "labelling/rounds/new/").text
    ids = re.findall(r'name="coders" value="(\d+)"[^>]*>\s*coder', form)
    return str(start_round(owner, dataset, draw="all", labels=LABELS, coders=ids))


def heavy_things(owner: Visitor, size: int) -> dict[str, list[Action]]:
    project, posts = owner.new_project("Others"), shapes.short(size).write_csv().encode()
    dataset = owner.import_posts(project, posts)
    for name in ("coder-a", "coder-b"):
        owner.invite(project, name)
    round_ = round_of_all(owner, dataset)
    owner.invite(project, "visits")

    def job(action: Action) -> None:
        action()
        assert "Failed</b>" not in owner.finished(project + "jobs/", 1800)

    def fetch(path: str) -> None:
        with owner.session.get(owner.site.url + dataset + path, stream=True) as response:
            response.raise_for_status()
            for _ in response.iter_content(1 << 20):
                pass

    def change_coders() -> None:
        for change in ("joining", "leaving"):
            job(partial(owner.post, round_ + "coders/", {change: "visits"}))

    def read(word: str) -> None:
        for page in ("posts/", "stories/search/", "runs/new/"):
            fetch(f"{page}?q={word}+-{time.time_ns()}")  # which no cache has

    formats = ("xlsx", *("csv", "jsonl", "parquet") * 2, "csv")
    return {
        "Eight downloads": [partial(fetch, f"posts/?format={each}") for each in formats],
        "Eight people search and summarise": [partial(read, word) for word in SEARCHES],
        "A coder joins and leaves": [change_coders],
        "An import": [partial(job, partial(owner.start_import, project, posts))],
        "A run": [partial(job, partial(owner.post, dataset + "runs/new/", {"method": "kmeans", "k": 8}))],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", nargs="?", type=int, default=100_000, metavar="POSTS")
    args = parser.parse_args()
    with fresh_site() as (owner, project):
        dataset = owner.import_posts(project, table("pheme", 20_000))
        coders = [owner.invite(project, f"coder{number}") for number in range(CODERS)]
        round_ = round_of_all(owner, dataset)
        desks = [LiveDesk(coder, round_) for coder in coders]
        things = heavy_things(owner, args.size)
        mixes: dict[str, list[Action]] = {"Nothing": [partial(time.sleep, 4)], **things}
        mixes["All of these at once"] = [action for actions in things.values() for action in actions]
        print("| Meanwhile | Lasts, s | Saves | Median, ms | 99th percentile | Slowest | Web peak, MB |")
        print("|---" + "|--:" * 6 + "|")
        for desk, (name, actions) in zip(desks, mixes.items(), strict=False):
            report(name, [desk], actions, PAUSE_SECONDS)
        report(f"{CODERS} coders who never pause", desks, [partial(time.sleep, 10)], 0)
        report("The same during an import", desks, things["An import"], 0)


if __name__ == "__main__":
    main()
