"""The exhibits of one run."""

from typing import Any

import numpy as np
import plotly.graph_objects as go
import polars as pl

from analysis.runs.forms.fields import typed
from analysis.runs.models import AS_FITTED, Run
from analysis.runs.scoring import count_table, fitted_scores
from analysis.runs.topics import NO_TOPIC, Topics
from annotation.gold.models import GoldSet
from topicsite.exhibits.chart import OPENS_BAR, URL, Chart, axis, count_heatmap, figure, named_axis
from topicsite.exhibits.palette import ACCENT
from topicsite.exhibits.table import Table
from topicsite.formatting import percent

MEANINGS = {
    "purity": "The share of posts that have their topic's commonest label. More topics always raise it.",
    "inverse_purity": "The share of posts that are in their label's commonest topic.",
    "nmi": "How much topics and labels tell of each other, from 0 to 1.",
    "ami": "NMI, corrected so that chance scores 0.",
    "ari": "Agreement on pairs of posts, corrected so that chance scores 0.",
    "accuracy": "The share of posts that are right when topics are matched one to one with labels.",
    "precision": "Of the pairs of posts in one topic, the share with one label.",
    "recall": "Of the pairs of posts with one label, the share in one topic.",
    "f": "The harmonic mean of pairwise precision and recall.",
    "coverage": "The share of posts that were given a topic.",
    "largest_share": "The share of posts in the largest topic.",
}
MOST_LABELS_SHOWN, MOST_TOPICS_SHOWN = 80, 160
EVIDENCE = ("content", "conversation", "people", "time")


def measure_titles() -> dict[str, str]:
    from analysis.engine.metrics import MEASURES

    return MEASURES


def ranking_measures() -> dict[str, str]:
    return {
        name: title for name, title in measure_titles().items() if name not in ("coverage", "largest_share")
    }


def score_table(topics: Topics, gold: GoldSet, values: dict[str, float]) -> Table:
    columns = {"Score": values}
    how_to_read = "Unassigned posts are one more cluster in NMI, AMI and ARI, and wrong in purity."
    if topics.is_regrouped:
        unedited = "As continued" if topics.run.inherited_repairs else "As fitted"
        columns = {"Repaired": values, unedited: fitted_scores([topics.run], gold)[topics.run.pk].values}
    if topics.is_regrouped or topics.run.inherited_repairs:
        how_to_read += " Only scores as fitted are the method's own: whoever repaired may have seen labels."
    rows = [
        [title, *(each[name] for each in columns.values()), MEANINGS[name]]
        for name, title in measure_titles().items()
    ]
    return Table(
        "scores", f"Scores against gold {gold.number}", how_to_read, ["Measure", *columns, "Meaning"], rows
    )


def topic_by_label(topics: Topics, gold: GoldSet) -> Chart:
    table = count_table(topics, gold)
    largest = sorted(topics.shown, key=lambda topic: -topic.size)[:MOST_TOPICS_SHOWN]
    rows = sorted((topic.number, str(topic)) for topic in largest)
    rows += [(-1, NO_TOPIC)] if table[-1].any() else []
    table = table[[number for number, _ in rows]]
    used = np.flatnonzero(table.any(axis=0))
    labels = used[:MOST_LABELS_SHOWN]
    if len(labels):
        # Each label under the topic that holds most of it, so that a good fit shows as a diagonal.
        labels = labels[np.argsort(table[:, labels].argmax(axis=0), kind="stable")]
    cut = f" Only the {MOST_LABELS_SHOWN} commonest labels show." if len(used) > len(labels) else ""
    cut += f" Only the {len(largest)} largest topics show." if len(topics.shown) > len(largest) else ""
    base, names = topics.run.posts_url(gold=gold.number), gold.labels
    return count_heatmap(
        "topic-by-label",
        "Topic by label",
        f"The bluer a cell, the more of that topic's posts have that label.{cut}",
        ("Topic", [name for _, name in rows]),
        ("Label", [names[place] for place in labels]),
        table[:, labels].tolist(),
        lambda i, j: f"{base}&topic={rows[i][0]}&label={labels[j]}",
    )


def loss_curve(run: Run) -> Chart | None:
    if len(run.loss) < 2:
        return None
    steps = list(range(1, len(run.loss) + 1))
    how_to_read = "The fit has settled where the curve goes flat. If it still falls, allow more iterations."
    if run.details.get("estimated"):
        how_to_read += " These values are estimates, from sampled relations."
    line = go.Scatter(
        x=steps,
        y=run.loss,
        mode="lines",
        line={"color": ACCENT},
        hovertemplate="%{y:.6g} at %{x}<extra></extra>",
    )
    plot = figure(line, xaxis=axis("Iteration"), yaxis=axis("Loss"), height=240)
    data = pl.DataFrame({"iteration": steps, "loss": run.loss})
    return Chart("loss", "Loss", how_to_read, plot, data)


def evidence_chart(run: Run) -> Chart | None:
    """For a method that weighs its evidence itself."""
    if "evidence" not in run.details:
        return None
    shares, trust = ([run.details[what][name] for name in EVIDENCE] for what in ("evidence", "trust"))
    notes = [
        f"{percent(share)}, trust {trusted:.2f}" if run.settings[f"use_{name}"] else "switched off"
        for name, share, trusted in zip(EVIDENCE, shares, trust, strict=True)
    ]
    bars = go.Bar(
        x=shares,
        orientation="h",
        text=notes,
        textposition="outside",
        cliponaxis=False,
        marker={"color": ACCENT, "line": {"width": 0}},
        hoverinfo="skip",
    )
    yaxis = named_axis("", [name.title() for name in EVIDENCE], autorange="reversed")
    xaxis = axis("Share of the links' weight", tickformat=".0%", range=[0, 1])
    return Chart(
        "evidence",
        "What each kind of evidence contributed",
        "Its share of the links between posts. Trust, from 0 to 1, is learned with no labels.",
        figure(bars, xaxis=xaxis, yaxis=yaxis, height=240, margin={"r": 100}),
        pl.DataFrame({"evidence": EVIDENCE, "trust": trust, "share": shares}, strict=False),
    )


def confidence_chart(run: Run) -> Chart:
    asked = AS_FITTED if run.is_regrouped else {}
    counts, urls = run.details["by_confidence"], [run.posts_url(tenth=tenth, **asked) for tenth in range(10)]
    starts = [tenth / 10 for tenth in range(10)]
    bars = go.Bar(
        x=starts,
        y=counts,
        width=0.094,
        offset=0.003,
        customdata=urls,
        marker={"color": ACCENT, "line": {"width": 0}},
        hovertemplate="%{y:,} posts<extra></extra>",
    )
    return Chart(
        "confidence",
        "Confidence",
        "How firmly the method holds each post in its topic. It is no probability.",
        figure(bars, xaxis=axis("Confidence"), yaxis=axis("Posts"), height=240),
        pl.DataFrame({"from": starts, "posts": counts, URL: urls}),
        on_click=OPENS_BAR,
    )


def settings_in_words(run: Run) -> list[tuple[str, str]]:
    def shown(value: Any, choices: dict[str, str]) -> str:
        return "automatic" if value is None else choices.get(typed(value)) or typed(value) or "none"

    return [(each.label, shown(run.settings[each.name], each.choices)) for each in run.recorded_settings]
