"""The web server's threads, in lanes, so that no amount of other work leaves a save without one.

A request waits for its own lane, first come first served, and holds no thread while it does.
"""

import gc
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from enum import Enum
from functools import partial
from types import SimpleNamespace
from typing import Any, TypeVar
from urllib.parse import parse_qs

import psutil
from django.db import connection
from django.urls import Resolver404, resolve
from waitress.task import ThreadedTaskDispatcher

from topicsite.startup import give_back_memory

View = TypeVar("View", bound=Callable[..., Any])

# A save gives up Python's lock at every query. By default, a busy thread then keeps it for 5 ms.
SWITCH_SECONDS_WHILE_SAVING = 0.0001
TIDY_AFTER_BYTES = 30_000_000
QUIET_SECONDS = 2


class Lane(Enum):
    SAVES = "saves"
    PAGES = "pages"
    DOWNLOADS = "downloads"

    def __call__(self, view: View) -> View:
        """Decorates a view. One that is not decorated is a page, unless its address asks for a table."""
        view.lane = self  # type: ignore[attr-defined]
        return view


def lane_of(path: str, query: str) -> Lane:
    try:
        view = resolve(path).func
    except Resolver404:
        return Lane.PAGES
    asked = parse_qs(query)
    # A chart or a table on a page costs what its page does.
    is_download = "format" in asked and "exhibit" not in asked
    return getattr(view, "lane", Lane.DOWNLOADS if is_download else Lane.PAGES)


class Dispatcher:
    """Stands in for Waitress's one pool of threads."""

    def __init__(self) -> None:
        # SQLite has one writer, so more saves at once would only jostle for it.
        threads = {Lane.SAVES: 2 if connection.vendor == "sqlite" else 6, Lane.PAGES: 8, Lane.DOWNLOADS: 2}
        self._pools = {lane: ThreadedTaskDispatcher() for lane in Lane}
        for lane, pool in self._pools.items():
            pool.set_thread_count(threads[lane])
        self._lock, self._busy, self._usual = threading.Lock(), Counter[Lane](), sys.getswitchinterval()
        self._process = psutil.Process()
        self._least_held, self._saved_at = self._held(), float("-inf")

    def add_task(self, channel: Any) -> None:
        request = channel.requests[0]
        lane = Lane.PAGES if request.error else lane_of(request.path, request.query)
        task: Any = SimpleNamespace(service=partial(self._serve, lane, channel), cancel=channel.cancel)
        self._pools[lane].add_task(task)

    def shutdown(self) -> None:
        for pool in self._pools.values():
            pool.set_thread_count(0)
        for pool in self._pools.values():
            pool.shutdown(timeout=2)

    def _serve(self, lane: Lane, channel: Any) -> None:
        self._count(lane, +1)
        try:
            channel.service()
        finally:
            self._count(lane, -1)
        if lane is Lane.SAVES:
            self._saved_at = time.monotonic()
        else:
            self._tidy()

    def _tidy(self) -> None:
        """A page leaves its posts in cycles, and Python collects those by their number and not their size."""
        held = self._held()
        if held <= self._least_held + TIDY_AFTER_BYTES:
            self._least_held = min(self._least_held, held)
            return
        self._least_held = held
        if time.monotonic() - self._saved_at > QUIET_SECONDS:  # A collection stops every thread.
            gc.collect()
        give_back_memory()

    def _held(self) -> int:
        return self._process.memory_info().rss

    def _count(self, lane: Lane, change: int) -> None:
        with self._lock:
            self._busy[lane] += change
            has_rivals = 0 < self._busy[Lane.SAVES] < self._busy.total()
            sys.setswitchinterval(SWITCH_SECONDS_WHILE_SAVING if has_rivals else self._usual)
