"""Where a dataset stands on the way from posts to a result."""

from dataclasses import dataclass

from django.urls import reverse

from annotation.datasets.models import Dataset


@dataclass
class Step:
    name: str
    url: str
    standing: str
    action: str = ""
    """What to do next, while the step is not done."""


def chain(dataset: Dataset) -> list[Step]:
    def url(name: str) -> str:
        return reverse(name, args=[dataset.pk])

    return [Step("Upload", url("dataset"), f"{dataset.current.post_count:,} posts")]
