import pytest
from django.apps import apps
from django.db import models

from analysis.bundle.format import TABLES
from analysis.engine.registry import METHODS
from analysis.privacy.holds import Arrays, Frame, Holds, ShapeError, leaves, walk
from analysis.privacy.inventory import INVENTORY, SITE_WIDE
from analysis.privacy.results import STEPS
from analysis.runs.models import Run

OURS = [model for model in apps.get_models() if not model.__module__.startswith("django.")]
STATED = [
    (model._meta.get_field(name), shape)
    for model, entry in INVENTORY.items()
    for name, shape in entry.shapes.items()
]


@pytest.mark.parametrize("model", OURS, ids=lambda model: model._meta.label)
def test_what_each_field_holds_is_stated(model):
    stated = {"id", *SITE_WIDE[model].split()} if model in SITE_WIDE else set(INVENTORY[model].shapes)
    assert {field.name for field in model._meta.concrete_fields} == stated


def test_no_text_or_account_passes_for_a_plain_value():
    plain = [field for field, shape in STATED if shape is Holds.PLAIN]
    assert [field for field in plain if isinstance(field, models.CharField | models.TextField)] == []
    assert [field for field in plain if field.related_model in SITE_WIDE] == []


def test_every_setting_of_every_method_is_stated():
    for method in METHODS.values():
        assert walk(method.defaults, INVENTORY[Run].shapes["settings"], lambda holds, leaf: leaf)


def test_erasure_has_a_step_for_each_model_with_results_in_files():
    assert {field.model for field, shape in STATED if isinstance(shape, Frame | Arrays)} <= STEPS.keys()


def test_every_file_is_named_so_that_an_erasure_keeps_it():
    names = {field.name for field, shape in STATED if isinstance(shape, Frame | Arrays)}
    assert [name for name in names if name != "file" and not name.endswith("_file")] == []


def test_a_bundle_leaves_out_only_the_sites_own_affairs():
    left_out = {model.__name__ for model in INVENTORY.keys() - {table.model for table in TABLES}}
    assert left_out == {
        "Invitation",
        "Job",
        "Upload",
        "HashKey",
        "Tombstone",
        "CachedArray",
        "Erasure",
        "Bundle",
    }


def test_only_posts_and_model_labels_have_parts_of_posts():
    """Erasure and bundles treat these two by hand, so a third would need code."""
    holders = {field.model.__name__ for field, shape in STATED if Holds.POST in leaves(shape)}
    framed = {
        field.model.__name__ for field, shape in STATED if Holds.POST in getattr(shape, "holds", {}).values()
    }
    assert (holders, framed) == ({"Post"}, {"ModelLabels"})


@pytest.mark.parametrize("value", [{"new": "a post"}, {"new": [["a post", 1]]}, {"new": {"a post": 1}}])
def test_text_in_a_part_of_json_that_is_not_stated_is_refused(value):
    for shape in ({"old": Holds.PROSE}, {...: Holds.PLAIN}):
        with pytest.raises(ShapeError):
            walk(value, shape, lambda holds, leaf: leaf)
