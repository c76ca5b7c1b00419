"""What the start of an upload would do to the dataset that it is to be added to."""

from contextlib import closing
from copy import copy
from dataclasses import dataclass

from annotation.datasets.adding import Addition, Counts
from annotation.datasets.models import Dataset
from annotation.datasets.screening import Screen
from annotation.formats import Preview, Report

MOST_POSTS = 4000


@dataclass
class Forecast:
    counts: Counts
    posts: int
    is_partial: bool


def forecast(dataset: Dataset, found: Preview, kept_columns: list[str]) -> Forecast:
    screen, posts = Screen(dataset), found.all_read[:MOST_POSTS]
    screen.kept_columns = kept_columns
    with closing(Addition(dataset.current, Report())) as addition:
        addition.gather(screen.passed(map(copy, posts)))
        addition.settle(screen.stored_ids(found.deleted_ids))
        for _ in addition.arrivals():
            pass
    return Forecast(addition.counts, len(posts), found.is_partial or len(posts) < len(found.all_read))
