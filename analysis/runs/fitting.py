"""The job behind a run."""

import platform
import time
from contextlib import suppress
from functools import cache
from importlib import metadata
from typing import Any

from analysis.engine.corpus import Corpus
from analysis.engine.evaluation.coherence import coherence, diversity, topic_overlap
from analysis.engine.features import Features, features_of
from analysis.engine.registry import build
from analysis.engine.result import TopicResult
from analysis.runs.corpora import corpus_of
from analysis.runs.memory import require_memory
from analysis.runs.models import Run, Topic
from analysis.runs.results import save_result
from annotation.datasets.filtering import filtered
from topicsite import files
from topicsite.jobs.models import Job
from topicsite.jobs.work import Work
from topicsite.progress import part

LIBRARIES = (
    "topicsite", "numpy", "scipy", "scikit-learn", "numba", "polars", "nltk", "stopwords",
    "tomotopy", "onnxruntime", "tokenizers", "wordllama", "faiss-cpu", "igraph",
)  # fmt: skip


def perform(work: Work) -> None:
    run = Run.objects.select_related("version__dataset", "dataset", "gold").get(job=work.job)
    keys = filtered(run.version, run.filter)["key"].to_numpy()
    require_memory(len(keys), run.settings)
    work.progress("Finding terms", 0.02)
    corpus = corpus_of(run.version, run.filter, run.mask)
    ordered, places = corpus.canonical()
    features = features_of(ordered, *(run.settings[name] for name in ("language", "exclude", "keep_common")))

    model = build(run.method, work.threads, **run.settings)
    started = time.perf_counter()
    result = model.fit(corpus, part(work.progress, 0.05, 0.97)).result_
    run.seconds = time.perf_counter() - started

    run.post_count, run.topic_count, run.loss = len(keys), len(result.terms), result.loss
    run.input_hash, run.libraries = corpus.fingerprint(), library_versions()
    run.details = result.details | _without_labels(ordered, features, result)
    overlap = topic_overlap(features.tfidf, places, result.topics, run.topic_count)
    run.file = save_result(run, keys, result, overlap)
    try:
        with work.finishing():
            run.save(update_fields=RESULT_FIELDS)
            Topic.objects.bulk_create(_topics(run, result))
    except BaseException:
        files.delete(run.file)
        raise


RESULT_FIELDS = ("seconds", "post_count", "topic_count", "loss", "input_hash", "libraries", "details", "file")


def clean_up(job: Job) -> None:
    if run := Run.objects.filter(job=job).first():
        files.delete_folder(run.folder)


@cache
def library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def _without_labels(corpus: Corpus, features: Features, result: TopicResult) -> dict[str, Any]:
    words = [[word for word, _ in terms] for terms in result.terms]
    return {"coherence": coherence(features, words), "diversity": diversity(words)}


def _topics(run: Run, result: TopicResult) -> list[Topic]:
    return [
        Topic(run=run, number=number, size=int((result.topics == number).sum()), terms=terms)
        for number, terms in enumerate(result.terms)
    ]
