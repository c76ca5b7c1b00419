"""Rewrites a search that Topicsite 0.1 stored, so that it selects the same posts in today's language.

That version read AND, NOT and brackets as words or punctuation, closed an open quotation, took a name
with the punctuation after it, and found only the hashtags and mentions that a post lists.
"""

import re
from typing import Any

from annotation.datasets.query import naming
from annotation.datasets.search import PREFIXES, words_of

_PART = re.compile(r'(-?)((?:from:)?"[^"]*"?\*?|\S+)')


def with_search_rewritten(stored: Any) -> Any:
    """A stored filter, or a round's design or a gold set's sample, which hold one. All else is kept."""
    if not isinstance(stored, dict):
        return stored
    if "filter" in stored:
        return stored | {"filter": with_search_rewritten(stored["filter"])}
    return stored | {"q": rewritten(stored["q"])} if isinstance(stored.get("q"), str) else stored


def rewritten(search: str) -> str:
    parts = _PART.findall(re.sub("[“”„]", '"', search))
    pieces: list[str] = []
    joins = False
    for place, (minus, part) in enumerate(parts):
        if part == "OR" and 0 < place < len(parts) - 1:
            joins = True
            continue
        if body := _body(part.rstrip("*")):
            pieces += ["OR"] * (joins and bool(pieces)) + [minus + body + "*" * part.endswith("*")]
        joins = False
    return " ".join(pieces) or search


def _body(part: str) -> str:
    for prefix in PREFIXES.values():
        if part.lower().startswith(prefix) and (name := part[len(prefix) :].strip('"')):
            return naming(prefix, name)
    if not words_of(part):
        return ""
    if re.fullmatch(r"\w+(?:['’.-]\w+)*", part) and part not in ("AND", "OR", "NOT"):
        return part
    return '"' + part.replace('"', " ").strip() + '"'
