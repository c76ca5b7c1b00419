"""The first release kept names, merges and hiding on a run's topics. Now they are edits."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

Row = dict[str, Any]
EDITED_COLUMNS = ("name", "merged_into", "is_hidden")


def unedited(topic: Row) -> Row:
    return {name: value for name, value in topic.items() if name not in EDITED_COLUMNS}


def edits_in(topics: Iterable[Row]) -> Iterator[Row]:
    """Rows of edits, with no time or author, since none was kept."""
    by_run = defaultdict(list)
    for topic in topics:
        by_run[topic["run"]].append(topic)
    for run, own in by_run.items():
        merges: dict[int, int] = {}
        for number, (kind, changes) in enumerate(_changes(own), 1):
            builds_on = sorted(merges[each] for each in changes.get("merged", ()) if each in merges)
            merges |= dict.fromkeys(changes.get("merged", ()), number)
            yield {"run": run, "number": number, "kind": kind, "changes": changes, "builds_on": builds_on}


def _changes(topics: list[Row]) -> Iterator[tuple[str, Row]]:
    names, parts = {topic["number"]: topic["name"] for topic in topics}, defaultdict(list)
    for topic in topics:
        if (head := topic["merged_into"]) is not None:
            if head >= topic["number"]:
                raise ValueError("a topic merges into a later one")
            parts[head].append(topic["number"])
    lent = {head for head, own in parts.items() if names[head] and names[head] in map(names.get, own)}
    yield from (("name", {"names": [[n, name]]}) for n, name in names.items() if name and n not in lent)
    for head in sorted(parts, reverse=True):
        named = {"names": [[head, names[head]]]} if head in lent else {}
        yield "merge", {"merged": [head, *sorted(parts[head])], **named}
    hidden = (topic["number"] for topic in topics if topic["is_hidden"] and topic["merged_into"] is None)
    yield from (("hide", {"hidden": [[number, True]]}) for number in hidden)
