"""An answer belongs to a text, a question and a coder, whichever round or file brought it."""

import csv
import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone
from sklearn.metrics import cohen_kappa_score
from xlsxwriter import Workbook

from annotation.formats.votes import read_votes
from annotation.gold.models import GoldSet
from annotation.labelling.answers import Answers
from annotation.labelling.codebooks import create_codebook, revise, simple_question
from annotation.labelling.models import Label, Verdict
from annotation.labelling.scheme import Scheme
from tests.analysis.report.reading import Downloaded
from tests.building import import_rows, work_off
from tests.labelling import Desk, add_question, new_round, results_url
from topicsite.cli import main

ANN = ["red", "green", "red", "green", "red", "red"]
BOB = ["red", "green", "green", "green", "blue", "red"]


@pytest.fixture
def posts(project):
    """Posts 0 to 29 differ. Post 30 is a copy of post 0."""
    return import_rows(project, [{"id": str(i), "text": f"post {i % 30}"} for i in range(31)])


def upload(client, dataset, name, content, **form):
    """Send the form as its page offers it, and give the page that follows."""
    url = reverse("label_import", args=[dataset.pk])
    codebook = client.get(url).context["form"]["codebook"].value() or ""
    file = SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)
    return client.post(url, {"file": file, "name": name, "codebook": codebook, **form}, follow=True)


def one_coders(labels):
    return "id,text,label\n" + "".join(f"{i},post {i},{label}\n" for i, label in enumerate(labels))


def overall(dataset, name, **query):
    return reverse(name, args=[dataset.pk, "codebooks", dataset.rounds.latest("pk").codebook_id], query=query)


def counted(dataset):
    round_ = dataset.rounds.latest("pk")
    return Answers(list(dataset.rounds.main().order_by("pk")), round_.codebook.latest.scheme.asked[0])


def freeze(client, round_, rule="adjudicated"):
    client.post(results_url("freeze", round_), {"name": "Gold", "rule": rule})
    return round_.dataset.gold_sets.first()


def by_id(gold):
    return dict(
        gold.frame.join(gold.version.frame.select("key", "id"), on="key").select("id", "label").rows()
    )


def decide(client, round_, name):
    page = client.get(results_url("adjudicate", round_))
    label = next(option.id for option, *_ in page.context["options"] if option.name == name)
    sent = {"item": page.context["item"].pk, "label": label}
    return client.post(results_url("adjudicate", round_), sent, follow=True)


def test_two_coders_files_are_compared_and_a_copy_shares_its_texts_label(owner, posts):
    upload(owner, posts, "ann.csv", one_coders(ANN))
    assert "Added to the codebook: “blue”" in upload(owner, posts, "bob.csv", one_coders(BOB)).text
    for url in (
        *(results_url("agreement", each) for each in posts.rounds.all()),
        overall(posts, "agreement"),
    ):
        report = owner.get(url).context["report"]
        assert report.overall.kappa.value == pytest.approx(cohen_kappa_score(ANN, BOB))
        assert "the imported texts alone" in report.describes
    gold = freeze(owner, posts.rounds.latest("pk"))
    assert by_id(gold) == {"0": "red", "30": "red", "1": "green", "3": "green", "5": "red"}
    assert "imported" in gold.why_no_sample


def test_two_files_of_one_pilot_are_compared(owner, posts):
    for name, labels in (("ann.csv", ANN), ("bob.csv", BOB)):
        upload(owner, posts, name, one_coders(labels), is_pilot="on")
    assert owner.get(results_url("agreement", posts.rounds.latest("pk"))).context["report"].overall.items == 6


def test_a_file_that_names_no_coder_never_replaces_someone_elses_labels(owner, posts):
    assert "Give the coder" in upload(owner, posts, "labels (1).csv", one_coders(ANN)).text
    upload(owner, posts, "week.csv", one_coders(ANN))
    assert "Give the coder" in upload(owner, posts, "week.csv", one_coders(BOB)).text
    upload(owner, posts, "week.csv", one_coders(BOB), coder_name="bob")
    assert len(counted(posts).disputed) == 2


