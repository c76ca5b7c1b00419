"""Workers apart from the site, on a shared broker and storage."""

import os
import re
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import boto3
from botocore.config import Config
from redis import Redis

from tests.live_site import LiveSite, Visitor, wait_until
from tests.marked_project import AUTHOR, THEIRS, holding, marked_file, stored_files
from tests.processes.conftest import CONSUMER_TIMEOUT_SECONDS
from tests.processes.lab import ENDLESS, QUICK, Lab, is_gone

NO_WORKERS = ("--run-workers", "0", "--import-workers", "0")
VISIBILITY_SECONDS = 0.5
SHORT_VISIBILITY = {
    "PYTHONPATH": os.pathsep.join(
        filter(None, [str(Path(__file__).with_name("short_visibility")), os.environ.get("PYTHONPATH")])
    ),
    "VISIBILITY_SECONDS": str(VISIBILITY_SECONDS),
}


@contextmanager
def two_hosts(site, folder, **environment):
    """Two `topicsite worker`s. On PostgreSQL each has a data folder of its own, as on another host."""
    with ExitStack() as stack:
        for number in range(2):
            own = {"TOPICSITE_HOME": str(folder / f"host{number}")} if site.database else {}
            worker = site.launch(
                "worker", "--run-workers", "1", "--import-workers", str(number), environment=own | environment
            )
            stack.callback(worker.wait)
            stack.callback(worker.terminate)
        wait_until(lambda: site.query("SELECT count(*) FROM jobs_worker") == [(3,)])
        yield


def assert_an_experiment_spans_both(lab):
    form = {"method": ["kmeans", "lda"], "k": "3 6", "seeds": 4, "gold": 1}
    page = lab.owner.post(lab.dataset + "experiments/new/", form).url
    assert re.search(r"/experiments/\d+/", page)
    wait_until(lambda: not lab.site.query("SELECT 1 FROM jobs_job WHERE state IN ('queued', 'running')"), 300)
    runs = lab.site.query("SELECT state, attempts, worker FROM jobs_job WHERE queue = 'runs'")
    assert [run[:2] for run in runs] == [("done", 1)] * 16
    assert len({worker for *_, worker in runs}) == 2
    assert "NMI" in lab.owner.get(page).text


def test_an_experiment_runs_on_redis_and_a_bucket_and_jobs_outlast_its_restart_and_timeout(
    tmp_path, redis, bucket
):
    broker = f"redis://127.0.0.1:{redis.port}/0"
    with (
        LiveSite(tmp_path / "site", *NO_WORKERS, CELERY_BROKER_URL=broker, **bucket).migrated() as site,
        two_hosts(site, tmp_path, **SHORT_VISIBILITY),
    ):
        lab = Lab(site)
        assert_an_experiment_spans_both(lab)
        assert not (site.home / "files").exists()

        redis.__exit__()
        page = lab.launch(QUICK)
        assert "Queued" in lab.owner.get(page).text
        code, printed = lab.command("doctor", "--wait", "0")
        assert (code, "FAILED  Broker" in printed) == (1, True)
        redis.__enter__()
        assert "/retry/" not in lab.owner.finished(page)
        code, printed = lab.command("doctor")
        assert (code, printed.count("ran a task")) == (0, 2), printed

        assert_a_job_outlasts_the_visibility_timeout(lab, redis)


def assert_a_job_outlasts_the_visibility_timeout(lab, redis):
    worker = lab.running(page := lab.launch(ENDLESS))
    assert (lab.site.home / f"short-visibility-{worker.pid}").exists()
    for child in worker.children():
        child.suspend()  # so that the job lasts, however fast the machine
    with Redis("127.0.0.1", redis.port) as server:
        server.config_resetstat()
        time.sleep(4 * VISIBILITY_SECONDS)
        # A message that has timed out is put back at the front of its queue, and a new one at the end.
        assert "cmdstat_rpush" not in server.info("commandstats")
        assert server.keys("_kombu*")
        assert not server.keys("unacked*")
    assert lab.site.query("SELECT attempts FROM jobs_job WHERE state = 'running'") == [(1,)]
    lab.press(page, "cancel")
    assert not is_gone(worker)


def test_a_bucket_takes_a_bundle_and_gives_up_an_erased_author(tmp_path, bucket):
    with LiveSite(tmp_path, "--run-workers", "1", **bucket).migrated() as site:
        owner = Visitor(site).join(site.first_link, "owner")
        project = owner.new_project()
        dataset = owner.import_posts(project, marked_file(), "posts.jsonl")
        owner.finished(owner.post(dataset + "runs/new/", {"method": "nmf", "k": 4}).url)
        bundles = owner.finished(owner.post(project + "bundles/", {"form": "full"}).url)
        bundle = owner.get(re.search(r'href="([^"]+/download/)"', bundles)[1]).content
        assert len(holding(THEIRS, objects_in(bucket))) >= 4

        assert "Erased on" in owner.finished(owner.post(dataset + "erase/", {"author": AUTHOR}).url)
        assert holding(THEIRS, objects_in(bucket) | stored_files(tmp_path / "copies")) == {}

        copy = owner.finished(owner.post("/bundles/import/", files={"file": ("b.zip", bundle)}).url)
        assert AUTHOR in owner.get(re.search(r"/datasets/\d+/", copy)[0] + "posts/?q=zqferry").text
    assert "Traceback" not in site.log


def objects_in(bucket):
    server = boto3.resource(
        "s3",
        endpoint_url=bucket["AWS_ENDPOINT_URL"],
        aws_access_key_id=bucket["AWS_ACCESS_KEY_ID"],
        aws_secret_access_key=bucket["AWS_SECRET_ACCESS_KEY"],
        region_name=bucket["AWS_DEFAULT_REGION"],
        config=Config(proxies={}),
    )
    return {each.key: each.get()["Body"].read() for each in server.Bucket("posts").objects.all()}


def test_jobs_run_on_rabbitmq_and_a_shared_folder_and_outlast_its_consumer_timeout(tmp_path, rabbitmq):
    broker = f"amqp://guest:guest@127.0.0.1:{rabbitmq.port}//"
    shared = {"CELERY_BROKER_URL": broker, "TOPICSITE_FILES": str(tmp_path / "shared")}
    with LiveSite(tmp_path / "site", *NO_WORKERS, **shared).migrated() as site, two_hosts(site, tmp_path):
        assert_an_experiment_spans_both(lab := Lab(site))
        worker = lab.running(page := lab.launch(ENDLESS))
        for child in worker.children():
            child.suspend()  # so that the job lasts, however fast the machine
        time.sleep(CONSUMER_TIMEOUT_SECONDS + 0.5)
        assert site.query("SELECT attempts FROM jobs_job WHERE state = 'running'") == [(1,)]
        lab.press(page, "cancel")
        assert not is_gone(worker)
        assert "timed out" not in (tmp_path / "logs" / "test@localhost.log").read_text()
