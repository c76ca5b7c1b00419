"""A dataset's links, and the stored text of their pages."""

from collections.abc import Iterator
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from django.conf import settings
from django.db import transaction

from analysis.supervised.models import LinkedPages
from annotation.datasets.caching import cached_by_files
from annotation.datasets.models import Dataset, Version
from annotation.datasets.preparing import Numbers, stored_by_a_job
from annotation.datasets.selection import Selection
from annotation.formats import read_table
from topicsite import files
from topicsite.errors import InputError
from topicsite.jobs.lifecycle import submit
from topicsite.jobs.models import ACTIVE
from topicsite.memory import kept
from topicsite.projects.models import User

MOST_CHARACTERS = 10_000
LINKS_A_FETCH = 1000
LINKS_A_BATCH = 50_000
SCHEMA = {"link": pl.String, "text": pl.String}
URL_COLUMNS = ("url", "link", "address", "uri", "href")
TEXT_COLUMNS = ("text", "page text", "content", "body", "article")

# What a table and a post may spell differently for one page: the scheme, the host's case, a last slash.
_BARE = pl.col("url").str.strip_chars().str.replace(r"^(?i:https?://)", "").str.strip_chars_end("/")
LINK = pl.concat_str(_BARE.str.extract(r"^([^/?#]*)").str.to_lowercase(), _BARE.str.replace(r"^[^/?#]*", ""))


def links_of(posts: pl.DataFrame) -> pl.DataFrame:
    """`row`, `url` and `link` for each link of each of these posts."""
    urls = posts.select(url="urls").with_row_index("row").explode("url").drop_nulls()
    return urls.with_columns(link=LINK).unique(["row", "link"], maintain_order=True)


def ranked_links(version: Version) -> pl.DataFrame:
    """`link`, `url` and `posts` of each different link, commonest first. No excluded post's is fetched."""
    return _ranked_links(Selection(version))


@cached_by_files(4)
def _ranked_links(selection: Selection) -> pl.DataFrame:
    links = pl.concat(_in_batches(selection)).group_by("link").agg(pl.col("url").first(), posts=pl.len())
    return links.sort("posts", "link", descending=[True, False])


def _in_batches(selection: Selection) -> Iterator[pl.DataFrame]:
    """At least one."""
    posts = selection.posts.select("urls")
    cuts = np.flatnonzero(np.diff(posts["urls"].list.len().cum_sum().to_numpy() // LINKS_A_BATCH)) + 1
    return (links_of(posts[start:end]) for start, end in pairwise([0, *cuts.tolist(), len(posts)]))


def stored_pages(dataset: Dataset) -> pl.DataFrame:
    """`link` and `text`, which is null for a link tried in vain. The latest text of a link counts."""
    return _stored_pages(tuple(dataset.linked_pages.exclude(file="").values_list("file", flat=True)))


def coverage(dataset: Dataset) -> dict[str, int]:
    """How many different `links` the posts have, and how many of them have their text (`known`)."""
    without = [each.pk for each in Selection(dataset.current).excluded.lists]
    batches = list(dataset.linked_pages.exclude(file="").values_list("pk", flat=True))
    links, known = _coverage(dataset.current, len(without), *without, *batches).tolist()
    return {"links": links, "known": known}


@stored_by_a_job
def _coverage(version: Version, lists: int, *keys: int) -> Numbers:
    """The first so many keys are of `lists` of excluded posts, and the rest of batches of pages."""
    links = _ranked_links(Selection.recorded(version, {"without": list(keys[:lists])}))
    names = version.dataset.linked_pages.filter(pk__in=keys[lists:]).values_list("file", flat=True)
    known = links.join(_stored_pages(tuple(names)).drop_nulls(), on="link", how="semi")
    return np.array([len(links), len(known)])


def save_pages(batch: LinkedPages, pages: pl.DataFrame) -> str:
    """Store rows of `url` and `text`."""
    short = pages.select(link=LINK, text=pl.col("text").str.head(MOST_CHARACTERS))
    return files.save_frame(batch.folder, short)


def import_pages(dataset: Dataset, path: Path) -> LinkedPages:
    table = read_table(path, (*URL_COLUMNS, *TEXT_COLUMNS))
    url, text = table.find(*URL_COLUMNS), table.find(*TEXT_COLUMNS)
    if url is None or text is None:
        raise InputError(
            f"The table needs the columns url and text. It has: {', '.join(table.columns[:12])}."
        )
    rows = [(row.cells[url], row.cells[text].strip()) for row in table.rows]
    pages = pl.DataFrame(rows, schema={"url": pl.String, "text": pl.String}, orient="row")
    with_text = pages.filter(pl.col("text") != "")
    given = with_text.select(link=LINK)
    if all(some.join(given, on="link").is_empty() for some in _in_batches(Selection(dataset.current))):
        raise InputError(
            "No row has both a text and a link that these posts have. Give each link as the posts write it, "
            "shortened ones too."
        )
    failures = {"Row with no text": len(pages) - len(with_text), "Unreadable row": len(table.rejected)}
    with transaction.atomic():
        batch = dataset.linked_pages.create(
            name=path.name, page_count=len(with_text), failures=[pair for pair in failures.items() if pair[1]]
        )
        batch.file = save_pages(batch, with_text)
        batch.save(update_fields=["file"])
    return batch


def require_fetching() -> None:
    if not settings.FETCH_LINKS:
        raise InputError("Fetching is off. The site's administrator turns it on with TOPICSITE_FETCH_LINKS.")
    if not find_spec("trafilatura"):
        raise InputError(
            "Fetching needs the extra “links”, which is not installed. The site's administrator "
            'adds it with pip install ".[links]" in Topicsite\'s folder.'
        )


@transaction.atomic
def start_fetch(dataset: Dataset, user: User) -> LinkedPages:
    """Queue a fetch, unless one is under way."""
    require_fetching()
    Dataset.objects.select_for_update().get(pk=dataset.pk)
    if running := dataset.linked_pages.filter(job__state__in=ACTIVE).first():
        return running
    job = submit("linked_pages", dataset.project, user, f"Fetch the pages that {dataset.name} links to")
    return dataset.linked_pages.create(job=job)


@kept(2)
def _stored_pages(names: tuple[str, ...]) -> pl.DataFrame:
    pages = pl.concat([pl.DataFrame(schema=SCHEMA), *map(files.load_frame, names)])
    return pages.group_by("link", maintain_order=True).agg(pl.col("text").drop_nulls().last())
