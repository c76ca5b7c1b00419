"""Files of posts to finished posts."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from annotation.formats.collection import Collection
from annotation.formats.files import Paths, as_paths, open_files
from annotation.formats.options import ReadOptions
from annotation.formats.record import Post
from annotation.formats.report import Report
from topicsite.errors import InputError
from topicsite.progress import Progress, part, silent


class NoPostsError(InputError):
    pass


def read_posts(
    paths: Paths,
    options: ReadOptions | None = None,
    report: Report | None = None,
    progress: Progress = silent,
    *,
    context: bool = False,
) -> Iterator[Post]:
    """Every post of these files once, in file order, with its entities and language.

    Any `InputError` comes before the first post. With `context`, embedded originals follow the posts.
    """
    given = as_paths(paths)
    report = report or Report()
    size = sum(path.stat().st_size for path in given)
    with closing(Collection(report)) as collection, _rare_garbage_collection():
        collection.gather(open_files(given, options or ReadOptions(), report), size, part(progress, 0, 0.3))
        before = report.posts
        yield from collection.posts(part(progress, 0.3, 1))
        if report.posts == before:
            raise NoPostsError(no_posts_message(given, report))
        if context:
            yield from collection.context_posts()


def no_posts_message(paths: Iterable[Path], report: Report) -> str:
    names = ", ".join(path.name for path in paths)
    first = [f"{row.file}, line {row.line}: {row.cause}" for row in report.rejected[:1]]
    return " ".join([f"No posts were found in {names}.", *first, *report.notes])


@contextmanager
def _rare_garbage_collection() -> Iterator[None]:
    """Posts hold no cycles, yet at Python's usual pace the search for some takes a third of the time."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
