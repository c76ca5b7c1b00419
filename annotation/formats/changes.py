"""Posts that the files themselves say were deleted, or replaced by an edit with a new id."""

from collections.abc import Container

from annotation.formats.record import ALIAS, VERSION_IDS, Post
from annotation.formats.report import Report

EDITED = "Earlier versions of edited posts, replaced by the latest"


class Changes:
    def __init__(self) -> None:
        self.aliases: dict[str, str] = {}
        self.versions: dict[str, list[str]] = {}
        """The longest known history of each edited post, by its first id."""
        self.latest: dict[str, str] = {}
        self.deleted: set[str] = set()

    def observe(self, post: Post) -> None:
        if ALIAS in post.extra:
            self.aliases[post.extra[ALIAS]] = post.id
        if ids := post.extra.get(VERSION_IDS, "").split():
            self.versions[ids[0]] = max(ids, self.versions.get(ids[0], []), key=len)

    def settle(self, post_ids: Container[str], deleted: set[str]) -> None:
        """Once every post has been observed. Deleting one version deletes them all."""
        self.deleted = deleted
        deleted |= {self.aliases[key] for key in deleted & self.aliases.keys()}
        for ids in self.versions.values():
            if not deleted.isdisjoint(ids):
                deleted.update(ids)
            elif present := [key for key in ids if key in post_ids]:
                self.latest |= {key: present[-1] for key in ids if key != present[-1]}

    def applied(self, posts: list[Post], report: Report) -> list[Post]:
        """The posts that still stand, with each link leading to the latest version."""
        if not (self.deleted or self.latest or self.aliases):
            return posts
        standing = []
        for post in posts:
            if post.id in self.deleted:
                report.tally("Posts that were deleted later, left out")
            elif post.retweet_of in self.deleted:
                report.tally("Retweets of deleted posts, left out")
            elif post.id in self.latest:
                report.tally(EDITED)
            else:
                names = self.aliases if ALIAS in post.extra else self.latest
                for field in ("reply_to", "retweet_of", "quote_of"):
                    setattr(post, field, names.get(link := getattr(post, field), link))
                standing.append(post)
        return standing
