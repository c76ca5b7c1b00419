"""The job that labels every post of a dataset, with a stored classifier or by a codebook alone."""

import numpy as np
import polars as pl

from analysis.engine.classifiers import base
from analysis.engine.classifiers.catalogue import LINEAR, build
from analysis.runs.corpora import corpus_of
from analysis.runs.forms.guides import is_catch_all
from analysis.runs.memory import require_memory
from analysis.supervised.models import ModelLabels
from annotation.datasets.selection import Selection
from annotation.stats.sampling import TEXT
from topicsite import files
from topicsite.errors import InputError
from topicsite.jobs.work import Work
from topicsite.progress import part


def perform(work: Work) -> None:
    applied = ModelLabels.objects.select_related("version__dataset", "dataset").get(job=work.job)
    # Texts are told apart as rounds tell them apart, so that a coded text's copies are the same here.
    posts = applied.version.frame.select("key", "created_at", text=TEXT.rank("dense") - 1)
    texts = posts["text"].to_numpy()
    rows = np.unique(texts, return_index=True)[1]
    work.progress("Reading the posts", 0.02)
    model, reading, labels, learned_from = (_by_codebook if applied.is_by_codebook else _by_classifier)(
        applied, rows, work
    )
    prediction = model.prediction(reading)
    places = np.array([labels.index(name) for name in model.classes_], np.int32)
    posts = posts.with_columns(
        trained=applied.version.frame.select(TEXT.is_in(learned_from.implode())).to_series(),
        place=places[prediction.places][texts],
        confidence=prediction.confidence[texts],
    )

    counts = np.bincount(posts["place"].to_numpy(), minlength=len(labels))
    applied.classes = list(zip(labels, counts.tolist(), strict=True))
    applied.posts_file = files.save_frame(applied.folder, posts)
    with work.finishing():
        applied.save(update_fields=["classes", "posts_file"])


Ready = tuple[base.Classifier, base.Reading, list[str], pl.Series]
"""A fitted model, its reading of the rows, the labels in their order, and the labelled texts that it saw."""


def _by_classifier(applied: ModelLabels, rows: np.ndarray, work: Work) -> Ready:
    if (level := applied.shown_level) is None:
        raise InputError("The classifier has been deleted.")
    if not level.model_file:
        raise InputError("This classifier's model is not stored. Train it again.")
    classifier = level.classifier
    require_memory(
        applied.version.post_count,
        applied.version.frame["text"],
        classifier.settings | {"k": len(level.labels)},
    )
    model = build(classifier.method, work.threads, **classifier.settings)
    corpus = corpus_of(Selection.recorded(applied.version), classifier.mask).subset(rows)
    reading = model.restore(files.load_arrays(level.model_file)).read(corpus, part(work.progress, 0.05, 0.95))
    learned_from = classifier.version.frame.join(level.frame, on="key", how="semi").select(TEXT).to_series()
    return model, reading, level.labels, learned_from


def _by_codebook(applied: ModelLabels, rows: np.ndarray, work: Work) -> Ready:
    names, settings = dict(applied.recipe["codebook"]["labels"]), applied.recipe["settings"]
    require_memory(applied.version.post_count, applied.version.frame["text"], settings)
    meant = {name: texts for name, texts in names.items() if not is_catch_all(name)}
    model = build(LINEAR, work.threads, names=meant, **settings)
    corpus = corpus_of(Selection.recorded(applied.version)).subset(rows)
    reading = model.read(corpus, part(work.progress, 0.05, 0.8))
    counted = np.flatnonzero(Selection(applied.version).mask[rows])
    model.fit(
        reading if len(counted) == len(rows) else reading.take(counted), None, part(work.progress, 0.8, 1)
    )
    return model, reading, list(names), pl.Series([], dtype=pl.String)
