import html
from collections import Counter

import pytest

from analysis.findings.kinds import KINDS
from topicsite.lanes import Lane, lane_of


def test_shares_are_those_of_the_downloaded_posts_within_their_intervals(api, parties, run):
    posts = api.rows(f"datasets/{parties.pk}/runs/{run.pk}/posts")
    counts = Counter((post["topic"], post["party"]) for post in posts)
    finding = api.get(f"datasets/{parties.pk}/findings/shares", by="party").json()
    assert (finding["of"], len(finding["rows"])) == (f"topics-{run.pk}", 8)
    for row in finding["rows"]:
        assert row["posts"] == counts[row["number"], row["group"]]
        assert row["low"] < row["share"] == pytest.approx(row["posts"] / 160)
        assert row["share"] < row["high"]
    assert api.rows(f"datasets/{parties.pk}/findings/shares", by="party") == finding["rows"]
    whole = api.get(f"datasets/{parties.pk}/findings/shares", by="").json()
    assert {row["group"] for row in whole["rows"]} == {"All posts"}


def test_every_finding_has_rows_and_the_sentence_of_its_page(api, owner, parties, run):
    for name in KINDS:
        finding = api.get(f"datasets/{parties.pk}/findings/{name}", date="2023-07-01").json()
        assert finding["rows"], name
        assert finding["sentence"] in html.unescape(owner.get(finding["page"]).text), name


def test_a_choice_that_does_not_exist_is_refused_and_not_replaced(api, parties, run):
    def cause(name, **query):
        refused = api.get(f"datasets/{parties.pk}/findings/{name}", **query)
        assert refused.status_code == 400
        return refused.json()["error"]

    assert "“party”" in cause("shares", by="prty")
    assert "“party=Green”" in cause("difference", by="party", first="Green")
    assert "There is no parameter “group”" in cause("shares", group="party")
    assert "None of the chosen posts" in cause("shares", since="2030-01-01")


def test_what_grows_with_the_posts_takes_the_downloads_lane():
    paths = ("findings/shares", "runs/1/topics", "posts", "runs", "labels")
    lanes = [lane_of(f"/api/v1/datasets/1/{path}", "") for path in paths]
    assert lanes == [Lane.DOWNLOADS] * 3 + [Lane.PAGES] * 2
