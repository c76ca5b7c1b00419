"""The methods section says what was done, and an erasure leaves none of its counts behind."""

from django.utils import timezone

from analysis.privacy.erasing import start_erasure
from annotation.datasets.models import Dataset
from annotation.datasets.sample import sample_rows
from tests.analysis.report.reading import Downloaded
from tests.analysis.runs.launched import exhibits, finished_experiment
from tests.building import import_rows, work_off
from tests.classifying import apply, train


def test_the_methods_describe_a_classifier_that_learned_from_another_dataset(owner, project, dataset):
    Dataset.objects.filter(pk=dataset.pk).update(name="Last year")
    classifier = train(owner, dataset)
    later = import_rows(project, sample_rows(per_theme=10))
    apply(owner, classifier, later)

    words = Downloaded(owner, later).words
    level = classifier.levels.get()
    assert "It learned from another dataset, “Last year”" in words
    assert f"{level.frame['is_test'].sum()} test posts" in words
    assert classifier.input_hash in words
    assert f"numpy {classifier.libraries['numpy']}" in words

    Dataset.objects.filter(pk=dataset.pk).update(deleted_at=timezone.now())
    words = Downloaded(owner, later).words
    assert "Last year" not in words
    assert "Their classifier has been deleted" in words


def test_the_windows_count_the_posts_that_an_erasure_left(owner, project, dataset):
    experiment = finished_experiment(
        owner, dataset, method=["time-only"], seeds=1, windows="count", window_size=150
    )
    first = dataset.posts.order_by("created_at").first()
    start_erasure(project, owner.user, author="", post=first)
    work_off()
    table = exhibits(owner, experiment, "windows")["windows"].data
    assert table["Posts"].to_list() == [run.post_count for run in experiment.runs.order_by("window")]
    assert table["Posts"][0] < experiment.plan["windows"][0]["posts"]
