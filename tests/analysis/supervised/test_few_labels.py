import numpy as np
import polars as pl
import pytest
from django.urls import reverse

from analysis.engine.classifiers.linear import Linear
from analysis.privacy.erasing import start_erasure
from analysis.supervised import training
from analysis.supervised.launching import launch_by_codebook
from analysis.supervised.models import Classifier
from annotation.datasets.sample import sample_rows
from annotation.gold.freezing import freeze
from annotation.gold.models import Source
from annotation.labelling.codebooks import create_codebook, simple_scheme
from tests.analysis.bundle.test_importing import send
from tests.analysis.report.reading import Downloaded
from tests.building import import_rows, work_off
from tests.classifying import apply, train
from tests.marked_project import bundle_of
from topicsite import files

LINEAR = {"method": "linear", "encoder": "static", "split": "random"}


def labels_of(dataset):
    return dataset.current.frame.select("key", "label", "text").filter(pl.col("label") != "")


def few(dataset, source=Source.IMPORT, but=""):
    posts = (
        labels_of(dataset).filter(pl.col("label") != but).unique("text", keep="first", maintain_order=True)
    )
    return freeze(dataset.current, posts["key", "label"].gather_every(len(posts) // 40), "A few", source)


def accuracy(applied):
    given = applied.frame.with_columns(given=pl.Series(applied.labels).gather(applied.frame["place"]))
    both = labels_of(applied.dataset).join(given, on="key")
    return (both["label"] == both["given"]).mean()


@pytest.fixture
def codebook(dataset):
    labels = [(name, f"Posts about {name}.") for name in labels_of(dataset)["label"].unique().sort()]
    return create_codebook(dataset.project, None, "Subjects <b>", simple_scheme([*labels, ("Other", "")]))


def test_a_codebook_alone_labels_every_post(owner, dataset, codebook):
    url = reverse("labels_by_codebook", args=[dataset.pk])
    assert owner.post(url, {"codebook": codebook.pk, "encoder": "static"}).status_code == 302
    assert [job.error for job in work_off()] == [""]
    applied = dataset.model_labels.get()
    assert accuracy(applied) > 0.8
    assert (applied.labelled_count, applied.classes[-1]) == (dataset.current.post_count, ["Other", 0])
    assert "learned from no labelled post" in owner.get(applied.get_absolute_url()).text
    assert "came from a classifier that knew only a codebook" in Downloaded(owner, dataset).words


def test_a_codebook_of_one_subject_is_refused(owner, dataset):
    yes = create_codebook(dataset.project, None, "One", simple_scheme([("Rain", ""), ("Other", "")]))
    page = owner.post(
        reverse("labels_by_codebook", args=[dataset.pk]), {"codebook": yes.pk, "encoder": "static"}
    )
    assert "besides “Other”, and this has 1" in page.text


def test_it_learns_from_unlabelled_posts_but_not_from_the_test_side(owner, dataset, codebook, monkeypatch):
    fits, fit = [], Linear._fit
    monkeypatch.setattr(Linear, "_fit", lambda self, *given: fits.append(given[:2]) or fit(self, *given))
    classifier = train(owner, dataset, few(dataset).number, **LINEAR)
    level = classifier.levels.get()
    assert level.results["unlabelled"] == dataset.current.post_count - len(level.frame)
    tested = training.groups_of(dataset.current).join(level.frame.filter("is_test"), on="key")["group"]
    *trials, (everything, places) = fits
    assert not any(np.isin(reading.groups, tested).any() for reading, _ in trials)
    assert all(len(reading) > 5 * (given >= 0).sum() for reading, given in trials)
    assert (len(everything), (places >= 0).sum()) == (dataset.current.post_count, len(level.frame))
    page = owner.get(classifier.get_absolute_url()).text
    assert "The definitions and examples of “Subjects &lt;b&gt;”" in page
    assert "is poor" not in page
    classifier.codebook["labels"] = [[name, []] for name in level.labels]
    classifier.save()
    assert "definitions and examples" not in owner.get(classifier.get_absolute_url()).text

    classifier.codebook = {"labels": [[level.labels[0], ["A definition", "RT @a: A test post"]]]}
    level.classifier = classifier
    assert training._names(level, ["A test post"])[level.labels[0]] == ["A definition"]


def test_erasing_a_post_that_it_read_with_no_label_makes_it_learn_again(owner, dataset, codebook):
    classifier = train(owner, dataset, few(dataset, Source.TEACHING).number, **LINEAR)
    key = int(files.load_arrays(classifier.levels.get().model_file)["key"][0])
    start_erasure(dataset.project, owner.user, author="", post=dataset.posts.get(pk=key))
    work_off()
    assert key not in files.load_arrays(classifier.levels.get().model_file)["key"]


def test_a_teaching_set_is_never_split_and_gives_labels_that_it_did_not_meet(owner, dataset, codebook):
    classifier = train(owner, dataset, few(dataset, Source.TEACHING, but="weather").number, **LINEAR)
    level = classifier.levels.get()
    assert not level.frame["is_test"].any()
    page = owner.get(classifier.get_absolute_url()).text
    assert ("It has not been tested" in page, "probably poor" in page) == (True, False)
    assert owner.get(level.posts_url(side="training")).context["page"].paginator.count == len(level.frame)
    assert "Not tested" in owner.get(reverse("classifiers", args=[dataset.pk])).text
    applied = apply(owner, classifier, dataset)
    assert dict(applied.classes)["weather"] > 0
    assert accuracy(applied) > 0.75
    words = Downloaded(owner, dataset).words
    assert "which are no random sample, and was not tested on them" in words
    assert "macro F1" not in words


def test_a_bundle_keeps_the_codebook_and_the_posts_that_were_read(owner, dataset, codebook):
    first = train(owner, dataset, few(dataset, Source.TEACHING).number, **LINEAR)
    applied = launch_by_codebook(
        dataset, None, ("Own", codebook.latest.scheme.asked[0]), {"encoder": "static", "download": True}
    )
    work_off()
    send(owner, bundle_of(dataset.project, "full"))
    copy = Classifier.objects.exclude(pk=first.pk).get()
    assert copy.codebook == first.codebook
    keys = files.load_arrays(copy.levels.get().model_file)["key"].tolist()
    assert copy.dataset.posts.filter(pk__in=keys).count() == len(keys) > 0
    recipe = copy.dataset.model_labels.get().recipe
    assert (recipe["codebook"], recipe["settings"]["download"]) == (applied.recipe["codebook"], False)


def test_a_poor_classifier_is_called_so_wherever_it_shows(owner, project):
    rows = sample_rows(per_theme=20)
    dataset = import_rows(project, [row | {"label": "abcd"[n % 4]} for n, row in enumerate(rows)])
    classifier = train(owner, dataset, **LINEAR)
    for url in (classifier.get_absolute_url(), apply(owner, classifier, dataset).get_absolute_url()):
        assert "This classifier is poor" in owner.get(url).text
    assert ">Poor<" in owner.get(reverse("classifiers", args=[dataset.pk])).text
    assert "which is poor" in Downloaded(owner, dataset).words
    taught = train(owner, dataset, few(dataset, Source.TEACHING).number, **LINEAR)
    assert "This classifier is probably poor" in owner.get(taught.get_absolute_url()).text
