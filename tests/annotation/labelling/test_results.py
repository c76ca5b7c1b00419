import csv
import html
import io
import json
import random

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from sklearn.metrics import cohen_kappa_score

from annotation.labelling.answers import Answers
from annotation.labelling.codebooks import create_codebook, revise, simple_question
from annotation.labelling.scheme import Scheme
from tests.building import import_rows
from tests.labelling import Desk, new_round, results_url

COLOURS = ["red", "green", "blue"]


def noisy(seed, names=COLOURS, count=20):
    """Labels that mostly follow one truth."""
    truth, chance = random.Random(0), random.Random(seed)
    return [chance.choice([truth.choice(names)] * 4 + names) for _ in range(count)]


@pytest.fixture
def given(round_, owner, coder):
    labels = noisy(1), noisy(2)
    for client, names in zip((owner, coder), labels, strict=True):
        Desk(client, round_).label(names)
    return labels


def report(client, round_, **query):
    return client.get(results_url("agreement", round_, **query)).context["report"]


def freeze(client, round_, rule, **form):
    client.post(results_url("freeze", round_), {"name": rule, "rule": rule, **form})
    return round_.dataset.gold_sets.first()


def asked_labels(gold, round_):
    labels = dict(gold.frame.select("key", "label").rows())
    return [labels.get(item.post_id) for item in round_.items.order_by("pk")]


def test_kappa_equals_scikit_learns(round_, given, owner):
    assert report(owner, round_).overall.kappa.value == pytest.approx(cohen_kappa_score(*given))


def test_each_cell_of_the_confusion_matrix_opens_its_posts(round_, given, owner):
    cells = report(owner, round_).confusion().data
    assert cells["posts"].sum() == 20
    for count, url in cells.select("posts", "url").rows():
        assert owner.get(url).context["page"].paginator.count == count


def test_an_undefined_kappa_says_why(round_, owner, coder, analyst):
    before = report(analyst, round_).overall.kappa
    for client in (owner, coder):
        Desk(client, round_).label(["red"] * 20)
    page = analyst.get(results_url("agreement", round_))
    after = page.context["report"].overall.kappa
    assert before.value is after.value is None
    assert before.reason != after.reason
    assert html.escape(after.reason) in page.text


def test_after_a_merge_the_kappa_as_coded_shows_too(round_, given, owner):
    scheme = round_.codebook.latest.scheme
    _, green, blue = scheme.asked[0].options
    blue.merged_into = green.id
    revise(round_.codebook, owner.user, scheme, 1)
    shown = report(owner, round_)
    merged = [[name.replace("blue", "green") for name in names] for names in given]
    assert shown.overall.kappa.value == pytest.approx(cohen_kappa_score(*merged))
    assert shown.as_coded.kappa.value == pytest.approx(cohen_kappa_score(*given))


def test_ordinal_and_multiple_choice_questions_get_their_own_figures(owner, coder, dataset, project):
    options = [(name, "") for name in COLOURS]
    scale, ticks = simple_question("Scale", options, "ordinal"), simple_question("Ticks", options, "multiple")
    codebook = create_codebook(project, None, "Two", Scheme([scale, ticks]))
    round_ = new_round(owner, dataset, [owner, coder], codebook=codebook.pk)
    grades = noisy(1), noisy(2)
    sets = [[{a, b} for a, b in zip(noisy(seed), noisy(seed + 1), strict=True)] for seed in (3, 5)]
    for client, *answers in zip((owner, coder), grades, sets, strict=True):
        desk = Desk(client, round_)
        desk.send(*(desk.save(*each) for each in zip(desk.cards(), *answers, strict=True)))
    weighted = cohen_kappa_score(*grades, labels=COLOURS, weights="linear")
    assert report(owner, round_).overall.weighted_kappa.value == pytest.approx(weighted)
    red = cohen_kappa_score(*[["red" in ticked for ticked in each] for each in sets])
    assert report(owner, round_, question=ticks.id).by_label().rows[0][2] == pytest.approx(red)


def test_three_coders_get_pairwise_kappas_and_fleiss(owner, coder, analyst, dataset):
    round_ = new_round(owner, dataset, [owner, coder, analyst], coders_a_post=3)
    for seed, client in enumerate((owner, coder, analyst), 1):
        Desk(client, round_).label(noisy(seed))
    shown = report(owner, round_)
    assert shown.overall.kappa_name == "Fleiss' kappa"
    expected = [cohen_kappa_score(noisy(a), noisy(b)) for a, b in ((1, 2), (1, 3), (2, 3))]
    assert [pair.kappa.value for pair in shown.overall.pairs] == pytest.approx(expected)
    assert asked_labels(freeze(owner, round_, "majority"), round_) == [
        next((name for name in votes if votes.count(name) > 1), None)
        for votes in zip(*map(noisy, (1, 2, 3)), strict=True)
    ]


def test_a_pilot_stays_out_of_the_reported_kappa_and_of_gold(round_, given, owner, coder, dataset):
    pilot = new_round(owner, dataset, [owner, coder], codebook=round_.codebook_id, is_pilot="on", seed=9)
    Desk(owner, pilot).label(["red"] * 20)
    Desk(coder, pilot).label(["red"] + ["blue"] * 19)
    reported = owner.get(reverse("agreement", args=[dataset.pk, "codebooks", round_.codebook_id]))
    assert reported.context["report"].overall.kappa.value == pytest.approx(cohen_kappa_score(*given))
    assert freeze(owner, pilot, "agreed").number == 1


