"""What each form of bundle makes of a stored value. `Holds` has the table."""

import re
import secrets
from dataclasses import replace
from functools import lru_cache
from typing import Any

from analysis.bundle.models import Form
from analysis.privacy.holds import GONE, Holds, with_strings
from analysis.privacy.inventory import rows_of
from analysis.privacy.people import Pseudonyms
from analysis.privacy.quotes import WORD, Quotes, bare_words
from annotation.datasets.models import Post
from annotation.datasets.screening import pseudonymised
from annotation.formats import record
from annotation.judging.models import Judge
from annotation.text.pseudonyms import TELLING_ID_LENGTH, Pseudonymiser, bare
from topicsite.projects.models import Project, User

QUOTATION = "[quotation left out]"
SHORTEST_NAME = 3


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

    def link(self, url: str) -> str | None:
        names_one = any(map(self.word, re.findall(r"\b(?=\w*[\d_])\w{4,}", url)))
        return self.hidden_link(url) if names_one else super().link(url)


class Redactor:
    def __init__(self, project: Project, form: Form, people: Pseudonyms) -> None:
        self.form = form
        self._team = _real_names(project, people)
        longest_first = "|".join(map(re.escape, sorted(self._team, key=len, reverse=True)))
        self._member = re.compile(rf"(?<!\w)(?:{longest_first or '(?!)'})(?!\w)")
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

    def value(self, holds: Any, value: Any) -> Any:
        if holds is Holds.FULL_ONLY:
            return value if self.form == Form.FULL else GONE
        if holds in (Holds.NOTE, Holds.WORDS) and self.form == Form.IDS:
            return type(value)()
        if holds in (Holds.LABEL, Holds.PROSE, Holds.NOTE, Holds.WORDS):
            return with_strings(value, lambda text: text and self._text(holds, text))
        if holds is Holds.ENCODER and re.match(r"[/~\\]|\w:", value):
            return re.split(r"[/\\]", value.rstrip("/\\"))[-1]
        return value

    def post(self, post: record.Post) -> record.Post:
        label = self.value(Holds.LABEL, post.label)
        if self.form == Form.PSEUDONYMISED:
            return replace(pseudonymised(post, self._authors, rekeys_all=True), label=label)
        return post if label == post.label else replace(post, label=label)

    def _changed_text(self, holds: Holds, text: str) -> str:
        if self.form != Form.FULL:
            cut = self._quotes.cut(text, QUOTATION)
            if holds is Holds.LABEL and cut != text:
                return f"Label {self._authors.digest(text)[:8]}"
            text = self._authors.text(cut, self._authors.handles)
            if holds is not Holds.LABEL:
                text = WORD.sub(self._unless_a_handle, text)
        if holds in (Holds.PROSE, Holds.NOTE):
            text = self._member.sub(lambda name: self._team[name[0]], text)
        return text

    def _unless_a_handle(self, word: re.Match[str]) -> str:
        return self._authors.name(word[0]) if word[0].casefold() in self._bare_handles else word[0]


def _real_names(project: Project, people: Pseudonyms) -> dict[str, str]:
    """The pseudonym for each name by which a note could mention a coder, adjudicator or judge."""
    sources = [
        (people.judges, rows_of(Judge, project).values_list("pk", "outside_id", "user__username")),
        (people.adjudicators, User.objects.filter(pk__in=people.adjudicators).values_list("pk", "username")),
        (people.raters, project.raters.values_list("pk", "name", "user__username")),
    ]
    return {
        spelling: pseudonyms[key]
        for pseudonyms, rows in sources
        for key, *names in rows
        for name in names
        if key in pseudonyms and name and len(name) >= SHORTEST_NAME and not name.isdigit()
        for spelling in (name, name[0].upper() + name[1:])
    }
