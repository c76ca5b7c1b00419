"""The records of a JSON file, one at a time: lines, an array, or documents one after another."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import takewhile
from typing import IO, Any, NamedTuple

from annotation.formats import limits
from annotation.formats.decoding import TextFile
from annotation.formats.report import Report
from topicsite.errors import InputError

_CHUNK = 1 << 16
_PREAMBLE = re.compile(r"\s*(?:(?://|```)[^\r\n]*\s+)*(?:(?:window\.YTD|Grailbird)\.[\w.]+\s*=)?")
_START = re.compile(r'\s*(?:[\[\s]*\{\s*["}]|\[\s*"[^\r\n]*"\s*[,\]]|\[[\[\s]*(?:\]\s*)*\Z|(?:\[\s*){9})')
_RECORD_ON_SECOND_LINE = re.compile(r'[^\r\n]*[\r\n]+\{"[^"]+":')
# An outbox is one object around a list that can be too large to hold.
_OUTBOX = re.compile(r'\s*\{(?:(?!"object").)*?"orderedItems"\s*:', re.DOTALL)
# So are the exports of Telegram and DiscordChatExporter, which have a line for each key.
_CHAT = re.compile(
    r'\{\r?\n\s*(?:(?:"(?:name|type|id)":.{0,500}+\s*+){3}|"guild":(?s:.{0,5000}?))"messages":(?=\s*\[\s*\{)'
)
_DOCUMENT = re.compile(r"(?<=[\n}])\{")
_BETWEEN = re.compile(r"(?:[\s,;\[\]\ufeff\x1e]+|(?://|```)[^\r\n]*)*+")
_UNSTORABLE_ESCAPE = re.compile(
    r"\\u(?:0000|[dD][89abAB]..(?!\\u[dD][c-fC-F])|(?<![^\\]\\u[dD][89abAB]..\\u)[dD][c-fC-F])"
)
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*+[}\]])', re.DOTALL)
_FIRST_KEY = re.compile(r'\{\s*("\w+")')
_TOO_DEEP = f"The record is nested more than the limit of {limits.JSON_DEPTH} deep."
_decode = json.JSONDecoder(strict=False).raw_decode


class Record(NamedTuple):
    line: int
    value: Any
    raw: str


def is_json(text: TextFile) -> bool:
    return bool(_START.match(text.head, _preamble(text.head)) or _RECORD_ON_SECOND_LINE.match(text.head))


def json_records(text: TextFile, report: Report) -> Iterator[Record]:
    """Each top-level value, or each item of a top-level array. A damaged one costs only itself.

    Each message of a chat's export comes as an export of its own.
    """
    with text.open() as stream:
        window = _Window(stream, text.name)
        if outbox := _OUTBOX.match(text.head[:20000]):
            window.advance(outbox.end())
            yield from _records(window, report, is_one_list=True)
            return
        while chat := _chat_around(window):
            for line, message, raw in _records(window, report, is_one_list=True):
                yield Record(line, {**chat, "messages": [message]}, raw)
            if not window.skip_to_document():
                return
        window.advance(window.at + _preamble(window.text[window.at :]))
        yield from _records(window, report, is_one_list=False)


def records_as_written(text: TextFile, holds_one: Callable[[Any], bool], lines: set[int]) -> dict[int, str]:
    """The text of each record that is one post and is alone in beginning on one of these lines."""
    report, found, last = Report(), dict[int, str](), max(lines)
    for line, value, raw in takewhile(lambda record: record.line <= last, json_records(text, report)):
        if line in lines:
            found[line] = raw[: limits.TEXT_CHARACTERS] if line not in found and holds_one(value) else ""
    return found | {row.line: "" for row in report.rejected}


def _chat_around(window: "_Window") -> dict[str, Any] | None:
    """What an export says before its messages, if one begins here. The window moves on to those."""
    if start := _CHAT.match(window.text, window.at):
        with suppress(ValueError, RecursionError):
            chat = _storable(json.loads(start[0] + "[]}"))
            window.advance(start.end())
            return chat
    return None


def _records(window: "_Window", report: Report, is_one_list: bool) -> Iterator[Record]:
    name = window.name
    while window.skip_to_value():
        if is_one_list and window.depth == 0:
            return
        line = window.line
        try:
            value, raw = window.take_value()
        except InputError:
            raise
        except (ValueError, RecursionError) as error:
            raw = window.take_damaged()
            try:
                value = json.loads(_TRAILING_COMMA.sub(r"\1", raw.rstrip(", \r\n")))
            except (ValueError, RecursionError):
                report.reject(name, line, _cause(error, raw), raw)
                continue
        if raw.count("{") + raw.count("[") > limits.JSON_DEPTH and _is_too_deep(value):
            report.reject(name, line, _TOO_DEEP, raw)
        else:
            yield Record(line, _storable(value) if _UNSTORABLE_ESCAPE.search(raw) else value, raw)
    if window.depth > 0:
        report.remark(f"{name} is cut off, and was read up to the cut.")


def _cause(error: Exception, raw: str) -> str:
    if isinstance(error, RecursionError):
        return _TOO_DEEP
    is_cut = raw.startswith("{") and raw.count("{") > raw.count("}")
    return "The record is cut off." if is_cut else "The record is not valid JSON."


def _preamble(head: str) -> int:
    match = _PREAMBLE.match(head)
    return match.end() if match else 0


def _is_too_deep(value: Any) -> bool:
    level = [value] if type(value) in (dict, list) else []
    for _ in range(limits.JSON_DEPTH):
        inside = (each.values() if type(each) is dict else each for each in level)
        level = [item for items in inside for item in items if type(item) in (dict, list)]
        if not level:
            return False
    return True


def _storable(value: Any) -> Any:
    """The value without NULs or halves of an emoji, which no database stores."""
    if isinstance(value, str):
        return re.sub("[\ud800-\udfff]", "\ufffd", value.replace("\0", ""))
    if isinstance(value, dict):
        return {_storable(key): _storable(item) for key, item in value.items()}
    return [_storable(item) for item in value] if isinstance(value, list) else value


class _Window:
    """The part of the text that is being read, and where in the file that is."""

    def __init__(self, stream: IO[str], name: str) -> None:
        self.stream, self.name = stream, name
        self.text, self.at, self.line, self.depth = "", 0, 1, 0
        self.gap = ""
        self.read_more()
        self.text = self.text.lstrip("\ufeff")
        self.line_end = "\r" if "\r" in self.text and "\n" not in self.text else "\n"

    def read_more(self) -> bool:
        held = len(self.text) - self.at
        if held >= limits.JSON_RECORD_CHARACTERS:
            raise InputError(
                f"{self.name}, line {self.line}: one JSON record is longer than the limit of "
                f"{limits.JSON_RECORD_CHARACTERS:,} characters. Save the posts as an array, or one a line."
            )
        more = self.stream.read(min(max(_CHUNK, 3 * held), limits.JSON_RECORD_CHARACTERS - held))
        if more:
            self.text, self.at = self.text[self.at :] + more.replace("\0", ""), 0
        return bool(more)

    def advance(self, end: int) -> str:
        passed, self.at = self.text[self.at : end], end
        self.line += passed.count(self.line_end)
        return passed

    def skip_to_value(self) -> bool:
        if self.text.startswith("\n{", self.at) and self.line_end == "\n":
            self.at, self.line, self.gap = self.at + 1, self.line + 1, "\n"
            return True
        gap = ""
        while True:
            match = _BETWEEN.match(self.text, self.at)
            assert match is not None
            passed = self.advance(match.end())
            gap = gap[-100:] + passed
            if passed != "\n":
                self.depth += passed.count("[") - passed.count("]")
                if self.depth > limits.JSON_DEPTH:
                    raise InputError(
                        f"{self.name} is nested more than the limit of {limits.JSON_DEPTH} deep."
                    )
            if self.at < len(self.text):
                self.gap = gap
                return True
            if not self.read_more():
                return False

    def skip_to_document(self) -> bool:
        while not (match := _DOCUMENT.search(self.text, self.at)):
            if not self.read_more():
                return False
        self.advance(match.start())
        self.read_more()
        return True

    def take_value(self) -> tuple[Any, str]:
        while True:
            try:
                value, end = _decode(self.text, self.at)
            except json.JSONDecodeError as error:
                if not (self.is_cut(error) and self.read_more()):
                    raise
            else:
                return value, self.advance(end)

    def is_cut(self, error: json.JSONDecodeError) -> bool:
        return error.msg.startswith("Unterminated") or error.pos >= len(self.text) - 12

    def take_damaged(self) -> str:
        """Pass over everything up to the next record: on a line at this one's indent, or next in an array."""
        indent = self.gap[len(self.gap.rstrip(" \t")) :]
        pattern = rf"(?=[\r\n]{indent}\{{)"
        if self.depth and (key := _FIRST_KEY.match(self.text, self.at)):
            pattern += rf"|(?<=\}})(?=, ?\{{\s*{key[1]})"
        next_record = re.compile(pattern)
        while not (match := next_record.search(self.text, self.at + 1)) and self.read_more():
            pass
        if match is None:
            self.depth = 0
        return self.advance(match.start() if match else len(self.text))
