"""Takes erased posts and authors out of everything that was written about them, or made from their words."""

import re
from functools import lru_cache
from typing import Any

from django.db.models import JSONField

from analysis.privacy.finding import Found
from analysis.privacy.quotes import Quotes, bare_words
from annotation.datasets.tombstones import CUT
from annotation.text.quoting import WORD, words_of
from topicsite.projects.models import Project
from topicsite.stored.registry import registry
from topicsite.stored.shapes import (
    GONE,
    KEY,
    NOTE,
    PROSE,
    WORDS,
    Shape,
    ShapeError,
    leaves,
    walk,
    with_strings,
)

SCRUBBED = {PROSE, NOTE, WORDS, KEY}
SHORTEST_NAME = 4


class Scrubber:
    def __init__(self, found: Found) -> None:
        self.found = found
        self._quotes = Quotes(found.sources.texts)
        # A retweet's words are another's, but the data may have had them nowhere else.
        self._quotes.add_lost((post.text for post in found.erased.values()), found.staying_with)
        self._read_words, self._unread_words = (
            bare_words(found.other_texts),
            found.sieve.word_counts(found.read),
        )
        gone = [*found.names, *found.sources.texts, *(post.text for post in found.erased.values())]
        self._gone = " ".join({word for text in gone for word in words_of(text)})
        # A handle that others use as a word, such as "weather", is cut only where it has its @.
        self._names = {
            name
            for name in found.names
            if len(name) >= SHORTEST_NAME and not (name.isdigit() or self._stays(name))
        }
        self.prose = lru_cache(maxsize=10_000)(self._prose)

    def scrub(self, project: Project) -> int:
        """Every field that is declared to hold a trace. Gives the number of values changed."""
        changed = 0
        for stored in registry():
            for name, shape in stored.shapes.items():
                if not leaves(shape) & SCRUBBED:
                    continue
                field, rows = stored.model._meta.get_field(name), stored.rows(project)
                filled = rows if isinstance(field, JSONField) else rows.exclude(**{name: ""})
                for key, value in list(filled.values_list("pk", name)):
                    if (scrubbed := self._scrubbed(value, shape)) != value:
                        fitting = scrubbed[: field.max_length] if field.max_length else scrubbed
                        changed += stored.all().filter(pk=key).update(**{name: fitting})
        return changed

    def _scrubbed(self, value: Any, shape: Shape) -> Any:
        try:
            return walk(value, shape, self._visit)
        except ShapeError:  # No odd value may stop an erasure.
            return with_strings(value, self.prose)

    def _visit(self, content: Any, value: Any) -> Any:
        if content is KEY:
            return GONE if value in self.found.erased else value
        if content is WORDS:
            return self._words(value)
        return self.prose(value) if content in SCRUBBED else value

    def _prose(self, text: str) -> str:
        text = self.found.tombstones.text(self._quotes.cut(text, CUT), self.found.names)
        return WORD.sub(lambda word: CUT if word[0].casefold() in self._names else word[0], text)

    def _words(self, value: Any) -> Any:
        if isinstance(value, str):
            return WORD.sub(self._unless_gone, self.prose(value))
        if isinstance(value, dict):
            return {term: each for term, each in value.items() if not self._is_gone(term)}
        return [each for each in value if not self._is_gone(each if isinstance(each, str) else each[0])]

    def _unless_gone(self, word: re.Match[str]) -> str:
        """A small number in a sentence is that of a topic or a gold set."""
        is_small_number = word[0].isdigit() and len(word[0]) < SHORTEST_NAME
        return CUT if self._is_gone(word[0]) and not is_small_number else word[0]

    def _is_gone(self, term: str) -> bool:
        """A term may be a part of a word, as those of a hashtag are."""
        if term.startswith("@"):
            return bool(self.found.tombstones.name(term))
        return any(
            word in self._gone and not self._stays(word) for word in words_of(term) if word != "erased"
        )

    def _stays(self, word: str) -> bool:
        return word in self._read_words or bool(self._unread_words.of(word))
