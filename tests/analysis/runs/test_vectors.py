import numpy as np
import polars as pl
import pytest

from analysis.engine import reduction
from analysis.runs import vectors
from analysis.runs.launching import launch_recut, launch_run
from analysis.runs.models import Run, Space
from analysis.runs.vectors import space_of, vectors_of
from tests.building import import_rows, work_off
from tests.fusion_posts import on_subjects
from topicsite import files


@pytest.fixture
def version(project):
    rows = [
        {"id": post.id, "text": post.text, "label": post.label, "author": post.author}
        for post in on_subjects()
    ]
    return import_rows(project, [*rows, {"id": "bare", "text": "https://example.org", "author": "x"}]).current


def fit(version, method="kmeans", **settings):
    run = launch_run(version, None, method, {"k": 3, **settings})
    assert [job.error for job in work_off() if not job.is_done] == []
    return Run.objects.get(pk=run.pk)


def labels_near(version, found, text):
    keys = found.nearest(found.of_texts([text])[0], 20)["key"]
    return version.frame.filter(pl.col("key").is_in(keys.implode()))["label"].to_list()


def test_a_few_posts_need_no_job_and_a_typed_sentence_finds_its_subject(version):
    for source in (version, fit(version)):
        found = vectors_of(source)
        assert labels_near(version, found, "Baking bread in the kitchen") == ["cooking"] * 20
        lengths = np.linalg.norm(found.of(pl.Series([*version.frame["key"], 10**9])), axis=1)
        assert sorted(lengths) == pytest.approx([0, 0] + [1] * 120, abs=1e-5)
        assert found.nearest(found.of_texts(["!!"])[0], 5).is_empty()
    assert not Space.objects.exists()


def test_a_large_run_queues_its_job_and_a_recut_shares_it(version, monkeypatch):
    monkeypatch.setattr(vectors, "FEW", 10)
    run = fit(version, "fusion", encoder="static")
    recut = launch_recut(run, 2, None)
    work_off()
    assert vectors_of(Run.objects.get(pk=recut.pk)) is vectors_of(run) is not None
    assert Space.objects.count() == 1

    assert vectors_of(version) is None
    work_off()
    assert labels_near(version, vectors_of(version), "a rainy day") == ["weather"] * 20


def test_what_is_lost_is_made_again(version):
    space_of(version)
    work_off()
    files.delete(space_of(version).file)
    assert space_of(version).job.is_active
    work_off()
    assert space_of(version).is_ready


def test_an_erasure_leaves_no_vector_of_its_posts(version, owner):
    run = fit(version)
    space_of(run)
    work_off()
    file, (gone,) = space_of(run).file, version.frame.filter(author="weather0_3")["key"]
    assert vectors_of(run).of(pl.Series([gone])).any()
    owner.post(version.dataset.get_absolute_url() + "erase/", {"author": "weather0_3"})
    work_off()
    assert not files.local_path(file).exists()
    run = Run.objects.get(pk=run.pk)
    assert not vectors_of(run).of(pl.Series([gone])).any()
    space_of(run)
    work_off()
    assert sorted(files.load_arrays(space_of(run).file)["key"]) == sorted(run.version.frame["key"])


def test_a_sentence_is_placed_among_another_encoders_vectors_by_its_words(monkeypatch):
    monkeypatch.setattr(reduction, "_SAMPLE", 90)
    monkeypatch.setattr(reduction, "_CHUNK", 20)
    posts, rng = on_subjects(), np.random.default_rng(0)
    senses = reduction.unit(np.repeat(rng.normal(size=(3, 32)), 40, axis=0) + rng.normal(0, 0.3, (120, 32)))
    reduced = reduction.reduce([post.text for post in posts], senses, word_share=0)
    similarity = reduction.unit(reduced.codes) @ reduced.of_texts(["the keeper saved a penalty"])[0]
    assert {posts[row].label for row in np.argsort(-similarity)[:40]} == {"football"}
