"""Which column of a table holds which part of a post: a name proposes, and the values decide."""

import re
from collections.abc import Iterable
from datetime import timedelta

from annotation.formats.evidence import Column
from annotation.formats.ids import is_rounded
from annotation.formats.names import COUNTS, EXCLUDING, HINTS, KNOWN_NAMES, LESSER_AUTHORS, NAMES
from annotation.formats.options import FIELDS
from annotation.formats.times import is_day_only, is_time_of_day, read_time
from annotation.text.entities import mentions

_LINKS = ("reply_to", "retweet_of", "quote_of")
_COMMENT = frozenset({"comment", "commenter"})
_ADDRESS_WORDS = frozenset({"url", "link", "permalink"})
_NUMBER_IN_ID = re.compile(r"\d{6}|\d[eE]\+")


class Guess:
    """Completes a mapping from fields to columns. In a known tool's layout only known names are tried."""

    def __init__(
        self, columns: list[Column], given: dict[str, str], *, has_header: bool, is_known_layout: bool
    ) -> None:
        self.columns, self.has_header, self.is_known_layout = columns, has_header, is_known_layout
        self.mapping = dict.fromkeys(FIELDS, "") | given
        self.shared_id = ""
        """A column named like an id that was passed over, since different posts share its values."""
        choosers = {
            "text": self._text,
            "id": self._id,
            "created_at": self._time,
            "time_of_day": self._time_of_day,
            **dict.fromkeys(_LINKS, self._link),
            "label": self._category,
            "language": self._category,
            "author": self._author,
        }
        for field, choose in choosers.items():
            if field not in given and (column := choose(field)):
                self.mapping[field] = column.name

    def column(self, field: str) -> Column | None:
        return next((column for column in self.columns if column.name == self.mapping[field]), None)

    def counts(self) -> dict[str, str]:
        """The columns that count likes, reposts and replies, by those names."""
        found = {}
        for count, keys in COUNTS.items():
            named = [column for column in self._called(keys, "counts") if column.is_counts]
            if named and not any(column.name == count for column in self.columns):
                found[count] = named[0].name
        return found

    def unread_time(self) -> str:
        """A column that is named like a time, where none was found to hold times."""
        named = [] if self.mapping["created_at"] else self._named("created_at")
        return named[0].name if named else ""

    def _free(self) -> list[Column]:
        taken = set(self.mapping.values())
        return [column for column in self.columns if column.name not in taken]

    def _called(self, keys: list[str], subject: str) -> list[Column]:
        """Those with one of these names, best first, and then those nested under a neutral name."""
        free = self._free()
        whole = [column for key in keys for column in free if column.key == key]
        inner = [column for key in keys for column in free if column.last_key == key != column.key]
        excluded = EXCLUDING.get(subject, EXCLUDING["text"])
        return whole + [
            column for column in inner if excluded.isdisjoint(re.split(r"[\W_]+", _outer(column.name)))
        ]

    def _named(self, field: str) -> list[Column]:
        return self._called(NAMES[field], field)

    def _unnamed(self, field: str) -> list[Column]:
        """Those whose names neither are known nor speak against this field."""
        return [
            column
            for column in ([] if self.is_known_layout else self._free())
            if column.key not in KNOWN_NAMES and EXCLUDING[field].isdisjoint(column.words)
        ]

    def _hinted(self, field: str) -> list[Column]:
        return [column for column in self._unnamed(field) if not HINTS[field].isdisjoint(column.words)]

    def _own_first(self, columns: Iterable[Column]) -> list[Column]:
        """A table of comments also describes the post that each comment is under."""
        text = self.column("text")
        is_comments = text is not None and not _COMMENT.isdisjoint(text.words)
        return sorted(
            dict.fromkeys(columns), key=lambda each: is_comments and _COMMENT.isdisjoint(each.words)
        )

    def _text(self, field: str) -> Column | None:
        named = self._named(field)
        plain = [column for column in named if column.key == "text" or is_full_text(column)]
        prose = [c for c in (*named, *self._hinted(field)) if c.is_prose or (c in plain and c.is_words)]
        if prose:
            return prose[0] if is_full_text(prose[0]) else _most_varied(prose)
        if plain:
            return next((column for column in plain if column.values), plain[0])
        others = sorted((c for c in self._unnamed(field) if c.is_prose), key=lambda column: -column.volume)
        worded = [column for column in named if column.is_words]
        if others and not (worded and len(worded[0].distinct) * 2 > len(others[0].distinct)):
            rivals = [column for column in others if column.distinct != others[0].distinct]
            return None if rivals and 2 * rivals[0].volume >= others[0].volume else others[0]
        return _first(worded, [c for c in named if not c.values], self._free() * (len(self.columns) == 1))

    def _id(self, field: str) -> Column | None:
        text = self.column("text")
        named = [c for c in self._own_first(self._named(field)) if c.key == "id" or not c.is_structures]
        unique = [column for column in named if not is_shared(column, text)]
        addresses = [
            column
            for column in self._unnamed(field)
            if not _ADDRESS_WORDS.isdisjoint(column.words) and column.is_tweet_addresses
        ]
        if unique := unique + [column for column in addresses if not is_shared(column, text)]:
            faults = [_faults_as_id(column, text) for column in unique]
            bearable = min(faults) + len(unique[0].cells) // 50
            return next(column for column, count in zip(unique, faults, strict=True) if count <= bearable)
        self.shared_id = named[0].name if named else ""
        if self.has_header:
            others = [column for column in self._hinted(field) if column.words[-1] in HINTS[field]]
        else:
            others = [column for column in self._free() if column.is_long_numbers]
        others = [column for column in self._own_first(others) if _faults_as_id(column, text) == 0]
        return _first([column for column in others if column.values and not column.is_prose])

    def _time(self, field: str) -> Column | None:
        named = self._named(field)
        times = [column for column in named if column.has_a_time]
        times = self._own_first(times + [column for column in self._hinted(field) if column.is_times])
        if not times:
            kept = [column for column in named if column.key == "createdat"]
            written = [c for c in self._unnamed(field) if not kept and not c.is_numbers and c.is_times]
            return _first(kept, written[: len(written) == 1], [c for c in named if not c.values])
        best = times[0] if times[0].key == "createdat" else _most_varied(times)
        return next((column for column in times if _adds_to_time(column, best)), best)

    def _time_of_day(self, field: str) -> Column | None:
        day = self.column("created_at")
        if day is None or day.share(is_day_only) < 0.5:
            return None
        hinted = [column for column in self._hinted("created_at") if "time" in column.words]
        return _first([c for c in (*self._named(field), *hinted) if c.share(is_time_of_day) > 0.5])

    def _link(self, field: str) -> Column | None:
        ids = self.column("id")
        are_long = ids is not None and ids.is_long_numbers

        def has_ids(column: Column) -> bool:
            return column.share(_NUMBER_IN_ID.search) > 0 or not are_long

        named = self._named(field)
        filled = [c for c in named if c.values and has_ids(c) and not (c.is_structures or c.is_flags)]
        # Small numbers are found among row numbers by chance, and a count of replies is one.
        hinted = [
            column
            for column in self._hinted(field)
            if (are_long and column.is_long_numbers)
            or (column.points_at(ids) and (_is_called_a_link(column) or not column.is_counts))
        ]
        # A well-named column that is empty so far may have values further down.
        return _first(
            filled, hinted, [column for column in named if not column.values], self._pointing(field)
        )

    def _pointing(self, field: str) -> list[Column]:
        """Columns of any name that mostly hold the ids of other rows with other texts."""
        ids, text = self.column("id"), self.column("text")
        if field != "reply_to" or not ids or not text or ids.is_counts:
            return []
        texts = dict(zip(ids.cells, text.cells, strict=True))
        elsewhere = HINTS["retweet_of"] | HINTS["quote_of"] | {"conversation", "thread"}
        return [
            column
            for column in self._unnamed(field)
            if elsewhere.isdisjoint(column.words)
            and column.points_at(ids) > 0.5
            and not any(
                target and texts.get(target, "\0") in own
                for target, own in zip(column.cells, text.cells, strict=True)
            )
        ]

    def _category(self, field: str) -> Column | None:
        named = [column for column in self._named(field) if column.key in NAMES[field]]
        return _first(
            [c for c in named if c.values and not c.is_structures], [c for c in named if not c.values]
        )

    def _author(self, field: str) -> Column | None:
        named = self._named(field)
        lesser = [column for column in self._called(LESSER_AUTHORS, field) if column.key in LESSER_AUTHORS]
        hinted = [column for column in self._hinted(field) if _is_called_a_person(column)]
        people = self._own_first(
            column
            for column in (*named, *hinted)
            if (column.is_words and (column in named or not column.is_prose))
            or (column.key == "author" and column.values and not column.is_structures)
        )
        if people:
            best = people[0] if people[0].key == "author" else _most_varied(people)
            handles = [c for c in people if c.is_handles and len(c.distinct) >= len(best.distinct)]
            return best if best.is_handles or best.key == "author" else _first(handles, [best])
        lesser = [column for column in lesser if column.repeats or column.key != "uniqueid"]
        ids = [column for column in self._hinted(field) if column.words[-1] == "id"]
        return _first(
            [column for column in lesser if column.is_words and (column.repeats or not column.is_prose)],
            self._own_first(
                column
                for column in (*named, *(c for c in lesser if c.key.endswith("id")), *ids)
                if column.values and not column.is_structures
            ),
            sorted(filter(self._holds_accounts, self._unnamed(field)), key=lambda c: -len(c.distinct)),
            [column for column in named if not column.values],
        )

    def _holds_accounts(self, column: Column) -> bool:
        """Handles that repeat, though far less than labels do, or that the texts address."""
        text = self.column("text")
        if text is None or not (column.is_handles and column.is_words and all(column.cells)):
            return False
        if not self.has_header and column.repeats and len(column.distinct) > max(20, len(column.cells) / 3):
            return True
        addressed = {name for value in text.values for name in mentions(value)}
        known = sum(value[0] == "@" or value.casefold() in addressed for value in column.distinct)
        return known >= 2 and len(column.distinct) > len(column.cells) / 10


