"""Picks the few posts that an erasure has to read, in some vectorised passes over all.

It judges nothing. It may pick too many, but must pick every post in which `Tombstones` or `Sources` would
see something of what is being erased, so a new rule there needs a clue here.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from typing import TypeVar

import orjson
import polars as pl

from analysis.privacy.wordings import Phrases, WordCounts, Wordings, Words
from annotation.datasets.models import Dataset
from annotation.datasets.search import THREADS
from annotation.datasets.tombstones import ERASED, START, Tombstones, is_retweet
from annotation.formats.record import Post
from annotation.formats.retweets import comparable
from annotation.text.pseudonyms import HANDLE, LATIN, TELLING_ID_LENGTH, bare, is_pseudonym
from annotation.text.quoting import LINK_OR_HANDLE
from topicsite.batching import by_size

Result = TypeVar("Result")

# A handle that is cut short still names them if it keeps this much.
SHORTEST_START = 5
BATCH_CHARACTERS = 2_000_000

_IDS = ("source_id", "reply_to", "retweet_of", "quote_of")
_LISTED = ("author", "mentions", "hashtags", "urls")
_COLUMNS = pl.Schema(
    dict.fromkeys(("pk", "dataset"), pl.Int64())
    | dict.fromkeys(("text", "extra", *_IDS, *_LISTED), pl.String())
)
_SPACE = r"\s\x1c-\x1f"
# Pseudonymising changes nothing between two spaces unless it has the first of these, or the second stands by.
_REFERS = r"[@＠/]|from:|author(?::|!?=)"
_REFERS_ONWARDS = rf'(?i:[RM]T)[{_SPACE}]+[^{_SPACE}@]+[{_SPACE}]*:|(?:from:|listed:@|author(?::|!?=))"'
# The ways in which `Rewriter` cuts a name or an id out of what stands between two spaces.
_NAMES = (
    *(r"\w+", f"[{LATIN}]+", "[A-Za-z]+", HANDLE.pattern, r"\w(?:[\w.-]*\w)?", r"\w(?:[\w.@-]*\w)?"),
    *(r"[\w.+-]+", r"[\w.+-]+@[\w.-]*\w", r"[^/?#=&]*\w", "[^/?#=&]+"),
)


class Batch:
    """`texts` has the posts' texts, and then the cells of their further columns."""

    def __init__(self, posts: pl.DataFrame) -> None:
        filled = posts.filter(pl.col("extra") != "")
        cells = [list(orjson.loads(extra).values()) for extra in filled["extra"]]
        of_cells = pl.Series([cell for some in cells for cell in some], dtype=pl.String)
        places = filled["pk"].to_numpy().repeat([len(some) for some in cells])
        self.texts = pl.concat(
            [
                posts.select(
                    "pk",
                    "text",
                    is_cell=False,
                    # Any other is a copy only if its author is the same, and so is picked by name.
                    is_compared=(pl.col("retweet_of") != "") | pl.col("author").str.contains(r"^[\s@＠]*$"),
                ),
                pl.DataFrame({"pk": places, "text": of_cells})
                .filter(pl.col("text") != "")
                .with_columns(is_cell=True, is_compared=True),
            ],
            rechunk=True,
        )
        self.posts = posts.drop("text", "extra")
        listed = posts.select("pk", text=pl.concat_str(_LISTED, separator="\n"))
        self.caseless = pl.concat([self.texts.select("pk", "text"), listed]).with_columns(
            _caseless(pl.col("text"))
        )
        self.compared = self.texts.filter("is_compared").with_columns(outline=_outline(pl.col("text")))
        self.wordings = Wordings(self.texts["text"].str.replace_all(LINK_OR_HANDLE.pattern, " "))

    def possible_names(self) -> pl.Series:
        listed = pl.concat(self.posts[name].str.split("\n").explode() for name in _LISTED)
        quoted = self.texts["text"].str.extract_all('[:@=]"[^"]{1,500}').explode().str.slice(2)
        whole = pl.concat([listed, quoted, self.texts.filter("is_cell")["text"]]).unique()
        chunks = pl.concat([self.texts["text"], whole]).str.extract_all(r"\S+").explode().unique()
        chunks = chunks.drop_nulls()
        mixed = chunks.filter(~chunks.str.contains("^[A-Za-z]+$"))
        parts = [mixed.str.extract_all(pattern).explode() for pattern in _NAMES]
        before_host = self.posts["author"].str.split("@").list.first()
        return pl.concat([whole, chunks, before_host, *parts]).drop_nulls().unique()


