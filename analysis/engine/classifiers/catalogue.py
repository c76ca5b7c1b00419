"""The choices that a classifier takes. Light enough for a form or `--help` to import."""

from typing import TYPE_CHECKING, Any

from topicsite.errors import InputError

if TYPE_CHECKING:
    from analysis.engine.classifiers.base import Classifier

LINEAR, ROCCHIO = "linear", "rocchio"
METHODS = {
    LINEAR: "Linear: a calibrated model of words and embeddings. Recommended",
    ROCCHIO: "Rocchio: the nearest tf-idf centroid (Dela Rosa et al. 2011). The fastest",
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
SLICES = 10


def build(method: str, n_jobs: int | None = None, **settings: Any) -> "Classifier":
    """`rocchio` takes `vocabulary`; `linear` takes `encoder` and `download`."""
    if method == ROCCHIO:
        from analysis.engine.classifiers.rocchio import Rocchio

        return Rocchio(**settings)
    if method == LINEAR:
        from analysis.engine.classifiers.linear import Linear

        return Linear(n_jobs=n_jobs, **settings)
    raise InputError(f"There is no classifier {method!r}. Choose {' or '.join(METHODS)}.")
