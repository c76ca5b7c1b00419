"""Which posts of different files are one post, where ids have been lost, rounded or used again."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import partial
from hashlib import blake2b
from itertools import product

from annotation.formats.copies import body, is_coarser, is_same_text, squeezed
from annotation.formats.ids import ID_FIELDS, MADE_ID, ends_in_zeros
from annotation.formats.record import EDITED_AT, Post
from annotation.formats.retweets import comparable
from annotation.text.pseudonyms import TELLING_ID_LENGTH

REUSED_MARK = re.compile(r"~[0-9a-f]{8}$")
"""Ends the id of a post whose own id another post had first."""
REUSED = "Posts under an id that a different post has, kept with a mark after the id"

_ANY = "*"
_START = 12
# A float holds a 19-digit number to within this.
_FLOAT_ERROR = 2048
_LOST, _MAYBE_ROUNDED, _INTACT = range(3)


@dataclass(slots=True, eq=False)
class Identity:
    """What tells a post from others. `key` is for the caller's use."""

    id: str
    text: str
    author: str
    created_at: datetime | None
    rounded_id: str = ""
    is_edited: bool = False
    key: int | None = None

    @classmethod
    def of(cls, post: Post, key: int | None = None) -> "Identity":
        time = None if post.time_is_from_id else post.created_at
        rounded_id, is_edited = post.extra.get("rounded_id", ""), EDITED_AT in post.extra
        return cls(post.id, post.text, post.author, time, rounded_id, is_edited, key)

    @property
    def trust(self) -> int:
        return _LOST if MADE_ID.match(self.id) else _MAYBE_ROUNDED if ends_in_zeros(self.id) else _INTACT

    def may_have_another_id(self, is_renumbered: bool) -> bool:
        """`is_renumbered`: its file uses ids that other posts have, so they are that file's own."""
        is_numbered_anew = is_renumbered and len(self.id) < TELLING_ID_LENGTH and self.created_at is not None
        return is_numbered_anew or self.trust < _INTACT


class Register:
    """The posts so far. Each file's are matched to them one to one, so that identical rows stay apart."""

    def __init__(self, known: Iterable[Identity] = ()) -> None:
        self.by_id: dict[str, list[Identity]] = defaultdict(list)
        self.reused: list[Identity] = []
        self._all, self._with_lost_ids = _Contents(), _Contents()
        for post in known:
            self._enter(post)

    def add(self, posts: Iterable[Identity]) -> dict[str, Identity]:
        """For each id of one file, the post that it stands for. Later files may improve a post's `id`."""
        own: dict[str, Identity] = {}
        for post in posts:
            own.setdefault(post.id, post)
        found: dict[str, Identity] = {}
        taken: set[Identity] = set()
        is_renumbered = False
        for post in own.values():
            namesakes = self.by_id.get(unmarked(post.id), ())
            if same := _namesake(post, [each for each in namesakes if each not in taken]):
                found[post.id] = same
                taken.add(same)
            is_renumbered |= len(namesakes) > bool(same)
        for is_exact in (True, False):
            self._all.start_search()
            self._with_lost_ids.start_search()
            for post in own.values():
                if post.id not in found and (same := self._by_content(post, taken, is_exact, is_renumbered)):
                    found[post.id] = same
                    taken.add(same)
        for given, post in own.items():
            if same := found.get(given):
                self._complete(same, post)
            else:
                found[given] = post
                self._admit(post)
        return found

    def _by_content(
        self, post: Identity, taken: set[Identity], is_exact: bool, is_renumbered: bool
    ) -> Identity | None:
        contents = self._all if post.may_have_another_id(is_renumbered) else self._with_lost_ids
        return contents.find(post, taken, is_exact, partial(_ids_allow, post, is_renumbered))

    def _complete(self, known: Identity, post: Identity) -> None:
        if post.trust > known.trust and post.id not in self.by_id:
            known.id = post.id
            self.by_id[unmarked(post.id)].append(known)
        known.author, known.created_at = known.author or post.author, known.created_at or post.created_at
        if len(post.text) > len(known.text) and is_same_text(post.text, known.text):
            known.text = post.text

    def _admit(self, post: Identity) -> None:
        given, mark = unmarked(post.id), f"{post.text}\0{post.author}".encode(errors="replace")
        in_use = {each.id for each in self.by_id.get(given, ())}
        if post.id in in_use:
            self.reused.append(post)
        while post.id in in_use:
            mark = blake2b(mark, digest_size=4).digest()
            post.id = f"{given}~{mark.hex()}"
        self._enter(post)

    def _enter(self, post: Identity) -> None:
        self.by_id[unmarked(post.id)].append(post)
        self._all.waiting.append(post)
        if post.trust < _INTACT:
            self._with_lost_ids.waiting.append(post)