def test_adjudication_names_no_coder_keeps_their_labels_and_completes_the_gold(round_, given, owner, analyst):
    agreed = [a if a == b else None for a, b in zip(*given, strict=True)]
    early = freeze(owner, round_, "agreed")
    blue = round_.codebook.latest.scheme.asked[0].options[2].id
    page = analyst.get(results_url("adjudicate", round_))
    assert page.context["total"] == agreed.count(None) > 0
    assert "owner" not in page.text
    while "item" in page.context:
        page = analyst.post(
            results_url("adjudicate", round_), {"item": page.context["item"].pk, "label": blue}, follow=True
        )
    gold = freeze(owner, round_, "adjudicated")
    assert asked_labels(gold, round_) == [name or "blue" for name in agreed]
    assert asked_labels(early, round_) == agreed
    assert (early.sample, gold.sample["drawn"], gold.sample["skipped"]) == (None, 20, 0)
    assert "“Agreed only” leaves" in early.why_no_sample
    assert report(owner, round_).overall.kappa.value == pytest.approx(cohen_kappa_score(*given))
    comparison = owner.get(reverse("gold_compare", args=[gold.dataset_id, early.number, gold.number]))
    assert comparison.context["comparison"].agreement.agreement.value == 1


def test_gold_covers_a_texts_copies_and_can_use_coarse_groups(owner, project):
    dataset = import_rows(project, [{"text": text} for text in ("cat", "cat", "oak")])
    round_ = new_round(owner, dataset, [owner], draw="first", coders_a_post=1)
    Desk(owner, round_).label(["red", "green"])
    scheme = round_.codebook.latest.scheme
    scheme.asked[0].options[0].group = "warm"
    revise(round_.codebook, owner.user, scheme, 1)
    assert freeze(owner, round_, "majority", coarse="on").classes == [["warm", 2], ["green", 1]]


def test_a_post_that_waits_for_a_coder_stays_out_of_gold(round_, owner, coder):
    Desk(owner, round_).label(["red"] * 20)
    Desk(coder, round_).label(["red"] * 5)
    gold = freeze(owner, round_, "adjudicated")
    assert asked_labels(gold, round_) == ["red"] * 5 + [None] * 15
    assert gold.sample is None


@pytest.mark.parametrize("format", ["csv", "xlsx", "jsonl", "parquet"])
@pytest.mark.parametrize("shape", ["long", "wide"])
def test_an_export_comes_back_unchanged_when_imported(owner, coder, project, shape, format):
    names = ["=SUM(A1)", "+1", "-", "@all"]
    rows = [
        {"id": str(2**62 + i), "text": f"@name post {i}", "label": "old", "coder": "x"} for i in range(20)
    ]
    round_ = new_round(owner, import_rows(project, rows), [owner, coder], labels="\n".join(names))
    for seed, client in enumerate((owner, coder)):
        Desk(client, round_).label(noisy(seed, names))
    content = owner.get(results_url("label_export", round_, shape=shape, format=format)).getvalue()
    upload = {"file": SimpleUploadedFile(f"labels.{format}", content), "name": "Again"}
    assert owner.post(reverse("label_import", args=[round_.dataset_id]), upload).status_code == 302

    def labels(each):
        answers = Answers([each], each.codebook.latest.scheme.asked[0])
        post_of = answers.post_of_item()
        return {(post_of[one.item], one.coder): answers.question.named(one.value) for one in answers.in_order}

    assert labels(round_.dataset.rounds.get(name="Again")) == labels(round_)


def test_the_long_export_has_the_record_of_each_label_and_no_formula(owner, project):
    dataset = import_rows(project, [{"id": "007", "text": "@a hi", "city": "=Oslo"}])
    round_ = new_round(owner, dataset, [owner])
    desk = Desk(owner, round_)
    card = desk.cards()[0]
    desk.send(desk.save(card, "blue"), desk.save(card, "red", is_flagged=True, note="-odd"))

    def exported(**query):
        return owner.get(results_url("label_export", round_, **query)).getvalue().decode("utf-8-sig")

    exact = json.loads(exported(format="jsonl"))
    expected = {"post": "007", "coder": "owner", "label": "red", "note": "-odd", "codebook_version": 1}
    assert exact.items() >= {**expected, "text": "@a hi", "city": "=Oslo", "probability": 1.0}.items()
    assert not any(
        cell.startswith(tuple("=+-@")) for row in csv.reader(io.StringIO(exported())) for cell in row
    )
    assert [row["label"] for row in csv.DictReader(io.StringIO(exported(shape="history")))] == ["blue", "red"]
    assert "-odd" in owner.get(results_url("flags", round_)).text


@pytest.mark.parametrize(
    ("lines", "cause"),
    [("x,ann,red\nx,bob,blue", "such as “x”"), ("1,ann,red\n1,bob,pink", "no label “pink”")],
)
def test_an_import_that_does_not_fit_names_the_cause_and_leaves_nothing(owner, project, lines, cause):
    dataset = import_rows(project, [{"id": "1", "text": "hello"}])
    codebook = new_round(owner, dataset, [owner]).codebook
    upload = {
        "file": SimpleUploadedFile("l.csv", f"item,worker,label\n{lines}\n".encode()),
        "name": "Bad",
        "codebook": codebook.pk,
    }
    assert cause in owner.post(reverse("label_import", args=[dataset.pk]), upload).text
    assert dataset.rounds.count() == 1
