"""The form above an upload's preview, and the options for reading that it stands for."""

from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from django import forms

from annotation.formats import FIELDS, Preview, ReadOptions, preview
from annotation.formats.columns import listed
from annotation.formats.previewing import PreviewedTable, preview_tables
from topicsite.errors import InputError

_ORDERS = {"day": True, "month": False}
_NA = {"label": True, "none": False}


class TableFields(NamedTuple):
    table: PreviewedTable
    fields: list[forms.BoundField]


class PreviewForm(forms.Form):
    """How to read an upload. Each layout of table that the preview found has its own fields."""

    name = forms.CharField(label="Dataset name", max_length=120)
    pseudonymise = forms.BooleanField(
        label="Pseudonymise authors and mentions",
        required=False,
        help_text="For good, and in later imports too. The uploaded files are not kept.",
    )
    kept_columns = forms.MultipleChoiceField(
        label="Further columns to keep",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="The others are left out. Keep none that tells who wrote a post, such as a name or place.",
    )
    sheet = forms.ChoiceField(required=False)
    day_first = forms.ChoiceField(
        label="Order of dates",
        choices=[("", "Work it out"), ("day", "Day first (31/12)"), ("month", "Month first (12/31)")],
        required=False,
    )
    timezone = forms.CharField(
        label="Time zone", required=False, help_text="For times that name none: UTC, Europe/Athens, +02:00."
    )
    encoding = forms.CharField(required=False, help_text="Only if letters look wrong: cp1252, shift_jis.")
    na_is_label = forms.ChoiceField(
        label="“NA” among the labels",
        choices=[("", "Work it out"), ("label", "Is a label"), ("none", "Means no label")],
        required=False,
    )
    unescape = forms.BooleanField(
        label="Read &amp; &lt; &gt; as & < >",
        required=False,
        help_text="Twitter writes these signs so. Otherwise they are stored as written.",
    )

    def __init__(
        self, options: ReadOptions, found: Preview, typed: dict[str, Any], is_new_dataset: bool
    ) -> None:
        """What the user `typed` stays as it is, even where it was refused."""
        super().__init__(_shown(options) | typed)
        self.tables = found.tables
        if not is_new_dataset:
            del self.fields["name"], self.fields["pseudonymise"]
        further = dict.fromkeys(name for post in found.all_read for name in post.extra)
        self.kept_unasked = "" if typed["pseudonymise"] else listed(list(further))
        if typed["pseudonymise"] and further:
            choices = [(name, name) for name in further | dict.fromkeys(typed["kept_columns"])]
            self.fields["kept_columns"].choices = choices  # type: ignore[attr-defined]
        else:
            del self.fields["kept_columns"]
        self.fields["sheet"].choices = [("", "Work it out"), *((s, s) for s in found.sheets)]  # type: ignore[attr-defined]
        if len(found.sheets) < 2:
            del self.fields["sheet"]
        if not self.data["na_is_label"] and all(asked.option != "na_is_label" for asked in found.questions):
            del self.fields["na_is_label"]
        for number, table in enumerate(self.tables):
            self._add_table(number, table, options.header_row_of(table.files[0]))

    def _add_table(self, number: int, table: PreviewedTable, header_row: int | None) -> None:
        choices = [("", "None"), *((column, column) for column in table.columns)]
        for field, label in FIELDS.items():
            name = _numbered(f"column_{field}", number)
            self.fields[name] = forms.ChoiceField(label=label, choices=choices, required=False)
            self.data[name] = table.mapping[field]  # type: ignore[index]
        if table.header_row is not None:
            name = _numbered("header_row", number)
            now = (
                f"Now line {table.header_row:,}. Give 0 for none."
                if table.header_row
                else "Now there is none."
            )
            self.fields[name] = forms.IntegerField(
                label="Header row", min_value=0, required=False, help_text=now
            )
            self.data.setdefault(name, header_row)  # type: ignore[attr-defined]

    def table_fields(self) -> list[TableFields]:
        names = [*(f"column_{field}" for field in FIELDS), "header_row"]
        return [
            TableFields(table, [self[own] for name in names if (own := _numbered(name, n)) in self.fields])
            for n, table in enumerate(self.tables)
        ]


