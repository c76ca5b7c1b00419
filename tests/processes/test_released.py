"""What a released version stored, opened by today's code.

That version filled a synthetic site with one of everything. Its data folder, its backup and the downloads
that it gave lie beside the bundle of the same format, and must never be made again. No password or link in
them works.
"""

import json
import os
import re
import zipfile
from pathlib import Path

import pytest

from tests.live_site import PASSWORD, LiveSite, Visitor
from tests.processes.lab import run_command
from tests.whole_project import crawl

RELEASED = Path(__file__).parents[1] / "analysis" / "bundle"
NO_WORKERS = ("--run-workers", "0", "--import-workers", "0")


def from_backup(tmp_path, backup=RELEASED / "format-1-backup.zip"):
    site = LiveSite(tmp_path / "restored", *NO_WORKERS)
    code, printed = run_command(site, "restore", backup)
    assert code == 0, printed
    return site


def from_data_folder(tmp_path):
    """A data folder holds SQLite, so it reaches PostgreSQL by an upgrade, a backup and a restore."""
    with zipfile.ZipFile(RELEASED / "format-1-folder.zip") as archive:
        archive.extractall(tmp_path / "home")
    site = LiveSite(tmp_path / "home", *NO_WORKERS, sqlite=True)
    if not os.environ.get("TEST_DATABASE_URL"):
        return site
    with site:
        code, printed = run_command(site, "backup", tmp_path / "moved.zip")
        assert code == 0, printed
    return from_backup(tmp_path, tmp_path / "moved.zip")


def owner_of(site):
    link = re.search(r"/reset/\S+", run_command(site, "reset-password", "owner")[1])[0]
    owner = Visitor(site)
    owner.post(owner.get(link).url, {"new_password1": PASSWORD, "new_password2": PASSWORD})
    return owner.stranger().sign_in("owner")


@pytest.mark.parametrize("opened", [from_data_folder, from_backup])
def test_a_released_site_opens_whole(opened, tmp_path):
    with zipfile.ZipFile(RELEASED / "format-1-downloads.zip") as archive:
        downloads = json.loads(archive.read("downloads.json"))
    with opened(tmp_path) as site:
        owner = owner_of(site)
        for path, then in downloads.items():
            now = map(json.loads, owner.get(path).text.splitlines())
            kept = [{column: row[column] for column in then[0]} for row in now]
            assert sorted(kept, key=str) == sorted(then, key=str), path
        assert "Corrected share" in owner.get("/datasets/3/classifiers/labels/2/").text
        assert "1 of its posts was erased" in owner.get("/datasets/2/gold/1/").text
        assert 'href="/datasets/2/runs/7/"' in owner.get("/projects/2/jobs/").text
        assert "Binned round" in owner.get("/bin/").text
        pages = crawl(owner, ["/projects/2/", "/"], lambda url: "format=" not in url)
        assert len(pages) > 80
        assert [url for url, response in pages.values() if response.status_code >= 500] == []
    assert "Traceback" not in site.log, site.log
