"""The job that labels every post of a dataset with a stored classifier."""

import numpy as np

from analysis.engine.classifiers.catalogue import build
from analysis.runs.corpora import corpus_of
from analysis.runs.memory import require_memory
from analysis.supervised.models import ModelLabels
from annotation.datasets.selection import Selection
from annotation.labelling.sampling import TEXT
from topicsite import files
from topicsite.errors import InputError
from topicsite.jobs.work import Work
from topicsite.progress import part


def perform(work: Work) -> None:
    applied = ModelLabels.objects.select_related("version__dataset", "dataset").get(job=work.job)
    if (level := applied.shown_level) is None:
        raise InputError("The classifier has been deleted.")
    if not level.model_file:
        raise InputError("This classifier's model is not stored. Train it again.")
    classifier, labels = level.classifier, level.gold.labels
    require_memory(applied.version.post_count, classifier.settings | {"k": len(labels)})
    learned_from = classifier.version.frame.join(level.frame, on="key", how="semi").select(TEXT).to_series()
    # Texts are told apart as rounds tell them apart, so that a coded text's copies are the same here.
    posts = applied.version.frame.select(
        "key", "created_at", text=TEXT.rank("dense") - 1, trained=TEXT.is_in(learned_from.implode())
    )
    texts = posts["text"].to_numpy()
    work.progress("Reading the posts", 0.02)
    corpus = corpus_of(Selection.recorded(applied.version), classifier.mask).subset(
        np.unique(texts, return_index=True)[1]
    )

    model = build(classifier.method, work.threads, **classifier.settings)
    prediction = model.restore(files.load_arrays(level.model_file)).prediction(
        corpus, part(work.progress, 0.05, 0.95)
    )
    places = np.array([labels.index(name) for name in model.classes_], np.int32)
    posts = posts.with_columns(
        place=places[prediction.places][texts], confidence=prediction.confidence[texts]
    )

    counts = np.bincount(posts["place"].to_numpy(), minlength=len(labels))
    applied.classes = list(zip(labels, counts.tolist(), strict=True))
    applied.posts_file = files.save_frame(applied.folder, posts)
    with work.finishing():
        applied.save(update_fields=["classes", "posts_file"])
