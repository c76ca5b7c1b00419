"""An erasure, as the `forget` function of a stored result sees it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from topicsite import deleting, files
from topicsite.stored.registry import stored_as


@dataclass
class Forgetting:
    """A file that is replaced is left for the erasure to sweep up, once all is committed."""

    erased: Collection[int]
    cleaned: Collection[int]
    """The posts that stay, less a name or a quotation."""
    datasets: list[int]
    lost_urls: set[str]
    """Those that only erased posts have."""
    names_them: Callable[[str], Any]
    """Whether a link names something erased."""
    scrubbed: Callable[[str], str]
    marked: dict[Any, dict[int, int]] = field(default_factory=lambda: defaultdict(dict))
    """For each model, the keys of the changed results, with the number of posts that each lost."""
    deleted: int = 0

    def is_erased(self, keys: pl.Series) -> pl.Series:
        return keys.is_in(_series(self.erased).implode())

    def mark(self, result: Any, keys: Iterable[int], anyway: bool = False) -> bool:
        """Mark a result as changed, and say so, if one of its posts is erased or cleaned."""
        keys, marked = _series(keys), self.marked[type(result)]
        if is_changed := anyway or keys.is_in(_series([*self.erased, *self.cleaned]).implode()).any():
            marked[result.pk] = max(marked.get(result.pk, 0), int(self.is_erased(keys).sum()))
        return is_changed

    def left(self, result: Any, posts: pl.DataFrame) -> pl.DataFrame | None:
        """Mark a result and give its rows that stay. None if it is unchanged, or deleted for having none."""
        if not self.mark(result, posts["key"]):
            return None
        if (left := posts.filter(~self.is_erased(posts["key"]))).is_empty():
            self.delete(result)
        return None if left.is_empty() else left

    def update(self, row: Any, **values: Any) -> None:
        """A frame is stored as a new file."""
        for name, value in values.items():
            if isinstance(value, pl.DataFrame):
                values[name] = files.save_frame(stored_as(type(row)).folder_of(row), value)
        type(row)._base_manager.filter(pk=row.pk).update(**values)

    def delete(self, result: Any) -> None:
        self.marked[type(result)].pop(result.pk, None)
        self.deleted += deleting.delete(result)


def _series(keys: Iterable[int]) -> pl.Series:
    return keys if isinstance(keys, pl.Series) else pl.Series(list(keys), dtype=pl.Int64)
