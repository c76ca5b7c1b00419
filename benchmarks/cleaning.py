"""How long each exclusion takes to preview, make and lift: `python -m benchmarks.cleaning [POSTS]`."""

import re
import sys
import time
from typing import Any

import polars as pl

from benchmarks import corpora
from benchmarks.site import fresh_site, opened

POSTS = 100_000


def main() -> None:
    posts = corpora.frame("pheme").head(int(sys.argv[1]) if sys.argv[1:] else POSTS)
    author = posts["author"].mode().sort()[0]
    content = posts.with_columns(votes=pl.int_range(pl.len()) % 1000).write_csv().encode()
    kinds = {
        "Search": "q=police",
        "Column": "q=votes>990",
        "Language": "q=language!=en",
        "Author": f"authors={author}",
        "Repeats": "repeats=1",
    }
    with fresh_site() as (owner, project):
        dataset = owner.import_posts(project, content)
        key = re.findall(r"/posts/(\d+)/", owner.get(dataset + "posts/").text)[0]
        kinds |= {"Near-copies": f"copies_of={key}", "Chosen": f"keys={key}"}

        def seconds(path: str, form: dict[str, Any] | None = None) -> float:
            """With the page that a form leads to."""
            began = time.perf_counter()
            response = owner.post(path, form) if form else opened(owner, path)
            response.raise_for_status()
            assert bool(response.history) == bool(form), path
            return time.perf_counter() - began

        plain = min(seconds(dataset + "posts/?q=police") for _ in range(3))
        print(f"{len(posts):,} posts. A search takes {plain:.3f} s.")
        print(f"The first suggestions take {seconds(dataset + 'clean/suggestions/'):.2f} s.\n")
        print("| Seconds | Preview | Exclude | Suggestions | Overview | Lift | Slowest ÷ a search |")
        print("|---|---|---|---|---|---|---|")
        for name, query in kinds.items():
            new = f"{dataset}clean/new/?{query}"
            times = [seconds(new), seconds(new, {"reason": name})]
            times += [seconds(dataset + "clean/suggestions/"), seconds(dataset)]
            made = re.findall(rf"{dataset}clean/\d+/", owner.get(dataset + "clean/").text)[0]
            times.append(seconds(made, {"action": "lift"}))
            print(f"| {name} | {' | '.join(f'{each:.3f}' for each in times)} | {max(times) / plain:.1f} |")


if __name__ == "__main__":
    main()
