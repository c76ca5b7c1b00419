import re

import polars as pl
import pytest
from django.urls import reverse
from lxml import html

from annotation import differences, draw_sample, shares
from tests.analysis.runs.launched import finished_run, posts_behind
from tests.building import import_rows, work_off
from tests.classifying import coded_sample
from tests.labelling import ROUND_FORM
from tests.party_posts import party_rows

POSTS = pl.DataFrame(party_rows())
FIGURES = ["Difference", "95 % from", "to", "p", "Adjusted p"]


def row_of(finding, name):
    return next(row for row in finding.table.cells if row[0].value == name)


def assert_equal(ours, theirs):
    assert sorted(ours.rows()) == [pytest.approx(row) for row in sorted(theirs.rows())]


def test_with_no_choice_it_finds_what_divides_the_parties_and_each_share_links_to_its_posts(owner, ask):
    page = ask()
    farming = POSTS.filter(label="farming", party="Green").height
    sentence = page.findings["difference"].sentence
    assert (
        f"(party), most of all “farming”, with {100 * farming / 240:.1f}\u202f% of posts in “Green”"
        in sentence
    )
    assert "which authors were collected (16 authors" in page.text
    assert "circular" not in page.text
    assert posts_behind(owner, row_of(page.findings["difference"], "farming")[2].url) == farming

    page = ask(by="likes", cuts="10", first="likes>=10", second="*", q="house:Upper OR storm")
    wanted = POSTS.filter(
        (pl.col("house") == "Upper") | pl.col("text").str.contains(r"storm\b"), label="schools"
    )
    rest = row_of(page.findings["difference"], "schools")[2]
    assert posts_behind(owner, rest.url) == wanted.filter(pl.col("likes") < 10).height > 0

    for options in ({}, {"fixed": "house"}, {"weigh": "authors"}, {"weigh": "texts"}):
        found, given = ask(**options).findings, {"by": "party", "unit": options.get("weigh", "posts")}
        given["fixed"] = options.get("fixed")
        ours = found["shares"].table.data["Group", "Label", "Share", "95 % from", "to"]
        assert_equal(ours, shares(POSTS, POSTS["label"], **given))
        theirs = differences(POSTS, POSTS["label"], **given).drop("first", "second")
        assert_equal(found["difference"].table.data[["Label", *FIGURES]], theirs)


def test_a_difference_leads_to_the_words_of_what_differs_most_if_both_groups_speak_of_it(owner, ask):
    def followed(**query):
        (link,) = html.fromstring(ask(**query).text).xpath("//a[starts-with(., 'See the words')]")
        return link.text, owner.get(link.get("href")).context["answers"][0][0].finding.sentence

    assert "“farming”" not in ask("findings_words").findings["words"].sentence
    assert all("ithin “farming”" in each for each in followed())
    assert not any("farming" in each for each in followed(q="party:Green OR NOT subsidy"))


def test_words_time_and_response_find_what_was_planted(owner, ask, dataset):
    words = ask("findings_words", topic=dataset.gold_sets.get().labels.index("farming")).findings["words"]
    assert [words.table.cells[row][0].value for row in (0, -1)] == ["subsidy", "organic"]
    organic = POSTS.filter(pl.col("text").str.contains("organic")).height
    assert posts_behind(owner, row_of(words, "organic")[2].url) == organic
    assert all("organic" in post.text for post in dict(words.examples)["Green"])

    found = ask("findings_time", date="2023-07-01", event="Monsoon").findings
    assert "“storms” rose from" in found["trend"].sentence
    by_month = ask("findings_time", width="1mo").findings["over-time"].sentence
    assert re.search(r"” peaked in [A-Z][a-z]+ 2023, at", by_month)
    assert "before and after “Monsoon” (1 Jul 2023), most of all “storms”" in found["event"].sentence
    late = POSTS.filter(pl.col("created_at") >= "2023-07-01")
    after = row_of(found["event"], "storms")[1]
    assert after.value == pytest.approx((late["label"] == "storms").mean())
    assert posts_behind(owner, after.url) == late.filter(label="storms").height
    october = POSTS.filter(pl.col("created_at").str.starts_with("2023-10"), party="Green")
    points = found["over-time"].chart.data.filter(pl.col("start").dt.month() == 10, group="Green")
    point = points.row(0, named=True)
    assert (point["label"], point["total"]) == ("storms", len(october))
    assert point["low"] < point["share"] < point["high"]
    assert posts_behind(owner, point["url"]) == october.filter(label="storms").height

    found, football = ask("findings_response").findings, POSTS.filter(label="football")
    top = found["response"].table.data.row(0, named=True)
    assert (top["Label"], top["Median"]) == ("football", football["likes"].median())
    assert top["Mean from"] < top["Mean"] == pytest.approx(football["likes"].mean())
    first = row_of(found["accounts"], "football")[4]
    assert posts_behind(owner, first.url) == football["author"].value_counts()["count"].max()


def test_a_sentence_names_only_what_its_figure_draws(ask, monkeypatch):
    monkeypatch.setattr("analysis.findings.drawing.MOST_ROWS", 1)
    for kind, found in ask("findings_response").findings.items():
        (drawn,) = found.chart.figure.layout.yaxis.ticktext
        assert [name for name in set(POSTS["label"]) if f"“{name}”" in found.sentence] == [drawn], kind


