"""Rounds and coders on a live site, through the same requests as their pages."""

import json
import re
import secrets
import time

ROUND_FORM = {
    "name": "Main",
    "labels": "red\ngreen\nblue",
    "draw": "random",
    "size": 20,
    "seed": 0,
    "strata": "day",
    "coders_a_post": 2,
    "overlap": 100,
    "shown_columns": ["author", "time", "thread"],
}


def a_save(slot, answers, **state):
    return {
        "token": secrets.token_hex(8),
        "slot": slot,
        "status": "labelled",
        "answers": answers,
        "codebook_version": 1,
        "made_at": time.time(),
        **state,
    }


def start_round(visitor, dataset, **form):
    """A round for all of the project's members. Gives its address."""
    page = dataset + "labelling/rounds/new/"
    coders = re.findall(r'name="coders" value="(\d+)"', visitor.get(page).text)
    address = visitor.post(page, {**ROUND_FORM, "coders": coders, **form}).url
    visitor.finished(address)
    return address


class LiveDesk:
    def __init__(self, visitor, round_):
        self.visitor, self.url = visitor, round_ + "label/exchange/"
        self.setup = json.loads(
            re.search(r'id="setup"[^>]*>(.*?)</script>', visitor.get(round_ + "label/").text)[1]
        )
        self.question = self.setup["questions"][0]

    def exchange(self, saves=(), count=1):
        """Save, and fetch the next posts."""
        sent = {"seat": self.setup["seat"], "saves": saves, "fetch": "upcoming", "count": count}
        response = self.visitor.post(self.url, json=sent)
        response.raise_for_status()
        return response.json()

    def save(self, card, choice=0):
        options = self.question["options"]
        return a_save(card["slot"], {self.question["id"]: [options[choice % len(options)]["id"]]}, seconds=2)
