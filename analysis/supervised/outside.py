"""Model labels that no classifier of the site gave: those of a file, or of a language model."""

from pathlib import Path

import polars as pl
from django.db import transaction

from analysis.supervised.models import IMPORTED, ModelLabels
from analysis.supervised.outside_file import Choices, as_ids, read_outside
from annotation.datasets.keys import ABSENT
from annotation.datasets.models import Dataset, Version
from annotation.datasets.selection import Selection
from annotation.stats.sampling import TEXT
from topicsite import files
from topicsite.errors import InputError
from topicsite.jobs import lifecycle


@transaction.atomic
def store_labels(version: Version, given: pl.DataFrame, labels: list[str], **fields: str) -> ModelLabels:
    """`given` has `key`, `label` (null for none), `confidence` and `trained`. Other posts are left out."""
    dataset = version.dataset
    posts = version.frame.select("key", "created_at", text=TEXT.rank("dense") - 1)
    posts = posts.join(given, on="key", maintain_order="left")
    place = pl.col("label").cast(pl.Enum(labels)).to_physical().cast(pl.Int32).fill_null(ABSENT)
    counts = dict(posts["label"].value_counts().rows())
    applied = dataset.model_labels.create(
        job=lifecycle.record("model_labels", dataset.project, f"Store model labels of {dataset.name}", True),
        version=version,
        classes=[[label, counts.get(label, 0)] for label in labels],
        **fields,
    )
    posts = posts.select("key", "created_at", "text", "trained", "confidence", place=place)
    applied.posts_file = files.save_frame(applied.folder, posts)
    applied.save(update_fields=["posts_file"])
    return applied


def import_labels(
    dataset: Dataset, path: Path, choices: Choices, source: str, origin: str
) -> tuple[ModelLabels, list[str]]:
    """Gives the labels, and notes for the user."""
    file = read_outside(path, choices)
    posts = dataset.current.frame.select("key", "id", "label", text=TEXT)
    listed = posts if len(file.rows) == len(posts) else Selection(dataset.current).among(posts)
    rows, by = _with_a_match(file.rows, listed if choices.is_in_order else posts, choices)
    rows = rows.drop_nulls(by)
    if by == "id" and len(twice := rows.unique([by, "label"]).filter(pl.col(by).is_duplicated())):
        raise InputError(f"The post “{twice[by].min()!s}” has two different labels. Keep one row a post.")
    unknown = len(file.rows) - len(rows.join(posts, on=by, how="semi"))
    rows = rows.select(by, "confidence", given="label").unique(by, keep="first")
    found = posts.join(rows, on=by, maintain_order="left")
    if file.is_a_guess and (found["given"] == found["label"]).fill_null(False).all():
        raise InputError(
            f"The labels in {file.read_from} are those that these posts were imported with. "
            "Name the model's column, even if it is that one."
        )
    of_texts = found.select("text", "given", "confidence").unique("text", keep="first")
    copies = posts.join(found, on="key", how="anti").join(of_texts, on="text")
    given = pl.concat(each.select("key", "confidence", label="given") for each in (found, copies))
    if not given["label"].count():
        raise InputError("The rows that match a post of this dataset give it no label.")
    applied = store_labels(
        dataset.current,
        given.with_columns(trained=False),
        file.labels,
        source=source,
        origin=origin,
        method=IMPORTED,
    )
    how = {"id": "by id", "text": "by text", "key": "by their order"}[by]
    counts = {
        "Identical copies that share their label": len(copies),
        "Posts given no label or topic": given["label"].null_count(),
        "Posts that the file lacks": len(posts) - len(given),
        "Rows left out for matching no post": unknown,
    }
    notes = [f"Took {file.read_from} for {len(found):,} posts, matched {how}."]
    return applied, notes + [f"{words}: {count:,}." for words, count in counts.items() if count]


def _with_a_match(rows: pl.DataFrame, posts: pl.DataFrame, choices: Choices) -> tuple[pl.DataFrame, str]:
    """The rows, and the column that they share with the posts."""
    if choices.is_in_order:
        if len(rows) != len(posts):
            raise InputError(
                f"The file has {len(rows):,} rows for {len(posts):,} posts, so their order cannot match "
                "them. Add a column of ids."
            )
        return rows.with_columns(posts["key"]), "key"
    if "id" in rows.columns:
        rows = rows.with_columns(as_ids(rows["id"], posts["id"]))
    offered = [by for by in ("id", "text") if by in rows.columns and (by == "id" or not choices.id)]
    if not offered:
        raise InputError("The file has no column of post ids or of texts. Name it, or match rows by order.")
    matches = {by: rows[by].is_in(posts[by].implode()).sum() for by in offered}
    if not matches[by := max(offered, key=matches.__getitem__)]:
        example = str(rows[by][0] or "")[:60]
        raise InputError(f"No {by} in the file, such as “{example}”, is that of a post of this dataset.")
    return rows, by
