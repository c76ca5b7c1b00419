"""Posts that come more than once: the latest edit or the fullest copy is kept, and a clash is reported."""

from dataclasses import replace
from operator import attrgetter

from annotation.formats.changes import EDITED
from annotation.formats.record import EDITED_AT, Post
from annotation.formats.report import Report
from annotation.formats.retweets import comparable, is_cut
from annotation.formats.times import utc_time
from annotation.text.entities import mentions, split_retweet, urls

_FILLED_IN = ("created_at", "author", "reply_to", "retweet_of", "quote_of", "label", "language")
_content = attrgetter("text", *_FILLED_IN[1:])
# X cuts a long post at 280 characters, sometimes with no mark.
_UNMARKED_CUT = 200


class Copies:
    """Observes every post once, then gives each id's post at the place of its first copy."""

    def __init__(self) -> None:
        self.marks: dict[str, int | None] = {}
        self.later: dict[str, list[tuple[str, int, Post]]] = {}
        self.contexts: dict[str, int] = {}
        self.repeats = 0

    def observe(self, file: str, line: int, post: Post) -> bool:
        """Whether this is the first copy of a post."""
        if post.is_context:
            self.contexts[post.id] = max(_fullness(post), self.contexts.get(post.id, 0))
            return False
        mark = hash(_content(post)) + (post.created_at is None)
        if post.extra:
            mark += hash(post.extra.get(EDITED_AT, ""))
        first = self.marks.get(post.id)
        if first is None:
            self.marks[post.id] = mark
        elif first == mark:
            self.repeats += 1
        else:
            self.later.setdefault(post.id, []).append((file, line, post))
        return first is None

    def take(self, post: Post, report: Report) -> Post | None:
        """For a post's first copy, the post completed from the later ones. None for any other copy."""
        if post.is_context or self.marks[post.id] is None:
            return None
        self.marks[post.id] = None
        for file, line, copy in self.later.pop(post.id, ()):
            if post.text != copy.text and (latest := _latest_version(post, copy)):
                report.tally(EDITED)
                post = _filled_in(latest, post if latest is copy else copy, post.position, ())
                continue
            if not _is_same_text(post.text, copy.text):
                clash = "a different text"
            elif post.label and copy.label and post.label != copy.label:
                clash = f"a different label (“{post.label}”, not “{copy.label}”)"
            else:
                self.repeats += 1
                post = _combined(post, copy)
                continue
            report.reject(file, line, f"The id {post.id} came earlier with {clash}.", copy.text)
        return post

    def take_context(self, post: Post) -> bool:
        """True once for each embedded original that is not also a post, at its fullest copy."""
        is_best = post.id not in self.marks and self.contexts.get(post.id) == _fullness(post)
        if is_best:
            del self.contexts[post.id]
        return is_best


def _fullness(post: Post) -> int:
    return len(post.text) + sum(1 for name in _FILLED_IN if getattr(post, name))


def _body(text: str) -> str:
    parts = split_retweet(text)
    return parts[1] if parts else text


def _is_same_text(one: str, other: str) -> bool:
    if one == other or not one or not other:
        return True
    (short, short_text), (long, _) = sorted(
        ((comparable(_body(t)), t) for t in (one, other)), key=lambda p: len(p[0])
    )
    is_start = long.startswith(short) and (is_cut(short_text) or len(short) >= _UNMARKED_CUT)
    return is_start or (short == long and _named(one) == _named(other))


def _named(text: str) -> tuple[str, ...]:
    """The names and links that `comparable` leaves out, which can be all that tells two texts apart."""
    return (*mentions(_body(text)), *(url for url in urls(text) if "//t.co/" not in url))


def _combined(first: Post, later: Post) -> Post:
    is_later_fuller = len(comparable(_body(later.text))) > len(comparable(_body(first.text)))
    best, other = (later, first) if is_later_fuller or not first.text else (first, later)
    return _filled_in(best, other, first.position, ("mentions", "hashtags", "urls"))


def _latest_version(first: Post, later: Post) -> Post | None:
    """The one that was edited last, if these are versions of one post. An address is never reused."""
    one, other = (utc_time(post.extra.get(EDITED_AT)) for post in (first, later))
    is_one_post = "://" in first.id or (first.author, first.created_at) == (later.author, later.created_at)
    if not (is_one_post and (one or other) and first.text and later.text):
        return None
    return first if one and (not other or one > other) else later


def _filled_in(best: Post, other: Post, position: str, entities: tuple[str, ...]) -> Post:
    gaps = {name: getattr(other, name) for name in (*_FILLED_IN, *entities) if not getattr(best, name)}
    extra = other.extra | best.extra
    if edits := [post.extra[EDITED_AT] for post in (best, other) if EDITED_AT in post.extra]:
        extra[EDITED_AT] = max(edits, key=lambda edit: str(utc_time(edit) or ""))
    return replace(best, **gaps, extra=extra, position=position)
