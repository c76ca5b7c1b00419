"""The Python API as a notebook meets it: in a process of its own, with no Django settings."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import analysis
import annotation
import topicsite
from analysis.engine.registry import METHODS

ROOT = Path(__file__).parent.parent


def run_bare(code, folder, script="script.py"):
    (folder / script).write_text(code)
    kept = {name: value for name, value in os.environ.items() if not name.startswith("DJANGO")}
    environment = kept | {"PYTHONPATH": str(ROOT), "TOPICSITE_HOME": str(folder / "home")}
    ran = subprocess.run(
        [sys.executable, script], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr


def test_the_examples_of_the_manual_give_what_it_prints_and_never_load_django(tmp_path):
    page = ROOT / "docs" / "python.md"
    code = f"""
import doctest, sys
failed, tried = doctest.testfile({str(page)!r}, module_relative=False, encoding="utf-8")
assert (failed, tried) == (0, {page.read_text(encoding="utf-8").count(">>> ")})
assert not {{"django", "celery"}} & set(sys.modules)
"""
    run_bare(code, tmp_path)
    assert not (tmp_path / "home").exists()


def test_importing_the_packages_loads_no_library(tmp_path):
    code = (
        "import sys, topicsite; dir(topicsite); assert not {'numpy', 'polars', 'django'} & set(sys.modules)"
    )
    run_bare(code, tmp_path)


@pytest.mark.parametrize("package", [analysis, annotation, topicsite])
def test_every_listed_name_loads_and_no_other_does(package):
    assert [getattr(package, name).__name__ for name in dir(package)] == sorted(package.__all__)
    assert not hasattr(package, "Nothing")


def test_topicsite_gives_the_names_of_both_packages():
    assert topicsite.__all__ == sorted(analysis.__all__ + annotation.__all__)
    assert len(set(topicsite.__all__)) == len(topicsite.__all__)


@pytest.mark.parametrize("script", ["analysis.py", "annotation.py"])
def test_a_script_may_have_the_name_of_one_of_the_packages(script, tmp_path):
    code = "from topicsite import *; assert score(['a', 'b'], [0, 1])['nmi'] == 1; draw_sample(['a'], 1)"
    run_bare(code, tmp_path, script)


@pytest.mark.parametrize("order", [1, -1])
def test_a_module_of_the_users_with_such_a_name_is_named(order, tmp_path):
    (tmp_path / "analysis.py").write_text("def mine(): pass")
    imports = ["from analysis import mine", "from topicsite import InputError"][::order]
    with pytest.raises(AssertionError, match=r"ImportError: Topicsite has .*analysis\.py cannot be imported"):
        run_bare("\n".join(imports), tmp_path)


def test_every_topic_method_has_a_short_import():
    assert {method.estimator.rpartition(".")[2] for method in METHODS.values()} <= set(analysis.__all__)
