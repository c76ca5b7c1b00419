"""A downloaded report, as a reader and as a browser see it."""

import html
import json
import re

from django.urls import reverse

CHART = re.compile(r'<script type="application/json">(.*?)</script>', re.DOTALL)


def body_of(text):
    return text[text.index("<main") : text.index("</main>")]


def figures_in(text):
    return [json.loads(each) for each in CHART.findall(text)]


class Downloaded:
    """`body` is the markup without the scripts and styles; `words` is what it says, on one line."""

    def __init__(self, client, dataset, **query):
        self.response = client.get(reverse("report_file", args=[dataset.pk]), query)
        assert self.response.headers["Content-Disposition"].startswith("attachment")
        self.body = body_of(self.response.text)
        self.words = " ".join(html.unescape(re.sub(r"<[^>]*>", " ", CHART.sub("", self.body))).split())
        self.figures = figures_in(self.body)
