"""What the apps declare that they store."""

import ast
from importlib import import_module
from pathlib import Path

import pytest
from django.apps import apps
from django.db import models

from analysis.engine.registry import METHODS
from analysis.runs.models import Run
from annotation.datasets.models import Dataset
from topicsite.jobs import lifecycle
from topicsite.jobs.models import Job
from topicsite.projects.models import User
from topicsite.stored.registry import is_file_column, registry, stored_as, tables
from topicsite.stored.shapes import PLAIN, POST, PROSE, REMADE, Arrays, Frame, ShapeError, leaves, walk

ROOT = Path(__file__).parents[1]
OURS = [model for model in apps.get_models() if not model.__module__.startswith("django.")]
STATED = [
    (each.model._meta.get_field(name), shape) for each in registry() for name, shape in each.shapes.items()
]
RESULT_FILES = [field for field, shape in STATED if isinstance(shape, Frame | Arrays)]


@pytest.mark.parametrize("model", OURS, ids=lambda model: model._meta.label)
def test_what_each_field_holds_is_stated(model):
    names = {field.name for field in model._meta.concrete_fields}
    assert names == stored_as(model).shapes.keys() >= stored_as(model).stated.keys()


def test_no_text_or_account_passes_for_a_plain_value():
    plain = [field for field, shape in STATED if shape is PLAIN]
    assert [field for field in plain if isinstance(field, models.CharField | models.TextField)] == []
    assert [field for field in plain if field.related_model is User] == []


def test_every_setting_of_every_method_is_stated():
    for method in METHODS.values():
        assert walk(method.defaults, stored_as(Run).shapes["settings"], lambda content, leaf: leaf)


def test_each_model_with_files_says_what_an_erasure_does_to_them():
    assert [field for field in RESULT_FILES if not stored_as(field.model).forget] == []
    copies = {field.model for field, shape in STATED if is_file_column(field.name) and shape is REMADE}
    assert [model.__name__ for model in copies if not stored_as(model).after_erasure] == ["Version"]


def test_every_file_is_named_so_that_an_erasure_keeps_it():
    assert [field for field in RESULT_FILES if not is_file_column(field.name)] == []


def test_a_results_own_folder_is_in_the_one_that_it_declares():
    dataset = Dataset(pk=2, project_id=1)
    for each in registry():
        if hasattr(each.model, "folder") and Dataset in each.parents:
            assert each.model(pk=3, dataset=dataset).folder == f"{dataset.folder}/{each.folder}/3"


def test_a_bundle_leaves_out_only_the_sites_own_affairs():
    assert {each.model.__name__ for each in registry() if each.to_project and not each.table} == {
        "Membership", "Invitation", "Job", "Upload", "HashKey", "Tombstone", "Sighting", "CachedArray",
        "Erasure", "Bundle", "DeletionNotice", "Consent", "Space", "Errand", "Shard",
        "Report", "Token",
    }  # fmt: skip


def test_the_manual_lists_the_tables_of_a_bundle_in_their_order():
    manual = (ROOT / "docs" / "bundle.md").read_text("utf-8").partition("in this order")[2]
    places = [manual.index(f"`{table.name}`") for _, table in tables()]
    assert places == sorted(places)


def test_only_posts_authors_and_model_labels_have_parts_of_posts():
    """Erasure and bundles treat these by hand, so another would need code."""
    holders = {field.model.__name__ for field, shape in STATED if POST in leaves(shape)}
    framed = {
        field.model.__name__ for field, shape in STATED if POST in getattr(shape, "contents", {}).values()
    }
    assert (holders, framed) == ({"Post", "EarlierCopy", "Author"}, {"ModelLabels"})


@pytest.mark.parametrize("value", [{"new": "a post"}, {"new": [["a post", 1]]}, {"new": {"a post": 1}}])
def test_text_in_a_part_of_json_that_is_not_stated_is_refused(value):
    for shape in ({"old": PROSE}, {...: PLAIN}):
        with pytest.raises(ShapeError):
            walk(value, shape, lambda content, leaf: leaf)


def test_only_the_lifecycle_sets_the_state_of_a_job():
    sources = (path for top in ("analysis", "annotation", "topicsite") for path in (ROOT / top).rglob("*.py"))
    setters = {
        path.name
        for path in sources
        if "State" in (text := path.read_text("utf-8"))
        for call in ast.walk(ast.parse(text))
        if isinstance(call, ast.Call) and getattr(call.func, "attr", "") in ("update", "_update", "create")
        if "state" in [each.arg for each in call.keywords]
    }
    assert setters == {"lifecycle.py"}


def test_an_upgrade_deletes_the_jobs_that_lost_their_owner_and_gives_stories_their_runs(dataset):
    lifecycle.submit("round", dataset.project, None, "Draw a round that is gone")
    lifecycle.submit("purge", None, None, "Empty the bin")
    import_module("analysis.overview.migrations.0002_every_job_has_an_owner").delete_ownerless(apps, None)
    assert {job.kind: job.owner for job in Job.objects.all()} == {
        "import": dataset.uploads.get(),
        "purge": None,
    }

    dataset.stories.create(origin="Run 12, topic 3", post_count=1)
    import_module("analysis.stories.migrations.0003_run_keys").Migration.operations[2].code(apps, None)
    story = dataset.stories.get()
    assert (story.run_key, story.origin, story.made_from) == (12, "topic 3", "Run 12, topic 3")
