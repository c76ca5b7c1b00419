import threading

import pytest

from topicsite.ahead import read_ahead


def test_items_keep_their_order_and_only_the_callers_thread_reports():
    makers, reports = set(), []

    def produce(progress):
        for number in range(5):
            makers.add(threading.current_thread())
            progress("Reading", number / 4)
            yield [number] * number

    items = read_ahead(produce, lambda _, done: reports.append((done, threading.current_thread())))
    assert list(items) == [[number] * number for number in range(5)]
    assert len(makers) == 2
    assert reports == [(number / 4, threading.current_thread()) for number in range(5)]


def test_a_fault_on_the_other_thread_reaches_the_caller():
    def produce(progress):
        yield 1
        raise ValueError("cut off")

    with pytest.raises(ValueError, match="cut off"):
        list(read_ahead(produce, print))
