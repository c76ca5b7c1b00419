import io
import re

import numpy as np
import polars as pl
import pytest
from django.urls import reverse
from django.utils.html import escape

from analysis.supervised.samples import candidates, matched
from annotation import draw_sample, shares
from annotation.datasets.sample import sample_rows
from annotation.gold.models import GoldSet
from annotation.labelling.models import Draw, Label
from tests.analysis.runs.launched import finished_run
from tests.building import import_rows, work_off
from tests.classifying import apply, coded_sample, train
from tests.labelling import ROUND_FORM
from topicsite.projects.membership import create_project


@pytest.fixture
def classifier(analyst, project):
    return train(analyst, import_rows(project, sample_rows(per_theme=6, seed=1)), split="random")


@pytest.fixture
def applied(analyst, classifier, dataset):
    """Labels on another dataset than the classifier learned from."""
    return apply(analyst, classifier, dataset)


def exported(client, applied, **query):
    response = client.get(applied.posts_url(format="csv", **query))
    return pl.read_csv(io.BytesIO(response.getvalue()))


def test_every_post_of_a_later_dataset_gets_a_label_marked_as_a_models(analyst, applied, dataset):
    table = exported(analyst, applied)
    assert len(table) == dataset.current.post_count
    assert (table["model_label"] == table["label"]).mean() > 0.55
    assert table["model_confidence"].is_between(0, 1).all()
    assert "not by people" in analyst.get(applied.posts_url()).text


def test_model_labels_make_no_gold_set_and_no_coders_label(applied, dataset):
    assert dataset.gold_sets.count() == 1
    assert not Label.objects.exists()


def test_applying_twice_reuses_the_labels(analyst, classifier, applied, dataset):
    assert apply(analyst, classifier, dataset) == applied


def test_it_cannot_be_applied_to_another_projects_dataset(analyst, outsider, classifier):
    foreign = import_rows(create_project(outsider.user, "Other"), [{"text": "rain"}])
    assert apply(analyst, classifier, foreign) is None


def test_a_classifier_that_came_without_its_model_says_so(analyst, classifier, dataset):
    classifier.levels.update(model_file="")
    with pytest.raises(AssertionError, match="Train it again"):
        apply(analyst, classifier, dataset)


def test_labels_outlast_their_classifier(owner, analyst, classifier, applied):
    owner.post(reverse("bin_classifier", args=[classifier.dataset_id, classifier.pk]))
    assert "since deleted" in analyst.get(applied.get_absolute_url()).text


def test_a_round_of_the_least_sure_is_recorded_as_not_random(analyst, coder, applied, dataset):
    form = {**ROUND_FORM, "draw": "chosen", "size": 10, "coders": [coder.user.pk], "coders_a_post": 1}
    analyst.post(applied.least_sure_url, form)
    work_off()
    round_ = dataset.rounds.get()
    asked = pl.col("key").is_in(list(round_.items.values_list("post", flat=True)))
    texts = applied.frame.filter(pl.col("text").is_first_distinct() & ~pl.col("trained"))
    assert (round_.draw, round_.item_count) == (Draw.CHOSEN, 10)
    assert set(round_.items.values_list("probability", flat=True)) == {None}
    assert texts.filter(asked)["confidence"].max() <= texts.filter(~asked)["confidence"].min()


def test_the_tabs_above_its_posts_order_them_by_confidence(analyst, applied):
    url = reverse("model_labels_posts", args=[applied.dataset_id, applied.pk])
    tabs = re.search(r'aria-label="Order">(.*?)</nav>', analyst.get(url).text, re.DOTALL)[1]
    links = {words: link for link, words in re.findall(r'href="([^"]*)"[^>]*>([^<]*)', tabs)}
    assert list(links) == ["Oldest first", "Least sure first", "Surest first"]
    confidence = dict(applied.frame["key", "confidence"].rows())
    for words, extreme in (("Least sure first", min), ("Surest first", max)):
        first, _ = analyst.get(url + links[words]).context["posts"][0]
        assert confidence[first.pk] == extreme(confidence.values())


def test_scores_open_on_something_that_has_posts_in_common(analyst, classifier):
    dataset = classifier.dataset
    own, run = apply(analyst, classifier, dataset), finished_run(analyst, dataset, method="kmeans")
    page = analyst.get(reverse("model_labels_compare", args=[dataset.pk, own.pk]))
    assert page.context["comparison"].other == run


def test_with_no_sample_there_is_no_interval_and_a_round_is_offered(analyst, applied):
    page = analyst.get(applied.get_absolute_url())
    assert page.context["report"].overall.corrected is None
    assert "Corrected share" not in page.text
    assert "Start that round" in page.text
    assert "transport" in analyst.get(applied.round_url()).text


def test_a_stratified_sample_corrects_the_shares_and_its_skips_are_reported(analyst, applied, dataset):
    coded_sample(analyst, dataset, size=150, skips=3, draw="stratified", strata="kind", equal_strata=True)
    page = analyst.get(applied.get_absolute_url())
    report = page.context["report"]
    truth = np.array([(dataset.current.frame["label"] == label).mean() for label in report.labels])
    found, alone = report.overall.corrected, report.overall.alone
    assert ((found.low < truth) & (truth < found.high)).sum() >= 5
    assert (found.high - found.low < alone.high - alone.low).all()
    assert "Coders skipped 3" in page.text
    assert "Shares count posts" in page.text


