"""A fit with its posts."""

from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from analysis.engine.best_posts import best_posts, surest, with_words
from analysis.engine.corpus import ArrayCache, Corpus, as_corpus
from analysis.engine.encoders.catalogue import STATIC
from analysis.engine.encoders.given import as_embeddings
from analysis.engine.result import UNASSIGNED, TopicResult
from annotation.frames import like
from annotation.text.column import Texts, as_column
from annotation.text.entities import readable
from topicsite.errors import InputError
from topicsite.formatting import percent

LISTED_WORDS = 10
SHOWN_TOPICS, SHOWN_LETTERS = 15, 160


class _InMemory(dict[str, NDArray[Any]]):
    def put(self, name: str, array: NDArray[Any]) -> None:
        self[name] = array


def cache_for(encoder: str | None) -> ArrayCache | None:
    """Somewhere to keep a transformer's vectors. Static ones are quickly made again."""
    return None if encoder in (None, STATIC) else _InMemory()


@dataclass(eq=False, repr=False)
class Fitted:
    """`settings` are the method's when it was fitted, and `in_pandas` whether its user works in pandas."""

    method: str
    settings: dict[str, Any]
    corpus: Corpus
    result: TopicResult
    in_pandas: bool

    def __post_init__(self) -> None:
        if self.corpus.cache is None:
            self.corpus.cache = cache_for(self.result.details.get("encoder"))

    @cached_property
    def order(self) -> NDArray[np.intp]:
        """The posts' rows, oldest first, so that nothing depends on the order in which they were given."""
        return np.argsort(replace(self.corpus, embeddings=None).canonical()[1], kind="stable")

    @cached_property
    def topics(self) -> pl.DataFrame:
        """Where a method has one level, each topic is its own theme."""
        result, count = self.result, len(self.result.terms)
        sizes = np.bincount(result.topics + 1, minlength=count + 1)[1:]
        words = [[word for word, _ in terms[:LISTED_WORDS]] for terms in result.terms]
        names = [
            name or ", ".join(own[:3]) or "no terms" for name, own in zip(result.names, words, strict=True)
        ]
        themes, best = result.themes or list(range(count)), self._best_posts()
        columns: dict[str, tuple[Any, Any]] = {
            "topic": (range(count), pl.Int32),
            "name": (names, pl.String),
            "size": (sizes, pl.Int64),
            "share": (sizes / len(self.corpus), pl.Float64),
            "theme": (themes, pl.Int32),
            "theme_name": (
                [result.theme_names[n] or "no terms" for n in themes] if result.themes else names,
                pl.String,
            ),
            "words": (list(map(", ".join, words)), pl.String),
            "best_post": ([best.get(topic) for topic in range(count)], pl.String),
            "stability": ([each.stability for each in result.trust], pl.Float64),
            "cautions": ([", ".join(each.cautions) for each in result.trust], pl.String),
        }
        return pl.DataFrame([pl.Series(name, values, kind) for name, (values, kind) in columns.items()])

    def topics_frame(self) -> Any:
        """A copy, which its user may change. pandas is no dependency: it is the user's own."""
        if not (self.in_pandas and find_spec("pandas")):
            return self.topics.clone()
        return like(import_module("pandas").DataFrame(), self.topics)

    def prediction(self, posts: Any, embeddings: Any, **options: Any) -> TopicResult:
        """`options` are those of `assign`."""
        from analysis.engine.assignment import assign

        new, own = as_corpus(posts), self.corpus.embeddings
        if own is None and embeddings is not None:
            raise InputError("This model was fitted without embeddings, so it cannot compare yours with any.")
        if not len(new):
            empty = np.zeros(0, np.int32), np.zeros(0, np.float32)
            return replace(self.result, topics=empty[0], confidence=empty[1], loss=[], details={}, arrays={})
        if own is not None and embeddings is None:
            raise InputError(
                "This model was fitted on your own embeddings. Give the new posts' as embeddings=."
            )
        vectors = None if own is None else as_embeddings(embeddings, len(new), own.shape[1])
        return assign(
            self.corpus, self.result, replace(new, embeddings=vectors), seed=self.settings["seed"], **options
        )

    def points(self, threads: int) -> NDArray[np.uint16]:
        """(n_posts, 2) the place on the map of each post, in their `order`."""
        from analysis.engine.layout import lay_out
        from analysis.engine.reduction import as_read_by, codes_of, reduce

        corpus, result, order = self.corpus, self.result, self.order
        if corpus.embeddings is None:
            texts = Texts(corpus.texts).take(order)
            codes = reduce(
                texts, **as_read_by(result.details, texts, cache=corpus.cache, threads=threads)
            ).codes
        else:
            codes = codes_of(corpus.embeddings[order])
        themes = result.post_themes[order] if result.themes else np.full(len(order), UNASSIGNED)
        return lay_out(codes, result.topics[order], themes, threads)

    def as_html(self, title: str) -> str:
        result, topics = self.result, self.topics
        themes = f" and {len(result.theme_names):,} themes" if len(result.theme_names) > 1 else ""
        unassigned = int((result.topics == UNASSIGNED).sum())
        said = f"{len(self.corpus):,} posts in {len(topics):,} topics{themes}; {unassigned:,} unassigned."
        more = f"<p>The first {SHOWN_TOPICS} topics; <code>topics_</code> has all.</p>"
        rows = [_row("th", "Topic", "Name", "Posts", "Share", "Best post")]
        for each in topics.head(SHOWN_TOPICS).iter_rows(named=True):
            post = readable(each["best_post"] or "")
            post = post if len(post) <= SHOWN_LETTERS else post[: SHOWN_LETTERS - 1] + "…"
            rows.append(
                _row("td", each["topic"], each["name"], f"{each['size']:,}", percent(each["share"], 1), post)
            )
        # Jupyter would otherwise read what lies between two dollar signs as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><code>{escape(title)}</code> {said}</p>'
            f"<table>{''.join(rows)}</table>{more * (len(topics) > SHOWN_TOPICS)}</div>"
        )

    def _best_posts(self) -> dict[int, str]:
        result, order, texts = self.result, self.order, as_column(self.corpus.texts)
        posts = pl.DataFrame(
            {"row": order, "number": result.topics[order], "confidence": result.confidence[order]}
        )
        posts = surest(posts.with_columns(pl.col("number").cast(pl.Int64), key=pl.int_range(pl.len())))
        best = best_posts(with_words(posts, texts.gather(posts["row"])), dict(enumerate(result.terms)))
        return dict(zip(best["number"], texts.gather(best["row"]), strict=True))


def _row(tag: str, *cells: object) -> str:
    inner = "".join(f'<{tag} style="text-align: left">{escape(str(cell))}</{tag}>' for cell in cells)
    return f"<tr>{inner}</tr>"
