from collections import Counter

import polars as pl

from analysis.runs.stored import SETTINGS
from analysis.supervised.links.pages import LINK
from analysis.supervised.models import Classifier, HashtagLabels, Level, LinkedPages, ModelLabels
from annotation.datasets.stored import FILTER
from topicsite import files
from topicsite.forgetting import Forgetting
from topicsite.jobs import lifecycle
from topicsite.jobs.models import Job
from topicsite.stored.registry import Bin, Stored, Table, counted, fields, total
from topicsite.stored.shapes import (
    CODE,
    FULL_ONLY,
    KEY_COLUMN,
    LABEL,
    NOTE,
    PLAIN,
    POST,
    PROSE,
    WORDS,
    Arrays,
    Frame,
)

CODEBOOK = {"title": PROSE, "labels": [(LABEL, [PROSE])]}


def _forget_level(level: Level, erasure: Forgetting) -> None:
    """A model holds the words that it learned from, so it has to learn again."""
    if not level.posts_file:
        return
    unlabelled = files.load_arrays(level.model_file).get("key", ()) if level.model_file else ()
    if erasure.mark(level.classifier, [*level.frame["key"], *map(int, unlabelled)]):
        level.classifier.levels.update(results={}, model_file="", posts_file="")
        lifecycle.redo(Job.objects.filter(classifier=level.classifier))


def _forget_labels(applied: ModelLabels, erasure: Forgetting) -> None:
    if applied.posts_file and (left := erasure.left(applied, applied.frame)) is not None:
        counts = Counter(left["place"])
        classes = [[label, counts[place]] for place, label in enumerate(applied.labels)]
        erasure.update(
            applied, classes=classes, posts_file=left.with_columns(pl.col("text").rank("dense") - 1)
        )


def _forget_pages(batch: LinkedPages, erasure: Forgetting) -> None:
    """A page that only erased posts linked to tells what they said. Another may show one of them."""
    if not batch.file:
        return
    theirs = set(pl.DataFrame({"url": list(erasure.lost_urls)}, {"url": pl.String}).select(LINK).to_series())
    pages = files.load_frame(batch.file)
    rows = [
        (link, text and erasure.scrubbed(text))
        for link, text in pages.rows()
        if link not in theirs and not erasure.names_them(link)
    ]
    if rows != pages.rows():
        left = pl.DataFrame(rows, pages.schema, orient="row")
        erasure.update(batch, file=left, page_count=left["text"].count())


def _name_its_classifier(applied: ModelLabels) -> None:
    """The name has the classifier's key, which an import changes."""
    if applied.level:
        ModelLabels.objects.filter(pk=applied.pk).update(source=str(applied.level))


# fmt: off
STORED = [
    Stored(
        HashtagLabels, fields(groups=[(LABEL, LABEL)]),
        Table("hashtag_labels", "Which gold sets came from which hashtags."),
    ),
    Stored(
        LinkedPages,
        fields(
            name=PROSE, failures=[(NOTE, PLAIN)],
            file=Frame(link=(FULL_ONLY, pl.String), text=(FULL_ONLY, pl.String)),
        ),
        Table("linked_pages", "The text of linked pages.", job="linked_pages"),
        Bin(
            "linked-pages", "batch of linked pages", "classifiers/links/<int:pages_id>/",
            plural="batches of linked pages",
            contents=lambda rows: counted(page=total(rows, "page_count")),
        ),
        forget=_forget_pages, folder="links",
    ),
    Stored(
        Classifier,
        fields(code="method split input_hash libraries", settings=SETTINGS, filter=FILTER, mask=[LABEL],
               codebook=CODEBOOK),
        Table("classifiers", "Classifiers and their settings.", job="classifier"),
        Bin(
            "classifier", "classifier", "classifiers/<int:classifier_id>/",
            contents=lambda rows: ["the model and its scores"], stays="The labels that it gave stay.",
        ),
        folder="classifiers",
    ),
    Stored(
        Level,
        fields(
            name=CODE, model_file=Arrays(),
            results={"terms": [WORDS], "vocabularies": [{"name": CODE, ...: PLAIN}], ...: PLAIN},
            posts_file=Frame(
                key=KEY_COLUMN, gold=(PLAIN, pl.Int32), is_test=(PLAIN, pl.Boolean),
                predicted=(PLAIN, pl.Int64), confidence=(PLAIN, pl.Float32), slice=(PLAIN, pl.Int64),
            ),
        ),
        Table("classifier_results", "Their scores, and their predictions for test posts."),
        forget=_forget_level,
    ),
    Stored(
        ModelLabels,
        fields(
            source=PROSE, method=CODE, origin=PROSE, classes=[(LABEL, PLAIN)],
            recipe={"codebook": CODEBOOK, "settings": SETTINGS},
            posts_file=Frame(
                key=KEY_COLUMN, created_at=(POST, pl.Datetime("us", "UTC")), text=(PLAIN, pl.UInt32),
                trained=(PLAIN, pl.Boolean), place=(PLAIN, pl.Int32), confidence=(PLAIN, pl.Float32),
            ),
        ),
        Table(
            "model_labels", "A model's label or topic for each post.", job="model_labels",
            from_format_1=lambda row: {name: row[name] for name in row.keys() - {"shares_file"}},
            after_import=_name_its_classifier,
        ),
        Bin(
            "model-labels", "set of model labels", "classifiers/labels/<int:labels_id>/",
            plural="sets of model labels", stays="People's labels stay.",
            contents=lambda rows: counted(model_label=sum(n for each in rows for _, n in each.classes)),
        ),
        forget=_forget_labels, folder="model-labels",
    ),
]
