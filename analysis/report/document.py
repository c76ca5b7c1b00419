"""A report as one HTML file that needs nothing else."""

import base64
import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils import timezone

from analysis.report.chapters import (
    classifying,
    data,
    findings,
    judging,
    labelling,
    quoting,
    software,
    topics,
)
from analysis.report.contents import Contents
from analysis.report.references import cited_in
from topicsite.progress import Progress

SCRIPTS = {
    "plotly": "plotly/plotly.min.js",
    "charts": "topicsite/charts.js",
    "folding": "topicsite/report.js",
}
STYLES = ("topicsite/site.css", "topicsite/report.css")


def document(contents: Contents, progress: Progress) -> str:
    chapters: dict[str, Callable[[], Any]] = {
        "findings": lambda: findings.findings(contents),
        "data": lambda: data.posts(contents),
        "runs": lambda: [topics.run(contents, each) for each in contents.runs],
        "codebooks": lambda: [labelling.codebook(contents, each) for each in contents.codebooks],
        "gold_sets": lambda: [labelling.gold_set(each) for each in contents.gold_sets],
        "experiments": lambda: [topics.experiment(contents, each) for each in contents.experiments],
        "classifiers": lambda: [classifying.classifier(each) for each in contents.classifiers],
        "shares": lambda: [classifying.shares(each) for each in contents.model_labels],
        "stories": lambda: judging.stories(contents),
        "studies": lambda: [judging.study(each) for each in contents.studies],
    }
    context: dict[str, Any] = {
        "standalone": True,
        "contents": contents,
        "dataset": contents.dataset,
        "made_at": timezone.now(),
        "topic_methods": topics.methods_used(contents),
        "classifier_methods": [classifying.method(each) for each in contents.classifiers_used],
        "summarising": quoting.SUMMARISING,
        "software": software.versions(contents),
    }
    for place, (name, gather) in enumerate(chapters.items()):
        progress(f"Gathering the {name.replace('_', ' ')}", place / (len(chapters) + 1))
        context[name] = gather()
    context["checks"] = any(each["precisions"] for each in context["codebooks"]) or any(
        each.is_intruder_test for each in contents.studies
    )
    body, appendix = (render_to_string(f"report/{name}.html", context) for name in ("body", "appendix"))
    context |= {"body": body, "appendix": appendix, "references": cited_in(body + appendix), **_assets()}
    return render_to_string("report/document.html", context)


@cache
def _assets() -> dict[str, str]:
    scripts = {name: _static(path) for name, path in SCRIPTS.items()}
    hashes = (base64.b64encode(hashlib.sha256(each.encode()).digest()).decode() for each in scripts.values())
    allowed = " ".join(f"'sha256-{each}'" for each in hashes)
    # The file keeps the site's promise: no script but these runs, and nothing is fetched.
    policy = f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data: blob:"
    return {**scripts, "style": "\n".join(map(_static, STYLES)), "policy": policy}


def _static(name: str) -> str:
    return Path(str(finders.find(name))).read_text(encoding="utf-8")
