"""What the first values of a column show it to hold."""

import re
from collections.abc import Callable
from functools import cached_property

from annotation.formats.cells import MISSING, is_prose
from annotation.formats.ids import STATUS_URL, is_rounded
from annotation.formats.names import name_key, name_words
from annotation.formats.times import read_time

ROWS_SAMPLED = 1000
_VALUES_TESTED = 100
_TIMES_TESTED = 20
_NUMBER = re.compile(r"[-+]?[\d.,]+(?:[eE]\+?\d+)?")
_COUNT = re.compile(r"-?\d[\d.,\s]{0,12}[KkMm万]?")
_FLAG = re.compile(r"true|false|yes|no", re.IGNORECASE)
_ADDRESS = re.compile(r"https?://\S+")
_STRUCTURE = re.compile(r"""\{['"].*|\[[{\]].*|\[['"].*['"]\]""", re.DOTALL)
_HANDLE = re.compile(r"@?(?=.*[^\W\d])[\w.@-]{2,40}")
_DATED = re.compile(r"(?=.{6,79}$)(?:.*(?:19|20)\d\d.*|\D*\d+[-/.]\d+[-/.]\d+.*)")
_UNIX_TIME = re.compile(r"1\d{9}(?:\d{3}){0,2}(?:\.\d+)?")


class Column:
    """One column's name and first cells. Each property is worked out only if it is asked for."""

    def __init__(self, name: str, place: int, rows: list[list[str]]) -> None:
        self.name, self.place, self.rows = name, place, rows
        self.key, self.words = name_key(name), name_words(name)
        self.last_key = name_key(re.split("[./]", name)[-1])

    @cached_property
    def cells(self) -> list[str]:
        """One a row, empty where the value is missing."""
        stripped = (row[self.place].strip() for row in self.rows)
        return ["" if cell in MISSING else cell for cell in stripped]

    @cached_property
    def values(self) -> list[str]:
        return list(filter(None, self.cells))

    @cached_property
    def distinct(self) -> set[str]:
        return set(self.values)

    def share(self, test: Callable[[str], object]) -> float:
        tested = self.values[:: len(self.values) // _VALUES_TESTED + 1]
        return sum(1 for value in tested if test(value)) / max(len(tested), 1)

    def mostly(self, pattern: re.Pattern[str]) -> bool:
        return self.share(pattern.fullmatch) > 0.5

    @property
    def is_numbers(self) -> bool:
        return self.mostly(_NUMBER)

    @property
    def is_counts(self) -> bool:
        return self.share(_COUNT.fullmatch) > 0.9

    @property
    def is_addresses(self) -> bool:
        return self.mostly(_ADDRESS)

    @property
    def is_tweet_addresses(self) -> bool:
        return self.mostly(STATUS_URL)

    @property
    def is_long_numbers(self) -> bool:
        return self.share(lambda value: value.isdigit() and len(value) >= 15) == 1

    @property
    def is_handles(self) -> bool:
        return self.share(_HANDLE.fullmatch) > 0.9

    @property
    def is_structures(self) -> bool:
        return self.mostly(_STRUCTURE)

    @property
    def is_flags(self) -> bool:
        return self.mostly(_FLAG)

    @cached_property
    def is_words(self) -> bool:
        return bool(self.values) and not (
            self.is_numbers or self.is_flags or self.is_addresses or self.is_structures or self.is_times
        )

    @cached_property
    def is_prose(self) -> bool:
        return self.share(is_prose) > 1 / 3 and self.is_words

    @cached_property
    def is_times(self) -> bool:
        """Written dates or Unix times. A spreadsheet's serial numbers could be any other measure."""
        is_shaped = self.mostly(_UNIX_TIME) or (self.mostly(_DATED) and not self.is_numbers)
        tested = self.values[:_TIMES_TESTED]
        return is_shaped and 2 * sum(1 for value in tested if read_time(value)) > len(tested)

    @property
    def has_a_time(self) -> bool:
        return any(map(read_time, self.values[:50]))

    @property
    def repeats(self) -> bool:
        return len(self.distinct) < len(self.values)

    @property
    def volume(self) -> int:
        return sum(map(len, self.distinct))

    def clashes(self, text: "Column | None") -> int:
        """How many posts would be lost with this as the id. A cut copy starts as the whole one does."""
        if not self.repeats:
            return 0
        starts = (cell[:30] for cell in text.cells) if text else map(str, range(len(self.cells)))
        pairs = {pair for pair in zip(self.cells, starts, strict=True) if pair[0] and not is_rounded(pair[0])}
        return len(pairs) - len({value for value, _ in pairs})

    def points_at(self, ids: "Column | None") -> float:
        """The share of its values that are the id of another row."""
        if ids is None or not self.values:
            return 0
        pairs = zip(self.cells, ids.cells, strict=True)
        return sum(cell != own and cell in ids.distinct for cell, own in pairs) / len(self.values)