def test_a_stratified_round_is_offered_and_corrects_each_group_as_python_does(owner, ask, dataset, labelled):
    page = ask()
    form = owner.get(page.context["round_url"]).context["form"]
    assert (form["strata"].value(), bool(form["equal_strata"].value())) == ("column:party", True)
    assert sorted(form["labels"].value().split("\n")) == sorted(labelled.labels)
    truth = POSTS.group_by("party").agg(share=(pl.col("label") == "farming").mean()).sort("party")["share"]
    assert row_of(page.findings["difference"], "farming")[4].value > truth[0] - truth[1]

    gold = coded_sample(owner, dataset, size=200, seed=3)
    page = ask()
    *_, low, high, _, _ = row_of(page.findings["difference"], "farming")
    assert low.value < truth[0] - truth[1] < high.value
    assert f"for which gold {gold.number} corrects" in page.text
    assert page.findings["difference"].table.title.endswith(f"corrected by gold {gold.number}")
    posts = pl.read_ndjson(owner.get(labelled.posts_url(format="jsonl")).getvalue())
    theirs = differences(posts, "model_label", draw_sample(posts, 200, seed=3), by="party")
    assert_equal(page.findings["difference"].table.data[["Label", *FIGURES]], theirs.drop("first", "second"))

    assert "but not posts given the wrong label" in ask(sample="none").text
    assert "keeps the model&#x27;s own shares" in ask(q="likes<3").text
    assert "Too few texts are coded" in ask("findings_time", width="1mo").text
    assert "weighted to stand for" in ask(of=f"gold-{gold.number}").text


def test_a_round_keeps_a_models_label_that_has_a_colon(owner, dataset):
    url = reverse("round_new", args=[dataset.pk], query={"label": ["Health: costs", "Health"]})
    typed = "Health: costs\nHealth: the rest\nOther: none of these"
    owner.post(url, {**ROUND_FORM, "coders": [owner.user.pk], "coders_a_post": 1, "labels": typed})
    options = dataset.rounds.get().codebook.latest.scheme.asked[0].offered
    assert [(each.name, each.definition) for each in options] == [
        ("Health: costs", ""),
        ("Health", "the rest"),
        ("Other", "none of these"),
    ]


def test_a_samples_own_shares_undo_its_unequal_chances(owner, ask, dataset):
    gold = coded_sample(owner, dataset, size=80, draw="stratified", strata="label", equal_strata=True)
    found = ask(of=f"gold-{gold.number}", by="").findings["shares"].table.data
    assert_equal(found["Label", "Share"], POSTS["label"].value_counts(normalize=True))


def test_circular_topics_are_said_to_be_and_rerun_once_without_that_evidence(owner, ask, dataset):
    run = finished_run(owner, dataset, method="fusion", encoder="static", k=4)
    assert ask().context["circular"] == ["people"]
    assert ask("findings_time", by="").context["circular"] == ["time"]
    url, form = (
        reverse("findings_rerun", args=[dataset.pk]) + f"?of=topics-{run.pk}&by=house",
        {"without": "people", "page": "findings"},
    )
    waiting = owner.post(url, form, follow=True)
    assert "has finished" in waiting.text
    work_off()
    owner.post(url, form)
    newest, _ = dataset.runs.all()
    assert (newest.settings["use_people"], newest.settings["use_time"], newest.settings["k"]) == (
        False,
        True,
        4,
    )
    assert str(newest).endswith("without people")
    page = owner.get(waiting.redirect_chain[0][0])
    assert (page.context["source"].run, page.context["circular"]) == (newest, [])
    assert "“Lower” and “Upper”" in page.text


def test_what_cannot_be_answered_is_explained(owner, ask, project):
    for page, query, said in [
        ("findings", {"by": "gone"}, "lack the column"),
        ("findings", {"by": "likes", "cuts": "nan"}, "no places to cut"),
        ("findings", {"q": "party:Green"}, "needs two groups"),
        ("findings", {"q": "nothing"}, "None of the chosen posts"),
        ("findings", {"q": "(storm"}, "Correct the choice"),
        ("findings", {"fixed": "author"}, "cannot be held fixed"),
        ("findings_words", {"q": "party:Green OR football"}, "Within"),
        ("findings_time", {"date": "soon", "show": "x"}, "is not a date"),
        ("findings_time", {"date": "1999-01-01"}, "Mark a date between"),
        ("findings_time", {"q": "x7"}, "all have the same one"),
        ("findings_response", {"q": "likes=5"}, "is 5 throughout"),
        ("findings_response", {"q": "x7"}, "no interval"),
    ]:
        assert said in ask(page, **query).text, query

    bare = import_rows(project, [{"text": f"Post {n}", "label": "ab"[n % 3 > 0]} for n in range(30)])
    for page, said in [
        ("findings", "which threads were collected (30 threads"),
        ("findings_words", "needs two groups"),
        ("findings_time", "have no times"),
        ("findings_response", "have no authors"),
    ]:
        assert said in owner.get(reverse(page, args=[bare.pk])).text
    unlabelled = import_rows(project, [{"text": "Hello"}])
    assert "Derive topics" in owner.get(reverse("findings", args=[unlabelled.pk])).text
    assert owner.get(reverse("findings", args=[unlabelled.pk]), {"of": "gold-1"}).status_code == 404
