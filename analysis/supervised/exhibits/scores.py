"""How well a classifier did on its test posts, label by label."""

from typing import Any

import numpy as np
from django.utils.http import urlencode

from analysis.engine.classifiers.scores import MEASURES, class_scores
from analysis.supervised.models import Level
from topicsite.exhibits.chart import Chart, count_heatmap
from topicsite.exhibits.table import Cell, Table


def slug(level: Level, name: str) -> str:
    return f"{name}-{level.name}" if level.name else name


def titled(level: Level, title: str) -> str:
    return f"{title}, {level.name}" if level.name else title


def side_sizes(level: Level) -> tuple[int, int]:
    """Training posts and test posts."""
    return sum(level.results["training_posts"]), sum(map(sum, level.results.get("confusion", ())))


def split_facts(level: Level) -> dict[str, Any]:
    """The size of each side, and the labels that the split left only in training or only in the test."""
    training, test = side_sizes(level)
    labels, results = level.gold.labels, level.results
    return {
        "level": level,
        "training": training,
        "test": test,
        "untested": [label for label, row in zip(labels, results["confusion"], strict=True) if not any(row)],
        "untrained": [label for label, n in zip(labels, results["training_posts"], strict=True) if not n],
    }


def per_label(level: Level) -> Table:
    """The paper's table 4."""
    counts = np.array(level.results["confusion"])
    scores = class_scores(counts)
    rows = []
    for place, label in enumerate(level.gold.labels):
        precision, recall, f1 = (None if np.isnan(each) else float(each) for each in scores.per_class[place])
        tested = level.posts_url(gold=place)
        rows.append(
            [
                label,
                Cell(level.results["training_posts"][place], level.posts_url(side="training", gold=place)),
                Cell(int(counts[place].sum()), tested),
                Cell(precision, level.posts_url(predicted=place)),
                Cell(recall, tested),
                Cell(f1, tested),
            ]
        )
    training, test = side_sizes(level)
    sizes = [Cell(training, level.posts_url(side="training")), Cell(test, level.posts_url())]
    for name, mean in (("Micro mean", scores.micro), ("Macro mean", scores.macro)):
        figures = [Cell(each, level.posts_url(), strong=True) for each in mean.tolist()]
        rows.append([Cell(name, strong=True), *sizes, *figures])
    return Table(
        slug(level, "scores"),
        titled(level, "Scores by label"),
        "Precision: of the posts given a label, the share that have it. Recall: of those that have it, the "
        "share found. The micro mean weighs every post alike, the macro mean every label.",
        ["Label", "Training", "Test", *(name.title() for name in MEASURES)],
        rows,
    )


def confusion_matrix(level: Level) -> Chart:
    return count_heatmap(
        slug(level, "confusion"),
        titled(level, "Confusion"),
        "Test posts by their gold label and the label predicted; off the diagonal are errors.",
        ("Gold label", level.gold.labels),
        ("Predicted label", level.gold.labels),
        level.results["confusion"],
        lambda gold, predicted: level.posts_url(gold=gold, predicted=predicted),
    )


def telling_terms(level: Level) -> list[tuple[Cell, list[Cell]]]:
    """Each label with its terms, each of which opens the label's posts that use it."""
    listed = []
    for place, (label, terms) in enumerate(zip(level.gold.labels, level.results["terms"], strict=False)):
        url = level.gold.posts_url(label=place)
        words = [Cell(term, f"{url}&{urlencode({'q': term})}") for term in terms]
        listed.append((Cell(label, url), words))
    return listed


def terms_table(level: Level) -> Table:
    return Table(
        slug(level, "terms"),
        titled(level, "Telling terms"),
        "The terms that a label's posts use much, and other posts little.",
        ["Label", "Terms"],
        [[label, ", ".join(map(str, words))] for label, words in telling_terms(level)],
        on_click="Click one to read its posts.",
    )
