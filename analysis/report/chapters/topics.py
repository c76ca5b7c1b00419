from math import inf
from statistics import median
from typing import Any

from django.utils.text import get_text_list

from analysis.dashboards import pages
from analysis.dashboards.map_figure import map_figure
from analysis.engine.evaluation.bootstrap import DRAWS
from analysis.engine.registry import METHODS
from analysis.engine.result import STABLE
from analysis.engine.settings import Method
from analysis.report.chapters.quoting import MOST_SUMMARIES, QUOTED, quotes
from analysis.report.chapters.software import encoder_in_words
from analysis.report.contents import Contents
from analysis.report.without_links import without_links
from analysis.runs import exhibits
from analysis.runs.edit_log import account_of
from analysis.runs.experiments import Plan
from analysis.runs.forms.fields import typed
from analysis.runs.models import Edit, Experiment, Run
from analysis.runs.scoring import scores_of
from analysis.runs.themes import Themes
from analysis.runs.timeline import Timeline
from analysis.runs.topic_posts import summary_of
from analysis.runs.topics import MergedTopic, Topics, returned
from annotation.gold.models import GoldSet
from topicsite.exhibits.chart import Chart
from topicsite.exhibits.table import Cell, Table, share_cell

PANELS_A_PAGE, MOST_FIGURES = 18, 6
EVIDENCE = {
    "text": "the text",
    "conversation": "the conversation that a post is in",
    "people": "who wrote and named whom",
    "time": "when posts were written",
}
BOARDS = (pages.ranking, pages.paper_scores, pages.ablation, pages.top_terms, pages.without_labels)


def experiment(contents: Contents, launched: Experiment) -> dict[str, Any]:
    plan, gold = Plan.of(launched), contents.gold_for(launched)
    board = pages.Board(launched, gold, plan.usual_k(gold))
    boards = [page(board) for page in ((pages.windows,) if plan.windows else BOARDS)]
    shown = [
        exhibit
        for each in boards
        for exhibit in (each.get("leading"), *each.get("side_by_side", ()), *each.get("exhibits", ()))
    ]
    board.basis.mark(shown)
    leading = boards[0].get("leading")
    done = launched.runs.done().defer("loss", "details", "libraries").order_by("pk")
    firsts = [done.filter(method=method, ablated="").first() for method in plan.methods]
    return {
        "experiment": launched,
        "plan": plan,
        "gold": gold,
        "k": board.k,
        "comparison": boards[0].get("comparison"),
        "done": done.count(),
        "planned": plan.run_count,
        "repaired_runs": done.filter(edits__undone_at=None, edits__kind__in=Edit.REGROUPING)
        .distinct()
        .count(),
        "sampled": done.filter(details__relations="sampled").count(),
        "excluded": sorted(set().union(*done.values_list("details__excluded", flat=True))),
        "draws": DRAWS,
        "settings": [(each.kind, _settings(each, plan)) for each in firsts if each],
        "hashes": list(done.order_by().values_list("input_hash", flat=True).distinct()),
        "leading": without_links(leading),
        "exhibits": without_links(*(each for each in shown if each is not leading)),
    }


def run(contents: Contents, fitted: Run) -> dict[str, Any]:
    topics, gold = Topics(fitted), contents.gold_for(fitted)
    shown, source = topics.shown, (fitted.shown_source or fitted).dataset
    quoted = _quoted(contents, topics) if contents.quotes_posts else set()
    themes, figures = Themes(topics), []
    if shown:
        timeline = Timeline(topics)
        figures = [map_figure(topics), *(_over_time(timeline, shown) if timeline.widths else ())]
    topics.basis.mark(figures)
    return {
        "run": fitted,
        "topics": [
            (each, quotes(summary_of(each, n=QUOTED)) if each.number in quoted else []) for each in shown
        ],
        "is_cut_short": 0 < len(quoted) < len(shown),
        "named": sum(bool(topic.head.name) for topic in shown),
        "empty_guides": [each.guide.name for each in Topics(fitted, ()) if each.guide and not each.size],
        "themes": len(themes),
        **account_of(topics),
        "hidden": len(topics.hidden),
        "hidden_posts": sum(topic.size for topic in topics.hidden),
        "unassigned": topics.unassigned,
        "counted": topics.total,
        "returned": returned(topics),
        "trust": _trust(topics),
        "settings": _settings(fitted),
        "is_k_chosen": fitted.settings.get("k") is not None,
        "encoder": encoder_in_words(fitted.settings.get("encoder", "")),
        "evidence": get_text_list([EVIDENCE[name] for name in fitted.inputs], "and"),
        "source_dataset": None if source == fitted.dataset or source.deleted_at else source,
        "assigned_by": encoder_in_words(fitted.details.get("encoder", "")),
        "exhibits": without_links(_theme_table(themes), *figures, exhibits.evidence_chart(fitted)),
        **(_scores(topics, gold) if gold else {}),
    }