class _Contents:
    """Posts by their text, author and time, of which either side may lack the last two."""

    def __init__(self) -> None:
        self.waiting: list[Identity] = []
        """Indexed only once something is looked for, which most imports never do."""
        self._posts: dict[Hashable, list[Identity]] = defaultdict(list)
        self._free: dict[Hashable, deque[Identity]] = {}

    def start_search(self) -> None:
        self._free.clear()

    def find(
        self, post: Identity, taken: set[Identity], is_exact: bool, allows: Callable[[Identity], bool]
    ) -> Identity | None:
        if self.waiting:
            waiting, self.waiting = self.waiting, []
            for each in waiting:
                for sign in (_exact_sign(each), *_signs(each, is_sought=False)):
                    self._posts[sign].append(each)
        if not self._posts:
            return None
        for sign in [_exact_sign(post)] if is_exact else _signs(post, is_sought=True):
            if sign not in self._posts:
                continue
            free = self._free[sign] = self._free.get(sign) or deque(self._posts[sign])
            while len(free) > 1 and free[0] in taken:
                free.popleft()
            for each in free:
                if each not in taken and allows(each) and _has_same_content(post, each):
                    return each
        return None


def rename(post: Post, ids: Mapping[str, str]) -> None:
    """Give the post, and its links, the ids that these stand for."""
    for field in ID_FIELDS:
        if (new := ids.get(getattr(post, field))) is not None:
            setattr(post, field, new)


def unmarked(post_id: str) -> str:
    return REUSED_MARK.sub("", post_id) if "~" in post_id else post_id


def is_a_day(time: datetime) -> bool:
    return not (time.hour or time.minute or time.second)


def _exact_sign(post: Identity) -> Hashable:
    return post.text, post.author, post.created_at


def _signs(post: Identity, is_sought: bool) -> Iterator[Hashable]:
    """Two posts that may be one have a sign in common, if one of them is sought and the other is not."""
    name, time = post.author.casefold(), post.created_at
    authors = ([name, ""] if name else [_ANY]) if is_sought else [name, _ANY]
    if time is None:
        times: list[Hashable] = [_ANY] if is_sought else [None, _ANY]
    else:
        whole, within = (time.date(), "day"), (time.date(), "within")
        if is_sought:
            times = [whole, within, None] if is_a_day(time) else [whole, None]
        else:
            times = [whole if is_a_day(time) else within, _ANY]
        # A text that was cut short is known by its start, if the minute agrees.
        start = comparable(body(post.text))[:_START]
        yield from product([start], authors, [time.replace(second=0, microsecond=0)])
    if post.text:
        yield from product([squeezed(post.text)], authors, times)


def _has_same_content(one: Identity, other: Identity) -> bool:
    have_texts_alike = bool(one.text) == bool(other.text) and is_same_text(one.text, other.text)
    return have_texts_alike and not _times_differ(one, other)


def _ids_allow(post: Identity, is_renumbered: bool, known: Identity) -> bool:
    if post.trust == known.trust == _INTACT:
        return post.may_have_another_id(is_renumbered) and known.created_at is not None
    numbers = [_number(each) for each in (post, known)]
    if numbers[0] is None or numbers[1] is None:
        return _LOST in (post.trust, known.trust)
    (one, error), (other, other_error) = numbers[0], numbers[1]
    return abs(one - other) <= max(error, other_error)


def _number(post: Identity) -> tuple[Decimal, int] | None:
    """Its id as a number, and how far that may be from the truth."""
    written = (post.rounded_id if post.trust == _LOST else post.id).replace(",", ".")
    if not re.fullmatch(r"[0-9]{1,30}(\.[0-9]{1,30})?([eE]\+?[0-9]{1,2})?", written):
        return None
    number = Decimal(written).normalize()
    last_place = 10 ** max(0, int(number.as_tuple().exponent))
    return number, 0 if post.trust == _INTACT else max(last_place, _FLOAT_ERROR)


def _namesake(post: Identity, namesakes: list[Identity]) -> Identity | None:
    """Which of the posts with this id it is: one with its text before one that only may be."""
    fitting = [each for each in namesakes if _is_one_post(post, each)]
    return min(fitting, key=lambda each: (each.text != post.text, each.id != post.id), default=None)


def _is_one_post(one: Identity, other: Identity) -> bool:
    """For two with one id. It takes more to tell them apart the less likely an id is to be used again."""
    if "://" in one.id or MADE_ID.match(one.id):
        return True
    authors_differ = bool(one.author and other.author) and one.author.casefold() != other.author.casefold()
    differences = authors_differ + _times_differ(one, other)
    if is_same_text(one.text, other.text):
        return differences < (2 if bool(one.text) == bool(other.text) else 1)
    if differences:
        return False
    times = [each.created_at for each in (one, other) if each.created_at and not is_a_day(each.created_at)]
    if one.is_edited or other.is_edited or (one.author and other.author and len(times) == 2):
        return True
    words, others = ({*re.findall(r"\w+", each.text.casefold())} for each in (one, other))
    return len(one.id) >= TELLING_ID_LENGTH and 2 * len(words & others) > min(len(words), len(others))


def _times_differ(one: Identity, other: Identity) -> bool:
    first, second = one.created_at, other.created_at
    if first is None or second is None:
        return False
    return not (first == second or is_coarser(first, second) or is_coarser(second, first))
