"""What an erasure has to take out of a project's posts. Nothing is written here."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import polars as pl

from analysis.privacy.models import Erasure
from analysis.privacy.sieve import SHORTEST_START, Sieve
from analysis.privacy.sources import Sources
from analysis.privacy.wordings import Words
from annotation.datasets import storing
from annotation.datasets.models import Dataset, EarlierCopy, Post
from annotation.datasets.screening import pseudonymiser_of
from annotation.datasets.tombstones import ERASED, Tombstones, is_retweet, shorten
from annotation.formats import record
from annotation.text.entities import split_retweet
from annotation.text.everyday import everyday_words
from annotation.text.pseudonyms import ADDRESS, LONG_HANDLE, NO_MAIL, bare, is_spelt_as_a_word
from annotation.text.quoting import attributions
from topicsite import bulk
from topicsite.progress import Progress, part

ASKED, COPIES, CHANGED = "asked", "copies", "changed"
# A long handle is an ordinary word if so many people write it with no @.
WORD_USERS = 3
MENTIONS_A_BARE_USE = 10
POSTS_AT_ONCE = 500


class Earlier(NamedTuple):
    """Names an earlier copy of the post with this key."""

    dataset_id: int
    key: int
    replaced_in: int


@dataclass
class Found:
    """`erased` and `cleaned` go by key. A cleaned post is another's, less what it said of them.

    `datasets` has, for each that changes, its numbers of `ASKED`, `COPIES` and `CHANGED` posts.
    """

    tombstones: Tombstones
    sieve: Sieve
    erased: dict[int, record.Post] = field(default_factory=dict)
    cleaned: dict[int, record.Post] = field(default_factory=dict)
    cleaned_keys: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    """By dataset."""
    earlier: dict[Earlier, record.Post | None] = field(default_factory=dict)
    """The earlier copies of the posts that stay: each as it is cleaned, or None if it needs no cleaning."""
    datasets: dict[int, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    names: set[str] = field(default_factory=set)
    spellings: set[str] = field(default_factory=set)
    remembered: list[record.Post] = field(default_factory=list)
    addresses: set[str] = field(default_factory=set)
    read: set[int] = field(default_factory=set)
    """The keys of the posts that were erased or looked into. The sieve speaks for the rest."""
    other_texts: set[str] = field(default_factory=set)
    """Of those that were looked into, as they stay."""
    lost_urls: set[str] = field(default_factory=set)

    @cached_property
    def sources(self) -> Sources:
        return Sources(self.tombstones.people)

    def erase(self, dataset_id: int, key: int, post: record.Post, kind: str) -> None:
        self.erased[key] = post
        self.datasets[dataset_id][kind] += not post.is_context
        self.remember(dataset_id, post, kind)

    def remember(self, dataset_id: int, post: record.Post, kind: str) -> None:
        self.tombstones.add_post(dataset_id, post)
        self.remembered.append(post)
        retweet = split_retweet(post.text)
        if retweet and self.tombstones.name(retweet[0]):
            self.sources.add(retweet[1], retweet[0], post)
        elif not is_retweet(post):
            self.sources.add(post.text, post.author, post)
        elif kind == COPIES and not retweet and not self.tombstones.name(post.author):
            self.sources.add(post.text, "", post)  # Some platforms repeat a text with no `RT @name:`.

    def cleaned_in(self, dataset_id: int, version: int) -> dict[int, record.Post]:
        """The dataset's cleaned posts, as that version has them."""
        posts: dict[int, record.Post | None] = {
            key: self.cleaned[key] for key in self.cleaned_keys[dataset_id]
        }
        for place in sorted(self.earlier, reverse=True):
            if place.dataset_id == dataset_id and place.replaced_in > version:
                posts[place.key] = self.earlier[place]
        return {key: post for key, post in posts.items() if post}

    def suspects(self) -> set[int]:
        names = {*self.names, *(address.removesuffix(NO_MAIL) for address in self.addresses)}
        return self.sieve.about(self.tombstones, self.remembered, names)

    def staying_with(self, phrases: Iterable[Words]) -> Iterable[str]:
        return chain(self.other_texts, self.sieve.texts_with(phrases, self.read))

    def total(self, *kinds: str) -> int:
        return sum(counts[kind] for counts in self.datasets.values() for kind in kinds)

    def is_erased(self, keys: pl.Series) -> pl.Series:
        return keys.is_in(pl.Series(list(self.erased), dtype=pl.Int64).implode())


