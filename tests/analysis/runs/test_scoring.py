import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from analysis.engine.metrics import score
from analysis.runs.corpora import corpus_of
from analysis.runs.models import Score
from analysis.runs.topics import Topics
from annotation.datasets.selection import Selection
from annotation.gold.freezing import freeze
from annotation.gold.models import Source
from tests.analysis.runs.launched import finished_run, hashtag_gold
from tests.building import work_off


def test_an_old_run_is_scored_against_a_later_gold_set_on_that_sets_posts(owner, dataset):
    run = finished_run(owner, dataset)
    labels = dataset.gold_sets.get().frame.gather_every(3)
    gold = freeze(dataset.current, labels, "A third", Source.CODERS)
    ((_, found, _),) = owner.get(reverse("runs", args=[dataset.pk]), {"gold": gold.number}).context["rows"]
    both = labels.join(Topics(run).frame, on="key")
    assert found.post_count == len(labels)
    assert found.values == pytest.approx(score(both["label"].to_list(), both["topic"]))


def test_each_cell_of_the_heatmap_opens_as_many_posts_as_it_counts(owner, dataset):
    run = finished_run(owner, dataset, k=3)
    cells = owner.get(run.get_absolute_url()).context["heatmap"].data
    assert cells["posts"].sum() == dataset.gold_sets.get().post_count
    for count, url in cells.select("posts", "url").head(6).iter_rows():
        assert owner.get(url).context["page"].paginator.count == count


def test_a_run_that_saw_the_label_hashtags_is_not_scored_but_its_rerun_is(owner, dataset):
    run, gold = finished_run(owner, dataset, mask="#storm"), hashtag_gold(dataset)
    for page in (run.get_absolute_url(), reverse("runs", args=[dataset.pk])):
        assert "Rerun with the mask" in owner.get(page, {"gold": gold.number}).text
    assert not Score.objects.filter(gold=gold).exists()

    page = owner.post(reverse("run_rerun", args=[dataset.pk, run.pk, gold.number])).url
    rerun = work_off()[0].run
    assert (rerun.mask, rerun.settings) == (["cupfinal", "storm"], run.settings)
    assert rerun.input_hash != run.input_hash
    assert owner.get(page).context["score"].gold == gold


def test_choosing_a_gold_set_of_hashtags_masks_them(owner, dataset):
    run = finished_run(owner, dataset, gold=hashtag_gold(dataset).number)
    assert not any("#storm" in topic.words for topic in Topics(run))
    assert not any("#storm" in text for text in corpus_of(Selection(run.version), run.mask).texts)
    assert any("#storm" in text for text in corpus_of(Selection(run.version)).texts)


def test_a_gold_set_that_shares_no_post_with_the_run_gives_no_score(owner, dataset):
    run = finished_run(owner, dataset, kind="reply", k=2)
    others = dataset.gold_sets.get().frame.join(Topics(run).frame, on="key", how="anti")
    freeze(dataset.current, others, "Others", Source.CODERS)
    assert "None of this run" in owner.get(run.get_absolute_url()).text


def test_the_lists_queries_do_not_grow_with_the_runs(owner, dataset):
    counts = []
    for _ in range(2):
        finished_run(owner, dataset)
        with CaptureQueriesContext(connection) as queries:
            owner.get(reverse("runs", args=[dataset.pk]))
        counts.append(len(queries))
    assert counts[0] == counts[1]
