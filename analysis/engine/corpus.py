"""Posts as columns, with no labels: all that a method may see."""

import hashlib
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from analysis.engine import frames
from annotation.formats.record import Post
from annotation.frames import text_column
from annotation.stats.clusters import thread_numbers
from annotation.text.column import Texts, as_column, batches
from annotation.text.copies import copy_column
from annotation.text.words import without_hashtags
from topicsite.errors import InputError

T = TypeVar("T")

_LINKS = ("reply_to", "retweet_of", "quote_of")
# As Python's strings, these would take most of a gigabyte for two million posts.
_STRINGS = ("ids", "texts", "authors", *_LINKS)
_LISTS = ("mentions", "languages")


class ArrayCache(Protocol):
    """Keeps arrays, such as embeddings, between processes."""

    def get(self, name: str) -> NDArray[Any] | None: ...

    def put(self, name: str, array: NDArray[Any]) -> None: ...


@dataclass(eq=False, repr=False)
class Corpus:
    """Columns of equal length, never changed once made.

    `times` are seconds since 1970, NaN where unknown. Any other absent value is empty.
    `embeddings` are the user's own vectors, of length 1 or 0, which stand in for an encoder's.
    """

    ids: Sequence[str]
    texts: Sequence[str]
    times: NDArray[np.float64]
    authors: Sequence[str]
    mentions: list[tuple[str, ...]]
    reply_to: Sequence[str]
    retweet_of: Sequence[str]
    quote_of: Sequence[str]
    languages: list[str]
    cache: ArrayCache | None = None
    embeddings: NDArray[np.float32] | None = None
    _memo: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        for name in _STRINGS:
            setattr(self, name, Texts(getattr(self, name)))

    @classmethod
    def from_posts(cls, posts: Iterable[Post]) -> "Corpus":
        """The posts in their order, less those that are only context."""
        kept = [post for post in posts if not post.is_context]
        return cls(
            ids=[post.id for post in kept],
            texts=[post.text for post in kept],
            times=np.array([post.created_at.timestamp() if post.created_at else np.nan for post in kept]),
            authors=[post.author for post in kept],
            mentions=[post.mentions for post in kept],
            reply_to=[post.reply_to for post in kept],
            retweet_of=[post.retweet_of for post in kept],
            quote_of=[post.quote_of for post in kept],
            languages=[post.language for post in kept],
        )

    @classmethod
    def from_frame(cls, frame: Any) -> "Corpus":
        """From a polars or pandas frame with `Post`'s column names. Only `text` is required."""
        return cls(**frames.columns(frame))

    def __len__(self) -> int:
        return len(self.texts)

    def subset(self, rows: ArrayLike) -> "Corpus":
        """Some rows, by position or by a mask, in the order given."""
        chosen = np.asarray(rows)
        positions = np.flatnonzero(chosen) if chosen.dtype == bool else chosen.astype(np.intp)
        listed = positions.tolist()
        columns: dict[str, Any] = {
            name: list(map(getattr(self, name).__getitem__, listed)) for name in _LISTS
        }
        columns |= {name: getattr(self, name).take(positions) for name in _STRINGS}
        vectors = None if self.embeddings is None else self.embeddings[positions]
        return Corpus(**columns, times=self.times[positions], cache=self.cache, embeddings=vectors)

    def masked(self, hashtags: Iterable[str]) -> "Corpus":
        """The same posts with these hashtags (given with or without `#`) cut from their text."""
        columns = {name: getattr(self, name) for name in _STRINGS + _LISTS}
        columns["texts"] = without_hashtags(self.texts, hashtags)
        return Corpus(**columns, times=self.times, cache=self.cache)

    def memo(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` returns, made once for each key, so that fits share their preprocessing."""
        if key not in self._memo:
            self._memo[key] = make()
        return self._memo[key]

    def fingerprint(self) -> str:
        """A SHA-256 of all in the posts that can bear on a result. The order of the rows does not."""
        return self._ordering().fingerprint

    def canonical(self) -> tuple["Corpus", NDArray[np.intp]]:
        """These posts in an order set by their content (oldest first), and where each row stands in it.

        Posts that nothing tells apart all point at the first of their kind.
        """
        ordering = self._ordering()
        ordered = self.memo("canonical", lambda: self.subset(ordering.rows))
        ordered.cache = self.cache
        return ordered, ordering.places

    def parents(self, column: Sequence[str]) -> NDArray[np.int32]:
        """A node for each id in `reply_to`, `retweet_of` or `quote_of`, or -1 where there is none.

        The node of a post is its row. A parent that is not among the posts has one from `len(self)` up.
        """

        def number() -> tuple[pl.Series, pl.Series]:
            wanted = _pointed_at(self).to_frame("id")
            rows = as_column(self.ids).to_frame("id").with_row_index("row").join(wanted, "id", "semi")
            rows = wanted.join(rows.group_by("id").max(), "id", "left", maintain_order="left")
            beyond = len(self) - 1 + pl.col("row").is_null().cum_sum()
            return rows["id"], rows.select(pl.coalesce("row", beyond)).to_series()

        nodes = as_column(column).replace_strict(
            *self.memo("nodes", number), default=-1, return_dtype=pl.Int32
        )
        return nodes.to_numpy(writable=True)

    def copies(self) -> NDArray[np.uint32]:
        """A number for each post, shared by the copies of one text, in an order that the texts set."""
        return self.memo("copies", lambda: copy_column(self.texts).rank("dense").to_numpy())

    def groups(self) -> NDArray[np.int32]:
        """A number from 0 for each post, shared by those of one thread, by retweets and by copies."""
        return self.memo("groups", self._groups)

    def _groups(self) -> NDArray[np.int32]:
        columns = {
            "id": self.ids,
            "reply_to": self.reply_to,
            "retweet_of": self.retweet_of,
            "text": self.texts,
        }
        return thread_numbers(pl.DataFrame({name: as_column(each) for name, each in columns.items()}))

    def _ordering(self) -> "_Ordering":
        return self.memo("ordering", lambda: _order(self))


@dataclass
class _Ordering:
    rows: NDArray[np.intp]
    places: NDArray[np.intp]
    fingerprint: str


def _pointed_at(corpus: Corpus) -> pl.Series:
    """The ids of all parents, present or not, in order."""
    parents = pl.concat(as_column(getattr(corpus, name)) for name in _LINKS)
    return parents.filter(parents != "").unique().sort()


def _order(corpus: Corpus) -> _Ordering:
    columns = [getattr(corpus, name) for name in ("texts", "authors", *_LINKS, "languages")]
    columns.append([" ".join(sorted(names)) for names in corpus.mentions])
    # An id counts only where another post points at it: otherwise it may be a mere row number.
    ids = as_column(corpus.ids)
    columns.append(
        pl.select(pl.when(ids.is_in(_pointed_at(corpus).implode())).then(ids).otherwise(pl.lit("")))[:, 0]
    )
    content = pl.concat_str([pl.lit(as_column(each)) for each in columns], separator="\x1f")
    frame = (
        pl.select(time=pl.Series(corpus.times, dtype=pl.Float64, nan_to_null=True), content=content)
        .with_row_index("row")
        # A sort by several columns would copy the strings.
        .with_columns(rank=pl.col("content").rank("dense"))
        .sort("time", "rank", nulls_last=True)
    )
    rows = frame["row"].to_numpy().astype(np.intp)
    kinds = frame.select(pl.struct("time", "rank").rle_id()).to_series().to_numpy()
    places = np.empty_like(rows)
    places[rows] = np.searchsorted(kinds, kinds)
    digest = hashlib.sha256(frame["time"].fill_null(np.inf).to_numpy().astype("<f8").tobytes())
    for number, batch in enumerate(batches(frame["content"])):
        digest.update(b"\x1e" * (number > 0) + batch.str.join("\x1e").cast(pl.Binary).item())
    return _Ordering(rows, places, digest.hexdigest())


def as_corpus(posts: Any) -> Corpus:
    """A Corpus from texts, `Post`s, a polars or pandas frame, or a Corpus."""
    if isinstance(posts, Corpus):
        return posts
    if hasattr(posts, "columns"):
        return Corpus.from_frame(posts)
    if isinstance(posts, str | bytes | dict) or not isinstance(posts, Iterable):
        raise InputError(f"Give a list of texts or a table with a text column, not {type(posts).__name__}.")
    listed = list(posts)
    if listed and all(isinstance(post, Post) for post in listed):
        return Corpus.from_posts(listed)
    return Corpus.from_frame(text_column("text", listed).to_frame())
