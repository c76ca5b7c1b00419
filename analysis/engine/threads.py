"""Spread fixed pieces of work over threads, so that results never depend on how many there are."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

Piece = TypeVar("Piece")
Result = TypeVar("Result")


def in_threads(
    work: Callable[[Piece], Result],
    pieces: Sequence[Piece],
    threads: int | None = None,
    report: Callable[[float], None] = lambda done: None,
) -> list[Result]:
    """What `work` returns for each piece, in order. `report` hears the share done, in the calling thread."""
    results = []
    pool = ThreadPoolExecutor(threads or os.cpu_count())
    # BLAS rounds differently as it splits a product over more threads.
    with threadpool_limits(1, "blas"):
        try:
            for result in pool.map(work, pieces):
                results.append(result)
                report(len(results) / len(pieces))
        finally:
            pool.shutdown(cancel_futures=True)
    return results
