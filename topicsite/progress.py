"""How long work reports on itself, to a job's page or to a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[str, float], None]
"""Takes the stage in plain words and the share of the whole work that is done, from 0 to 1."""


def silent(stage: str, done: float) -> None:
    """Report to nobody."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """Progress for one step that spans `start` to `end` of the whole."""
    return lambda stage, done: progress(stage, start + (end - start) * done)


@contextmanager
def on_terminal() -> Iterator[Progress]:
    """Show a bar on standard error, or a line a stage where that is not a terminal."""
    from tqdm import tqdm

    current = ""
    with tqdm(total=1.0, leave=False, disable=None, bar_format="{desc} {percentage:3.0f}% |{bar}|") as bar:

        def report(stage: str, done: float) -> None:
            nonlocal current
            if not bar.disable:
                bar.set_description_str(stage, refresh=stage != current)
                bar.update(min(done, 1.0) - bar.n)
            elif stage != current:
                print(f"{stage}…", file=sys.stderr)
            current = stage

        yield report
