"""Studies with known lists, and judges who use their pages."""

from django.test import Client
from django.urls import reverse

from annotation.judging.models import Study
from annotation.judging.studies import RankedStory, System, create_study, open_link
from tests.building import import_rows
from tests.live_judging import filled, texts_on

SYSTEMS = [System("Alpha", "First."), System("Beta", "Second.")]


def numbered_posts(project, count=40):
    """A dataset in which the post with the id pN reads “post N”."""
    return import_rows(project, ({"id": f"p{n}", "text": f"post {n}"} for n in range(count)))


def make_study(dataset, lists=(([0, 1, 2], [2, 3]),), **settings):
    """`lists` has, for each story, each system's posts by their place in the dataset."""
    keys = dataset.current.frame["key"]
    stories = [
        RankedStory(f"Story {number}.", [[keys[place] for place in places] for places in each])
        for number, each in enumerate(lists, 1)
    ]
    study = create_study(Study(dataset=dataset, name="Pilot", **settings), SYSTEMS, stories)
    open_link(study)
    return Study.objects.get(pk=study.pk)


def link_of(study, **query):
    return reverse("judge", args=[study.token], query=query)


class Guest:
    """A judge who has given consent, by the link or, with a member's client, as that member."""

    def __init__(self, study, client=None, **query):
        self.client = client or Client()
        self.url = study.url("study_judge") if client else link_of(study)
        self.client.post(self.url if client else link_of(study, **query), {"agrees": "on"})
        self.judge = study.judges.order_by("pk").last()

    def page(self):
        return self.client.get(self.url).text

    def send(self, page, answer="high"):
        """`answer` is one for all posts, or a function of a post's text."""
        return self.client.post(self.url, filled(page, answer if callable(answer) else lambda text: answer))

    def finish(self, answer="high"):
        """Do tasks until there are none, and give the last page."""
        while texts_on(page := self.page()):
            assert self.send(page, answer).status_code == 302
        return page
