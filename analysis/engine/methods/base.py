"""What every topic method shares: checks, order of rows, numbering of topics and their words."""

import os
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine import settings
from analysis.engine.corpus import Corpus, as_corpus
from analysis.engine.description import described
from analysis.engine.features import Features, features_of
from analysis.engine.registry import METHODS
from analysis.engine.result import UNASSIGNED, TopicResult
from topicsite.errors import InputError
from topicsite.progress import Progress, part, silent

TOP_WORDS = 20
# Words that are no commoner in a topic than elsewhere come last, by their frequency.
_LEAST_LIFT = 1.001


@dataclass
class Draft:
    """What a method finds, in the order of the corpus that it was given and its own numbering.

    Attributes
    ----------
    topics, confidence, loss, details, arrays : as in `TopicResult`.
    term_weights : (n_topics, n_terms), if the method has them; otherwise they come from the topics' posts.
    themes, stability : (n_topics,) if the method has them.
    named : the names of the first topics, which keep their numbers, even if empty, and are a theme each.
    post_arrays, topic_arrays : further arrays whose first axis runs over the posts, or over the topics.
    """

    topics: NDArray[np.integer]
    confidence: NDArray[np.floating]
    term_weights: NDArray[np.floating] | None = None
    loss: list[float] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    post_arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    topic_arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    themes: NDArray[np.integer] | None = None
    stability: NDArray[np.floating] | None = None
    named: list[str] = field(default_factory=list)

    @classmethod
    def from_weights(
        cls, weights: NDArray[np.floating], evidence: NDArray[np.bool_] | bool = True, **rest: Any
    ) -> Self:
        """Give each post with evidence its heaviest topic; the confidence is that topic's share."""
        totals = weights.sum(axis=1)
        placed = evidence & (totals > 0)
        shares = np.divide(weights.max(axis=1), totals, out=np.zeros_like(totals), where=placed)
        return cls(np.where(placed, weights.argmax(axis=1), UNASSIGNED), shares, **rest)


@dataclass(kw_only=True, eq=False, repr=False)
class TopicModel:
    """A scikit-learn style topic method. A subclass is a dataclass that names `method` and writes `_fit`.

    Parameters
    ----------
    k : the number of topics. Fewer come back if some end up with no post.
    seed : the same seed gives the same topics, whatever the order of the posts.
    language : an ISO 639-1 code, or "auto" to follow each post's own.
    exclude : words, `#hashtags` and `@handles` to leave out.
    keep_common : keep a term or a person that is in most posts.
    n_jobs : the most threads to use, or None for all cores. Results never depend on it.

    Attributes
    ----------
    result_ : the `TopicResult`.
    labels_ : each post's topic.
    """

    method: ClassVar[str]
    quick_stems: ClassVar[bool] = False

    k: int = settings.K.default
    seed: int = settings.SEED.default
    language: str = settings.LANGUAGE.default
    exclude: tuple[str, ...] = settings.EXCLUDE.default
    keep_common: bool = settings.KEEP_COMMON.default
    n_jobs: int | None = None

    def fit(self, posts: Any, y: object = None, *, progress: Progress = silent) -> Self:
        """Derive the topics of a list of texts, a data frame or a `Corpus`. `y` is never read."""
        method = METHODS[self.method]
        cleaned = method.clean({name: getattr(self, name) for name in method.defaults})
        corpus = as_corpus(posts)
        if not len(corpus):
            raise InputError("There are no posts to derive topics from.")
        self._require(len(corpus), "posts")
        progress("Finding terms", 0.0)
        ordered, places = corpus.canonical()
        features = features_of(ordered, self.language, cleaned["exclude"], self.keep_common, self.quick_stems)
        draft = self._fit(ordered, features, part(progress, 0.1, 0.98))
        progress("Naming topics", 0.98)
        self.result_ = finished(draft, corpus, features, places)
        self.result_.details["method_revision"] = method.revision
        self.labels_ = self.result_.topics
        return self

    def fit_predict(self, posts: Any, y: object = None, *, progress: Progress = silent) -> NDArray[np.int32]:
        """Derive topics and give each post's."""
        return self.fit(posts, progress=progress).labels_

    # scikit-learn's base class would supply these, but importing it takes longer than a small fit.
    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def set_params(self, **params: Any) -> Self:
        if unknown := sorted(params.keys() - self.get_params().keys()):
            raise InputError(f"{self.method} has no setting {unknown[0]}.")
        vars(self).update(params)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type="clusterer", target_tags=TargetTags(required=False))

    def __repr__(self) -> str:
        changed = [each.name for each in fields(self) if getattr(self, each.name) != each.default]
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in changed)})"

    def _fit(self, corpus: Corpus, features: Features, progress: Progress) -> Draft:
        """Derive topics. The corpus is in its canonical order, oldest post first."""
        raise NotImplementedError

    @property
    def threads(self) -> int:
        return self.n_jobs if self.n_jobs and self.n_jobs > 0 else os.cpu_count() or 1

    def _require(self, count: int, things: str) -> None:
        """Refuse a k that is larger than the number of some things."""
        if not count:
            raise InputError(f"There are no {things}, so {METHODS[self.method].title} has nothing to go on.")
        if self.k is not None and count < self.k:
            raise InputError(f"{self.k} topics need at least {self.k} {things}; there are only {count}.")


