"""What the site adds to an experiment's fits: `python -m benchmarks.experiments`."""

import argparse
import tempfile
import time
from itertools import product
from pathlib import Path

from threadpoolctl import threadpool_limits

from analysis.engine.corpus import Corpus
from analysis.engine.registry import build
from benchmarks import corpora
from tests.live_site import LiveSite, Visitor

METHODS = ("tnmijf", "nmijf", "tnmf", "lda", "nmf", "kmeans", "time-only")
KS = (4, 8, 16)
WORKERS = 2
TARGET = 1.3


def bare_fits(corpus: Corpus, seeds: int, is_shared: bool) -> float:
    """Seconds for every fit on one thread, each from raw posts or all sharing their preprocessing."""
    rows = range(len(corpus))
    with threadpool_limits(1):
        for method in METHODS:
            build(method, 1, k=KS[0]).fit(corpus.subset(rows[::5]))
        shared, started = corpus.subset(rows), time.perf_counter()
        for method, k, seed in product(METHODS, KS, range(seeds)):
            build(method, 1, k=k, seed=seed).fit(shared if is_shared else corpus.subset(rows))
        return time.perf_counter() - started


def from_the_form(name: str, seeds: int) -> tuple[float, float]:
    """Seconds from the form until the last run is done, and then until the leaderboard has come."""
    with tempfile.TemporaryDirectory() as home, LiveSite(Path(home), "--run-workers", str(WORKERS)) as site:
        owner = Visitor(site).join(site.first_link, "owner")
        path = corpora.path(name)
        dataset = owner.import_posts(owner.new_project(), path.read_bytes(), path.name)

        def launch(**fields: object) -> str:
            url = owner.post(f"{dataset}experiments/new/", {"method": METHODS, **fields}).url
            while "/cancel/" in (page := owner.get(url + "runs/?page=99").text):
                time.sleep(0.5)
            if "/retry/" in page or "/delete/" not in page:
                raise SystemExit(f"The experiment did not finish.\n{site.log}")
            return url

        # Libraries and kernels are loaded on both sides first; on other posts, so no preprocessing is kept.
        launch(k=KS[0], seeds=4, q="the")
        started = time.perf_counter()
        url = launch(k=" ".join(map(str, KS)), seeds=seeds)
        fitted = time.perf_counter()
        owner.get(url).raise_for_status()
        return fitted - started, time.perf_counter() - fitted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", default="sanders")
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()
    corpus, _ = corpora.load(args.corpus)
    bare = {
        "each from raw posts": bare_fits(corpus, args.seeds, False),
        "sharing their preprocessing": bare_fits(corpus, args.seeds, True),
    }
    site, leaderboard = from_the_form(args.corpus, args.seeds)
    print(f"{len(METHODS)} methods × {len(KS)} values of k × {args.seeds} seeds on {args.corpus}\n")
    print(f"| Bare one-thread fits | Sum | From the form, {WORKERS} workers | Over half the sum | Target |")
    print("|---|---|---|---|---|")
    for name, seconds in bare.items():
        print(f"| {name} | {seconds:.1f} s | {site:.1f} s | {site * WORKERS / seconds:.2f} | ≤ {TARGET} |")
    print(f"\nThe leaderboard then opened in {leaderboard:.2f} s.")


if __name__ == "__main__":
    main()
