"""A real `topicsite serve` with its workers, in a folder and a database of its own."""

import os
import re
import secrets
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from urllib.parse import urlsplit

import psutil
import psycopg2
import requests

from tests.once import built_once

PASSWORD = "correct horse battery"
UNDER_WAY = re.compile('/cancel/|aria-label="Share done"')


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Still not true after {seconds} s"
        time.sleep(0.15)
    return result


def empty_tables(home):
    environment = LiveSite(home, sqlite=True).environment
    migrate = [sys.executable, "-m", "django", "migrate", "--settings", "topicsite.settings", "--skip-checks"]
    subprocess.run(migrate, env=environment, cwd=home, check=True)


class LiveSite:
    def __init__(
        self, home, *options, command=(sys.executable, "-m", "topicsite"), sqlite=False, **environment
    ):
        self.home, self.options, self.command, self.port = home, options, list(command), 0
        self.environment = {**os.environ, "TOPICSITE_HOME": str(home), "DATABASE_URL": "", **environment}
        self.environment.pop("DJANGO_SETTINGS_MODULE", None)
        self.database = None
        if not sqlite and (server := os.environ.get("TEST_DATABASE_URL")):
            self.database = f"topicsite_site_{secrets.token_hex(4)}"
            self._on_server(f"CREATE DATABASE {self.database}")
            self.environment["DATABASE_URL"] = f"{server.rpartition('/')[0]}/{self.database}"
        home.mkdir(parents=True, exist_ok=True)

    def migrated(self):
        """Spare a new SQLite site its migrations, which are most of a first start."""
        if not self.database:
            shutil.copy(built_once(empty_tables) / "topicsite.sqlite3", self.home)
        return self

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()
        if self.database:
            self._on_server(f"DROP DATABASE {self.database} WITH (FORCE)")

    def start(self):
        """Start it, or start it again on the same port."""
        with (self.home / "serve.log").open("w") as log:
            self.process = self.launch(
                "serve", "--port", str(self.port), *self.options, stdout=log, stderr=log
            )
        wait_until(lambda: "Ctrl-C" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.url = re.search(r"http://[\d.:]+", self.log)[0]
        self.port = urlsplit(self.url).port
        return self

    def launch(self, *words, environment=(), **options):
        return subprocess.Popen(
            [*self.command, *words],
            env={**self.environment, **dict(environment)},
            cwd=self.home,
            start_new_session=True,
            **options,
        )

    def stop(self):
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGINT)
            try:
                self.process.wait(30)
            finally:
                self.process.kill()

    def descendants(self):
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(self.process.pid).children(recursive=True)
        return []

    def query(self, statement):
        url = self.environment["DATABASE_URL"]
        with closing(
            psycopg2.connect(url) if url else sqlite3.connect(self.home / "topicsite.sqlite3", 30)
        ) as database:
            cursor = database.cursor()
            cursor.execute(statement)
            return cursor.fetchall()

    @property
    def log(self):
        return (self.home / "serve.log").read_text()

    @property
    def first_link(self):
        return re.search(r"http://\S+/join/\S+", self.log)[0]

    def _on_server(self, statement):
        with closing(psycopg2.connect(os.environ["TEST_DATABASE_URL"])) as connection:
            connection.autocommit = True
            connection.cursor().execute(statement)


class Visitor:
    """Someone who uses a live site through its forms, without a browser."""

    def __init__(self, site):
        self.site, self.session = site, requests.Session()
        self.session.trust_env = False

    def get(self, path, **options):
        return self.session.get(self._address(path), timeout=120, **options)

    def post(self, path, data=None, headers=None, **options):
        headers = {"X-CSRFToken": self.session.cookies["topicsite_csrf"], **(headers or {})}
        return self.session.post(self._address(path), data, headers=headers, timeout=120, **options)

    def join(self, link, name):
        self.get(link)
        self.post(link, {"username": name, "password1": PASSWORD, "password2": PASSWORD}).raise_for_status()
        return self

    def stranger(self):
        return type(self)(self.site)

    def sign_in(self, name):
        self.get("/login/")
        assert not self.post("/login/", {"username": name, "password": PASSWORD}).url.endswith("/login/")
        return self

    def new_project(self, name="Study"):
        """Gives the project's path."""
        return urlsplit(self.post("/", {"name": name}).url).path

    def invite(self, project, name, role=1):
        page = self.post(project + "members/", {"role": role}).text
        return self.stranger().join(re.search(r"/join/[\w-]+/", page)[0], name)

    def start_import(self, project, content, name="posts.csv"):
        """Gives the path of the import's page."""
        preview = self.post(project + "uploads/", files={"file": (name, content)}).url
        self.post(preview, {"start": "", "name": name.split(".")[0]})
        return urlsplit(preview).path

    def finished(self, path, seconds=180):
        """The page of a job, once that job has ended."""
        return wait_until(lambda: not UNDER_WAY.search(page := self.get(path).text) and page, seconds)

    def import_posts(self, project, content, name="posts.csv"):
        """Gives the dataset's path."""
        return re.search(r"/datasets/\d+/", self.finished(self.start_import(project, content, name)))[0]

    def _address(self, path):
        return path if path.startswith("http") else self.site.url + path
