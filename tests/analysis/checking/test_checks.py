import html
import re
from collections import Counter

import polars as pl
import pytest
from django.urls import reverse

from analysis.bundle.models import Form
from analysis.runs.editing import merge, rename
from analysis.runs.topics import Topics
from annotation.datasets.models import Post
from annotation.judging.intruders import IntruderScores
from annotation.judging.models import ATTENTION_CHECK, Study
from annotation.judging.quality import records
from annotation.judging.scoring import Results
from annotation.judging.studies import open_link, set_rejected
from annotation.labelling.models import Round, Slot
from annotation.labelling.precision import Precision
from annotation.stats.rates import rate
from tests.analysis.bundle.test_importing import send
from tests.analysis.report.reading import Downloaded
from tests.analysis.runs.launched import act, finished_run
from tests.building import work_off
from tests.judging import Guest
from tests.labelling import Desk, results_url
from tests.live_judging import STUDY_FORM
from tests.marked_project import bundle_of
from topicsite.stored.registry import rows_of

TEST = {**STUDY_FORM, "judges_per_post": 2, "questions_a_topic": 3, "posts_a_question": 4, "seed": 1}


@pytest.fixture
def run(owner, dataset):
    """Five topics, after a merge."""
    run = finished_run(owner, dataset, method="kmeans")
    merge(run, [4, 5])
    rename(run, 0, "Secret name")
    return run


def topic_of_text(run):
    topics = dict(Topics(run).frame["key", "topic"].rows())
    return {post.readable: topics[post.pk] for post in Post.objects.filter(pk__in=topics).order_by("-pk")}


def new_test(owner, run, **form):
    act(owner, run, "intruder_test", **TEST, checks_attention="on", **form)
    open_link(Study.objects.get())
    return Study.objects.get()


def judge_all(study, choose):
    guest = Guest(study)
    while questions := (page := guest.page()).split("<fieldset")[1:]:
        assert "Secret" not in page
        texts = [re.findall(r'<span class="written"[^>]*>(.*?)</span>', each, re.S) for each in questions]
        answers = {f"answer-{at}": choose([*map(html.unescape, each)]) + 1 for at, each in enumerate(texts)}
        task = re.search(r'name="task" value="(\d+)"', page)[1]
        assert guest.client.post(guest.url, {"task": task, **answers, "answer-0": 5}).status_code == 400
        assert guest.client.post(guest.url, {"task": task, **answers}).status_code == 302
    return guest.judge


def test_an_intruder_test_scores_the_repaired_topics_as_they_were_drawn(owner, run, outsider):
    study, topic_of = new_test(owner, run), topic_of_text(run)
    merge(run, [0, 1])
    shown = [key for item in study.items.filter(gold="") for key in item.shown]
    assert len(set(shown)) == len(shown) == 60

    def careful(texts):
        if ATTENTION_CHECK in texts:
            return texts.index(ATTENTION_CHECK)
        topics = [topic_of[text] for text in texts]
        assert len(set(texts)) == 4
        assert sorted(Counter(topics).values()) == [1, 3]
        return min(range(4), key=lambda place: topics.count(topics[place]))

    judge_all(study, careful)
    careless = judge_all(study, lambda texts: (careful(texts) + 1) % 4)
    scores = IntruderScores(Results(study))
    assert [(each.number, each.shares) for each in scores.topics] == [(n, [0.5] * 3) for n in range(5)]
    assert ["Misses gold" in each.warnings for each in records(Results(study))] == [False, True]

    set_rejected(careless, True)
    found = IntruderScores(Results(study)).overall
    assert (found.figure.value, found.figure.low) == pytest.approx((1, rate([1] * 15).low))
    assert (found.p, found.verdict) == (pytest.approx(0.25**15), "Above chance")
    for name in ("study", "study_results", "study_posts", "study_judges", "study_exchange", "study_settings"):
        assert owner.get(study.url(name)).status_code == 200
    assert "Missed" in owner.get(study.url("study_one_judge", careless.pk)).text
    assert "0 · Secret name" in owner.get(study.url("study_story", 1)).text
    assert pl.read_csv(owner.get(study.url("study_export", file="counted")).getvalue())["found"].sum() == 15
    assert study.name in owner.get(reverse("run_checks", args=[run.dataset_id, run.pk])).text
    words = Downloaded(owner, run.dataset).words
    assert "5 topics of “Run" in words
    assert "as repaired when it was drawn" in words

    send(outsider, bundle_of(run.dataset.project, "full"))
    copy = rows_of(Study, outsider.user.memberships.get().project).get()
    assert IntruderScores(Results(copy)).overall == found

    gone = next(key for item in study.items.filter(gold="") for key in item.shown if key != item.post_id)
    left = sum(gone not in item.shown for item in study.items.filter(gold=""))
    owner.post(reverse("erase", args=[run.dataset_id]), {"source_id": Post.objects.get(pk=gone).source_id})
    work_off()
    assert study.items.filter(gold="").count() == IntruderScores(Results(study)).overall.figure.n <= left < 15
    assert owner.get(study.url("study_posts")).status_code == 200


def test_one_topic_makes_no_test(owner, run):
    merge(run, [0, 1, 2, 3, 4])
    assert "A test needs two topics" in act(owner, run, "intruder_test", **TEST).text
    assert not Study.objects.exists()


def test_a_round_by_topic_is_blind_and_gives_each_topics_precision(owner, coder, run, outsider):
    form = {"name": "Check", "size": 6, "seed": 1, "coders_a_post": 2, "overlap": 100}
    act(owner, run, "precision_round", **form, coders=[owner.user.pk, coder.user.pk])
    round_, topics = Round.objects.get(), Topics(run)
    url = reverse("round_precision", args=[run.dataset_id, round_.pk])
    names, sizes = {str(each.number): each.name for each in topics}, [each.size for each in topics]
    assert Counter(round_.items.values_list("stratum", flat=True)).items() >= dict.fromkeys(names, 6).items()
    assert owner.get(url).status_code == owner.get(run.get_absolute_url()).status_code == 403

    merge(run, [0, 1])
    for client, wrong in ((owner, {"2"}), (coder, {"2", "3"})):
        desk = Desk(client, round_)
        cards = desk.cards()
        assert "stratum" not in str(cards)
        strata = [Slot.objects.get(pk=card["slot"]).item.stratum for card in cards]
        desk.label([names["0" if each in wrong or each not in names else each] for each in strata])
    found = Precision(round_)
    assert [each.figure.value for each in found.topics] == pytest.approx([1, 1, 0, 0.5, 1])
    assert sum(each.size for each in found.topics) == sum(sizes)
    truth = sum(each.size * each.figure.value for each in found.topics) / sum(sizes)
    assert found.overall.low < found.overall.value == pytest.approx(truth)
    assert "Secret name (12)" in owner.get(url).text
    assert owner.get(results_url("labelled_posts", round_, stratum=2)).status_code == 200
    assert (
        "Check" in owner.get(reverse("run_checks", args=[run.dataset_id, run.pk])).context["rounds"][0].name
    )
    owner.post(results_url("freeze", round_), {"name": "By topic", "rule": "majority"})
    assert "no majority" in run.dataset.gold_sets.get(name="By topic").why_no_sample
    words = Downloaded(owner, run.dataset).words
    assert "stratified by topic" in words
    assert "Precision of each topic" in words

    send(outsider, bundle_of(run.dataset.project, Form.PSEUDONYMISED))
    copy = rows_of(Round, outsider.user.memberships.get().project).get()
    assert Precision(copy).overall == found.overall
    assert copy.design["topics"]["run"] == copy.dataset.runs.get().pk
