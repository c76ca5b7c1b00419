"""What a dataset's pages ask before they show labels or topics. The app that has coders answers."""

from importlib import import_module
from typing import Protocol, cast

from django.conf import settings
from django.db.models import Model
from django.utils.functional import SimpleLazyObject

from annotation.datasets.models import Dataset
from topicsite.projects.models import Project, User


class Blinding(Protocol):
    def blinding_round(self, user: User, dataset: Dataset) -> Model | None: ...
    def labels_in_project(self, user: User, project: Project) -> bool: ...
    def record_look(self, user: User, dataset: Dataset, at_answers: bool = False) -> None: ...


blinding = cast(Blinding, SimpleLazyObject(lambda: import_module(settings.BLINDING)))
