"""Times in any usual spelling, as UTC. What a file leaves open is asked, never guessed."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from dateutil import parser

from annotation.formats.ids import STATUS_URL, time_of_tweet
from annotation.formats.options import OpenQuestionError, Question, ReadOptions
from topicsite.errors import InputError

_UNIX_ZERO = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_ZERO = datetime(1899, 12, 30)  # noqa: DTZ001
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?(?:[eE]\+?\d\d?)?", re.ASCII)
_CLOCK = re.compile(r"(?<![\d:+])(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?", re.ASCII)
_DAY_OR_MONTH_FIRST = re.compile(r"(?<![\d/.-])\d{1,2}([/.-]) ?\d{1,2}\1 ?\d{2,4}", re.ASCII)
_HALF_OF_DAY = re.compile(r"(?<![a-z])[ap]\.?m\b", re.IGNORECASE)
_SPELT_CLOCK = re.compile(
    r"(?<![\d.:])(\d\d?) ?[hu時时시] ?(?:(\d\d?)(?: ?(?:min|m|分|분)(?: ?(\d\d?) ?[s秒초])?)?)?(?![\w:])"
)
_DOTTED_CLOCK = re.compile(r"^([^:]*\d\D+\d[^:]*[ T])(\d\d?)\.(\d\d)(?:\.(\d\d))?(?![\d.:])")
_FILLER = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)|\(.*\)$|[·@|]| - | (?:Uhr|uur|kl\.?|klo|hrs?|hs)(?= |$)")
_FOREIGN_DATE = re.compile(r"(?=.*(?<!\d)(?:19|20)\d\d(?!\d))(?=.*[^\W\d_])(?:\D{0,32}\d+){2,7}\D{0,20}")
# Each of these names several zones, so it is asked about.
_SHARED_ABBREVIATIONS = frozenset(
    ["ACT", "ADT", "AMT", "AMST", "AST", "BST", "CST", "ECT", "GST", "IST", "LMT", "SST", "VET", "WST"]
)


class Reading(NamedTuple):
    """What a written time means if the day comes first, and if the month does. Either may lack a zone."""

    day_first: datetime | None
    month_first: datetime | None


def read_time(value: str) -> Reading | None:
    """None for what is not a whole date. A date with no time of day is midnight UTC."""
    try:
        reading = _read(value.strip("\"'")) if len(value) < 80 else None
    except (ValueError, ArithmeticError):
        return None
    moment = reading and (reading.day_first or reading.month_first)
    return reading if moment and 1000 < moment.year < 9000 else None


def is_day_only(value: str) -> bool:
    moment = next(filter(None, read_time(value) or ()), None)
    return moment is not None and ":" not in value and moment.tzinfo is UTC and moment.time() == time.min


def is_time_of_day(value: str) -> bool:
    dated = f"2001-02-03 {value}"
    return not read_time(value) and bool(_CLOCK.search(_with_colons(dated)) and read_time(dated))


def utc_time(value: object) -> datetime | None:
    """A time from a platform, whose times are UTC unless they say otherwise."""
    reading = read_time(str(value).strip()) if value else None
    moment = reading and (reading.month_first or reading.day_first)
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC) if moment else None


def find_zone(name: str) -> tzinfo:
    with suppress(ValueError, KeyError, OSError):
        if offset := re.fullmatch(r"(?:UTC|GMT)?([+-])(\d\d?):?(\d\d)?", name.strip()):
            return timezone(
                int(offset[1] + "1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
            )
        return UTC if name.strip().upper() in ("UTC", "GMT", "Z") else ZoneInfo(name.strip())
    raise InputError(f"“{name}” is not a time zone. Give one like UTC, Europe/Athens or +02:00.")


def _read(value: str) -> Reading | None:
    moment = None
    if _NUMBER.fullmatch(value):
        moment = _from_number(value)
        return Reading(moment, moment) if moment else None
    value = value if ":" in value else _with_colons(value)
    with suppress(ValueError):
        moment = datetime.fromisoformat(value)
    if moment:
        moment = moment.replace(tzinfo=UTC) if len(value) <= 10 else moment
        return Reading(moment, moment)
    if not (clock := _CLOCK.search(value)):
        days = _read_date(value)
        has_hour = _HALF_OF_DAY.search(value) or any(day and day.time() != time.min for day in days)
        return days if has_hour else Reading(*(day and day.replace(tzinfo=day.tzinfo or UTC) for day in days))
    # With its clock set to one, a day's times share one slow parse, which still shows AM or PM.
    days = _read_date(f"{value[: clock.start()]}01:00{value[clock.end() :]}")
    hour, minute, second = int(clock[1]), int(clock[2]), int(clock[3] or 0)
    microsecond = int((clock[4] or "").ljust(6, "0")[:6])
    is_twelve_hour = hour <= 12 and (_HALF_OF_DAY.search(value) or any(day and day.hour > 1 for day in days))
    if hour == 12 and not is_twelve_hour and not value.isascii():
        # Only twelve itself shows whether a word of another language means the morning.
        noon = _read_date(f"{value[: clock.start()]}12:00{value[clock.end() :]}")
        is_twelve_hour = any(day and day.hour == 0 for day in noon)
    return Reading(
        *(
            day
            and day.replace(
                hour=hour % 12 + day.hour - 1 if is_twelve_hour else hour,
                minute=minute,
                second=second,
                microsecond=microsecond,
            )
            for day in days
        )
    )


def _with_colons(value: str) -> str:
    """`14h30`, `14時30分` and, after a date, `14.30` as `14:30`."""
    value = _SPELT_CLOCK.sub(lambda clock: f"{clock[1]}:{clock[2] or 0:0>2}:{clock[3] or 0:0>2}", value)
    return _DOTTED_CLOCK.sub(lambda clock: f"{clock[1]}{clock[2]}:{clock[3]}:{clock[4] or '00'}", value)


def _from_number(value: str) -> datetime | None:
    if value.isdigit() and len(value) in (8, 14) and value.startswith(("19", "20")):
        return datetime.fromisoformat(f"{value[:8]}T{value[8:] or '00Z'}")
    number = float(value.replace(",", "."))
    if 20_000 < number < 80_000:
        moment = _SPREADSHEET_ZERO + timedelta(seconds=round(number * 86400))
        return moment.replace(tzinfo=UTC) if number.is_integer() else moment
    # A spreadsheet's 1.42E+09 is out by months.
    if "e" in value.lower() and len(value) < 14:
        return None
    for per_second in (1, 10**3, 10**6, 10**9):
        if 1e8 < number / per_second < 5e9:
            exact = int(value) * 10**6 // per_second if value.isdigit() else round(number * 1e6 / per_second)
            return _UNIX_ZERO + timedelta(microseconds=exact)
    return None


@lru_cache(maxsize=20_000)
def _read_date(value: str) -> Reading:
    # dateutil takes GMT+2 for two hours behind, as POSIX does; people and browsers mean ahead.
    value = _FILLER.sub(" ", value)
    first = _in_english(value) or _in_another_language(value)
    if first is None:
        return Reading(None, None)
    first.utcoffset()  # Refuses an offset of a day or more.
    numbers = _DAY_OR_MONTH_FIRST.search(value)
    if not numbers:
        return Reading(first, first)
    if first.day <= 12:
        return Reading(first.replace(day=first.month, month=first.day), first)
    return Reading(first, None) if int(re.split(r"\D", numbers[0])[0]) > 12 else Reading(None, first)


def _in_english(value: str) -> datetime | None:
    plain = re.sub("[年月日]", " ", value)
    try:
        first, second = (
            parser.parse(plain, default=datetime(year, n, n), tzinfos=_named_zone)  # noqa: DTZ001
            for year, n in ((2000, 1), (2004, 3))
        )
    except parser.ParserError:
        return None
    if first != second:
        raise ValueError("The date is incomplete.")
    return first


def _in_another_language(value: str) -> datetime | None:
    if not _FOREIGN_DATE.fullmatch(value):
        return None
    # Trying every language is slow, so dates that differ only in their digits share one search.
    language = _language_of(re.sub(r"\d+", lambda digits: "2001" if len(digits[0]) == 4 else "01", value))
    found = (_foreign_parser(language, order).get_date_data(value).date_obj for order in ("MDY", "DMY"))
    moment = next(filter(None, found), None) if language else None
    is_vague = not _SHARED_ABBREVIATIONS.isdisjoint(value.split())
    return moment.replace(tzinfo=None) if moment and is_vague else moment


@lru_cache(maxsize=5000)
def _language_of(date: str) -> str | None:
    return _foreign_parser(None, "MDY").get_date_data(date).locale


@cache
def _foreign_parser(language: str | None, order: str) -> Any:
    from dateparser.date import DateDataParser

    settings: Any = {"PARSERS": ["absolute-time"], "STRICT_PARSING": True, "DATE_ORDER": order}
    return DateDataParser(locales=[language] if language else None, settings=settings)


@lru_cache(maxsize=1000)
def _named_zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if not name or name in _SHARED_ABBREVIATIONS:
        return None
    moment = _foreign_parser("en", "MDY").get_date_data(f"1 May 2001 01:00 {name}").date_obj
    return timezone(moment.utcoffset()) if moment and moment.tzinfo else None


def _offset_from_id(moment: datetime | None, post_id: str) -> timedelta | None:
    """The zone in which this is the time that the tweet's id records, if there is one."""
    sent = time_of_tweet(address[1] if (address := STATUS_URL.fullmatch(post_id)) else post_id)
    if moment is None or sent is None:
        return None
    ahead = (moment.replace(tzinfo=UTC) - sent).total_seconds()
    zone = round(ahead / 900) * 900
    return timedelta(seconds=zone) if abs(zone) <= 14 * 3600 and abs(ahead - zone) <= 61 else None


