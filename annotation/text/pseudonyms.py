"""Rewrites whatever in a text names a person or a post: handles, links to profiles, and ids."""

import hashlib
import re
from collections.abc import Collection

# Shorter ids are row numbers, which mean nothing outside their own file.
TELLING_ID_LENGTH = 12

_IN_LINK = r"[^\s<>\"“”\u3000-\u30ff\uff00-\uffef\U0001f000-\U0001faff]"
_REFERENCE = re.compile(
    rf"(?P<link>(?:https?://|(?<![\w.@-])(?:[a-z0-9-]{{1,63}}\.){{1,4}}[a-z]{{2,12}}/){_IN_LINK}*)"
    r"|(?P<sign>(?<![A-Za-z0-9_])(?:[@＠]|u/|from:@?))(?P<name>\w(?:[\w.@-]*\w)?)"
    r"|(?P<word>\b(?=\w*[\d_])\w{4,})"
)
_HANDLE = re.compile(r"[A-Za-z0-9_À-ɏ]+(?:[\w-]*\.bsky\.social|@[\w-]+(?:\.[\w-]+)+)?|\w+")
_PERSONAL_LINK = re.compile(
    r"(?:^|[/.])(?:(?:twitter|x|instagram|facebook|reddit)\.com|bsky\.app|t\.me)/.|/(?:@|users?/)",
    re.IGNORECASE,
)
_PSEUDONYM = re.compile(r"(?:user|post)_[0-9a-f]{12}")


def bare(name: str) -> str:
    """A handle as it is compared."""
    return name.strip().lstrip("@＠").casefold()


class Rewriter:
    """Finds the references in a text. A subclass says what becomes of each; None leaves it as it is."""

    def name(self, handle: str) -> str | None:
        raise NotImplementedError

    def link(self, url: str) -> str | None:
        raise NotImplementedError

    def word(self, word: str) -> str | None:
        """A word with a digit or an underscore, which may be a handle with no `@`, or an id."""
        return None

    def text(self, text: str, known: Collection[str] = ()) -> str:
        """`known` handles are taken whole, even where they have a dot or a hyphen."""
        return _REFERENCE.sub(lambda match: self._rewritten(match, known), text)

    def _rewritten(self, match: re.Match[str], known: Collection[str]) -> str:
        if url := match["link"]:
            whole = url.rstrip(".,;:!?'’*])")
            return (self.link(whole) or whole) + url[len(whole) :]
        if word := match["word"]:
            return self.word(word) or word
        written = match["name"]
        is_whole = match["sign"] == "u/" and "." not in written
        if is_whole or bare(written) in known or match.string.endswith("RT ", 0, match.start()):
            handle = written
        else:
            handle = _HANDLE.match(written)[0]  # type: ignore[index]
        return match["sign"] + (self.name(handle) or handle) + self.text(written[len(handle) :], known)


class Pseudonymiser(Rewriter):
    """A keyed hash for each handle: the same wherever it stands, and not to be guessed without the key."""

    def __init__(self, key: bytes) -> None:
        self._keyed = hashlib.blake2b(key=key, digest_size=16)

    def digest(self, *parts: str) -> str:
        keyed = self._keyed.copy()
        keyed.update("\0".join(parts).encode())
        return keyed.hexdigest()

    def name(self, handle: str) -> str:
        return self._pseudonym("user", bare(handle))

    def post_id(self, source_id: str) -> str:
        return self._pseudonym("post", source_id)

    def link(self, url: str) -> str | None:
        """The address of a profile or a post spells out its author."""
        return self.hidden_link(url) if _PERSONAL_LINK.search(url) else None

    def hidden_link(self, url: str) -> str:
        return f"https://link.invalid/{self.digest('link', url)[:12]}"

    def _pseudonym(self, kind: str, value: str) -> str:
        # A pseudonym stays, so that a pseudonymised export can be added to its own dataset.
        return (
            f"{kind}_{self.digest(kind, value)[:12]}" if value and not _PSEUDONYM.fullmatch(value) else value
        )
