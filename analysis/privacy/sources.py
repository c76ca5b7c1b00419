"""Tells a post that quotes erased words from one that only shares a phrase with them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from analysis.privacy.wordings import WordCounts, Words
from annotation.datasets.tombstones import CUT, LONGEST_PASSAGE
from annotation.formats.record import Post
from annotation.formats.retweets import is_cut
from annotation.text.everyday import everyday_words
from annotation.text.pseudonyms import Pseudonymiser
from annotation.text.quoting import RUN, UNSPACED, attributions, places, runs, without, wording

# A stretch weighs 1 for each telling word, and this much for a number or an everyday or topical word.
LIGHT = 0.25
# A letter of a script without spaces is less than half a word.
LETTER = 0.4
# What it must weigh where nothing says that it is a quotation. "Happy new year to you all" is lighter
# than the first, and "the next president of the United States" than the second.
WHOLE_WEIGHT, PART_WEIGHT = 3.5, 4.5
# A copy with this share of the words is whole, since quoters drop a hashtag or two.
WHOLE = 0.8
# A quotation goes on over so many changed words.
GAP = 3
# A word is topical if it is in this share of the posts that stay, and in at least so many.
TOPICAL_SHARE, TOPICAL_POSTS = 0.01, 30

_IS_LETTER = re.compile(f"[{UNSPACED}]").match


@dataclass(frozen=True, eq=False)
class Source:
    """Erased words. `author` is a pseudonym, and `time` the earliest at which the data has them."""

    words: Words
    author: str
    time: datetime | None
    language: str
    post_id: str


@dataclass
class Stretch:
    """A slice of a post's words that a source has too."""

    start: int
    end: int
    source: Source

    @property
    def is_whole(self) -> bool:
        return self.end - self.start >= WHOLE * len(self.source.words)

    def widened(self, words: Words) -> tuple[int, int]:
        """With the shorter pieces of the source that a quoter's changes have left on either side."""
        own, start, end = self.source.words, self.start, self.end
        pieces = set(zip(own, own[1:], own[2:], strict=False))
        starts = [at for at in range(len(words)) if words[at : at + 3] in pieces]
        for at in starts:
            end = at + 3 if end - 3 < at < end + GAP else end
        for at in reversed(starts):
            start = at if start - GAP - 3 < at < start else start
        return start, end