class Sieve:
    """All the posts of some datasets. It gives their keys."""

    def __init__(self, datasets: Sequence[Dataset]) -> None:
        with ThreadPoolExecutor(THREADS) as pool:
            self._batches = list(pool.map(Batch, _read(datasets)))
        places = [_COLUMNS.to_frame(), *(batch.posts for batch in self._batches)]
        self._places = pl.concat(each.select("dataset", "pk") for each in places)
        self.post_count = len(self._places)
        self._by_pseudonym = cache(self._with_pseudonyms)

    def asked(self, names: Collection[str], key: int | None) -> list[int]:
        """The posts of these authors, and the one with this key."""
        authors = self._all(lambda batch: batch.posts["author"], pl.String).unique() if names else ()
        is_theirs = _is_in("author", [author for author in authors if bare(author) in names])
        return self.in_order(
            self._keys(lambda batch: batch.posts.filter(is_theirs | (pl.col("pk") == (key or 0))))
        )

    def in_order(self, keys: Collection[int]) -> list[int]:
        """Dataset by dataset."""
        posts = self._places.filter(_is_in("pk", keys, pl.Int64))
        return posts.sort("dataset", "pk")["pk"].to_list()

    def about(self, tombstones: Tombstones, posts: Collection[Post], names: Collection[str]) -> set[int]:
        """Those that may be, copy, answer or name one of the erased posts, or have one of the names."""
        people, own = tombstones.people, [post for post in posts if not is_retweet(post)]
        handles = self._spellings({*map(bare, names), *(bare(post.author) for post in own)}, people.name)
        ids = self._spellings({post.id for post in posts}, people.post_id)
        long_ids = {post.id for post in posts if len(post.id) >= TELLING_ID_LENGTH}
        is_naming = _has_any({ERASED, *handles, *self._spellings(long_ids, people.post_id)})
        starts = {name[:SHORTEST_START] for name in handles if len(name) > SHORTEST_START}
        is_naming |= pl.col("text").str.contains(rf"@(?:{_either(starts)})\S*(?:…|\.\.\.)")
        # An original with no author is known in anyone's retweet, by how it starts.
        if clues := {_plain_start(people.text(post.text)) for post in own if not bare(post.author)}:
            is_credited = pl.col("text").str.contains("[@＠]|[RM]T ")
            is_naming |= is_credited if "" in clues else is_credited & _has_any(clues, is_bounded=False)
        outlines = pl.select(_outline(pl.lit(pl.Series([post.text for post in own], dtype=pl.String))))
        is_pointing = pl.any_horizontal(_is_in(name, ids) for name in _IDS)

        def copies(batch: Batch) -> pl.DataFrame:
            alike = batch.compared.filter(pl.col("outline").is_in(outlines.to_series().implode()))
            same = [text for text in alike["text"].unique() if tombstones.is_text(text)]
            return alike.filter(_is_in("text", same))

        return (
            self._keys(lambda batch: batch.caseless.filter(is_naming))
            | self._keys(lambda batch: batch.posts.filter(is_pointing))
            | self._keys(copies)
        )

    def with_phrases(self, phrases: Iterable[Words]) -> set[int]:
        """In the `wording` of their text or of a cell."""
        wanted = Phrases(phrases)
        return self._keys(lambda batch: batch.texts[batch.wordings.rows_with(wanted)])

    def texts_with(self, phrases: Iterable[Words], but: Collection[int]) -> Iterator[str]:
        """In their `wording`, or among their words with links and handles."""
        wanted, is_wanted = Phrases(phrases), _is_text_of_other(but)

        def found(batch: Batch) -> pl.Series:
            texts = batch.texts[: len(batch.posts)]
            differing = texts.filter(pl.col("text").str.contains(LINK_OR_HANDLE.pattern))
            whole = differing[Wordings(differing["text"]).rows_with(wanted)]
            return pl.concat([batch.texts[batch.wordings.rows_with(wanted)], whole]).filter(is_wanted)["text"]

        return iter(self._all(found, pl.String))

    def word_counts(self, but: Collection[int]) -> WordCounts:
        is_counted = _is_text_of_other(but)
        return WordCounts(
            self._map(
                lambda batch: batch.wordings.uses(batch.texts.select(is_counted).to_series().to_numpy())
            )
        )

    def urls_among(self, urls: Collection[str], but: Collection[int]) -> set[str]:
        is_other, listed = ~_is_in("pk", but, pl.Int64), pl.col("urls").str.split("\n").explode()
        is_wanted = _is_in("urls", urls)
        return set(
            self._all(
                lambda batch: batch.posts.filter(is_other).select(listed).filter(is_wanted)["urls"], pl.String
            )
        )

    def _spellings(self, values: set[str], pseudonym_of: Callable[[str], str]) -> set[str]:
        """With their pseudonyms, and with what the posts have of which they are pseudonyms."""
        pseudonyms = {pseudonym_of(value) for value in values if not is_pseudonym(value)}
        if unknown := set(filter(is_pseudonym, values)) - pseudonyms:
            plain = self._by_pseudonym(pseudonym_of).filter(_is_in("pseudonym", unknown))
            values = values | {*plain["value"], *map(bare, plain["value"])}
        return (values | pseudonyms) - {""}

    def _with_pseudonyms(self, pseudonym_of: Callable[[str], str]) -> pl.DataFrame:
        values = self._possible_names
        return pl.DataFrame(
            {"value": values, "pseudonym": pl.Series(map(pseudonym_of, values), dtype=pl.String)}
        )

    @cached_property
    def _possible_names(self) -> pl.Series:
        ids = (batch.posts[name] for batch in self._batches for name in _IDS)
        return pl.concat([self._all(Batch.possible_names, pl.String), *ids]).unique()

    def _keys(self, picked: Callable[[Batch], pl.DataFrame]) -> set[int]:
        return set(self._all(lambda batch: picked(batch)["pk"], pl.Int64))

    def _all(self, values_of: Callable[[Batch], pl.Series], kind: type[pl.DataType]) -> pl.Series:
        return pl.concat([pl.Series(dtype=kind), *self._map(values_of)])

    def _map(self, function: Callable[[Batch], Result]) -> list[Result]:
        with ThreadPoolExecutor(THREADS) as pool:
            return list(pool.map(function, self._batches))