def find(erasure: Erasure, progress: Progress) -> Found:
    """Both the confirmation and the erasure go by this."""
    datasets = list(erasure.project.datasets.filter(version__gt=0).order_by("pk"))
    progress("Reading the posts", 0)
    found, suspects = _with_copies(erasure, datasets, Sieve(datasets), part(progress, 0.4, 0.6))
    sieve, sources = found.sieve, found.sources
    sources.count(sieve.post_count - len(found.erased), sieve.word_counts(found.erased))
    sharing = sieve.with_phrases(sources.phrases())
    for _, _, post in _staying(found, sharing, "Reading the posts that stay", part(progress, 0.6, 0.7)):
        sources.note(post)
    _clean_others(found, datasets, suspects | sharing, part(progress, 0.7, 1))
    for passage in found.sources.passages():
        found.tombstones.add_passage(passage)
    for (author, words), slices in found.sources.cuts.items():
        found.tombstones.add_cuts(author, words, slices)
    return found


def _with_copies(
    erasure: Erasure, datasets: list[Dataset], sieve: Sieve, progress: Progress
) -> tuple[Found, set[int]]:
    """All that is to be erased, and the keys of the posts that may say something of it."""
    tried: set[int] = set()
    while True:
        found = _asked_for(erasure, sieve)
        followed = _follow_earlier_copies(found, datasets, set())
        tried |= found.suspects()
        _find_copies(found, datasets, tried, progress)
        _follow_earlier_copies(found, datasets, followed)
        # A copy may have copies of its own, which nothing pointed to before.
        suspects = found.suspects()
        untried = _staying(found, suspects - tried, "Looking for retweets and copies", part(progress, 1, 1))
        if not any(found.tombstones.blocks(dataset_id, post) for dataset_id, _, post in untried):
            return found, suspects
        tried |= suspects


def _asked_for(erasure: Erasure, sieve: Sieve) -> Found:
    """This comes first, since its retweets may stand anywhere, before it too."""
    people = pseudonymiser_of(erasure.project_id)
    found = Found(Tombstones.of(erasure.project_id, people), sieve)
    if erasure.author:
        found.tombstones.add_author(erasure.author)
        found.names = {bare(erasure.author), people.name(erasure.author)}
    for dataset_id, key, post in _posts(sieve.asked(found.names, erasure.post_key)):
        if bare(post.author) in found.names:
            found.spellings.add(post.author.lstrip("@"))
        found.erase(dataset_id, key, post, ASKED)
    return found


def _follow_earlier_copies(found: Found, datasets: list[Dataset], followed: set[Earlier]) -> set[Earlier]:
    """An erased post may have had other words or another id, and one that stays may have been erased ones."""
    for place, post in _earlier_copies(datasets):
        if place.key not in found.erased and found.tombstones.blocks(place.dataset_id, post):
            ((key, latest),) = storing.as_records(Post.objects.filter(pk=place.key))
            found.erase(place.dataset_id, key, latest, COPIES)
        if place.key in found.erased and place not in followed:
            followed.add(place)
            if (post.id, post.text) != (found.erased[place.key].id, found.erased[place.key].text):
                found.remember(place.dataset_id, post, ASKED)
    return followed


def _earlier_copies(datasets: list[Dataset]) -> Iterator[tuple[Earlier, record.Post]]:
    keys = list(EarlierCopy.objects.filter(dataset__in=datasets).order_by("pk").values_list("pk", flat=True))
    for batch in bulk.batches(keys):
        for row in EarlierCopy.objects.filter(pk__in=batch).values():
            yield Earlier(row["dataset_id"], row["post_id"], row["replaced_in"]), storing.as_record(row)


