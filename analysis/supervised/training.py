"""The job behind a classifier: split, run the experiments, and fit the model that is applied."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse, special

from analysis.engine.classifiers import base, splits
from analysis.engine.classifiers.catalogue import BY_TIME, LINEAR, ROCCHIO, build
from analysis.engine.classifiers.experiments import Trial, means, named
from analysis.engine.classifiers.linear import Linear
from analysis.engine.classifiers.rocchio import Rocchio
from analysis.engine.corpus import Corpus
from analysis.engine.description import topic_words
from analysis.engine.encoders.catalogue import revision
from analysis.engine.features import features_of
from analysis.runs.corpora import corpus_of, groups_of
from analysis.runs.fitting import library_versions
from analysis.runs.memory import require_memory
from analysis.supervised.links.expansion import expanded
from analysis.supervised.models import Classifier, Level
from analysis.supervised.unlabelled import unlabelled_beside
from annotation.datasets.selection import Selection
from annotation.gold.models import GoldSet
from annotation.text.copies import copy_keys
from topicsite import files
from topicsite.errors import InputError
from topicsite.jobs.work import Work
from topicsite.progress import Progress, part

TELLING_TERMS = 12
TELLING_RATIO = 2
"""A telling term is at least so many times as common in a label's posts as in the others."""


def perform(work: Work) -> None:
    classifier = Classifier.objects.select_related("version__dataset", "dataset").get(job=work.job)
    levels = list(classifier.levels.select_related("gold"))
    work.progress("Keeping threads and copies together", 0.01)
    posts, others = _posts(classifier, levels)
    count = len(posts)
    if classifier.method == LINEAR:
        posts = pl.concat([posts, unlabelled_beside(posts, others)])
    settings = classifier.settings | {"k": len(levels[0].labels)}
    require_memory(len(posts), classifier.version.frame["text"], settings)
    corpus = corpus_of(Selection.recorded(classifier.version), classifier.mask).subset(
        posts["row"].to_numpy()
    )
    labelled = corpus.subset(np.arange(count)) if count < len(posts) else corpus
    is_test = _split(classifier, posts[:count], labelled)
    posts = posts.with_columns(
        is_test=pl.col("group").is_in(posts["group"][:count].filter(is_test).implode())
    )

    model = build(classifier.method, work.threads, **classifier.settings)
    reading = model.read(corpus, part(work.progress, 0.05, 0.3))
    words = reading if classifier.method == ROCCHIO else Rocchio().read(labelled)
    readings = {"own": reading.grouped(posts["group"].to_numpy())}
    if classifier.compares_links:
        linked, has_page = expanded(classifier, model, posts["row"], part(work.progress, 0.3, 0.4))
        readings["linked"] = linked.grouped(posts["group"].to_numpy())
        posts = posts.with_columns(has_page=has_page)
    for number, level in enumerate(levels):
        progress = part(
            work.progress, 0.4 + 0.6 * number / len(levels), 0.4 + 0.6 * (number + 1) / len(levels)
        )
        has_label = posts[f"gold_{number}"].is_not_null().to_numpy()
        rows = read = np.flatnonzero(has_label)
        if isinstance(model, Linear):
            read = np.append(rows, np.flatnonzero(~has_label))
            model.names = _names(level, [corpus.texts[row] for row in np.flatnonzero(is_test).tolist()])
        own = posts[read].rename({f"gold_{number}": "gold"})
        taken = {name: each.take(read) for name, each in readings.items()} | {"words": words.take(rows)}
        _train(level, model, own, corpus.subset(rows), taken, progress)

    classifier.input_hash, classifier.libraries = labelled.fingerprint(), library_versions()
    if encoder := classifier.settings.get("encoder"):
        classifier.libraries = classifier.libraries | {f"encoder {Path(encoder).name}": revision(encoder)}
    with work.finishing():
        classifier.save(update_fields=["input_hash", "libraries"])
        for level in levels:
            level.save(update_fields=["results", "model_file", "posts_file"])


