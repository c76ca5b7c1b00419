"""After a fault, nothing acknowledged is lost, no job is stuck and nothing partial shows."""

import json
import re
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import requests
from celery import Celery

from tests.live_labelling import LiveDesk, start_round
from tests.live_site import LiveSite, wait_until
from tests.processes.lab import ENDLESS, MANY_POSTS, POSTS, QUICK, Lab
from topicsite.disk import RESERVE_BYTES
from topicsite.jobs.lifecycle import TASK


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with LiveSite(tmp_path_factory.mktemp("lab"), "--run-workers", "1").migrated() as site:
        yield Lab(site)


def test_a_message_delivered_three_times_runs_its_job_once(lab):
    ((earlier,),) = lab.site.query("SELECT max(id) FROM jobs_job")
    with Celery(broker=f"sqla+sqlite:///{lab.site.home}/broker.sqlite3", set_as_current=False) as sender:
        page = lab.launch(QUICK)
        for _ in range(2):
            sender.send_task(TASK, ["runs"], queue="runs", ignore_result=True)
    lab.owner.finished(page)
    lab.owner.finished(lab.launch(QUICK))
    assert lab.site.query(f"SELECT state, attempts FROM jobs_job WHERE id > {earlier}") == [("done", 1)] * 2


def test_deleting_a_dataset_stops_its_run_and_leaves_no_file(lab):
    ((earlier,),) = lab.site.query("SELECT max(id) FROM jobs_job")
    unfinished = f"SELECT state FROM jobs_job WHERE id > {earlier} AND state != 'done'"
    dataset = lab.owner.import_posts(lab.project, POSTS, "doomed.jsonl")
    lab.running(lab.owner.post(dataset + "runs/new/", ENDLESS).url)
    lab.owner.post(dataset + "delete/")
    assert "/retry/" not in lab.owner.finished(lab.launch(QUICK))
    assert lab.site.query(unfinished) == [("cancelled",)]
    assert lab.owner.get(dataset).status_code == 404
    lab.owner.post(re.search(r"/bin/dataset/\d+/", lab.owner.get("/bin/").text)[0], {"purge": ""})
    wait_until(lambda: not lab.site.query("SELECT 1 FROM datasets_dataset WHERE name = 'doomed'"))
    wait_until(lambda: not lab.site.query(unfinished))
    assert not [
        path
        for path in (lab.site.home / "files").rglob("*")
        if dataset in f"{path}/" or "doomed" in path.name
    ]


def test_every_acknowledged_label_outlasts_a_killed_server(lab):
    coders = [lab.owner, *(lab.owner.invite(lab.project, f"coder{number}") for number in range(3))]
    round_ = start_round(lab.owner, lab.dataset, size=160)
    acknowledged = []

    def label(desk):
        saves, deadline = [], time.monotonic() + 240
        while time.monotonic() < deadline:
            try:
                reply = desk.exchange(saves)
            except requests.RequestException:
                time.sleep(0.2)
                continue
            acknowledged.extend(reply["saved"])
            saves = [desk.save(card) for card in reply["cards"]]
            if not saves:
                return

    with ThreadPoolExecutor() as pool:
        working = [pool.submit(label, LiveDesk(coder, round_)) for coder in coders]
        wait_until(lambda: len(acknowledged) > 40)
        lab.site.process.kill()
        lab.site.process.wait()
        before = set(acknowledged)
        assert len(before) < 320
        assert before <= {token for (token,) in lab.site.query("SELECT token FROM labelling_label")}
        lab.site.start()
        for each in working:
            each.result()
    assert lab.site.query("SELECT count(*) FROM labelling_label") == [(320,)]
    exported = lab.owner.get(round_ + "export/?format=jsonl").text.splitlines()
    assert {json.loads(line)["label"] for line in exported} == {"red"}


@pytest.fixture
def small_disk(tmp_path):
    if subprocess.run(
        f"mount -t tmpfs -o size=250m tmpfs '{tmp_path}'", shell=True, capture_output=True
    ).returncode:
        pytest.skip("Mounting a small disk takes root on Linux")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_a_full_disk_fails_an_import_with_its_cause_and_loses_no_label(small_disk):
    with LiveSite(small_disk, "--run-workers", "0").migrated() as site:
        lab = Lab(site)
        desk = LiveDesk(lab.owner, start_round(lab.owner, lab.dataset))
        first, *cards = desk.exchange(count=20)["cards"]
        acknowledged = desk.exchange([desk.save(first)])["saved"]
        preview = lab.owner.post(lab.project + "uploads/", files={"file": ("many.csv", MANY_POSTS)}).url
        filler = small_disk / "filler"
        filler.write_bytes(bytes(shutil.disk_usage(small_disk).free - RESERVE_BYTES - 6_000_000))
        lab.owner.post(preview, {"start": "", "name": "many"})
        assert "disk is full" in lab.owner.finished(preview)
        assert ">many</a>" not in lab.owner.get(lab.project).text

        # Then something else takes the very last block.
        subprocess.run(["dd", "if=/dev/zero", f"of={filler}", "bs=1M"], capture_output=True)
        saves = [desk.save(card) for card in cards]
        with suppress(requests.HTTPError):
            acknowledged += desk.exchange(saves)["saved"]
        assert set(acknowledged) == {token for (token,) in site.query("SELECT token FROM labelling_label")}
        filler.unlink()
        desk.exchange(saves)
        lab.press(preview, "retry")
        assert "150,000" in lab.owner.finished(preview)
        assert site.query("SELECT count(*) FROM labelling_label") == [(20,)]
