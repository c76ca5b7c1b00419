from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def cached_by_files(most: int) -> Callable[[Function], Function]:
    """`lru_cache` for a function of rows with a `file` or a `posts_file`, which also goes by those files.

    A row's key is not enough: an erasure gives it another file, and a key can come back after a deletion.
    """

    def decorate(function: Function) -> Function:
        @lru_cache(most)
        def remembered(_files: Hashable, *args: Any, **kwargs: Any) -> Any:
            return function(*args, **kwargs)

        @wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            given = (*args, *kwargs.values())
            files = tuple(getattr(each, name, "") for each in given for name in ("file", "posts_file"))
            return remembered(files, *args, **kwargs)

        return cast(Function, call)

    return decorate
