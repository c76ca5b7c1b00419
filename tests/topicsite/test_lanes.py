"""Saves have threads of their own, and a turn at SQLite's lock."""

import sys
import threading
from types import SimpleNamespace

import pytest
from django.conf import settings
from django.db import connection, transaction
from filelock import FileLock, Timeout

from topicsite.lanes import Dispatcher, Lane, lane_of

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
