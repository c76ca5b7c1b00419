"""What each form of bundle makes of a stored value. `Content` has the table."""

import re
import secrets
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from analysis.bundle.models import Form
from analysis.privacy.quotes import Quotes, bare_words
from annotation.datasets.models import Post
from annotation.datasets.screening import pseudonymised
from annotation.formats import record
from annotation.text.pseudonyms import (
    TELLING_ID_LENGTH,
    Pseudonymiser,
    bare,
    is_spelt_as_a_word,
)
from annotation.text.quoting import WORD
from topicsite.projects.models import Project
from topicsite.stored.registry import rows_of
from topicsite.stored.shapes import ENCODER, FULL_ONLY, GONE, LABEL, NOTE, PROSE, WORDS, Content, with_strings

QUOTATION = "[quotation left out]"


class Authors(Pseudonymiser):
    """With a key of its own, which is gone once the bundle is written. It knows the project's handles."""

    def __init__(self, handles: set[str], ids: set[str]) -> None:
        super().__init__(secrets.token_bytes(32))
        self.handles, self.ids = handles, ids

    def word(self, word: str) -> str | None:
        if word in self.ids:
            return self.post_id(word)
        is_handle = bare(word) in self.handles and not (word.isdigit() and len(word) < TELLING_ID_LENGTH)
        return self.name(word) if is_handle else None

    def retweeted(self, word: str) -> str | None:
        return self.name(word) if bare(word) in self.handles else super().retweeted(word)

    def link(self, url: str) -> str | None:
        names_one = any(map(self.word, re.findall(r"\b(?=\w*[\d_])\w{4,}", url)))
        return self.hidden_link(url) if names_one else super().link(url)


class Redactor:
    def __init__(self, project: Project, form: Form) -> None:
        self.form = form
        self._text = lru_cache(maxsize=10_000)(self._changed_text)
        if form == Form.FULL:
            return
        posts = rows_of(Post, project).order_by()
        handles = {
            bare(name)
            for column in ("author", "mentions")
            for names in posts.values_list(column, flat=True).distinct()
            for name in names.split("\n")
        }
        ids = posts.values_list("source_id", flat=True) if form == Form.PSEUDONYMISED else ()
        self._authors = Authors(handles, {each for each in ids if len(each) >= TELLING_ID_LENGTH})
        texts = set(posts.values_list("text", flat=True))
        # A handle that posts also use as a word, such as "weather", is known only by its @.
        self._bare_handles = {
            name for name in handles - bare_words(texts) if len(name) > 3 and name.isalpha()
        }
        self._quotes = Quotes(texts if form == Form.IDS else ())

    def value(self, content: Any, value: Any) -> Any:
        if content is FULL_ONLY:
            return value if self.form == Form.FULL else GONE
        if content in (NOTE, WORDS) and self.form == Form.IDS:
            return type(value)()
        if content in (LABEL, PROSE, NOTE, WORDS):
            return with_strings(value, lambda text: text and self._text(content, text))
        if content is ENCODER and re.match(r"[/~\\]|\w:", value):
            return re.split(r"[/\\]", value.rstrip("/\\"))[-1]
        return value

    def post(self, post: record.Post) -> record.Post:
        label = self.value(LABEL, post.label)
        if self.form == Form.PSEUDONYMISED:
            return replace(pseudonymised(post, self._authors, rekeys_all=True), label=label)
        return post if label == post.label else replace(post, label=label)

    def _changed_text(self, content: Content, text: str) -> str:
        if self.form == Form.FULL:
            return text
        cut = self._quotes.cut(text, QUOTATION)
        if content is LABEL and cut != text:
            return f"Label {self._authors.digest(text)[:8]}"
        text = self._authors.text(cut, self._authors.handles)
        return text if content is LABEL else WORD.sub(partial(self._unless_a_handle, content), text)

    def _unless_a_handle(self, content: Content, found: re.Match[str]) -> str:
        """An account called "subject" must not take that word out of a guideline or a search."""
        word = found[0]
        is_prose = content is PROSE and is_spelt_as_a_word(word)
        return self._authors.name(word) if word.casefold() in self._bare_handles and not is_prose else word