def topic_words(
    features: Features, topics: NDArray[np.integer], weights: NDArray[np.floating] | None = None
) -> list[list[tuple[str, float]]]:
    """Each topic's top words, from those that its posts use.

    With no (n_topics, n_terms) `weights`, a term's weight is its part in the divergence of the topic's
    term frequencies from those of all posts, so that a word which is frequent everywhere does not lead.
    """
    placed = np.flatnonzero(topics != UNASSIGNED)
    shape = (int(topics.max(initial=UNASSIGNED)) + 1, len(topics))
    members = sparse.csr_array((np.ones(len(placed)), (topics[placed], placed)), shape=shape)
    uses = members @ features.counts.sign()
    uses.sort_indices()
    overall = uses.sum(axis=0) / max(uses.sum(), 1)
    listed = []
    for topic in range(shape[0]):
        span = slice(uses.indptr[topic], uses.indptr[topic + 1])
        columns, shares = uses.indices[span], uses.data[span] / uses.data[span].sum()
        lift = np.maximum(shares / overall[columns], _LEAST_LIFT)
        scores = shares * np.log(lift) if weights is None else weights[topic, columns]
        best = np.argsort(-scores, kind="stable")[:TOP_WORDS]
        listed.append([(features.words[columns[i]], float(scores[i])) for i in best if scores[i] > 0])
    return listed


def finished(draft: Draft, corpus: Corpus, features: Features, places: NDArray[np.intp]) -> TopicResult:
    """Number the topics from the largest, after any named ones; drop the empty, and describe the rest.

    `places` has the row in the draft and in the features of each of the corpus's posts.
    """
    found = draft.topics[np.sort(places)]
    fixed = len(draft.named)
    sizes = np.bincount(found[found != UNASSIGNED], minlength=fixed).astype(np.float64)
    sizes[:fixed] = np.inf
    ranked = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    themes: list[int] = []
    if draft.themes is not None:
        theme_sizes = np.bincount(draft.themes[ranked], sizes[ranked])
        themes = np.argsort(np.argsort(-theme_sizes, kind="stable"))[draft.themes[ranked]].tolist()
    renumber = np.full(max(int(draft.topics.max()), fixed) + 2, UNASSIGNED, np.int32)
    renumber[ranked] = np.arange(len(ranked))
    topics = renumber[draft.topics[places]]
    weights = None if draft.term_weights is None else draft.term_weights[ranked]
    details = {
        "excluded": list(features.excluded),
        "common": dict(features.common),
        "n_terms": len(features.words),
        "unassigned": int((topics == UNASSIGNED).sum()),
    }
    terms = topic_words(features, renumber[found], weights)
    result = TopicResult(
        topics=topics,
        confidence=np.where(topics == UNASSIGNED, 0, draft.confidence[places]).clip(0, 1).astype(np.float32),
        terms=terms + [[] for _ in range(len(terms), fixed)],
        loss=[float(value) for value in draft.loss],
        details=details | draft.details,
        arrays=draft.arrays
        | {name: array[places] for name, array in draft.post_arrays.items()}
        | {name: array[ranked] for name, array in draft.topic_arrays.items()},
        themes=themes,
    )
    result = described(result, corpus, features, None if draft.stability is None else draft.stability[ranked])
    return replace(
        result, names=draft.named + result.names[fixed:], theme_names=draft.named + result.theme_names[fixed:]
    )
