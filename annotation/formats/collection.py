"""The posts of one import, in two passes, since a post's last word can come anywhere in any file."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import groupby, islice
from operator import attrgetter, itemgetter
from pathlib import Path

from annotation.formats import limits
from annotation.formats.changes import Changes
from annotation.formats.copies import Copies, merged
from annotation.formats.files import PostFile
from annotation.formats.identity import REUSED, Identity, Register, rename
from annotation.formats.ids import (
    ID_FIELDS,
    MADE_ID,
    SPREADSHEET_DIGITS,
    IdMaker,
    ZeroedIds,
    drop_rounded,
    time_of_tweet,
)
from annotation.formats.platforms.reddit import REMOVED
from annotation.formats.record import Post
from annotation.formats.report import Report
from annotation.formats.retweets import match_retweets
from annotation.formats.spool import Batch, Spool, size_of
from annotation.text.entities import hashtags, mentions, split_retweet, urls
from annotation.text.language import detect_languages, language_code
from topicsite.errors import InputError
from topicsite.progress import Progress

_BATCH_BYTES = 4_000_000
_STEP = 32
_LABELS_COMPARED = 1000
_names = attrgetter("id", "author", "label", "reply_to", "retweet_of", "quote_of")
_is_context = attrgetter("is_context")


class Survey:
    """What the second pass must know of all the posts."""

    def __init__(self) -> None:
        self.copies = Copies()
        self.unlinked: list[tuple[str, str, str, datetime | None]] = []
        self.retweeted: set[str] = set()
        self.changes = Changes()

    def observe(self, file: PostFile, batch: Batch, report: Report) -> None:
        for line, post in batch:
            self.copies.observe(file.source.name, line, post)
            if post.extra:
                if not post.extra.keys() <= report.extra_columns.keys():
                    report.extra_columns.update(dict.fromkeys(post.extra))
                self.changes.observe(post)
            if post.text.startswith("RT @") and file.may_hide_retweets and not post.is_context:
                if not post.retweet_of:
                    self.unlinked.append((post.id, "", post.text, post.created_at))
                elif not file.is_verbatim:
                    self.retweeted.add(post.retweet_of)


class Collection:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.files: list[PostFile] = []
        self.has_tweet_ids: dict[int, bool | None] = {}
        self.zeroed: list[ZeroedIds] = []
        self.spool = Spool()
        self.survey = Survey()
        self.count = 0

    def close(self) -> None:
        self.spool.close()

    def gather(self, files: Iterable[PostFile], size: int, progress: Progress) -> None:
        done: dict[Path, int] = {}
        progress("Reading", 0)
        for number, file in enumerate(files):
            # Without its reader, which may hold a whole workbook.
            self.files.append(replace(file, posts=lambda report: iter(()), table=None))
            self.zeroed.append(ZeroedIds())
            self.report.add_format(file.format)
            upload = file.source.upload
            for batch, weight in self._batches(file):
                self.survey.observe(file, batch, self.report)
                self.zeroed[number].observe([post for _, post in batch if not post.is_context])
                self.spool.add(number, batch, weight)
                if self.has_tweet_ids.get(number) is None:
                    self.has_tweet_ids[number] = _are_tweets(batch)
                done[upload.path] = max(done.get(upload.path, 0), upload.bytes_read())
                progress("Reading", min(sum(done.values()) / max(size, 1), 1))
            if self.has_tweet_ids.get(number) is None:
                self.has_tweet_ids[number] = file.is_twitter
        self._drop_zeroed_ids()
        self._reconcile_ids()
        self.survey.changes.settle(self.survey.copies.marks, self.report.deleted_ids)

    def posts(self, progress: Progress) -> Iterator[Post]:
        report, copies = self.report, self.survey.copies
        links = match_retweets(self.survey.unlinked, self._candidates())
        originals = self._originals({*links.values(), *self.survey.retweeted})
        labels: set[str] = set()
        for index, (number, batch) in enumerate(self.spool):
            progress("Collecting posts", index / len(self.spool.batches))
            file = self.files[number]
            posts = [post for _, copy in batch if (post := copies.take(copy, report))]
            posts = self.survey.changes.applied(posts, report)
            for post in posts:
                if post.text.startswith("RT @") and file.may_hide_retweets:
                    join_original(post, links, originals, file.is_verbatim, report)
                    report.retweets += not post.retweet_of
                if post.created_at is None and self.has_tweet_ids[number]:
                    _take_time_from_id(post, report)
                if post.position and len(self.files) > 1:
                    post.position = f"file{number + 1}-row{post.position}"
                if not post.text:
                    report.tally(
                        "Posts whose text was removed" if "removed" in post.extra else "Posts with no text"
                    )
            complete(posts)
            if len(labels) < _LABELS_COMPARED:
                labels.update(post.label for post in posts)
            report.posts += len(posts)
            report.replies += len([post for post in posts if post.reply_to])
            report.retweets += len([post for post in posts if post.retweet_of])
            report.quotes += len([post for post in posts if post.quote_of])
            yield from posts
        report.duplicates += copies.repeats
        _remark_on_look_alikes(labels, report)
        names = Counter(file.source.name for file in self.files)
        for file in self.files:
            if file.as_written and names[file.source.name] == 1:
                report.quote_rejected(file.source.name, file.as_written)

    def context_posts(self) -> Iterator[Post]:
        copies = self.survey.copies
        for _, batch in self.spool if copies.contexts else ():
            posts = [post for _, post in batch if post.is_context and copies.take_context(post)]
            posts = self.survey.changes.applied(posts, Report())
            complete(posts)
            yield from posts

    def _batches(self, file: PostFile) -> Iterator[tuple[Batch, int]]:
        batch: Batch = []
        weight = 0
        entries = file.posts(self.report)
        while step := list(islice(entries, _STEP)):
            posts = [post for _, post in step]
            if _may_be_beyond_limits(posts):
                step = [entry for entry in step if self._is_within_limits(file, *entry)]
                posts = [post for _, post in step]
            for post in [post for post in posts if post.text[:1] == "[" and REMOVED.fullmatch(post.text)]:
                post.extra["removed"], post.text = post.text, ""
            self.count += len(posts) - sum(map(_is_context, posts))
            batch += step
            weight += size_of(posts)
            if self.count > limits.POSTS:
                raise InputError(f"One import takes at most {limits.POSTS:,} posts. Split them up.")
            if weight > _BATCH_BYTES:
                yield batch, weight
                batch, weight = [], 0
        if batch:
            yield batch, weight

    def _is_within_limits(self, file: PostFile, line: int, post: Post) -> bool:
        if (cause := _beyond_limits(post)) and not post.is_context:
            self.report.reject(file.source.name, line, cause, post.text)
        return not cause

    def _drop_zeroed_ids(self) -> None:
        """Only a whole column shows these ids up, so where there are any the survey is made again."""
        rounded = [zeroed.rounded() for zeroed in self.zeroed]
        if not any(rounded):
            return
        self.survey = Survey()
        makers = [IdMaker() for _ in self.files]
        for number, batch in self.spool.edit():
            batch[:] = [
                (line, post) for line, post in batch if not (post.is_context and post.id in rounded[number])
            ]
            for line, post in batch:
                for field in ID_FIELDS:
                    if getattr(post, field) in rounded[number]:
                        drop_rounded(
                            post, field, self.report, f"{self.files[number].source.name}, line {line}"
                        )
                post.id = post.id or makers[number].make(post)
            self.survey.observe(self.files[number], batch, self.report)

    def _reconcile_ids(self) -> None:
        """Give a post one id in all the files, and give no two posts the same."""
        if len(self.files) < 2 or not self._may_disagree_on_ids():
            return
        register, found = Register(), {}
        for number, batches in groupby(self.spool, itemgetter(0)):
            posts = (post for _, batch in batches for _, post in batch if not post.is_context)
            found[number] = register.add(map(Identity.of, posts))
        renamed = {
            number: {given: post.id for given, post in posts.items() if given != post.id}
            for number, posts in found.items()
        }
        if register.reused:
            self.report.tally(REUSED, register.reused[0].id, len(register.reused))
        if any(renamed.values()):
            self.survey = Survey()
            for number, batch in self.spool.edit():
                for _, post in batch:
                    rename(post, renamed[number])
                self.survey.observe(self.files[number], batch, self.report)

    def _may_disagree_on_ids(self) -> bool:
        copies = self.survey.copies
        if copies.later or any(map(MADE_ID.match, copies.marks)):
            return True
        zeroed = {key for each in self.zeroed for key in each.zeroed["id"]}
        starts = {key[:SPREADSHEET_DIGITS] for key in zeroed}
        return any(key[:SPREADSHEET_DIGITS] in starts and key not in zeroed for key in copies.marks)

    def _candidates(self) -> Iterator[tuple[str, str, str, datetime | None]]:
        """Copies of a post count as one, since one may have its author and another its whole text."""
        copied: dict[str, Post] = {}
        for key, author, text, sent, link in self.spool.values(
            "id", "author", "text", "created_at", "retweet_of"
        ):
            if key in self.survey.copies.later:
                copy = Post(key, text, sent, author, retweet_of=link)
                copied[key] = merged(copied[key], copy)[0] if key in copied else copy
            elif not link:
                yield key, author, text, sent
        yield from ((p.id, p.author, p.text, p.created_at) for p in copied.values() if not p.retweet_of)

    def _originals(self, ids: set[str]) -> dict[str, Post]:
        """The content of these posts, from the longest copy of each."""
        found: dict[str, Post] = {}
        for key, text, named, tags, links in (
            self.spool.values("id", "text", "mentions", "hashtags", "urls") if ids else ()
        ):
            if key in ids and (key not in found or len(text) > len(found[key].text)):
                found[key] = Post(
                    key,
                    text,
                    mentions=named or mentions(text),
                    hashtags=tags or hashtags(text),
                    urls=links or urls(text),
                )
        return found


def complete(posts: list[Post]) -> None:
    """Fill in what the source did not give."""
    for post in posts:
        text = post.text
        # Most posts lack each sign, and a look for it here costs less than the call.
        if not post.mentions and ("@" in text or "＠" in text):
            post.mentions = mentions(text)
        if not post.hashtags and ("#" in text or "＃" in text):
            post.hashtags = hashtags(text)
        if not post.urls and "://" in text:
            post.urls = urls(text)
        post.language = post.language and language_code(post.language)
    if texts := list({post.text: None for post in posts if not post.language}):
        languages = dict(zip(texts, detect_languages(texts), strict=True))
        for post in posts:
            post.language = post.language or languages[post.text]


def as_given(posts: list[Post]) -> list[Post]:
    """Copies of finished posts, less what `complete` would fill in, and less a time taken from an id."""
    languages = detect_languages([post.text for post in posts]) if posts else []
    return [
        replace(
            post,
            created_at=None if post.time_is_from_id else post.created_at,
            time_is_from_id=False,
            language="" if post.language == language else post.language,
            mentions=() if post.mentions == mentions(post.text) else post.mentions,
            hashtags=() if post.hashtags == hashtags(post.text) else post.hashtags,
            urls=() if post.urls == urls(post.text) else post.urls,
        )
        for post, language in zip(posts, languages, strict=True)
    ]


def _may_be_beyond_limits(posts: list[Post]) -> bool:
    """Checks many posts in the time that checking a few one by one would take."""
    longest_text = max(map(len, map(attrgetter("text"), posts)))
    longest_names = max(map(len, map("".join, map(_names, posts))))
    return longest_text > limits.TEXT_CHARACTERS or longest_names > limits.NAME_CHARACTERS


def _beyond_limits(post: Post) -> str:
    if len(post.text) > limits.TEXT_CHARACTERS:
        return f"The text is longer than the limit of {limits.TEXT_CHARACTERS:,} characters."
    if max(map(len, _names(post))) > limits.NAME_CHARACTERS:
        return f"An id, author or label is longer than the limit of {limits.NAME_CHARACTERS} characters."
    return ""


def _are_tweets(batch: Batch) -> bool | None:
    """Other platforms have long numbers for ids too. None if neither times nor texts tell these apart."""
    numbered = [(post, sent) for _, post in batch[:500] if (sent := time_of_tweet(post.id))]
    if gaps := [abs(sent - post.created_at) for post, sent in numbered if post.created_at]:
        return 2 * sum(gap < timedelta(days=2) for gap in gaps) >= len(gaps)
    signs = sum("//t.co/" in post.text or post.text.startswith("RT @") for post, _ in numbered)
    return True if signs > len(numbered) / 20 else None


def _take_time_from_id(post: Post, report: Report) -> None:
    if sent := time_of_tweet(post.id):
        post.created_at, post.time_is_from_id = sent, True
        report.tally("Missing times taken from the tweet's id")


def join_original(
    post: Post, links: dict[str, str], originals: dict[str, Post], is_verbatim: bool, report: Report
) -> None:
    if not post.retweet_of and post.id in links:
        post.retweet_of = links[post.id]
        report.tally("Retweets with no id, linked to their original by author and text")
    elif is_verbatim:
        return
    original = originals.get(post.retweet_of)
    if original and not split_retweet(original.text):
        named = mentions(post.text) if is_verbatim else ()
        post.text = post.text if is_verbatim else original.text
        post.mentions = tuple(dict.fromkeys(named + original.mentions))
        post.hashtags, post.urls = original.hashtags, original.urls


def _remark_on_look_alikes(labels: set[str], report: Report) -> None:
    spellings: dict[str, str] = {}
    for label in sorted(labels - {""}):
        other = spellings.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip("."), label)
        if other != label:
            report.tally("Labels that are spelt almost like another, and kept apart", f"“{other}”, “{label}”")