def test_a_workbook_with_a_sheet_for_each_coder_is_read_whole(owner, posts, tmp_path, capsys):
    with Workbook(path := tmp_path / "team.xlsx") as book:
        book.add_worksheet("Sheet").write_row(0, 0, ["Please label each post"])
        for name, labels in (("Ann", ANN), ("Bob", BOB), ("Final", ["", "", "green"])):
            sheet = book.add_worksheet(name)
            for number, row in enumerate(csv.reader(io.StringIO(one_coders(labels)))):
                sheet.write_row(number, 0, row)
        book.add_worksheet("Empty")
    page = upload(owner, posts, path.name, path.read_bytes())
    assert "no labels were found: “Sheet”, “Empty”" in page.text
    assert (len(counted(posts).disputed), len(counted(posts).undecided)) == (2, 1)
    main(["agreement", str(path), "--json"])
    assert json.loads(capsys.readouterr().out)["cohen_kappa"] == pytest.approx(cohen_kappa_score(ANN, BOB))


@pytest.mark.parametrize("has_codebook", [False, True])
def test_a_cell_with_a_list_ticks_each_label(owner, posts, has_codebook):
    form = {}
    if has_codebook:
        question = simple_question(
            "Why?", [(name, "") for name in ("Family", "Money", "Money, mostly")], "multiple"
        )
        form["codebook"] = create_codebook(posts.project, None, "Reasons", Scheme([question])).pk
    upload(
        owner,
        posts,
        "x.csv",
        'item,coder,label\n1,a,"Money, Family"\n1,b,"Family,Money"\n2,a,Money\n',
        **form,
    )
    answers = counted(posts)
    assert [answers.question.named(each.value) for each in answers.in_order] == ["Family|Money"] * 2 + [
        "Money"
    ]


def test_a_second_coders_lists_widen_the_codebook_but_other_labels_are_refused(owner, posts):
    upload(owner, posts, "ann.csv", "id,label\n1,Money\n2,Family\n")
    assert "has no label “yes”" in upload(owner, posts, "bob.csv", "id,label\n1,yes\n2,no\n").text
    upload(owner, posts, "bob.csv", 'id,label\n1,"Money, Health"\n2,"Money, Family"\n')
    answers = counted(posts)
    named = [answers.question.named(each.value) for each in answers.in_order]
    assert named == ["Money", "Family", "Money|Health", "Family|Money"]


def test_a_round_with_no_answer_yet_has_empty_exports(owner, coder, posts):
    round_ = new_round(owner, posts, [coder])
    for shape in ("long", "wide", "history"):
        [header] = owner.get(results_url("label_export", round_, shape=shape)).getvalue().splitlines()
        assert b"post," in header


def test_a_coder_who_gave_two_copies_different_labels_is_told(owner, posts):
    page = upload(owner, posts, "x.csv", "item,coder,label\n0,a,red\n30,a,blue\n30,b,red\n")
    assert "another label earlier in the file: 1." in page.text
    assert list(counted(posts).by_item.values()) == [dict.fromkeys("ab", counted(posts).in_order[0].value)]


def test_a_text_that_two_rounds_ask_counts_once_on_the_page_and_in_the_report(owner, coder, posts):
    first = new_round(owner, posts, [owner, coder], draw="first", size=10)
    for client in (owner, coder):
        Desk(client, first).label(["red", "green"] * 5)
    assert owner.get(overall(posts, "agreement")).context["report"].not_blind == 0
    second = new_round(owner, posts, [owner, coder], draw="first", size=20, codebook=first.codebook_id)
    Desk(owner, second).label(["blue"] * 20)
    Desk(coder, second).label(["blue"] * 20)
    report = owner.get(overall(posts, "agreement")).context["report"]
    assert (report.overall.items, report.overall.agreement.value) == (20, 1)
    # The owner had read the first round's results before changing ten answers.
    assert report.not_blind == 10
    words = Downloaded(owner, posts).words
    assert "20 texts were labelled" in words
    assert "This kappa describes the earliest of the dataset's posts" in words


