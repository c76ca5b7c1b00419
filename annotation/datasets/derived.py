"""For a job that has replaced a dataset's files: what the next pages would otherwise have to wait for."""

from annotation.datasets import columns
from annotation.datasets.clustering import thread_groups
from annotation.datasets.models import Dataset
from annotation.datasets.preparing import start_early


def make_ready(dataset: Dataset) -> None:
    for version in dataset.versions.all():
        columns.complete(version)
    start_early(dataset.current, thread_groups)
