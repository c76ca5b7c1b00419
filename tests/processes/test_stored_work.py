"""The commands that guard a site's database and files, on the site that the first release left."""

import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.live_site import LiveSite, wait_until
from tests.processes.lab import run_command

RELEASED = Path(__file__).parents[1] / "analysis" / "bundle"
BACKUP = RELEASED / "format-1-backup.zip"
NO_WORKERS = ("--run-workers", "0", "--import-workers", "0")
SERVE = ("serve", "--port", "0", *NO_WORKERS)


def released(home):
    with zipfile.ZipFile(RELEASED / "format-1-folder.zip") as archive:
        archive.extractall(home)
    return LiveSite(home, *NO_WORKERS, sqlite=True)


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    with released(tmp_path_factory.mktemp("upgraded")) as site:
        assert run_command(site, "backup", "site.zip")[0] == 0
    return site.home


@pytest.fixture
def old(upgraded, tmp_path):
    """A stopped SQLite site, with its backup in `site.zip`."""
    return LiveSite(shutil.copytree(upgraded, tmp_path / "home"), *NO_WORKERS, sqlite=True)


@pytest.fixture
def new(old):
    """The same data folder, with an empty database of the kind under test."""
    site = LiveSite(old.home, *NO_WORKERS)
    if not site.database:
        site.environment["DATABASE_URL"] = f"sqlite:///{old.home.parent}/other.sqlite3"
    yield site
    if site.database:
        site._on_server(f"DROP DATABASE IF EXISTS {site.database} WITH (FORCE)")


def stored(site):
    return {path: path.read_bytes() for path in (site.home / "files").rglob("*") if path.is_file()}


def refusal(site, *words):
    before = stored(site)
    code, printed = run_command(site, *words)
    assert (code, "Traceback" in printed) == (1, False), printed
    assert stored(site) == before
    return printed


def change(site, statement):
    with closing(sqlite3.connect(site.home / "topicsite.sqlite3")) as database:
        database.executescript(statement)


def zero(path, at, count=512):
    with path.open("r+b") as file:
        file.seek(at)
        file.write(bytes(count))


def test_a_move_deletes_the_old_database_and_no_copy_of_it_gets_the_files(old, new, upgraded):
    sqlite = old.home / "topicsite.sqlite3"
    assert "belong to the SQLite database" in refusal(new, *SERVE)
    change(old, "UPDATE runs_topic SET name = 'Named since'")
    assert "would lose work" in refusal(new, "restore", "site.zip")

    shutil.copy(upgraded / sqlite.name, sqlite)
    code, printed = run_command(new, "restore", "site.zip")
    assert (code, sqlite.exists()) == (0, False), printed

    shutil.copy(upgraded / sqlite.name, sqlite)
    for words in (SERVE, ["worker"], ["backup", "stale.zip"]):
        assert "They belong to" in refusal(old, *words)
    with new:
        assert f"The old SQLite database {sqlite}" in new.log
        printed = refusal(new, "doctor", "--wait", "0")
    assert "ok      Files" in printed
    assert "FAILED  Old copies" in printed


@pytest.mark.parametrize("later", ["datasets/99/versions/1", "datasets/3/versions/9", "datasets/3/runs/99"])
def test_unmarked_files_are_not_given_to_a_database_that_lacks_their_later_work(tmp_path, later):
    site = released(tmp_path)
    ((version,),) = site.query("SELECT version + 1 FROM datasets_dataset WHERE id = 3")
    folder = "projects/2/" + later.replace("versions/9", f"versions/{version}")
    (tmp_path / "files" / folder).mkdir(parents=True)
    (tmp_path / "files" / folder / "table.arrow").touch()
    assert "a later or another database made" in refusal(site, *SERVE)
    assert not (tmp_path / "backups").exists()


