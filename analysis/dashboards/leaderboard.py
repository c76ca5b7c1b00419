"""Methods ranked, with what is chance and what is not; and the same for an ablation."""

from statistics import median, stdev

import plotly.graph_objects as go
import polars as pl

from analysis.dashboards.comparison import Comparison
from analysis.dashboards.drawing import interval_plot
from analysis.dashboards.entries import Entry
from analysis.engine.evaluation.bootstrap import Estimate, estimate, within_seed_noise
from analysis.runs.exhibits import MEANINGS
from annotation.stats.inference import holm
from topicsite.exhibits.chart import URL, Chart
from topicsite.exhibits.palette import GREY
from topicsite.exhibits.table import Cell, Table, p_cell, share_cell
from topicsite.formatting import duration

LEVEL = 0.05
RESAMPLING = "Intervals and tests resample the gold posts, with threads and copies kept together"


def leaderboard(comparison: Comparison) -> tuple[Table, Chart]:
    sample, measure, entries = comparison.sample, comparison.measure, comparison.competing
    scores = [estimate(sample.draws(entry.runs, measure), sample.block_count) for entry in entries]
    gaps = _gaps(comparison, [(entry, entries[0]) for entry in entries[1:]])
    verdicts = [(None, "Leader"), *((p, words) for _, p, words in gaps)]
    rows = []
    for entry, score, (p, words) in zip(entries, scores, verdicts, strict=True):
        seeds = sample.values(entry.runs, measure)
        seconds = median(run.seconds or 0 for run in entry.runs)
        shares = [sample.mean(entry.runs, name) for name in ("coverage", "largest_share")]
        rows.append(
            [
                entry.cell,
                entry.k,
                Cell(score.value, strong=entry is entries[0]),
                score.low,
                score.high,
                words,
                p_cell(p),
                len(seeds),
                stdev(seeds) if len(seeds) > 1 else None,
                *map(share_cell, shares),
                Cell(seconds, text=duration(seconds)),
            ]
        )
    columns = ["Method", "k", comparison.measure_title, "95 % from", "to", "Against the leader", "p"]
    columns += ["Seeds", "SD of seeds", "Coverage", "Largest topic", "Time per run"]
    table = Table(
        "leaderboard",
        f"Leaderboard, {comparison.at_k}",
        f"{comparison.measure_title}: {MEANINGS[measure]} Means over seeds on the same {len(sample):,} gold "
        f"posts. {RESAMPLING}; p has Holm's correction for testing several methods.",
        columns,
        rows,
    )
    return table, _leaderboard_chart(comparison, scores)


def _leaderboard_chart(comparison: Comparison, scores: list[Estimate]) -> Chart:
    entries, title = comparison.competing, comparison.measure_title
    names = [entry.name + ("" if comparison.k else f", k = {entry.k}") for entry in entries]
    plot = interval_plot(list(zip(names, entries, scores, strict=True)), title)
    seeds = [(place, run) for place, entry in enumerate(entries) for run in entry.runs]
    values = [comparison.sample.value(run, comparison.measure) for _, run in seeds]
    plot.add_trace(
        go.Scatter(
            x=values,
            y=[place + 0.3 for place, _ in seeds],
            mode="markers",
            marker={"color": GREY, "size": 5},
            text=[f"Seed {run.settings['seed']}" for _, run in seeds],
            customdata=[run.get_absolute_url() for _, run in seeds],
            hovertemplate="%{text}: %{x:.3f}<extra></extra>",
        )
    )
    data = pl.DataFrame(
        [
            (
                names[place],
                scores[place].value,
                scores[place].low,
                scores[place].high,
                run.settings["seed"],
                value,
                run.get_absolute_url(),
            )
            for (place, run), value in zip(seeds, values, strict=True)
        ],
        schema=["method", "mean", "low", "high", "seed", comparison.measure, URL],
        orient="row",
    )
    how_to_read = (
        "Further right is better. A bar is the mean's 95 % interval; each grey dot is one seed's run."
    )
    return Chart("ranking", f"{title} by method", how_to_read, plot, data)


def ablation(comparison: Comparison) -> tuple[Table, Chart] | None:
    """Each method without one kind of evidence, against the same method with all of it."""
    pairs = [
        (entry, whole)
        for whole in comparison.winners(comparison.k)
        for switch in dict.fromkeys(entry.ablated for entry in comparison.entries if entry.ablated)
        for entry in comparison.winners(whole.k, switch)
        if entry.method == whole.method
    ]
    if not pairs:
        return None
    gaps, title = _gaps(comparison, pairs), comparison.measure_title
    names = [f"{entry.name} without {entry.ablated.removeprefix('use_')}" for entry, _ in pairs]
    rows = [
        [
            Cell(name, pair[0].url, colour=pair[0].colour),
            *(comparison.sample.mean(entry.runs, comparison.measure) for entry in pair),
            Cell(gap.value, text=f"{gap.value:+z.3f}"),
            gap.low,
            gap.high,
            words,
            p_cell(p),
        ]
        for name, pair, (gap, p, words) in zip(names, pairs, gaps, strict=True)
    ]
    table = Table(
        "ablation-table",
        f"Ablation, {comparison.at_k}",
        f"{RESAMPLING}; p has Holm's correction.",
        ["Variant", title, "With everything", "Change", "95 % from", "to", "Against the whole method", "p"],
        rows,
    )
    plotted = [(name, pair[0], gap[0]) for name, pair, gap in zip(names, pairs, gaps, strict=True)]
    chart = Chart(
        "ablation",
        "What each kind of evidence is worth",
        "Left of zero, the method does worse without that evidence. A bar is the 95 % interval.",
        interval_plot(plotted, f"Change in {title}", zerolinecolor=GREY, zerolinewidth=2, rangemode="tozero"),
        table.data[:, [0, 4, 5, 3]].with_columns(pl.Series(URL, [entry.url for entry, _ in pairs])),
    )
    return table, chart


def _gaps(
    comparison: Comparison, pairs: list[tuple[Entry, Entry]]
) -> list[tuple[Estimate, float | None, str]]:
    """Each first entry less its second, with the corrected p and what that means."""
    sample, measure = comparison.sample, comparison.measure
    gaps = [
        estimate(sample.draws(first.runs, measure) - sample.draws(second.runs, measure), sample.block_count)
        for first, second in pairs
    ]
    return [
        (gap, p, _in_words(gap.value, p, *(sample.values(entry.runs, measure) for entry in pair)))
        for pair, gap, p in zip(pairs, gaps, holm([gap.p for gap in gaps]), strict=True)
    ]


def _in_words(gap: float, p: float | None, seeds: list[float], other_seeds: list[float]) -> str:
    side = "Behind" if gap < 0 else "Ahead"
    if p is None:
        return "Too few independent posts to tell"
    if p >= LEVEL:
        return "The difference is within noise"
    if min(len(seeds), len(other_seeds)) < 2:
        return f"{side}, on one seed only"
    return (
        f"{side}, but it needs more seeds"
        if within_seed_noise(seeds, other_seeds)
        else f"{side}, beyond noise"
    )
