"""A live site with an owner and a dataset, and handles on its jobs and processes."""

import json
import re
import subprocess

import psutil

from annotation.datasets.sample import sample_rows
from tests.live_site import Visitor, wait_until

POSTS = "".join(json.dumps(row) + "\n" for row in sample_rows(per_theme=60)).encode()
MANY_POSTS = "id,text\n" + "".join(f"{i},post number {i} of many\n" for i in range(150_000))
ENDLESS = {"method": "lda", "k": 200, "iterations_lda": 10_000}
QUICK = {"method": "time-only", "k": 2}


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Lab:
    def __init__(self, site):
        self.site = site
        self.owner = Visitor(site).join(site.first_link, "owner")
        self.project = self.owner.new_project()
        self.dataset = self.owner.import_posts(self.project, POSTS, "posts.jsonl")

    def launch(self, settings):
        return self.owner.post(self.dataset + "runs/new/", settings).url

    def running(self, page):
        """Wait until the page's job is under way, and give its worker's process."""
        wait_until(lambda: re.search(r"Running</b> (?!Starting)", self.owner.get(page).text))
        (name,) = self.site.query("SELECT worker FROM jobs_job WHERE state = 'running' ORDER BY id DESC")[0]
        return psutil.Process(int(name.split("@")[0]))

    def press(self, page, button):
        self.owner.post(re.search(rf'action="([^"]+/{button}/)"', self.owner.get(page).text)[1])

    def command(self, *words):
        return run_command(self.site, *words)


def run_command(site, *words):
    """Run a verb with the site's settings. Gives its exit code and all that it printed."""
    process = site.launch(*words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    printed = process.communicate(timeout=300)[0]
    return process.returncode, printed
