"""The kinds of job. An app lists its own in its AppConfig's `job_kinds`, by name."""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

from django.apps import apps

IMPORTS, RUNS = QUEUES = ("imports", "runs")


@dataclass(frozen=True)
class JobKind:
    """`module` has `perform(work)` and, if an attempt can leave anything behind, `clean_up(job)`."""

    module: str
    queue: str

    def load(self) -> ModuleType:
        return import_module(self.module)


def job_kinds() -> dict[str, JobKind]:
    return {
        name: kind for app in apps.get_app_configs() for name, kind in getattr(app, "job_kinds", {}).items()
    }
