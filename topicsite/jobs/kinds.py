"""The kinds of job. An app lists its own in its AppConfig's `job_kinds`, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

from django.apps import apps
from django.utils.module_loading import import_string

IMPORTS, RUNS = QUEUES = ("imports", "runs")


@dataclass(frozen=True)
class JobKind:
    """`module` has `perform(work)` and, to remove more than its owner's folder, `clean_up(job)`."""

    module: str
    queue: str

    def load(self) -> ModuleType:
        return import_module(self.module)


def hooks(kind: str) -> list[Callable[[], object]]:
    """What AppConfigs list as `chores`, to do now and then, or as `job_checks`, to pass before each job."""
    return [import_string(name) for app in apps.get_app_configs() for name in getattr(app, kind, ())]


def job_kinds() -> dict[str, JobKind]:
    return {
        name: kind for app in apps.get_app_configs() for name, kind in getattr(app, "job_kinds", {}).items()
    }