def is_shared(ids: Column, text: Column | None) -> bool:
    """Whether so many different posts share a value that the column cannot be their id."""
    return ids.clashes(text) >= max(3, len(ids.cells) // 10)


def is_full_text(column: Column) -> bool:
    """Such a column may be filled for long posts only."""
    return column.key.endswith("fulltext")


def listed(columns: list[str]) -> str:
    return ", ".join(name[:40] for name in columns[:30]) + (", …" if len(columns) > 30 else "")


def _first(*choices: list[Column]) -> Column | None:
    return next((columns[0] for columns in choices if columns), None)


def _outer(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"[^./]*$", "", name)).casefold()


def _most_varied(columns: list[Column]) -> Column:
    """The first, unless it repeats so much more than another that it describes something the rows share."""
    most = max(len(column.distinct) for column in columns)
    return next(column for column in columns if len(column.distinct) * 2 >= most)


def _faults_as_id(column: Column, text: Column | None) -> int:
    rounded = round(column.share(is_rounded) * len(column.values)) if column.share(is_rounded) > 0.5 else 0
    return column.clashes(text) + len(column.cells) - len(column.values) + rounded


def _adds_to_time(column: Column, best: Column) -> bool:
    """Whether it holds the same moments as `best`, and also the zone or time of day which `best` lacks."""
    pairs = [(one, other) for one, other in zip(column.cells, best.cells, strict=True) if other][:20]
    for value, other in pairs if column is not best else ():
        full, bare = (next(filter(None, read_time(each) or ()), None) for each in (value, other))
        if not (full and bare and full.tzinfo) or is_day_only(value):
            return False
        gap = abs(full.replace(tzinfo=None) - bare.replace(tzinfo=None))
        is_zone = bare.tzinfo is None and gap < timedelta(hours=15) and (gap.seconds + 60) % 900 <= 120
        if not (is_zone or (is_day_only(other) and gap < timedelta(days=2))):
            return False
    return column is not best and bool(pairs)


def _is_called_a_link(column: Column) -> bool:
    return column.words[-1] in ("id", "to", "of", "parent")


def _is_called_a_person(column: Column) -> bool:
    return column.words[-1] in HINTS["author"] | {"name", "nickname", "posted"} or column.key.endswith(
        "uniqueid"
    )
