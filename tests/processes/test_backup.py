import json
import sqlite3
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from tests.live_labelling import LiveDesk, start_round
from tests.live_site import LiveSite, Visitor
from tests.processes.lab import QUICK, Lab, run_command


def tables(path):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist() if "backup" not in name}
    # Each site has a mark of its own.
    members["manifest.json"] = json.loads(members["manifest.json"]) | {"mark": "", "database": ""}
    return {
        name: [json.loads(row) for row in content.splitlines()] if name.startswith("tables/") else content
        for name, content in members.items()
    }


def test_a_live_sqlite_site_moves_whole_to_the_database_under_test(tmp_path):
    first, second, third = (tmp_path / f"{name}.zip" for name in ("first", "second", "third"))
    with LiveSite(tmp_path / "old", "--run-workers", "1", sqlite=True).migrated() as old:
        lab = Lab(old)
        run = lab.launch(QUICK)
        lab.owner.finished(run)
        assignments = lab.owner.get(run + "posts/?format=jsonl").text
        round_ = start_round(lab.owner, lab.dataset, size=150, coders_a_post=1)
        desk = LiveDesk(lab.owner, round_)
        with ThreadPoolExecutor() as pool:
            backing_up = pool.submit(lab.command, "backup", first)
            for card in desk.exchange(count=150)["cards"]:
                desk.exchange([desk.save(card, card["slot"])])
        assert backing_up.result()[0] == 0
        in_between = tables(first)
        history = in_between["tables/labelling.label.jsonl"]
        assert sum("labelled" in row for row in in_between["tables/labelling.slot.jsonl"]) == len(history)
        labels = lab.owner.get(round_ + "export/?format=jsonl").text
        assert lab.command("backup", second)[0] == 0
        assert "has accounts already" in lab.command("restore", second)[1]

    new = LiveSite(tmp_path / "new", "--run-workers", "0")
    assert run_command(new, "restore", second)[0] == 0
    assert run_command(new, "backup", third)[0] == 0
    assert tables(third) == tables(second)
    with new:
        owner = Visitor(new).sign_in("owner")
        assert owner.get(run.replace(old.url, "") + "posts/?format=jsonl").text == assignments
        assert owner.get(round_.replace(old.url, "") + "export/?format=jsonl").text == labels
        assert owner.import_posts(owner.new_project(), b"text\nhello there\n") != lab.dataset


def test_a_file_that_is_no_backup_is_named(tmp_path):
    (tmp_path / "notes.zip").write_text("hello")
    code, printed = run_command(LiveSite(tmp_path, sqlite=True), "restore", "notes.zip")
    assert (code, "notes.zip is damaged" in printed) == (1, True)


def test_serve_copies_an_sqlite_site_before_it_migrates_it(tmp_path):
    site = LiveSite(tmp_path, "--run-workers", "0", "--import-workers", "0", sqlite=True)
    with site:
        Visitor(site).join(site.first_link, "owner")
    assert not (tmp_path / "backups").exists()
    with closing(sqlite3.connect(tmp_path / "topicsite.sqlite3")) as database:
        database.executescript(
            "DROP TABLE operations_backup; DROP TABLE operations_site; "
            "DELETE FROM django_migrations WHERE app = 'operations';"
        )
    (tmp_path / "files" / "database.json").unlink()
    with site:
        (copy,) = (tmp_path / "backups").iterdir()
        assert str(copy) in site.log
    with closing(sqlite3.connect(copy)) as database:
        assert database.execute("SELECT username FROM projects_user").fetchall() == [("owner",)]
        assert not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'operations_backup'").fetchall()
