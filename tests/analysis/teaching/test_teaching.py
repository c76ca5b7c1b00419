import pytest
from django.urls import reverse

from analysis.engine.classifiers.linear import Linear
from analysis.runs.corpora import corpus_with
from analysis.supervised.models import Classifier
from annotation.gold.models import GoldSet
from annotation.labelling import teaching
from annotation.labelling.models import Round, Slot
from annotation.labelling.scope import Scope
from annotation.labelling.teaching import AHEAD, SUGGESTED, Lessons
from tests.analysis.bundle.test_importing import send
from tests.analysis.report.reading import Downloaded
from tests.building import work_off
from tests.labelling import Desk, miscounted, new_round
from tests.marked_project import bundle_of
from topicsite.stored.registry import rows_of


@pytest.fixture
def truth(dataset):
    return dict(dataset.current.frame["key", "label"].rows())


@pytest.fixture
def start(owner, coder, dataset, truth):
    def start(size, **more):
        form = {"name": "Lessons", "seed": 1, "coders_a_post": 1, "overlap": 100, "encoder": "static"}
        form |= {"labels": "\n".join(sorted(set(truth.values()))), "size": size, "coders": [coder.user.pk]}
        assert owner.post(reverse("teaching_new", args=[dataset.pk]), form | more).status_code == 302
        return Round.objects.latest("pk")

    return start


@pytest.fixture
def label(truth, django_capture_on_commit_callbacks, monkeypatch):
    """Labels so many posts rightly, one at a time, and gives their keys."""
    monkeypatch.setattr("topicsite.jobs.lifecycle.nudge", lambda queues: None)

    def label(desk, count):
        keys = []
        for _ in range(count):
            (card,) = desk.cards(1)
            keys.append(Slot.objects.get(pk=card["slot"]).item.post_id)
            with django_capture_on_commit_callbacks(execute=True):
                assert desk.send(desk.save(card, truth[keys[-1]]))["refused"] == []
        return keys

    return label


def url(name, round_):
    return reverse(name, args=[round_.dataset_id, round_.pk])


def posts_of(round_):
    return list(round_.items.order_by("pk").values_list("post", flat=True))


def test_coders_never_wait_and_no_loaded_post_is_exchanged(start, label, coder):
    round_ = start(40)
    desk = Desk(coder, round_)
    label(desk, 12)  # No worker has run.
    held, before = desk.cards(30), posts_of(round_)
    assert len(held) == AHEAD
    assert [job.is_done for job in work_off()] == [True]
    after = posts_of(round_)
    assert desk.cards(30) == held
    assert after[:16] == before[:16]
    assert after[16:36] != before[16:36]
    assert len(set(after)) == 40
    assert [item.stratum == SUGGESTED for item in round_.items.order_by("pk")] == [
        16 <= n < 36 for n in range(40)
    ]
    label(desk, 7)
    assert work_off() == []
    label(desk, 1)
    assert len(work_off()) == 1
    assert not miscounted(round_)


def test_the_curve_scores_each_batch_by_the_model_before_it(start, label, member, owner, truth):
    analyst = member("analyst", 2)
    round_ = start(30, coders=[analyst.user.pk])
    keys = label(Desk(analyst, round_), 29)
    assert analyst.get(url("teaching_curve", round_)).status_code == 403
    keys += label(Desk(analyst, round_), 1)
    work_off()
    round_.refresh_from_db()
    pool = teaching.pool_of(round_)["key"]
    model = Linear("static", calibrate=False, names=sorted(set(truth.values())))
    reading = model.read(corpus_with(round_.version, pool, ()))

    def predicted(seen):
        model.fit(reading, [truth[key] if key in seen else None for key in pool])
        return dict(zip(pool, model.predict(reading), strict=True))

    before, after = predicted(()), predicted(keys[:10])
    first, *_ = curve = Lessons.of(round_).curve
    assert [step["labels"] for step in curve] == [10, 20, 30]
    assert first["right"] == sum(before[key] == truth[key] for key in keys[:10])
    assert first["changed"] == pytest.approx(sum(before[key] != after[key] for key in pool) / len(pool))
    assert "How much each batch changed" in analyst.get(url("teaching_curve", round_)).text

    owner.post(url("teaching_more", round_), {"count": 5})
    assert (len(set(posts_of(round_))), miscounted(round_)) == (35, [])
    assert analyst.get(url("teaching_curve", round_)).status_code == 403


@pytest.mark.parametrize(
    ("changes", "is_calm"), [([0, 0], False), ([0, 0.1, 0, 0], False), ([0.3, 0.03, 0.01, 0], True)]
)
def test_labels_have_stopped_helping_after_three_calm_batches(changes, is_calm):
    curve = [{"changed": each} for each in changes]
    assert Lessons("q", "static", label_count=4, curve=curve).has_levelled_off == is_calm
    assert not Lessons("q", "static", label_count=9, curve=curve).has_levelled_off


def test_it_can_close_itself_once_labels_have_stopped_helping(start, label, coder, monkeypatch):
    monkeypatch.setattr(teaching, "CALM", 1)
    round_ = start(50, stops_itself="on")
    for count, is_closed in ((20, False), (10, True)):
        label(Desk(coder, round_), count)
        work_off()
        assert bool(Round.objects.get().closed_at) == is_closed


def test_its_labels_train_and_never_test(start, label, owner, coder, outsider, dataset, truth):
    names = "\n".join(sorted(set(truth.values())))
    sample = new_round(owner, dataset, [coder], labels=names, size=150, coders_a_post=1)
    round_ = start(20, codebook=sample.codebook_id)
    work_off()
    assert not set(posts_of(round_)) & set(posts_of(sample))
    label(Desk(coder, round_), 20)
    work_off()
    assert not Scope(dataset, sample.codebook, None, teaching.question_of(round_)).answers.by_item

    page = owner.post(url("teaching_classifier", round_)).url
    assert [job.error for job in work_off()] == [""]
    level, gold = Classifier.objects.get().levels.get(), GoldSet.objects.latest("pk")
    assert (level.gold, gold.sample, level.frame["is_test"].any()) == (gold, None, False)
    assert gold not in dataset.gold_sets.all()
    assert owner.get(reverse("runs", args=[dataset.pk]), {"gold": gold.number}).status_code == 404
    for address in (page, gold.get_absolute_url(), reverse("bin_gold", args=[dataset.pk, gold.number])):
        assert owner.get(address).status_code == 200
    assert "those that a classifier asked for, not a random sample" in Downloaded(owner, dataset).words

    send(outsider, bundle_of(dataset.project, "full"))
    copy = rows_of(Round, outsider.user.memberships.get().project).get(draw="teaching")
    assert (copy.job.kind, len(Lessons.of(copy).curve)) == ("teaching", 2)
