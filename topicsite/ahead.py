import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from topicsite.progress import Progress

Item = TypeVar("Item")


def read_ahead(produce: Callable[[Progress], Iterator[Item]], progress: Progress) -> Iterator[Item]:
    """The items, each made on another thread while the one before is used. None of them may be None.

    The first is made on this thread, and only this thread reports, since reporting may need its database.
    """
    own, latest = threading.current_thread(), deque[tuple[str, float]](maxlen=1)

    def relay(stage: str, done: float) -> None:
        if threading.current_thread() is own:
            progress(stage, done)
        else:
            latest.append((stage, done))

    items = produce(relay)
    item = next(items, None)
    with ThreadPoolExecutor(1) as pool:
        while item is not None:
            coming = pool.submit(next, items, None)
            yield item
            item = coming.result()
            if latest:
                progress(*latest.pop())
