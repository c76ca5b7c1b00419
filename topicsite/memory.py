"""What a process keeps between requests. All of it shares one budget of bytes."""

import sys
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import wraps
from itertools import islice
from typing import Any, TypeVar, cast

import polars as pl
from cachetools import cached
from django.db import connection

Function = TypeVar("Function", bound=Callable[..., Any])

BYTES_KEPT = 380_000_000
# However large, a version's posts must fit beside what is worked out from them.
LARGEST_SHARE = 0.7
# What people are using may overdraw the budget, or two large datasets would keep pushing each other out.
IN_USE_SECONDS, MOST_OVERDRAWN = 10, 3
_DEPTH, _ITEMS_WEIGHED = 5, 20


def kept(most: int, also_by: Callable[..., Hashable] = lambda *given: ()) -> Callable[[Function], Function]:
    """As `lru_cache`, within the budget. Results also go by what `also_by` makes of the arguments.

    Of several threads that ask at once, one does the work and the others wait for it.
    """

    def decorate(function: Function) -> Function:
        def key(*args: Any, **kwargs: Any) -> _Key:
            return _Key((function, also_by(*args, *kwargs.values()), args, *kwargs.items()))

        shelf: Any = _Shelf(most)
        in_turn = cached(shelf, key, condition=_guard)(function)
        at_once = cached(shelf, key, lock=_guard)(function)

        @wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            # The other thread may be waiting for a lock that this one's transaction holds.
            return (at_once if connection.in_atomic_block else in_turn)(*args, **kwargs)

        return cast(Function, call)

    return decorate


def forget_the_largest() -> None:
    """For a long job that has read what it needs from them."""
    with _guard:
        for entry in [each for each in _Shelf.used_at if each.size >= int(LARGEST_SHARE * BYTES_KEPT)]:
            entry.shelf.drop(entry)


def weight(value: Any, seen: set[int], depth: int = _DEPTH) -> float:
    """About how many bytes it holds. A long collection is judged by its first items."""
    if id(value) in seen:
        return 0
    seen.add(id(value))
    if isinstance(value, pl.DataFrame | pl.Series):
        kinds = value.dtypes if isinstance(value, pl.DataFrame) else [value.dtype]
        # Polars leaves out the 16 bytes by which it finds each string.
        return value.estimated_size() + 16 * len(value) * kinds.count(pl.String())
    if isinstance(size := getattr(value, "nbytes", None), int):
        return size
    parts = value.values() if isinstance(value, Mapping) else value
    if not isinstance(value, Mapping | list | tuple | set | frozenset):
        parts = getattr(value, "__dict__", {}).values()
    first = []
    with suppress(RuntimeError):  # another thread is adding to it
        first = list(islice(parts, _ITEMS_WEIGHED if depth else 0))
    inner = sum(weight(each, seen, depth - 1) for each in first)
    return sys.getsizeof(value) + inner * len(parts) / max(len(first), 1)


class _Key:
    """Hashed beforehand, since that can take a query, and no other thread should wait for one."""

    def __init__(self, parts: Hashable) -> None:
        self.parts, self._hash = parts, hash(parts)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Key) and self.parts == other.parts


@dataclass(eq=False)
class _Entry:
    shelf: "_Shelf"
    key: _Key
    value: Any
    size: int


class _Shelf:
    """One function's results. Both orders have the least recently used first."""

    used_at: OrderedDict[_Entry, float] = OrderedDict()
    total = 0

    def __init__(self, most: int) -> None:
        self.most, self.entries = most, OrderedDict[_Key, _Entry]()

    def __getitem__(self, key: _Key) -> Any:
        entry = self.entries[key]
        self.entries.move_to_end(entry.key)
        self.used_at[entry] = time.monotonic()
        self.used_at.move_to_end(entry)
        return entry.value

    def __setitem__(self, key: _Key, value: Any) -> None:
        self.setdefault(key, value)

    def setdefault(self, key: _Key, value: Any) -> Any:
        if key in self.entries:
            return self[key]
        size = int(min(weight(value, set()), LARGEST_SHARE * BYTES_KEPT))
        self.entries[key] = entry = _Entry(self, key, value, size)
        self.used_at[entry] = now = time.monotonic()
        _Shelf.total += size
        if len(self.entries) > self.most:
            self.drop(next(iter(self.entries.values())))
        while _Shelf.total > BYTES_KEPT:
            oldest, used_at = next(iter(self.used_at.items()))
            if now - used_at < IN_USE_SECONDS and _Shelf.total <= MOST_OVERDRAWN * BYTES_KEPT:
                break
            self.drop(oldest)
        return value

    def drop(self, entry: _Entry) -> None:
        del entry.shelf.entries[entry.key], self.used_at[entry]
        _Shelf.total -= entry.size


_guard = threading.Condition()
