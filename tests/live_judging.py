"""Studies and judges, driven through the same forms as their pages. Nothing here needs Django."""

import html
import re
from urllib.parse import urlsplit

STUDY_FORM = {
    "name": "Pilot",
    "instructions": "Rate each post.",
    "consent": "We keep your answers.",
    "judges_per_post": 3,
    "posts_per_task": 5,
    "tasks_per_judge": 100,
    "lease_minutes": 15,
    "id_parameter": "PROLIFIC_PID",
    "selectors": ["consensus", "centroid", "random"],
    "threshold": 0.45,
}


def texts_on(page):
    """The posts of a task's page, in order. Any other page has none."""
    return [
        html.unescape(text) for text in re.findall(r'<legend class="written"[^>]*>(.*?)</legend>', page, re.S)
    ]


def story_on(page):
    return html.unescape(re.search(r'<h1 class="card story"[^>]*>(.*?)</h1>', page)[1])


def filled(page, answer):
    """A task's form, with `answer(text)` for each of its posts."""
    answers = {f"answer-{place}": answer(text) for place, text in enumerate(texts_on(page))}
    return {"task": re.search(r'name="task" value="(\d+)"', page)[1], **answers}


def live_study(owner, dataset, stories=None, **form):
    """A study of the first gold set's labels on a live site. Gives its path and its link."""
    owner.post(dataset + "stories/gold/1/")
    offered = re.findall(r'name="stories" value="(\d+)"', owner.get(dataset + "studies/new/").text)
    made = owner.post(dataset + "studies/new/", {**STUDY_FORM, "stories": offered[:stories], **form})
    study = urlsplit(made.url).path
    page = owner.post(study + "change/", {"action": "link"}).text
    return study, re.search(r"http://[\d.:]+/judge/[\w-]+/", page)[0]
