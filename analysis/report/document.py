"""A report as one HTML file that needs nothing else."""

import base64
import hashlib
from functools import cache
from pathlib import Path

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

SCRIPTS = {"plotly": "plotly/plotly.min.js", "charts": "topicsite/charts.js"}
STYLES = ("topicsite/site.css", "topicsite/report.css")


def document(contents: Contents) -> str:
    context = {
        "standalone": True,
        "contents": contents,
        "dataset": contents.dataset,
        "made_at": timezone.now(),
        "findings": findings.findings(contents),
        "data": data.posts(contents),
        "codebooks": [labelling.codebook(contents, each) for each in contents.codebooks],
        "gold_sets": [labelling.gold_set(each) for each in contents.gold_sets],
        "experiments": [topics.experiment(contents, each) for each in contents.experiments],
        "runs": [topics.run(contents, each) for each in contents.runs],
        "topic_methods": topics.methods_used(contents),
        "classifiers": [classifying.classifier(each) for each in contents.classifiers],
        "classifier_methods": [classifying.method(each) for each in contents.classifiers_used],
        "shares": [classifying.shares(each) for each in contents.model_labels],
        "stories": judging.stories(contents),
        "studies": [judging.study(each) for each in contents.studies],
        "summarising": quoting.SUMMARISING,
        "software": software.versions(contents),
    }
    body = render_to_string("report/body.html", context)
    context |= {"body": body, "references": cited_in(body), **_assets()}
    return render_to_string("report/document.html", context)


@cache
def _assets() -> dict[str, str]:
    scripts = {name: _static(path) for name, path in SCRIPTS.items()}
    hashes = (base64.b64encode(hashlib.sha256(each.encode()).digest()).decode() for each in scripts.values())
    allowed = " ".join(f"'sha256-{each}'" for each in hashes)
    # The file keeps the site's promise: no script but these two runs, and nothing is fetched.
    policy = f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data: blob:"
    return {**scripts, "style": "\n".join(map(_static, STYLES)), "policy": policy}


def _static(name: str) -> str:
    return Path(str(finders.find(name))).read_text(encoding="utf-8")
