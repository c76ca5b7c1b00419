"""Recognises what a project has erased, by keyed hashes alone."""

import re
from collections.abc import Iterable

from annotation.datasets.models import Tombstone
from annotation.formats.record import Post
from annotation.formats.retweets import comparable, is_cut
from annotation.text.entities import hashtags, mentions, split_retweet, urls
from annotation.text.pseudonyms import TELLING_ID_LENGTH, Pseudonymiser, Rewriter, bare

ERASED = "erased"
CUT = "[erased]"
# A retweet that was cut short is known by this much of its text.
START = 60
_INLINE_RETWEET = re.compile(r"\b[RMQ]T @")


class Tombstones(Rewriter):
    """Hashes are made from the pseudonymised form, so they fit a post however it is imported."""

    def __init__(self, people: Pseudonymiser, digests: Iterable[str] = ()) -> None:
        self.people, self.digests = people, set(digests)

    @classmethod
    def of(cls, project_id: int, people: Pseudonymiser) -> "Tombstones":
        stored = Tombstone.objects.filter(project=project_id)
        return cls(people, stored.values_list("digest", flat=True))

    def add_author(self, handle: str) -> None:
        self.digests.add(self.people.digest("author", self.people.name(handle)))

    def add_post(self, dataset_id: int, post: Post) -> None:
        author, source_id = self.people.name(post.author), self.people.post_id(post.id)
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
        author, source_id = self.people.name(post.author), self.people.post_id(post.id)
        text = self._plain(post.text)
        return (
            self._has("author", author)
            or self._has("id", str(dataset_id), source_id)
            or self._has("post", author, source_id)
            or self._has("text", author, text)
            or bool(post.retweet_of and (self._is_id(dataset_id, post.retweet_of) or self._has("cell", text)))
            or self._repeats(post.text)
        )

    def clean(self, dataset_id: int, post: Post) -> None:
        """Take out of another person's post what it says of erased ones."""
        text = post.text
        for inline in _INLINE_RETWEET.finditer(text):
            if self._repeats("R" + text[inline.start() + 1 :]):
                text = text[: inline.start()] + CUT
                post.mentions, post.hashtags, post.urls = mentions(text), hashtags(text), urls(text)
                break
        post.text = self.text(text, post.mentions)
        post.mentions = tuple(name for name in post.mentions if not self.name(name))
        post.urls = tuple(url for url in post.urls if not self.link(url))
        post.reply_to = self._parent(dataset_id, post.reply_to)
        post.quote_of = self._parent(dataset_id, post.quote_of)
        post.extra = {name: self._cell(cell) for name, cell in post.extra.items()}

    def name(self, handle: str) -> str | None:
        return ERASED if self._has("author", self.people.name(handle)) else None

    def link(self, url: str) -> str | None:
        """An author called "news" does not take every /news/ with them."""
        parts = re.split("[/?#=&]", url.partition("//")[2] or url)[1:]
        is_personal = self.people.link(url) is not None
        return CUT if any(self.word(part) for part in parts if is_personal or not part.isalpha()) else None

    def word(self, word: str) -> str | None:
        is_a_count = word.isdigit() and len(word) < TELLING_ID_LENGTH
        return CUT if not is_a_count and (self.name(word) or self._is_id("", word)) else None

    def _repeats(self, text: str) -> bool:
        if not (parts := split_retweet(text)):
            return False
        author, repeated = self.people.name(parts[0]), self._plain(parts[1])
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
        return CUT if self.word(bare(cell)) or self._has("cell", self._plain(cell)) else self.text(cell)

    def _is_id(self, scope: int | str, source_id: str) -> bool:
        return self._has("id", str(scope), self.people.post_id(source_id))

    def _plain(self, text: str) -> str:
        return " ".join(self.people.text(text).split())

    def _has(self, *sign: str) -> bool:
        return self.people.digest(*sign) in self.digests


def is_retweet(post: Post) -> bool:
    return bool(post.retweet_of) or post.text.startswith("RT @")
