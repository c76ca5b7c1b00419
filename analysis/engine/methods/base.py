"""What every topic method shares: checks, order of rows, numbering of topics and their words."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from analysis.engine import settings
from analysis.engine.corpus import Corpus, as_corpus
from analysis.engine.description import described, topic_words
from analysis.engine.encoders.given import as_embeddings
from analysis.engine.features import Features, features_of
from analysis.engine.fitted.file import read_model, write_model
from analysis.engine.fitted.model import Fitted, cache_for
from analysis.engine.registry import METHODS, build
from analysis.engine.result import UNASSIGNED, TopicResult
from topicsite.errors import InputError
from topicsite.progress import Progress, part, silent

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from analysis.engine.fitted.plots import Plots

# A fit keeps the vectors of so many posts, at about 1.5 kB each, so that `predict` need not make them again.
_MOST_KEPT = 100_000


class NotFittedError(InputError, AttributeError):
    """An AttributeError too, so that `hasattr(model, "topics_")` answers."""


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
    topics_ : each topic's number, name, size, share, theme, words and best post.
    """

    method: ClassVar[str]
    quick_stems: ClassVar[bool] = False

    k: int = settings.K.default
    seed: int = settings.SEED.default
    language: str = settings.LANGUAGE.default
    exclude: tuple[str, ...] = settings.EXCLUDE.default
    keep_common: bool = settings.KEEP_COMMON.default
    n_jobs: int | None = None

    def fit(
        self, posts: Any, y: object = None, *, embeddings: Any = None, progress: Progress = silent
    ) -> Self:
        """Derive the topics of a list of texts, a data frame or a `Corpus`. `y` is never read.

        `embeddings`, (n_posts, n_numbers), are your own vectors, which Fusion reads in place of an encoder's.
        """
        method = METHODS[self.method]
        cleaned = method.clean({name: getattr(self, name) for name in method.defaults})
        corpus = as_corpus(posts)
        if not len(corpus):
            raise InputError("There are no posts to derive topics from.")
        self._require(len(corpus), "posts")
        if embeddings is not None or corpus.embeddings is not None:
            self._accept_embeddings()
        if embeddings is not None:
            corpus = replace(corpus, embeddings=as_embeddings(embeddings, len(corpus)))
        elif corpus is not posts and len(corpus) <= _MOST_KEPT:
            corpus.cache = cache_for(cleaned.get("encoder"))
        progress("Finding terms", 0.0)
        ordered, places = corpus.canonical()
        features = features_of(ordered, self.language, cleaned["exclude"], self.keep_common, self.quick_stems)
        draft = self._fit(ordered, features, part(progress, 0.1, 0.98))
        progress("Naming topics", 0.98)
        result = finished(draft, corpus, features, places)
        result.details["method_revision"] = method.revision
        # The copy shares the columns, and lets go of the preprocessing.
        return self._keep(Fitted(self.method, cleaned, replace(corpus), result, hasattr(posts, "iloc")))

    def fit_predict(
        self, posts: Any, y: object = None, *, embeddings: Any = None, progress: Progress = silent
    ) -> NDArray[np.int32]:
        """Derive topics and give each post's."""
        return self.fit(posts, embeddings=embeddings, progress=progress).labels_

    @property
    def topics_(self) -> Any:
        """A frame with a row for each topic: pandas' if the posts came in pandas, and otherwise polars'."""
        return self._fitted.topics_frame()

    def predict(
        self, posts: Any, *, embeddings: Any = None, progress: Progress = silent
    ) -> NDArray[np.int32]:
        """Each new post's topic, or -1 if it fits none. `embeddings` are needed if the fit had them."""
        topics = self.prediction(posts, embeddings=embeddings, progress=progress).topics
        return np.where(topics < len(self.result_.terms), topics, UNASSIGNED)

    def prediction(self, posts: Any, *, embeddings: Any = None, progress: Progress = silent) -> TopicResult:
        """As `predict`, with confidences, and with the emerging topics that `assign` finds among the rest."""
        options = {
            "download": getattr(self, "download", False),
            "threads": self.threads,
            "progress": progress,
        }
        return self._fitted.prediction(posts, embeddings, **options)

    def plot_topics(self, most: int | None = 25) -> "Figure":
        """The shares of the `most` largest topics, or with None of all, theme by theme."""
        return self._plots().topics(most)

    def plot_timeline(
        self, topics: Sequence[int] | None = None, *, level: str = "topic", width: str | None = None
    ) -> "Figure":
        """The shares over time of the largest topics or of these, or of themes with `level="theme"`.

        `width` is that of a bin: 1m, 5m, 15m, 1h, 6h, 1d, 1w, 1mo or 1y.
        """
        return self._plots(level).timeline(topics, width)

    def plot_map(self) -> "Figure":
        """Posts as dots, each near those that say similar things."""
        return self._plots().map(self.threads)

    def plot_shares(self, posts: Any, by: str, *, level: str = "topic", **options: Any) -> "Figure":
        """The topics' shares for each value of the column `by`, in the frame of the posts that were fitted.

        `options` are `unit`, `cluster` and `fixed`, as in `shares`.
        """
        return self._plots(level).shares(posts, by, **options)

    def plot_differences(self, posts: Any, by: str, *, level: str = "topic", **options: Any) -> "Figure":
        """As `plot_shares`, for one group's shares less another's. `between` names the two."""
        return self._plots(level).differences(posts, by, **options)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file for `load_model`. It holds every post's text, id, author and time."""
        write_model(self._fitted, Path(path))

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

    def _repr_html_(self) -> str | None:
        return self._fitted.as_html(repr(self)) if hasattr(self, "_kept") else None

    def _keep(self, fitted: Fitted) -> Self:
        self._kept, self.result_, self.labels_ = fitted, fitted.result, fitted.result.topics
        return self

    @property
    def _fitted(self) -> Fitted:
        if not hasattr(self, "_kept"):
            raise NotFittedError(f"This {type(self).__name__} has no topics yet. Call fit(posts) first.")
        return self._kept

    def _plots(self, level: str = "topic") -> "Plots":
        from analysis.engine.fitted.plots import Plots

        return Plots(self._fitted, level)

    def _accept_embeddings(self) -> None:
        """Refuse, unless the method reads the corpus's `embeddings`."""
        raise InputError(f"{METHODS[self.method].title} does not use embeddings. Fusion does.")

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


def load_model(path: str | os.PathLike[str]) -> TopicModel:
    """The fitted model that `save` wrote. No code in the file can run, and it cannot allow a download."""
    fitted = read_model(Path(path))
    return build(fitted.method, **fitted.settings)._keep(fitted)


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
