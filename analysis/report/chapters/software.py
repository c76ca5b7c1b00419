from collections import defaultdict
from importlib import metadata
from pathlib import PureWindowsPath
from typing import Any

from django.db.models import Q

from analysis.engine.encoders.catalogue import HUB_NAMES, STATIC
from analysis.report.contents import Contents


def versions(contents: Contents) -> dict[str, Any]:
    """Each library's versions as the runs and classifiers recorded them, which need not be today's."""
    shown = Q(pk__in=[run.pk for run in contents.runs]) | Q(experiment__in=contents.experiments)
    records = [
        *contents.dataset.runs.done().filter(shown).values_list("libraries", flat=True),
        *(classifier.libraries for classifier in contents.classifiers_used),
    ]
    used = defaultdict(set)
    for record in records:
        for name, version in record.items():
            used[name].add(version)
    return {
        "today": metadata.version("topicsite"),
        "libraries": [f"{name} {' and '.join(sorted(used[name]))}" for name in sorted(used)],
    }


def encoder_in_words(encoder: str) -> str:
    if encoder == STATIC:
        return "WordLlama's static embeddings"
    if encoder in HUB_NAMES:
        return f"{HUB_NAMES[encoder]} (Reimers and Gurevych 2019)"
    # A folder's whole path can name the person who owns it. This class reads both kinds of slash.
    path = PureWindowsPath(encoder)
    return f"a local model, {path.name}" if path.anchor or len(path.parts) > 2 else encoder
