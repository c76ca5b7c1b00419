"""The scores of an experiment as the paper shows them: figures 9 and 10, and table 5."""

from statistics import stdev

import plotly.graph_objects as go
import polars as pl

from analysis.dashboards.comparison import Comparison
from analysis.dashboards.drawing import k_axis, method_line
from analysis.dashboards.entries import Entry, by_method
from analysis.engine.metrics import MEASURES
from topicsite.exhibits.chart import URL, Chart, axis, figure
from topicsite.exhibits.table import Cell, Table

PAIRWISE = ("precision", "recall", "f")


def purity_by_method(comparison: Comparison) -> Chart:
    methods, ks = _across_k(comparison), comparison.plan.ks
    bars = [
        go.Bar(
            x=[ks.index(entry.k) for entry in entries],
            y=[comparison.sample.mean(entry.runs, "purity") for entry in entries],
            error_y={
                "array": [_spread(comparison, entry, "purity") for entry in entries],
                "thickness": 1,
                "width": 2,
            },
            name=entries[0].title,
            marker={"color": entries[0].colour, "line": {"width": 0}},
            customdata=[entry.url for entry in entries],
            hovertemplate="%{y:.3f}",
        )
        for entries in methods
    ]
    xaxis = {"tickvals": list(range(len(ks))), "ticktext": [f"k = {k}" for k in ks]}
    return Chart(
        "purity",
        "Purity by method",
        "Higher is better, within one k only: more topics are always purer. Whiskers: SD of seeds.",
        figure(*bars, xaxis=xaxis, yaxis=axis("Purity", range=[0, 1.02]), showlegend=True),
        _data(comparison, methods, "purity"),
    )


def nmi_against_k(comparison: Comparison) -> Chart | None:
    if len(comparison.plan.ks) == 1:
        return None
    methods = _across_k(comparison)
    lines = [
        method_line(
            entries,
            [entry.k for entry in entries],
            [comparison.sample.mean(entry.runs, "nmi") for entry in entries],
            error_y={
                "array": [_spread(comparison, entry, "nmi") for entry in entries],
                "thickness": 1,
                "width": 2,
            },
        )
        for entries in methods
    ]
    return Chart(
        "nmi",
        "NMI against k",
        f"Higher is better; a flat line depends little on k. The gold set has {len(comparison.gold.classes)} "
        "labels. Whiskers: SD of seeds.",
        figure(
            *lines, xaxis=k_axis(comparison.plan.ks), yaxis=axis("NMI", rangemode="tozero"), showlegend=True
        ),
        _data(comparison, methods, "nmi"),
    )


def pairwise_table(comparison: Comparison) -> Table:
    how_to_read = (
        "Precision: pairs in one topic that share a label. Recall: pairs with one label that share a topic."
    )
    return _table(comparison, "pairwise", "Pairwise precision, recall and F", how_to_read, list(PAIRWISE))


def other_measures(comparison: Comparison) -> Table:
    # Purity would rank runs of different k here.
    names = [name for name in MEASURES if name not in PAIRWISE and (comparison.k or name != "purity")]
    how_to_read = (
        "Means over seeds. Unassigned posts are one more cluster in NMI, AMI and ARI, and wrong in purity."
    )
    return _table(comparison, "measures", "The other measures", how_to_read, names)


def sweep_table(comparison: Comparison) -> Table | None:
    entries = [e for e in comparison.entries if e.swept and not e.ablated and comparison.k in (None, e.k)]
    if not entries:
        return None
    rows = [
        [
            entry.cell,
            entry.k,
            Cell(
                comparison.choosing.mean(entry.runs, comparison.measure), strong=entry in comparison.competing
            ),
            comparison.sample.mean(entry.runs, comparison.measure) if entry in comparison.competing else None,
        ]
        for entry in entries
    ]
    return Table(
        "sweep",
        f"The sweep, by {comparison.measure_title}",
        "Each method's winner is chosen on one half of the gold posts. Only it is scored on the other half.",
        [
            "Settings",
            "k",
            f"Choosing half ({len(comparison.choosing):,} posts)",
            f"Reporting half ({len(comparison.sample):,} posts)",
        ],
        rows,
    )


def _table(comparison: Comparison, slug: str, title: str, how_to_read: str, names: list[str]) -> Table:
    entries = comparison.competing
    means = {name: [comparison.sample.mean(entry.runs, name) for entry in entries] for name in names}
    best = {name: max(means[name]) for name in names if name not in ("coverage", "largest_share")}
    rows = [
        [
            entry.cell,
            entry.k,
            *(Cell(means[name][i], strong=means[name][i] == best.get(name)) for name in names),
        ]
        for i, entry in enumerate(entries)
    ]
    return Table(
        slug,
        f"{title}, {comparison.at_k}",
        how_to_read,
        ["Method", "k", *map(MEASURES.__getitem__, names)],
        rows,
    )


def _across_k(comparison: Comparison) -> list[list[Entry]]:
    return by_method([entry for k in comparison.plan.ks for entry in comparison.winners(k)])


def _spread(comparison: Comparison, entry: Entry, measure: str) -> float | None:
    return stdev(comparison.sample.values(entry.runs, measure)) if len(entry.runs) > 1 else None


def _data(comparison: Comparison, methods: list[list[Entry]], measure: str) -> pl.DataFrame:
    rows = [
        (
            e.name,
            e.k,
            len(e.runs),
            _spread(comparison, e, measure),
            comparison.sample.mean(e.runs, measure),
            e.url,
        )
        for entries in methods
        for e in entries
    ]
    schema = ["method", "k", "seeds", "sd", measure, URL]
    return pl.DataFrame(rows, schema=schema, orient="row", infer_schema_length=None)
