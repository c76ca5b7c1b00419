"""A breakdown of 500,000 posts beside pandas with statsmodels: `python -m benchmarks.findings_speed`.

Both start from one frame in memory, and give each topic's difference between two groups with an interval
clustered by author. Topics and groups are dealt at random, since they do not change the work.
"""

from collections.abc import Callable
from time import perf_counter

import numpy as np
import pandas as pd
import polars as pl
import statsmodels.api as sm

from benchmarks import corpora
from topicsite import differences, shares


def with_statsmodels(posts: pd.DataFrame) -> list[float]:
    design = sm.add_constant((posts["side"] == "a").to_numpy(float))
    clustered = {"groups": pd.factorize(posts["author"])[0]}
    return [
        sm.OLS(has.to_numpy(float), design).fit(cov_type="cluster", cov_kwds=clustered, use_t=True).params[1]
        for _, has in pd.get_dummies(posts["topic"]).items()
    ]


def timed(work: Callable[..., object], *given: object, **options: object) -> tuple[float, object]:
    """The best of three."""
    times = []
    for _ in range(3):
        started = perf_counter()
        found = work(*given, **options)
        times.append(perf_counter() - started)
    return min(times), found


def main() -> None:
    everything, chance = corpora.frame("scale_500k"), np.random.default_rng(0)
    everything = everything.with_columns(pl.col("author").fill_null(pl.col("id")))
    print("| Posts | Topics | Frame | `shares` | `differences` | pandas and statsmodels | Ratio |")
    print("|---" * 7 + "|")
    for size, topics in ((5_000, 20), (500_000, 20), (500_000, 150)):
        posts = everything[:size].with_columns(topic=chance.integers(topics, size=size))
        posts = posts.with_columns(
            side=pl.when(pl.col("author").hash() % 2 == 0).then(pl.lit("a")).otherwise(pl.lit("b"))
        )
        in_pandas = pd.DataFrame(posts.to_dict(as_series=False))
        peer, expected = timed(with_statsmodels, in_pandas)
        for name, frame in (("polars", posts), ("pandas", in_pandas)):
            by_group, _ = timed(shares, frame, frame["topic"], by="side")
            ours, found = timed(differences, frame, frame["topic"], by="side")
            np.testing.assert_allclose(found["difference"], expected, atol=1e-9)
            times = f"{by_group:.3f} s | {ours:.3f} s | {peer:.3f} s"
            print(f"| {size:,} | {topics} | {name} | {times} | {ours / peer:.2f} |", flush=True)


if __name__ == "__main__":
    main()
