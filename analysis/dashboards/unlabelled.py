"""An experiment judged with no gold set: coherence, diversity, stability, and the k that they suggest."""

from itertools import pairwise
from statistics import fmean, median

import polars as pl

from analysis.dashboards.drawing import k_axis, method_line
from analysis.dashboards.entries import Entry, by_method
from analysis.engine.evaluation.matching import likeness, suggested_k
from analysis.runs.models import Run
from analysis.runs.results import fitted
from analysis.runs.topics import topics_of
from annotation.datasets.caching import cached_by_files
from topicsite.exhibits.chart import URL, Chart, axis, figure
from topicsite.exhibits.table import Cell, Table, share_cell
from topicsite.formatting import duration

MEASURES = {
    "coherence": "NPMI of each topic's ten top terms: above 0 they meet in posts more often than by chance.",
    "diversity": "The share of all top terms that are distinct. It falls as topics repeat each other.",
    "stability": "ARI between the runs of successive seeds: 1 if the seed makes no difference.",
}


def evidence(entry: Entry) -> dict[str, float]:
    """Means over seeds, of those measures that it has."""
    values = {name: [run.details[name] for run in entry.runs] for name in ("coherence", "diversity")}
    values["stability"] = [_likeness(first, second) for first, second in pairwise(entry.runs)]
    return {name: fmean(each) for name, each in values.items() if each and None not in each}


@cached_by_files(8192)
def _likeness(first: Run, second: Run) -> float:
    return likeness(fitted(first.file)["topic"].to_numpy(), fitted(second.file)["topic"].to_numpy())


def _unassigned(run: Run) -> int:
    return topics_of(run).unassigned if run.is_regrouped else run.details["unassigned"]


def _largest_share(run: Run) -> float:
    return (
        max((topic.share for topic in topics_of(run)), default=0)
        if run.is_regrouped
        else run.details["largest_share"]
    )


def unswept(entries: list[Entry]) -> list[Entry]:
    """One whole entry for each method and k: of a sweep, the most coherent."""
    best: dict[tuple[str, int], Entry] = {}
    for entry in entries:
        if not entry.ablated:
            rivals = (best.get((entry.method, entry.k), entry), entry)
            best[entry.method, entry.k] = max(rivals, key=lambda each: evidence(each).get("coherence", -1))
    return list(best.values())


def evidence_table(entries: list[Entry]) -> Table:
    rows = []
    for entry in (entry for entry in entries if not entry.ablated):
        coverage = fmean(1 - _unassigned(run) / run.post_count for run in entry.runs)
        largest = fmean(map(_largest_share, entry.runs))
        seconds = median(run.seconds or 0 for run in entry.runs)
        rows.append(
            [
                entry.cell,
                entry.k,
                len(entry.runs),
                *map(evidence(entry).get, MEASURES),
                *map(share_cell, (coverage, largest)),
                Cell(seconds, text=duration(seconds)),
            ]
        )
    columns = ["Method", "k", "Seeds", *map(str.title, MEASURES), "Coverage", "Largest topic", "Time per run"]
    how_to_read = "Means over seeds. Coherence favours methods of words alone, so it cannot rank them all."
    if any(run.is_regrouped for entry in entries for run in entry.runs):
        how_to_read += " Coherence, diversity and stability are of the topics as fitted."
    return Table("evidence", "Measures that need no labels", how_to_read, columns, rows)


def suggestions(entries: list[Entry]) -> Table | None:
    rows = []
    for own in by_method(unswept(entries)):
        by_k = {entry.k: evidence(entry) for entry in own}
        if len(own) > 1 and all(by_k.values()):
            k, tops = suggested_k(by_k)
            entry = next(entry for entry in own if entry.k == k)
            why = f"Best in {', '.join(tops)}" if tops else "Best in none alone, but the best balance"
            edge = {own[0].k: "; the smallest k tried", own[-1].k: "; the largest k tried"}.get(k, "")
            rows.append(
                [entry.cell, Cell(k, entry.url, strong=True), *map(by_k[k].get, MEASURES), why + edge]
            )
    if not rows:
        return None
    return Table(
        "suggested-k",
        "Suggested k",
        "The k that does best over the three measures, each scaled from its worst k to its best. It is a "
        "guide: read the topics before you settle on one.",
        ["Method", "k", *map(str.title, MEASURES), "Evidence"],
        rows,
    )


def against_k(entries: list[Entry], ks: list[int]) -> list[Chart]:
    entries, charts = unswept(entries), []
    for name, how_to_read in MEASURES.items():
        having = [entry for entry in entries if name in evidence(entry)]
        lines = [
            method_line(own, [entry.k for entry in own], [evidence(entry)[name] for entry in own])
            for own in by_method(having)
        ]
        if lines:
            rows = [(entry.name, entry.k, evidence(entry)[name], entry.url) for entry in having]
            plot = figure(*lines, xaxis=k_axis(ks), yaxis=axis(name.title()), showlegend=True, height=360)
            data = pl.DataFrame(rows, schema=["method", "k", name, URL], orient="row")
            charts.append(Chart(name, f"{name.title()} against k", how_to_read, plot, data))
    return charts
