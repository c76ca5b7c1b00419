from contextlib import suppress
from typing import Any

from analysis.findings import answers
from analysis.findings.question import Question
from analysis.findings.sources import Source
from analysis.report.chapters.quoting import quotes
from analysis.report.contents import Contents
from analysis.report.without_links import without_links
from topicsite.errors import InputError


def findings(contents: Contents) -> dict[str, Any]:
    """The pinned ones that can still be made, or else the overall shares, and what the methods cover."""
    pinned = contents.pinned_answers
    shown = {*contents.runs, *contents.model_labels, *contents.gold_sets}
    parts: list[dict[str, Any]] = []
    for answer in [*filter(None, pinned)] or _overall_shares(contents):
        finding, counted = answer.finding, answer.counted
        assert finding
        examples = finding.examples if contents.quotes_posts else []
        parts.append(
            {
                "answer": answer,
                "question": counted.question,
                "figure": without_links(finding.chart),
                "table": without_links(finding.table),
                "examples": [(group, quotes(posts)) for group, posts in examples],
                "sample": counted.sample,
                "is_source_shown": counted.question.source.row in shown,
            }
        )
    kinds = {part["answer"].kind for part in parts}
    return {
        "parts": parts,
        "lost": sum(each is None for each in pinned),
        "has_tables": any(part["table"] for part in parts),
        "kinds": kinds,
        "has_intervals": bool(kinds - {"accounts"}),
        "has_tests": bool(kinds & {"difference", "event", "trend"}),
        "is_corrected": any(part["sample"] for part in parts),
        "has_gold": any(part["question"].source.gold for part in parts),
        "is_uncorrected": any(not (part["sample"] or part["question"].source.gold) for part in parts),
    }


def _overall_shares(contents: Contents) -> list[answers.Answer]:
    """Of the newest run in the report, or else of its newest model labels."""
    rows: list[Any] = [*contents.model_labels, *contents.runs]
    for row in reversed(rows):
        with suppress(InputError):
            if (found := answers.answer("shares", Question(Source(row), {"by": ""}))).finding:
                return [found]
    return []
