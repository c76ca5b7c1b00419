"""Where in a file of JSON the rows are: its records, or lists at any depth inside them."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from annotation.formats.cells import is_prose
from annotation.formats.names import NAMES, name_key
from annotation.formats.report import Report

Json = dict[str, Any]
Path = tuple[str, ...]

_DEPTH = 8
_ITEMS_SURVEYED = 50
_REPLY_LISTS = ("replies", "comments", "children")
_NESTING_KEYS = frozenset({*_REPLY_LISTS, "data"})
_PARENT_NAMES = frozenset({*NAMES["reply_to"], "parent"})
# What a chat, a channel or a video says of itself, and so of each post in it.
_INHERITED = (("id",), ("name",), ("title",), ("type",), ("channel", "name"))


class Nesting:
    """Decides once for a file which key marks a row, so that all its records are read alike."""

    def __init__(self, records: Iterable[Any], known: frozenset[str], holds_prose: bool) -> None:
        found: dict[tuple[Path, Path], set[str]] = {}
        has_ids = False
        for record in records:
            for row in [] if _is_captured(record) else spread(record)[:_ITEMS_SURVEYED]:
                has_ids |= isinstance(row, dict) and "id" in row
                for lists, key, value in _leaves(row, (), (), _DEPTH):
                    found.setdefault((lists, key), set()).add(value)

        def is_named(key: Path) -> bool:
            return name_key(key[-1]) in known

        def promise(place: tuple[Path, Path]) -> tuple[int, ...]:
            (lists, key), values = place, found[place]
            named, prose = is_named(key), holds_prose and any(map(is_prose, values))
            is_best = named and (prose or not holds_prose)
            is_varied = len(values) > 1
            return is_best, is_varied and (named or prose), named or prose, named, is_varied, -len(lists)

        best = max(found, key=lambda place: (*promise(place), sum(map(len, found[place]))), default=((), ()))
        self.lists, self.key = best
        if self.lists and has_ids and not any(is_named(key) for lists, key in found if lists == self.lists):
            self.lists, self.key = (), ()
        self.has_replies = holds_prose and len(self.key) == 1
        self.other_texts = [
            lists[-1]
            for lists, key in found
            if holds_prose and len(lists) > len(self.lists) and key != self.key and promise((lists, key))[0]
        ]

    def remark(self, file: str) -> str:
        if self.other_texts:
            return f"The texts listed under “{self.other_texts[0]}” in {file} were not read as posts."
        return f"The rows of {file} are those under “{self.lists[-1]}”." if self.lists else ""

    def rows(self, record: Any, report: Report) -> list[Any]:
        if type(record) is not dict or self._is_plain(record):
            return [record]
        if _is_captured(record):
            return [record.get("data", record) if "source_platform" in record else record]
        rows = spread(record)
        if self.lists:
            rows = [row for each in rows for row in self._inside(each, report)]
        if self.has_replies:
            rows = [post for row in rows for post in self._with_replies(row)]
        return rows

    def _is_plain(self, record: Json) -> bool:
        """Nearly every record of a large file is just one row."""
        return (
            self.has_replies
            and type(record.get(self.key[0])) is str
            and record.keys().isdisjoint(_NESTING_KEYS)
        )

    def _is_row(self, value: Any) -> bool:
        for key in self.key:
            if type(value) is not dict or key not in value:
                return False
            value = value[key]
        return type(value) is not dict

    def _inside(self, record: Any, report: Report) -> list[Any]:
        if type(record) is not dict or self._is_row(record):
            return [record]
        # A list in the usual place holds rows even if none of them has a text.
        usual = ".*.".join(self.lists)
        found = [
            (path, holder, items, is_wanted or ".".join(path) == usual)
            for path, holder, items, is_wanted in lists_inside(record, self._is_row)
        ]
        if not found:
            return [record]
        rows = []
        are_several = sum(is_wanted for _, _, _, is_wanted in found) > 1
        for path, holder, items, is_wanted in found:
            if not is_wanted:
                if items:
                    report.tally("Records in a file's other lists, left out", path[-1], len(items))
                continue
            about = {
                f"within.{'.'.join(key)}": value
                for key in _INHERITED
                if type(value := at(holder, *key)) in (str, int)
            }
            if are_several or "*" in path:
                about["within.list"] = ".".join(key for key in path if key != "*")
            rows += [{**item, **about} if about and type(item) is dict else item for item in items]
        return rows

    def _with_replies(self, row: Any) -> list[Any]:
        """The row, and then the replies that are listed in it with the same key for their text."""
        if type(row) is not dict:
            return [row]
        names = [name for name in _REPLY_LISTS if _is_list_of(row.get(name), self._is_row)]
        posts = [{key: value for key, value in row.items() if key not in names}]
        for reply in (reply for name in names for reply in row[name]):
            if type(reply) is dict and "id" in row and _PARENT_NAMES.isdisjoint(map(name_key, reply)):
                reply = {**reply, "reply_to": row["id"]}
            posts += self._with_replies(reply)
        return posts


def at(value: Any, *path: str) -> Any:
    """The value at the end of a path of keys, or None."""
    for key in path:
        if type(value) is not dict:
            return None
        value = value.get(key)
    return value


def spread(value: Any) -> list[Any]:
    """The rows of a table that pandas wrote as one object, or of posts under their ids; else the value."""
    if type(value) is not dict or type(value.get("text")) is str:
        return [value]
    if isinstance(names := value.get("columns"), list) and isinstance(rows := value.get("data"), list):
        return [dict(zip(map(str, names), row, strict=False)) if type(row) is list else row for row in rows]
    if value and all(type(inner) is dict for inner in value.values()):
        index = next(iter(value.values()))
        if all(key.isdigit() for key in value) or (len(value) > 2 and all(map(has_text, value.values()))):
            is_numbered = all(key.isdigit() and len(key) < 8 for key in value)
            return [row if is_numbered else {"id": key, **row} for key, row in value.items()]
        if index and all(key.isdigit() for key in index):
            return [{name: column.get(key) for name, column in value.items()} for key in index]
    return [value]


def lists_inside(
    holder: Json, is_row: Callable[[Any], object], path: Path = ()
) -> Iterator[tuple[Path, Json, list[Any], bool]]:
    """Each outermost list of objects, with its path, the object that holds it, and whether it has rows."""
    for key, value in holder.items() if len(path) < 2 * _DEPTH else ():
        if type(value) is dict:
            if is_row(value):
                yield (*path, key), holder, [value], True
            else:
                yield from lists_inside(value, is_row, (*path, key))
        elif _is_list_of(value, is_row):
            yield (*path, key), holder, value, True
        elif type(value) is list:
            items = [item for item in value if type(item) is dict]
            deeper = [found for item in items for found in lists_inside(item, is_row, (*path, key, "*"))]
            yield from deeper if any(found[3] for found in deeper) else [((*path, key), holder, items, False)]


def _is_list_of(value: Any, is_row: Callable[[Any], object]) -> bool:
    return type(value) is list and any(map(is_row, value))


def has_text(record: Json) -> bool:
    return any(name_key(key) in NAMES["text"] and type(value) is str for key, value in record.items())


def _is_captured(record: Any) -> bool:
    """Zeeschuimer, and 4CAT after it, store exactly one post in a record."""
    return type(record) is dict and (
        "__import_meta" in record or ("source_platform" in record and type(record.get("data")) is dict)
    )


def _leaves(value: Any, lists: Path, key: Path, depth: int) -> Iterator[tuple[Path, Path, str]]:
    """Each plain value, with the names of the lists that it is in, and its path inside their last item."""
    if type(value) is dict and depth:
        for name, inner in value.items():
            yield from _leaves(inner, lists, (*key, name), depth - 1)
    elif type(value) is list:
        for item in value[:_ITEMS_SURVEYED]:
            if type(item) is dict:
                yield from _leaves(item, (*lists, ".".join(key)), (), depth)
    elif key and type(value) in (str, int, float):
        yield lists, key, str(value)[:300]
