"""Rounds and coders, driven through the same requests as their pages."""

from collections import Counter

from django.urls import reverse

from annotation.labelling.codebooks import revise, simple_question
from annotation.labelling.models import Slot
from tests.building import work_off
from tests.live_labelling import ROUND_FORM, a_save


def new_round(client, dataset, coders, **form):
    data = {**ROUND_FORM, "coders": [coder.user.pk for coder in coders], **form}
    response = client.post(reverse("round_new", args=[dataset.pk]), data)
    assert response.status_code == 302, response.context["form"].errors
    work_off()
    return dataset.rounds.latest("pk")


def add_question(round_):
    version = round_.codebook.versions.latest("number")
    version.scheme.questions.append(simple_question("Is it rude?", [("yes", ""), ("no", "")]))
    revise(round_.codebook, round_.created_by, version.scheme, version.number)


def miscounted(round_):
    """The seats, and the round itself, whose stored count of slots is not the true one."""
    round_.refresh_from_db()
    true = Counter(Slot.objects.filter(item__round=round_).values_list("seat", flat=True))
    stored = {None: round_.waiting_count, **dict(round_.seats.values_list("pk", "slot_count"))}
    return [seat for seat, count in stored.items() if count != true[seat]]


def results_url(name, round_, **query):
    return reverse(name, args=[round_.dataset_id, "rounds", round_.pk], query=query)


class Desk:
    """One coder's labelling page."""

    def __init__(self, client, round_):
        self.client, self.round = client, round_
        self.url = reverse("label_exchange", args=[round_.dataset_id, round_.pk])
        self.seat = round_.seats.get(coder__user=client.user)
        self.version = round_.codebook.versions.latest("number")

    def post(self, **sent):
        body = {"seat": self.seat.pk, **sent}
        return self.client.post(self.url, body, "application/json", headers={"Accept": "application/json"})

    def cards(self, count=200):
        return self.post(fetch="upcoming", count=count).json()["cards"]

    def save(self, card, *names, **state):
        """A save with one name, or list of names, for each question."""
        answers = {
            question.id: [
                option.id
                for option in question.offered
                if option.name in ([name] if isinstance(name, str) else name)
            ]
            for question, name in zip(self.version.scheme.asked, names, strict=False)
        }
        return a_save(card["slot"], answers, codebook_version=self.version.number, **state)

    def send(self, *saves):
        return self.post(saves=saves).json()

    def label(self, names):
        """Label the next posts, one for each name."""
        reply = self.send(
            *(self.save(card, name) for card, name in zip(self.cards(len(names)), names, strict=True))
        )
        assert reply["refused"] == []
