"""A table together with what its tool, its values and the user say about how to read it."""

from collections.abc import Callable
from functools import cached_property

from annotation.formats import limits
from annotation.formats.cells import from_printed_bytes, is_printed_bytes
from annotation.formats.columns import Guess, is_full_text, is_shared, listed
from annotation.formats.evidence import ROWS_SAMPLED, Column
from annotation.formats.names import NAMES, name_key
from annotation.formats.options import FIELDS, NoTextColumnError, ReadOptions
from annotation.formats.platforms.tool_tables import EXPORT, find_tool
from annotation.formats.report import Report
from annotation.formats.tables.layout import OpenTable, Rows, find_column

_CELLS_SAMPLED = 300_000
_TWITTER_WORDS = frozenset({"tweet", "tweets", "twitter"})
_TWITTER_NAMES = frozenset({"idstr", "inreplytostatusid", "inreplytostatusidstr"})


class MappedTable:
    """`sample` stops every reading after that many rows, or fewer long ones."""

    def __init__(self, name: str, table: OpenTable, options: ReadOptions, sample: int | None) -> None:
        self.name, self.table, self.options, self.sample = name, table, options, sample
        self.tool = find_tool(table.columns)
        self.format = self.tool.name if self.tool else table.format
        self.is_verbatim = self.tool in (None, EXPORT)
        self.decoders: dict[int, Callable[[str], str]] = {}
        if self.tool and self.tool.decode:
            self.decoders = dict.fromkeys(range(len(table.columns)), self.tool.decode)
        columns = self._first_cells()
        self.printed_bytes = [c for c in columns if self.tool is not EXPORT and _is_printed_bytes(c)]
        if self.printed_bytes:
            self.decoders |= {column.place: from_printed_bytes for column in self.printed_bytes}
            columns = self._first_cells()
        self.columns = {column.name: column for column in columns}
        self.chosen = self._chosen()
        unguessed = self._present(self.tool.unguessed) if self.tool else []
        given = {field: name for field, name in self._of_tool().items() if name not in self.chosen.values()}
        given |= self.chosen
        self.guess = Guess(
            [column for column in columns if column.name not in unguessed or column.name in given.values()],
            given,
            has_header=table.has_header,
            is_known_layout=self.tool is not None,
        )
        self.mapping = self.guess.mapping
        ids = self.guess.column("id")
        self.reads_addresses = not (ids and ids.key in NAMES["id"] and ids.is_addresses)
        if self._uses_na():
            spared = (self.mapping["text"], self.mapping["label"])
            self.decoders = {c.place: _without_na for c in columns if c.name not in spared} | self.decoders

    def rows(self, report: Report) -> Rows:
        rows = self.table.rows(report)
        if self.sample:
            rows = limits.first(rows, self.sample, on_stopping_short=report.stop_short)
        return ((line, self._decoded(cells)) for line, cells in rows) if self.decoders else rows

    @property
    def zone(self) -> str | None:
        """Of the times that name none."""
        times = self.guess.column("created_at")
        if times and {"utc", "gmt"} & set(times.words):
            return "UTC"
        return (self.tool and self.tool.zone) or self.options.timezone

    @property
    def is_twitter(self) -> bool:
        return bool(self.tool and self.tool.is_twitter) or any(
            column.key in _TWITTER_NAMES
            or not _TWITTER_WORDS.isdisjoint(column.words)
            or (column.name == self.mapping["id"] and column.is_tweet_addresses)
            for column in self.columns.values()
        )

    @cached_property
    def na_is_label(self) -> bool | None:
        """None if nothing tells. It is one in a column whose unlabelled rows are empty."""
        if self.options.na_is_label is not None:
            return self.options.na_is_label
        if self._uses_na():
            return False
        labels = self.columns[self.mapping["label"]]
        return any(not row[labels.place].strip() for row in labels.rows) or None

    def kept(self) -> list[tuple[int, str]]:
        """The place of each column that is kept beside the post, and the name that it is kept under."""
        tool = self.tool
        shared = {} if tool is EXPORT else self.guess.counts()
        for key, names in tool.columns.items() if tool else ():
            if key not in FIELDS and (present := self._present(names)):
                shared[key] = present[0]
        renamed = {name: key for key, name in shared.items()}
        used = {*self.mapping.values(), *(self._present(tool.absorbs) if tool else ())}
        if (ids := self.guess.column("id")) and ids.is_tweet_addresses and self.reads_addresses:
            used.remove(ids.name)
        wanted = {*self._present(tool.keeps), *renamed} if tool and tool.keeps else self.columns
        return [
            (column.place, renamed.get(name, name))
            for name, column in self.columns.items()
            if name in wanted and name not in used and (name in renamed or name not in shared)
        ]

    def fallbacks(self) -> list[tuple[int, list[int]]]:
        """For a field's column, those that hold the value in rows where it is empty."""
        found = []
        for field, name in self.mapping.items():
            others = self._present(self.tool.columns.get(field, "")) if self.tool else []
            others = others[1:] if others[:1] == [name] else []
            if field == "text" and name and is_full_text(self.columns[name]):
                others += [c.name for c in self.columns.values() if c.key in ("fulltext", "text")]
            if others:
                found.append((self.columns[name].place, [self.columns[other].place for other in others]))
        return found

    def describe(self, report: Report) -> None:
        """Say how the table is read, or raise if it cannot be."""
        if not self.mapping["text"]:
            names = listed(self.table.columns)
            raise NoTextColumnError(
                f"{self.name} has no column that is clearly the text. Its columns: {names}."
            )
        taken = [
            (name, FIELDS[field].partition(",")[0].lower()) for field, name in self.mapping.items() if name
        ]
        taken += [(name, key) for key, name in self._renamed()]
        found = [f"“{name[:60]}” as {what}" for name, what in taken]
        absent = f" Not found: {', '.join(self.not_found)}." if self.not_found else ""
        report.columns.setdefault(self.table.layout, f"Columns of {self.name}: {', '.join(found)}.{absent}")
        if "created_at" not in self.chosen and (name := self.guess.unread_time()):
            report.remark(f"The column “{name}” of {self.name} holds no time that can be read.")
        if self.guess.shared_id:
            report.remark(
                f"The column “{self.guess.shared_id}” of {self.name} is not taken for the id, "
                "since different posts share its values."
            )
        if self.printed_bytes:
            names = listed([column.name for column in self.printed_bytes])
            report.remark(f"{self.name} has Python's b'…' around its values, which was taken off: {names}.")

    @property
    def not_found(self) -> list[str]:
        derived = self.tool.derives.split() if self.tool else []
        absent = [field for field, name in self.mapping.items() if not name and field not in derived]
        return [FIELDS[field].lower() for field in absent if field != "time_of_day"]

    def _renamed(self) -> list[tuple[str, str]]:
        names = self.table.columns
        return [(key, names[place]) for place, key in self.kept() if key != names[place]]

    def _first_cells(self) -> list[Column]:
        count = min(ROWS_SAMPLED, _CELLS_SAMPLED // len(self.table.columns) + 20)
        rows = [cells for _, cells in limits.first(self.rows(Report()), count)]
        return [Column(name, place, rows) for place, name in enumerate(self.table.columns)]

    def _decoded(self, cells: list[str]) -> list[str]:
        for place, decode in self.decoders.items():
            if cells[place]:
                cells[place] = decode(cells[place])
        return cells

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {name_key(name): name for name in reversed(self.table.columns)}

    def _present(self, names: str) -> list[str]:
        found = (name if name in self.columns else self._by_key.get(name_key(name)) for name in names.split())
        return list(dict.fromkeys(filter(None, found)))

    def _of_tool(self) -> dict[str, str]:
        given = {
            field: present[0]
            for field, names in (self.tool.columns.items() if self.tool else ())
            if field in FIELDS and (present := self._present(names))
        }
        # A forum's posts can share one address.
        ids, text = (self.columns.get(given.get(field, "")) for field in ("id", "text"))
        if ids and text and ids.is_addresses and is_shared(ids, text):
            given["id"] = next(iter(self._present("resource_id document_id")), "")
        return given

    def _chosen(self) -> dict[str, str]:
        """The user's choices that this table has the columns for."""
        names, corrections = self.table.columns, self.options.corrections
        own = corrections.get(self.table.layout)
        if own is None:
            # The preview did not show this layout, so it follows one whose chosen columns it has.
            named = ({f: name for f, name in each.items() if name} for _, each in sorted(corrections.items()))
            own = next((each for each in named if each and set(each.values()) <= set(names)), {})
        places = {
            field: find_column(names, [name]) if name else -1
            for field, name in (self.options.columns | own).items()
        }
        return {field: [*names, ""][place] for field, place in places.items() if place is not None}

    def _uses_na(self) -> bool:
        """Whether `NA` stands where it can only mean that there is no value."""
        if self.table.marks_missing or self.tool is EXPORT:
            return False
        people_and_posts = {self.mapping[field] for field in ("author", "reply_to", "retweet_of", "quote_of")}
        return any(
            column.name in people_and_posts or not column.values or column.is_numbers or column.is_times
            for column in self.columns.values()
            if column.name != self.mapping["label"] and any(row[column.place] == "NA" for row in column.rows)
        )


def _is_printed_bytes(column: Column) -> bool:
    cells = [cell for row in column.rows[:100] if (cell := row[column.place])]
    return 2 * sum(cell[0] == "b" and is_printed_bytes(cell) for cell in cells) > len(cells)


def _without_na(cell: str) -> str:
    return "" if cell == "NA" else cell
