"""Child processes that never outlive their parent."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from importlib import import_module
from multiprocessing.process import BaseProcess
from typing import Any

from tqdm import tqdm

from topicsite.startup import loading, start_django

# A fork after numerical work can hang, so every child starts afresh.
CONTEXT = multiprocessing.get_context("spawn")


def spawn(module: str, *args: Any) -> BaseProcess:
    """Run `main(*args)` of a module, which is imported only once Django is up in the child."""
    process = CONTEXT.Process(target=_start, args=(module, *args))
    process.start()
    return process


def _start(module: str, *args: Any) -> None:
    # Ctrl-C is the parent's to handle: it stops its children in order.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "setsid"):
        os.setsid()
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    # Its own lock is a named semaphore, which a child leaks, since children are stopped by killing them.
    tqdm.set_lock(threading.RLock())
    start_django()
    with loading():
        main: Callable[..., None] = import_module(module).main
    main(*args)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
