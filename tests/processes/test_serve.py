"""What `topicsite serve` promises about its processes."""

import os
import re
import signal

import psutil
import pytest

from tests.live_site import LiveSite, Visitor, wait_until
from tests.processes.lab import ENDLESS, MANY_POSTS, QUICK, Lab, is_gone


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with LiveSite(tmp_path_factory.mktemp("lab"), "--run-workers", "1").migrated() as site:
        yield Lab(site)


def test_it_listens_on_loopback_only_and_answers_its_health_check(lab):
    listening = [
        each.laddr.ip
        for each in psutil.Process(lab.site.process.pid).net_connections()
        if each.status == "LISTEN"
    ]
    assert listening == ["127.0.0.1"]
    assert lab.owner.get("/healthz").status_code == 200
    assert lab.owner.get("/", headers={"Host": "elsewhere.example"}).status_code == 400


def test_a_long_run_blocks_no_import_and_cancelling_it_frees_the_worker(lab):
    endless = lab.launch(ENDLESS)
    lab.running(endless)
    waiting = lab.launch(QUICK)
    assert lab.owner.import_posts(lab.project, b"text\nhello there\n")
    assert "number 1 in line" in lab.owner.get(waiting).text
    lab.press(endless, "cancel")
    assert "/retry/" not in lab.owner.finished(waiting)
    assert "Cancelled" in lab.owner.get(endless).text


def test_a_killed_workers_run_is_requeued_and_a_killed_childs_fails_with_the_cause(lab):
    endless = lab.launch(ENDLESS)
    worker = lab.running(endless)
    (child,) = worker.children()
    worker.kill()
    wait_until(lambda: lab.site.query("SELECT 1 FROM jobs_job WHERE attempts = 2 AND state = 'running'"))
    wait_until(lambda: is_gone(child))
    lab.running(endless).children()[0].kill()
    assert "lack of memory" in lab.owner.finished(endless)


def test_an_import_whose_worker_is_killed_shows_nothing_partial_and_then_finishes_whole(lab):
    page = lab.owner.start_import(lab.project, MANY_POSTS.encode(), "many.csv")
    wait_until(lambda: lab.site.query("SELECT 1 FROM datasets_post WHERE source_id = '1'"))
    lab.running(page).kill()
    assert ">many</a>" not in lab.owner.get(lab.project).text
    assert "150,000" in lab.owner.finished(page)
    assert lab.site.query("SELECT count(*) FROM datasets_post WHERE text LIKE 'post number%'") == [(150_000,)]


def test_a_reset_link_from_the_command_opens(lab):
    printed = lab.command("reset-password", "owner")[1]
    assert "Choose a new password" in Visitor(lab.site).get(re.search(r"http\S+", printed)[0]).text


def test_a_second_serve_on_the_same_port_stops_with_a_message(lab):
    assert "Try another --port" in lab.command("serve", "--port", str(lab.site.port))[1]


def test_a_second_serve_on_the_same_folder_stops_and_names_the_first(lab):
    code, printed = lab.command("serve", "--port", "0")
    assert (code, f"already, at {lab.site.url}/" in printed) == (1, True)
    assert (lab.site.home / "address").read_text() == lab.site.url


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_process_is_left_behind_and_the_run_goes_on_after_a_restart(lab, stop):
    lab.site.environment["TOPICSITE_STALE_SECONDS"] = "8"
    endless = lab.launch(ENDLESS)
    first_worker = lab.running(endless)
    processes = lab.site.descendants()
    os.killpg(lab.site.process.pid, stop)
    assert lab.site.process.wait(60) == (0 if stop == signal.SIGINT else -stop)
    wait_until(lambda: all(map(is_gone, processes)))
    assert "KeyboardInterrupt" not in lab.site.log
    lab.site.start()
    wait_until(
        lambda: (
            not lab.site.query(
                f"SELECT 1 FROM jobs_job WHERE worker LIKE '{first_worker.pid}@%' AND state = 'running'"
            )
        )
    )
    assert lab.running(endless).pid != first_worker.pid
    lab.press(endless, "cancel")
