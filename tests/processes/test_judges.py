"""Many judges at once, on a real server."""

import json
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
import requests

from tests.live_judging import filled, live_study, story_on, texts_on
from tests.live_site import LiveSite, Visitor, wait_until

JUDGES = 50
ANSWERS = ("high", "somewhat", "not", "spam")
POSTS = "".join(
    json.dumps({"id": n, "text": f"topic{n % 20} word{n} more{n % 7} other{n % 11}", "label": f"L{n % 20}"})
    + "\n"
    for n in range(1, 801)
).encode()
STORED = """
    SELECT judge.outside_id, story.description, post.text, judgment.answer
    FROM judging_judgment judgment
    JOIN judging_judge judge ON judge.id = judgment.judge_id
    JOIN judging_item item ON item.id = judgment.item_id
    JOIN judging_story story ON story.id = item.story_id
    JOIN datasets_post post ON post.id = item.post_id
    WHERE judgment.answer <> '' AND item.study_id = {}
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with LiveSite(tmp_path_factory.mktemp("judges"), "--run-workers", "1").migrated() as site:
        owner = Visitor(site).join(site.first_link, "owner")
        yield site, owner, owner.import_posts(owner.new_project(), POSTS, "posts.jsonl")


class Crowd:
    """Judges who all start at once, and note each answer that the server has acknowledged."""

    def __init__(self, site, owner, dataset):
        self.site, self.acknowledged = site, []
        study, self.link = live_study(owner, dataset)
        self.study = int(study.split("/")[-2])
        self.judges = {f"judge{n}": Visitor(site) for n in range(JUDGES)}
        self.in_doubt = {}
        for name, judge in self.judges.items():
            judge.get(f"{self.link}?PROLIFIC_PID={name}")
            judge.post(f"{self.link}?PROLIFIC_PID={name}", {"agrees": "on"}, allow_redirects=False)

    def start(self, pool):
        gate = threading.Barrier(JUDGES)
        return [pool.submit(self._work, name, gate) for name in self.judges]

    def _work(self, name, gate):
        gate.wait()
        if name in self.in_doubt:
            self._send(name, self.in_doubt[name])
        while True:
            response = self.judges[name].get(self.link)
            assert response.status_code == 200
            if not texts_on(response.text):
                return
            self._send(name, response.text)

    def _send(self, name, page):
        def answer(text):
            return ANSWERS[sum(f"{name}{text}".encode()) % 4]

        self.in_doubt[name] = page
        response = self.judges[name].post(self.link, filled(page, answer), allow_redirects=False)
        assert response.status_code == 302
        del self.in_doubt[name]
        self.acknowledged += [(name, story_on(page), text, answer(text)) for text in texts_on(page)]

    def stored(self):
        return self.site.query(STORED.format(self.study))

    def finish_and_check(self):
        with ThreadPoolExecutor(JUDGES) as pool:
            for future in self.start(pool):
                future.result()
        stored = self.stored()
        assert sorted(stored) == sorted(self.acknowledged)
        ((pool_size,),) = self.site.query(f"SELECT COUNT(*) FROM judging_item WHERE study_id = {self.study}")
        judges_a_post = Counter((story, text) for _, story, text, _ in stored)
        assert Counter(judges_a_post.values()) == {3: pool_size}
        assert len({row[:3] for row in stored}) == len(stored)
        assert len({name for name, *_ in stored}) == JUDGES
        assert "Traceback" not in self.site.log


def test_fifty_judges_at_once_give_each_post_exactly_three_judgments_and_none_is_lost(lab):
    Crowd(*lab).finish_and_check()


def test_a_server_killed_while_judges_save_loses_nothing_and_takes_their_resends_once(lab):
    site, crowd = lab[0], Crowd(*lab)
    with ThreadPoolExecutor(JUDGES) as pool:
        futures = crowd.start(pool)
        wait_until(lambda: len(crowd.acknowledged) > 300 and crowd.in_doubt)
        children = site.descendants()
        site.process.kill()
        site.process.wait()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()
    assert any(isinstance(future.exception(), requests.RequestException) for future in futures)
    site.start()
    assert set(crowd.acknowledged) <= set(crowd.stored())
    crowd.finish_and_check()
