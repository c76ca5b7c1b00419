"""Bring Django up in a process that manage.py did not start."""

import atexit
import ctypes
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from topicsite.errors import InputError

_M_ARENA_MAX = -8


@contextmanager
def loading() -> Iterator[None]:
    """For imports. What they make lasts as long as the process, so Python need never search it for cycles."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        atexit.register(gc.unfreeze)  # or SQLite would never be closed, and leave its last writes in the log


def give_back_memory() -> None:
    """glibc keeps what was freed between blocks that are still in use, and large arrays cannot reuse it."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def share_one_heap() -> None:
    """glibc gives each thread its own, and what one of the web server's has freed serves no other."""
    if sys.platform == "linux" and (set_option := getattr(ctypes.CDLL(None), "mallopt", None)):
        set_option(_M_ARENA_MAX, 1)


def _have_polars_give_back_memory() -> None:
    """Its allocator does so only while it is at work. It reads this when imported, in children too."""
    chosen = os.environ.get("_RJEM_MALLOC_CONF", "")
    if sys.platform == "linux" and "background_thread" not in chosen:
        ours = "background_thread:true,dirty_decay_ms:200,muzzy_decay_ms:0"
        os.environ["_RJEM_MALLOC_CONF"] = f"{chosen},{ours}".lstrip(",")


@loading()
def start_django() -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured

    _have_polars_give_back_memory()
    os.environ["DJANGO_SETTINGS_MODULE"] = "topicsite.settings"
    try:
        django.setup()
    except ImproperlyConfigured as error:
        raise InputError(str(error)) from error