class Sources:
    """`add` the erased texts, `count` the posts that stay, `note` those with `phrases`, and `cut` each."""

    def __init__(self, people: Pseudonymiser) -> None:
        self.people = people
        self.texts: set[str] = set()
        self._sources: list[Source] = []
        # By hash: of each run of words, or of all the words of a shorter text.
        self._runs: dict[int, Source] = {}
        self._short_lengths: set[int] = set()
        self._openings: set[tuple[str, Words]] = set()
        self._not_theirs: set[int] = set()
        self._posts_with = WordCounts()
        self._staying = 0
        self._sharing: set[str] = set()
        self._cut: set[Words] = set()
        self.cuts: dict[tuple[str, Words], list[tuple[int, int]]] = {}
        """The slices that went from each quoting text, by its author and its words."""

    def add(self, text: str, handle: str, post: Post) -> None:
        """What the text gives as another account's words is left out."""
        author = self.people.name(handle)
        for each in reversed(list(attributions(text))):
            if self.people.name(each.handle) != author:
                text = text[: each.start] + text[each.end :]
        self.texts.add(text)
        if not (words := wording(text)):
            return
        source = Source(words, author, post.created_at, post.language, post.id)
        is_new = False
        for run in map(hash, _phrases(words)):
            known = self._runs.get(run)
            if known is None or _is_before(source.time, known.time):
                self._runs[run], is_new = source, True
        if is_new:
            self._sources.append(source)
        if len(words) < RUN:
            self._short_lengths.add(len(words))
        self._openings.update((author, words[:length]) for length in range(2, RUN))

    def has_part_of(self, text: str) -> bool:
        return any(hash(run) in self._runs for run in runs(wording(text)))

    def phrases(self) -> Iterator[Words]:
        """A text with none of these shares nothing with a source."""
        return (phrase for source in self._sources for phrase in _phrases(source.words))

    def count(self, staying: int, posts_with: WordCounts) -> None:
        self._staying, self._posts_with = staying, posts_with
        posts_with.look_up(list({word for source in self._sources for word in source.words}))

    def note(self, post: Post) -> None:
        """Words are not theirs to take if someone wrote them first, or if a post of theirs keeps them."""
        words = wording(post.text)
        for stretch in self._stretches(words):
            self._sharing.add(post.text)
            source = stretch.source
            if self._is_by(post, source):
                is_own = not stretch.is_whole
            else:
                # At the same moment, the one that holds the other whole, and more, is the copy.
                is_inside = stretch.end - stretch.start >= WHOLE * len(words) and not stretch.is_whole
                is_first = _is_before(post.created_at, source.time) or (
                    is_inside and post.created_at is not None and post.created_at == source.time
                )
                is_own = is_first and not self._is_credited(post.text, source)
            if is_own:
                self._not_theirs.update(run for _, _, run in self._hits(words[stretch.start : stretch.end]))

    def cut(self, text: str, post: Post) -> str:
        """The post's text, or one of its further columns, less its quotations."""
        words = wording(text) if text in self._sharing or text != post.text else ()
        quoted = [each for each in self._stretches(words) if self._is_quotation(each, words, text, post)]
        self._cut.update(words[each.start : each.end] for each in quoted)
        if slices := [each.widened(words) for each in quoted]:
            self.cuts[post.author, words] = slices
        text = without(text, slices, CUT)
        # A quotation may be cut short before it has a run of words.
        for each in attributions(text) if is_cut(text) else ():
            start = wording(each.words)
            if len(start) <= RUN and (self.people.name(each.handle), start[:-1]) in self._openings:
                return text[: each.words_start] + CUT
        return text

    def passages(self) -> Iterator[Words]:
        """What a later import is to cut wherever it stands: the texts, their beginnings, and what was cut."""
        for words in {*self._cut, *(source.words for source in self._sources)}:
            for start in range(0, len(words), LONGEST_PASSAGE):
                piece = words[start : start + LONGEST_PASSAGE]
                for end in {len(piece), *range(2 * RUN, len(piece), RUN)}:
                    passage = piece[:end]
                    if end >= RUN and (source := self._runs.get(hash(passage[:RUN]))):
                        needed = WHOLE_WEIGHT if passage == source.words else PART_WEIGHT
                        if self._weight(self._theirs(passage), source) >= needed:
                            yield passage

    def _hits(self, words: Words) -> list[tuple[int, int, int]]:
        """The start, end and hash of each erased run."""
        hits = [(at, at + RUN, run) for at, run in enumerate(map(hash, runs(words))) if run in self._runs]
        for length in self._short_lengths:
            shorter = map(hash, zip(*(words[start:] for start in range(length)), strict=False))
            hits += [(at, at + length, run) for at, run in enumerate(shorter) if run in self._runs]
        return sorted(hits)

    def _stretches(self, words: Words) -> list[Stretch]:
        found: list[Stretch] = []
        for start, end, run in self._hits(words):
            source, last = self._runs[run], found[-1] if found else None
            if last and (start < last.end or (source is last.source and start <= last.end + GAP)):
                last.end = max(last.end, end)
                last.source = max(last.source, source, key=lambda each: len(each.words) >= RUN)
            else:
                found.append(Stretch(start, end, source))
        return found

    def _is_quotation(self, stretch: Stretch, words: Words, text: str, post: Post) -> bool:
        source, shared, spans = stretch.source, words[stretch.start : stretch.end], places(text)
        before, after = text[: spans[stretch.start][0]], text[spans[stretch.end - 1][1] :]
        theirs = self._theirs(shared)
        if self._is_credited(text, source, len(before)):
            return bool(theirs) or stretch.is_whole
        tags = {words[at] for at in range(stretch.start, stretch.end) if text.endswith("#", 0, spans[at][0])}
        plain = [word for word in theirs if word not in tags]
        is_marked = re.search(r"[\"“«‘>] ?[#.…]*$", before[-8:]) and re.match(r"\W{0,4}[\"”»’]|\W*$", after)
        if len(shared) > 2 and (is_marked or self._points_at(post, source)):
            return any(self._weight([word], source) > LIGHT for word in plain) or (
                stretch.is_whole and len(plain) >= RUN
            )
        is_beginning = shared[:RUN] == source.words[:RUN] and re.match(r"\W?\w*(…|\.\.\.)", after)
        if plain and (stretch.is_whole or is_beginning):
            return self._weight([word for word in shared if word not in tags], source) >= WHOLE_WEIGHT
        return self._weight(plain, source) >= PART_WEIGHT

    def _theirs(self, words: Words) -> list[str]:
        others = {
            at for start, end, run in self._hits(words) if run in self._not_theirs for at in range(start, end)
        }
        return [word for at, word in enumerate(words) if at not in others]

    def _weight(self, words: list[str], source: Source) -> float:
        everyday, topical = everyday_words(source.language), max(TOPICAL_POSTS, TOPICAL_SHARE * self._staying)

        def weight(word: str) -> float:
            if word in everyday or word.isdigit() or self._posts_with.of(word) >= topical:
                return LIGHT
            return LETTER if _IS_LETTER(word) else 1

        return sum(map(weight, words))

    def _is_by(self, post: Post, source: Source) -> bool:
        return bool(source.author) and self.people.name(post.author) == source.author

    def _is_credited(self, text: str, source: Source, at: int | None = None) -> bool:
        return any(
            self.people.name(each.handle) == source.author and (at is None or each.start <= at < each.end)
            for each in attributions(text)
        )

    def _points_at(self, post: Post, source: Source) -> bool:
        names = map(self.people.name, re.findall(r"\w+", post.text))
        return source.post_id in (post.reply_to, post.quote_of) or source.author in names


def _phrases(words: Words) -> Iterable[Words]:
    return runs(words) if len(words) >= RUN else [words]


def _is_before(one: datetime | None, other: datetime | None) -> bool:
    return bool(one and other and one < other)