def _posts(classifier: Classifier, levels: list[Level]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The labelled posts, and the others that are not excluded.

    Both have `row` in the version, `key`, `group`, and for each level the place of its label or null.
    """
    version = classifier.version
    posts = version.frame.select("key").with_row_index("row")
    groups = posts.join(groups_of(version), on="key", maintain_order="left")["group"].to_numpy()
    if classifier.mask:  # Texts that differ only in a masked hashtag are copies to the classifier.
        groups = splits.joined(groups, corpus_of(Selection.recorded(version), classifier.mask).groups())
    posts, selection = posts.with_columns(group=groups), Selection.recorded(version, classifier.filter)
    for number, level in enumerate(levels):
        places = _places(level.gold, selection).rename({"place": f"gold_{number}"})
        posts = posts.join(places, on="key", how="left", maintain_order="left")
        if posts[f"gold_{number}"].drop_nulls().n_unique() < 2 <= len(level.gold.labels):
            raise InputError(f"Without the excluded posts, {level.gold} has fewer than two labels.")
    has_label = pl.any_horizontal(pl.col("^gold_.*$").is_not_null())
    return posts.filter(has_label), selection.excluded.without(posts.filter(~has_label))


def _names(level: Level, tested: list[str]) -> dict[str, list[str]]:
    """An example in the codebook that is a test post would give its answer away."""
    about, secret = dict(level.classifier.codebook.get("labels", ())), set(copy_keys(tested))
    return {
        label: [text for text in about.get(label, ()) if copy_keys([text])[0] not in secret]
        for label in level.labels
    }


def _places(gold: GoldSet, selection: Selection) -> pl.DataFrame:
    """Coders judged each text once, so its copies would only repeat that judgment in the scores."""
    labels = selection.excluded.without(gold.categories.frame)
    if "asked" in labels.columns:
        labels = labels.unique("asked", keep="first")
    return labels.select("key", place="label")


def _split(classifier: Classifier, posts: pl.DataFrame, corpus: Corpus) -> NDArray[np.bool_]:
    groups = posts["group"].to_numpy()
    if not classifier.is_tested:
        return np.zeros(len(posts), bool)
    if classifier.split == BY_TIME:
        return splits.by_time(corpus.times, groups, classifier.test_share)
    labels = posts["gold_0"].fill_null(-1).to_numpy() + 1
    return splits.at_random(labels, groups, classifier.test_share, classifier.seed)


def _train(
    level: Level,
    model: base.Classifier,
    posts: pl.DataFrame,
    corpus: Corpus,
    readings: dict[str, base.Reading],
    progress: Progress,
) -> None:
    """`posts` are the rows of the model's own reading: those of `corpus`, then any with no label."""
    places, is_test = posts["gold"].fill_null(-1).to_numpy().astype(np.intp), posts["is_test"].to_numpy()
    posts, unlabelled, gold = posts[: len(corpus)], posts[len(corpus) :], places[: len(corpus)]
    level.results = {"training_posts": np.bincount(gold, minlength=len(level.labels)).tolist()}
    tested = pl.DataFrame(
        schema={"key": pl.Int64, "predicted": pl.Int64, "confidence": pl.Float32, "slice": pl.Int64}
    )
    if level.classifier.is_tested:
        trial = Trial(level.labels, gold, is_test[: len(gold)], corpus.times, is_test[len(gold) :])
        progress("Training and testing", 0)
        prediction = trial.predict(model, readings["own"])
        level.results = _results(trial, model, prediction, readings, part(progress, 0.15, 0.8))
        tested = posts[trial.test].select(
            "key", predicted=prediction.places, confidence=prediction.confidence, slice=trial.slices
        )
    if "linked" in readings:
        level.results["posts_with_a_page"] = posts["has_page"].sum()
    progress("Finding telling terms", 0.8)
    level.results["terms"] = _telling_terms(corpus, gold)

    arrays = model.fit(readings["own"], named(level.labels, places), part(progress, 0.85, 1)).to_arrays()
    if isinstance(model, Linear):
        # The model holds these posts' words too, so an erasure of one must find it.
        arrays["key"], level.results["unlabelled"] = unlabelled["key"].to_numpy(), len(unlabelled)
        if not level.classifier.is_tested:
            level.results["confidence"] = float(model.prediction(readings["own"]).confidence.mean())
    stored = posts["key", "gold", "is_test"].join(tested, on="key", how="left", maintain_order="left")
    level.model_file = files.save_arrays(level.classifier.folder, arrays)
    level.posts_file = files.save_frame(level.classifier.folder, stored)


def _results(
    trial: Trial,
    model: base.Classifier,
    prediction: base.Prediction,
    readings: dict[str, base.Reading],
    progress: Progress,
) -> dict[str, Any]:
    counts = trial.confusion(prediction.places)
    progress("Comparing vocabularies", 0)
    return {
        "means": means(counts),
        "confusion": counts.tolist(),
        "training_posts": trial.mix.tolist(),
        "undated": int(np.isnan(trial.times).sum()),
        "confidence": float(prediction.confidence.mean()),
        "vocabularies": trial.vocabularies(readings["words"]),
        "with_links": trial.score(model, readings["linked"]) if "linked" in readings else None,
        "slices": trial.drift(prediction.places),
        "sizes": trial.training_sizes(model, readings["own"], part(progress, 0.2, 1)),
    }


def _telling_terms(corpus: Corpus, gold: NDArray[np.intp]) -> list[list[str]]:
    """Copies count once, or one much-retweeted post would supply all of a label's terms."""
    texts = pl.DataFrame({"text": copy_keys(corpus.texts), "gold": gold})
    rows = np.flatnonzero(texts.select(pl.struct("text", "gold").is_first_distinct()).to_series())
    features, labels = features_of(corpus.subset(rows)), gold[rows]
    members = sparse.csr_array((np.ones(len(rows), np.float32), (labels, np.arange(len(rows)))))
    uses, sizes = (members @ features.counts.sign()).toarray(), members.sum(axis=1)[:, None]
    inside, outside = uses / sizes.clip(1), (uses.sum(axis=0) - uses + 0.5) / (len(rows) - sizes + 1)
    found = topic_words(features, labels, special.xlogy(inside, inside / (TELLING_RATIO * outside)))
    return [[word for word, _ in terms[:TELLING_TERMS]] for terms in found]