def test_files_that_do_not_fit_are_adopted_only_on_request_and_their_keys_are_left_alone(tmp_path):
    site = released(tmp_path)
    ((name,),) = site.query("SELECT file FROM gold_goldset LIMIT 1")
    lost = tmp_path / "files" / name
    elsewhere = tmp_path / "files" / "projects" / "2" / "datasets" / "99"
    lost.rename(tmp_path / "aside")
    assert f"{name} is missing" in refusal(site, *SERVE)
    elsewhere.mkdir()
    (tmp_path / "aside").rename(elsewhere / "table.arrow")
    LiveSite(tmp_path, "--adopt-files", *NO_WORKERS, sqlite=True).start().stop()
    with site:
        assert site.query("SELECT seq FROM sqlite_sequence WHERE name = 'datasets_dataset'") == [(99,)]


def test_a_database_is_refused_an_empty_folder_and_a_restore_another_sites_files(old, new, tmp_path):
    astray = LiveSite(old.home, sqlite=True, TOPICSITE_FILES=str(tmp_path / "empty"))
    assert "lack its mark" in refusal(astray, "worker")
    (old.home / "files" / "projects" / "2" / "newer").touch()
    assert "such as projects/2/newer" in refusal(new, "restore", BACKUP)


def test_a_damaged_backup_is_found_out_before_anything_is_touched(old, new):
    path = old.home / "site.zip"
    with zipfile.ZipFile(path) as archive:
        last = max(
            (each for each in archive.infolist() if each.compress_size > 2000),
            key=lambda each: each.header_offset,
        )
    shutil.copy(BACKUP, damaged := old.home / "damaged.zip")
    zero(damaged, damaged.stat().st_size // 2)
    zero(path, last.header_offset + 500)
    assert "damaged.zip is damaged" in refusal(new, "restore", damaged)
    assert "site.zip is damaged" in refusal(new, "restore", path)
    assert "belong to the SQLite database" in refusal(new, "worker")


def test_doctor_backup_and_restore_name_the_files_that_are_not_whole(old, tmp_path):
    ((gold,),) = old.query("SELECT file FROM gold_goldset LIMIT 1")
    ((run,),) = old.query("SELECT file FROM runs_run WHERE file != '' LIMIT 1")
    (old.home / "files" / gold).unlink()
    zero(old.home / "files" / run, 200)
    empty = LiveSite(tmp_path / "empty", sqlite=True)
    for printed in (
        refusal(old, "doctor", "--wait", "0"),
        refusal(old, "backup", "next.zip"),
        refusal(empty, "restore", old.home / "next.incomplete.zip"),
    ):
        assert f"{gold} is missing" in printed
        assert f"{run} is damaged" in printed
    assert not (old.home / "next.zip").exists()
    assert run_command(empty, "restore", "--incomplete", old.home / "next.incomplete.zip")[0] == 0


def test_a_backup_restores_into_a_site_that_was_started_and_never_used(tmp_path):
    with LiveSite(tmp_path, *NO_WORKERS) as site:
        code, printed = run_command(site, "restore", BACKUP)
        assert code == 0, printed
        assert run_command(site, "backup", "again.zip")[0] == 0
        assert any(str(BACKUP) in place for (place,) in site.query("SELECT place FROM operations_backup"))


def test_a_backup_that_is_told_to_stop_leaves_nothing(old, tmp_path):
    with (old.home / "files" / "projects" / "large").open("wb") as large:
        large.truncate(20 * 1024**3)  # with no blocks behind it
    (folder := tmp_path / "out").mkdir()
    process = old.launch("backup", folder / "site.zip")
    wait_until(lambda: list(folder.rglob("*.zip")))
    process.terminate()
    assert process.wait(60) != 0
    assert list(folder.iterdir()) == []


def test_a_bucket_knows_its_database_and_is_backed_up_whole(tmp_path, bucket):
    site, other = (LiveSite(tmp_path / name, sqlite=True, **bucket) for name in ("site", "other"))
    for words in (("restore", BACKUP), ("backup", "again.zip")):
        code, printed = run_command(site, *words)
        assert code == 0, printed
    assert f"belong to the SQLite database {site.home}" in refusal(other, *SERVE)
