"""What was left out and why, in words and as a table."""

import re

import numpy as np
from django.template.defaultfilters import pluralize
from django.utils.text import Truncator

from annotation.datasets.excluding import author_names
from annotation.datasets.exclusions import Excluded, Mask, mask_of
from annotation.datasets.models import Exclusion, Grounds, Version
from annotation.datasets.selection import Selection
from annotation.text.language import language_name
from topicsite.exhibits.table import Cell, Table

NAMED = 3


def in_words(exclusion: Exclusion, version: Version, mask: Mask, is_public: bool = False) -> str:
    """`mask` has its posts. What `is_public` takes no name or text from them."""
    match exclusion.grounds:
        case Grounds.SEARCH if exclusion.filter:
            search = Selection.recorded(version, exclusion.filter).description.removeprefix("search: ")
            if found := re.fullmatch(r"language(!?)=(\w+)|language: (\w+)", search):
                other_than = "a language other than " if found[1] else ""
                return f"Posts in {other_than}{language_name(found[2] or found[3])}"
            return f"Posts that match “{search}”"
        case Grounds.AUTHORS if mask.any():
            names = author_names(version).filter(mask).unique().sort()
            if is_public or len(names) > NAMED:
                return f"Posts by {len(names):,} account{pluralize(len(names))}"
            return f"Posts by {', '.join(names)}"
        case Grounds.COPIES if mask.any() and not is_public:
            text = " ".join(version.frame["text"][int(mask.argmax())][:400].split())
            return f"Near-copies of “{Truncator(text).chars(70)}”"
    return exclusion.get_grounds_display() + (f": {exclusion.subject}" if exclusion.subject else "")


def left_out_table(excluded: Excluded, is_public: bool = False) -> Table | None:
    if not excluded.lists:
        return None
    version, gone, rows = excluded.version, np.zeros(excluded.version.post_count, bool), []
    for each in excluded.lists:
        assert each.exclusion
        mask, url = mask_of(version, each.keys), each.exclusion.get_absolute_url()
        first_here = int((mask & ~gone).sum())
        gone |= mask
        what = Cell(in_words(each.exclusion, version, mask, is_public), url)
        rows.append([what, each.exclusion.reason, Cell(int(mask.sum()), url), first_here, int((~gone).sum())])
    nothing, total = Cell(None, text=" "), int(gone.sum())
    start = ["Imported", "", nothing, nothing, version.post_count]
    end = [
        Cell("In all", strong=True),
        "",
        nothing,
        *(Cell(n, strong=True) for n in (total, len(gone) - total)),
    ]
    return Table(
        "left-out",
        "What was left out, and why",
        "A post that matches several exclusions is left out by the first, so “Left out” adds up.",
        ["What", "Why", "Matches", "Left out", "Remaining"],
        [start, *rows, end],
        on_click="Open one to read its posts, or to bring them back.",
    )
