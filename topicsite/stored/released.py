"""Rows of the first release are translated alike in a migration and in a bundle of format 1."""

import re
from collections.abc import Callable
from typing import Any

from django.db import migrations


def translating(label: str, translate: Callable[[dict[str, Any]], dict[str, Any]]) -> migrations.RunPython:
    def rewrite(apps: Any, _schema_editor: Any) -> None:
        model = apps.get_model(label)
        for row in list(model._base_manager.values(*(each.name for each in model._meta.fields))):
            if changes := {name: value for name, value in translate(row).items() if value != row[name]}:
                model._base_manager.filter(pk=row["id"]).update(**changes)

    return migrations.RunPython(rewrite)


def run_and_rest(name: str) -> tuple[int | None, str]:
    """That release kept a run's key only as the opening words of a name."""
    found = re.fullmatch(r"Run (\d{1,18})[,:] (.+)", name, re.DOTALL)
    return (int(found[1]), found[2]) if found else (None, name)


def origin_with_run_key(row: dict[str, Any]) -> dict[str, Any]:
    return row | dict(zip(("run_key", "origin"), run_and_rest(row["origin"]), strict=True))


def systems_with_run_keys(row: dict[str, Any]) -> dict[str, Any]:
    systems = [(*run_and_rest(name), how) for name, how in row["systems"]]
    keys = {str(place): key for place, (key, *_) in enumerate(systems) if key}
    return row | {"systems": [rest for _, *rest in systems], "run_keys": keys}


MARKED = {
    "gold": "gold_sets", "round": "rounds", "study": "studies", "run": "runs", "experiment": "experiments",
    "story": "stories", "classifier": "classifiers", "model_labels": "model_labels",
}  # fmt: skip


def mark_with_one_column(row: dict[str, Any]) -> dict[str, Any]:
    about = {table: row[column] for column, table in MARKED.items() if row.get(column)}
    return {name: value for name, value in row.items() if name not in MARKED} | {"about": about}
