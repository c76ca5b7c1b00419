"""A downloaded report, as a reader and as a browser see it."""

import html
import json
import re

from django.urls import reverse

from tests.building import work_off
from topicsite.jobs.kinds import IMPORTS

CHART = re.compile(r'<script type="application/json">(.*?)</script>', re.DOTALL)


def body_of(text):
    return text[text.index("<main") : text.index("</main>")]


def figures_in(text):
    return [json.loads(each) for each in CHART.findall(text)]


def words_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", CHART.sub("", markup))).split())


def make(client, dataset, **choices):
    """Runs that are waiting stay so."""
    assert client.post(reverse("report", args=[dataset.pk]), choices).status_code == 302
    (job,) = (each for each in work_off([IMPORTS]) if each.kind == "report")
    assert job.is_done, job.error


class Downloaded:
    """`body` is the markup without the scripts and styles; `words` is what it says, on one line."""

    def __init__(self, client, dataset, **choices):
        make(client, dataset, **choices)
        self.response = client.get(reverse("report_file", args=[dataset.pk]))
        assert self.response.headers["Content-Disposition"].startswith("attachment")
        self.text = self.response.getvalue().decode()
        self.body = body_of(self.text)
        self.words = words_of(self.body)
        self.figures = figures_in(self.body)
