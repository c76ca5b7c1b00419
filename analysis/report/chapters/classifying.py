from contextlib import suppress
from dataclasses import replace
from typing import Any

from analysis.engine.classifiers.catalogue import VOCABULARIES
from analysis.findings.answers import answer
from analysis.findings.counting import NO_SAMPLE
from analysis.findings.kinds.over_time import MOST_PANELS
from analysis.findings.question import Question
from analysis.findings.sources import Source
from analysis.prompting.reporting import method_of
from analysis.report.chapters.software import encoder_in_words
from analysis.report.without_links import without_links
from analysis.supervised.exhibits import experiments, scores
from analysis.supervised.exhibits.shares import share_chart, share_table
from analysis.supervised.models import Classifier, Level, ModelLabels
from analysis.supervised.samples import candidates
from analysis.supervised.shares import ShareReport, share_report
from topicsite.errors import InputError
from topicsite.exhibits.chart import Chart


def classifier(trained: Classifier) -> dict[str, Any]:
    return {"levels": [_level(each) for each in trained.levels.select_related("gold")]}


def method(trained: Classifier) -> dict[str, Any]:
    """How it was made. It has no levels to describe while it learns again, after an erasure."""
    levels = trained.levels.exclude(posts_file="").select_related("gold")
    return {
        "classifier": trained,
        "encoder": encoder_in_words(trained.settings.get("encoder", "")),
        "vocabulary": [
            each for each in VOCABULARIES.items() if each[0] <= trained.settings.get("vocabulary", "")
        ],
        "levels": [(each, *scores.side_sizes(each)) for each in levels],
    }


def shares(applied: ModelLabels) -> dict[str, Any]:
    sample = next((each for each in candidates(applied.categories) if not each.objection), None)
    report = share_report(applied, sample.gold if sample else None)
    return {
        "applied": applied,
        "prompted": method_of(applied),
        "sample": sample,
        "is_corrected": bool(report.overall.corrected),
        "learned_from_synthetic": bool(applied.level and applied.level.classifier.dataset.is_synthetic),
        "excluded": report.excluded_count,
        "unsampled": report.unsampled,
        "population": report.selection.description,
        "uncoded": [label for label in report.labels if label not in report.coded_as],
        "exhibits": without_links(share_table(report), share_chart(report), *_over_time(applied, report)),
    }


def _over_time(applied: ModelLabels, report: ShareReport) -> list[Chart]:
    """Every label, the largest first, since a reader of the file cannot ask for others."""
    given = {**report.selection.filter, "by": "", "sample": report.gold.number if report.gold else NO_SAMPLE}
    labels = sorted(applied.categories.shown, key=lambda each: -each.size)
    charts = []
    for first in range(0, len(labels), MOST_PANELS):
        show = ",".join(str(each.number) for each in labels[first : first + MOST_PANELS])
        with suppress(InputError):
            found = answer("over-time", Question(Source(applied), given | {"show": show}))
            if found.finding:
                chart = found.finding.chart
                charts.append(replace(chart, how_to_read=f"{chart.how_to_read} {found.covers}"))
    return charts


def _level(level: Level) -> dict[str, Any]:
    if not level.classifier.is_tested:
        training, exhibits = scores.side_sizes(level)[0], without_links(scores.terms_table(level))
        return {"level": level, "training": training, "exhibits": exhibits}
    shown = (
        scores.per_label,
        scores.confusion_matrix,
        scores.terms_table,
        experiments.drift,
        experiments.training_sizes,
        experiments.links,
    )
    return scores.split_facts(level) | {"exhibits": without_links(*(make(level) for make in shown))}
