import os
import subprocess
import sys

import pytest
from django.core.management import call_command


def python(*words, home, **environment):
    environment = {**os.environ, "TOPICSITE_HOME": str(home), "DATABASE_URL": "", **environment}
    environment["DJANGO_SETTINGS_MODULE"] = "topicsite.settings"
    return subprocess.run([sys.executable, *words], env=environment, capture_output=True, text=True)


def test_help_imports_neither_django_nor_the_numerical_stack(tmp_path):
    result = python("-X", "importtime", "-m", "topicsite", "--help", home=tmp_path)
    assert "derive" in result.stdout
    assert not any(f" {name}\n" in result.stderr for name in ("django", "numpy", "polars"))


def test_each_install_gets_a_private_key_of_its_own_and_keeps_it(tmp_path):
    script = "from topicsite.settings import *; print(SECRET_KEY, DEBUG)"
    first, again, other = (python("-c", script, home=tmp_path / name).stdout for name in "aab")
    assert first == again != other
    assert first.endswith(" False\n")
    assert (tmp_path / "a" / "secret-key").stat().st_mode & 0o077 == 0


def test_a_data_folder_that_was_open_to_all_is_closed(tmp_path):
    (tmp_path / "topicsite.sqlite3").touch()
    (tmp_path / "files").mkdir()
    paths = [tmp_path, *tmp_path.iterdir()]
    for path in paths:
        path.chmod(0o755)
    python("-c", "import topicsite.settings", home=tmp_path)
    assert [path.stat().st_mode & 0o777 for path in paths] == [0o700] * 3


@pytest.mark.parametrize(
    ("name", "value"), [("TOPICSITE_DEBUG", "ture"), ("TOPICSITE_PUBLIC_URL", "example.org")]
)
def test_a_bad_setting_is_named(tmp_path, name, value):
    result = python("-m", "topicsite", "serve", "--port", "0", home=tmp_path, **{name: value})
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert name in result.stderr


def test_the_deployment_check_is_clean_behind_tls(tmp_path):
    words = ("-m", "django", "check", "--deploy", "--fail-level", "WARNING")
    result = python(*words, home=tmp_path, TOPICSITE_PUBLIC_URL="https://topics.example.org")
    assert result.returncode == 0, result.stderr


def test_the_migrations_match_the_models(db, capsys):
    call_command("makemigrations", "--check", "--dry-run")
    assert "No changes" in capsys.readouterr().out
