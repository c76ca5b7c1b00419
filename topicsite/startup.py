"""Bring Django up in a process that manage.py did not start."""

import atexit
import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

from topicsite.errors import InputError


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


@loading()
def start_django() -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured

    os.environ["DJANGO_SETTINGS_MODULE"] = "topicsite.settings"
    try:
        django.setup()
    except ImproperlyConfigured as error:
        raise InputError(str(error)) from error