def _read(datasets: Sequence[Dataset]) -> Iterator[pl.DataFrame]:
    """From the rows, since no snapshot has the posts that are only context, or that an import removed."""
    for dataset in datasets:
        rows = dataset.posts.filter(version__lte=dataset.version).values_list(*_COLUMNS).iterator(200)
        for some in by_size(rows, lambda row: len(row[2]) + len(row[3]) + 20, BATCH_CHARACTERS):
            yield pl.DataFrame(list(zip(*some, strict=True)), _COLUMNS, orient="col")


def _is_in(column: str, values: Iterable[object], kind: type[pl.DataType] = pl.String) -> pl.Expr:
    return pl.col(column).is_in(pl.Series(list(values), dtype=kind).implode())


def _is_text_of_other(keys: Collection[int]) -> pl.Expr:
    return ~(pl.col("is_cell") | _is_in("pk", keys, pl.Int64))


def _caseless(text: pl.Expr) -> pl.Expr:
    """The same wherever `casefold` or a pattern that ignores case sees no difference."""
    return text.str.to_lowercase().str.to_uppercase().str.replace_all("\u0307", "", literal=True)


def _all_caseless(texts: Iterable[str]) -> list[str]:
    return pl.select(_caseless(pl.lit(pl.Series(list(texts), dtype=pl.String)))).to_series().to_list()


def _either(texts: Iterable[str]) -> str:
    return "|".join(map(pl.escape_regex, _all_caseless(texts))) or "[a&&b]"


def _has_any(names: set[str], is_bounded: bool = True) -> pl.Expr:
    """A short name counts only as a word of its own, or most posts would have it."""
    short = {name for name in names if len(name) < SHORTEST_START and is_bounded}
    has_short = pl.col("text").str.contains(f"(?:^|[^A-Z0-9])(?:{_either(short)})(?:[^A-Z0-9]|$)")
    return has_short | pl.col("text").str.contains_any(_all_caseless(names - short))


def _outline(text: pl.Expr) -> pl.Expr:
    """A hash that a text shares with its pseudonymised form, however either is spaced."""
    bare_text = text.str.replace_all(f"[^{_SPACE}]*(?:{_REFERS})[^{_SPACE}]*", "@")
    outline = bare_text.str.replace_all(f"[{_SPACE}]", "")
    return pl.when(text.str.contains(_REFERS_ONWARDS)).then(pl.lit("")).otherwise(outline).hash()


def _plain_start(text: str) -> str:
    """The longest word that any copy of the text's start has too, or none."""
    start = (comparable(text) or text)[:START]
    return max((word for word in start.split() if word.isalpha()), key=len, default="")
