"""Writers take turns on SQLite.

Its own waiters sleep and try again, so a job that begins one transaction straight after another can keep
them out for seconds. Here a writer holds a turnstile while it waits, and the last writer must pass that too.
"""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings
from filelock import BaseFileLock, FileLock

PATIENCE_SECONDS = 5


def take_turns(connection: Any, **signal: Any) -> None:
    if connection.vendor == "sqlite" and _in_turn not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _in_turn)  # the last may be one that is about to be popped


def _in_turn(execute: Callable[..., Any], sql: str, *more: Any) -> Any:
    if not sql.startswith("BEGIN"):
        return execute(sql, *more)
    with ExitStack() as turn:
        with suppress(OSError):  # it is only for fairness, and SQLite's lock still holds
            turn.enter_context(turnstile(settings.HOME).acquire(PATIENCE_SECONDS, poll_interval=0.002))
        return execute(sql, *more)


@cache
def turnstile(home: Path) -> BaseFileLock:
    return FileLock(home / "locks" / "turnstile")