def methods_used(contents: Contents) -> list[Method]:
    used = {each.method for each in contents.runs}
    used.update(*(each.runs.done().values_list("method", flat=True) for each in contents.experiments))
    return [method for name, method in METHODS.items() if name in used]


def _quoted(contents: Contents, topics: Topics) -> set[int]:
    """Pinned findings take turns, so that one with many clear topics crowds out no other's."""
    turns: dict[int, int] = {}
    for answer in filter(None, contents.pinned_answers):
        source = answer.counted.question.source
        if answer.finding and source.run == topics.run and not source.is_themes:
            for turn, each in enumerate(answer.finding.singled_out):
                turns[each.number] = min(turn, turns.get(each.number, turn))
    ranked = sorted(
        topics.shown, key=lambda each: (turns.get(each.number, inf), not each.head.name, -each.size)
    )
    return {topic.number for topic in ranked[:MOST_SUMMARIES]}


def _theme_table(themes: Themes) -> Table | None:
    """A finding may speak of themes, and nothing else in the report says what one holds."""
    rows = [
        [
            Cell(each.name, colour=each.colour),
            each.size,
            share_cell(each.share, 1),
            "; ".join(f"{topic.name} ({topic.number})" for topic in each.topics),
        ]
        for each in sorted(themes.shown, key=lambda theme: -theme.size)
    ]
    how_to_read = "A theme is a group of topics. Each topic is described below, under the number in brackets."
    columns = ["Theme", "Posts", "Share", "Topics"]
    return Table("themes", "Themes and their topics", how_to_read, columns, rows) if rows else None


def _over_time(timeline: Timeline, shown: list[MergedTopic]) -> list[Chart]:
    """The largest first, in figures that each fit on a page."""
    ranked = sorted(shown, key=lambda topic: -topic.size)
    firsts = range(0, min(len(ranked), MOST_FIGURES * PANELS_A_PAGE), PANELS_A_PAGE)
    charts = [timeline.overview(ranked[first : first + PANELS_A_PAGE]) for first in firsts]
    for first, chart in zip(firsts, charts if len(charts) > 1 else (), strict=False):
        last = min(first + PANELS_A_PAGE, len(ranked))
        chart.title += f", {first + 1} to {last} of {len(ranked)} by size"
    return [*charts, timeline.volume()]


def _trust(topics: Topics) -> dict[str, Any]:
    cautioned: dict[str, list[MergedTopic]] = {}
    measured = []
    for topic in sorted(topics.shown, key=lambda topic: -topic.size):
        if trust := topic.trust:
            measured += [] if trust.stability is None else [trust.stability]
            for caution in trust.cautions:
                cautioned.setdefault(caution, []).append(topic)
    unstable = cautioned.pop("unstable", [])
    return {
        "measured": len(measured),
        "median": median(measured) if measured else None,
        "unstable": unstable,
        "unstable_share": sum(topic.share for topic in unstable),
        "narrow": sorted(cautioned.items()),
        "threshold": STABLE,
    }


def _scores(topics: Topics, gold: GoldSet) -> dict[str, Any]:
    score = scores_of([topics.run], gold)[topics.run.pk]
    if not score.values:
        return {}
    matrix = exhibits.topic_by_label(topics, gold) if topics.shown else None
    table = exhibits.score_table(topics, gold, score.values)
    topics.basis.mark([table, matrix])
    shown = without_links(table, matrix)
    return {"gold": gold, "scored": score.post_count, "values": score.values, "scores": shown}


def _settings(fitted: Run, plan: Plan | None = None) -> list[tuple[str, str]]:
    """In an experiment, every value that was tried; its k and seeds are stated once for all methods."""
    unsaid = {"download", *(("k", "seed") if plan else ())}
    said = []
    for setting, (label, words) in zip(
        fitted.recorded_settings, exhibits.settings_in_words(fitted), strict=True
    ):
        if setting.name == "encoder":
            words = encoder_in_words(fitted.settings["encoder"])
        elif plan and setting.name in plan.swept(fitted.method):
            words = ", ".join(map(typed, plan.sweeps[setting.name]))
        if setting.name not in unsaid:
            said.append((label, words))
    return said
