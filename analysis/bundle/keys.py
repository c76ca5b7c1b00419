"""The site's key for each of a table's ids in a bundle."""

from array import array
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

UNKNOWN = 0


class Keys(Mapping[int, int]):
    """Ids that rise, as written ones do, are held in arrays, which take an eighth of a dict's room."""

    def __init__(self) -> None:
        self._ids, self._keys = array("q"), array("q")
        self._others: dict[int, int] = {}

    def add(self, ids: Sequence[Any], keys: Sequence[int]) -> int | None:
        """Gives the place of the first id that is no number or is taken, if there is one."""
        with suppress(TypeError, OverflowError):
            given = array("q", ids)
            joined = np.array(self._ids[-1:] + given)
            if not self._others and (joined[1:] > joined[:-1]).all():
                self._ids.extend(given)
                self._keys.extend(keys)
                return None
        for place, (old, key) in enumerate(zip(ids, keys, strict=True)):
            if not isinstance(old, int) or old in self:
                return place
            self._others[old] = key
        return None

    def of(self, ids: NDArray[Any]) -> NDArray[np.int64]:
        """Each one's key, or `UNKNOWN`."""
        found = np.full(len(ids), UNKNOWN, np.int64)
        if self._ids:
            known, keys = np.frombuffer(self._ids, np.int64), np.frombuffer(self._keys, np.int64)
            places = known.searchsorted(ids).clip(max=len(known) - 1)
            np.copyto(found, keys[places], where=known[places] == ids)
        rest = found == UNKNOWN
        found[rest] = [self._others.get(old, UNKNOWN) for old in ids[rest].tolist()]
        return found

    def __getitem__(self, old: int) -> int:
        if isinstance(old, int):
            place = bisect_left(self._ids, old)
            if place < len(self._ids) and self._ids[place] == old:
                return self._keys[place]
        return self._others[old]

    def __iter__(self) -> Iterator[int]:
        return chain(self._ids, self._others)

    def __len__(self) -> int:
        return len(self._ids) + len(self._others)