class Clock:
    """Reads one table's times. Where one is ambiguous, the rest of the column and tweet ids may settle it."""

    def __init__(
        self, file: str, options: ReadOptions, column: Callable[[], Iterable[tuple[str, str]]]
    ) -> None:
        self.file, self.column, self.day_first = file, column, options.day_first
        self.zone = find_zone(options.timezone) if options.timezone else None

    def utc(self, value: str, post_id: str, line: int) -> datetime | None:
        if value[-1] == "Z" and value[:2] == "20":
            try:
                return datetime.fromisoformat(value)
            except ValueError:
                pass
        reading = read_time(value)
        if reading is None:
            return None
        moment = reading.day_first
        if moment != reading.month_first:
            moment = self._ordered(reading, value, line)
        if moment is None:
            return None
        if moment.tzinfo is None:
            moment = moment.replace(tzinfo=self.zone or self._zone_from_ids(moment, value, post_id, line))
        return moment.astimezone(UTC)

    def _ordered(self, reading: Reading, value: str, line: int) -> datetime | None:
        if self.day_first is None and not (reading.day_first and reading.month_first):
            return reading.day_first or reading.month_first
        if self.day_first is None and len(self._orders) != 1:
            text = f"{self.file}, line {line}: does the day or the month come first in “{value}”?"
            raise OpenQuestionError(Question("day_first", text))
        day_first = True in self._orders if self.day_first is None else self.day_first
        return reading.day_first if day_first else reading.month_first

    def _zone_from_ids(self, moment: datetime, value: str, post_id: str, line: int) -> tzinfo:
        offset = _offset_from_id(moment, post_id)
        if offset is not None:
            return timezone(offset)
        if len(self._offsets) == 1:
            return timezone(min(self._offsets))
        text = f"{self.file}, line {line}: which time zone is “{value}” in?"
        raise OpenQuestionError(Question("timezone", text))

    @cached_property
    def _orders(self) -> set[bool]:
        """True if some date must have its day first, and False if some date must have its month first."""
        orders = set()
        for value, post_id in self.column():
            reading = read_time(value)
            if reading and reading.day_first != reading.month_first:
                fits = [moment is not None for moment in reading]
                if all(fits):
                    fits = [_offset_from_id(moment, post_id) is not None for moment in reading]
                if any(fits):
                    orders.add(fits[0])
        return orders

    @cached_property
    def _offsets(self) -> set[timedelta]:
        found = (
            _offset_from_id(moment, post_id)
            for value, post_id in self.column()
            for moment in read_time(value) or ()
        )
        return {offset for offset in found if offset is not None}
