from collections.abc import Callable
from typing import Any

from topicsite.memory import Function, kept


def cached_by_files(most: int) -> Callable[[Function], Function]:
    """`kept` for a function of rows with a `file` or a `posts_file`, which also goes by those files.

    A row's key is not enough: an erasure gives it another file, and a key can come back after a deletion.
    """
    return kept(most, _files_of)


def _files_of(*given: Any) -> tuple[str, ...]:
    return tuple(getattr(each, name, "") for each in given for name in ("file", "posts_file"))
