"""Names that users gave in one run, carried to the topics and themes of another that clearly match."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from django.db.models import Max, Q

from analysis.runs.editing import Draft, record
from analysis.runs.models import Edit, Run
from analysis.runs.themes import Themes
from analysis.runs.topics import Topics
from annotation.datasets.categories import Categories

# Of the posts that both runs hold, each of the two must have this share of its own in the other.
CLEAR = 2 / 3
# And those must be enough to speak for the one that takes the name.
FEWEST_SHARED, LEAST_SHARED = 3, 0.2
MOST_SOURCES = 5


def carry_names(run: Run) -> None:
    """From the dataset's runs that were edited last. Each that gives a name is an edit, to be undone."""
    edited = Max("edits__pk", filter=Q(edits__undone_at=None))
    sources = run.dataset.runs.exclude(pk=run.pk).annotate(edited=edited).exclude(edited=None)
    for source in sources.order_by("-edited")[:MOST_SOURCES]:
        record(run, None, Edit.Kind.CARRY, partial(_plan, Topics(source)), source=source)


def _plan(source: Topics, draft: Draft) -> None:
    givers = _levels(source)
    for part, (own, names) in zip(("names", "theme_names"), _levels(draft.topics), strict=True):
        # A name that someone has taken away here does not come back.
        spent = {*names.values(), *(name for edit in draft.log for _, name in edit.part(part))}
        for other, offered in givers if part == "names" else reversed(givers):
            for number, match in _matches(own, other) if any(offered.values()) else ():
                if not names[number] and (name := offered[match]) and name not in spent:
                    draft.add(part, [number, name])
                    names[number] = name
                    spent.add(name)


def _levels(topics: Topics) -> list[tuple[Categories[Any], dict[int, str]]]:
    """Topics, then themes, with their given names. A coarser cut's topics may be a finer one's themes."""
    themes = Themes(topics)
    return [
        (topics, {topic.number: topic.head.name for topic in topics}),
        (themes, {theme.number: theme.given_name for theme in themes}),
    ]


def _matches(own: Categories[Any], other: Categories[Any]) -> Iterator[tuple[int, int]]:
    table = own.crossed(other)
    held = own.frame.join(other.frame.select("key"), on="key")[own.noun].value_counts()
    for number, count in sorted(held.rows()):
        if number >= 0 and count >= max(FEWEST_SHARED, LEAST_SHARED * own.by_number[number].size):
            match = int(table[number].argmax())
            if table[number, match] >= CLEAR * max(count, table[:, match].sum()):
                yield number, match
