"""Finds the sections of the manual that have every word of a query."""

import re
from dataclasses import dataclass

from topicsite.manual.pages import Page, Section, contents, page

LONGEST_QUERY = 200
MOST_HITS = 30
HEADING_WEIGHT = 10
"""A word in a heading counts as much as this many of the whole query in the text."""


@dataclass(frozen=True)
class Hit:
    page: Page
    section: Section
    score: int
    excerpt: list[str]
    """Pieces of the text: every second one is a word of the query."""


def search(query: str) -> list[Hit]:
    """The best first. A word matches those that begin with it, in capitals or not."""
    words = [rf"(?<![^\W_]){re.escape(word)}" for word in query[:LONGEST_QUERY].split()]
    if not words:
        return []
    each_word = [re.compile(word, re.IGNORECASE) for word in words]
    any_word = re.compile(f"({'|'.join(words)})", re.IGNORECASE)
    phrase = re.compile(r"\w*\s+".join(words), re.IGNORECASE)
    hits = []
    for one in map(page, contents()):
        for section in one.sections:
            if all(word.search(f"{one.title} {section.title} {section.text}") for word in each_word):
                score = HEADING_WEIGHT * len(any_word.findall(section.title))
                score += len(phrase.findall(section.text))
                if found := phrase.search(section.text) or any_word.search(f"{section.text} {section.title}"):
                    hits.append(Hit(one, section, score, any_word.split(_excerpt(section.text, found))))
    return sorted(hits, key=lambda hit: -hit.score)[:MOST_HITS]


def _excerpt(text: str, found: re.Match[str]) -> str:
    before = text[: found.start()].split() if found.start() < len(text) else []
    start = max(0, len(before) - 10)
    words = text.split()
    return "… " * (start > 0) + " ".join(words[start : start + 36]) + " …" * (len(words) > start + 36)