def test_a_kappa_and_its_downloads_say_what_they_describe(owner, coder, posts):
    drawn = new_round(owner, posts, [owner, coder], size=6)
    for client, labels in ((owner, ANN), (coder, BOB)):
        Desk(client, drawn).label(labels)
    for by_copies, words in ((False, "the distinct texts of"), (True, "rather than distinct texts")):
        posts.rounds.update(design={**drawn.design, "by_copies": by_copies})
        assert words in owner.get(results_url("agreement", drawn)).text
        for exhibit, format_ in (("kappa-by-label", "csv"), ("kappa-by-label", "tex"), ("confusion", "csv")):
            file = owner.get(results_url("agreement", drawn, exhibit=exhibit, format=format_))
            assert words in file.getvalue().decode()
        assert ("in proportion to its number of copies" in Downloaded(owner, posts).words) == by_copies
    upload(owner, posts, "x.csv", "id,ann,bob\n" + "".join(f"{i},red,red\n" for i in range(30)))
    assert "drawn in different ways" in owner.get(overall(posts, "agreement")).text


@pytest.fixture
def disputed(owner, posts):
    """Ann says red and Bob green of post 1, and the owner has decided on red."""
    upload(owner, posts, "x.csv", "id,coder:ann,coder:bob\n1,red,green\n2,blue,blue\n")
    decide(owner, posts.rounds.get(), "red")
    return posts.rounds.get()


def test_a_decision_lapses_when_its_coders_come_to_agree(owner, posts, disputed):
    early = freeze(owner, disputed)
    upload(owner, posts, "x.csv", "item,coder,label\n1,Ann,green\n")
    assert (by_id(early)["1"], by_id(freeze(owner, disputed))["1"]) == ("red", "green")
    assert "Lapsed" in owner.get(results_url("adjudicate", disputed)).text


def test_a_lapsed_decision_stays_lapsed_when_the_same_disagreement_returns(owner, posts, disputed):
    for label in ("green", "red"):
        upload(owner, posts, "x.csv", f"item,coder,label\n1,ann,{label}\n")
    assert (counted(posts).verdicts, len(counted(posts).undecided)) == ({}, 1)
    decide(owner, disputed, "green")
    assert by_id(freeze(owner, disputed))["1"] == "green"


def test_answering_an_added_question_does_not_renew_a_posts_older_answers(owner, posts):
    first = new_round(owner, posts, [owner], draw="first", size=1, coders_a_post=1)
    Desk(owner, first).label(["red"])
    again = {"draw": "first", "size": 1, "coders_a_post": 1, "codebook": first.codebook_id}
    Desk(owner, new_round(owner, posts, [owner], **again)).label(["green"])
    add_question(first)
    desk = Desk(owner, first)
    (card,) = desk.cards()
    for saved, counts in (("red", "green"), ("blue", "blue")):
        assert desk.send(desk.save(card, saved, "yes"))["refused"] == []
        answers = counted(posts)
        assert [answers.question.named(each.value) for each in answers.in_order] == [counts]


def test_another_disagreement_is_asked_anew_but_one_more_vote_is_not(owner, posts, disputed):
    upload(owner, posts, "x.csv", "item,coder,label\n1,cy,green\n")
    assert counted(posts).undecided == []
    upload(owner, posts, "x.csv", "item,coder,label\n1,ann,blue\n")
    assert len(counted(posts).undecided) == 1


def test_a_stored_decision_with_no_votes_stands_while_its_coders_differ(owner, posts, disputed):
    Verdict.objects.update(votes=None)
    assert len(counted(posts).verdicts) == 1
    upload(owner, posts, "x.csv", "item,coder,label\n1,ann,green\n")
    assert counted(posts).verdicts == {}


def test_a_decision_can_be_seen_changed_and_taken_back(owner, posts, disputed):
    url = results_url("adjudicate", disputed)
    [row] = owner.get(url).context["decisions"]
    assert "decided as “red”" in owner.get(row["url"]).text
    blue = disputed.codebook.latest.scheme.asked[0].options[0].id
    assert "not saved" in owner.post(url, {"item": row["item"]}).text
    assert "not saved" in owner.post(url, {"item": 0, "label": blue}).text
    owner.post(url, {"item": row["item"], "label": blue})
    assert by_id(freeze(owner, disputed))["1"] == "blue"
    assert owner.post(url, {"withdraw": row["item"]}, follow=True).context["decided"] == 0
    assert "1" not in by_id(freeze(owner, disputed))