def _find_copies(found: Found, datasets: list[Dataset], suspects: set[int], progress: Progress) -> None:
    """Also the words and spellings of an erased author that the data has only in others' posts."""
    linked = {key for dataset in datasets for key in _linked_retweets(found, dataset)}
    named = re.compile(rf"(@?)(?<![\w/])({'|'.join(map(re.escape, found.names)) or '(?!)'})\b", re.IGNORECASE)
    bare_users: set[str | int] = set()
    credited, mentions = [], 0
    for dataset_id, key, post in _staying(
        found, suspects | linked, "Looking for retweets and copies", progress
    ):
        uses = named.findall(post.text)
        found.spellings.update(spelling for sign, spelling in uses if sign)
        mentions += any(sign for sign, _ in uses)
        if key in linked or found.tombstones.blocks(dataset_id, post):
            found.erase(dataset_id, key, post, COPIES)
        elif uses:
            credited += [(each, post) for each in attributions(post.text) if bare(each.handle) in found.names]
            bare_users.update(post.author or key for sign, _ in uses if not sign)
    # One that no quotation mark closes may end in the quoter's comment, so it is the last resort.
    for each, post in sorted(credited, key=lambda pair: (not pair[0].is_closed, -len(pair[0].words))):
        if each.is_closed or not found.sources.has_part_of(each.words):
            found.sources.add(each.words, each.handle, post)
    for name in filter(str.isalpha, found.names):
        if not _is_a_word(name, found.spellings, mentions, len(bare_users)):
            found.tombstones.add_word(name)
    for text in found.sources.texts if found.names else ():
        for address in ADDRESS.findall(text):
            found.tombstones.add_address(address)
            found.addresses.add(address)


def _is_a_word(name: str, spellings: set[str], mentions: int, bare_users: int) -> bool:
    """Whether a handle with no `@` is more likely an ordinary word, as "weather" is."""
    if name in everyday_words():
        return True
    is_long_and_rare = len(name) >= LONG_HANDLE and bare_users < WORD_USERS
    is_known_as_a_handle = mentions >= MENTIONS_A_BARE_USE * max(1, bare_users)
    return all(map(is_spelt_as_a_word, spellings)) and not (is_long_and_rare or is_known_as_a_handle)


def _clean_others(found: Found, datasets: list[Dataset], suspects: set[int], progress: Progress) -> None:
    """This comes once every copy is known, since a reply may point at a copy."""
    starts = [re.escape(name[:length]) for name in found.names for length in range(SHORTEST_START, len(name))]
    cut_short = re.compile(rf"@(?:{'|'.join(starts) or '(?!)'})(?=…|\.\.\.\s*$)", re.IGNORECASE)
    found.read = {*suspects, *found.erased}
    urls = {url for post in found.erased.values() for url in post.urls}
    found.lost_urls = urls - found.sieve.urls_among(urls, found.read)

    def clean(dataset_id: int, post: record.Post) -> record.Post | None:
        cleaned = copy(post)
        shorten(cleaned, cut_short.sub(f"@{ERASED}", found.sources.cut(post.text, post)))
        cleaned.extra = {name: found.sources.cut(cell, post) for name, cell in post.extra.items()}
        found.tombstones.clean(dataset_id, cleaned)
        found.other_texts.add(cleaned.text)
        found.lost_urls.difference_update(cleaned.urls)
        return None if cleaned == post else cleaned

    for dataset_id, key, post in _staying(found, suspects, "Looking for quotations and mentions", progress):
        if cleaned := clean(dataset_id, post):
            found.cleaned[key] = cleaned
            found.cleaned_keys[dataset_id].append(key)
            found.datasets[dataset_id][CHANGED] += not post.is_context
    for place, post in _earlier_copies(datasets):
        if place.key not in found.erased:
            found.earlier[place] = clean(place.dataset_id, post)
            if found.earlier[place]:
                found.datasets[place.dataset_id][CHANGED] += place.key not in found.cleaned


def _staying(
    found: Found, keys: set[int], stage: str, progress: Progress
) -> Iterator[tuple[int, int, record.Post]]:
    for read, each in enumerate(_posts(found.sieve.in_order(keys - found.erased.keys()))):
        progress(stage, read / len(keys))
        yield each


def _linked_retweets(found: Found, dataset: Dataset) -> set[int]:
    """Only the snapshot knows the original of a retweet that came in another import."""
    posts = dataset.current.frame
    originals = posts["id"].filter(found.is_erased(posts["key"]))
    return set(posts.filter(pl.col("retweet_of").is_in(originals.implode()))["key"])


def _posts(keys: list[int]) -> Iterator[tuple[int, int, record.Post]]:
    """With their datasets and keys. In batches, so that no read stays open while progress is written."""
    for batch in bulk.batches(keys, POSTS_AT_ONCE):
        rows = {row["id"]: row for row in Post.objects.filter(pk__in=batch).values()}
        for key in filter(rows.__contains__, batch):
            yield rows[key]["dataset_id"], key, storing.as_record(rows[key])
