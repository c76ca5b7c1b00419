"""What an import does for privacy: it keeps erased posts out, and pseudonymises where the dataset asks."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import replace

from annotation.datasets.models import Dataset, HashKey
from annotation.datasets.tombstones import Tombstones
from annotation.formats import Report
from annotation.formats.columns import listed
from annotation.formats.record import Post
from annotation.text.pseudonyms import Pseudonymiser, bare


def pseudonymiser_of(project_id: int) -> Pseudonymiser:
    return Pseudonymiser(bytes.fromhex(HashKey.objects.get_or_create(project_id=project_id)[0].secret))


def pseudonymised(
    post: Post, people: Pseudonymiser, kept_columns: Container[str] = (), rekeys_all: bool = False
) -> Post:
    """Other further columns go, since any of them may hold a name, a place or an account's number."""

    def kept_id(source_id: str) -> str:
        return people.post_id(source_id) if rekeys_all else _unnamed(source_id, people)

    def kept_cell(cell: str) -> str:
        is_a_handle = bare(cell) in (bare(post.author), *post.mentions)
        return people.name(cell) if is_a_handle else people.text(cell, post.mentions)

    return replace(
        post,
        id=kept_id(post.id),
        author=people.name(post.author),
        text=people.text(post.text, post.mentions),
        reply_to=kept_id(post.reply_to),
        retweet_of=kept_id(post.retweet_of),
        quote_of=kept_id(post.quote_of),
        label=people.text(post.label),
        mentions=tuple(map(people.name, post.mentions)),
        urls=tuple(people.link(url) or url for url in post.urls),
        extra={name: kept_cell(cell) for name, cell in post.extra.items() if name in kept_columns},
    )


def _unnamed(source_id: str, people: Pseudonymiser) -> str:
    """Mastodon's and Bluesky's ids are addresses that name the account."""
    return people.post_id(source_id) if "/" in source_id else source_id


class Screen:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.people = pseudonymiser_of(dataset.project_id)
        self.tombstones = Tombstones.of(dataset.project_id, self.people)
        self.kept_columns: list[str] = dataset.kept_columns
        self.kept_out = 0

    @property
    def is_needed(self) -> bool:
        """If so, neither the uploaded files nor their rejected rows may be kept."""
        return self.dataset.is_pseudonymised or bool(self.tombstones.digests)

    def passed(self, posts: Iterable[Post]) -> Iterator[Post]:
        for post in posts:
            if self.tombstones.digests:
                if self.tombstones.blocks(self.dataset.pk, post):
                    self.kept_out += not post.is_context
                    continue
                self.tombstones.clean(self.dataset.pk, post)
            yield (
                pseudonymised(post, self.people, self.kept_columns) if self.dataset.is_pseudonymised else post
            )

    def stored_ids(self, ids: Iterable[str]) -> set[str]:
        return {_unnamed(each, self.people) if self.dataset.is_pseudonymised else each for each in ids}

    def redact(self, report: Report) -> None:
        """Leave where rows were rejected and why, but nothing that they held."""
        rewrite = self.people.text if self.dataset.is_pseudonymised else self.tombstones.text
        report.rejected = [replace(row, raw="", cause=rewrite(row.cause)) for row in report.rejected]
        report.first_cases = dict.fromkeys(report.first_cases, "")
        if self.kept_out:
            report.remark(f"Posts kept out because they, or their authors, were erased: {self.kept_out:,}.")
        if self.dataset.is_pseudonymised:
            but = f" other than {listed(self.kept_columns)}" if self.kept_columns else ""
            report.remark(f"Authors and mentions are pseudonyms, and further columns{but} were left out.")
        report.remark("The uploaded files were deleted after the import.")
