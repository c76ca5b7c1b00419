"""Saves have threads of their own, and a turn at SQLite's lock."""

import gc
import subprocess
import sys
import threading
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from django.conf import settings
from django.db import connection, transaction
from filelock import FileLock, Timeout

from topicsite.lanes import TIDY_AFTER_BYTES, Dispatcher, Lane, lane_of

SAVE = "/datasets/1/labelling/rounds/1/label/exchange/"


@pytest.mark.parametrize(
    ("address", "lane"),
    [
        (SAVE, Lane.SAVES),
        ("/judge/abc/", Lane.SAVES),
        ("/datasets/1/posts/?q=format", Lane.PAGES),
        ("/datasets/1/?exhibit=hashtags&format=csv", Lane.PAGES),
        ("/no/such/page", Lane.PAGES),
        ("/datasets/1/posts/?format=xlsx", Lane.DOWNLOADS),
        ("/datasets/1/report/file/", Lane.DOWNLOADS),
    ],
)
def test_an_address_has_its_lane(address, lane):
    assert lane_of(*address.partition("?")[::2]) is lane


def test_a_save_is_served_while_downloads_and_pages_hold_every_other_thread():
    dispatcher, usual = Dispatcher(), sys.getswitchinterval()
    go_on, paged, saved = threading.Event(), threading.Event(), threading.Event()

    def ask(path, query, service):
        request = SimpleNamespace(error=None, path=path, query=query)
        dispatcher.add_task(SimpleNamespace(requests=[request], service=service, cancel=lambda: None))

    try:
        for _ in range(30):
            ask("/datasets/1/posts/", "format=xlsx", go_on.wait)
        ask("/datasets/1/posts/", "", paged.set)
        assert paged.wait(60)
        for _ in range(30):
            ask("/datasets/1/posts/", "", go_on.wait)
        ask(SAVE, "", saved.set)
        assert saved.wait(60)
    finally:
        go_on.set()
        dispatcher.shutdown()
        sys.setswitchinterval(usual)


def test_what_a_page_leaves_in_a_cycle_is_freed_if_it_is_large():
    dispatcher, freed = Dispatcher(), threading.Event()

    def page():
        context = {"posts": np.ones(10 * TIDY_AFTER_BYTES, np.uint8)}
        context["itself"] = context
        weakref.finalize(context["posts"], freed.set)

    gc.disable()
    try:
        request = SimpleNamespace(error=None, path="/datasets/1/posts/", query="")
        dispatcher.add_task(SimpleNamespace(requests=[request], service=page, cancel=lambda: None))
        assert freed.wait(60)
    finally:
        gc.enable()
        dispatcher.shutdown()


def test_the_web_server_warms_up_and_reads_other_languages_without_numba():
    program = (
        "import sys, topicsite.startup; topicsite.startup.start_django();"
        "from analysis.overview.warming import warm_up; warm_up();"
        "from annotation.text.stems import stop_words;"
        "print('que' in stop_words('es'), 'numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["True", "False"]


def test_a_writer_holds_the_turnstile_while_it_waits_and_not_while_it_writes(transactional_db):
    def is_held():
        try:
            with FileLock(settings.HOME / "locks" / "turnstile", timeout=0):
                return False
        except Timeout:
            return True

    def watch(execute, sql, *more):
        held.append(is_held())
        return execute(sql, *more)

    held = []
    with connection.execute_wrapper(watch), transaction.atomic():
        connection.cursor().execute("SELECT 1")
    assert held == ([True, False] if connection.vendor == "sqlite" else [False])
