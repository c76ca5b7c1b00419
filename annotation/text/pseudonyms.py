"""Rewrites whatever in a text names a person or a post: handles, e-mail addresses, links to profiles, ids."""

import hashlib
import re
from collections.abc import Collection

from annotation.text.everyday import everyday_words

# Shorter ids are row numbers, which mean nothing outside their own file.
TELLING_ID_LENGTH = 12

_IN_LINK = r"[^\s<>\"“”\u3000-\u30ff\uff00-\uffef\U0001f000-\U0001faff]"
LATIN = "A-Za-z0-9_À-ɏ"
ADDRESS = re.compile(
    rf"(?<![{LATIN}])(?!(?i:[RMQ]T|via|cc)@)[{LATIN}][{LATIN}.+-]{{0,63}}+(?<!\.)"
    rf"@(?![\w-]+\.bsky\.social)(?:[{LATIN}-]+\.)+[A-Za-z][{LATIN}-]+"
)
_REFERENCE = (
    r"(?P<link>https?://t\.co/[A-Za-z0-9]+(?=@)"
    rf"|(?:https?://|(?<![\w.@-])(?:[a-z0-9-]{{1,63}}\.){{1,4}}[a-z]{{2,12}}/){_IN_LINK}*)"
    rf"|(?P<address>{ADDRESS.pattern})"
    r'|(?P<field>\b(?:from:|listed:@|author(?::|!?=))")(?P<quoted>[^"]{1,500})(?=")'
    r"|(?P<sign>[@＠]|(?<![A-Za-z0-9_])(?:u/|from:@?|author(?::|!?=)))(?P<name>\w(?:[\w.@-]*\w)?)"
    r"|(?P<retweet>\b(?i:[RM]T) )(?P<retweeted>\w+)(?= ?:(?!//))"
    r"|(?P<word>\b(?=\w*[\d_])\w{4,}"
)
HANDLE = re.compile(r"[A-Za-z0-9_À-ɏ]+(?:[\w-]*\.bsky\.social|@[\w-]+(?:\.[\w-]+)+)?|\w+")
_PERSONAL_LINK = re.compile(
    r"(?:^|[/.])(?:(?:twitter|x|instagram|facebook|reddit)\.com|bsky\.app|t\.me)/.|/(?:@|users?/)|\w(?:@|%40)[\w-]+\.[a-z]{2}",
    re.IGNORECASE,
)
NO_MAIL = "@mail.invalid"
# Few words are this long, and many handles are.
LONG_HANDLE = 10
_PSEUDONYM = re.compile(r"(?:user|post)_[0-9a-f]{12}")


def bare(name: str) -> str:
    """A handle as it is compared."""
    return name.strip().lstrip("@＠").casefold()


def is_pseudonym(value: str) -> bool:
    return bool(_PSEUDONYM.fullmatch(value))


def is_spelt_as_a_word(handle: str) -> bool:
    """As "weather", "Reuters" and "CNN" are, and "FoxNews" and "ann_1" are not."""
    return handle.isalpha() and handle in (handle.lower(), handle.capitalize(), handle.upper())


class Rewriter:
    """Finds the references in a text. A subclass says what becomes of each; None leaves it as it is."""

    _reference = re.compile(_REFERENCE + ")")

    def name(self, handle: str) -> str | None:
        raise NotImplementedError

    def link(self, url: str) -> str | None:
        raise NotImplementedError

    def address(self, address: str) -> str | None:
        raise NotImplementedError

    def retweeted(self, word: str) -> str | None:
        """The word in `RT word:`, which is a handle more often than not."""
        return self.name(word)

    def word(self, word: str) -> str | None:
        """A word with a digit or an underscore, which may be a handle with no `@`, or an id."""
        return None

    def text(self, text: str, known: Collection[str] = ()) -> str:
        """`known` handles are taken whole, even where they have a dot or a hyphen."""
        return self._reference.sub(lambda match: self._rewritten(match, known), text)

    def _rewritten(self, match: re.Match[str], known: Collection[str]) -> str:
        if url := match["link"]:
            whole = url.rstrip(".,;:!?'’*])")
            return (self.link(whole) or whole) + url[len(whole) :]
        if address := match["address"]:
            return self.address(address) or address
        if name := match["quoted"]:
            return match["field"] + (self.name(name) or name)
        if word := match["retweeted"]:
            return match["retweet"] + (self.retweeted(word) or word)
        if word := match["word"]:
            return self.word(word) or word
        written = match["name"]
        is_whole = match["sign"] == "u/" and "." not in written
        if is_whole or bare(written) in known or match.string.endswith("RT ", 0, match.start()):
            handle = written
        else:
            handle = HANDLE.match(written)[0]  # type: ignore[index]
        if _is_inside_a_word(match, handle) and bare(handle) not in known:
            return match[0]
        return (
            match["sign"]
            + (self.name(_in_full(handle, known)) or handle)
            + self.text(written[len(handle) :], known)
        )


def _in_full(handle: str, known: Collection[str]) -> str:
    """Mastodon writes `@ana` for the `ana@m.example` that a post mentions."""
    if (name := bare(handle)) in known:
        return handle
    fitting = [each for each in known if each.startswith(f"{name}@")]
    return fitting[0] if len(fitting) == 1 else handle


def _is_inside_a_word(match: re.Match[str], handle: str) -> bool:
    """`cr@p`, `tod@s` and `lunch@12` name nobody; `RT@ap` and `thanks@ann` do."""
    before = match.string[max(0, match.start() - 2) : match.start()]
    follows_a_letter = before[-1:].isascii() and before[-1:].isalnum() and before.upper() != "RT"
    return follows_a_letter and (len(handle) < 3 or bool(re.fullmatch(r"\d+(?:[ap]m)?", handle)))


class WordRewriter(Rewriter):
    """For one that knows the handles it looks for: `word` is asked about plain words too."""

    _reference = re.compile(rf"{_REFERENCE}|(?<![{LATIN}])[A-Za-z]{{4,}}+(?![{LATIN}]|://))")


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

    def address(self, address: str) -> str:
        return self.name(address.removesuffix(NO_MAIL)) + NO_MAIL

    def retweeted(self, word: str) -> str | None:
        return None if word.isdigit() or word.lower() in everyday_words() else self.name(word)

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