@pytest.mark.parametrize("is_pilot", ["", "on"])
def test_every_export_imported_again_changes_nothing(owner, coder, posts, tmp_path, is_pilot):
    round_ = new_round(owner, posts, [owner, coder], size=6, labels="NA\nna\n=1\nYes, but", is_pilot=is_pilot)
    desk = Desk(owner, round_)
    changed, undone, *_ = cards = desk.cards()
    desk.send(*(desk.save(card, "NA") for card in cards))
    desk.send(desk.save(changed, "=1"), desk.save(undone, status="open"))
    desk.send(desk.save(undone, status="skipped"))
    Desk(coder, round_).label(["NA", "na", "Yes, but", "NA", "=1", "NA"])
    decide(owner, round_, "na")
    before = Label.objects.count(), Verdict.objects.count(), 1
    kappa_n = owner.get(results_url("agreement", round_)).context["report"].overall.items
    read = set()
    for shape in ("long", "wide", "history"):
        for format_ in ("csv", "xlsx", "jsonl", "parquet"):
            content = owner.get(results_url("label_export", round_, shape=shape, format=format_)).getvalue()
            page = upload(owner, posts, f"again.{format_}", content)
            assert "Labels that were here already: 11." in page.text, (shape, format_)
            assert (Label.objects.count(), Verdict.objects.count(), posts.rounds.count()) == before
            (path := tmp_path / f"again.{format_}").write_bytes(content)
            read.add(frozenset(row[:4] for row in read_votes(path).rows()))
    assert (len(read), kappa_n) == (1, 5)


def test_a_wide_export_brings_its_decisions_into_a_new_codebook(owner, posts, disputed):
    content = owner.get(results_url("label_export", disputed, shape="wide")).getvalue()
    upload(owner, posts, "wide.csv", content, codebook="")
    assert by_id(freeze(owner, posts.rounds.latest("pk"))) == {"1": "red", "2": "blue"}


def test_an_old_export_does_not_undo_a_later_answer(owner, posts):
    upload(owner, posts, "x.csv", "item,coder,label,time\n1,a,red,2020-01-01\n2,a,blue,2020-01-01\n")
    old = owner.get(overall(posts, "label_export", shape="long")).getvalue()
    upload(owner, posts, "x.csv", "item,coder,label\n1,a,blue\n")
    assert "has given a later answer: 1." in upload(owner, posts, "old.csv", old).text
    assert len({answer.value for answer in counted(posts).in_order}) == 1


@pytest.fixture
def after_training(owner, posts):
    """A round of ten, and then a random one of eight that left those out."""
    alone = {"coders": [owner], "coders_a_post": 1}
    training = new_round(owner, posts, **alone, draw="first", size=10, name="Training")
    shares = new_round(owner, posts, **alone, size=8, skip_asked="on", codebook=training.codebook_id)
    Desk(owner, shares).label(["green"] * 8)
    return training, shares


def test_texts_that_a_draw_left_out_join_its_sample_for_certain(owner, posts, after_training):
    training, shares = after_training
    Desk(owner, training).label(["red"] * 10)
    gold = freeze(owner, shares)
    assert (gold.why_no_sample, gold.sample_size, gold.sample["certain"]) == ("", 18, 10)
    assert dict(gold.frame.select("label", "probability").rows()) == {"red": 1, "green": pytest.approx(0.4)}
    assert by_id(gold)["30"] == "red"
    assert (1 / gold.frame["probability"]).sum() == pytest.approx(31)
    owner.post(overall(posts, "freeze"), {"name": "Both", "rule": "adjudicated"})
    assert posts.gold_sets.first().frame.equals(gold.frame)


def test_a_set_that_is_no_sample_has_the_one_reason(owner, posts, after_training):
    training, shares = after_training
    Desk(owner, training).label(["red"] * 7)
    owner.post(reverse("round_lift", args=[posts.pk, training.pk]))
    assert freeze(owner, shares).why_no_sample.endswith("asked. Of those, 3 are not fully coded.")
    assert "first posts by time" in freeze(owner, training).why_no_sample
    posts.rounds.filter(pk=training.pk).update(deleted_at=timezone.now())
    assert "since been deleted" in freeze(owner, shares).why_no_sample
    posts.rounds.filter(pk=shares.pk).update(design={**shares.design, "by_copies": False, "left_out": None})
    assert "since been deleted" in freeze(owner, shares).why_no_sample


