"""Recognises what a project has erased, by keyed hashes alone.

An erasure shows it only the posts that `analysis.privacy.sieve` picks, so a new rule needs a clue there.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby

from annotation.datasets.models import Tombstone
from annotation.formats.record import Post
from annotation.formats.retweets import comparable, is_cut
from annotation.text.entities import hashtags, mentions, split_retweet, urls
from annotation.text.pseudonyms import TELLING_ID_LENGTH, Pseudonymiser, WordRewriter, bare
from annotation.text.quoting import RUN, attributions, runs, without, wording

ERASED = "erased"
CUT = "[erased]"
# A retweet that was cut short is known by this much of its text.
START = 60
LONGEST_PASSAGE = 60


class Tombstones(WordRewriter):
    """Hashes are made from the pseudonymised form, so they fit a post however it is imported."""

    def __init__(self, people: Pseudonymiser, digests: Iterable[str] = ()) -> None:
        self.people, self.digests = people, set(digests)
        self._pseudonym = lru_cache(maxsize=50_000)(people.name)
        self._digest = lru_cache(maxsize=50_000)(people.digest)
        self._word_digest = lru_cache(maxsize=50_000)(lambda word: people.digest("word", people.name(word)))

    @classmethod
    def of(cls, project_id: int, people: Pseudonymiser) -> "Tombstones":
        stored = Tombstone.objects.filter(project=project_id)
        return cls(people, stored.values_list("digest", flat=True))

    def add_author(self, handle: str) -> None:
        self.digests.add(self.people.digest("author", self._pseudonym(handle)))

    def add_word(self, handle: str) -> None:
        """A handle that is no ordinary word, and so goes even where it has no `@`."""
        self.digests.add(self._word_digest(handle))

    def add_address(self, address: str) -> None:
        self.digests.add(self.people.digest("address", self.people.address(address)))

    def add_passage(self, words: tuple[str, ...]) -> None:
        """Hashes of every run would let the text be guessed back word by word, so only two are kept."""
        signs = [("passages",), ("opens", *words[:RUN]), ("passage", *words)]
        self.digests.update(self.people.digest(*sign) for sign in signs)

    def add_cuts(self, author: str, words: tuple[str, ...], slices: list[tuple[int, int]]) -> None:
        """Words that are too plain to cut from anyone's post still go from the one that quoted them."""
        quoting = self._quoting(author, words)
        signs = [("cut", quoting, str(at)) for start, end in slices for at in range(start, end)]
        self.digests.update(self.people.digest(*sign) for sign in [("cuts",), ("cuts", quoting), *signs])

    def add_post(self, dataset_id: int, post: Post) -> None:
        author, source_id = self._pseudonym(post.author), self.people.post_id(post.id)
        signs: list[tuple[str, ...]] = [("id", str(dataset_id), source_id)]
        if len(post.id) >= TELLING_ID_LENGTH:
            signs.append(("id", "", source_id))
            signs += [("post", author, source_id)] if author else []
        # The text of a retweet is someone else's, and may have other retweets that stay.
        if (text := self._plain(post.text)) and not is_retweet(post):
            words = comparable(text) or text
            signs += [("text", author, text), ("cell", text), ("copy", author, words)]
            signs.append(("start", author, words[:START]))
        self.digests.update(self.people.digest(*sign) for sign in signs)

    def blocks(self, dataset_id: int, post: Post) -> bool:
        """Whether the post is an erased one, is by an erased author, or retweets either."""
        author, source_id = self._pseudonym(post.author), self.people.post_id(post.id)
        text = self._plain(post.text)
        return (
            self._has("author", author)
            # Whoever was erased from Mastodon posts that named no server is known by the name alone.
            or ("://" in post.id and self._has("author", self._pseudonym(post.author.partition("@")[0])))
            or self._has("id", str(dataset_id), source_id)
            or self._has("post", author, source_id)
            or self._has("text", author, text)
            or bool(post.retweet_of and (self._is_id(dataset_id, post.retweet_of) or self._has("cell", text)))
            or self._repeats(post.text)
        )

    def clean(self, dataset_id: int, post: Post) -> None:
        """Take out of another person's post what it says of erased ones."""
        shorten(post, self.unquoted(without(post.text, self._cuts(post), CUT)))
        post.text = self.text(post.text, post.mentions)
        post.hashtags = tuple(tag for tag in post.hashtags if not self.word(tag))
        post.mentions = tuple(name for name in post.mentions if not self.name(name))
        post.urls = tuple(url for url in post.urls if not self.link(url))
        post.reply_to = self._parent(dataset_id, post.reply_to)
        post.quote_of = self._parent(dataset_id, post.quote_of)
        post.extra = {name: self._cell(cell) for name, cell in post.extra.items()}

    def is_text(self, text: str) -> bool:
        """Whether it is the whole text of an erased post."""
        return self._has("cell", self._plain(text))

    def unquoted(self, text: str) -> str:
        """Less erased passages, and whatever it gives as an erased author's words or as an erased post."""
        if self._has("passages"):
            text = without(text, self._passages(wording(text), is_cut(text)), CUT)
        kept, done = [], 0
        for each in attributions(text):
            is_theirs = each.handle == ERASED or self._repeats(f"RT @{each.handle}: {each.words}")
            if each.start >= done and each.words and is_theirs:
                kept += [text[done : each.start], CUT]
                # Where their words were recognised, what follows is the quoter's comment.
                is_known = each.words.startswith(CUT) and not each.is_closed
                done = each.words_start + len(CUT) if is_known else each.end
        return "".join(kept) + text[done:]

    def name(self, handle: str) -> str | None:
        return ERASED if self._has("author", self._pseudonym(handle)) else None

    def link(self, url: str) -> str | None:
        """An author called "news" does not take every /news/ with them."""
        parts = re.split("[/?#=&]", url.partition("//")[2] or url)[1:]
        is_personal = self.people.link(url) is not None
        return CUT if any(map(self._name_or_id if is_personal else self.word, filter(None, parts))) else None

    def address(self, address: str) -> str | None:
        """It may also be a handle with no space on either side: `thanks@ann.See`."""
        box, _, host = address.partition("@")
        if self.name(address) or self.word(box) or self._has("address", self.people.address(address)):
            return CUT
        return f"{box}@{ERASED}{host[host.index('.') :]}" if self.name(host.partition(".")[0]) else None

    def word(self, word: str) -> str | None:
        if word.isalpha():
            return CUT if self._word_digest(word) in self.digests else None
        return self._name_or_id(word)

    def _name_or_id(self, word: str) -> str | None:
        is_a_count = word.isdigit() and len(word) < TELLING_ID_LENGTH
        return CUT if not is_a_count and (self.name(word) or self._is_id("", word)) else None

    def _quoting(self, author: str, words: tuple[str, ...]) -> str:
        return self.people.digest("quoting", self._pseudonym(author), *words)

    def _cuts(self, post: Post) -> list[tuple[int, int]]:
        if not self._has("cuts"):
            return []
        words = wording(post.text)
        if not self._has("cuts", quoting := self._quoting(post.author, words)):
            return []
        stretches = groupby(range(len(words)), lambda at: self._has("cut", quoting, str(at)))
        cut = [list(places) for is_cut_out, places in stretches if is_cut_out]
        return [(places[0], places[-1] + 1) for places in cut]

    def _passages(self, words: tuple[str, ...], is_cut_short: bool) -> list[tuple[int, int]]:
        found = []
        for start, run in enumerate(runs(words)):
            if self._has("opens", *run):
                ends = range(min(len(words), start + LONGEST_PASSAGE), start + RUN - 1, -1)
                if end := next((end for end in ends if self._has("passage", *words[start:end])), None):
                    found.append((start, len(words) if is_cut_short and len(words) - end <= RUN else end))
        return found

    def _repeats(self, text: str) -> bool:
        if not (parts := split_retweet(text)):
            return False
        author, repeated = self._pseudonym(parts[0]), self._plain(parts[1])
        words = comparable(repeated) or repeated
        return (
            self._has("author", author)
            # Where the file names no authors, the original's hash has none.
            or any(self._has("copy", name, words) for name in (author, ""))
            or (is_cut(repeated) and any(self._has("start", name, words[:START]) for name in (author, "")))
        )

    def _parent(self, dataset_id: int, source_id: str) -> str:
        """The replies to an erased post still share a parent."""
        is_erased = source_id and (self._is_id(dataset_id, source_id) or self._is_id("", source_id))
        return f"{ERASED}-{self.people.digest('parent', source_id)[:12]}" if is_erased else source_id

    def _cell(self, cell: str) -> str:
        return CUT if self._name_or_id(bare(cell)) or self.is_text(cell) else self.text(self.unquoted(cell))

    def _is_id(self, scope: int | str, source_id: str) -> bool:
        return self._has("id", str(scope), self.people.post_id(source_id))

    def _plain(self, text: str) -> str:
        return " ".join(self.people.text(text).split())

    def _has(self, *sign: str) -> bool:
        return self._digest(*sign) in self.digests


def shorten(post: Post, text: str) -> None:
    """Give the post a text from which something was cut, and drop the entities that went with that."""
    if text == post.text:
        return
    lost = {*mentions(post.text)} - {*mentions(text)}
    post.mentions = tuple(name for name in post.mentions if name not in lost)
    lost = {*hashtags(post.text)} - {*hashtags(text)}
    post.hashtags = tuple(tag for tag in post.hashtags if tag not in lost)
    # A platform lists links as they were before shortening, so there is no telling which one went.
    if urls(text) != urls(post.text):
        post.urls = urls(text)
    post.text = text


def is_retweet(post: Post) -> bool:
    return bool(post.retweet_of) or post.text.startswith("RT @")
