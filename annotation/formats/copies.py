"""Posts that come more than once: the latest edit or the fullest copy is kept, and a clash is reported."""

from dataclasses import replace
from datetime import datetime
from operator import attrgetter

from annotation.formats.changes import EDITED
from annotation.formats.ids import ID_FIELDS, MADE_ID
from annotation.formats.record import EDITED_AT, Post
from annotation.formats.report import Report
from annotation.formats.retweets import comparable, is_cut
from annotation.formats.times import utc_time
from annotation.text.entities import mentions, split_retweet, urls

SPELLINGS = {"&lt;": "<", "&gt;": ">", "&amp;": "&", **dict.fromkeys(" \t\r\n\xa0", "")}
"""What tools change in a text as they save it."""
_FILLED_IN = ("created_at", "author", "reply_to", "retweet_of", "quote_of", "label", "language")
_ENTITIES = ("mentions", "hashtags", "urls")
# These only grow, so the greater is the later.
_COUNTS = ("likes", "reposts", "replies")
_content = attrgetter("text", *_FILLED_IN, *_ENTITIES)
_facts = attrgetter("created_at", "author", "reply_to", "retweet_of", "quote_of")
# X cuts a long post at 280 characters, sometimes with no mark.
_UNMARKED_CUT = 200


class Copies:
    """Observes every post once, then gives each id's post at the place of its first copy."""

    def __init__(self) -> None:
        self.marks: dict[str, int | None] = {}
        self.later: dict[str, list[tuple[str, int, Post]]] = {}
        self.contexts: dict[str, int] = {}
        self.repeats = 0

    def observe(self, file: str, line: int, post: Post) -> None:
        if post.is_context:
            self.contexts[post.id] = max(_fullness(post), self.contexts.get(post.id, 0))
            return
        mark = hash((_content(post), *post.extra.items()))
        first = self.marks.get(post.id)
        if first is None:
            self.marks[post.id] = mark
        elif first == mark:
            self.repeats += 1
        else:
            self.later.setdefault(post.id, []).append((file, line, post))

    def take(self, post: Post, report: Report) -> Post | None:
        """For a post's first copy, the post completed from the later ones. None for any other copy."""
        if post.is_context or self.marks[post.id] is None:
            return None
        self.marks[post.id] = None
        for file, line, copy in self.later.pop(post.id, ()):
            is_edit = _latest_version(post, copy) is not None
            post, clash = merged(post, copy)
            if clash:
                labels = f" (“{post.label}”, not “{copy.label}”)" if clash == "label" else ""
                cause = f"The id {post.id} came earlier with a different {clash}{labels}."
                report.reject(file, line, cause, copy.text)
            elif is_edit:
                report.tally(EDITED)
            else:
                self.repeats += 1
        return post

    def take_context(self, post: Post) -> bool:
        """True once for each embedded original that is not also a post, at its fullest copy."""
        is_best = post.id not in self.marks and self.contexts.get(post.id) == _fullness(post)
        if is_best:
            del self.contexts[post.id]
        return is_best


def merged(first: Post, later: Post) -> tuple[Post, str]:
    """One post from two copies, and the field that they clash in, if any. In a clash the first is right."""
    if latest := _latest_version(first, later):
        return _filled_in(latest, first if latest is later else later, first, ()), ""
    if not is_same_text(first.text, later.text):
        return first, "text"
    best, other = (later, first) if _richness(later) > _richness(first) else (first, later)
    labels_differ = first.label and later.label and first.label != later.label
    return _filled_in(best, other, first, _ENTITIES), "label" if labels_differ else ""


def is_coarser(time: datetime, other: datetime) -> bool:
    """Whether it is the other time, cut to the second, the minute or the day."""
    second = other.replace(microsecond=0)
    return time != other and time in (
        second,
        second.replace(second=0),
        second.replace(hour=0, minute=0, second=0),
    )


def _fullness(post: Post) -> int:
    return len(post.text) + sum(1 for name in _FILLED_IN if getattr(post, name))


def squeezed(text: str) -> str:
    for written, meant in SPELLINGS.items():
        text = text.replace(written, meant)
    return text


def body(text: str) -> str:
    parts = split_retweet(text)
    return parts[1] if parts else text


def is_same_text(one: str, other: str) -> bool:
    if one == other or not one or not other or squeezed(one) == squeezed(other):
        return True
    (short, short_text), (long, _) = sorted(
        ((comparable(body(t)), t) for t in (one, other)), key=lambda p: len(p[0])
    )
    is_start = long.startswith(short) and (is_cut(short_text) or len(short) >= _UNMARKED_CUT)
    return is_start or (short == long and _named(one) == _named(other))


def _named(text: str) -> tuple[str, ...]:
    """The names and links that `comparable` leaves out, which can be all that tells two texts apart."""
    return (*mentions(body(text)), *(url for url in urls(text) if "//t.co/" not in url))


def _richness(post: Post) -> tuple[int, int, int]:
    return len(comparable(body(post.text))) + bool(post.text), sum(map(bool, _facts(post))), len(post.extra)


def _latest_version(first: Post, later: Post) -> Post | None:
    """The one that was edited last, if these are versions of one post. An address is never reused."""
    one, other = (utc_time(post.extra.get(EDITED_AT)) for post in (first, later))
    is_one_post = "://" in first.id or (first.author, first.created_at) == (later.author, later.created_at)
    if not (is_one_post and (one or other) and first.text and later.text) or first.text == later.text:
        return None
    return first if one and (not other or one > other) else later


def _filled_in(best: Post, other: Post, first: Post, entities: tuple[str, ...]) -> Post:
    gaps = {name: getattr(other, name) for name in (*_FILLED_IN, *entities) if not getattr(best, name)}
    if best.created_at and other.created_at and is_coarser(best.created_at, other.created_at):
        gaps["created_at"] = other.created_at
    gaps["label"] = first.label or best.label or other.label
    post = replace(best, **gaps, extra=first.extra | other.extra | best.extra, position=first.position)
    if edits := [each.extra[EDITED_AT] for each in (best, other) if EDITED_AT in each.extra]:
        post.extra[EDITED_AT] = max(edits, key=lambda edit: str(utc_time(edit) or ""))
    for name in _COUNTS:
        counts = [each.extra.get(name, "") for each in (best, other)]
        if all(count.isdecimal() and len(count) < 20 for count in counts):
            post.extra[name] = max(counts, key=int)
    for name in ID_FIELDS:
        if getattr(post, name) and not MADE_ID.match(getattr(post, name)):
            post.extra.pop(f"rounded_{name}", None)
    return post