def test_shares_count_posts_or_distinct_texts(analyst, classifier, project):
    rows = sample_rows(per_theme=10)
    dataset = import_rows(project, rows + [rows[0] | {"id": str(n)} for n in range(100)])
    applied = apply(analyst, classifier, dataset)
    coded_sample(analyst, dataset, draw="all")
    posts = dataset.current.frame
    for unit, counted in (("posts", posts), ("texts", posts.unique("text", keep="first"))):
        context = analyst.get(applied.get_absolute_url(), {"unit": unit}).context
        truth = [(counted["label"] == label).mean() for label in context["report"].labels]
        assert context["report"].overall.corrected.share == pytest.approx(truth)
        count = context["table"].cells[0][1]
        assert analyst.get(count.url).context["page"].paginator.count == count.value


def test_python_draws_the_same_posts_and_gives_the_same_figures(analyst, classifier, project):
    rows = sample_rows(per_theme=20)
    dataset = import_rows(project, rows + [rows[0] | {"id": str(n)} for n in range(100)])
    applied = apply(analyst, classifier, dataset)
    coded_sample(analyst, dataset, size=60, seed=7)
    posts = pl.read_ndjson(
        analyst.get(applied.posts_url(format="jsonl")).getvalue(), infer_schema_length=None
    )
    coded = draw_sample(posts, 60, seed=7)
    asked = dataset.rounds.get().items.order_by("pk").values_list("post__source_id", "probability")
    assert list(asked) == coded["id", "probability"].rows()
    for unit in ("posts", "texts"):
        report = analyst.get(applied.get_absolute_url(), {"unit": unit}).context["report"]
        found, ours = report.overall.corrected, shares(posts, posts["model_label"], coded, unit=unit)
        theirs = sorted(zip(report.labels, found.share, found.low, found.high, strict=True))
        assert ours.rows() == [pytest.approx(row) for row in theirs]


def test_a_sample_of_a_search_speaks_for_those_posts_alone(analyst, applied, dataset):
    coded_sample(analyst, dataset, size=40, kind="reply")
    page = analyst.get(applied.get_absolute_url())
    assert page.context["report"].overall.size == (dataset.current.frame["reply_to"] != "").sum()
    assert "kind: Replies" in page.text
    count = page.context["table"].cells[0][1]
    assert analyst.get(count.url).context["page"].paginator.count == count.value


def test_a_sample_that_is_not_random_is_not_used(analyst, applied, dataset):
    gold = coded_sample(analyst, dataset, size=40, draw="first")
    page = analyst.get(applied.get_absolute_url(), {"sample": 2})
    assert page.context["report"].overall.corrected is None
    assert escape(gold.why_no_sample) in page.text
    assert "random" in gold.why_no_sample


def test_a_sample_of_another_version_is_not_used(analyst, classifier, project, dataset):
    coded_sample(analyst, dataset, size=40)
    applied = apply(analyst, classifier, import_rows(project, sample_rows(2, seed=5), dataset))
    assert "another version" in candidates(applied.categories)[0].objection


def test_the_sample_that_trained_it_is_not_used_nor_a_larger_one_with_the_same_seed(analyst, dataset):
    training = coded_sample(analyst, dataset, size=60, seed=1)
    applied = apply(analyst, train(analyst, dataset, training.number, split="random"), dataset)
    same_draw, fresh = (coded_sample(analyst, dataset, size=100, seed=seed) for seed in (1, 2))
    found = {each.gold: each for each in candidates(applied.categories)}
    assert "trained on it" in found[training].objection
    assert "trained on it" in found[same_draw].objection
    assert not found[fresh].objection
    assert (
        f"{found[fresh].trained} of the sample's texts were also among"
        in analyst.get(applied.get_absolute_url()).text
    )


def test_a_sample_with_other_labels_is_not_used_for_one_shared_name(analyst, applied, dataset):
    gold = coded_sample(analyst, dataset, size=40)
    GoldSet.objects.filter(pk=gold.pk).update(classes=[["happy", 20], ["Food", 20]])
    assert "other labels" in candidates(applied.categories)[0].objection


def test_labels_match_by_name_whatever_their_case_or_hash():
    assert matched(["Storm", "storm", "Food", "Other"], ["#storm", "Food"]) == {
        "Food": "Food",
        "Storm": "#storm",
    }


def test_no_round_is_offered_when_the_classifier_learned_from_every_text(analyst, classifier, applied):
    own = analyst.get(apply(analyst, classifier, classifier.dataset).get_absolute_url()).text
    other = analyst.get(applied.get_absolute_url()).text
    for offer in ("Start that round", "Label the least sure"):
        assert offer in other
        assert offer not in own
    assert "learned from every one of these texts" in own


def test_labelling_again_gives_new_labels_only_once_an_erasure_has_retrained_the_classifier(owner, dataset):
    classifier = train(owner, dataset, split="random")
    first = apply(owner, classifier, dataset)
    assert apply(owner, classifier, dataset) == first
    assert "learn again" not in owner.get(first.get_absolute_url()).text
    owner.post(reverse("erase", args=[dataset.pk]), {"author": dataset.current.frame["author"][0]})
    assert [job.error for job in work_off() if not job.is_done] == []
    assert "learn again" in owner.get(first.get_absolute_url()).text
    second = apply(owner, classifier, dataset)
    assert apply(owner, classifier, dataset) == second != first
