"""Mentions, hashtags and links, as they are written in a post's text."""

import html
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from html.entities import html5

# `\w` leaves out the combining marks that Indic, Thai, Arabic and Hebrew words are spelt with.
_MARKS = (
    "\u0300-\u036f\u0591-\u05bd\u0610-\u061a\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
    "\u0e31-\u0e3a\u0e47-\u0e4e\u200c\u3099\u309a"
)

# Only with its semicolon, which spares `&copy=1` in a URL. Some collections were escaped twice.
_ESCAPE = re.compile(r"&(?:amp;)*(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z0-9]+;)")
URL = re.compile(r"https?://[^\s<>\"“”…\u3000-\u30ff\uff00-\uffef\U0001f000-\U0001faff]+…?")
# The sign comes before the look-behind because a pattern that starts with it is searched much faster.
MENTION = re.compile(r"@(?<![\w@]@)(\w++(?:[\w-]*\.bsky\.social|@[\w-]+(?:\.[\w-]+)+)?)(?![\w…])", re.ASCII)
HASHTAG = re.compile(rf"[#＃](?<![A-Za-z0-9&].)((?=[\d_]*[^\W\d_])[\w{_MARKS}]++)(?!…)")
_RETWEET = re.compile(r"RT @([\w.@-]*\w)(?::\s*|\s+)")


def mentions(text: str) -> tuple[str, ...]:
    """The accounts that the text names, each once."""
    text = text.replace("＠", "@")
    if "@" not in text:
        return ()
    found = MENTION.findall((_without_urls(text) if "/@" in text else text).lower())
    return tuple(dict.fromkeys(found) if len(found) > 1 else found)


def hashtags(text: str) -> tuple[str, ...]:
    """The text's hashtags, each once. One that is cut short by an ellipsis is left out."""
    if "#" not in text and "＃" not in text:
        return ()
    return folded(HASHTAG.findall(_without_urls(text)))


def urls(text: str) -> tuple[str, ...]:
    """The text's whole links, each once, without the punctuation that follows them."""
    if "://" not in text:
        return ()
    return tuple(dict.fromkeys([_trimmed(url) for url in URL.findall(text) if url[-1] != "…"]))


def folded(names: Iterable[str]) -> tuple[str, ...]:
    """Handles or hashtags as a post stores them: case-folded, without their sign, each once."""
    return tuple(dict.fromkeys(filter(None, map(_folded, filter(None, names)))))


@lru_cache(maxsize=4096)
def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip().lstrip("@#").casefold())


def hashtag_key(tag: str) -> str:
    """The one spelling in which hashtags are compared: also the same in any width or typeface."""
    plain = unicodedata.normalize("NFKC", tag).casefold().replace("\ufe0f", "")
    return unicodedata.normalize("NFC", plain).lstrip("#").strip()


def hashtag_keys(tags: Iterable[str]) -> list[str]:
    """Sorted and each once, as a mask is stored."""
    return sorted(set(map(hashtag_key, tags)) - {""})


def split_retweet(text: str) -> tuple[str, str] | None:
    """The case-folded name and the repeated text of `RT @name: text`, or None for any other text."""
    match = _RETWEET.match(text)
    return (match[1].casefold(), text[match.end() :]) if match else None


def readable(text: str) -> str:
    """The text with the signs that its author typed, where a collection holds `&amp;` and the like."""
    return _ESCAPE.sub(lambda found: _sign(found[1]), text)


def _sign(name: str) -> str:
    return html.unescape(f"&{name}") if name.startswith("#") else html5.get(name, f"&{name}")


def unescape(text: str) -> str:
    """Undo the three escapes that Twitter and Reddit apply. HTML's others would damage `&copy=1` in a URL."""
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _without_urls(text: str) -> str:
    return URL.sub(" ", text) if "://" in text else text


def _trimmed(url: str) -> str:
    return url.rstrip(".,;:!?'’*]" if "(" in url else ".,;:!?'’*])")
