from typing import Any

from analysis.findings.answers import Pinned
from analysis.report.chapters.quoting import quotes
from analysis.report.contents import Contents
from analysis.report.without_links import without_links


def findings(contents: Contents) -> dict[str, Any]:
    """The pinned ones that can still be made, and what their methods must cover."""
    pinned = [Pinned.of(pin) for pin in contents.pins]
    shown = {*contents.runs, *contents.model_labels, *contents.gold_sets}
    parts: list[dict[str, Any]] = []
    for answer in filter(None, (each.answer for each in pinned)):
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
        "lost": len(pinned) - len(parts),
        "kinds": kinds,
        "has_intervals": bool(kinds - {"accounts"}),
        "has_tests": bool(kinds & {"difference", "event", "trend"}),
        "is_corrected": any(part["sample"] for part in parts),
    }
