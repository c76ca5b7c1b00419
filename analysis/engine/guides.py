"""Guides: topics that a researcher names in advance, and the ways in which people write them down."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from topicsite.errors import InputError

MOST_GUIDES, LONGEST_NAME, LONGEST_DESCRIPTION = 200, 80, 2000
_LARGEST_FILE = 2_000_000
_NAMES = ("name", "label", "topic", "guide", "category", "code", "theme", "title")
_DESCRIPTIONS = ("description", "definition", "keywords", "words", "terms", "seeds", "examples")
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
_PARTING = re.compile(r"[:：\t]")
_DASH = re.compile(r"\s+[-–—=]\s+")
_QUOTED = re.compile(r'"((?:[^"]|"")+)"\s*(?:[:：\t]|$)')


class Guide(NamedTuple):
    name: str
    description: str = ""

    def __str__(self) -> str:
        """As a line that `parse_guides` reads back."""
        is_plain = self.name[0] not in '[{"' and _entries(self.name, is_table=False) == [(self.name, "")]
        name = self.name if is_plain else '"{}"'.format(self.name.replace('"', '""'))
        return f"{name}: {self.description}" if self.description else name


def as_guides(given: Any) -> list[Guide]:
    """From a mapping of names to descriptions or word lists, a list of names or pairs, lines, or a path."""
    if isinstance(given, PathLike):
        return read_guides(Path(given))
    if isinstance(given, str):
        return parse_guides(given)
    if not isinstance(given, Iterable):
        raise InputError(f'Guides must be given as {{"name": "description"}}, not {given!r}.')
    guides = [_guide(each) for each in (given.items() if isinstance(given, Mapping) else given)]
    if len(guides) > MOST_GUIDES:
        raise InputError(f"There are {len(guides):,} guides; the most is {MOST_GUIDES}.")
    for name, count in Counter(guide.name.casefold() for guide in guides).most_common(1):
        if count > 1:
            raise InputError(f"The guide “{name}” stands twice. Put all its words on one line.")
    return guides


def parse_guides(text: str) -> list[Guide]:
    """JSON, a table with a header, or lines of a name and, after a colon, a description.

    >>> [str(each) for each in parse_guides("- Immigration: border, asylum\\n\\n# to come\\nGuns")]
    ['Immigration: border, asylum', 'Guns']
    """
    return as_guides(_entries(text, is_table=False))


def read_guides(path: Path) -> list[Guide]:
    """The guides in a file, as `parse_guides` reads them. A `.csv` or `.tsv` file needs no header."""
    from annotation.formats.decoding import TextFile
    from annotation.formats.options import ReadOptions
    from annotation.formats.report import Report
    from annotation.formats.sources import find_sources

    if not path.is_file():
        raise InputError(f"There is no file of guides at {path}.")
    try:
        if path.stat().st_size > _LARGEST_FILE or path.suffix.lower() in (".xlsx", ".xls", ".docx", ".pdf"):
            raise InputError("Guides are a short text, CSV or JSON file.")
        with TextFile(find_sources(path, Report())[0], ReadOptions(), Report()).open() as stream:
            text = stream.read(_LARGEST_FILE)
        if guides := as_guides(_entries(text, is_table=path.suffix.lower() in (".csv", ".tsv"))):
            return guides
        raise InputError("It has no guides. Write one a line, as in “Immigration: border, asylum”.")
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None


def _entries(text: str, is_table: bool) -> Any:
    text = text.lstrip("\ufeff").strip()
    if re.match(r'\{|\[\s*(?:["\[{\]]|$)', text):
        return _from_json(text)
    # "# " opens a comment, and "#word" a hashtag.
    lines = [line for line in text.splitlines() if line.strip() and not re.match(r"\s*#+(?:\s|$)", line)]
    if not lines:
        return []
    delimiter = next(iter(re.findall(r"[,;\t]", re.sub('"[^"]*"', "", lines[0]))), ",")
    try:
        rows = list(csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        rows = [[]]
    header = [cell.strip().lower() for cell in rows[0]]
    rows = [row for row in rows if any(map(str.strip, row))]
    if set(header) & set(_NAMES) and (is_table or set(header) & set(_DESCRIPTIONS)):
        last = len(header) - 1  # Commas in a last cell often go unquoted.
        rows = [[*row[:last], ", ".join(row[last:])] for row in rows[1:]]
        return [dict(zip(header, row, strict=False)) for row in rows]
    if is_table and rows and not all(":" in row[0] for row in rows):
        return [(row[0], row[1:]) for row in rows]
    return [_from_line(line) for line in lines]


def _from_line(line: str) -> tuple[str, str]:
    line = _BULLET.sub("", line.strip())
    if quoted := _QUOTED.match(line):
        return quoted[1].replace('""', '"'), line[quoted.end() :]
    name, *rest = (_PARTING if _PARTING.search(line) else _DASH).split(line, maxsplit=1)
    return name, "".join(rest)


def _from_json(text: str) -> Any:
    try:
        found = json.loads(text)
    except (ValueError, RecursionError) as error:
        try:
            found = [json.loads(line) for line in text.splitlines() if line.strip()]
        except (ValueError, RecursionError):
            raise InputError(f"The guides begin like JSON, but are not: {error}.") from None
    if isinstance(found, dict) and len(found) == 1 and {"guides", "topics", "labels"} & found.keys():
        return inner if isinstance(inner := next(iter(found.values())), dict | list) else found
    return [found] if isinstance(found, dict) and "name" in found else found


def _guide(entry: Any) -> Guide:
    if isinstance(entry, str):
        entry = _from_line(entry)
    elif isinstance(entry, Mapping):
        entry = next((entry[key] for key in _NAMES if key in entry), None), entry
    if not (isinstance(entry, list | tuple) and len(entry) == 2 and isinstance(entry[0], str)):
        raise InputError(f"A guide is a name with a description, not {entry!r:.80}.")
    name, description = _tidy(entry[0]), _tidy(_described(entry[1]))
    if not name:
        raise InputError(f"The guide “{description:.40}” has no name. Put one before the colon.")
    if len(name) > LONGEST_NAME:
        raise InputError(
            f"The name of the guide “{name:.40}…” is over {LONGEST_NAME} characters. "
            "Give a short name, then a colon, then the rest."
        )
    if len(description) > LONGEST_DESCRIPTION:
        raise InputError(f"The description of the guide “{name}” is over {LONGEST_DESCRIPTION:,} characters.")
    return Guide(name, description)


def _described(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, Mapping):
        return ", ".join(filter(None, (_described(value.get(key)) for key in _DESCRIPTIONS)))
    if isinstance(value, list | tuple | set) and all(isinstance(word, str) for word in value):
        return ", ".join(filter(None, map(str.strip, sorted(value) if isinstance(value, set) else value)))
    raise InputError(f"A guide's description is text or a list of words, not {value!r:.80}.")


def _tidy(text: str) -> str:
    return " ".join(text.replace("\0", " ").encode(errors="replace").decode().split())