@pytest.mark.parametrize(("draw", "reason"), [("random", ""), ("first", "not drawn at random")])
def test_a_sample_may_lack_a_pilots_texts_only_if_chance_chose_them(owner, posts, draw, reason):
    alone = {"coders": [owner], "coders_a_post": 1, "size": 5}
    pilot = new_round(owner, posts, **alone, draw=draw, is_pilot="on")
    Desk(owner, pilot).label(["blue"] * 5)
    main = new_round(owner, posts, **alone, skip_asked="on", codebook=pilot.codebook_id)
    Desk(owner, main).label(["red"] * 5)
    gold = freeze(owner, main)
    assert (gold.labels, gold.sample is None) == (["red"], bool(reason))
    assert reason in gold.why_no_sample


def test_answers_from_another_round_complete_a_sample(owner, coder, analyst, posts):
    sample = new_round(owner, posts, [owner, coder], size=6)
    Desk(owner, sample).label(["red"] * 6)
    upload(owner, posts, "coder.csv", one_coders(["red"] * 30))
    gold = freeze(analyst, sample)
    assert (gold.why_no_sample, gold.sample_size) == ("", 6)
    analyst.post(overall(posts, "freeze"), {"name": "All", "rule": "adjudicated"})
    assert "joins rounds" in posts.gold_sets.first().why_no_sample


def test_an_erasure_makes_a_frozen_sample_smaller(owner, posts):
    round_ = new_round(owner, posts, [owner], size=30, coders_a_post=1)
    desk = Desk(owner, round_)
    cards = {card["post"]["text"]: card for card in desk.cards()}
    desk.send(
        desk.save(cards.pop("post 8"), status="skipped"), *(desk.save(c, "red") for c in cards.values())
    )
    gold = freeze(owner, round_)
    for post, size, skipped in (("7", 29, 1), ("8", 28, 0)):
        receipt = owner.post(reverse("erase", args=[posts.pk]), {"source_id": post}).url
        work_off()
        gold.refresh_from_db()
        assert (gold.sample_size, gold.sample["skipped"]) == (size, skipped)
        assert "Gold 1: Gold</a></td><td>Gold set<" in owner.get(receipt).text
    assert "2 of its posts were erased" in owner.get(results_url("agreement", round_)).text
    assert "about 28 distinct texts" in Downloaded(owner, posts).words


def test_a_samples_page_gives_the_datasets_shares_and_not_those_of_its_own_copies(owner, project):
    dataset = import_rows(project, [{"id": str(i), "text": f"post {max(i, 99)}"} for i in range(400)])
    round_ = new_round(owner, dataset, [owner], size=40, coders_a_post=1)
    desk = Desk(owner, round_)
    desk.send(
        *(desk.save(card, "red" if card["post"]["text"] == "post 99" else "green") for card in desk.cards())
    )
    page = owner.get(freeze(owner, round_).get_absolute_url())
    _, count, share, low, high, _ = page.context["classes"].rows[0]
    assert (count.value, share.value) == (100, pytest.approx(0.25))
    assert low.value <= 0.25 <= high.value < 0.4


def test_a_text_waits_for_its_coders_answers_to_a_question_that_was_added(owner, coder, posts):
    round_ = new_round(owner, posts, [owner, coder], size=2)
    Desk(coder, round_).label(["red"] * 2)
    scheme = round_.codebook.latest.scheme
    scheme.questions.append(added := simple_question("Funny?", [("yes", ""), ("no", "")]))
    revise(round_.codebook, owner.user, scheme, 1)
    desk = Desk(owner, round_)
    desk.send(*(desk.save(card, "red", "yes") for card in desk.cards()))
    answers = Answers([round_], added)
    assert (len(answers.by_item), answers.complete) == (2, {})


def test_a_gold_set_in_the_bin_is_offered_nowhere_and_its_number_stays_taken(owner, posts, disputed):
    gold = freeze(owner, disputed)
    GoldSet.objects.update(name="Binned")
    delete = reverse("bin_gold", args=[posts.pk, gold.number])
    assert delete in owner.get(gold.get_absolute_url()).text
    owner.post(delete, follow=True)
    assert owner.get(gold.get_absolute_url()).status_code == owner.get(gold.posts_url()).status_code == 404
    for page in ("gold_list", "run_new", "classifier_new", "runs", "report"):
        assert "Binned" not in owner.get(reverse(page, args=[posts.pk])).text
    assert "Binned" not in Downloaded(owner, posts).words
    assert freeze(owner, disputed).number == 2
    GoldSet.objects.all().delete()
    assert freeze(owner, disputed).number == 3