def review(
    paths: list[Path], options: ReadOptions, data: Any, is_addition: bool
) -> tuple[ReadOptions, Preview, str]:
    """The options with the form's changes, their preview, and what is wrong with them.

    `options` are those of the page that sent `data`. Where a new setting is refused, the earlier settings
    stay, with every correction of a column. Files that are added to a dataset may hold only deletions.
    """
    wanted = options
    try:
        if data:
            shown = _tables_or_none(paths, options)
            options = _corrected(options, shown, data)
            wanted = _with_settings(options, shown, data)
            if (wanted.encoding, wanted.header_row) != (options.encoding, options.header_row):
                wanted = _carried_over(wanted, options, shown, preview_tables(paths, wanted))
        found = preview(paths, wanted)
    except InputError as error:
        with suppress(InputError):
            return options, preview(paths, options), str(error)
        return options, Preview(), str(error)
    return wanted, found, "" if is_addition and found.deleted_ids and not found.posts else found.problem


def _numbered(name: str, number: int) -> str:
    return f"{name}_{number + 1}" if number else name


def _tables_or_none(paths: list[Path], options: ReadOptions) -> list[PreviewedTable]:
    with suppress(InputError):
        return preview_tables(paths, options)
    return []


def _corrected(options: ReadOptions, shown: list[PreviewedTable], data: Any) -> ReadOptions:
    """A column that the user left as it was guessed is no correction, and is guessed again."""
    corrections = dict(options.corrections)
    for number, table in enumerate(shown):
        sent = {
            field: data.get(_numbered(f"column_{field}", number), was) for field, was in table.mapping.items()
        }
        changed = {field: name for field, name in sent.items() if name != table.mapping[field]}
        corrections[table.layout] = table.chosen | {
            field: name for field, name in changed.items() if name in ("", *table.columns)
        }
    return replace(options, columns={}, corrections=corrections)


def _with_settings(options: ReadOptions, shown: list[PreviewedTable], data: Any) -> ReadOptions:
    header_rows: dict[str, int] = {}
    for number, table in enumerate(shown):
        if line := data.get(_numbered("header_row", number), "").strip():
            if not (line.isdecimal() and len(line) < 10):
                raise InputError(f"“{line}” is not the number of a line.")
            header_rows |= dict.fromkeys(table.files, int(line))
    return replace(
        options,
        # With one layout, the line also holds for the files that are beyond the preview.
        header_row=(header_rows if len(shown) > 1 else next(iter(header_rows.values()), None)),
        day_first=_ORDERS.get(data.get("day_first")),
        timezone=data.get("timezone", "").strip() or None,
        encoding=data.get("encoding", "").strip() or None,
        sheet=data.get("sheet") or None,
        unescape=bool(data.get("unescape")),
        na_is_label=_NA.get(data.get("na_is_label")),
    )


def _carried_over(
    wanted: ReadOptions, earlier: ReadOptions, shown: list[PreviewedTable], tables: list[PreviewedTable]
) -> ReadOptions:
    """Another encoding or header row gives the same columns other names."""
    corrections = dict(wanted.corrections)
    for old, new in product(shown, tables) if wanted.sheet == earlier.sheet else ():
        if old.files[0] == new.files[0] and len(old.columns) == len(new.columns):
            names = dict(zip(old.columns, new.columns, strict=True))
            chosen = earlier.corrections[old.layout]
            corrections[new.layout] = {field: names.get(name, "") for field, name in chosen.items()}
    return replace(wanted, corrections=corrections)


def _shown(options: ReadOptions) -> dict[str, Any]:
    """The reverse of `_with_settings`."""
    return {
        "day_first": next((name for name, value in _ORDERS.items() if value is options.day_first), ""),
        "timezone": options.timezone or "",
        "encoding": options.encoding or "",
        "sheet": options.sheet or "",
        "unescape": options.unescape,
        "na_is_label": next((name for name, value in _NA.items() if value is options.na_is_label), ""),
    }
