"""The choices that a classifier takes. Light enough for a form or `--help` to import."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from topicsite.errors import InputError

if TYPE_CHECKING:
    from analysis.engine.classifiers.base import Classifier

LINEAR, ROCCHIO = "linear", "rocchio"
METHODS = {
    LINEAR: "Linear: a calibrated model of words and embeddings. Recommended",
    ROCCHIO: "Rocchio: the nearest tf-idf centroid (Dela Rosa et al. 2011). The fastest",
}
_ESTIMATORS = {
    LINEAR: "analysis.engine.classifiers.linear:Linear",
    ROCCHIO: "analysis.engine.classifiers.rocchio:Rocchio",
}
VOCABULARIES = {
    "V0": "every lower-cased word between spaces",
    "V1": "V0 without words in fewer than 5 posts",
    "V2": "V1 with only letters, digits and _@#- kept",
    "V3": "V2 with all links as one word, and all user names as another",
}
DEFAULT_VOCABULARY = "V1"
BY_TIME, AT_RANDOM = "time", "random"
SPLITS = {
    BY_TIME: "By time: train on the older posts, test on the newer",
    AT_RANDOM: "At random, with the same mix of labels on both sides",
}
NO_SPLIT = "none"
"""For labels that cannot serve as a test."""
SLICES = 10
POOR = 0.5
"""A classifier whose mean F1 over the tested labels is under this is called poor."""


def build(method: str, n_jobs: int | None = None, **settings: Any) -> "Classifier":
    """`rocchio` takes `vocabulary`; `linear` takes `encoder`, `download` and `names`."""
    if method not in METHODS:
        raise InputError(f"There is no classifier {method!r}. Choose {' or '.join(METHODS)}.")
    threads = {"n_jobs": n_jobs} if method == LINEAR else {}
    return resolve_name(_ESTIMATORS[method])(**threads, **settings)
