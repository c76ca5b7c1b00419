"""What each form of bundle makes of a stored value. `Content` has the table."""

import re
import secrets
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import product
from typing import Any

from django.db.models import QuerySet

from analysis.bundle.models import Form
from analysis.privacy.quotes import Quotes, bare_words
from annotation.datasets.columns import columns_of
from annotation.datasets.models import Dataset, EarlierCopy, Post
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
from topicsite.stored.registry import Stored, rows_of
from topicsite.stored.shapes import (
    COLUMN,
    ENCODER,
    FULL_ONLY,
    GONE,
    LABEL,
    NOTE,
    PROSE,
    WORDS,
    Content,
    leaves,
    walk,
    with_strings,
)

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
        self._kept = cache(self._kept_columns)
        if form == Form.FULL:
            return
        tables = [rows_of(model, project).order_by() for model in (Post, EarlierCopy)]
        handles = {
            bare(name)
            for posts, column in product(tables, ("author", "mentions"))
            for names in posts.values_list(column, flat=True).distinct()
            for name in names.split("\n")
        }
        ids = _values(tables, "source_id") if form == Form.PSEUDONYMISED else ()
        self._authors = Authors(handles, {each for each in ids if len(each) >= TELLING_ID_LENGTH})
        texts = _values(tables, "text")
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

    def post(self, post: record.Post, dataset_id: int, is_an_author: bool = False) -> record.Post:
        label = self.value(LABEL, post.label)
        if self.form == Form.PSEUDONYMISED:
            kept = self._kept(dataset_id, is_an_author)
            return replace(pseudonymised(post, self._authors, kept, rekeys_all=True), label=label)
        return post if label == post.label else replace(post, label=label)

    def with_kept_columns(self, stored: Stored, row: dict[str, Any]) -> dict[str, Any]:
        """Less the names of the further columns that this form leaves out."""
        naming = [name for name, shape in stored.columns.items() if COLUMN in leaves(shape)]
        for name in naming if self.form != Form.FULL else ():
            dataset_id = row.get("dataset", row["id"])
            own, joined = (self._kept(dataset_id, of_authors) for of_authors in (False, True))
            kept = {"extra_columns": own, "author_columns": joined}.get(name, own | joined)
            row[name] = walk(row[name], stored.columns[name], partial(_if_among, kept))
        return row

    def _kept_columns(self, dataset_id: int, of_authors: bool) -> set[str]:
        """A pseudonymised dataset has only the columns that were chosen as they came."""
        dataset = Dataset.objects.get(pk=dataset_id)
        return {
            each.source
            for each in (columns_of(dataset.current).values() if self.form == Form.PSEUDONYMISED else ())
            if each.is_about_authors == of_authors
            and (dataset.is_pseudonymised or each.name in dataset.kept_columns)
        }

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


def _values(tables: list[QuerySet[Any]], column: str) -> set[str]:
    return {value for rows in tables for value in rows.values_list(column, flat=True)}


def _if_among(kept: set[str], _: Content, name: str) -> Any:
    return name if name in kept else GONE
